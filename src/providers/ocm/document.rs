//! An OCM object as it goes over the wire, and how it is compared with what comes back.

use std::collections::BTreeMap;

use secrecy::{ExposeSecret, SecretString};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{HtpasswdUser, RosaClient};
use crate::engine::{Fault, FieldChanges};
use crate::providers::secret_refs::{self, SecretRef};

/// Maps that keelup manages as a whole, so that an extra entry is a difference.
const WHOLE: [&str; 3] = ["labels", "properties", "extra_authorize_parameters"];
/// Lists whose order matters. Any other list of texts is a set.
const ORDERED: [&str; 6] = ["mirrors", "id", "email", "name", "preferred_username", "groups"];

/// A field that is left out is not managed. One that is null, empty or false must be absent, since
/// that is how OCM returns it.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Document {
    #[serde(flatten)]
    pub fields: Map<String, Value>,
    /// Sent with the fields when it is created, and never compared.
    #[serde(default, skip_serializing_if = "Value::is_null")]
    pub at_creation: Value,
    /// Keyed by the JSON pointer of each secret's field. OCM never returns them.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub secrets: BTreeMap<String, SecretRef>,
    /// Represents the secrets in comparisons. None if they cannot be read.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub secrets_fingerprint: Option<String>,
    /// The legacy, seed-based fingerprint of the same secrets. Never compared.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub under_seed: Option<String>,
    /// Set if the secrets match but have a seed-based fingerprint, so only that has to change.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub outdated_fingerprint: Option<String>,
    /// An htpasswd provider cannot be created without users. They are compared separately.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub users: Vec<HtpasswdUser>,
}

/// A document with its secret references resolved.
pub(super) struct ResolvedDocument {
    pub body: Value,
    secrets: Vec<SecretString>,
}

impl Document {
    pub fn new(fields: Value) -> Self {
        let fields = if let Value::Object(fields) = fields { fields } else { Map::new() };
        Self { fields, ..Self::default() }
    }

    pub fn get(&self, field: &str) -> &Value {
        self.fields.get(field).unwrap_or(&Value::Null)
    }

    /// The live document, reduced to the fields that this one manages and normalised to match it.
    pub(super) fn managed_part(&self, found: &Self) -> Self {
        let field =
            |(name, wanted): (&String, _)| (name.clone(), project(name, found.get(name), wanted));
        let mut part = Self { fields: self.fields.iter().map(field).collect(), ..self.clone() };
        if self.secrets_fingerprint.is_some() {
            match self.under_seed.is_some() && self.under_seed == found.secrets_fingerprint {
                true => part.outdated_fingerprint.clone_from(&found.secrets_fingerprint),
                false => part.secrets_fingerprint.clone_from(&found.secrets_fingerprint),
            }
        }
        part
    }

    pub(super) fn resolve(&self) -> Result<ResolvedDocument, Fault> {
        let (mut body, mut secrets) = (Value::from(self.fields.clone()), Vec::new());
        for (pointer, secret_ref) in &self.secrets {
            let secret = secret_refs::read(&secret_ref.from)?;
            let (parent, key) = pointer.rsplit_once('/').unwrap_or_default();
            if let Some(Value::Object(parent)) = body.pointer_mut(parent) {
                parent.insert(key.replace("~1", "/"), secret.expose_secret().into());
            }
            secrets.push(secret);
        }
        Ok(ResolvedDocument { body, secrets })
    }

    pub(super) async fn resolve_with_users(
        &self,
        rosa_client: &RosaClient,
    ) -> Result<ResolvedDocument, Fault> {
        let (mut resolved, mut items) = (self.resolve()?, Vec::new());
        for user in &self.users {
            let (item, password) = user.resolve(rosa_client).await?;
            items.push(item);
            resolved.secrets.push(password);
        }
        if !items.is_empty() {
            resolved.body["htpasswd"]["users"]["items"] = items.into();
        }
        Ok(resolved)
    }

    /// The body of a create request.
    pub(super) fn for_creation(&self, resolved: &ResolvedDocument) -> Value {
        let mut body = resolved.body.clone();
        overlay(&mut body, &self.at_creation);
        without_blanks(&body).unwrap_or_default()
    }
}

impl ResolvedDocument {
    /// Each top-level field that has changed. Blanks stay, since they are what clears a value.
    pub fn changed(&self, changes: &FieldChanges) -> Map<String, Value> {
        let fields = self.body.as_object().into_iter().flatten();
        let changed = fields.filter(|(name, value)| changes.touch(name) && !value.is_null());
        changed.map(|(name, value)| (name.clone(), value.clone())).collect()
    }

    /// Every field, with an empty text for each that is unset, so that a change clears it.
    pub fn whole(&self) -> Value {
        fn spelt_out(value: &Value) -> Value {
            match value {
                Value::Null => "".into(),
                Value::Object(fields) => {
                    fields.iter().map(|(name, value)| (name.clone(), spelt_out(value))).collect()
                }
                _ => value.clone(),
            }
        }
        spelt_out(&self.body)
    }

    pub fn redact(&self, fault: Fault) -> Fault {
        redact(fault, &self.secrets)
    }
}

/// Redacts secrets, since an error may quote the request.
pub(super) fn redact(mut fault: Fault, secrets: &[SecretString]) -> Fault {
    for secret in secrets {
        fault.message = fault.message.replace(&super::one_line(secret.expose_secret()), "<secret>");
    }
    fault
}

/// Makes a patch clear each of these secrets or certificates that `block` does not set.
pub(super) fn clear_unset(block: &mut Value, names: &[&str]) {
    if let Some(fields) = block.as_object_mut() {
        for name in names {
            fields.entry(*name).or_insert("".into());
        }
    }
}

fn is_blank(value: &Value) -> bool {
    value.is_null()
        || *value == false
        || *value == 0
        || *value == ""
        || value.as_array().is_some_and(Vec::is_empty)
}

fn project(name: &str, found: &Value, wanted: &Value) -> Value {
    match (found, wanted) {
        _ if is_blank(found) && is_blank(wanted) => wanted.clone(),
        (_, Value::Object(_)) if WHOLE.contains(&name) => {
            found.as_object().cloned().unwrap_or_default().into()
        }
        // An empty options object is significant: its presence is the setting.
        (Value::Null, Value::Object(fields)) if fields.is_empty() && name.ends_with("_options") => {
            Value::Null
        }
        (_, Value::Object(fields)) => (fields.iter())
            .map(|(name, wanted)| (name.clone(), project(name, &found[name], wanted)))
            .collect(),
        (Value::Array(found), Value::Array(wanted)) if found.len() == wanted.len() => {
            let keeps_order = ORDERED.contains(&name) && wanted.iter().all(Value::is_string);
            let has = |item: &Value| found.iter().any(|other| project("", other, item) == *item);
            match !keeps_order && wanted.iter().all(has) {
                true => wanted.clone().into(),
                false => found
                    .iter()
                    .zip(wanted)
                    .map(|(found, wanted)| project("", found, wanted))
                    .collect(),
            }
        }
        _ => found.clone(),
    }
}

fn overlay(base: &mut Value, extra: &Value) {
    match (base, extra) {
        (_, Value::Null) => {}
        (Value::Object(base), Value::Object(extra)) => {
            for (name, value) in extra {
                overlay(base.entry(name).or_insert(Value::Null), value);
            }
        }
        (base, extra) => base.clone_from(extra),
    }
}

/// Drops blank values, which a new object has anyway. Tags and properties may be empty strings.
fn without_blanks(value: &Value) -> Option<Value> {
    let field = |(name, value): (&String, &Value)| match value.as_object() {
        Some(entries) if entries.is_empty() => {
            name.ends_with("_options").then(|| (name.clone(), value.clone()))
        }
        Some(_) if name == "tags" || WHOLE.contains(&name.as_str()) => {
            Some((name.clone(), value.clone()))
        }
        _ => Some((name.clone(), without_blanks(value)?)),
    };
    match value {
        Value::Object(fields) => Some(fields.iter().filter_map(field).collect::<Map<_, _>>())
            .filter(|it| !it.is_empty())
            .map(Value::from),
        Value::Array(items) if !items.is_empty() => {
            Some(items.iter().filter_map(without_blanks).collect())
        }
        Value::Bool(_) | Value::Number(_) => Some(value.clone()),
        _ => (!is_blank(value)).then(|| value.clone()),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn defaults_omissions_and_order_are_no_difference() {
        let wanted = json!({"a": {"ids": ["x", "y"], "none": "", "off": false}, "taints": [{"key": "k"}, {"key": "l"}], "labels": {}});
        let found = json!({"kind": "K", "a": {"ids": ["y", "x"], "more": 1}, "taints": [{"key": "l", "value": ""}, {"key": "k"}]});
        assert_eq!(project("", &found, &wanted), wanted);
    }

    #[test]
    fn what_left_the_answers_is_a_difference() {
        for (found, wanted) in [
            (json!({"labels": {"a": "1"}}), json!({"labels": {}})),
            (json!({"proxy": {"http_proxy": "x"}}), json!({"proxy": {"http_proxy": ""}})),
            (json!({"mirrors": ["a", "b"]}), json!({"mirrors": ["b", "a"]})),
            (json!({"spot_market_options": {}}), json!({"spot_market_options": null})),
            (json!({}), json!({"spot_market_options": {}})),
        ] {
            assert_ne!(project("", &found, &wanted), wanted);
        }
    }
}
