//! Walks the schema alongside the draft, and yields the questions to show.

use serde_json::Value;

use super::question::items_of;
use super::steps::Position;
use super::{Alternative, Ask, Draft, EntryStart, Question, needed};
use crate::answers::{Choice, Field, KeyPath, Problem, Shape, TargetSet, is_aside};

/// Which questions to show besides the basic ones, the answered ones and the invalid ones.
#[derive(Debug, Clone, Copy, Default)]
pub struct QuestionFilter<'a> {
    pub advanced: bool,
    /// This question stays visible while it is being edited, even if it is emptied.
    pub focus: Option<&'a KeyPath>,
}

/// The questions of all steps, in the order in which they are asked.
pub fn questions(draft: &Draft, filter: QuestionFilter) -> Vec<Question> {
    let mut walk = SchemaWalker { draft, filter, questions: Vec::new() };
    let root = Question {
        path: KeyPath::root(),
        position: Position::of(&KeyPath::root()),
        depth: 0,
        label: String::new(),
        help: String::new(),
        ask: Ask::Heading,
        required: true,
        is_needed: false,
        starts_entry: false,
        given: None,
        default: None,
        example: None,
        entry: None,
        idle: None,
        error: None,
        warning: None,
    };
    walk.fields(&root, Shape::root(), 0);

    let mut questions = walk.questions;
    for error in draft.errors() {
        nearest(&mut questions, error).map(|asked| asked.error.get_or_insert(error.clone()));
    }
    for warning in draft.warnings() {
        // A warning about a hidden option would mislead on its parent's row.
        let is_about = |asked: &&mut Question| asked.path == warning.key || asked.ask == Ask::Text;
        let asked = nearest(&mut questions, warning).filter(is_about);
        asked.map(|asked| asked.warning.get_or_insert(warning.clone()));
    }
    needed::mark(draft, &mut questions);
    questions.sort_by_key(|question| question.position);
    questions
}

fn nearest<'q>(questions: &'q mut [Question], problem: &Problem) -> Option<&'q mut Question> {
    (questions.iter_mut())
        .filter(|question| problem.key.starts_with(&question.path))
        .max_by_key(|question| question.path.keys().len())
}

struct SchemaWalker<'a> {
    draft: &'a Draft,
    filter: QuestionFilter<'a>,
    questions: Vec<Question>,
}

impl SchemaWalker<'_> {
    /// A blank question for `key` of `parent`, to be filled in by the caller.
    fn below(&self, parent: &Question, key: &str, depth: usize) -> Question {
        let path = parent.path.child(key);
        let position = Position::of(&path);
        Question {
            given: self.draft.get(&path).cloned(),
            depth: if position == parent.position { depth } else { 0 },
            path,
            position,
            label: key.to_owned(),
            help: parent.help.clone(),
            ask: Ask::Heading,
            required: false,
            is_needed: false,
            starts_entry: false,
            default: None,
            example: None,
            entry: parent.entry.clone(),
            idle: parent.idle.clone(),
            error: None,
            warning: None,
        }
    }

    fn has_error_within(&self, path: &KeyPath) -> bool {
        self.draft.errors().iter().any(|problem| problem.key.starts_with(path))
    }

    fn fields(&mut self, group: &Question, shape: &Shape, depth: usize) {
        let (given, target) = (self.draft.get(&group.path), self.draft.target());
        // An optional group is omitted by leaving its required fields blank.
        let holder = group.path.parent().and_then(|holder| Shape::root().at(&holder));
        let is_optional = !group.required && matches!(holder, Some(Shape::Group(_)));
        for field in shape.fields() {
            let has_effect = field.applies(shape.fields(), given, target);
            let question = Question {
                label: field.label.clone(),
                help: field.help.clone(),
                required: field.required && !is_optional,
                default: field.default_on(target).filter(|_| !field.wants_decision).cloned(),
                example: field.example.clone(),
                idle: field.condition.as_ref().filter(|_| !has_effect).map(|it| it.describe()),
                ..self.below(group, &field.key, depth)
            };
            let applies = self.suits(&field.target) && has_effect;
            if self.shows(&question, field, applies) {
                self.ask(question, &field.shape);
            }
        }
        let is_ignored = |key: &str| group.path.keys().is_empty() && is_aside(key);
        let is_field = |key: &str| shape.fields().iter().any(|field| field.key == key);
        self.strays(group, depth, |key| is_field(key) || is_ignored(key));
    }

    /// Whether something that is `only` for one target can be used with these answers.
    fn suits(&self, only: &Option<TargetSet>) -> bool {
        only.as_ref().is_none_or(|only| self.draft.target().is_some_and(|it| only.contains(it)))
    }

    fn shows(&self, question: &Question, field: &Field, applies: bool) -> bool {
        let has_focus = self.filter.focus.is_some_and(|focus| focus.starts_with(&question.path));
        let is_given = question.given.is_some();
        match &field.shape {
            _ if has_focus || self.has_error_within(&question.path) => true,
            // The advanced view has every option, and says when an inactive one applies.
            _ if !applies => self.filter.advanced && (is_given || self.suits(&field.target)),
            Shape::Integer(range) if range.start() == range.end() => false,
            // Its own fields decide, unless some are required only once the group is wanted.
            Shape::Group(fields) if fields.iter().all(|it| !it.required) => true,
            // Other targets have a default for it, and this one has none.
            _ if !field.target_defaults.is_empty() && question.default.is_none() => true,
            _ => field.basic || field.required || is_given || self.filter.advanced,
        }
    }

    fn strays(&mut self, parent: &Question, depth: usize, is_known: impl Fn(&str) -> bool) {
        let given = self.draft.get(&parent.path).and_then(Value::as_object);
        for key in given.into_iter().flat_map(|entries| entries.keys()).filter(|key| !is_known(key))
        {
            let question = self.below(parent, key, depth);
            let help = "keelup cannot use this key here. Remove it to continue.".to_owned();
            let entry = Some(question.path.clone());
            self.questions.push(Question { ask: Ask::Stray, help, entry, ..question });
        }
    }

    fn ask(&mut self, question: Question, shape: &Shape) {
        let current = match &question.given {
            Some(given) => shape.tidy(given),
            None => question.default.clone(),
        };
        let ask = match shape {
            Shape::Group(_) => return self.group(question, shape),
            Shape::OneOf(_) => return self.one_of(question, shape),
            Shape::Map { entry, .. } => return self.map(question, entry),
            Shape::List { item, .. } => match &**item {
                Shape::Choice(choices) => {
                    Ask::Several(self.alternatives(choices, &items_of(current.as_ref())))
                }
                Shape::Text(format) if !format.splits_at_commas() => {
                    return self.list(question);
                }
                _ => Ask::Text,
            },
            Shape::Choice(choices) => Ask::One(self.alternatives(choices, current.as_slice())),
            Shape::Flag => {
                Ask::One(Vec::from([("yes", true), ("no", false)].map(|(label, on)| {
                    let chosen = current == Some(on.into());
                    Alternative {
                        value: on.into(),
                        label: label.into(),
                        help: String::new(),
                        chosen,
                    }
                })))
            }
            Shape::Text(_) | Shape::Integer(_) => Ask::Text,
        };
        self.questions.push(Question { ask, ..question });
    }

    fn group(&mut self, heading: Question, shape: &Shape) {
        let is_wrong = self.draft.errors().iter().any(|problem| problem.key == heading.path);
        let parent = heading.path.parent().unwrap_or_default();
        // The step's own title stands for the group that opens it.
        let opens_step = heading.position.opens_step() && Position::of(&parent) != heading.position;
        let start = self.questions.len();
        self.fields(&heading, shape, heading.depth + usize::from(!opens_step));
        if is_wrong || heading.is_entry() || (!opens_step && self.questions.len() > start) {
            self.questions.insert(start, heading);
        }
    }

    fn one_of(&mut self, question: Question, shape: &Shape) {
        let chosen = match &question.given {
            Some(Value::String(key)) => shape.field(key),
            Some(Value::Object(entries)) => entries.keys().find_map(|key| shape.field(key)),
            _ => None,
        };
        let alternative = |variant: &Field| Alternative {
            value: variant.key.clone().into(),
            label: variant.label.clone(),
            help: variant.help.clone(),
            chosen: chosen.is_some_and(|chosen| chosen.key == variant.key),
        };
        let offered =
            shape.fields().iter().filter(|it| self.suits(&it.target) || chosen == Some(it));
        let ask = Ask::One(offered.map(alternative).collect());
        self.questions.push(Question { ask, ..question.clone() });
        if let Some(variant) = chosen {
            let details = self.below(&question, &variant.key, question.depth + 1);
            let details = Question { label: variant.label.clone(), ..details };
            match &variant.shape {
                Shape::Group(_) => self.fields(&details, &variant.shape, details.depth),
                other => self.ask(details, other),
            }
        }
        self.strays(&question, question.depth + 1, |key| chosen.is_some_and(|c| c.key == key));
    }

    fn map(&mut self, question: Question, entry: &Shape) {
        let entries = question.given.as_ref().or(question.default.as_ref());
        let keys: Vec<&String> =
            entries.and_then(Value::as_object).into_iter().flat_map(|map| map.keys()).collect();
        let start = EntryStart::of(&question.path, self.draft.target());
        let ask = Ask::Collection { size: keys.len(), start };
        self.questions.push(Question { ask, ..question.clone() });
        for key in keys {
            let row = self.below(&question, key, question.depth + 1);
            let typed_first = start.answer_in(&row.path);
            self.ask(Question { entry: Some(row.path.clone()), ..row }, entry);
            if let Some(path) = typed_first
                && let Some(first) = self.questions.iter_mut().rfind(|it| it.path == path)
            {
                first.starts_entry = true;
            }
        }
    }

    /// A row for each item, since the items may hold commas themselves.
    fn list(&mut self, question: Question) {
        let items = items_of(question.given.as_ref().or(question.default.as_ref()));
        let ask = Ask::Collection { size: items.len(), start: EntryStart::Item };
        self.questions.push(Question { ask, ..question.clone() });
        for (index, item) in items.into_iter().enumerate() {
            let row = self.below(&question, &index.to_string(), question.depth + 1);
            self.questions.push(Question {
                label: format!("{}.", index + 1),
                ask: Ask::Text,
                given: Some(item),
                entry: Some(row.path.clone()),
                ..row
            });
        }
    }

    fn alternatives(&self, choices: &[Choice], chosen: &[Value]) -> Vec<Alternative> {
        let alternative = |choice: &Choice| Alternative {
            value: choice.value.clone().into(),
            label: choice.value.clone(),
            help: choice.help.clone(),
            chosen: chosen.iter().any(|value| *value == choice.value),
        };
        let is_offered =
            |it: &&Choice| self.suits(&it.target) || chosen.iter().any(|value| *value == it.value);
        choices.iter().filter(is_offered).map(alternative).collect()
    }
}
