//! What can be shown from the answers alone.

use serde_json::Value;

use crate::addons::{ManifestFiles, checks};
use crate::answers::{Answers, Problem, calendar};
use crate::engine::{Finding, Plan, Purpose};
use crate::providers::kubernetes::{Certificate, Object};
use crate::targets::offline;

/// The plan for an empty account, with placeholders for what only the cloud knows.
pub fn preview_offline(answers: &Answers) -> Plan {
    let (place, blueprint) = offline(answers);
    let entries = blueprint.entries_unobserved();
    let mut findings = [manifest_problems(answers), checks::offline(answers, &entries)].concat();
    findings.extend(blueprint.repeated_addresses());
    let refusal = |it: Problem| Finding::error(it.message, it.fix).about(it.key.to_string());
    findings.extend(calendar::ended_versions(answers).into_iter().map(refusal));
    Plan {
        purpose: Purpose::Apply,
        place,
        entries,
        findings,
        record: super::record::offline(answers),
    }
}

/// The Kubernetes objects, in an order in which they can be applied.
pub fn manifests(answers: &Answers) -> Vec<Value> {
    let (_, blueprint) = offline(answers);
    [blueprint.documents::<Object>(), blueprint.documents::<Certificate>()].concat()
}

/// What is wrong with the files under `manifests`.
pub fn manifest_problems(answers: &Answers) -> Vec<Finding> {
    ManifestFiles::read(answers).problems
}
