//! The RBAC permissions needed to install the add-ons, as a ClusterRole and as a check.

use std::collections::BTreeSet;

use futures::future::try_join_all;
use serde_json::{Value, json};

use super::offline;
use crate::answers::{Answers, Existing};
use crate::engine::{Action, ChangeSet, Entry, Finding};
use crate::providers::kubernetes::types::{CLUSTER_ROLE, CONFIG_MAP, LEASE, ROLE, SECRET};
use crate::providers::kubernetes::{AccessCheck, Kubernetes, Object, Type, is_object};
use crate::targets::permissions::{APPLY_AS_ANOTHER, Rights, read_rules, release_types, rules};

/// Without these verbs, users can grant only the permissions that they have themselves.
const TO_GRANT: [&str; 2] = ["bind", "escalate"];

pub(in crate::targets) fn role(answers: &Answers, existing: &Existing, rights: Rights) -> Value {
    let (ending, further) = match rights {
        Rights::Full => ("", write_rules(answers, existing)),
        Rights::ReadOnly => (":reader", Vec::new()),
    };
    json!({
        "apiVersion": "rbac.authorization.k8s.io/v1",
        "kind": "ClusterRole",
        "metadata": { "name": format!("keelup:{}{ending}", answers.name) },
        "rules": ([read_rules(answers), further].concat()),
    })
}

/// What only a run that writes needs, which includes reading Secrets.
fn write_rules(answers: &Answers, existing: &Existing) -> Vec<Value> {
    let objects = offline(answers, existing).1.documents::<Object>();
    let mut written: BTreeSet<Type<'_>> = objects.iter().filter_map(Type::of_manifest).collect();
    written.extend(release_types(answers));
    // A namespace is deleted only after checking that it holds no unmanaged object of any kind.
    let makes_namespace = written.iter().any(|it| it.kind == "Namespace");
    let contents = makes_namespace
        .then(|| json!({ "apiGroups": ["*"], "resources": ["*"], "verbs": ["list"] }));
    let granted = written.iter().copied().filter(|it| [CLUSTER_ROLE, ROLE].contains(it));
    let record = [LEASE, CONFIG_MAP].into_iter().filter(|_| answers.record.enabled);
    [
        rules([SECRET], &["get", "list"]),
        rules(written.iter().copied(), &["create", "patch", "delete"]),
        rules(record, &["create", "update", "delete"]),
        rules(granted, &TO_GRANT),
        Vec::from_iter(contents),
    ]
    .concat()
}

pub(super) async fn check(cluster: &Kubernetes, changes: &ChangeSet) -> Vec<Finding> {
    let work = changes.entries.iter().filter(|entry| is_object(entry) && entry.is_work());
    let access_checks: BTreeSet<AccessCheck<'_>> = work.flat_map(access_checks).collect();
    let verdicts = match try_join_all(access_checks.iter().map(|it| cluster.allows(it))).await {
        Ok(verdicts) => verdicts,
        Err(fault) => return vec![Finding::unchecked("your permissions", &fault)],
    };
    let is_read_only = !verdicts.contains(&true);
    let refused =
        access_checks.iter().zip(verdicts).filter(|(_, is_allowed)| !is_allowed).map(|it| it.0);
    let (doubtful, lacking): (Vec<_>, Vec<_>) = refused.partition(|it| TO_GRANT.contains(&it.verb));
    let fix = "`keelup permissions` prints a ClusterRole with all the required permissions";
    let listed = |access_checks: Vec<&AccessCheck<'_>>| {
        let names: BTreeSet<String> =
            access_checks.iter().map(|it| format!("{} {}", it.verb, it.on.plural())).collect();
        (!names.is_empty()).then(|| Vec::from_iter(names).join(", "))
    };
    let error = listed(lacking).map(|it| {
        let message = format!("this context may not {it}");
        match is_read_only {
            true => Finding::error(message, APPLY_AS_ANOTHER).about_read_only_caller(),
            false => Finding::error(message, fix),
        }
    });
    let warning = listed(doubtful).filter(|_| !is_read_only).map(|it| {
        Finding::warning(
            format!(
                "this context may not {it}, so it can grant only the permissions that it has itself"
            ),
            fix,
        )
    });
    error.into_iter().chain(warning).collect()
}

fn access_checks(entry: &Entry) -> Vec<AccessCheck<'_>> {
    let Some(on) = Type::of_manifest(&entry.document) else { return Vec::new() };
    let mut verbs = match entry.action {
        Action::Create => vec!["create", "patch"],
        Action::Update => vec!["patch"],
        Action::Replace => vec!["create", "patch", "delete"],
        Action::Delete => vec!["delete"],
        Action::Wait | Action::Keep | Action::Unchanged => Vec::new(),
    };
    if verbs.contains(&"patch") && [CLUSTER_ROLE, ROLE].contains(&on) {
        verbs.extend(TO_GRANT);
    }
    let namespace = entry.document["metadata"]["namespace"].as_str().map(str::to_owned);
    verbs.into_iter().map(|verb| AccessCheck { verb, on, namespace: namespace.clone() }).collect()
}
