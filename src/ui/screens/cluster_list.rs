//! The home screen's list of clusters, filled as the searches and readings come in.

use std::sync::Arc;

use crossterm::event::{KeyCode, KeyEvent};
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};
use unicode_width::UnicodeWidthStr;

use crate::answers::{Answers, TargetKind};
use crate::engine::{ClusterLocation, Fault};
use crate::run::Overview;
use crate::targets::ClusterSource;
use crate::ui::known_cluster::{Found, KnownCluster};
use crate::ui::text::{self, COLUMNS, TonedText};
use crate::ui::widgets::{Canvas, Cursor, Editor, Hit, line, padded, plain};

/// Reading a cluster takes about as many calls as a plan, and others share the account's limits.
const READINGS_AT_ONCE: usize = 3;

#[derive(Default)]
pub struct ClusterList {
    rows: Vec<Row>,
    /// Indexes of the rows that the filter leaves.
    shown: Vec<usize>,
    pub cursor: Cursor,
    filter: Editor,
    pub is_filtering: bool,
    /// The sources that have been asked for, each with whether its reply is awaited.
    searches: Vec<(ClusterSource, bool)>,
    failures: Vec<(ClusterSource, String, Fault)>,
    reading: Vec<ClusterLocation>,
    /// How many rows fitted, when last drawn.
    height: usize,
}

struct Row {
    known: KnownCluster,
    cells: [TonedText; COLUMNS.len()],
    is_due_for_reading: bool,
}

impl Row {
    fn place(&self) -> &ClusterLocation {
        &self.known.cluster.place
    }
}

impl ClusterList {
    pub fn len(&self) -> usize {
        self.shown.len()
    }

    pub fn has_any(&self) -> bool {
        !self.rows.is_empty()
    }

    pub fn selected(&self) -> Option<&KnownCluster> {
        Some(&self.rows[*self.shown.get(self.cursor.at)?].known)
    }

    pub fn get(&self, place: &ClusterLocation) -> Option<&KnownCluster> {
        self.rows.iter().find(|row| row.place() == place).map(|row| &row.known)
    }

    /// Includes `source` in this search and in later ones.
    pub fn include(&mut self, source: ClusterSource) {
        if !self.includes(source) {
            self.searches.push((source, false));
        }
    }

    pub fn includes(&self, source: ClusterSource) -> bool {
        self.searches.iter().any(|(it, _)| *it == source)
    }

    /// The sources to search now, which are those that are not being searched already.
    pub fn begin_search(&mut self) -> Vec<ClusterSource> {
        let begin = |(source, is_awaited): &mut (_, bool)| {
            (!std::mem::replace(is_awaited, true)).then_some(*source)
        };
        self.searches.iter_mut().filter_map(begin).collect()
    }

    pub fn found(&mut self, source: ClusterSource, found: Found) {
        self.searches.iter_mut().filter(|it| it.0 == source).for_each(|it| it.1 = false);
        let selected = self.selected().map(|it| it.cluster.place.clone());
        let is_from_source = |row: &mut Row| {
            TargetKind::from_key(row.place().target).map(ClusterSource::of) == Some(source)
        };
        let mut earlier = Vec::from_iter(self.rows.extract_if(.., is_from_source));
        for mut known in found.clusters {
            let is_same = |row: &Row| *row.place() == known.cluster.place;
            let mut is_due_for_reading = true;
            if let Some(row) = earlier.iter().position(is_same).map(|at| earlier.swap_remove(at)) {
                let (then, now) = (&row.known.cluster, &known.cluster);
                if then.has_same_record(now) && then.lock.is_some() == now.lock.is_some() {
                    let is_read = row.known.overview.is_some() || self.reading.contains(&now.place);
                    is_due_for_reading = row.is_due_for_reading || !is_read;
                    known.overview = row.known.overview;
                }
            }
            self.rows.push(Row { cells: text::cluster_row(&known), known, is_due_for_reading });
        }
        // A search that failed does not show that a cluster is gone.
        self.rows.extend(earlier.into_iter().filter(|_| !found.failures.is_empty()));
        self.rows.sort_by_cached_key(|row| (row.place().cluster.clone(), row.place().full_name()));
        self.failures.retain(|it| it.0 != source);
        self.failures
            .extend(found.failures.into_iter().map(|(place, fault)| (source, place, fault)));
        self.narrow();
        let is_selected = |index: &usize| Some(self.rows[*index].place()) == selected.as_ref();
        self.cursor.at = self.shown.iter().position(is_selected).unwrap_or(self.cursor.at);
    }

    /// Makes `only` due for reading again, or else all.
    pub fn read_again(&mut self, only: Option<&ClusterLocation>) {
        let rows = self.rows.iter_mut().filter(|row| only.is_none_or(|it| it == row.place()));
        rows.for_each(|row| row.is_due_for_reading = true);
    }

    /// After a run, what was read is wrong. The search that finds the new record reads it again.
    pub fn forget_reading(&mut self, place: &ClusterLocation) {
        if let Some(row) = self.rows.iter_mut().find(|row| row.place() == place) {
            (row.known.overview, row.is_due_for_reading) = (None, false);
            row.cells = text::cluster_row(&row.known);
        }
    }

    /// The clusters to read now: the selected one first, and only those in or near view.
    pub fn begin_reading(&mut self) -> Vec<(ClusterLocation, Arc<Answers>)> {
        let (at, reach) = (self.cursor.at, self.height.max(READINGS_AT_ONCE));
        let mut near = Vec::from_iter(at.saturating_sub(reach)..self.len().min(at + reach + 1));
        near.sort_by_key(|position| position.abs_diff(at));
        let mut begun = Vec::new();
        for position in near {
            let row = &mut self.rows[self.shown[position]];
            // One more is allowed for the selection, so that its page never waits for the others.
            let has_room = self.reading.len() < READINGS_AT_ONCE + usize::from(position == at);
            if let Ok(answers) = &row.known.answers
                && row.is_due_for_reading
                && has_room
                && !self.reading.contains(row.place())
            {
                self.reading.push(row.place().clone());
                begun.push((row.place().clone(), Arc::clone(answers)));
                row.is_due_for_reading = false;
            }
        }
        begun
    }

    pub fn read(&mut self, place: &ClusterLocation, overview: Result<Arc<Overview>, Fault>) {
        self.reading.retain(|it| it != place);
        if let Some(row) = self.rows.iter_mut().find(|row| row.place() == place) {
            row.known.overview = Some(overview);
            row.cells = text::cluster_row(&row.known);
        }
    }

    pub fn is_searching(&self) -> bool {
        self.searches.iter().any(|(_, is_awaited)| *is_awaited)
    }

    pub fn failures(&self) -> impl Iterator<Item = String> {
        self.failures.iter().map(|(_, place, fault)| format!("{place} was not searched: {fault}"))
    }

    pub fn is_filtered(&self) -> bool {
        self.is_filtering || !self.filter.is_blank()
    }

    pub fn clear_filter(&mut self) {
        (self.is_filtering, self.filter) = (false, Editor::default());
        self.narrow();
    }

    pub fn filter_with(&mut self, key: KeyEvent) {
        match plain(key) {
            KeyCode::Esc => self.clear_filter(),
            code @ (KeyCode::Up | KeyCode::Down) => drop(self.cursor.press(code, self.shown.len())),
            _ if self.filter.press(key) => self.narrow(),
            _ => {}
        }
    }

    pub fn paste(&mut self, text: &str) {
        if self.is_filtering && self.filter.paste(text, " ") {
            self.narrow();
        }
    }

    fn narrow(&mut self) {
        let words = self.filter.text().to_lowercase();
        let fits = |index: &usize| {
            let name = self.rows[*index].place().full_name().to_lowercase();
            words.split_whitespace().all(|word| name.contains(word))
        };
        self.shown = (0..self.rows.len()).filter(fits).collect();
        self.cursor.at = self.cursor.at.min(self.len().saturating_sub(1));
    }

    /// The height that shows every row.
    pub fn full_height(&self) -> usize {
        self.rows.len() + 3 + usize::from(self.is_filtered())
    }

    pub fn draw(&mut self, canvas: &mut Canvas, area: Rect, is_active: bool) {
        let (mut inner, theme) = (canvas.pane(area, "Your clusters", is_active), canvas.theme);
        let mut take_row = || {
            let row = Rect { height: inner.height.min(1), ..inner };
            (inner.y, inner.height) = (inner.y + row.height, inner.height - row.height);
            row
        };
        if self.is_filtered() {
            canvas.input(take_row(), 0, "/ ", &self.filter);
            canvas.cursor = canvas.cursor.filter(|_| self.is_filtering);
        }
        let count = match self.is_filtered() {
            true => format!("{} of {}", self.len(), self.rows.len()),
            false => text::counted(self.len(), "cluster"),
        };
        canvas.bottom_right(area, line(count, theme.muted));

        let heading = take_row();
        let widths = self.widths(heading.width.into());
        let cell = |words: &str, width: usize, style| [padded(words, width, style), Span::raw(" ")];
        let titles =
            COLUMNS.iter().zip(widths).flat_map(|(title, width)| cell(title, width, theme.muted));
        canvas.put(heading, 0, titles.collect());
        self.height = inner.height.into();
        let (rows, shown) = (&self.rows, &self.shown);
        self.cursor.draw(canvas, inner, (shown.len(), Hit::Cluster), is_active, |position| {
            let cells = rows[shown[position]].cells.iter().zip(widths);
            Line::from_iter(
                cells.flat_map(|((tone, words), width)| cell(words, width, theme.tone(*tone))),
            )
        });
    }

    /// The widest columns are cut until all fit, and spare room widens the gaps.
    fn widths(&self, room: usize) -> [usize; COLUMNS.len()] {
        let mut widths: [usize; COLUMNS.len()] = std::array::from_fn(|column| {
            let cells = self.rows.iter().map(|row| row.cells[column].1.width());
            cells.chain([COLUMNS[column].len()]).max().unwrap_or(0).min(room)
        });
        let room = room.saturating_sub(COLUMNS.len());
        while widths.iter().sum::<usize>() > room
            && let Some(widest) = widths.iter_mut().max()
        {
            *widest -= 1;
        }
        let gap = (room.saturating_sub(widths.iter().sum()) / COLUMNS.len()).min(3);
        widths.map(|width| width + gap)
    }
}
