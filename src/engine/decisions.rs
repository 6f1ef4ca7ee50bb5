//! Consent that a person gives one item at a time, in place of the flags.

use indexmap::IndexSet;

use super::consent::quoted;
use super::{
    Address, Cause, Consent, Entry, FieldChanges, Finding, Hold, KindId, Plan, RecordPlan, Risk,
    Selection,
};

/// One thing that a plan needs consent for.
#[derive(Debug, Clone, PartialEq)]
pub struct ConsentRequest {
    pub address: Address,
    pub kind: KindId,
    /// Empty for a resource that does not exist yet.
    pub id: String,
    /// None if the change goes ahead, and only its risks have to be accepted.
    pub hold: Option<Hold>,
    pub fields: FieldChanges,
    /// Consent to the request accepts these too.
    pub risks: Vec<Risk>,
}

impl ConsentRequest {
    fn of(entry: &Entry, hold: Option<Hold>) -> Self {
        Self {
            address: entry.address.clone(),
            kind: entry.kind,
            id: entry.id.clone().unwrap_or_default(),
            hold,
            fields: entry.fields.clone(),
            risks: entry.risks.clone(),
        }
    }

    fn is_for(&self, entry: &Entry) -> bool {
        (self.kind, Some(&self.id)) == (entry.kind, entry.id.as_ref())
    }

    fn to_prune(record: &RecordPlan) -> Self {
        let risk = Risk::exposes("nothing stops two machines from changing the cluster at once");
        Self {
            address: Address::new("record"),
            kind: RecordPlan::KIND,
            id: record.store.clone(),
            hold: Some(Hold::Prune),
            fields: FieldChanges::default(),
            risks: vec![risk],
        }
    }
}

/// The replies to a plan's consent requests. They carry over to the plans that follow from them.
#[derive(Debug, Clone, Default)]
pub struct Decisions {
    granted: Vec<ConsentRequest>,
    declined: Vec<ConsentRequest>,
}

impl Decisions {
    pub fn decide(&mut self, request: ConsentRequest, is_granted: bool) {
        if is_granted { &mut self.granted } else { &mut self.declined }.push(request);
    }

    /// Makes the declined requests open again.
    pub fn reconsider(&mut self) {
        self.declined.clear();
    }

    pub fn granted(&self) -> &[ConsentRequest] {
        &self.granted
    }

    /// What to plan with. Risks need no flag there, since [`Self::allow_run`] checks them.
    pub fn consent(&self) -> Consent {
        let mut consent = Consent { is_interactive: true, ..Consent::default() };
        for ConsentRequest { address, kind, id, hold, .. } in &self.granted {
            match hold {
                Some(Hold::Prune) => consent.prune.add(*kind, id),
                Some(Hold::Replace) => consent.replace.push(address.clone()),
                Some(Hold::Data(_)) => consent.delete_data.add(*kind, id),
                None => {}
            }
        }
        consent
    }

    /// The requests that have no reply yet. There are none while an error that consent cannot
    /// mend blocks the plan.
    pub fn open(&self, plan: &Plan) -> Vec<ConsentRequest> {
        let is_mendable = plan.findings.iter().all(|it| !it.is_error() || it.cause == Cause::Usage);
        let mut open = self.not_granted(plan);
        open.retain(|request| is_mendable && !self.declined.contains(request));
        // The worst comes first, since a no to it may well settle the rest.
        let worst = |request: &ConsentRequest| request.risks.iter().map(|risk| risk.kind).min();
        open.sort_by_key(|request| (worst(request).is_none(), worst(request)));
        open
    }

    /// How many consents to delete have no effect, since something that stays needs the resource.
    pub fn without_effect(&self, plan: &Plan) -> usize {
        let stays = |entry: &&Entry| {
            let is_granted = |it: &ConsentRequest| it.hold.is_some() && it.is_for(entry);
            !entry.is_work() && entry.holds.is_empty() && self.granted.iter().any(is_granted)
        };
        plan.entries.iter().filter(stays).count()
    }

    /// Whether `plan` has work, no error, and no risk that has not been accepted.
    pub fn allow_run(&self, plan: &Plan) -> bool {
        let is_accepted = self.not_granted(plan).iter().all(|request| request.hold.is_some());
        plan.is_verified() && plan.has_work() && !plan.is_blocked() && is_accepted
    }

    /// The flags that repeat these decisions and accept the plan's risks. A flag that would also
    /// release something that is still held is left out.
    pub fn flags(&self, plan: &Plan) -> Vec<String> {
        let (consent, held) = (self.consent(), self.not_granted(plan));
        let mut flags = IndexSet::new();
        let mut add_if = |given: &Selection, flag: &str| {
            flags.extend((!given.is_empty()).then(|| flag.to_owned()));
        };
        add_if(&consent.prune, "--prune");
        add_if(&consent.delete_data, "--delete-data");
        flags.extend(consent.replace.iter().map(|it| format!("--replace {}", quoted(it))));
        flags.extend(plan.to_accept().into_iter().map(str::to_owned));
        let releases = |flag: &str| held.iter().flat_map(|it| &it.hold).any(|it| it.flag() == flag);
        flags.into_iter().filter(|flag| !releases(flag)).collect()
    }

    /// Replaces advice to pass a flag that one of the plan's requests stands for.
    pub fn reword(&self, finding: &mut Finding, plan: &Plan) {
        let names_flag = |request: &ConsentRequest| {
            request.hold.as_ref().is_some_and(|hold| finding.fix.contains(hold.flag()))
        };
        if self.not_granted(plan).iter().any(names_flag) {
            "give your consent when you start the run, or leave it as it is"
                .clone_into(&mut finding.fix);
        }
    }

    fn not_granted(&self, plan: &Plan) -> Vec<ConsentRequest> {
        let mut all = Vec::new();
        for entry in &plan.entries {
            all.extend(entry.holds.iter().map(|it| ConsentRequest::of(entry, Some(it.clone()))));
            // A hold's request shows the risks too.
            if entry.holds.is_empty() && entry.is_work() && !entry.to_accept.is_empty() {
                all.push(ConsentRequest::of(entry, None));
            }
        }
        all.extend(plan.record.iter().filter(|it| it.is_held).map(ConsentRequest::to_prune));
        all.retain(|request| !self.is_granted(request));
        all
    }

    fn is_granted(&self, request: &ConsentRequest) -> bool {
        let earlier = || {
            self.granted.iter().filter(|it| {
                (&it.address, it.kind, &it.id) == (&request.address, request.kind, &request.id)
            })
        };
        match &request.hold {
            Some(hold) => earlier().flat_map(|it| &it.hold).any(|it| it.flag() == hold.flag()),
            // By kind, since a message can quote an error that differs from one plan to the next.
            None => (request.risks.iter().filter(|risk| risk.kind.needs_consent()))
                .all(|risk| earlier().flat_map(|it| &it.risks).any(|it| it.kind == risk.kind)),
        }
    }
}
