//! What the account says about the zones, and the way from HTTPS to the zone that it needs.

use super::Form;
use super::choices::Listing;
use crate::form::{Draft, Question, ZoneStanding};
use crate::ui::screens::Intent;
use crate::ui::text::{Tone, TonedText};

impl Form {
    /// Does nothing until the account's zones have arrived.
    pub(super) fn match_new_zones(&mut self) {
        let before = self.draft.revision();
        if let Some(Listing::Ready(listed)) = self.lists.of(&Draft::zones_path()) {
            self.draft.match_new_zones(listed);
        }
        if self.draft.revision() != before {
            self.refresh();
        }
    }

    /// Asks for a zone if the focus is on HTTPS, and that is on without one.
    pub(super) fn lead_to_zone(&mut self) -> Option<Intent> {
        if self.focus != Some(Draft::tls_path()) || !self.draft.lacks_zone_for_tls() {
            return None;
        }
        self.focus_on(Draft::zones_path());
        self.return_to = Some(Draft::tls_path());
        Some(Intent::AddTo(self.focused()?.clone().into(), String::new()))
    }

    pub(super) fn zone_standing(&self, question: &Question) -> Option<ZoneStanding> {
        let zone = Draft::zone_created_by(&question.path)?;
        let Listing::Ready(listed) = self.lists.of(&Draft::zones_path())? else { return None };
        self.draft.zone_standing(&zone, listed)
    }

    pub(super) fn zone_remark(&self, question: &Question) -> Option<TonedText> {
        if question.path == Draft::tls_path() && self.draft.lacks_zone_for_tls() {
            return Some((Tone::Bad, "✗ This needs a public DNS zone. Enter adds one.".to_owned()));
        }
        let zone = Draft::zone_created_by(&question.path).filter(|_| question.error.is_none())?;
        Some(match (self.zone_standing(question), self.lists.of(&Draft::zones_path())?) {
            (Some(it @ ZoneStanding::Missing), _) => (Tone::Warning, format!("! {}", it.words())),
            (Some(it), _) => (Tone::Muted, it.words().to_owned()),
            _ if !self.draft.is_new_zone(&zone) => return None,
            (_, Listing::Waiting) => (Tone::Muted, "… looking for it in the account".to_owned()),
            (_, Listing::Failed(fault)) => (
                Tone::Warning,
                format!("! It is unknown whether the zone exists: {}", fault.message),
            ),
            (_, Listing::Ready(_)) => return None,
        })
    }
}
