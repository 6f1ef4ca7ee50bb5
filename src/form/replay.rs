//! The one-line commands that repeat a wizard run without the wizard.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::Draft;
use crate::answers::{Format, KeyPath, Secret, Shape, default_pool_path, file_paths};

/// What a printed command calls keelup. The sandbox gives a name that exists only inside it, so a
/// command that is pasted elsewhere cannot reach a real account.
pub fn program() -> String {
    let name = std::env::var("KEELUP_COMMAND").ok().filter(|name| !name.is_empty());
    quoted(name.as_deref().unwrap_or("keelup"))
}

/// Where a command finds a run's answers again.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum AnswersSource {
    File(PathBuf),
    /// Of the cluster with this full name.
    Record(String),
}

impl AnswersSource {
    /// The command that runs `subcommand` on these answers, with `flags` added.
    pub fn command(&self, subcommand: &str, flags: &[&str]) -> String {
        let (flag, value) = match self {
            Self::File(file) => ("--answers", quoted(&file.to_string_lossy())),
            Self::Record(cluster) => ("--cluster", quoted(cluster)),
        };
        [&[&program(), subcommand, flag, &value], flags].concat().join(" ")
    }
}

/// The command that applies the answers in `file`, with `flags` added.
pub fn apply_command(file: &Path, flags: &[&str]) -> String {
    AnswersSource::File(file.to_owned()).command("apply", flags)
}

impl Draft {
    /// The command that needs no file, because it spells out every answer.
    pub fn spelt_out_command(&self) -> String {
        let flags =
            self.settings().into_iter().map(|setting| format!(" --set {}", quoted(&setting)));
        format!("{} apply{}", program(), flags.collect::<String>())
    }

    pub(super) fn settings(&self) -> Vec<String> {
        let mut settings = Vec::new();
        let (mut answers, folder) = (self.document().for_saving(), self.document().folder());
        file_paths::rewrite(Shape::root(), &mut answers, &|it| file_paths::given_in(folder, it));
        flatten(&KeyPath::root(), &answers, &mut settings);
        settings.retain(|setting| !setting.starts_with("format="));
        let (document, default_pool) = (self.document(), default_pool_path());
        if document.lists_pools() && document.get(&default_pool).is_none() {
            settings.push(format!("{default_pool}=null"));
        }
        settings
    }
}

/// `word` as a shell reads it.
pub fn quoted(word: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "=,./:_-@+".contains(c);
    match !word.is_empty() && word.chars().all(is_plain) {
        true => word.to_owned(),
        false => shlex::try_quote(word).unwrap_or_default().into_owned(),
    }
}

fn flatten(path: &KeyPath, value: &Value, settings: &mut Vec<String>) {
    let is_word = |text: &str| {
        text != "null"
            && text.starts_with(|c: char| c.is_ascii_alphanumeric())
            && text.chars().all(|c| c.is_ascii_alphanumeric() || "./:_-".contains(c))
    };
    let shape = Shape::root().at(path);
    // Each patch needs a setting of its own, or its numbers would be read as text.
    let has_patches = *path == KeyPath::dotted("patches");
    let text = match value {
        _ if shape == Some(&Shape::Text(Format::Secret)) => {
            Secret::parse(value).map(|secret| secret.to_string()).unwrap_or_default()
        }
        Value::Object(entries)
            if !entries.is_empty()
                && shape != Some(&Shape::Text(Format::Patch))
                && entries
                    .keys()
                    .all(|key| has_patches || (is_word(key) && !key.contains('.'))) =>
        {
            return entries
                .iter()
                .for_each(|(key, value)| flatten(&path.child(key), value, settings));
        }
        Value::String(text) if is_word(text) => text.clone(),
        // JSON is YAML, which `--set` takes for whatever is not a plain word.
        other => other.to_string(),
    };
    settings.push(format!("{path}={text}"));
}
