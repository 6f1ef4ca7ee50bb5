mod asking;
mod editing;
mod layers;
mod saving;
mod zones;

use serde_json::json;

use super::*;
use crate::answers::{Document, KeyPath, Source};

const ADVANCED: QuestionFilter = QuestionFilter { advanced: true, focus: None };

fn path(dotted: &str) -> KeyPath {
    KeyPath::dotted(dotted)
}

fn named() -> Draft {
    let mut draft = Draft::new(Document::default(), Some("eu-west-1"));
    draft.type_in(&path("name"), "shop");
    draft
}

fn opened(file: &std::path::Path) -> Draft {
    StartingPoint::File(file.to_owned()).open(&WizardEnv::default()).unwrap()
}

fn asked(draft: &Draft, filter: QuestionFilter, path: &str) -> Option<Question> {
    questions(draft, filter).into_iter().find(|question| question.path.to_string() == path)
}
