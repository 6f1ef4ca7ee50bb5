//! What the user is shown before giving a consent, and before starting a run.

use std::collections::VecDeque;

use ratatui::text::Line;

use crate::engine::{ClusterLocation, ConsentRequest, Purpose};
use crate::ui::screens::Preview;
use crate::ui::text::{self, Subject};
use crate::ui::theme::Theme;
use crate::ui::widgets::{line, padded, span, toned};

/// One of a round of consent requests.
pub struct Consenting {
    pub request: ConsentRequest,
    pub waiting: VecDeque<ConsentRequest>,
    pub total: usize,
    /// Whether an earlier consent of the round has released something.
    pub is_plan_outdated: bool,
}

impl Consenting {
    pub fn wording(&self, theme: &Theme) -> (String, Vec<Line<'static>>) {
        let (question, details) = text::consent_question(&self.request);
        let title = format!("Consent {} of {}", self.total - self.waiting.len(), self.total);
        (title, [vec![line(question, theme.strong)], toned(details, theme)].concat())
    }
}

pub struct Confirmation {
    pub place: ClusterLocation,
    pub purpose: Purpose,
    counts: String,
    cost: Option<String>,
    consents: usize,
    left_over: Option<String>,
    warnings: usize,
}

impl Confirmation {
    /// None unless the preview can be run.
    pub fn of(preview: &Preview) -> Option<Self> {
        let plan = preview.runnable()?;
        let cost = preview.estimate().map(|it| match plan.purpose {
            Purpose::Apply => text::total(it),
            Purpose::Destroy => text::staying(it),
        });
        Some(Self {
            place: plan.place.clone(),
            purpose: plan.purpose,
            counts: text::counts(plan),
            cost,
            consents: preview.request.decisions.granted().len(),
            left_over: preview.left_over(),
            warnings: preview.warning_count(),
        })
    }

    pub fn wording(&self, theme: &Theme) -> (String, Vec<Line<'static>>) {
        let Self { place, purpose, counts, cost, consents, left_over, warnings } = self;
        let subject = Subject::of(place);
        let (title, cost_label, caution) = match (purpose, subject) {
            (Purpose::Apply, Subject::Cluster) => {
                ("Start the run?", "Cost", "! These resources are billed until you destroy them.")
            }
            (Purpose::Apply, Subject::Addons) => {
                ("Start the run?", "Cost", "! The cluster's provider may bill for a load balancer.")
            }
            (Purpose::Destroy, Subject::Cluster) => {
                ("Destroy the cluster?", "Stays", "! Everything that runs on it stops for good.")
            }
            (Purpose::Destroy, Subject::Addons) => {
                ("Remove the add-ons?", "Stays", "! What depends on them stops working.")
            }
        };
        let [name, account, region] = subject.labels();
        let facts = [
            (account, place.account.clone()),
            (region, Some(place.region.clone())),
            (name, Some(format!("{} ({})", place.cluster, place.target))),
            ("As", place.caller.clone()),
            ("Changes", Some(counts.trim_end_matches('.').to_owned())),
            ("Consents", (*consents > 0).then(|| format!("{consents} given"))),
            (cost_label, cost.clone()),
        ];
        let row = |(name, value): (&str, Option<String>)| {
            Some(Line::from(vec![padded(name, 10, theme.muted), span(value?, theme.strong)]))
        };
        let mut lines: Vec<Line> = facts.into_iter().filter_map(row).collect();
        lines.extend([Line::default(), line(caution, theme.warning)]);
        lines.extend(left_over.iter().map(|words| line(format!("! {words}"), theme.warning)));
        let unread =
            format!("! The preview has {}, under Checks.", text::counted(*warnings, "warning"));
        lines.extend((*warnings > 0).then(|| line(unread, theme.warning)));
        (title.to_owned(), lines)
    }
}
