//! What an import tells the user besides the answers.

use std::path::{Path, PathBuf};

use crate::answers::{KeyPath, Origin};

/// In the order of the report, which ends with what matters most.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Topic {
    Default,
    LeftOut,
    Check,
    Secret,
    Decide,
    ToDo,
}

impl Topic {
    pub const ALL: [Self; 6] =
        [Self::Default, Self::LeftOut, Self::Check, Self::Secret, Self::Decide, Self::ToDo];

    fn heading(self) -> &'static str {
        match self {
            Self::Default => "Defaults carried over",
            Self::LeftOut => "Left out",
            Self::Check => "To check",
            Self::Secret => "Secrets, which were not copied",
            Self::Decide => "To decide",
            Self::ToDo => "Still to fill in",
        }
    }
}

#[derive(Debug, Clone)]
pub struct Note {
    pub topic: Topic,
    /// In the definition.
    pub line: Option<u64>,
    /// The definition's key, or for a note about an answer, the answer's.
    pub key: KeyPath,
    pub text: String,
}

pub struct Notes {
    file: PathBuf,
    notes: Vec<Note>,
}

impl Notes {
    pub fn new(file: &Path, mut notes: Vec<Note>) -> Self {
        notes.sort_by_key(|note| note.line.unwrap_or(u64::MAX));
        Self { file: file.to_owned(), notes }
    }

    pub fn push(&mut self, note: Note) {
        self.notes.push(note);
    }

    /// The heading and a line for each note, or nothing if there are none.
    pub fn section(&self, topic: Topic) -> Vec<String> {
        let notes = self.notes.iter().filter(|note| note.topic == topic);
        let mut lines: Vec<String> = notes.map(|note| self.line(note)).collect();
        if !lines.is_empty() {
            lines.insert(0, format!("{}:", topic.heading()));
        }
        lines
    }

    fn line(&self, note: &Note) -> String {
        let origin = Origin::File { file: self.file.clone(), line: note.line };
        let place = note.line.map(|_| format!("{origin}: ")).unwrap_or_default();
        let key =
            if note.key.keys().is_empty() { String::new() } else { format!("{}: ", note.key) };
        let line = format!("  {place}{key}{}", note.text);
        // These become comments too, which a line break in a key would end.
        line.replace(|c: char| c.is_control() || matches!(c, '\u{2028}' | '\u{2029}'), " ")
    }
}
