//! Checks the scopes of the workloads' roles: that each exists, and that the caller may assign
//! roles on it.

use std::collections::BTreeSet;

use super::PreflightContext;
use crate::engine::{Action, Entry, FaultClass, Finding, Kind};
use crate::providers::azure::discovery::EffectivePermissions;
use crate::providers::azure::{
    CLUSTER_ADDRESS, RoleAssignment, WorkloadRole, is_under, same, scopes, text,
};
use crate::targets::aks::workload_roles::answer_key;

fn scope_of(entry: &Entry) -> &str {
    text(&entry.document, "/scope")
}

pub(super) async fn check_scopes(context: PreflightContext<'_>) -> Vec<Finding> {
    let mut new = BTreeSet::new();
    for entry in context.changes.new_ones::<WorkloadRole>() {
        let workload = entry.address.as_str().split('.').nth(1).unwrap_or_default();
        new.insert((workload, scope_of(entry)));
    }
    new.retain(|it| !is_created_first(context, it.1));
    let mut findings = Vec::new();
    for (workload, scope) in new {
        findings.push(match scopes::exists(&context.target.azure, scope).await {
            Ok(true) => continue,
            Ok(false) => Finding::error(
                format!("has the scope {scope}, which does not exist"),
                "correct the id, or create what it names first",
            )
            .about(answer_key(workload)),
            Err(fault) if fault.class == FaultClass::Denied => {
                Finding::error(format!("could not read {scope}: {fault}"), fault.remedy())
                    .about_caller()
            }
            Err(fault) => Finding::unchecked(&format!("that {scope} exists"), &fault),
        });
    }
    findings
}

fn is_created_first(context: PreflightContext<'_>, scope: &str) -> bool {
    let is_it = |it: &Entry| it.action == Action::Create && same(text(&it.document, "/id"), scope);
    let is_for_nodes = is_under(scope, &context.target.names().node_group());
    context.changes.entries.iter().any(is_it) || is_for_nodes && context.is_new(CLUSTER_ADDRESS)
}

pub(super) async fn check_rights(context: PreflightContext<'_>) -> Vec<Finding> {
    let (rights, mut needs) = (RoleAssignment::INFO.permissions, BTreeSet::new());
    for entry in &context.changes.entries {
        let actions = match entry.action {
            _ if entry.kind != WorkloadRole::INFO.id || !entry.is_work() => continue,
            Action::Create => rights.create.to_vec(),
            Action::Replace => [rights.delete, rights.create].concat(),
            Action::Delete => rights.delete.to_vec(),
            _ => continue,
        };
        needs.insert((scope_of(entry), actions));
    }
    let mut findings = Vec::new();
    for (scope, mut actions) in needs {
        match EffectivePermissions::at(&context.target.azure, scope).await {
            Ok(Some(allowed)) => actions.retain(|action| !allowed.allow(action)),
            // It is yet to be created, or is reported as missing.
            Ok(None) => continue,
            Err(fault) => {
                findings.push(Finding::unchecked(&format!("your permissions on {scope}"), &fault));
                continue;
            }
        }
        if !actions.is_empty() {
            let message = format!("your roles on {scope} do not allow {}", actions.join(", "));
            let fix = "ask for Role Based Access Control Administrator on that scope";
            findings.push(Finding::error(message, fix).about_caller());
        }
    }
    findings
}
