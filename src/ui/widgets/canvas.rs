//! The frame being drawn: its cells, its text cursor, and what a click would hit.

use crossterm::event::KeyEvent;
use ratatui::buffer::Buffer;
use ratatui::layout::{Margin, Position, Rect};
use ratatui::style::Style;
use ratatui::text::Line;
use ratatui::widgets::{Block, BorderType, Clear, Widget};

use super::{Editor, cells, clip, line, span};
use crate::ui::text::ascii_fallback;
use crate::ui::theme::Theme;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Hit {
    /// Does what this key does.
    Key(KeyEvent),
    /// Of the screen's or popup's list.
    Row(usize),
    /// Of the list of clusters.
    Cluster(usize),
    /// Of a question: by its row, and its place in that row.
    Alternative(usize, usize),
    Offer(usize),
    /// A step of the questions, or a page of the preview.
    Tab(usize),
    /// Text that the wheel scrolls.
    Document,
}

#[derive(Debug, Default)]
pub struct Hits(Vec<(Rect, Hit)>);

impl Hits {
    /// What was drawn last lies on top.
    pub fn at(&self, position: Position) -> Option<Hit> {
        self.0.iter().rfind(|(area, _)| area.contains(position)).map(|(_, hit)| *hit)
    }
}

pub struct Canvas<'a> {
    pub buffer: &'a mut Buffer,
    pub theme: &'a Theme,
    pub ascii: bool,
    pub cursor: Option<Position>,
    pub hits: Hits,
}

impl Canvas<'_> {
    pub fn on_click(&mut self, area: Rect, hit: Hit) {
        self.hits.0.push((area, hit));
    }

    /// Draws a titled box and returns the room in it. The box that takes the keys has a heavier
    /// border, which shows without colour.
    pub fn pane(&mut self, area: Rect, title: &str, is_active: bool) -> Rect {
        let (border, style, title_style) = match is_active {
            true => (BorderType::Thick, self.theme.accent, self.theme.lead()),
            false => (BorderType::Rounded, self.theme.border, self.theme.strong),
        };
        Block::bordered().border_type(border).border_style(style).render(area, self.buffer);
        if !title.is_empty() {
            self.on_border(area, area.y, false, line(title, title_style));
        }
        area.inner(Margin::new(2, 1))
    }

    /// A pane over whatever is there.
    pub fn overlay(&mut self, area: Rect, title: &str) -> Rect {
        Clear.render(area, self.buffer);
        // Half of a wide character cannot be shown.
        for y in (area.top()..area.bottom()).filter(|_| area.x > 0) {
            let beside = self.buffer.cell_mut((area.x - 1, y));
            beside.filter(|cell| Line::raw(cell.symbol()).width() > 1).map(|it| it.set_char(' '));
        }
        self.pane(area, title, true)
    }

    pub fn top_right(&mut self, pane: Rect, words: Line<'static>) {
        self.on_border(pane, pane.y, true, words);
    }

    pub fn bottom_right(&mut self, pane: Rect, words: Line<'static>) {
        self.on_border(pane, pane.bottom().saturating_sub(1), true, words);
    }

    fn on_border(&mut self, pane: Rect, y: u16, is_right: bool, words: Line<'static>) {
        let room = usize::from(pane.width.saturating_sub(4));
        if room < 3 || pane.height < 2 {
            return;
        }
        let mut words = clip(words, room - 2);
        words.spans.insert(0, " ".into());
        words.spans.push(" ".into());
        let width = cells(words.width());
        let area =
            Rect::new(if is_right { pane.right() - 1 - width } else { pane.x + 1 }, y, width, 1);
        self.buffer.set_style(area, Style::reset());
        self.put(area, 0, words);
    }

    /// Writes `words` on one row of `area`, if it has that many, and returns that row.
    pub fn put(&mut self, area: Rect, row: usize, words: Line<'static>) -> Rect {
        let place = Rect { y: area.y.saturating_add(cells(row)), height: 1, ..area };
        let place = place.intersection(area).intersection(self.buffer.area);
        if !place.is_empty() && !self.put_simply(place, &words) {
            self.buffer.set_line(place.x, place.y, &clip(words, place.width.into()), place.width);
        }
        place
    }

    /// Most rows fit, and hold only ASCII and our own symbols, which take a cell each. Not
    /// splitting those into graphemes saves much of a frame's time.
    fn put_simply(&mut self, place: Rect, words: &Line) -> bool {
        let mut room = place.width;
        for symbol in words.spans.iter().flat_map(|span| span.content.chars()) {
            if room == 0 || !(matches!(symbol, ' '..='~') || ascii_fallback(symbol).is_some()) {
                return false;
            }
            room -= 1;
        }
        let mut at = self.buffer.index_of(place.x, place.y);
        for span in &words.spans {
            let style = words.style.patch(span.style);
            for symbol in span.content.chars() {
                self.buffer.content[at].set_char(symbol).set_style(style);
                at += 1;
            }
        }
        true
    }

    pub fn put_right(&mut self, area: Rect, row: usize, words: Line<'static>) {
        let width = cells(words.width()).min(area.width);
        self.put(Rect { x: area.right() - width, width, ..area }, row, words);
    }

    pub fn lines(&mut self, area: Rect, lines: impl IntoIterator<Item = Line<'static>>) {
        for (row, words) in lines.into_iter().take(area.height.into()).enumerate() {
            self.put(area, row, words);
        }
    }

    /// Sets off a row within a pane as the selected one, and points to it from the margin.
    pub fn select(&mut self, row: Rect) {
        let band = Rect { x: row.x.saturating_sub(1), width: row.width + 2, ..row };
        self.put(band, 0, line("▸", self.theme.accent));
        self.mark(band);
    }

    pub fn mark(&mut self, area: Rect) {
        let style = self.theme.selected;
        // Reversing words of several colours would give a patchwork.
        let below = if style.bg.is_some() { Style::new() } else { Style::reset() };
        self.buffer.set_style(area, below.patch(style));
    }

    /// A row to type on, with the text cursor in it.
    pub fn input(&mut self, area: Rect, row: usize, prompt: &str, editor: &Editor) {
        let (text, column) = editor.view(usize::from(area.width).saturating_sub(prompt.len()));
        let words = vec![span(prompt, self.theme.accent), span(text, self.theme.strong)];
        let place = self.put(area, row, words.into());
        self.cursor = Some(Position::new(place.x + cells(prompt.len() + column), place.y));
    }

    /// On the right border of the pane around `inner`, which shows `length` rows from `top` on.
    pub fn scroll_bar(&mut self, inner: Rect, top: usize, length: usize) {
        let height = usize::from(inner.height);
        if length <= height || height == 0 {
            return;
        }
        let thumb = (height * height / length).max(1);
        let start = ((height - thumb) * top).div_ceil(length - height);
        let track = Rect { x: inner.right() + 1, width: 1, ..inner };
        for row in start..start + thumb {
            self.put(track, row, line("█", Style::new()));
        }
    }
}
