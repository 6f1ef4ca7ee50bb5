//! The rules of workload identities.

use std::collections::HashMap;

use serde_json::Value;

use crate::answers::problem::Report;
use crate::answers::{Answers, KeyPath, Target};

/// IAM's limit for all of a role's inline policies, not counting white space.
const LONGEST_POLICY: usize = 10_240;

pub(super) fn check(answers: &Answers, report: &mut Report) {
    let mut accounts = HashMap::new();
    for (name, workload) in &answers.workload_identities {
        let path = KeyPath::dotted("workload_identities").child(name);
        if let Some(first) = accounts.insert((&workload.namespace, &workload.service_account), name)
        {
            let message =
                format!("is also the account of {first}, and an account has one identity");
            report.error(&path.child("service_account"), message, "merge the two entries");
        }
        let document = workload.policy_document.as_ref().map(|it| it.document());
        if workload.policies.is_empty() && document.is_none() && workload.roles.is_empty() {
            let is_on_azure = matches!(answers.target, Target::Aks(_));
            let fix = if is_on_azure {
                "give it `roles`"
            } else {
                "give it `policies` or a `policy_document`"
            };
            report.error(&path, "has no permissions", fix);
        }
        if let Some((message, fix)) = document.as_ref().and_then(policy_problem) {
            report.error(&path.child("policy_document"), message, fix);
        }
        for (role, _) in workload.roles.iter().filter(|(_, scopes)| scopes.is_empty()) {
            report.error(
                &path.child("roles").child(role),
                "has no scope",
                "list where the role applies",
            );
        }
    }
}

/// IAM would refuse these only after the role has been created.
fn policy_problem(document: &Value) -> Option<(&'static str, &'static str)> {
    let given = &document["Statement"];
    let statements = given.as_array().map_or(std::slice::from_ref(given), Vec::as_slice);
    let is_whole = |it: &Value| {
        let has_either = |key: &str| !it[key].is_null() || !it[format!("Not{key}")].is_null();
        (it["Effect"] == "Allow" || it["Effect"] == "Deny")
            && has_either("Action")
            && has_either("Resource")
    };
    if statements.is_empty() || !statements.iter().all(is_whole) {
        Some((
            "is not an IAM policy",
            "give a `Statement` list, with `Effect`, `Action` and `Resource` in each item",
        ))
    } else if statements.iter().any(|it| !it["Principal"].is_null()) {
        Some(("has a `Principal`, which a role's policy cannot have", "remove it"))
    } else {
        let is_too_long = document.to_string().len() > LONGEST_POLICY;
        is_too_long.then_some((
            "is longer than IAM allows",
            "create a managed policy, and list it under `policies`",
        ))
    }
}
