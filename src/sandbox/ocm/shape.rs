//! Schemas for request bodies. Anything that they do not describe is refused.

use serde_json::Value;

use super::{
    document::{Field, fits},
    error::{Answer, invalid, require},
};

/// Names and shapes. A name that ends in `*` is that of a required field.
pub type Fields = &'static [(&'static str, Shape)];

pub enum Shape {
    Text,
    /// Text that is never read back.
    Secret,
    Matching(&'static str),
    OneOf(&'static [&'static str]),
    Time,
    Flag,
    Between(i64, i64),
    List(&'static Shape),
    /// An object with any keys.
    Map(&'static Shape),
    Object(Fields),
    /// An object that may also have this `kind`, an `id` and an `href`.
    Kind(&'static str, Fields),
    Anything,
}

pub const TEXTS: Shape = Shape::List(&Shape::Text);
pub const COUNT: Shape = Shape::Between(0, i32::MAX as i64);
pub const LISTENING: Shape = Shape::OneOf(&["external", "internal"]);
pub const HTTPS_URL: Shape = Shape::Matching(r"https://[^\s/?#]+[^\s?#]*");
pub const ROLE_ARN: Shape = Shape::Matching(r"arn:aws[a-z-]*:iam::\d{12}:role/\S+");
pub const CERTIFICATES: Shape =
    Shape::Matching(r"(?s)|.*-----BEGIN CERTIFICATE-----.+-----END CERTIFICATE-----.*");
pub const ID: Fields = &[("id*", Shape::Text)];

impl Shape {
    pub fn check(&self, body: &Value) -> Answer<()> {
        self.check_at(body, "", true)
    }

    /// Applies the body of a `PATCH`, which may name only the `changeable` paths.
    pub fn patched(&self, before: &Value, patch: &Value, changeable: &[&str]) -> Answer<Value> {
        self.check_at(patch, "", false)?;
        let keeps_id = patch["id"].is_null() || patch["id"] == before["id"];
        require(keeps_id, "Attribute 'id' cannot be changed")?;
        check_changeable(patch, "", changeable)?;
        let mut after = before.clone();
        self.merge(&mut after, patch);
        Ok(after)
    }

    pub fn remove_secrets(&self, value: &mut Value) {
        match (self, value) {
            (Self::List(shape), Value::Array(items)) => {
                items.iter_mut().for_each(|item| shape.remove_secrets(item));
            }
            (_, Value::Object(fields)) => fields.retain(|name, field| {
                let shape = self.field(name).inspect(|shape| shape.remove_secrets(field));
                !matches!(shape, Some(Self::Secret))
            }),
            _ => {}
        }
    }

    fn fields(&self) -> Fields {
        match self {
            Self::Object(fields) | Self::Kind(_, fields) => fields,
            _ => &[],
        }
    }

    fn field(&self, name: &str) -> Option<&'static Self> {
        let mut fields = self.fields().iter();
        fields.find(|(known, _)| known.trim_end_matches('*') == name).map(|(_, shape)| shape)
    }

    /// Objects are merged field by field. Lists and maps are replaced whole.
    fn merge(&self, target: &mut Value, patch: &Value) {
        match patch.as_object().filter(|_| target.is_object() && !self.fields().is_empty()) {
            Some(fields) => {
                for (name, value) in fields {
                    if let Some(shape) = self.field(name) {
                        shape.merge(&mut target[name], value);
                    }
                }
            }
            None => target.clone_from(patch),
        }
    }

    /// The value is never quoted, because it may be a secret.
    fn check_at(&self, value: &Value, path: &str, is_whole: bool) -> Answer<()> {
        let expect = |holds: bool, what: &str| match path {
            "" => require(holds, format!("The request body must be {what}")),
            _ => require(holds, format!("Attribute '{path}' must be {what}")),
        };
        let text = value.as_str();
        match self {
            Self::Anything => Ok(()),
            Self::Text | Self::Secret => expect(text.is_some(), "a string"),
            Self::Flag => expect(value.is_boolean(), "a boolean"),
            Self::Matching(pattern) => expect(
                text.is_some_and(|text| fits(pattern, text)),
                &format!("a string that matches {pattern}"),
            ),
            Self::OneOf(choices) => expect(
                text.is_some_and(|text| choices.contains(&text)),
                &format!("one of {}", choices.join(", ")),
            ),
            Self::Time => {
                expect(value.text().parse::<jiff::Timestamp>().is_ok(), "an RFC 3339 time")
            }
            Self::Between(least, most) => expect(
                value.as_i64().is_some_and(|number| (*least..=*most).contains(&number)),
                &format!("an integer from {least} to {most}"),
            ),
            Self::List(shape) => {
                expect(value.is_array(), "an array")?;
                let mut items = value.items().iter().enumerate();
                items
                    .try_for_each(|(at, item)| shape.check_at(item, &format!("{path}[{at}]"), true))
            }
            Self::Map(shape) => {
                expect(value.is_object(), "an object")?;
                let mut entries = value.as_object().into_iter().flatten();
                entries.try_for_each(|(key, item)| shape.check_at(item, &join(path, key), true))
            }
            Self::Object(_) | Self::Kind(..) => {
                expect(value.is_object(), "an object")?;
                self.check_fields(value, path, is_whole)
            }
        }
    }

    fn check_fields(&self, object: &Value, path: &str, is_whole: bool) -> Answer<()> {
        for (name, value) in object.as_object().into_iter().flatten() {
            let path = join(path, name);
            match (self.field(name), self, name.as_str()) {
                (Some(shape), ..) => shape.check_at(value, &path, is_whole)?,
                (None, Self::Kind(kind, _), "kind") => require(
                    value.text().trim_end_matches("Link") == *kind,
                    format!("Attribute '{path}' must be '{kind}'"),
                )?,
                (None, Self::Kind(..), "id" | "href") => Self::Text.check_at(value, &path, true)?,
                _ => return Err(invalid(format!("Attribute '{path}' is not allowed"))),
            }
        }
        let mut required = self.fields().iter().filter_map(|(name, _)| name.strip_suffix('*'));
        match required.find(|name| is_whole && !object[name].is_set()) {
            Some(name) => Err(invalid(format!("Attribute '{}' is required", join(path, name)))),
            None => Ok(()),
        }
    }
}

fn check_changeable(patch: &Value, path: &str, changeable: &[&str]) -> Answer<()> {
    for (name, value) in patch.as_object().into_iter().flatten() {
        let path = join(path, name);
        if changeable.iter().any(|it| it.starts_with(&format!("{path}."))) {
            check_changeable(value, &path, changeable)?;
        } else {
            let is_allowed = name == "kind" || path == "id" || changeable.contains(&path.as_str());
            require(is_allowed, format!("Attribute '{path}' cannot be changed"))?;
        }
    }
    Ok(())
}

fn join(path: &str, name: &str) -> String {
    if path.is_empty() { name.to_owned() } else { format!("{path}.{name}") }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::{Shape::*, *};

    const PET: Shape = Kind(
        "Pet",
        &[("name*", Text), ("home", Object(&[("key", Secret), ("floor", COUNT)])), ("toys", TEXTS)],
    );

    #[test]
    fn a_body_must_fit_exactly() {
        assert!(PET.check(&json!({"kind": "Pet", "name": "Rex", "home": {"floor": 1}})).is_ok());
        for body in [
            json!([]),
            json!({"name": ""}),
            json!({"name": "Rex", "kind": "Cat"}),
            json!({"name": "Rex", "toys": null}),
            json!({"name": "Rex", "home": {"kind": "Home"}}),
            json!({"name": "Rex", "home": {"floor": -1}}),
        ] {
            assert!(PET.check(&body).is_err(), "{body}");
        }
    }

    #[test]
    fn a_patch_merges_objects_and_replaces_lists() {
        let before = json!({"name": "Rex", "home": {"key": "k", "floor": 1}, "toys": ["ball"]});
        let patched = |patch| PET.patched(&before, &patch, &["home.floor", "toys"]);
        assert!(patched(json!({"name": "Rex"})).is_err());
        assert!(patched(json!({"home": {"key": "l"}})).is_err());
        let mut after = patched(json!({"home": {"floor": 2}, "toys": []})).unwrap();
        assert_eq!(after["home"]["key"], "k");
        PET.remove_secrets(&mut after);
        assert_eq!(after, json!({"name": "Rex", "home": {"floor": 2}, "toys": []}));
    }
}
