//! The questions: what has the focus, and how it moves.

mod answering;
mod choices;
mod column;
mod rows;
mod side;
mod summary;
#[cfg(test)]
mod tests;
mod view;
mod zones;

use std::cell::OnceCell;
use std::collections::BTreeSet;

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use ratatui::layout::Rect;

use super::{Intent, Screen};
use crate::answers::{Format, KeyPath, Problem};
use crate::form::{Ask, Draft, Question, QuestionFilter, STEPS, questions};
use crate::targets::cost::Estimate;
use crate::ui::widgets::{Canvas, Editor, Hint, Hit, Scroll, control, plain};
use answering::removable;
use choices::{Dropdown, Lists};
use column::column_of;
use summary::DraftSummary;

pub struct Form {
    pub draft: Draft,
    pub lists: Lists,
    questions: Vec<Question>,
    step: usize,
    /// None only if the step has nothing to ask.
    focus: Option<KeyPath>,
    field: Field,
    /// Where Enter goes at the end of this step, if a question elsewhere led here.
    return_to: Option<KeyPath>,
    advanced: bool,
    totals: OnceCell<[usize; STEPS.len()]>,
    /// The revision of the draft that `totals` are for.
    counted: u64,
    /// Steps that were left at least once.
    passed: BTreeSet<usize>,
    summary: DraftSummary,
    scroll: Scroll,
    file_scroll: Scroll,
}

/// What has happened to the focused question since it got the focus.
#[derive(Default)]
struct Field {
    editor: Editor,
    /// Whether any key has gone to the editor.
    is_touched: bool,
    /// Whether the text has changed since Enter was last pressed.
    is_typing: bool,
    /// Whether Enter was refused.
    is_refused: bool,
    /// The alternative that the arrows have led to.
    pointer: Option<usize>,
    dropdown: Option<Dropdown>,
}

impl Form {
    pub fn new(draft: Draft) -> Self {
        let passed = (0..STEPS.len()).filter(|_| draft.file().is_some()).collect();
        let mut form = Self {
            draft,
            lists: Lists::default(),
            questions: Vec::new(),
            step: 0,
            focus: None,
            field: Field::default(),
            return_to: None,
            advanced: false,
            totals: OnceCell::new(),
            counted: 0,
            passed,
            summary: DraftSummary::default(),
            scroll: Scroll::default(),
            file_scroll: Scroll::default(),
        };
        form.refresh();
        form.enter_step(0);
        form
    }

    /// The latest estimate, and whether it is for the answers as they are now.
    pub fn estimate(&self) -> Option<(&Estimate, bool)> {
        self.summary.estimate.as_ref().map(|estimate| (estimate, self.summary.is_current))
    }

    /// Adds an entry from the reply to the collection's prompt, and goes to its first question.
    pub fn add(&mut self, collection: &KeyPath, typed: &str) -> Result<KeyPath, String> {
        let entry = self.draft.add_typed(collection, typed)?;
        self.refresh();
        let mut within = self.questions.iter().filter(|q| q.path.starts_with(&entry));
        let first = within.find(|q| q.wants_answer()).map(|q| q.path.clone());
        let last_typed = || {
            let typed =
                self.questions.iter().find(|q| q.path.starts_with(&entry) && q.starts_entry);
            typed.map(|q| q.path.clone())
        };
        self.arrive_at(first.or_else(last_typed).unwrap_or_else(|| entry.clone()));
        Ok(entry)
    }

    /// Goes on to the next question, or else to the preview.
    pub fn go_on(&mut self) -> Option<Intent> {
        let next = self.neighbour(true, is_stop);
        let is_in_step =
            self.questions.iter().any(|q| Some(&q.path) == next.as_ref() && q.step() == self.step);
        match self.return_to.take_if(|_| !is_in_step).or(next) {
            Some(path) => self.arrive_at(path),
            None => return Some(Intent::Preview),
        }
        None
    }

    pub fn remove(&mut self, entry: &KeyPath) {
        self.draft.remove(entry);
        self.focus_on(entry.parent().unwrap_or_default());
    }

    /// From then on, each step shows whether its answers are right.
    pub fn pass_every_step(&mut self) {
        self.passed.extend(0..STEPS.len());
    }

    /// Marks every step as seen, and goes to the first wrong answer if there is one.
    pub fn review(&mut self) -> Option<Problem> {
        self.pass_every_step();
        let first_asked = self.questions.iter().find_map(|question| question.error.as_ref());
        let Some(problem) = first_asked.or(self.draft.errors().first()).cloned() else {
            self.draft.keep_zones();
            return None;
        };
        self.focus_on(problem.key.clone());
        self.field.is_refused = true;
        Some(problem)
    }

    /// Goes to the question at `path`, or to the one nearest to it.
    pub fn focus_on(&mut self, path: KeyPath) {
        self.focus = Some(path.clone());
        self.refresh();
        let shared_keys = |question: &Question| {
            question.path.keys().iter().zip(path.keys()).take_while(|(a, b)| a == b).count()
        };
        // Of equals the last wins, so this finds the first, preferring the current step.
        let focusable = self.questions.iter().rev().filter(|question| question.takes_focus());
        let nearest =
            focusable.max_by_key(|q| (shared_keys(q), q.path == path, q.step() == self.step));
        let Some(question) = nearest.cloned() else { return };
        self.switch_to(question.step());
        self.field = Field { editor: Editor::new(&question.given_text()), ..Field::default() };
        self.focus = Some(question.path);
        self.look_up();
    }

    pub fn enter_step(&mut self, step: usize) {
        self.switch_to(step);
        (self.focus, self.field) = (None, Field::default());
        self.refresh();
        let in_step = self.questions.iter().filter(|q| q.step() == step && q.takes_focus());
        if let Some(first) = in_step.min_by_key(|q| !is_stop(q)) {
            self.focus_on(first.path.clone());
        }
    }

    pub fn focused(&self) -> Option<&Question> {
        self.questions.iter().find(|question| Some(&question.path) == self.focus.as_ref())
    }

    /// As [`Self::focus_on`], and shows the choices for a blank that has only a few usual ones.
    /// The arrows do not, since the list would then take them.
    fn arrive_at(&mut self, path: KeyPath) {
        self.focus_on(path);
        self.offer_usual_choices();
    }

    fn refresh(&mut self) {
        let filter = QuestionFilter { advanced: self.advanced, focus: self.focus.as_ref() };
        self.questions = questions(&self.draft, filter);
        self.summary.update(&self.draft);
        self.summary.mark_cautions(&mut self.questions);
    }

    /// How many questions `step` has in the advanced view.
    fn total_in(&self, step: usize) -> usize {
        let count = || {
            let mut totals = [0; STEPS.len()];
            let all = questions(&self.draft, QuestionFilter { advanced: true, focus: None });
            all.iter().filter(|q| q.wants_answer()).for_each(|q| totals[q.step()] += 1);
            totals
        };
        self.totals.get_or_init(count)[step]
    }

    /// Counting walks the whole schema, so it is not done for each letter that is typed.
    fn recount(&mut self) {
        if std::mem::replace(&mut self.counted, self.draft.revision()) != self.draft.revision() {
            self.totals.take();
        }
    }

    fn switch_to(&mut self, step: usize) {
        self.recount();
        if step != self.step {
            self.passed.insert(self.step);
            (self.step, self.scroll, self.return_to) = (step, Scroll::default(), None);
        }
    }

    /// The nearest step in that direction that this target has any option in.
    fn step_beside(&self, forward: bool) -> Option<usize> {
        let has_options = |step: &usize| self.total_in(*step) > 0;
        match forward {
            true => (self.step + 1..STEPS.len()).find(has_options),
            false => (0..self.step).rfind(has_options),
        }
    }

    fn turn_page(&mut self, forward: bool) -> Option<Intent> {
        match self.step_beside(forward) {
            Some(step) => self.enter_step(step),
            None if forward => return Some(Intent::Preview),
            None => return Some(Intent::BackToStart),
        }
        None
    }

    fn toggle_advanced(&mut self) {
        self.advanced = !self.advanced;
        let focus = self.focus.take();
        self.refresh();
        match focus.filter(|focus| self.questions.iter().any(|question| question.path == *focus)) {
            Some(focus) => self.focus_on(focus),
            None => self.enter_step(self.step),
        }
    }

    /// The next question in either direction that passes `test`, in whatever step.
    fn neighbour(&self, forward: bool, test: fn(&Question) -> bool) -> Option<KeyPath> {
        let at = self.questions.iter().position(|q| Some(&q.path) == self.focus.as_ref());
        let start = self.questions.partition_point(|question| question.step() < self.step);
        let found = if forward {
            self.questions[at.map_or(start, |at| at + 1)..].iter().find(|q| test(q))
        } else {
            self.questions[..at.unwrap_or(start)].iter().rfind(|q| test(q))
        };
        found.map(|question| question.path.clone())
    }

    fn move_focus(&mut self, forward: bool) {
        if let Some(path) = self.neighbour(forward, Question::takes_focus) {
            self.focus_on(path);
        }
    }

    fn accept(&mut self) -> Option<Intent> {
        let Some(question) = self.focused().cloned() else { return self.go_on() };
        if let Ask::Collection { .. } = question.ask {
            return self.pick(&question, 0);
        }
        let picked = self.unchosen_pointer().and_then(|index| self.pick(&question, index));
        if let Some(intent) = picked.or_else(|| self.lead_to_zone()) {
            return Some(intent);
        }
        if let Some(question) = self.focused().filter(|question| question.holds_literal_secret()) {
            return Some(Intent::KeepInFile(
                question.path.clone(),
                self.field.editor.text().into(),
            ));
        }
        // An error on a heading is fixed on the rows below it.
        let blocks = |q: &Question| q.error.is_some() && q.ask != Ask::Heading;
        // A later row may also fix a rule, as when `min` exceeds `max`: a second Enter continues.
        if self.focused().is_some_and(|q| blocks(q) && (q.required || !self.field.is_refused)) {
            (self.field.is_refused, self.field.is_typing, self.field.dropdown) =
                (true, false, None);
            return None;
        }
        self.go_on()
    }

    /// A blank that the user has not reached yet is no mistake.
    fn shown_error<'q>(&self, question: &'q Question) -> Option<&'q Problem> {
        let is_due = match self.focus.as_ref() == Some(&question.path) {
            true => self.field.is_refused,
            false => self.passed.contains(&question.step()),
        };
        question
            .error
            .as_ref()
            .filter(|_| is_due || !(question.is_unanswered() || question.is_needed))
    }

    /// Half an answer is not wrong yet.
    fn is_being_typed(&self, question: &Question) -> bool {
        self.field.is_typing && self.focus.as_ref() == Some(&question.path)
    }

    fn renamable(&self) -> Option<KeyPath> {
        self.focused()?.entry.clone().filter(Question::is_named)
    }
}

/// Whether Enter stops here. It passes "add another", where a second Enter would add.
fn is_stop(question: &Question) -> bool {
    question.wants_answer() && !matches!(question.ask, Ask::Collection { size: 1.., .. })
}

impl Screen for Form {
    fn keys(&self) -> &'static [Hint] {
        &[
            ("Enter", "accept the answer and continue; on [+], add"),
            ("↑↓ Tab", "move; the arrows also go through a list"),
            ("PgUp PgDn", "previous or next step; Esc goes back too"),
            ("Alt-1 to Alt-8", "go to that step"),
            ("/ Ctrl-F", "find an option or a step"),
            ("←→ Space", "choose, or list the choices"),
            ("→ Ctrl-U", "edit the default; reset to the default"),
            ("+ Ctrl-N Ctrl-X", "add, rename or remove an entry"),
            ("Ctrl-O", "show or hide the advanced options"),
            ("Ctrl-R", "review: go to the preview"),
            ("Ctrl-S", "save the answers"),
            ("Ctrl-Q Ctrl-C", "quit"),
        ]
    }

    fn hints(&self) -> Vec<Hint> {
        if let Some(hints) = self.dropdown_hints() {
            return hints;
        }
        let is_column = self.focused().and_then(column_of).is_some();
        let mut hints = match self.focused().map(|question| &question.ask) {
            Some(Ask::One(_)) if is_column => {
                let is_pointing = self.focused().and_then(|it| self.pointer(it)).is_some();
                vec![("Enter", if is_pointing { "choose" } else { "next" }), ("↑↓", "select")]
            }
            Some(Ask::One(all)) if all.len() > 1 => vec![("Enter", "next"), ("←→", "choose")],
            Some(Ask::Several(_)) => {
                let arrows = if is_column { "↑↓" } else { "←→" };
                vec![("Enter", "next"), (arrows, "move"), ("Space", "tick")]
            }
            Some(Ask::Collection { .. }) => vec![("Enter", "add"), ("Tab", "skip")],
            _ if self.can_list() => vec![("Enter", "next"), ("Space", "list")],
            _ => vec![("Enter", "next")],
        };
        let is_entry = self.focused().is_some_and(|q| q.is_entry() || q.error.is_some());
        let remove = self.focused().and_then(removable).map(|_| ("^X", "remove"));
        let of_entry = remove.into_iter().chain(self.renamable().map(|_| ("^N", "rename")));
        let (early, late): (Vec<Hint>, Vec<Hint>) = of_entry.partition(|_| is_entry);
        hints.extend(early);
        hints.push(("^R", "preview"));
        hints.push((if self.is_mid_text() { "^F" } else { "/" }, "find"));
        hints.extend([("^O", if self.advanced { "basic" } else { "advanced" }), ("^Q", "quit")]);
        hints.extend([("^S", "save")].into_iter().chain(late));
        hints.extend((self.step > 0).then_some(("Esc", "back")));
        hints
    }

    fn is_mid_text(&self) -> bool {
        let Some(question) = self.focused().filter(|q| q.ask == Ask::Text) else { return false };
        let starts_with_slash =
            matches!(question.format(), Some(Format::File | Format::IamPath | Format::AzureId));
        starts_with_slash || (self.field.is_touched && !self.field.editor.is_blank())
    }

    fn press(&mut self, key: KeyEvent) -> Option<Intent> {
        if self.choose_with(plain(key)) {
            return None;
        }
        let step = key.code.as_char().and_then(|digit| digit.to_digit(10)?.checked_sub(1));
        if let Some(step) = step.filter(|_| key.modifiers == KeyModifiers::ALT) {
            return self.click(Hit::Tab(step as usize));
        }
        match (control(key), plain(key)) {
            (Some('r'), _) => return Some(Intent::Preview),
            (Some('f'), _) => return Some(Intent::Search),
            (_, KeyCode::Char('/')) if !self.is_mid_text() => return Some(Intent::Search),
            (Some('x'), _) => return self.focused().and_then(removable).map(Intent::Remove),
            (Some('n'), _) | (_, KeyCode::F(2)) => return self.renamable().map(Intent::Rename),
            (Some('o'), _) => self.toggle_advanced(),
            // A terminal sends a line feed as Ctrl-J.
            (Some('j'), _) | (_, KeyCode::Enter) => return self.accept(),
            (_, code @ (KeyCode::Down | KeyCode::Up))
                if self.move_pointer(code == KeyCode::Down) => {}
            (_, KeyCode::Down | KeyCode::Tab) => self.move_focus(true),
            (_, KeyCode::Up | KeyCode::BackTab) => self.move_focus(false),
            (_, KeyCode::PageDown) => return self.turn_page(true),
            (_, KeyCode::PageUp | KeyCode::Esc) => return self.turn_page(false),
            _ => return self.answer(key),
        }
        None
    }

    fn paste(&mut self, text: &str) -> Option<Intent> {
        self.take_paste(text)
    }

    fn click(&mut self, hit: Hit) -> Option<Intent> {
        match hit {
            Hit::Tab(step) if step >= STEPS.len() => return Some(Intent::Preview),
            Hit::Tab(step) => self.enter_step(step),
            Hit::Offer(index) => self.take_offer(index),
            Hit::Row(row) | Hit::Alternative(row, _) => {
                let question = self.questions.get(row).filter(|q| q.takes_focus())?.clone();
                let had_focus = self.focus.as_ref() == Some(&question.path);
                self.focus_on(question.path.clone());
                match (hit, &question.ask) {
                    (Hit::Alternative(_, index), _) => return self.pick(&question, index),
                    (_, Ask::Text) if had_focus => self.open_list(),
                    _ => {}
                }
            }
            Hit::Key(_) | Hit::Cluster(_) | Hit::Document => {}
        }
        None
    }

    fn scroll_document(&mut self, key: KeyEvent) {
        self.file_scroll.press(key.code);
    }

    fn draw(&mut self, canvas: &mut Canvas, area: Rect) {
        self.draw_panes(canvas, area);
    }
}
