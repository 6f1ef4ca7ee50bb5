//! Common YAML mistakes, which the parser would misread or report confusingly.

use super::text::{Unreadable, false_space, first_line_with, is_false_space, leftover, near};

/// As indentation or after a key, such a space becomes part of the text, and the file may well
/// parse, with another meaning.
pub(super) fn space_in_the_structure(text: &str) -> Option<Unreadable> {
    first_line_with(text, |line| {
        let (index, space) = line.char_indices().find(|(_, c)| is_false_space(*c))?;
        let before = line[..index].trim_start();
        let follows_key = before.strip_suffix(':').is_some_and(|key| is_key(key.trim_matches('"')));
        (before.is_empty() || before == "-" || follows_key).then(|| false_space(space))
    })
}

/// Why `text` did not parse, or parsed as something other than keys with values.
pub(super) fn cause(text: &str, failed_at: Option<u64>) -> Option<Unreadable> {
    let other_syntax = |line: &str| {
        if line.trim_start().starts_with("//") {
            return Some(Unreadable::new("has a `//` comment", "start comments with `#`"));
        }
        let fix = "write `key: value`; `keelup import` converts a .tfvars file";
        let assigns = line.split_once('=').is_some_and(|(key, _)| is_key(key.trim_end()));
        assigns.then(|| Unreadable::new("has `key = value`, which is not YAML", fix))
    };
    let slip = |line: &str| {
        let content = line.trim_start();
        if !content.is_empty() && line[..line.len() - content.len()].contains('\t') {
            return Some(Unreadable::new("is indented with a tab", "indent with spaces"));
        }
        let (key, rest) = content.split_once(':')?;
        let is_cramped = is_key(key) && rest.starts_with(|c: char| !c.is_whitespace());
        is_cramped.then(|| Unreadable::new("has no space after its key", "write `key: value`"))
    };
    leftover(text, failed_at)
        .or_else(|| near(text, failed_at?, slip))
        .or_else(|| first_line_with(text, other_syntax))
}

fn is_key(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_alphanumeric() || "_-./".contains(c))
}
