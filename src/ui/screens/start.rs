//! The home screen: the clusters that exist, what to start from, and whose credentials were found.

use crossterm::event::{KeyCode, KeyEvent};
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::style::Style;
use ratatui::text::Line;

use super::cluster_list::ClusterList;
use super::{Intent, Screen, WIDE};
use crate::form::{StartingPoint, WizardEnv};
use crate::targets::lookups::{Provider, SignedIn};
use crate::targets::{ClusterSource, cost};
use crate::ui::text::{self, Tone};
use crate::ui::theme::Theme;
use crate::ui::widgets::{
    Canvas, Cursor, Hint, Hit, Scroll, cells, highlight, line, padded, plain, span, wrap,
    wrap_hanging,
};

const KIND_WIDTH: usize = 12;
const NAME_WIDTH: usize = 20;

/// What the clusters leave for the starting points, with the borders.
const LEAST_BELOW: u16 = 5;

const TOUR: [(&str, &str); 3] = [
    ("1 Questions", "Account, network, nodes, DNS, ingress and sign-in. Enter takes the default."),
    ("2 Preview", "Every resource, its cost, and the preflight checks on your account."),
    ("3 Run", "Starts only when you confirm. Until then nothing is created."),
];

pub struct Start {
    pub clusters: ClusterList,
    /// Whether the selection is a cluster. A search that ends never moves it there.
    is_in_clusters: bool,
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
        let clusters = ClusterList::default();
        Self {
            clusters,
            is_in_clusters: false,
            wizard_env,
            starting_points,
            cursor,
            accounts,
            about: None,
            scroll,
        }
    }

    /// Looks for drafts and files again.
    pub fn list_starting_points(&mut self) {
        self.starting_points = StartingPoint::all(&self.wizard_env);
        self.select(0);
    }

    fn is_at_cluster(&self) -> bool {
        self.is_in_clusters && self.clusters.has_any()
    }

    fn press_in_clusters(&mut self, code: KeyCode) -> Option<Intent> {
        let is_at_last = self.clusters.cursor.at + 1 >= self.clusters.len();
        match code {
            KeyCode::Enter | KeyCode::Right => return Some(Intent::OpenCluster),
            KeyCode::Esc => self.clusters.clear_filter(),
            KeyCode::Down | KeyCode::Char('j') if is_at_last => {
                self.is_in_clusters = false;
                self.select(0);
            }
            code => drop(self.clusters.cursor.press(code, self.clusters.len())),
        }
        None
    }

    /// What to say in place of an empty list.
    fn search_state(&self) -> Option<&'static str> {
        let is_looking = self.clusters.is_searching() || self.accounts.len() < Provider::ALL.len();
        match (is_looking, self.clusters.has_any()) {
            (true, false) => Some("… looking for your clusters"),
            (false, false) => Some("no clusters found"),
            (_, true) => None,
        }
    }

    /// A cloud is searched unasked only with credentials that were found. Any other search could
    /// ask the instance metadata service, or start a context's credential plugin.
    pub fn signed_in(&mut self, provider: Provider, state: SignedIn) {
        match (provider, &state) {
            (Provider::Aws, SignedIn::As(_)) => self.clusters.include(ClusterSource::Aws),
            (Provider::Azure, SignedIn::As(_)) => self.clusters.include(ClusterSource::Azure),
            _ => {}
        }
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
        let failures =
            self.clusters.failures().map(|words| line(format!("! {words}"), theme.warning));
        Provider::ALL.map(row).into_iter().chain(failures).collect()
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
            ("Enter", "open the cluster's page, or the questions"),
            ("Tab", "switch between clusters and starting points"),
            ("/", "filter the clusters by name, target or region"),
            ("r", "search for clusters, and read them, again"),
            ("x", "also search the contexts of your kubeconfig"),
            ("PgUp PgDn", "scroll the clusters, or the answers"),
            ("d", "discard an unfinished draft"),
            ("q Ctrl-C", "quit"),
            ("", ""),
            ("↑ after a version", "an upgrade is available"),
            ("+ after a cost", "some items have no price"),
        ]
    }

    fn hints(&self) -> Vec<Hint> {
        if self.clusters.is_filtering {
            return vec![("Enter", "open"), ("↑↓", "select"), ("Esc", "clear")];
        }
        let is_draft = matches!(self.selected(), Some(StartingPoint::Unfinished(_)));
        let mut hints = vec![("Enter", "open"), ("↑↓", "select")];
        hints.extend((is_draft && !self.is_at_cluster()).then_some(("d", "discard")));
        if self.clusters.has_any() {
            let other = if self.is_at_cluster() { "new" } else { "clusters" };
            hints.extend([("Tab", other), ("/", "filter")]);
        }
        hints.push(("q", "quit"));
        let has_contexts = self.clusters.includes(ClusterSource::Contexts);
        hints.extend((!has_contexts).then_some(("x", "contexts")));
        hints.push(("r", "refresh"));
        hints
    }

    fn is_mid_text(&self) -> bool {
        self.clusters.is_filtering
    }

    fn paste(&mut self, text: &str) -> Option<Intent> {
        self.clusters.paste(text);
        None
    }

    fn press(&mut self, key: KeyEvent) -> Option<Intent> {
        let has_clusters = self.clusters.has_any();
        self.is_in_clusters &= has_clusters;
        match (plain(key), self.selected()) {
            (KeyCode::Enter, _) if self.clusters.is_filtering => {
                self.clusters.is_filtering = false;
                return Some(Intent::OpenCluster);
            }
            _ if self.clusters.is_filtering => self.clusters.filter_with(key),
            (KeyCode::Char('q'), _) => return Some(Intent::Quit),
            (KeyCode::Char('r'), _) => {
                ClusterSource::CLOUDS.into_iter().for_each(|it| self.clusters.include(it));
                return Some(Intent::Refresh);
            }
            (KeyCode::Char('x'), _) => {
                self.clusters.include(ClusterSource::Contexts);
                return Some(Intent::Refresh);
            }
            (KeyCode::Char('/'), _) if has_clusters => {
                (self.is_in_clusters, self.clusters.is_filtering) = (true, true);
            }
            (KeyCode::Tab | KeyCode::BackTab, _) if has_clusters => self.is_in_clusters ^= true,
            (code, _) if self.is_in_clusters => return self.press_in_clusters(code),
            (KeyCode::Up | KeyCode::Char('k'), _) if has_clusters && self.cursor.at == 0 => {
                self.is_in_clusters = true;
                self.clusters.cursor.press(KeyCode::End, self.clusters.len());
            }
            (KeyCode::Enter, _) => return self.open(),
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
            Hit::Row(index) if index == self.cursor.at && !self.is_at_cluster() => {
                return self.open();
            }
            Hit::Row(index) => {
                (self.is_in_clusters, self.clusters.is_filtering) = (false, false);
                self.select(index);
            }
            Hit::Cluster(index) if index == self.clusters.cursor.at && self.is_at_cluster() => {
                return Some(Intent::OpenCluster);
            }
            Hit::Cluster(index) => (self.is_in_clusters, self.clusters.cursor.at) = (true, index),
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
        let room = (area.height - accounts_height).saturating_sub(LEAST_BELOW);
        let clusters_height =
            if self.clusters.has_any() { cells(self.clusters.full_height()).min(room) } else { 0 };
        let heights = [Length(accounts_height), Length(clusters_height), Fill(1)];
        let [top, clusters, body] = Layout::vertical(heights).areas(area);
        let [list, about] = Layout::horizontal([Length(list_width), Fill(1)]).areas(body);

        let inner = canvas.pane(top, "Credentials on this machine", false);
        canvas.lines(inner, accounts);

        let is_at_cluster = self.is_at_cluster();
        match self.search_state() {
            Some(words) => canvas.bottom_right(top, line(words, theme.muted)),
            None => self.clusters.draw(canvas, clusters, is_at_cluster),
        }

        let inner = canvas.pane(list, "Start from", !is_at_cluster);
        let all = &self.starting_points;
        self.cursor.draw(canvas, inner, (all.len(), Hit::Row), !is_at_cluster, |index| {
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
