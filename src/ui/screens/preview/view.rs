//! The preview's panes: where and how much, the page's list, and the selected row in full.

use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::style::Style;
use ratatui::text::Line;

use super::tree::Row;
use super::{Check, Page, Preview};
use crate::engine::{Cause, Entry, Finding, Purpose};
use crate::ui::screens::WIDE;
use crate::ui::text::{self, Tone, place_title};
use crate::ui::theme::Theme;
use crate::ui::widgets::{Canvas, Hit, cells, line, padded, span, toned, wrap, wrap_hanging};

const KIND_WIDTH: usize = 26;

impl Preview {
    pub(super) fn draw_panes(&mut self, canvas: &mut Canvas, area: Rect) {
        let status = wrap_hanging(
            toned(self.status(), canvas.theme),
            area.width.saturating_sub(4).into(),
            2,
        );
        let height = cells(status.len() + 2).min(area.height * 2 / 5);
        let [top, tabs, body] = Layout::vertical([Length(height), Length(1), Fill(1)]).areas(area);
        let inner = canvas.pane(top, &place_title(&self.plan.place), false);
        canvas.lines(inner, status);
        self.draw_tabs(canvas, tabs);

        let stacked = |list, detail| Layout::vertical([list, detail]).areas(body);
        let [list, detail] = match self.page {
            Page::Resources => {
                // A document needs all of a narrow screen.
                let is_hidden = self.is_reading && area.width < WIDE;
                let width = if is_hidden { 0 } else { (area.width * 2 / 5).min(72) };
                Layout::horizontal([Length(width), Fill(1)]).areas(body)
            }
            Page::Checks => {
                stacked(Length(cells(self.findings.len().max(1) + 2).min(body.height / 2)), Fill(1))
            }
            Page::Cost => {
                let items = self.estimate.as_ref().map_or(0, |it| it.items.len());
                let items = if items == 0 { 0 } else { items + 2 };
                stacked(Length(cells(items).min(body.height.saturating_sub(5))), Fill(1))
            }
            Page::Replay => stacked(Length(4), Fill(1)),
        };
        match self.page {
            _ if list.is_empty() => {}
            Page::Resources => self.draw_tree(canvas, list),
            Page::Checks => self.draw_findings(canvas, list),
            Page::Cost => self.draw_costs(canvas, list),
            Page::Replay => self.draw_commands(canvas, list),
        }
        self.draw_detail(canvas, detail);
    }

    fn draw_tabs(&self, canvas: &mut Canvas, area: Rect) {
        let theme = canvas.theme;
        let warnings = self.warning_count();
        let checks = match (self.findings.len() - warnings, warnings) {
            (0, 0) if self.check == Check::Waiting => span("… ", theme.muted),
            (0, 0) => span("✓ ", theme.good),
            (0, warnings) => span(format!("!{warnings} "), theme.warning),
            (errors, _) => span(format!("✗{errors} "), theme.bad),
        };
        let cost = self.estimate.as_ref().map(|it| format!("{} ", text::amount(it)));
        let tabs = [
            ("Resources", span(format!("{} ", self.plan.entries.len()), theme.muted)),
            ("Checks", checks),
            (
                if self.plan.purpose == Purpose::Destroy { "Stays" } else { "Cost" },
                span(cost.unwrap_or_default(), theme.muted),
            ),
            ("Replay", span("", theme.muted)),
        ];
        let mut x = area.x + 1;
        for (index, (name, badge)) in tabs.into_iter().enumerate() {
            let is_open = index == self.page as usize;
            let lead = if is_open { "▸".to_owned() } else { (index + 1).to_string() };
            let words = Line::from(vec![
                span(format!(" {lead} "), theme.accent),
                span(format!("{name} "), theme.strong),
                badge,
            ]);
            let place = Rect { x, width: cells(words.width()), ..area }.intersection(area);
            canvas.put(place, 0, words);
            canvas.on_click(place, Hit::Tab(index));
            if is_open {
                canvas.mark(place);
            }
            x = place.right() + 1;
        }
    }

    fn draw_tree(&mut self, canvas: &mut Canvas, area: Rect) {
        let (mut inner, theme) = (canvas.pane(area, "Resources", !self.is_reading), canvas.theme);
        let tree = &mut self.tree;
        if self.is_searching || !tree.query.is_blank() {
            canvas.input(inner, 0, "/ ", &tree.query);
            canvas.cursor = canvas.cursor.filter(|_| self.is_searching);
            let found: usize = tree.groups.iter().map(|group| group.entries.len()).sum();
            canvas.bottom_right(
                area,
                line(format!("{found} of {}", self.plan.entries.len()), theme.muted),
            );
            (inner.y, inner.height) = (inner.y + 1, inner.height.saturating_sub(1));
        }
        tree.cursor.draw(canvas, inner, (tree.rows.len(), Hit::Row), true, |row| {
            match tree.rows[row] {
                Row::Answers => {
                    let count = self.plan.record.as_ref().map_or(0, |it| it.answer_changes.len());
                    let changes = format!(" {}", text::counted(count, "change"));
                    vec![span("  answers", theme.strong), span(changes, theme.muted)].into()
                }
                Row::Entry(index) => {
                    entry_row(&self.plan.entries[index], inner.width.into(), theme)
                }
                Row::Group(index) => {
                    let group = &tree.groups[index];
                    let name =
                        format!("{} {}", if group.is_folded { "›" } else { "▾" }, group.name);
                    vec![
                        span(name, theme.strong),
                        span(format!(" {}", group.entries.len()), theme.muted),
                    ]
                    .into()
                }
            }
        });
    }

    fn draw_findings(&mut self, canvas: &mut Canvas, area: Rect) {
        let (inner, theme) = (canvas.pane(area, "Preflight and warnings", true), canvas.theme);
        if self.findings.is_empty() {
            canvas.put(inner, 0, line("None.", theme.muted));
        }
        let length = (self.findings.len(), Hit::Row as fn(_) -> _);
        self.finding
            .draw(canvas, inner, length, true, |row| finding_row(&self.findings[row], theme));
    }

    fn draw_costs(&mut self, canvas: &mut Canvas, area: Rect) {
        let title = match self.plan.purpose {
            Purpose::Apply => "Monthly cost in US dollars",
            Purpose::Destroy => "What stays, and its monthly cost in US dollars",
        };
        let (inner, theme) = (canvas.pane(area, title, true), canvas.theme);
        let items = self.estimate.as_ref().map_or(&[][..], |estimate| &estimate.items);
        let widest = items
            .iter()
            .map(|item| item.what.len())
            .max()
            .unwrap_or(0)
            .min(usize::from(inner.width / 2));
        let dearest = items.iter().filter_map(|item| item.monthly).fold(1.0, f64::max);
        let note = items.iter().filter_map(|item| Some(item.note.as_ref()?.len())).max();
        let bar_width =
            usize::from(inner.width).saturating_sub(widest + 12 + note.unwrap_or(0)).min(40);
        self.cost.draw(canvas, inner, (items.len(), Hit::Row), true, |row| {
            let item = &items[row];
            let bar = "■"
                .repeat((item.monthly.unwrap_or(0.0) / dearest * bar_width as f64).ceil() as usize);
            Line::from(vec![
                padded(&item.what, widest, Style::new()),
                span(
                    format!("{:>10} ", text::price(item)),
                    if item.monthly.is_some() { theme.strong } else { theme.warning },
                ),
                padded(bar, bar_width + 1, theme.accent),
                span(item.note.as_deref().unwrap_or_default(), theme.muted),
            ])
        });
    }

    fn draw_commands(&mut self, canvas: &mut Canvas, area: Rect) {
        let inner = canvas.pane(area, "The same run, without the wizard", true);
        let ways = self.replays();
        self.command.draw(canvas, inner, (ways.len(), Hit::Row), true, |row| {
            line(ways[row].0, Style::new())
        });
    }

    fn draw_detail(&mut self, canvas: &mut Canvas, area: Rect) {
        let title = match (self.page, self.tree.entry(), self.tree.group()) {
            (Page::Resources, ..) if self.tree.is_at_answers() => "Since the last run",
            (Page::Resources, Some(entry), _) => self.plan.entries[entry].address.as_str(),
            (Page::Resources, _, Some(group)) => &self.tree.groups[group].name,
            (Page::Checks, ..) if !self.findings.is_empty() => "Details",
            (Page::Cost, ..) if self.estimate.is_some() => "Total",
            (Page::Replay, ..) => "One line",
            _ => "",
        };
        let inner = canvas.pane(area, title, self.is_reading);
        let kept = self.document.take().filter(|(width, _)| *width == inner.width);
        let (_, lines) = kept.unwrap_or_else(|| {
            let (lines, width) = (self.detail(canvas.theme), inner.width.into());
            (
                inner.width,
                if self.page == Page::Cost {
                    wrap(lines, width)
                } else {
                    wrap_hanging(lines, width, 2)
                },
            )
        });
        self.scroll.draw(canvas, inner, &lines);
        self.document = Some((inner.width, lines));
    }
}

fn entry_row(entry: &Entry, width: usize, theme: &Theme) -> Line<'static> {
    let ((tone, sign), address) = (text::sign(entry), entry.address.as_str());
    let name = address.split_once('.').map_or(address, |(_, name)| name);
    // The most serious risk stands beside the change, and is the last thing to be cut.
    let risk = entry.risks.iter().map(|risk| risk.kind).min();
    let mark = match (&entry.requires, risk) {
        (Some(_), _) => span(" held", theme.warning),
        (None, Some(risk)) => {
            span(format!(" {risk}"), if risk.needs_consent() { theme.bad } else { theme.warning })
        }
        (None, None) => span("", theme.muted),
    };
    let kind_width = if width >= 2 * KIND_WIDTH { KIND_WIDTH } else { 0 };
    let style = if tone == Tone::Muted { theme.muted } else { Style::new() };
    let mut row = vec![
        span(format!("  {sign} "), theme.tone(tone)),
        padded(name, width.saturating_sub(4 + kind_width + mark.width()), style),
        mark,
    ];
    row.extend((kind_width > 0).then(|| span(format!(" {}", entry.kind), theme.muted)));
    row.into()
}

fn finding_row(finding: &Finding, theme: &Theme) -> Line<'static> {
    let mark = if finding.is_error() { span("✗ ", theme.bad) } else { span("! ", theme.warning) };
    let key = match &finding.cause {
        // The target is the same for all, and takes room.
        Cause::Answer { key } => format!(
            "{} ",
            key.strip_prefix("target.").and_then(|it| Some(it.split_once('.')?.1)).unwrap_or(key)
        ),
        Cause::Usage | Cause::Account => String::new(),
    };
    vec![mark, span(key, theme.key), span(&finding.message, Style::new())].into()
}
