//! Results go to stdout and all else to stderr.

use std::io::{Write, stderr};

use serde::Serialize;

use crate::stdout;
use crate::ui::text::{printable, with_program};

pub fn result(text: &str) {
    stdout::line(&printable(text.trim_end()));
}

/// JSON escapes control characters by itself.
pub fn json(document: &impl Serialize) {
    stdout::line(&format!("{:#}", serde_json::json!(document)));
}

pub fn json_line(document: &impl Serialize) {
    stdout::line(&serde_json::json!(document).to_string());
}

pub fn note(text: &str) {
    writeln!(stderr(), "{}", printable(&with_program(text))).ok();
}

pub fn prompt(text: &str) {
    write!(stderr(), "{} ", printable(text)).ok();
}

pub fn bell() {
    write!(stderr(), "\x07").ok();
}
