//! The preview: everything that a run would do, what it would cost, and whether it may start.

mod commands;
mod detail;
mod status;
mod tree;
mod view;

use crossterm::event::{KeyCode, KeyEvent};
use ratatui::layout::Rect;
use ratatui::text::Line;

use super::{Intent, Screen};
use crate::answers::{KeyPath, Problem, Shape};
use crate::engine::{Cause, ConsentRequest, Fault, Finding, Plan, Purpose};
use crate::targets::answer_warnings;
use crate::targets::cost::{self, Estimate};
use crate::ui::request::RunRequest;
use crate::ui::widgets::{Canvas, Cursor, Hint, Hit, Scroll, control, plain};
pub use commands::Commands;
use tree::Tree;

pub struct Preview {
    pub request: RunRequest,
    plan: Plan,
    /// What the plan needs consent for, and has had no reply to.
    requests: Vec<ConsentRequest>,
    check: Check,
    /// Why the check is taking long.
    pub delay: Option<String>,
    /// Warnings from the offline checks.
    warnings: Vec<Finding>,
    /// The offline warnings, the preflight findings and the answer warnings, errors first.
    findings: Vec<Finding>,
    estimate: Option<Estimate>,
    commands: Commands,
    page: Page,
    tree: Tree,
    finding: Cursor,
    cost: Cursor,
    command: Cursor,
    is_searching: bool,
    /// Whether the keys scroll the document, and not the list.
    is_reading: bool,
    scroll: Scroll,
    /// The selection's document, as it was laid out for this width.
    document: Option<(u16, Vec<Line<'static>>)>,
}

/// How far the plan has been compared with the account.
#[derive(PartialEq)]
enum Check {
    Waiting,
    Failed(Fault),
    Done,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Page {
    Resources,
    Checks,
    Cost,
    Replay,
}

const PAGES: [Page; 4] = [Page::Resources, Page::Checks, Page::Cost, Page::Replay];

impl Preview {
    pub fn new(request: RunRequest, warnings: &[Problem], commands: Commands) -> Self {
        let finding = |problem: &Problem| {
            Finding::warning(&problem.message, &problem.fix).about(problem.key.to_string())
        };
        let plan = request.empty_plan();
        let mut preview = Self {
            estimate: cost::after(&plan, &request.answers)
                .filter(|_| plan.purpose == Purpose::Apply),
            request,
            tree: Tree::default(),
            plan,
            requests: Vec::new(),
            check: Check::Waiting,
            delay: None,
            warnings: warnings.iter().map(finding).collect(),
            findings: Vec::new(),
            commands,
            page: Page::Resources,
            finding: Cursor::default(),
            cost: Cursor::default(),
            command: Cursor::default(),
            is_searching: false,
            is_reading: false,
            scroll: Scroll::default(),
            document: None,
        };
        preview.gather_findings();
        preview
    }

    /// Shows the offline plan, unless there is a better one.
    pub fn sketched(&mut self, sketch: Plan) {
        if self.plan.entries.is_empty() {
            (self.tree, self.plan) = (Tree::of(&sketch), sketch);
            self.gather_findings();
        }
    }

    /// Returns what to plan.
    pub fn await_new_plan(&mut self) -> RunRequest {
        (self.check, self.delay, self.requests) = (Check::Waiting, None, Vec::new());
        self.request.clone()
    }

    pub fn verified(&mut self, reply: Result<Plan, Fault>) {
        match reply {
            Ok(plan) => {
                self.tree.replan(&self.plan, &plan);
                self.estimate = cost::after(&plan, &self.request.answers);
                self.requests = self.request.decisions.open(&plan);
                (self.plan, self.check, self.cost) = (plan, Check::Done, Cursor::default());
            }
            Err(fault) => (self.check, self.requests) = (Check::Failed(fault), Vec::new()),
        }
        self.gather_findings();
        // Someone who is reading is not pulled away.
        if !self.is_searching && !self.is_reading {
            if (self.plan.is_blocked() && self.requests.is_empty()) || self.plan.entries.is_empty()
            {
                self.page = Page::Checks;
            } else if self.plan.purpose == Purpose::Destroy && self.keeps_something() {
                self.page = Page::Cost;
            }
        }
        self.document = None;
    }

    pub fn saved(&mut self, commands: Commands) {
        (self.commands, self.document) = (commands, None);
    }

    /// The plan, if a run may be offered for it.
    pub fn runnable(&self) -> Option<&Plan> {
        (self.check == Check::Done && self.request.decisions.allow_run(&self.plan))
            .then_some(&self.plan)
    }

    /// The open requests, or else the refused ones if nothing can run without them.
    pub fn requests_to_ask(&mut self) -> Vec<ConsentRequest> {
        if self.requests.is_empty() && self.needs_consent() {
            self.request.decisions.reconsider();
            self.requests = self.request.decisions.open(&self.plan);
        }
        self.requests.clone()
    }

    pub fn decide(&mut self, request: ConsentRequest, is_granted: bool) {
        self.requests.retain(|it| *it != request);
        self.request.decisions.decide(request, is_granted);
        self.document = None;
    }

    /// Whether Enter would ask for a consent, for the first time or again.
    fn needs_consent(&self) -> bool {
        let was_refused = || {
            let mut afresh = self.request.decisions.clone();
            afresh.reconsider();
            !afresh.open(&self.plan).is_empty()
        };
        let is_stuck = || self.check == Check::Done && self.runnable().is_none();
        !self.requests.is_empty() || (is_stuck() && was_refused())
    }

    fn keeps_something(&self) -> bool {
        self.estimate.as_ref().is_some_and(|it| !it.items.is_empty())
    }

    pub fn estimate(&self) -> Option<&Estimate> {
        self.estimate.as_ref()
    }

    pub fn warning_count(&self) -> usize {
        self.findings.iter().filter(|finding| !finding.is_error()).count()
    }

    /// Each way to repeat the run, with the flags that stand for the consents.
    fn replays(&self) -> Vec<(&'static str, String)> {
        self.commands.with(&self.request.decisions.flags(&self.plan))
    }

    fn gather_findings(&mut self) {
        let mut all = self.plan.findings.clone();
        if let Check::Failed(fault) = &self.check {
            let advice = fault.advice.as_deref().unwrap_or("fix the cause, then press r");
            all.insert(0, Finding::error(fault.to_string(), advice));
        }
        all.extend(self.warnings.iter().filter(|it| !self.plan.findings.contains(it)).cloned());
        if self.plan.purpose == Purpose::Apply {
            all.extend(answer_warnings(&self.request.answers, &all));
        }
        all.iter_mut().for_each(|finding| self.request.decisions.reword(finding, &self.plan));
        all.sort_by_key(|finding| !finding.is_error());
        (self.findings, self.finding) = (all, Cursor::default());
    }

    /// The answer behind the selected finding or price. From other pages, behind the first finding.
    fn cause(&self) -> Option<KeyPath> {
        if !self.request.goal.has_questions() {
            return None;
        }
        if self.page == Page::Cost {
            return KeyPath::parse(&self.estimate.as_ref()?.items.get(self.cost.at)?.key);
        }
        let index = if self.page == Page::Checks { self.finding.at } else { 0 };
        match &self.findings.get(index)?.cause {
            Cause::Answer { key } => KeyPath::parse(key),
            // The account's questions are the first below the target.
            Cause::Account => {
                let target = KeyPath::dotted("target").child(self.plan.place.target);
                Some(target.child(&Shape::root().at(&target)?.fields().first()?.key))
            }
            Cause::Usage => None,
        }
    }

    fn list(&mut self) -> (&mut Cursor, usize) {
        match self.page {
            Page::Resources => (&mut self.tree.cursor, self.tree.rows.len()),
            Page::Checks => (&mut self.finding, self.findings.len()),
            Page::Cost => (&mut self.cost, self.estimate.as_ref().map_or(0, |it| it.items.len())),
            Page::Replay => (&mut self.command, self.commands.len()),
        }
    }

    fn show_selection(&mut self) {
        (self.document, self.scroll) = (None, Scroll::default());
    }

    fn turn_to(&mut self, page: usize) {
        self.page = PAGES[page % PAGES.len()];
        (self.is_reading, self.is_searching) = (false, false);
        self.show_selection();
    }

    fn search_with(&mut self, key: KeyEvent) {
        match plain(key) {
            KeyCode::Enter => self.is_searching = false,
            KeyCode::Esc => self.end_search(),
            code @ (KeyCode::Up | KeyCode::Down) => self.move_by(code),
            _ => {
                if self.tree.query.press(key) {
                    self.tree.filter(&self.plan);
                    self.show_selection();
                }
            }
        }
    }

    fn end_search(&mut self) {
        self.is_searching = false;
        self.tree.clear_search(&self.plan);
    }

    fn move_by(&mut self, key: KeyCode) {
        let (cursor, length) = self.list();
        if cursor.press(key, length) {
            self.show_selection();
        }
    }
}

impl Screen for Preview {
    fn keys(&self) -> &'static [Hint] {
        &[
            ("Enter", "run, after any consents and a confirmation"),
            ("Tab 1 2 3 4", "resources, checks, cost, replay"),
            ("↑↓ j k Home End", "select, or scroll the document"),
            ("←→", "fold a group, or read the document"),
            ("PgUp PgDn", "scroll the document"),
            ("/", "search addresses, kinds and documents"),
            ("e", "go to the answer behind a finding or a price"),
            ("c", "copy the replay command"),
            ("r", "run the checks again"),
            ("u", "withdraw the consents that you gave"),
            ("Esc", "back to the questions, or to the cluster"),
            ("Ctrl-S", "save the answers"),
            ("q Ctrl-C", "quit"),
        ]
    }

    fn hints(&self) -> Vec<Hint> {
        if self.is_searching {
            return vec![("Enter", "keep"), ("↑↓", "select"), ("Esc", "clear")];
        }
        let mut hints = Vec::from_iter(match (self.runnable(), self.plan.purpose) {
            _ if self.needs_consent() => Some(("Enter", "decide")),
            (Some(_), Purpose::Apply) => Some(("Enter", "run")),
            (Some(_), Purpose::Destroy) => Some(("Enter", "destroy")),
            (None, _) => (self.check != Check::Waiting).then_some(("r", "check again")),
        });
        hints.extend(self.request.decisions.granted().first().map(|_| ("u", "withdraw")));
        hints.push(("Tab", "next page"));
        match self.page {
            Page::Resources if self.is_reading => hints.extend([("↑↓", "scroll"), ("←", "list")]),
            Page::Resources => hints.extend([("/", "search"), ("→", "read")]),
            Page::Checks | Page::Cost => {
                hints.extend(self.cause().map(|_| ("e", "edit the answer")))
            }
            Page::Replay => hints.push(("c", "copy")),
        }
        hints.extend([("Esc", "back"), ("q", "quit")]);
        hints.extend(self.request.goal.has_questions().then_some(("^S", "save")));
        hints
    }

    fn is_mid_text(&self) -> bool {
        self.is_searching
    }

    fn press(&mut self, key: KeyEvent) -> Option<Intent> {
        if self.is_searching {
            self.search_with(key);
            return None;
        }
        let code = if control(key) == Some('f') { KeyCode::Char('/') } else { plain(key) };
        let is_tree = self.page == Page::Resources;
        match code {
            KeyCode::Enter => return Some(Intent::Run),
            KeyCode::Char('q') => return Some(Intent::Quit),
            KeyCode::Char('r') => return Some(Intent::Preview),
            KeyCode::Char('u') => return Some(Intent::Withdraw),
            KeyCode::Char('e') => return self.cause().map(|key| Intent::Edit(Some(key))),
            KeyCode::Char('c') => {
                return self
                    .replays()
                    .into_iter()
                    .nth(self.command.at)
                    .map(|(_, it)| Intent::Copy(it));
            }
            KeyCode::Char('/') => {
                self.turn_to(0);
                self.is_searching = true;
            }
            KeyCode::Char(digit @ '1'..='4') => self.turn_to(digit as usize - '1' as usize),
            KeyCode::Tab => self.turn_to(self.page as usize + 1),
            KeyCode::BackTab => self.turn_to(self.page as usize + PAGES.len() - 1),
            KeyCode::Esc | KeyCode::Left | KeyCode::Char('h') if self.is_reading => {
                self.is_reading = false
            }
            KeyCode::Esc if is_tree && !self.tree.query.is_blank() => self.end_search(),
            KeyCode::Esc => return Some(Intent::Edit(None)),
            KeyCode::PageUp | KeyCode::PageDown => self.scroll.press(code),
            _ if self.is_reading => self.scroll.press(code),
            KeyCode::Right | KeyCode::Char('l')
                if is_tree && (self.tree.entry().is_some() || self.tree.is_at_answers()) =>
            {
                self.is_reading = true
            }
            KeyCode::Left | KeyCode::Right | KeyCode::Char('h' | 'l' | ' ') if is_tree => {
                let is_opening = matches!(code, KeyCode::Right | KeyCode::Char('l'));
                self.tree.fold((code != KeyCode::Char(' ')).then_some(!is_opening));
                self.show_selection();
            }
            code => self.move_by(code),
        }
        None
    }

    fn paste(&mut self, text: &str) -> Option<Intent> {
        if self.is_searching && self.tree.query.paste(text, " ") {
            self.tree.filter(&self.plan);
            self.show_selection();
        }
        None
    }

    fn click(&mut self, hit: Hit) -> Option<Intent> {
        match hit {
            Hit::Tab(page) => self.turn_to(page),
            Hit::Row(row) => {
                (self.list().0.at, self.is_reading) = (row, false);
                if self.page == Page::Resources && self.tree.entry().is_none() {
                    self.tree.fold(None);
                }
                self.show_selection();
            }
            Hit::Document => self.is_reading = self.page == Page::Resources,
            _ => {}
        }
        None
    }

    fn scroll_document(&mut self, key: KeyEvent) {
        self.scroll.press(key.code);
    }

    fn draw(&mut self, canvas: &mut Canvas, area: Rect) {
        self.draw_panes(canvas, area);
    }
}
