//! References to other resources' outputs, which can appear anywhere in a string.
//!
//! A reference is delimited by control characters. Answers cannot contain those, so user input is
//! never mistaken for one.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::Address;

/// The values that other resources can refer to, such as a resource's `id`.
pub type Outputs = BTreeMap<String, String>;

/// The outputs that are known so far.
pub(super) type Known = BTreeMap<Address, Outputs>;

const OPEN: char = '\u{1}';
const BETWEEN: char = '\u{2}';
const CLOSE: char = '\u{3}';

pub(super) fn to(address: &Address, output: &str) -> String {
    format!("{OPEN}{address}{BETWEEN}{output}{CLOSE}")
}

/// The resources that `document` refers to.
pub(super) fn sources(document: &Value) -> BTreeSet<Address> {
    let mut found = BTreeSet::new();
    rewrite(document, &mut |address, _| {
        found.insert(Address::new(address));
        None
    });
    found
}

/// Fills in the references whose value is known, and leaves the others.
pub(super) fn resolve(document: &Value, known: &Known) -> Value {
    rewrite(document, &mut |address, output| {
        known.get(&Address::new(address))?.get(output).cloned()
    })
}

/// The resource and the output, if `text` is one reference and nothing else.
pub(super) fn parse(text: &str) -> Option<(Address, &str)> {
    let (address, output) = text.strip_prefix(OPEN)?.strip_suffix(CLOSE)?.split_once(BETWEEN)?;
    is_resolved(output).then(|| (Address::new(address), output))
}

/// Whether nothing in `document` could be mistaken for a reference.
pub fn is_plain_text(document: &Value) -> bool {
    match document {
        Value::String(text) => is_resolved(text),
        Value::Array(items) => items.iter().all(is_plain_text),
        Value::Object(entries) => {
            entries.iter().all(|(key, it)| is_resolved(key) && is_plain_text(it))
        }
        _ => true,
    }
}

pub(super) fn is_resolved(text: &str) -> bool {
    !text.contains(OPEN)
}

/// Shows each remaining reference by name, as in `<network.vpc.id>`.
pub fn with_names(document: &Value) -> Value {
    rewrite(document, &mut |address, output| Some(format!("<{address}.{output}>")))
}

/// Maps an address and an output name to the text that replaces the reference.
type Lookup<'a> = dyn FnMut(&str, &str) -> Option<String> + 'a;

fn rewrite(document: &Value, lookup: &mut Lookup<'_>) -> Value {
    match document {
        Value::String(text) => rewrite_text(text, lookup).into(),
        Value::Array(items) => items.iter().map(|item| rewrite(item, lookup)).collect(),
        Value::Object(entries) => (entries.iter())
            .map(|(key, value)| (rewrite_text(key, lookup), rewrite(value, lookup)))
            .collect(),
        other => other.clone(),
    }
}

fn rewrite_text(text: &str, lookup: &mut Lookup<'_>) -> String {
    let mut pieces = text.split(OPEN);
    let mut result = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let filled = piece.split_once(CLOSE).and_then(|(reference, rest)| {
            let (address, output) = reference.split_once(BETWEEN)?;
            Some(lookup(address, output)? + rest)
        });
        result += &filled.unwrap_or_else(|| format!("{OPEN}{piece}"));
    }
    result
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn known_references_are_filled_in_and_the_rest_shown_by_name() {
        let (cluster, zone) = (Address::new("cluster"), Address::new("dns.zone.main"));
        let document = json!({
            format!("{}:sub", to(&cluster, "issuer")): [format!("zone/{}", to(&zone, "id"))],
            "text": "<cluster.issuer>",
        });
        assert_eq!(sources(&document), BTreeSet::from([cluster.clone(), zone]));

        let known = Known::from([(cluster, Outputs::from([("issuer".into(), "oidc".into())]))]);
        assert_eq!(
            with_names(&resolve(&document, &known)),
            json!({"oidc:sub": ["zone/<dns.zone.main.id>"], "text": "<cluster.issuer>"})
        );
    }
}
