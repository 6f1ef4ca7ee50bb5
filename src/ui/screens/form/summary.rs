//! The draft's cost estimate, subnets and warnings. Computed after an edit, not for each frame.

use ratatui::text::Line;

use crate::answers::{KeyPath, Problem, TargetKind};
use crate::engine::{Cause, Finding};
use crate::form::{Draft, Question};
use crate::targets::cost::{self, Estimate};
use crate::targets::{SubnetLayout, answer_warnings};

#[derive(Default)]
pub(super) struct DraftSummary {
    revision: Option<u64>,
    target: Option<TargetKind>,
    /// False while an answer is invalid. The estimate is then the last one that could be made.
    pub is_current: bool,
    pub estimate: Option<Estimate>,
    pub layout: Option<SubnetLayout>,
    answer_warnings: Vec<Finding>,
    /// The answers file as it is shown, once it has been.
    pub file: Option<Vec<Line<'static>>>,
}

impl DraftSummary {
    pub fn update(&mut self, draft: &Draft) {
        if self.revision == Some(draft.revision()) {
            return;
        }
        if self.target != draft.target() {
            *self = Self { target: draft.target(), ..Self::default() };
        }
        let answers = draft.provisional();
        (self.revision, self.is_current, self.file) =
            (Some(draft.revision()), answers.is_some(), None);
        if let Some(answers) = &answers {
            self.estimate = cost::estimate(answers);
            self.layout = SubnetLayout::of(answers);
            self.answer_warnings = answer_warnings(answers, &[]);
        }
    }

    /// Puts each caution on its question or, if that is hidden, on the one that leads to it.
    pub fn mark_cautions(&self, questions: &mut [Question]) {
        for caution in &self.answer_warnings {
            let Cause::Answer { key } = &caution.cause else { continue };
            let key = KeyPath::dotted(key);
            let is_beside = |q: &&mut Question| q.path.parent() == key.parent() && q.wants_answer();
            if let Some(question) =
                questions.iter_mut().filter(is_beside).min_by_key(|q| q.path != key)
            {
                question.warning.get_or_insert(Problem::new(key, &caution.message, &caution.fix));
            }
        }
    }
}
