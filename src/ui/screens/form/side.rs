//! The panes beside the questions: help, cost, the answers file and the subnets.

use ipnet::Ipv4Net;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::Form;
use crate::answers::Format;
use crate::form::{Alternative, Ask, STEPS};
use crate::targets::SubnetLayout;
use crate::ui::text;
use crate::ui::theme::Theme;
use crate::ui::widgets::{Canvas, cells, highlight, line, padded, span};

/// How each tier of subnets is drawn, so that colour is not needed to tell them apart.
const TEXTURES: [&str; 3] = ["█", "▒", "░"];

impl Form {
    pub(super) fn help(&self, theme: &Theme) -> Vec<Line<'static>> {
        let Some(question) = self.focused() else {
            return vec![line(
                "Ctrl-O shows the advanced options, and / finds any of them.",
                Style::new(),
            )];
        };
        let explained = |option: &Alternative| {
            let name = span(
                format!("{}: ", option.label),
                if option.chosen { theme.lead() } else { theme.accent },
            );
            Line::from(vec![name, span(&option.help, Style::new())])
        };
        let inherited = self.draft.inherited_from(&question.path);
        let inherited = inherited.map(|it| line(format!("Inherited from {it}."), theme.accent));
        let mut lines = Vec::from_iter(inherited);
        lines.push(line(&question.help, Style::new()));
        match &question.ask {
            Ask::One(options) | Ask::Several(options) => {
                // The one at the cursor comes first, for when there is no room for all.
                let pointed_at = self.pointer(question).and_then(|at| options.get(at));
                let mut options: Vec<_> = options.iter().filter(|it| !it.help.is_empty()).collect();
                let is_long = options.len() > 4;
                options.sort_by_key(|option| is_long && Some(*option) != pointed_at);
                let is_open = matches!(question.ask, Ask::One(_)) && question.can_be_left_open();
                lines.extend(is_open.then(|| line("Ctrl-U leaves it out.", theme.muted)));
                lines.extend(options.into_iter().map(explained));
            }
            Ask::Text => {
                let how = match question.format() {
                    Some(Format::Secret) => Some(question.secret_advice()),
                    Some(Format::File) => Some("Write a path, or paste the contents."),
                    _ => question.is_list().then_some("Separate values with commas."),
                };
                lines.extend(how.map(|words| line(words, theme.muted)));
            }
            _ => {}
        }
        let default =
            if question.ask == Ask::Text { question.default_text() } else { String::new() };
        let facts = [("Default", default), ("Example", question.example_text())];
        let facts = facts.into_iter().filter(|(_, value)| !value.is_empty());
        let facts = facts.flat_map(|(name, value)| {
            [span(format!("{name}: "), theme.muted), span(value + "  ", Style::new())]
        });
        lines.extend(Some(facts.collect::<Line>()).filter(|facts| !facts.spans.is_empty()));
        lines
    }

    pub(super) fn cost_height(&self) -> u16 {
        self.summary.estimate.as_ref().map_or(0, |estimate| cells(estimate.items.len() + 2))
    }

    pub(super) fn draw_cost(&self, canvas: &mut Canvas, area: Rect) {
        let Some((estimate, is_current)) = self.estimate() else { return };
        let (inner, theme) = (canvas.pane(area, "Monthly cost", false), canvas.theme);
        let fitting = usize::from(inner.height);
        let shown =
            if estimate.items.len() > fitting { fitting.saturating_sub(1) } else { fitting };
        let rows = estimate.items.iter().take(shown).map(|item| {
            let style =
                if is_current && item.monthly.is_some() { Style::new() } else { theme.muted };
            let what = padded(&item.what, usize::from(inner.width).saturating_sub(9), style);
            Line::from(vec![what, span(format!("{:>9}", text::price(item)), style)])
        });
        let rest = estimate.items.len().saturating_sub(shown);
        let rest =
            (rest > 0).then(|| line(format!("… and {rest} more, in the preview"), theme.muted));
        canvas.lines(inner, rows.chain(rest));
        let basis = format!("list prices for {}", estimate.price_region);
        canvas.bottom_right(
            area,
            line(if is_current { &basis } else { "before the last edit" }, theme.muted),
        );
    }

    pub(super) fn draw_file(&mut self, canvas: &mut Canvas, area: Rect) {
        let (inner, theme) = (canvas.pane(area, "Answers file", false), canvas.theme);
        let lines = self.summary.file.get_or_insert_with(|| match self.draft.yaml_to_show() {
            Some(yaml) => highlight(&yaml, theme),
            None => vec![line("Shown once the unknown keys are removed.", theme.muted)],
        });
        self.file_scroll.draw(canvas, inner, lines);
    }

    fn subnets(&self) -> Option<&SubnetLayout> {
        self.summary.layout.as_ref().filter(|_| STEPS[self.step].name == "Network")
    }

    pub(super) fn subnets_height(&self) -> u16 {
        self.subnets().map_or(0, |layout| cells(layout.tiers.len() + 3))
    }

    pub(super) fn draw_subnets(&self, canvas: &mut Canvas, area: Rect) {
        let Some(layout) = self.subnets() else { return };
        let theme = canvas.theme;
        if !self.summary.is_current {
            let inner = canvas.pane(area, "Subnets", false);
            canvas.put(inner, 0, line("Shown once the answers are valid.", theme.muted));
            return;
        }
        let inner = canvas.pane(area, &format!("Subnets of {}", layout.range), false);
        let styles = [theme.accent, theme.good, theme.unknown];
        let texture = |tier: usize| {
            Span::styled(TEXTURES[tier % TEXTURES.len()], styles[tier % styles.len()])
        };
        let mut map = vec![Span::styled("·", theme.muted); inner.width.into()];
        let mut legend = Vec::new();
        for (tier, (purpose, subnets)) in layout.tiers.iter().enumerate() {
            for subnet in subnets {
                let columns = share(layout.range, *subnet, map.len());
                // A gap sets a subnet apart from its neighbour.
                let last = columns.end - usize::from(columns.len() > 2);
                for (column, cell) in
                    map.iter_mut().enumerate().filter(|(at, _)| columns.contains(at))
                {
                    *cell = if column < last { texture(tier) } else { " ".into() };
                }
            }
            let ranges: Vec<String> = subnets.iter().map(Ipv4Net::to_string).collect();
            let name = padded(format!(" {purpose}"), 10, theme.strong);
            legend.push(Line::from(vec![
                texture(tier),
                name,
                span(ranges.join(" "), Style::new()),
            ]));
        }
        canvas.lines(inner, std::iter::once(map.into()).chain(legend));
    }
}

/// The columns that `part` takes when `whole` is `width` wide: at least one.
fn share(whole: Ipv4Net, part: Ipv4Net, width: usize) -> std::ops::Range<usize> {
    let column = |address: u64| {
        let offset = address.saturating_sub(whole.network().to_bits().into());
        ((offset * width as u64) >> (32 - whole.prefix_len())) as usize
    };
    let start = column(part.network().to_bits().into());
    start..column(u64::from(part.broadcast().to_bits()) + 1).max(start + 1)
}
