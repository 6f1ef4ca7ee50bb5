//! The IAM actions that the resource kinds declare, and the policy that allows them.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Debug;

use serde_json::{Value, json};

use crate::engine::{Blueprint, Catalog};

/// Actions that have to be allowed on the same resources.
pub struct PolicyStatement {
    name: String,
    pub actions: BTreeSet<&'static str>,
    pub patterns: Vec<String>,
}

impl PolicyStatement {
    /// One statement per resource scope. The scope's variant name is the statement's Sid.
    pub fn by_scope<ResourceScope: Debug + Ord>(
        actions: impl IntoIterator<Item = &'static str>,
        scope_of: impl Fn(&str) -> ResourceScope,
        patterns_of: impl Fn(ResourceScope) -> Vec<String>,
    ) -> Vec<Self> {
        let mut groups = BTreeMap::<ResourceScope, BTreeSet<&str>>::new();
        for action in actions {
            groups.entry(scope_of(action)).or_default().insert(action);
        }
        let need = |(scope, actions)| Self {
            name: format!("{scope:?}"),
            actions,
            patterns: patterns_of(scope),
        };
        groups.into_iter().map(need).collect()
    }
}

/// IAM's size limit for a managed policy, not counting white space.
const LONGEST_POLICY: usize = 6144;
/// Wildcards that replace individual read actions when the policy would otherwise be too long.
const BROAD_READS: [&str; 4] =
    ["ec2:Describe*", "eks:Describe*", "eks:List*", "elasticloadbalancing:Describe*"];

pub fn policy_allowing(needs: &[PolicyStatement]) -> Value {
    let policy = |wildcards: &[&'static str]| {
        let widened = |action: &&'static str| {
            *wildcards
                .iter()
                .find(|it| action.starts_with(it.trim_end_matches('*')))
                .unwrap_or(action)
        };
        let statement = |PolicyStatement { name, actions, patterns }: &PolicyStatement| {
            let actions = BTreeSet::from_iter(actions.iter().map(widened));
            json!({ "Sid": name, "Effect": "Allow", "Action": actions, "Resource": patterns })
        };
        json!({ "Version": "2012-10-17", "Statement": Vec::from_iter(needs.iter().map(statement)) })
    };
    Some(policy(&[]))
        .filter(|it| it.to_string().len() <= LONGEST_POLICY)
        .unwrap_or_else(|| policy(&BROAD_READS))
}

/// Every action needed to create, update and destroy the blueprint's resources.
pub fn declared_actions(catalog: &Catalog, blueprint: &Blueprint) -> Vec<&'static str> {
    // Every run lists every kind, in case earlier answers created one.
    let reads = catalog.kinds().flat_map(|kind| kind.permissions.read);
    let writes = blueprint
        .kinds()
        .map(|kind| kind.permissions)
        .flat_map(|rights| [rights.create, rights.update, rights.delete]);
    let sweeps = catalog.leftover_kinds().flat_map(|kind| kind.permissions.delete);
    reads.chain(writes.flatten()).chain(sweeps).copied().collect()
}

pub fn is_read(action: &str) -> bool {
    let name = action.split_once(':').unwrap_or_default().1;
    ["Describe", "Get", "List", "Simulate"].iter().any(|verb| name.starts_with(verb))
}
