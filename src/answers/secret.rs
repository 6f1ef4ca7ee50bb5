//! References to secrets. The answers never hold a secret itself.

use std::fmt;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Format;

pub(super) const ADVICE: &str = "write { env: NAME }, { file: PATH } or generate";

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Secret {
    Env(String),
    File(String),
    Generate,
}

impl Secret {
    /// Reads a reference as a file has it, or typed on one line: `{env: NAME}` or `env:NAME`.
    pub fn parse(given: &Value) -> Option<Self> {
        let (source, place) = match given {
            Value::Object(entries) if entries.len() == 1 => {
                entries.iter().find_map(|(key, value)| Some((key.as_str(), value.as_str()?)))?
            }
            Value::String(text) if text.trim().eq_ignore_ascii_case("generate") => {
                return Some(Self::Generate);
            }
            Value::String(text) => {
                let braced = text.trim().strip_prefix('{').and_then(|it| it.strip_suffix('}'));
                braced.unwrap_or(text).split_once(':')?
            }
            _ => return None,
        };
        match source.trim().to_lowercase().as_str() {
            "env" => Format::Variable.clean(place).ok().map(Self::Env),
            "file" => Format::File.clean(place).ok().map(Self::File),
            _ => None,
        }
    }

    /// Whether `text` is a reference, or the start of one.
    pub fn begins_like_one(text: &str) -> bool {
        let text = text.trim_start_matches(['{', ' ']).to_lowercase();
        "generate".starts_with(&text)
            || ["env:", "file:"].iter().any(|it| it.starts_with(&text) || text.starts_with(it))
    }

    pub(super) fn tidy(given: &Value) -> Option<Value> {
        Self::parse(given).map(|secret| json!(secret))
    }
}

/// The form that fits on one line.
impl fmt::Display for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Env(name) => write!(f, "env:{name}"),
            Self::File(path) => write!(f, "file:{path}"),
            Self::Generate => f.write_str("generate"),
        }
    }
}

impl JsonSchema for Secret {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Secret".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({
            "type": ["string", "object"],
            "properties": { "env": { "type": "string" }, "file": { "type": "string" } },
            "additionalProperties": false,
            "maxProperties": 1,
            "x-format": Format::Secret,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn references_are_read_in_each_spelling_and_literals_are_not() {
        for given in [json!({"env": "A_1"}), json!("env:A_1"), json!(" { ENV: A_1 } ")] {
            assert_eq!(Secret::parse(&given), Some(Secret::Env("A_1".into())), "{given}");
        }
        assert_eq!(Secret::parse(&json!("file: a:b")), Some(Secret::File("a:b".into())));
        for given in [json!("hunter2"), json!("user:hunter2"), json!({"value": "x"}), json!(7)] {
            assert_eq!(Secret::parse(&given), None, "{given}");
        }
    }
}
