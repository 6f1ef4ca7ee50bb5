//! The resources by group, as rows that can be folded and searched.

use indexmap::IndexMap;

use crate::engine::{Action, Entry, Plan};
use crate::form::best_first;
use crate::ui::widgets::{Cursor, Editor};

#[derive(Default)]
pub(super) struct Tree {
    pub groups: Vec<Group>,
    pub rows: Vec<Row>,
    pub cursor: Cursor,
    pub query: Editor,
    /// Each entry's document in lower case, built at the first search.
    documents: Vec<String>,
    lists_answers: bool,
}

pub(super) struct Group {
    pub name: String,
    /// Indexes into the plan's entries, of those that the search leaves.
    pub entries: Vec<usize>,
    pub is_folded: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Row {
    /// What changed in the answers since the last run.
    Answers,
    Group(usize),
    Entry(usize),
}

impl Tree {
    pub fn of(plan: &Plan) -> Self {
        let mut tree = Self::default();
        tree.filter(plan);
        tree
    }

    /// Keeps the search, and the selection if the user has moved it.
    pub fn replan(&mut self, old: &Plan, new: &Plan) {
        let selected =
            self.entry().filter(|_| self.cursor.at > 1).map(|at| &old.entries[at].address);
        self.documents.clear();
        self.filter(new);
        self.select(new, |entry| Some(&entry.address) == selected);
    }

    /// The selected entry's index in the plan.
    pub fn entry(&self) -> Option<usize> {
        match self.rows.get(self.cursor.at)? {
            Row::Entry(index) => Some(*index),
            Row::Answers | Row::Group(_) => None,
        }
    }

    pub fn is_at_answers(&self) -> bool {
        self.rows.get(self.cursor.at) == Some(&Row::Answers)
    }

    /// The group that the selection is, or is in.
    pub fn group(&self) -> Option<usize> {
        self.rows.get(..=self.cursor.at)?.iter().rev().find_map(|row| match row {
            Row::Group(index) => Some(*index),
            Row::Answers | Row::Entry(_) => None,
        })
    }

    /// Folds the selection's group, unfolds it, or else does whichever changes it.
    pub fn fold(&mut self, wanted: Option<bool>) {
        let Some(index) = self.group() else { return };
        let group = &mut self.groups[index];
        group.is_folded = wanted.unwrap_or(!group.is_folded);
        self.lay_out();
        self.cursor.at = self.rows.iter().position(|row| *row == Row::Group(index)).unwrap_or(0);
    }

    pub fn clear_search(&mut self, plan: &Plan) {
        let selected = self.entry().map(|at| &plan.entries[at].address);
        self.query = Editor::default();
        self.filter(plan);
        self.select(plan, |entry| Some(&entry.address) == selected);
        if selected.is_none() {
            self.cursor.at = 0;
        }
    }

    pub fn filter(&mut self, plan: &Plan) {
        let mut is_found = vec![self.query.is_blank(); plan.entries.len()];
        let best = if self.query.is_blank() { None } else { self.search(plan, &mut is_found) };
        let mut groups = IndexMap::<&str, Vec<usize>>::new();
        for (index, entry) in plan.entries.iter().enumerate().filter(|(at, _)| is_found[*at]) {
            groups.entry(entry.address.group()).or_default().push(index);
        }
        // Among a live cluster's many resources, the few that change should be in view.
        let differs = |at: usize| plan.entries[at].action != Action::Unchanged;
        let folds = self.query.is_blank() && (0..plan.entries.len()).any(differs);
        let group = |(name, entries): (&str, Vec<usize>)| {
            let is_folded = folds && !entries.iter().copied().any(differs);
            Group { name: name.to_owned(), entries, is_folded }
        };
        self.groups = groups.into_iter().map(group).collect();
        let record = plan.record.as_ref().filter(|_| self.query.is_blank());
        self.lists_answers = record.is_some_and(|it| !it.answer_changes.is_empty());
        self.lay_out();
        if self.lists_answers {
            self.cursor.at = 0;
            return;
        }
        self.cursor.at = self.rows.len().min(2).saturating_sub(1);
        self.select(plan, |entry| match best {
            Some(best) => entry.address == plan.entries[best].address,
            None => entry.action != Action::Unchanged,
        });
    }

    /// Marks the entries that the query finds, and returns the one whose name fits it best.
    fn search(&mut self, plan: &Plan, is_found: &mut [bool]) -> Option<usize> {
        if self.documents.is_empty() {
            self.documents =
                plan.entries.iter().map(|it| it.document.to_string().to_lowercase()).collect();
        }
        let query = self.query.text().trim().to_lowercase();
        for (found, document) in is_found.iter_mut().zip(&self.documents) {
            *found = document.contains(&query);
        }
        let name = |entry: &Entry| format!("{} {} {}", entry.address, entry.kind, entry.action);
        let named = best_first(&query, &plan.entries.iter().map(name).collect::<Vec<_>>());
        named.iter().for_each(|index| is_found[*index] = true);
        named.first().copied()
    }

    fn select(&mut self, plan: &Plan, is_wanted: impl Fn(&Entry) -> bool) {
        let is_it = |row: &Row| matches!(row, Row::Entry(at) if is_wanted(&plan.entries[*at]));
        self.cursor.at = self.rows.iter().position(is_it).unwrap_or(self.cursor.at);
    }

    fn lay_out(&mut self) {
        self.rows.clear();
        self.rows.extend(self.lists_answers.then_some(Row::Answers));
        for (index, group) in self.groups.iter().enumerate() {
            self.rows.push(Row::Group(index));
            self.rows
                .extend(group.entries.iter().filter(|_| !group.is_folded).copied().map(Row::Entry));
        }
    }
}
