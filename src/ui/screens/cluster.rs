//! One cluster's page: how it is, and what can be done with it.

use crossterm::event::{KeyCode, KeyEvent};
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::text::Line;

use super::{Intent, Screen, WIDE};
use crate::ui::known_cluster::KnownCluster;
use crate::ui::text::{self, TonedText, place_title};
use crate::ui::theme::Theme;
use crate::ui::widgets::{Canvas, Hint, Hit, Scroll, cells, line, plain, toned, wrap_hanging};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ClusterAction {
    Edit,
    Upgrade,
    Copy,
    SaveAnswers,
    Kubeconfig,
    Destroy,
}

pub struct ClusterPage {
    pub known: KnownCluster,
    scroll: Scroll,
    /// Of the outputs, where they have a pane of their own.
    side_scroll: Scroll,
}

impl ClusterPage {
    pub fn new(known: KnownCluster) -> Self {
        Self { known, scroll: Scroll::default(), side_scroll: Scroll::default() }
    }

    fn move_by(&mut self, key: KeyCode) {
        self.scroll.press(key);
        self.side_scroll.press(key);
    }
}

impl Screen for ClusterPage {
    fn keys(&self) -> &'static [Hint] {
        &[
            ("e", "edit the last applied answers"),
            ("u", "upgrade"),
            ("c", "copy as a new cluster"),
            ("s", "save the answers to a file"),
            ("K", "add the cluster to a kubeconfig"),
            ("D", "destroy, after a preview and a confirmation"),
            ("r", "read the cluster again"),
            ("↑↓ j k PgUp PgDn", "scroll"),
            ("Esc", "back to the list"),
            ("q Ctrl-C", "quit"),
        ]
    }

    fn hints(&self) -> Vec<Hint> {
        let mut hints = Vec::new();
        if self.known.cluster.document().is_some() {
            hints.push(("e", "edit"));
            hints.extend((!self.known.upgrades().is_empty()).then_some(("u", "upgrade")));
            hints.extend([("c", "copy"), ("s", "save"), ("K", "kubeconfig")]);
        }
        hints.extend([("D", "destroy"), ("Esc", "back"), ("r", "refresh"), ("q", "quit")]);
        hints
    }

    fn press(&mut self, key: KeyEvent) -> Option<Intent> {
        Some(Intent::Manage(match plain(key) {
            KeyCode::Char('e') => ClusterAction::Edit,
            KeyCode::Char('u') => ClusterAction::Upgrade,
            KeyCode::Char('c') => ClusterAction::Copy,
            KeyCode::Char('s') => ClusterAction::SaveAnswers,
            KeyCode::Char('K') => ClusterAction::Kubeconfig,
            KeyCode::Char('D') => ClusterAction::Destroy,
            KeyCode::Char('r') => return Some(Intent::Refresh),
            KeyCode::Char('q') => return Some(Intent::Quit),
            KeyCode::Esc | KeyCode::Left => return Some(Intent::BackToStart),
            code => {
                self.move_by(code);
                return None;
            }
        }))
    }

    fn click(&mut self, _hit: Hit) -> Option<Intent> {
        None
    }

    fn scroll_document(&mut self, key: KeyEvent) {
        self.move_by(key.code);
    }

    fn draw(&mut self, canvas: &mut Canvas, area: Rect) {
        let (theme, width) = (canvas.theme, usize::from(area.width.saturating_sub(4)));
        let facts = wrap_hanging(toned(text::facts(&self.known), theme), width, 2);
        let height = cells(facts.len() + 2).min(area.height / 2);
        let [top, body] = Layout::vertical([Length(height), Fill(1)]).areas(area);
        let inner = canvas.pane(top, &place_title(&self.known.cluster.place), false);
        canvas.lines(inner, facts);

        let mut sections = text::cluster_sections(&self.known);
        let has_room = area.width >= WIDE && sections.len() > 1;
        let side = sections.pop_if(|_| has_room);
        let [main, beside] = Layout::horizontal([Fill(1), Fill(side.is_some().into())]).areas(body);
        let inner = canvas.pane(main, "", true);
        let lines = sections.into_iter().flat_map(|section| titled(section, theme)).skip(1);
        self.scroll.draw(canvas, inner, &wrap_hanging(lines, inner.width.into(), 4));
        if let Some((title, lines)) = side {
            let inner = canvas.pane(beside, title, false);
            let lines = wrap_hanging(toned(lines, theme), inner.width.into(), 4);
            self.side_scroll.draw(canvas, inner, &lines);
        }
    }
}

/// After a blank line.
fn titled((title, lines): (&str, Vec<TonedText>), theme: &Theme) -> Vec<Line<'static>> {
    [vec![Line::default(), line(title, theme.lead())], toned(lines, theme)].concat()
}
