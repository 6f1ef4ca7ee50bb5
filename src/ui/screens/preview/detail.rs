//! What the preview says about the selected row.

use ratatui::style::Style;
use ratatui::text::Line;
use serde_json::Value;

use super::{Check, Page, Preview};
use crate::answers::yaml;
use crate::engine::{Action, Entry, FieldChange, Hold, Purpose};
use crate::ui::text;
use crate::ui::theme::Theme;
use crate::ui::widgets::{highlight, line, span, toned};

impl Preview {
    pub(super) fn detail(&self, theme: &Theme) -> Vec<Line<'static>> {
        match self.page {
            Page::Resources => self.resource_lines(theme),
            Page::Checks => self.finding_lines(theme),
            Page::Cost => self.cost_lines(theme),
            Page::Replay => {
                let command = self.replays().into_iter().nth(self.command.at);
                Vec::from_iter(command.map(|(_, command)| line(command, theme.strong)))
            }
        }
    }

    fn resource_lines(&self, theme: &Theme) -> Vec<Line<'static>> {
        if self.tree.is_at_answers() {
            return toned(text::answer_lines(&self.plan), theme);
        }
        if let Some(entry) = self.tree.entry() {
            return self.entry_lines(&self.plan.entries[entry], theme);
        }
        if self.plan.entries.is_empty() {
            return Vec::new();
        }
        let Some(group) = self.tree.group() else {
            return vec![line("No address, kind or document matches.", theme.muted)];
        };
        let mut kinds = indexmap::IndexMap::<_, usize>::new();
        for entry in self.tree.groups[group].entries.iter().map(|at| &self.plan.entries[*at]) {
            *kinds.entry((entry.kind, text::sign(entry))).or_default() += 1;
        }
        let row = |((kind, (tone, sign)), count)| {
            Line::from(vec![
                span(sign, theme.tone(tone)),
                span(format!(" {count:>3}  {kind}"), Style::new()),
            ])
        };
        kinds.into_iter().map(row).collect()
    }

    fn entry_lines(&self, entry: &Entry, theme: &Theme) -> Vec<Line<'static>> {
        let (tone, sign) = text::sign(entry);
        let id = entry.id.as_ref().map(|id| format!(" {id}")).unwrap_or_default();
        let mut lines = vec![Line::from(vec![
            span(format!("{sign} {}", text::verb(entry)), theme.tone(tone)),
            span(format!("  {}{id}", entry.kind), theme.strong),
        ])];
        lines.extend(self.notes(entry, theme));
        lines.extend(entry.fields.0.iter().flat_map(|change| diff(change, theme)));
        lines.push(Line::default());
        lines.extend(highlight(&text::document(entry), theme));
        lines
    }

    fn finding_lines(&self, theme: &Theme) -> Vec<Line<'static>> {
        match self.findings.get(self.finding.at) {
            Some(finding) => toned(text::finding_lines(finding), theme),
            None if self.check == Check::Waiting => {
                vec![line("The checks are still running.", theme.muted)]
            }
            None => vec![line("✓ The preflight checks passed.", theme.good)],
        }
    }

    /// Why the selected resource stays.
    fn staying_lines(&self, theme: &Theme) -> Vec<Line<'static>> {
        let kept =
            self.plan.entries.iter().filter(|it| it.action == Action::Keep).nth(self.cost.at);
        let mut lines = kept.map(|entry| self.notes(entry, theme)).unwrap_or_default();
        let total = self.estimate.iter().filter(|_| kept.is_some());
        lines.extend(total.map(|it| {
            line(
                format!("Total: {}, at list prices for {}.", text::total(it), it.price_region),
                theme.strong,
            )
        }));
        let is_nothing = kept.is_none() && self.check == Check::Done;
        lines.extend(is_nothing.then(|| line("Nothing that keelup created stays.", theme.strong)));
        lines.push(line("What keelup never deletes is under Checks.", theme.muted));
        lines
    }

    /// Without the flags, since the wizard asks for consent itself.
    fn notes(&self, entry: &Entry, theme: &Theme) -> Vec<Line<'static>> {
        let mut shown = Entry { requires: None, ..entry.clone() };
        if let (Action::Keep, [.., Hold::Data(data)]) = (entry.action, &entry.holds[..]) {
            shown.note = Some(format!("holds {data}"));
        }
        let mut lines = toned(text::notes(&shown), theme);
        let held = match (&entry.requires, &entry.holds[..]) {
            (_, [_, ..]) => Some("held back until you consent"),
            (Some(_), []) => Some("held back with another resource"),
            (None, []) => None,
        };
        lines.extend(held.map(|words| line(words, theme.warning)));
        lines
    }

    fn cost_lines(&self, theme: &Theme) -> Vec<Line<'static>> {
        match &self.estimate {
            _ if self.plan.purpose == Purpose::Destroy => self.staying_lines(theme),
            Some(estimate) => vec![
                line(format!("Total: {}.", text::total(estimate)), theme.strong),
                line(text::basis(estimate), theme.muted),
            ],
            None => {
                let words = "There is no estimate, since keelup cannot know what the cluster's provider charges. An ingress controller requests a load balancer from it.";
                vec![line(words, Style::new())]
            }
        }
    }
}

fn diff(change: &FieldChange, theme: &Theme) -> Vec<Line<'static>> {
    let mut heading = vec![span(&change.field, theme.strong)];
    heading.extend(change.forces_replacement.then(|| span("  forces replacement", theme.bad)));
    let side = |sign: &str, value: &Value, style| {
        let words = match value {
            Value::Null => String::new(),
            Value::Array(_) | Value::Object(_) => yaml::to_string(value).unwrap_or_default(),
            scalar => scalar.to_string(),
        };
        words.lines().map(|words| line(format!("{sign} {words}"), style)).collect::<Vec<_>>()
    };
    let [old, new] = match text::differing_items(&change.old, &change.new) {
        Some(sides) => sides.map(|items| if items.is_empty() { Value::Null } else { items.into() }),
        None => [change.old.clone(), change.new.clone()],
    };
    let sides = [side("-", &old, theme.bad), side("+", &new, theme.good)];
    [vec![Line::default(), heading.into()], sides.concat()].concat()
}
