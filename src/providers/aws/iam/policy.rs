//! Policy documents, normalised for comparison, because IAM reformats them.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::engine::{Fault, Risk, Transition};
use crate::json::each;

const VERSION: &str = "2012-10-17";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(from = "Value")]
pub struct Policy(Value);

impl Policy {
    pub fn new(statements: impl IntoIterator<Item = Value>) -> Self {
        json!({ "Version": VERSION, "Statement": Vec::from_iter(statements) }).into()
    }

    /// Without a version, IAM would take policy variables for plain text.
    pub fn of_document(mut document: Value) -> Self {
        if let Some(fields) = document.as_object_mut() {
            fields.entry("Version").or_insert(VERSION.into());
        }
        document.into()
    }

    /// A trust policy that lets an AWS service do `actions`.
    pub fn trusting_service(service: &str, actions: &[&str]) -> Self {
        Self::new([
            json!({ "Effect": "Allow", "Principal": { "Service": service }, "Action": actions }),
        ])
    }

    /// Every resource that a statement names.
    pub fn resources(&self) -> impl Iterator<Item = &str> {
        let statements = self.0["Statement"].as_array().into_iter().flatten();
        statements.flat_map(|statement| as_list(&statement["Resource"])).filter_map(Value::as_str)
    }

    /// Whether `text` is one of the document's values, anywhere in it.
    pub fn mentions(&self, text: &str) -> bool {
        self.0.to_string().contains(&Value::from(text).to_string())
    }

    /// IAM sends documents URL-encoded.
    pub(super) fn from_reply(encoded: &str) -> Result<Self, Fault> {
        let bytes: Vec<u8> = percent_encoding::percent_decode_str(encoded).collect();
        Ok(serde_json::from_slice(&bytes)?)
    }

    pub(super) fn to_request(&self) -> String {
        self.0.to_string()
    }
}

impl From<Value> for Policy {
    fn from(mut document: Value) -> Self {
        if let Some(statements) = document.get_mut("Statement") {
            *statements = as_list(statements).iter().map(normalised).collect();
        }
        Self(document)
    }
}

/// Adding a statement, an action or a resource is an ordinary change.
pub(super) fn risk_of_change(change: &Transition<'_>) -> Option<Risk> {
    let includes = |new: &Value, old: &Value| {
        let has_all =
            |key: &&str| as_list(&old[key]).iter().all(|it| as_list(&new[key]).contains(it));
        ["Effect", "Condition", "NotAction", "NotResource"].iter().all(|key| new[key] == old[key])
            && ["Action", "Resource"].iter().all(has_all)
    };
    let is_kept = |old: &&Value| each(&change.new["Statement"]).any(|new| includes(new, old));
    let lost = each(&change.old["Statement"]).find(|old| !is_kept(old))?;
    Some(match lost["Effect"] == "Deny" {
        true => Risk::exposes("the role's policy no longer denies all that it did"),
        false => {
            Risk::interrupts("whatever uses the role loses some of the permissions in its policy")
        }
    })
}

fn as_list(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

/// Sorts lists, unwraps those of one item, and drops an empty statement id.
fn normalised(value: &Value) -> Value {
    match value {
        Value::Array(items) => {
            let mut items = items.clone();
            items.sort_by_key(Value::to_string);
            if items.len() == 1 { items.swap_remove(0) } else { items.into() }
        }
        Value::Object(entries) => (entries.iter())
            .filter(|(key, value)| *key != "Sid" || *value != "")
            .map(|(key, value)| (key.clone(), normalised(value)))
            .collect(),
        other => other.clone(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_policy_are_equal() {
        let sent = Policy::new([json!({"Action": ["b", "a"], "Resource": ["x y"]})]);
        let reply = r#"{"Statement":{"Sid":"","Resource":"x%20y","Action":["a","b"]},"Version":"2012-10-17"}"#;
        assert_eq!(Policy::from_reply(reply).unwrap(), sent);
        assert_eq!(sent.resources().collect::<Vec<_>>(), ["x y"]);
    }
}
