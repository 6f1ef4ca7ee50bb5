//! Every option in the schema, reached the way the search does and answered with keys.

use std::collections::BTreeSet;

use super::*;
use crate::answers::{Document, Shape};
use crate::form::{IndexedOption, JumpResult, indexed_options};

/// Each option's path, with `*` for an entry's name.
fn all_options(shape: &Shape, path: &KeyPath, found: &mut BTreeSet<KeyPath>) {
    if let Shape::Map { entry, .. } = shape {
        all_options(entry, &path.child("*"), found);
    }
    for field in shape.fields() {
        found.extend((!matches!(field.shape, Shape::Group(_))).then(|| path.child(&field.key)));
        all_options(&field.shape, &path.child(&field.key), found);
    }
}

fn unnamed(path: &KeyPath) -> KeyPath {
    path.keys().iter().fold(KeyPath::root(), |above, key| match Shape::root().at(&above) {
        Some(Shape::Map { .. }) => above.child("*"),
        _ => above.child(key),
    })
}

fn blank() -> Draft {
    Draft::new(Document::default(), None)
}

fn arrive(draft: &mut Draft, mut option: IndexedOption) -> KeyPath {
    if let Some(target) = option.other_target {
        draft.choose(&KeyPath::dotted("target"), target.key().into());
    }
    loop {
        match draft.jump_to(&option) {
            JumpResult::At(path) => return path,
            JumpResult::NeedsEntry(map) => {
                option = option.through(&draft.add(&map, "extra").unwrap())
            }
        }
    }
}

#[test]
fn every_option_has_help_and_can_be_found_and_set() {
    let mut unseen = BTreeSet::new();
    all_options(Shape::root(), &KeyPath::root(), &mut unseen);
    assert!(unseen.len() > 300, "only {} options were found", unseen.len());
    for path in ["target.existing.context", "tls.solver.cloudflare.api_token"] {
        assert!(unseen.contains(&KeyPath::dotted(path)), "{path}");
    }
    // It has one possible value, which every file gets.
    unseen.remove(&KeyPath::dotted("format"));

    let mut form = Form::new(blank());
    for option in indexed_options(&blank()) {
        unseen.remove(&unnamed(&option.path));
        form.draft = blank();
        let path = arrive(&mut form.draft, option);
        form.focus_on(path.clone());
        let question = form
            .focused()
            .filter(|it| it.path == path)
            .unwrap_or_else(|| panic!("{path} is not asked"));
        assert!(!question.label.is_empty() && question.help.len() > 5, "{path} has no help");

        let before = form.draft.get(&path).cloned();
        let example = question.example_text();
        match question.ask.clone() {
            Ask::Text if before.is_none() && !example.is_empty() => {
                form.paste(&example);
                let (shape, given) = (Shape::root().at(&path).unwrap(), form.draft.get(&path));
                assert!(shape.tidy(given.unwrap()).is_some(), "{path} refuses its own example");
            }
            Ask::Text => drop(form.press(KeyCode::Char('7').into())),
            Ask::One(_) => drop(form.press(KeyCode::Right.into())),
            Ask::Several(_) => drop(form.press(KeyCode::Char(' ').into())),
            Ask::Collection { .. } => {
                assert!(matches!(form.press(KeyCode::Char('+').into()), Some(Intent::AddTo(..))));
                let words = ["extra", "--extra", "example.com", "https://example.com"];
                assert!(words.iter().any(|word| form.add(&path, word).is_ok()), "{path}");
            }
            Ask::Heading | Ask::Stray => panic!("{path} takes no answer"),
        }
        assert_ne!(form.draft.get(&path).cloned(), before, "{path} was not set");
    }
    assert_eq!(unseen, BTreeSet::new(), "the search misses these");
}

#[test]
fn the_advanced_view_has_each_of_a_targets_options_that_needs_no_entry() {
    for target in Shape::root().child("target").unwrap().fields() {
        let mut draft = blank();
        draft.choose(&KeyPath::dotted("target"), target.key.as_str().into());
        let asked = questions(&draft, QuestionFilter { advanced: true, focus: None });
        // What is below a choice or in an entry shows once that has been chosen or added.
        let is_direct = |path: &KeyPath| {
            std::iter::successors(path.parent(), KeyPath::parent).all(|above| {
                above == KeyPath::dotted("target")
                    || matches!(Shape::root().at(&above), Some(Shape::Group(_)))
            })
        };
        for option in indexed_options(&draft)
            .iter()
            .filter(|it| it.other_target.is_none() && is_direct(&it.path))
        {
            assert!(
                asked.iter().any(|it| it.path == option.path),
                "{} on {}",
                option.path,
                target.key
            );
        }
    }
}

/// Starts from each option in turn, and answers only what is not called optional. Whatever blank
/// an error then calls for was never called optional on the way.
#[test]
fn no_blank_is_called_optional_and_then_refused() {
    let mut broken = BTreeSet::new();
    let mut seen = BTreeSet::new();
    for target in Shape::root().child("target").unwrap().fields() {
        let start = || {
            let mut draft = blank();
            draft.choose(&KeyPath::dotted("target"), target.key.as_str().into());
            draft
        };
        for option in indexed_options(&start()).into_iter().filter(|it| it.other_target.is_none()) {
            let mut draft = start();
            let path = arrive(&mut draft, option);
            // Most options lead to the same answers as their neighbours.
            if !seen.insert(draft.document().for_saving().to_string()) {
                continue;
            }
            let mut called_optional = BTreeSet::new();
            loop {
                let all = questions(&draft, QuestionFilter { advanced: true, focus: Some(&path) });
                let (optional, needed): (Vec<_>, Vec<_>) = all
                    .iter()
                    .filter(|it| it.is_blank())
                    .partition(|it| it.placeholder() == "optional");
                let refused = all.iter().filter(|it| it.is_blank() && it.error.is_some());
                called_optional.extend(optional.iter().map(|it| it.path.clone()));
                broken.extend(
                    refused.map(|it| it.path.clone()).filter(|it| called_optional.contains(it)),
                );
                // An error on a group has to leave one of its blanks marked as needed.
                for group in all.iter().filter(|it| it.ask == Ask::Heading && it.error.is_some()) {
                    let is_within = |it: &&&Question| it.path.starts_with(&group.path);
                    let has_collection = all.iter().any(|it| {
                        it.path.starts_with(&group.path) && matches!(it.ask, Ask::Collection { .. })
                    });
                    if !needed.iter().any(|it| is_within(&it)) && !has_collection {
                        broken.insert(group.path.clone());
                    }
                }
                let Some(next) = needed.iter().find(|it| !it.is_api_ranges()) else { break };
                let is_secret = next.format() == Some(Format::Secret);
                let typed = match next.example_text() {
                    _ if is_secret => "env:SECRET".to_owned(),
                    example if example.is_empty() => "7".to_owned(),
                    example => example,
                };
                draft.type_in(&next.path, &typed);
            }
        }
    }
    assert!(seen.len() > 40, "only {} starting points", seen.len());
    assert_eq!(Vec::from_iter(broken.iter().map(KeyPath::to_string)), [""; 0]);
}
