//! The lines above the preview's pages: what the run does, and what it still needs.

use super::{Check, Preview};
use crate::engine::{Entry, Purpose};
use crate::ui::text::{self, Subject, Tone, TonedText};

impl Preview {
    pub(super) fn status(&self) -> Vec<TonedText> {
        let mut lines = Vec::new();
        if self.check == Check::Done || !self.plan.entries.is_empty() {
            let record = text::record_action(&self.plan)
                .filter(|_| self.plan.entries.iter().any(Entry::is_work))
                .map(|action| format!(" Record: {action}."));
            lines.push((Tone::Strong, text::counts(&self.plan) + &record.unwrap_or_default()));
        }
        lines.push(self.verdict());
        let left =
            self.left_over().filter(|_| self.check == Check::Done && self.requests.is_empty());
        lines.extend(left.map(|words| (Tone::Warning, format!("! {words}"))));
        let missing = self.plan.record.iter().flat_map(|it| &it.answer_changes);
        let missing = Vec::from_iter(missing.filter(|it| it.is_missing()).map(|it| &*it.key));
        if !missing.is_empty() {
            let keys = missing.join(", ");
            lines.push((Tone::Bad, format!("! Set in the last run, and now missing: {keys}")));
        }
        if let (Purpose::Destroy, Some(estimate)) = (self.plan.purpose, &self.estimate) {
            let tone = if self.keeps_something() { Tone::Warning } else { Tone::Plain };
            lines.push((tone, format!("Stays: {}.", text::staying(estimate))));
        }
        lines
    }

    pub fn left_over(&self) -> Option<String> {
        text::left_over(&self.plan, &self.request.decisions)
    }

    fn verdict(&self) -> TonedText {
        let errors = self.findings.len() - self.warning_count();
        match &self.check {
            Check::Waiting => {
                let asked = match Subject::of(&self.plan.place) {
                    Subject::Cluster => "account",
                    Subject::Addons => "cluster",
                };
                let more = match &self.delay {
                    Some(delay) => format!(": {delay}."),
                    None if self.plan.is_verified() => ".".to_owned(),
                    None => ". Placeholders are shown until then.".to_owned(),
                };
                (Tone::Warning, format!("… Checking the {asked}{more}"))
            }
            Check::Failed(fault) => (Tone::Bad, format!("✗ Cannot run: {}", fault.message)),
            Check::Done if !self.requests.is_empty() => {
                let count = text::counted(self.requests.len(), "change");
                (
                    Tone::Warning,
                    format!("! Checked, with {count} for you to decide on. Enter asks."),
                )
            }
            Check::Done if self.needs_consent() => (
                Tone::Bad,
                "✗ Nothing can run without a consent that you refused. Enter asks again."
                    .to_owned(),
            ),
            Check::Done if errors > 0 => (
                Tone::Bad,
                format!("✗ Fix {} to continue. See Checks.", text::counted(errors, "error")),
            ),
            Check::Done => {
                let caller = self.plan.place.caller.as_ref().map(|caller| format!(" as {caller}"));
                (Tone::Good, format!("✓ Checked{}", caller.unwrap_or_default()))
            }
        }
    }
}
