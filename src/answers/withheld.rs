//! Literals that may be secrets. Patches, arguments and variables are free text, so people put
//! tokens in them, and those must not reach a record, a saved plan or a pull request.

use std::sync::LazyLock;

use regex_lite::Regex;
use serde_json::Value;

use super::{Format, Shape};

/// It is valid wherever a secret can stand, so the answers that hold it can still be loaded.
pub const PLACEHOLDER: &str = "keelup-withheld";

/// `user:password@` after a scheme or, as proxies are often written, without one.
static CREDENTIALS: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(r"(://)(?:[^/\s]*|[^/\s:]*:[^\s?]*)@|^[\w.%-]+:[^\s:/][^\s:]*@").ok()
});

/// `NAME=VALUE` or `NAME: VALUE` within a text, as in a flag, a query, a header or a file.
static ASSIGNMENT: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r#"([\w.\[\]-]+)"?(?:=|: +)"#).ok());

/// `text` with `replacement` for the credentials in its URL, if it has any.
pub fn without_credentials(text: &str, replacement: &str) -> Option<String> {
    let is_ssh_user = |rest: &str| rest.split('@').next().is_some_and(|it| !it.contains(':'));
    let has_any = text.contains('@')
        && !text.contains("@sha256:")
        && !text.strip_prefix("ssh://").is_some_and(is_ssh_user);
    let pattern = CREDENTIALS.as_ref().filter(|it| has_any && it.is_match(text))?;
    Some(pattern.replace_all(text, format!("${{1}}{replacement}@")).into_owned())
}

/// Whether a key, flag or variable is named for a secret, and not for where one is kept.
fn names_a_secret(name: &str) -> bool {
    const ANYWHERE: [&str; 7] =
        ["secret", "password", "passwd", "passphrase", "token", "credential", "authorization"];
    const ENDINGS: [&str; 14] = [
        "pass",
        "pwd",
        "auth",
        "dsn",
        "apikey",
        "accesskey",
        "accountkey",
        "privatekey",
        "aeskey",
        "licensekey",
        "signingkey",
        "encryptionkey",
        "clientkey",
        "sharedkey",
    ];
    const REFERENCES: [&str; 8] =
        ["name", "namespace", "ref", "file", "path", "dir", "type", "ttl"];
    let name = name.to_lowercase();
    let name: String = name.chars().filter(char::is_ascii_alphanumeric).collect();
    let ends_with = |words: &[&str]| words.iter().any(|word| name.ends_with(word));
    (ANYWHERE.iter().any(|word| name.contains(word)) || ends_with(&ENDINGS))
        && !ends_with(&REFERENCES)
}

/// A long word of mixed letters and digits, as generated tokens are.
fn looks_generated(text: &str) -> bool {
    let has = |class: fn(&u8) -> bool| text.as_bytes().iter().any(class);
    text.len() >= 24
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-+=".contains(&byte))
        && [u8::is_ascii_digit, u8::is_ascii_lowercase, u8::is_ascii_uppercase].into_iter().all(has)
}

fn is_base64(text: &str) -> bool {
    use base64::prelude::{BASE64_STANDARD, Engine};
    text.len() >= 8 && BASE64_STANDARD.decode(text).is_ok()
}

/// Replaces likely secrets with [`PLACEHOLDER`], and remembers them.
#[derive(Debug, Clone, Default)]
pub struct Withheld(Vec<String>);

impl Withheld {
    /// The schema says which answers are free text.
    pub(super) fn in_answers(&mut self, shape: &Shape, value: &mut Value) {
        let is_free = |shape: &Shape| matches!(shape, Shape::Text(Format::Any | Format::Flag));
        match (shape, value) {
            (Shape::Text(Format::Patch), patch) => self.in_manifest(patch),
            (Shape::Map { entry: inner, .. } | Shape::List { item: inner, .. }, value)
                if is_free(inner) =>
            {
                self.in_free_form("", value);
            }
            (_, Value::String(text)) => self.in_url(text),
            (Shape::List { item, .. }, Value::Array(items)) => {
                items.iter_mut().for_each(|value| self.in_answers(item, value));
            }
            (_, Value::Object(entries)) => {
                for (key, value) in entries {
                    if let Some(shape) = shape.child(key) {
                        self.in_answers(shape, value);
                    }
                }
            }
            _ => {}
        }
    }

    /// A patch does not say whether its object is a Secret or a ConfigMap.
    fn in_manifest(&mut self, manifest: &mut Value) {
        for section in ["stringData", "data"] {
            let entries = manifest.get_mut(section).and_then(Value::as_object_mut);
            for value in entries.into_iter().flat_map(|it| it.values_mut()) {
                if section == "stringData" || value.as_str().is_some_and(is_base64) {
                    self.whole(value);
                }
            }
        }
        self.in_free_form("", manifest);
    }

    /// For a value under `name` that was derived from the answers, or read from the cluster.
    pub fn conceal(&self, name: &str, value: &mut Value) {
        self.replace_known(value);
        Self::default().in_free_form(name, value);
    }

    /// Replaces only what was found in the answers.
    pub fn replace_known(&self, value: &mut Value) {
        match value {
            Value::String(text) => {
                // A short one would also match within other words.
                let occurs = |it: &&String| *it == text || (it.len() >= 6 && text.contains(*it));
                if let Some(secret) = self.0.iter().find(occurs) {
                    *text = text.replace(secret, PLACEHOLDER);
                }
            }
            Value::Array(items) => items.iter_mut().for_each(|it| self.replace_known(it)),
            Value::Object(entries) => entries.values_mut().for_each(|it| self.replace_known(it)),
            _ => {}
        }
    }

    fn in_free_form(&mut self, name: &str, value: &mut Value) {
        match value {
            Value::String(text) => {
                let is_plain =
                    ["", "true", "false"].contains(&text.as_str()) || text.starts_with("$(");
                let is_secret = names_a_secret(name) || text.contains("PRIVATE KEY-----");
                if (is_secret && !is_plain) || (looks_generated(text) && !text.starts_with('-')) {
                    return self.whole(value);
                }
                self.in_assignments(text);
                self.in_url(text);
            }
            Value::Array(items) => {
                // A flag's value may be the next item.
                let mut flag = String::new();
                for item in items {
                    let text = item.as_str().unwrap_or_default();
                    let (is_flag, is_bare) = (text.starts_with('-'), !text.contains('='));
                    let next = if is_flag && is_bare { text.to_owned() } else { String::new() };
                    self.in_free_form(if is_flag { "" } else { &flag }, item);
                    flag = next;
                }
            }
            Value::Object(entries) => {
                let variable = entries.get("name").and_then(Value::as_str).map(str::to_owned);
                for (key, value) in entries {
                    let variable = variable.as_deref().filter(|_| key == "value");
                    self.in_free_form(variable.unwrap_or(key), value);
                }
            }
            _ => {}
        }
    }

    /// Withholds the rest of the line after a name that suggests a secret.
    fn in_assignments(&mut self, text: &mut String) {
        let Some(pattern) = ASSIGNMENT.as_ref() else { return };
        let mut line_without = |line: &str| {
            let found = pattern.captures_iter(line).find_map(|it| {
                let (start, rest) = line.split_at(it.get(0)?.end());
                let is_plain = ["", "true", "false"].contains(&rest) || rest.starts_with("$(");
                (!is_plain && (names_a_secret(&it[1]) || looks_generated(rest)))
                    .then_some((start, rest))
            });
            found.map_or(line.to_owned(), |(start, rest)| {
                self.0.push(rest.to_owned());
                format!("{start}{PLACEHOLDER}")
            })
        };
        *text = Vec::from_iter(text.split('\n').map(&mut line_without)).join("\n");
    }

    fn in_url(&mut self, text: &mut String) {
        if let Some(without) = without_credentials(text, PLACEHOLDER) {
            self.0.push(std::mem::replace(text, without));
        }
    }

    fn whole(&mut self, value: &mut Value) {
        if !value.is_null() {
            let secret = std::mem::replace(value, PLACEHOLDER.into());
            self.0.extend(secret.as_str().map(str::to_owned));
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn secrets_go_and_their_neighbours_stay() {
        let harmless = json!({
            "data": {"gzip": "true", "level": "5"},
            "env": [{"name": "TOKEN_FILE", "value": "/run/token"}, {"name": "A", "valueFrom": {"secretKeyRef": {"name": "n", "key": "k"}}}],
            "args": ["--token=$(TOKEN)", "--log.level=DEBUG", "--use-token", "--x"],
            "tolerations": [{"key": "gpu"}],
            "secretName": "tls",
            "url": "ssh://git@example.com/a.git",
            "image": "a/b@sha256:00ff",
        });
        let secret = json!({
            "stringData": {"a": "hunter2"},
            "data": {"b": "aHVudGVyMg==", "conf": "level: 3\napi_key: hunter2\n"},
            "env": [{"name": "DB_PASS", "value": "hunter2"}, {"name": "B", "value": "Hunter2hunter2hunter2hunter2"}],
            "args": ["--pdns-api-key=hunter2", "--password", "hunter2", "--to=https://a:hunter2@b/", "--header=Authorization: Bearer hunter2"],
            "annotations": {"x/webhook": "https://b/?token=hunter2"},
        });
        let [mut same, mut cleaned] = [harmless.clone(), secret];
        let mut withheld = Withheld::default();
        withheld.in_manifest(&mut same);
        withheld.in_manifest(&mut cleaned);
        assert_eq!(same, harmless);
        let text = cleaned.to_string();
        assert!(!text.contains("unter2") && !text.contains("aHVu"), "{text}");
        assert_eq!(text.matches(PLACEHOLDER).count(), 10, "{text}");
        assert!(text.contains("level: 3") && text.contains("--password"));

        let mut derived = json!(["-p", "hunter2"]);
        withheld.conceal("command", &mut derived);
        assert_eq!(derived, json!(["-p", PLACEHOLDER]));
    }
}
