//! The first screen: what to start from, and whose credentials were found.

use crossterm::event::{KeyCode, KeyEvent};
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::style::Style;
use ratatui::text::Line;

use super::{Intent, Screen, WIDE};
use crate::form::{StartingPoint, WizardEnv};
use crate::targets::cost;
use crate::targets::lookups::{Provider, SignedIn};
use crate::ui::text::{self, Tone};
use crate::ui::theme::Theme;
use crate::ui::widgets::{
    Canvas, Cursor, Hint, Hit, Scroll, cells, highlight, line, padded, plain, span, wrap,
    wrap_hanging,
};

const KIND_WIDTH: usize = 12;
const NAME_WIDTH: usize = 20;

const TOUR: [(&str, &str); 3] = [
    ("1 Questions", "Account, network, nodes, DNS, ingress and sign-in. Enter takes the default."),
    ("2 Preview", "Every resource, its cost, and the preflight checks on your account."),
    ("3 Run", "Starts only when you confirm. Until then nothing is created."),
];

pub struct Start {
    wizard_env: WizardEnv,
    starting_points: Vec<StartingPoint>,
    cursor: Cursor,
    /// The providers whose credentials have been checked so far.
    accounts: Vec<(Provider, SignedIn)>,
    /// What the selected starting point holds, once it has been read.
    about: Option<Vec<Line<'static>>>,
    scroll: Scroll,
}

impl Start {
    pub fn new(wizard_env: WizardEnv) -> Self {
        let (starting_points, accounts) = (StartingPoint::all(&wizard_env), Vec::new());
        let (cursor, scroll) = Default::default();
        Self { wizard_env, starting_points, cursor, accounts, about: None, scroll }
    }

    pub fn signed_in(&mut self, provider: Provider, state: SignedIn) {
        self.accounts.push((provider, state));
    }

    pub fn forget_selected(&mut self) {
        if let Some(StartingPoint::Unfinished(_)) = self.selected() {
            self.starting_points.remove(self.cursor.at);
            self.select(self.cursor.at);
        }
    }

    fn selected(&self) -> Option<&StartingPoint> {
        self.starting_points.get(self.cursor.at)
    }

    fn select(&mut self, index: usize) {
        self.cursor.at = index;
        (self.about, self.scroll) = (None, Scroll::default());
    }

    fn open(&self) -> Option<Intent> {
        Some(match self.selected()?.open(&self.wizard_env) {
            Ok(draft) => Intent::Open(draft.into()),
            Err(problems) => Intent::Notify((Tone::Bad, format!("✗ {problems}"))),
        })
    }

    fn describe(&self, theme: &Theme) -> Vec<Line<'static>> {
        let Some(starting_point) = self.selected() else { return Vec::new() };
        let mut lines = vec![line(starting_point.summary(), Style::new()), Line::default()];
        if let StartingPoint::Blank = starting_point {
            for (stage, words) in TOUR {
                lines.extend([line(stage, theme.lead()), line(format!("  {words}"), theme.muted)]);
            }
            return lines;
        }
        match starting_point.open(&self.wizard_env) {
            Ok(draft) => {
                let estimate = draft.provisional().as_ref().and_then(cost::estimate);
                let price =
                    estimate.map(|it| line(format!("Costs {}.", text::total(&it)), theme.strong));
                lines.splice(1..1, price);
                lines.extend(highlight(&draft.yaml_to_show().unwrap_or_default(), theme));
            }
            Err(problems) => lines.push(line(format!("✗ {problems}"), theme.bad)),
        }
        lines
    }

    fn account_lines(&self, theme: &Theme) -> Vec<Line<'static>> {
        let row = |provider: Provider| {
            let known = self.accounts.iter().find(|(it, _)| *it == provider);
            let (tone, words) = known
                .map_or_else(|| (Tone::Muted, "… looking".to_owned()), |it| text::signed_in(&it.1));
            Line::from(vec![
                padded(provider.name(), 9, theme.strong),
                span(words, theme.tone(tone)),
            ])
        };
        Provider::ALL.map(row).into()
    }
}

/// The first clause. The pane beside the list has the rest.
fn gist(summary: &str) -> &str {
    let ends = [": ", ". "].into_iter().filter_map(|mark| summary.find(mark));
    summary[..ends.min().unwrap_or(summary.len())].trim_end_matches('.')
}

impl Screen for Start {
    fn keys(&self) -> &'static [Hint] {
        &[
            ("↑↓ j k", "select"),
            ("Enter", "open the questions"),
            ("PgUp PgDn", "scroll the answers"),
            ("d", "discard an unfinished draft"),
            ("q Ctrl-C", "quit"),
        ]
    }

    fn hints(&self) -> Vec<Hint> {
        let is_draft = matches!(self.selected(), Some(StartingPoint::Unfinished(_)));
        let mut hints = vec![("Enter", "open"), ("↑↓", "select")];
        hints.extend(is_draft.then_some(("d", "discard")));
        hints.push(("q", "quit"));
        hints
    }

    fn press(&mut self, key: KeyEvent) -> Option<Intent> {
        match (plain(key), self.selected()) {
            (KeyCode::Enter, _) => return self.open(),
            (KeyCode::Char('q'), _) => return Some(Intent::Quit),
            (KeyCode::Char('d') | KeyCode::Delete, Some(StartingPoint::Unfinished(copy))) => {
                return Some(Intent::Discard(copy.clone().into()));
            }
            (code @ (KeyCode::PageUp | KeyCode::PageDown), _) => self.scroll.press(code),
            (code, _) => {
                if self.cursor.press(code, self.starting_points.len()) {
                    self.select(self.cursor.at);
                }
            }
        }
        None
    }

    fn click(&mut self, hit: Hit) -> Option<Intent> {
        match hit {
            Hit::Row(index) if index == self.cursor.at => return self.open(),
            Hit::Row(index) => self.select(index),
            _ => {}
        }
        None
    }

    fn scroll_document(&mut self, key: KeyEvent) {
        self.scroll.press(key.code);
    }

    fn draw(&mut self, canvas: &mut Canvas, area: Rect) {
        let theme = canvas.theme;
        let is_wide = area.width >= WIDE;
        let list_width =
            if is_wide { area.width * 11 / 20 } else { cells(KIND_WIDTH + NAME_WIDTH + 2) };
        let accounts_width = usize::from(area.width.saturating_sub(4));
        let accounts = wrap_hanging(self.account_lines(theme), accounts_width, 11);
        let accounts_height = cells(accounts.len() + 2).min(area.height / 3);
        let [top, body] = Layout::vertical([Length(accounts_height), Fill(1)]).areas(area);
        let [list, about] = Layout::horizontal([Length(list_width), Fill(1)]).areas(body);

        let inner = canvas.pane(top, "Credentials on this machine", false);
        canvas.lines(inner, accounts);

        let inner = canvas.pane(list, "Start from", true);
        let all = &self.starting_points;
        self.cursor.draw(canvas, inner, (all.len(), Hit::Row), true, |index| {
            let (this, before) = (&all[index], index.checked_sub(1).map(|at| all[at].kind()));
            let kind = if before == Some(this.kind()) { "" } else { this.kind() };
            let mut row = vec![padded(kind, KIND_WIDTH, theme.accent)];
            row.extend(match is_wide {
                true => vec![
                    padded(this.name(), NAME_WIDTH, theme.strong),
                    span(gist(&this.summary()), theme.muted),
                ],
                false => vec![span(this.name(), theme.strong)],
            });
            row.into()
        });

        let inner = canvas.pane(
            about,
            &self.selected().map(StartingPoint::name).unwrap_or_default(),
            false,
        );
        let lines = self.about.take().unwrap_or_else(|| self.describe(theme));
        self.scroll.draw(canvas, inner, &wrap(lines.iter().cloned(), inner.width.into()));
        self.about = Some(lines);
    }
}
