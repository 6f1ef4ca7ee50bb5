//! The access entries of the IAM principals.

use std::collections::{BTreeMap, BTreeSet};

use super::Builder;
use crate::answers::AccessRole;
use crate::engine::Handle;
use crate::providers::aws::eks::{AccessEntry, Cluster};
use crate::targets::eks::addresses;
use crate::targets::eks::facts::Principals;

impl Builder<'_> {
    /// Returns those of the administrators.
    pub(super) fn access_entries(&mut self, cluster: &Handle<Cluster>) -> Vec<Handle<AccessEntry>> {
        let Principals { creator, admins, limited, .. } = &self.facts.principals;
        let partition = self.facts.partition.name;
        let arn = |policy: &str| format!("arn:{partition}:eks::aws:cluster-access-policy/{policy}");
        // A principal can have only one entry, and a policy only one scope. None is the whole cluster.
        let mut scopes = BTreeMap::<&String, BTreeMap<String, Option<BTreeSet<String>>>>::new();
        for (principal, access) in limited.iter().zip(self.eks.access.values()) {
            let policy = arn(match access.role {
                AccessRole::View => AccessEntry::VIEW,
                AccessRole::Edit => AccessEntry::EDIT,
                AccessRole::Admin => AccessEntry::ADMIN,
            });
            let scope =
                scopes.entry(principal).or_default().entry(policy).or_insert(Some(BTreeSet::new()));
            match scope {
                Some(namespaces) if !access.namespaces.is_empty() => {
                    namespaces.extend(access.namespaces.clone())
                }
                _ => *scope = None,
            }
        }
        let admins = BTreeSet::from_iter(admins.iter().chain(creator));
        scopes.extend(
            admins.iter().map(|it| (*it, [(arn(AccessEntry::CLUSTER_ADMIN), None)].into())),
        );

        let mut of_admins = Vec::new();
        for (principal, scopes) in scopes {
            let is_creator = creator.as_ref() == Some(principal);
            let address = if is_creator {
                addresses::CREATOR.to_owned()
            } else {
                addresses::access_entry(principal)
            };
            let entry = |tags| AccessEntry {
                principal: principal.clone(),
                cluster_wide_policies: scopes
                    .iter()
                    .filter(|it| it.1.is_none())
                    .map(|it| it.0.clone())
                    .collect(),
                namespaced_policies: scopes
                    .iter()
                    .filter_map(|it| Some((it.0.clone(), it.1.clone()?)))
                    .collect(),
                tags,
            };
            let entry = self.aws.add(&address, entry).inside(cluster).handle();
            of_admins.extend(admins.contains(principal).then_some(entry));
        }
        of_admins
    }
}
