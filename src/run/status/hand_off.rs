//! The status checks of sign-in and of the Git repository.

use std::collections::BTreeSet;

use anyhow::Result;
use futures::future::join_all;
use serde_json::Value;

use super::{StatusContext, Verdict};
use crate::addons::gitops::{KUSTOMIZATION, REPOSITORY};
use crate::addons::issuer;
use crate::engine::{Action, Entry};
use crate::providers::kubernetes::{Condition, is_object, qualified_id};
use crate::providers::openid::IssuerProblem;

const APPLY: &str = "run `keelup apply`";

/// The role that `entry` binds, if it is a role binding.
fn role_of(entry: &Entry) -> Option<&str> {
    entry.document["roleRef"]["name"].as_str().filter(|_| is_object(entry))
}

impl StatusContext<'_> {
    pub(super) async fn sign_in(&self) -> Result<Verdict> {
        let is_wanted = |it: &&Entry| {
            it.address.group() == "sign-in"
                && !it.unread
                && !matches!(it.action, Action::Delete | Action::Keep)
        };
        let wanted = Vec::from_iter(self.entries.iter().filter(is_wanted));
        let is_needed = |it: &Entry| {
            role_of(it).is_some() || issuer::TOKEN_ISSUERS.contains(&it.address.as_str())
        };
        if let Some(entry) = wanted.iter().find(|it| is_needed(it) && it.action.is_change()) {
            return Ok(Verdict::broken(
                format!("{} is missing, or differs from the answers", entry.address),
                APPLY,
            ));
        }
        let mut doubt = None;
        let issuers = Vec::from_iter(issuer::all(self.answers).map(|(_, openid)| openid));
        let problems = join_all(Vec::from_iter(issuers.iter().copied().map(issuer::problem))).await;
        for (openid, problem) in issuers.into_iter().zip(problems) {
            let Some(problem) = problem else { continue };
            let detail = format!("{} {problem}", openid.issuer);
            match problem {
                IssuerProblem::Unreachable(_) => doubt = Some(detail),
                _ => return Ok(Verdict::broken(detail, problem.fix())),
            }
        }
        let bindings = Vec::from_iter(wanted.into_iter().filter_map(role_of));
        for role in BTreeSet::from_iter(bindings.iter().copied()) {
            if self.cluster.read(&format!("ClusterRole/{role}")).await?.is_none() {
                return Ok(Verdict::broken(
                    format!("a group is bound to {role}, which does not exist"),
                    "create that ClusterRole, or choose another",
                ));
            }
        }
        Ok(match (doubt, bindings.len()) {
            (Some(doubt), _) => Verdict::doubtful(doubt),
            (None, 0) if self.answers.token_issuer().is_some() => {
                Verdict::doubtful("people can sign in, but the answers give no group a role")
            }
            (None, 1) => Verdict::ok("1 role binding is in place"),
            (None, count) => Verdict::ok(format!("{count} role bindings are in place")),
        })
    }

    pub(super) async fn gitops(&self) -> Result<Verdict> {
        let mut last = Value::Null;
        for address in [REPOSITORY, KUSTOMIZATION] {
            let entry = self.entries.iter().find(|it| it.address.as_str() == address);
            let id = entry.map(|it| qualified_id(&it.document)).unwrap_or_default();
            let Some(object) = self.cluster.read(&id).await? else {
                return Ok(Verdict::broken(format!("{address} is missing"), APPLY));
            };
            if let Some(verdict) = trouble(&object) {
                return Ok(verdict);
            }
            last = object;
        }
        Ok(Verdict::ok(format!(
            "synced {}",
            last["status"]["lastAppliedRevision"].as_str().unwrap_or_default()
        )))
    }
}

fn trouble(object: &Value) -> Option<Verdict> {
    let [kind, namespace] = [&object["kind"], &object["metadata"]["namespace"]]
        .map(|it| it.as_str().unwrap_or_default());
    let fix = format!("see `kubectl describe {} -n {namespace}`", kind.to_lowercase());
    // A condition from before the last change says nothing about that change.
    let is_current = object["status"]["observedGeneration"] == object["metadata"]["generation"];
    match Condition::of(object, "Ready") {
        _ if object["spec"]["suspend"] == true => {
            Some(Verdict::doubtful(format!("the {kind} is suspended")))
        }
        Some(ready) if !ready.holds => {
            Some(Verdict::broken(format!("{kind}: {}", ready.message), fix))
        }
        Some(_) if is_current => None,
        _ => Some(Verdict::broken(format!("Flux has not reported on the {kind} yet"), fix)),
    }
}
