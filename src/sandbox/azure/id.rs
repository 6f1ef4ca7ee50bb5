//! The path of a resource, of a collection or of an action.

use std::fmt;

/// Keeps the spelling that it was given, and compares without case.
#[derive(Clone, Debug)]
pub struct Id {
    text: String,
    key: String,
    type_name: String,
    name: Option<String>,
    /// The number of path segments in its parent's id.
    parent_length: usize,
}

impl Id {
    pub fn new(path: &str) -> Self {
        let segments: Vec<&str> = path.split('/').filter(|it| !it.is_empty()).collect();
        let (mut types, mut name) = (vec!["Microsoft.Resources"], None);
        let (mut parent_length, mut follows_provider) = (0, false);
        for (index, pair) in segments.chunks(2).enumerate() {
            if !std::mem::take(&mut follows_provider) {
                parent_length = index * 2;
            }
            match *pair {
                [word, namespace] if word.eq_ignore_ascii_case("providers") => {
                    (types, name, follows_provider) = (vec![namespace], None, true);
                }
                [word, ..] => {
                    if index == 1 && word.eq_ignore_ascii_case("resourceGroups") {
                        types.truncate(1);
                    }
                    types.push(word);
                    name = pair.get(1).map(|it| it.to_string());
                }
                [] => {}
            }
        }
        let text = format!("/{}", segments.join("/"));
        Self { key: text.to_lowercase(), text, type_name: types.join("/"), name, parent_length }
    }

    pub fn key(&self) -> &str {
        &self.key
    }

    /// As in `Microsoft.Network/virtualNetworks/subnets`.
    pub fn type_name(&self) -> &str {
        &self.type_name
    }

    pub fn namespace(&self) -> &str {
        self.type_name.split('/').next().unwrap_or_default()
    }

    /// Empty for a collection or an action.
    pub fn name(&self) -> &str {
        self.name.as_deref().unwrap_or_default()
    }

    pub fn parent(&self) -> Self {
        let segments: Vec<&str> = self.text.split('/').take(self.parent_length + 1).collect();
        Self::new(&segments.join("/"))
    }

    pub fn child(&self, collection: &str, name: &str) -> Self {
        Self::new(&format!("{self}/{collection}/{name}"))
    }

    pub fn subscription(&self) -> Option<&str> {
        self.value_at(1, "subscriptions")
    }

    pub fn group(&self) -> Option<&str> {
        self.value_at(3, "resourceGroups")
    }

    /// The resource group that it is in, or is.
    pub fn group_id(&self) -> Option<Self> {
        let (subscription, group) = self.subscription().zip(self.group())?;
        Some(Self::new(&format!("/subscriptions/{subscription}/resourceGroups/{group}")))
    }

    fn value_at(&self, position: usize, word: &str) -> Option<&str> {
        let mut rest = self.text.split('/').skip(position);
        rest.next().filter(|it| it.eq_ignore_ascii_case(word)).and(rest.next())
    }

    /// Whether this is `scope` or lies under it.
    pub fn is_within(&self, scope: &Self) -> bool {
        let rest = self.key.strip_prefix(&scope.key);
        rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    }
}

impl PartialEq for Id {
    fn eq(&self, other: &Self) -> bool {
        self.key == other.key
    }
}

impl fmt::Display for Id {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_provider_decides_the_type() {
        let network = "/subscriptions/s/resourcegroups/g/providers/A.B/nets/n";
        let grant = Id::new(&format!("{network}/subnets/x/providers/C.D/grants/1"));
        assert_eq!(
            (grant.type_name(), grant.name(), grant.group()),
            ("C.D/grants", "1", Some("g"))
        );
        assert_eq!(grant.parent().type_name(), "A.B/nets/subnets");
        assert_eq!(grant.parent().parent(), Id::new(&network.to_uppercase()));
        assert_eq!(Id::new(network).parent().type_name(), "Microsoft.Resources/resourcegroups");
        assert!(!Id::new(&format!("{network}2")).is_within(&Id::new(network)));
    }
}
