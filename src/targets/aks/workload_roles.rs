//! Looks up the roles that the answers give to workload identities.

use std::collections::BTreeMap;

use super::AksTarget;
use crate::answers::Workload;
use crate::engine::{Fault, Finding};
use crate::providers::azure::scopes::{self, RoleDefinition};
use crate::providers::azure::{Azure, Role, is_under};

/// By the role and the scope, both as the answers spell them.
pub(super) type WorkloadRoles = BTreeMap<(String, String), Role>;

/// Each role of a workload, with each of its scopes.
pub(super) fn assignments(workload: &Workload) -> Vec<(String, String)> {
    let mut all = Vec::new();
    for (role, scopes) in &workload.roles {
        all.extend(scopes.iter().map(|scope| (role.clone(), scope.clone())));
    }
    all
}

pub(super) fn answer_key(workload: &str) -> String {
    format!("workload_identities.{workload}.roles")
}

pub(super) async fn discover(target: &AksTarget) -> (WorkloadRoles, Vec<Finding>) {
    let mut finder = RoleFinder { azure: &target.azure, by_scope: BTreeMap::new() };
    let (mut roles, mut findings) = (WorkloadRoles::new(), Vec::new());
    for (key, workload) in &target.answers.workload_identities {
        for (name, scope) in assignments(workload) {
            let problem = match finder.find(&name, &scope).await {
                Ok(Some(role)) => {
                    roles.insert((name, scope), role);
                    continue;
                }
                Ok(None) => Finding::error(
                    format!("names {name}, which is not a role that can be assigned on {scope}"),
                    finder.advice(&name),
                ),
                Err(fault) => Finding::error(
                    format!("names {name}, which could not be looked up on {scope}: {fault}"),
                    fault.remedy(),
                ),
            };
            findings.push(problem.about(answer_key(key)));
        }
    }
    (roles, findings)
}

/// Reads each scope's roles once, since Azure has hundreds.
struct RoleFinder<'a> {
    azure: &'a Azure,
    by_scope: BTreeMap<String, Vec<RoleDefinition>>,
}

impl RoleFinder<'_> {
    async fn find(&mut self, name: &str, scope: &str) -> Result<Option<Role>, Fault> {
        // The subscription comes first, since the scope may be something that this run creates.
        let subscription = self.azure.path("");
        let is_local = is_under(scope, &subscription);
        let usual = self.assignable_on(&subscription).await?;
        if let Some(found) =
            usual.iter().find(|it| it.is_called(name) && (is_local || it.is_built_in))
        {
            return Ok(Some(found.role()));
        }
        let nearby = self.assignable_on(scope).await?;
        Ok(nearby.iter().find(|it| it.is_called(name)).map(RoleDefinition::role))
    }

    async fn assignable_on(&mut self, scope: &str) -> Result<&[RoleDefinition], Fault> {
        let key = scope.to_lowercase();
        if !self.by_scope.contains_key(&key) {
            let all = scopes::assignable_roles(self.azure, scope).await?;
            self.by_scope.insert(key.clone(), all);
        }
        Ok(self.by_scope.get(&key).map(Vec::as_slice).unwrap_or_default())
    }

    fn advice(&self, name: &str) -> String {
        let distance =
            |other: &str| strsim::levenshtein(&other.to_lowercase(), &name.to_lowercase());
        let known = self.by_scope.values().flatten().map(|it| it.name.as_str());
        match known.min_by_key(|it| distance(it)) {
            Some(near) if (1..=name.len() / 3).contains(&distance(near)) => {
                format!("did you mean {near}?")
            }
            _ => "check the scope; `az role definition list --scope` lists its roles".to_owned(),
        }
    }
}
