//! Answers for a new zone from what the account has: whether to create it, and where it is.

use serde_json::Value;

use super::Draft;
use crate::answers::{Format, KeyPath, Shape, TargetKind};
use crate::targets::lookups::Offer;

/// How a zone's answers compare with the account.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ZoneStanding {
    Exists,
    ToCreate,
    /// It does not exist, and the answers do not create it.
    Missing,
}

impl ZoneStanding {
    pub fn words(self) -> &'static str {
        match self {
            Self::Exists => "This account has the zone.",
            Self::ToCreate => "This account has no such zone, so keelup creates it.",
            Self::Missing => {
                "This account has no such zone. Create it, or set the advanced option \"DNS provider\"."
            }
        }
    }
}

impl Draft {
    pub fn zones_path() -> KeyPath {
        KeyPath::dotted("dns.zones")
    }

    pub fn tls_path() -> KeyPath {
        KeyPath::dotted("tls.enabled")
    }

    /// The zone, if `path` is the question of whether to create one.
    pub fn zone_created_by(path: &KeyPath) -> Option<KeyPath> {
        let zone = path.parent().filter(|zone| zone.child("create") == *path)?;
        (zone.parent()? == Self::zones_path()).then_some(zone)
    }

    pub fn lacks_zone_for_tls(&self) -> bool {
        self.is_on(&Self::tls_path()) && self.public_zones().is_empty()
    }

    pub fn has_new_zones(&self) -> bool {
        !self.new_zones.is_empty()
    }

    /// Whether the account's list is still to decide if `zone` is created.
    pub fn is_new_zone(&self, zone: &KeyPath) -> bool {
        self.new_zones.contains(zone)
    }

    /// Answers for each zone that was added by its domain, unless the user has since done that.
    /// `listed` are the account's zones.
    pub fn match_new_zones(&mut self, listed: &[Offer]) {
        for zone in self.new_zones.clone() {
            let Some(domain) = self.domain_of(&zone) else { continue };
            let is_for_tls =
                self.is_on(&Self::tls_path()) && self.public_zones().iter().all(|it| *it == zone);
            let found = (listed.iter().filter(|it| it.value == domain))
                .filter_map(|it| it.zone.as_ref())
                .filter(|it| !(it.is_private && is_for_tls))
                .min_by_key(|it| it.is_private);
            let answers = [
                ("create", found.is_none().then_some(Value::from(true))),
                ("private", found.filter(|it| it.is_private).map(|_| true.into())),
                ("resource_group", found.and_then(|it| it.resource_group.clone()).map(Value::from)),
            ];
            for (key, value) in answers {
                let (path, value) = (zone.child(key), value.filter(|_| self.has_dns_in_account()));
                if self.get(&path) != value.as_ref() {
                    self.edit(|document| match value {
                        Some(value) => document.set(&path, value),
                        None => document.remove(&path),
                    });
                }
            }
        }
    }

    /// From now on a list that arrives changes nothing, so the answers stay as they were reviewed.
    pub fn keep_zones(&mut self) {
        self.new_zones.clear();
    }

    /// None if the zones are hosted outside the account.
    pub fn zone_standing(&self, zone: &KeyPath, listed: &[Offer]) -> Option<ZoneStanding> {
        let domain = self.domain_of(zone).filter(|_| self.has_dns_in_account())?;
        let is_private = self.is_on(&zone.child("private"));
        let is_it = |it: &Offer| {
            it.value == domain && it.zone.as_ref().is_some_and(|it| it.is_private == is_private)
        };
        Some(match (listed.iter().any(is_it), self.is_on(&zone.child("create"))) {
            (true, _) => ZoneStanding::Exists,
            (false, true) => ZoneStanding::ToCreate,
            (false, false) => ZoneStanding::Missing,
        })
    }

    /// The user has answered at `path`. Only a corrected domain is looked up again.
    pub fn note_answered(&mut self, path: &KeyPath) {
        self.new_zones.retain(|zone| !path.starts_with(zone) || *path == zone.child("domain"));
    }

    fn public_zones(&self) -> Vec<KeyPath> {
        let zones = Self::zones_path();
        let names = self.get(&zones).and_then(Value::as_object).into_iter().flatten();
        let all = names.map(|(name, _)| zones.child(name));
        all.filter(|zone| !self.is_on(&zone.child("private"))).collect()
    }

    fn domain_of(&self, zone: &KeyPath) -> Option<String> {
        Format::Domain.clean(self.get(&zone.child("domain"))?.as_str()?).ok()
    }

    fn tidy(&self, path: &KeyPath) -> Option<Value> {
        Shape::root().at(path)?.tidy(self.get(path)?)
    }

    fn is_on(&self, path: &KeyPath) -> bool {
        self.tidy(path) == Some(true.into())
    }

    /// As [`Answers::has_dns_in_account`](crate::answers::Answers::has_dns_in_account), for answers
    /// that may be incomplete.
    fn has_dns_in_account(&self) -> bool {
        let own = match self.target() {
            Some(TargetKind::Eks | TargetKind::Rosa) => "aws",
            Some(TargetKind::Aks) => "azure",
            Some(TargetKind::Existing) | None => return false,
        };
        let settings = KeyPath::dotted("dns.external_dns");
        self.tidy(&settings.child("provider")).is_none_or(|it| it == own)
            && self.get(&settings.child("credentials")).is_none()
    }
}
