//! What surrounds every screen: the banner, the header, the notice and the key bar.

use ratatui::Frame;
use ratatui::buffer::Buffer;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::style::{Color, Style};
use ratatui::text::Line;
use ratatui::widgets::{Paragraph, Widget};

use super::{App, Popup, Stage};
use crate::form::Draft;
use crate::ui::request::Goal;
use crate::ui::theme::Theme;
use crate::ui::widgets::{Canvas, Hits, cells, clip, key_bar, line, span, toned, wrap};
use crate::ui::{Appearance, text};

const MIN_COLUMNS: u16 = 64;
const MIN_ROWS: u16 = 20;

impl App {
    pub fn draw(&mut self, frame: &mut Frame) {
        let (area, theme) = (frame.area(), self.appearance.theme.clone());
        let (buffer, ascii) = (frame.buffer_mut(), self.appearance.ascii);
        let mut canvas =
            Canvas { buffer, theme: &theme, ascii, cursor: None, hits: Hits::default() };
        self.is_too_small = area.width < MIN_COLUMNS || area.height < MIN_ROWS;
        match self.is_too_small {
            true => draw_too_small(&mut canvas, area),
            false => self.draw_all(&mut canvas, area),
        }
        let Canvas { buffer, cursor, hits, .. } = canvas;
        finish(buffer, &self.appearance);
        self.hits = hits;
        cursor.into_iter().for_each(|position| frame.set_cursor_position(position));
    }

    fn draw_all(&mut self, canvas: &mut Canvas, area: Rect) {
        let (theme, width) = (canvas.theme, usize::from(area.width));
        let banner =
            wrap(self.appearance.banner.iter().map(|words| line(words, Style::new())), width);
        let notice = self.notice.iter().map(|(tone, words)| (*tone, format!(" {words}")));
        let notice = wrap(toned(notice, theme), width);
        let at_most_two = |lines: &[Line]| Length(cells(lines.len().min(2)));
        let rows = [at_most_two(&banner), Length(1), Fill(1), at_most_two(&notice), Length(1)];
        let [top, header, body, above_keys, bar] = Layout::vertical(rows).areas(area);

        Paragraph::new(banner).centered().style(theme.banner).render(top, canvas.buffer);
        self.draw_header(canvas, header);
        canvas.lines(above_keys, notice);
        let can_go_home = self.can_go_home();
        let Some(screen) = self.screen() else { return };
        screen.draw(canvas, body);
        let (keys, mut hints) = (screen.keys(), screen.hints());
        hints.extend(can_go_home.then_some(("Esc", "your clusters")));
        hints.push((if screen.is_mid_text() { "F1" } else { "?" }, "help"));

        if let Some(popup) = &mut self.popup {
            canvas.buffer.set_style(body, Style::reset().patch(theme.border));
            (canvas.cursor, canvas.hits, hints) = (None, Hits::default(), popup.hints().to_vec());
            popup.draw(canvas, body, keys);
        }
        key_bar(canvas, bar, &hints);
        // The second half of a double click on "run" would land on "start the run".
        if self.popup.as_ref().is_some_and(Popup::is_binding) {
            canvas.hits = Hits::default();
        }
    }

    fn draw_header(&self, canvas: &mut Canvas, area: Rect) {
        let theme = canvas.theme;
        let (stages, current): (&[&str], _) = match &self.stage {
            Stage::Start => (&["Home", "Questions", "Preview", "Run"], 0),
            Stage::Cluster(_) => (&["Home", "Cluster"], 1),
            Stage::Preview(_) if self.form.is_none() => (&["Cluster", "Preview", "Run"], 1),
            Stage::Questions => (&["Questions", "Preview", "Run"], 0),
            Stage::Preview(_) => (&["Questions", "Preview", "Run"], 1),
            Stage::Run(run) => (&["Run", "Summary"], usize::from(run.shows_summary())),
        };
        let mut left = vec![span(" keelup ", theme.badge), span(" ", Style::new())];
        for (index, stage) in stages.iter().enumerate() {
            left.extend((index > 0).then(|| span(" › ", theme.muted)));
            left.push(span(
                stage,
                if index == current { theme.lead().underlined() } else { theme.muted },
            ));
        }
        let left = Line::from(left);
        let room = usize::from(area.width).saturating_sub(left.width() + 2);
        canvas.put(area, 0, left);
        canvas.put_right(area, 0, clip(self.standing(theme), room));
    }

    /// The running estimate, and whether the answers are saved.
    fn standing(&self, theme: &Theme) -> Line<'static> {
        let estimate = self.form.as_ref().and_then(|form| form.estimate());
        let cost = estimate.map(|(estimate, is_current)| match is_current {
            true => span(format!("{}  ", text::brief(estimate)), theme.strong),
            false => span(format!("({})  ", text::brief(estimate)), theme.muted),
        });
        cost.into_iter()
            .chain(self.draft().map(|draft| span(self.draft_status(draft), theme.muted)))
            .collect()
    }

    fn draft_status(&self, draft: &Draft) -> String {
        match &self.goal {
            Goal::Edit(cluster) if !draft.is_saved() => {
                format!("editing {} ", cluster.place.cluster)
            }
            _ => file_status(draft),
        }
    }
}

fn draw_too_small(canvas: &mut Canvas, area: Rect) {
    let size =
        format!("keelup needs {MIN_COLUMNS}x{MIN_ROWS}; this is {}x{}.", area.width, area.height);
    let lines = [
        line("The window is too small.", canvas.theme.strong),
        line(size, Style::new()),
        line("Enlarge it, or press Ctrl-C twice to quit.", canvas.theme.muted),
    ];
    let lines = wrap(lines, area.width.into());
    let middle = area.centered_vertically(Length(cells(lines.len())));
    Paragraph::new(lines).centered().render(middle, canvas.buffer);
}

fn file_status(draft: &Draft) -> String {
    match draft.file().and_then(|file| file.file_name()) {
        Some(name) if draft.is_saved() => format!("saved in {} ", name.display()),
        Some(name) => format!("draft of {} ", name.display()),
        None if draft.has_unsaved_edits() => "draft ".to_owned(),
        None => String::new(),
    }
}

/// Gives every cell the theme's base colours and any ASCII fallback. It is also the last guard:
/// whatever a screen let through, no cell holds a control character.
fn finish(buffer: &mut Buffer, appearance: &Appearance) {
    let ground = appearance.theme.screen;
    for cell in &mut buffer.content {
        if let (Some(colour), Color::Reset) = (ground.fg, cell.fg) {
            cell.fg = colour;
        }
        if let (Some(colour), Color::Reset) = (ground.bg, cell.bg) {
            cell.bg = colour;
        }
        if let [b' '..=b'~'] = cell.symbol().as_bytes() {
            continue;
        }
        if cell.symbol().contains(text::steers_terminal) {
            cell.set_char('\u{fffd}');
        }
        if appearance.ascii
            && let Some(plain) = cell.symbol().chars().next().and_then(text::ascii_fallback)
        {
            cell.set_char(plain);
        }
    }
}
