//! Adding an entry starts from what the user knows of it, such as a zone's domain.

use super::Draft;
use crate::answers::{Format, KeyPath, TargetKind};

/// What is typed to add an entry to a collection.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum EntryStart {
    Item,
    Name,
    Domain,
    /// Of the one provider that EKS allows, which is always OpenID Connect.
    Issuer,
    Provider,
    Group,
    User,
}

impl EntryStart {
    /// For the map at `path`.
    pub(super) fn of(path: &KeyPath, target: Option<TargetKind>) -> Self {
        match Vec::from_iter(path.keys().iter().map(String::as_str))[..] {
            ["dns", "zones"] => Self::Domain,
            ["identity", "providers"] if target == Some(TargetKind::Eks) => Self::Issuer,
            ["identity", "providers"] => Self::Provider,
            ["identity", "groups"] => Self::Group,
            ["identity", "providers", _, "htpasswd", "users"] => Self::User,
            _ => Self::Name,
        }
    }

    pub fn prompt(self) -> &'static str {
        match self {
            Self::Item => "The new item",
            Self::Name => "A name for the new entry",
            Self::Domain => "The zone's domain, such as shop.example.com",
            Self::Issuer => "The OpenID Connect issuer URL, such as https://login.example.com",
            Self::Provider => "The provider's type, or a name of your own for it",
            Self::Group => "The group, as the provider names it",
            Self::User => "The user's name",
        }
    }

    /// The answer within `entry` that the typed text becomes, unless it is the entry's name.
    pub(super) fn answer_in(self, entry: &KeyPath) -> Option<KeyPath> {
        match self {
            Self::Domain => Some(entry.child("domain")),
            Self::Issuer => Some(entry.child("openid").child("issuer")),
            Self::Item | Self::Name | Self::Provider | Self::Group | Self::User => None,
        }
    }
}

impl Draft {
    /// Adds an entry from the reply to its [`EntryStart::prompt`]. Returns its path, or advice.
    pub fn add_typed(&mut self, collection: &KeyPath, typed: &str) -> Result<KeyPath, String> {
        let start = EntryStart::of(collection, self.target());
        let (answer, stem) = match start {
            EntryStart::Domain => {
                let domain = Format::Domain.clean(typed)?;
                let stem = domain.chars().take_while(|c| *c != '.').take(LONGEST_STEM).collect();
                (domain, stem)
            }
            EntryStart::Issuer => (Format::IssuerUrl.clean(typed)?, "sso".to_owned()),
            _ => return self.add(collection, typed),
        };
        let entry = self.add(collection, &self.free_name(collection, &stem))?;
        start.answer_in(&entry).iter().for_each(|path| self.type_in(path, &answer));
        self.new_zones.extend((start == EntryStart::Domain).then(|| entry.clone()));
        Ok(entry)
    }

    fn free_name(&self, map: &KeyPath, stem: &str) -> String {
        let (mut name, mut number) = (stem.to_owned(), 1);
        while self.get(&map.child(&name)).is_some() {
            number += 1;
            name = format!("{stem}-{number}");
        }
        name
    }
}

/// An entry's name goes into the names of cloud resources, which have limits of their own.
const LONGEST_STEM: usize = 20;
