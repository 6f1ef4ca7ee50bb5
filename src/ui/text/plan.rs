//! A plan in words.

use super::{
    Subject, Tone, TonedText, answer_lines, record_action, value_change, with_program,
    without_tones,
};
use crate::answers::yaml;
use crate::engine::{
    Action, Cause, ClusterLocation, Entry, FieldChange, Finding, Plan, Risk, Severity, Syntax,
};

/// The preview, without its findings and without a final line break. With `documents` it lists
/// unchanged resources too, and gives all the settings of each.
pub fn plan(plan: &Plan, documents: bool) -> String {
    let mut lines = Vec::from_iter(answer_lines(plan).into_iter().map(|(_, line)| line));
    lines.extend((!lines.is_empty()).then(String::new));
    lines.extend(place(&plan.place));
    if let Some((record, action)) = plan.record.as_ref().zip(record_action(plan)) {
        lines.push(format!("Record   {}, {action}", record.store));
    }
    lines.extend(entry_lines(plan, documents));
    lines.extend([String::new(), counts(plan)]);
    without_tones(lines.into_iter().map(|line| (Tone::Plain, line)).collect())
}

/// Each group, after a blank line.
pub(super) fn entry_lines(plan: &Plan, documents: bool) -> Vec<String> {
    let is_listed = |entry: &Entry| documents || entry.action != Action::Unchanged;
    let listed = plan.entries.iter().filter(|entry| is_listed(entry));
    let width = listed.map(|entry| entry.address.as_str().len()).max().unwrap_or(0).min(48);

    let mut lines = Vec::new();
    for (group, mut entries) in plan.groups() {
        entries.retain(|entry| is_listed(entry));
        if !entries.is_empty() {
            lines.extend([String::new(), group.to_owned()]);
        }
        for entry in entries {
            let (Entry { address, kind, .. }, action) = (entry, verb(entry));
            let id = entry.id.as_ref().map(|id| format!(" {id}")).unwrap_or_default();
            lines.push(format!("  {} {action:7} {address:width$}  {kind}{id}", sign(entry).1));
            let notes = notes(entry).into_iter().map(|(_, note)| note);
            let remarks = entry.fields.0.iter().map(field_change).chain(notes);
            lines.extend(remarks.map(|remark| format!("      {remark}")));
            if documents {
                lines.extend(document(entry).lines().map(|line| format!("      | {line}")));
            }
        }
    }
    lines
}

fn place(place: &ClusterLocation) -> Vec<String> {
    let account = match (&place.account, &place.caller) {
        (Some(account), Some(caller)) => format!("{account}, as {caller}"),
        (Some(account), None) => account.clone(),
        (None, _) => "unverified: the cloud was not contacted, so ids are placeholders".to_owned(),
    };
    let facts = [format!("{} ({})", place.cluster, place.target), account, place.region.clone()];
    let labels = Subject::of(place).labels();
    labels.iter().zip(facts).map(|(label, fact)| format!("{label:<9}{fact}")).collect()
}

/// Each risk of the plan on a line, the most serious first. Empty if there is none.
pub fn risks(plan: &Plan) -> String {
    let mut lines = risk_lines(plan);
    if !lines.is_empty() {
        lines.insert(0, (Tone::Strong, "Risks".to_owned()));
    }
    without_tones(lines)
}

pub(super) fn risk_lines(plan: &Plan) -> Vec<TonedText> {
    // A held-back change does not run, and its risks are shown on its own entry.
    let is_held = |entry: &Entry| {
        entry.serves.is_some() || (entry.action == Action::Delete && !entry.is_work())
    };
    let entries = plan.entries.iter().filter(|entry| !is_held(entry));
    let mut all: Vec<_> =
        entries.flat_map(|entry| entry.risks.iter().map(move |risk| (risk, entry))).collect();
    all.sort_by_key(|(risk, _)| risk.kind);
    let line = |(risk, entry): (&Risk, &Entry)| {
        (tone_of(risk), format!("  {:<10} {}: {}", risk.kind, entry.address, risk.message))
    };
    all.into_iter().map(line).collect()
}

pub(super) fn tone_of(risk: &Risk) -> Tone {
    if risk.kind.needs_consent() { Tone::Bad } else { Tone::Warning }
}

pub(in crate::ui) fn verb(entry: &Entry) -> String {
    if entry.unread { "unknown".to_owned() } else { entry.action.to_string() }
}

pub(in crate::ui) fn sign(entry: &Entry) -> (Tone, &'static str) {
    match entry.action {
        _ if entry.unread => (Tone::Warning, "?"),
        Action::Create => (Tone::Good, "+"),
        Action::Update => (Tone::Warning, "~"),
        Action::Replace => (Tone::Bad, "±"),
        Action::Delete => (Tone::Bad, "-"),
        Action::Wait => (Tone::Warning, "…"),
        Action::Keep => (Tone::Muted, "*"),
        Action::Unchanged => (Tone::Muted, "="),
    }
}

/// How many resources get each action, as a sentence.
pub(in crate::ui) fn counts(plan: &Plan) -> String {
    let wording = |entry: &Entry| match entry.action {
        _ if entry.unread => (8, "unknown"),
        _ if entry.requires.is_some() => (4, "held back"),
        Action::Create => (0, "to create"),
        Action::Update => (1, "to update"),
        Action::Replace => (2, "to replace"),
        Action::Delete => (3, "to delete"),
        Action::Wait => (5, "to wait for"),
        Action::Keep => (6, "kept"),
        Action::Unchanged => (7, "unchanged"),
    };
    let mut tally = std::collections::BTreeMap::new();
    // Counted in a new cluster's plan, the account's own settings would read as a takeover.
    let is_new = plan.entries.iter().all(|it| it.is_prerequisite || it.action == Action::Create);
    let is_met = |it: &&Entry| it.is_prerequisite && it.action == Action::Unchanged;
    for entry in plan.entries.iter().filter(|it| !(is_new && is_met(it))) {
        *tally.entry(wording(entry)).or_insert(0_usize) += 1;
    }
    let parts: Vec<String> = tally.iter().map(|((_, words), n)| format!("{n} {words}")).collect();
    let differs = plan.changes().chain(plan.unknown()).next().is_some();
    match (differs || plan.entries.iter().any(Entry::is_work), parts.join(", ")) {
        (true, parts) => format!("{parts}."),
        (false, parts) if plan.has_work() && parts.is_empty() => "Only the record is left.".into(),
        (false, parts) if plan.has_work() => format!("{parts}. Only the record changes."),
        // An error follows, so "Nothing to do" would mislead.
        (false, parts) if plan.is_blocked() && parts.is_empty() => "0 resources.".to_owned(),
        (false, parts) if plan.is_blocked() => format!("{parts}."),
        (false, parts) if parts.is_empty() => "Nothing to do.".to_owned(),
        (false, parts) => format!("Nothing to do: {parts}."),
    }
}

/// What there is to say about an entry beyond its action and its changed fields.
pub(in crate::ui) fn notes(entry: &Entry) -> Vec<TonedText> {
    let mut remarks =
        Vec::from_iter(entry.note.iter().map(|it| (Tone::Plain, format!("note: {it}"))));
    remarks
        .extend(entry.risks.iter().map(|it| (tone_of(it), format!("{}: {}", it.kind, it.message))));
    if let Some(deletion) = &entry.serves {
        remarks.push((Tone::Plain, format!("note: it only prepares the deletion of {deletion}")));
    }
    if let Some(flag) = &entry.requires {
        remarks.push((Tone::Warning, format!("held back: requires {flag}")));
    }
    remarks
}

pub(super) fn field_change(change: &FieldChange) -> String {
    let text = format!("{}: {}", change.field, value_change(&change.old, &change.new));
    if change.forces_replacement { format!("{text} (forces replacement)") } else { text }
}

/// All of a resource's settings, in the syntax that its own documentation uses.
pub(in crate::ui) fn document(entry: &Entry) -> String {
    let json = || format!("{:#}", entry.document);
    match entry.syntax {
        _ if entry.document.is_null() => String::new(),
        Syntax::Json => json(),
        Syntax::Yaml => yaml::to_string(&entry.document).unwrap_or_else(|_| json()),
    }
}

/// The finding and its fix, without a final line break.
pub fn finding(finding: &Finding) -> String {
    without_tones(finding_lines(finding))
}

pub(in crate::ui) fn finding_lines(finding: &Finding) -> Vec<TonedText> {
    let (tone, severity) = match finding.severity {
        Severity::Error => (Tone::Bad, "error"),
        Severity::Warning => (Tone::Warning, "warning"),
    };
    let key = match &finding.cause {
        Cause::Answer { key } => format!("{key}: "),
        Cause::Usage | Cause::Account => String::new(),
    };
    vec![
        (tone, format!("{severity}: {key}{}", with_program(&finding.message))),
        (Tone::Plain, format!("  fix: {}", with_program(&finding.fix))),
    ]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ui::samples;

    #[test]
    fn changes_are_grouped_with_their_fields() {
        insta::assert_snapshot!(plan(&samples::update_plan(), false));
    }

    #[test]
    fn an_offline_plan_says_so_and_can_give_documents() {
        insta::assert_snapshot!(plan(&samples::offline_plan(), true));
    }

    #[test]
    fn a_finding_names_its_key_and_fix() {
        let found = Finding::error("is not offered\x1b[0m", "use 1.36").about("target.eks.version");
        let expected = "error: target.eks.version: is not offered\\u{1b}[0m\n  fix: use 1.36";
        assert_eq!(finding(&found), expected);
    }
}
