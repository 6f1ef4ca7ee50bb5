//! Asks IAM whether the caller may make every call of the run.

use std::collections::BTreeMap;

use futures::future::try_join_all;

use crate::engine::{Fault, Finding};
use crate::providers::aws::Aws;
use crate::providers::aws::iam::caller::{self, Verdict};
use crate::targets::aws::permissions::PolicyStatement;

/// `principal` is the caller's IAM ARN, if that has been looked up already.
pub async fn check(
    aws: &Aws,
    principal: Option<String>,
    needs: Vec<PolicyStatement>,
) -> Vec<Finding> {
    let verdicts = match verdicts(aws, principal, needs).await {
        Ok(verdicts) => verdicts,
        Err(fault) => return vec![Finding::unchecked("your permissions", &fault)],
    };
    let with = |wanted: Verdict| {
        let actions: Vec<&str> = verdicts
            .iter()
            .filter(|(_, it)| **it == wanted)
            .map(|(action, _)| action.as_str())
            .collect();
        (!actions.is_empty()).then(|| actions.join(", "))
    };
    let denied = with(Verdict::Denied).map(|actions| {
        let fix = "grant them; `keelup permissions` prints the whole policy. If IAM's simulator is wrong, pass --skip-check permissions";
        Finding::error(format!("{} lacks permissions: {actions}", aws.caller), fix)
    });
    let doubtful = with(Verdict::Conditional).map(|actions| {
        let message = format!(
            "these permissions depend on IAM conditions that cannot be checked in advance: {actions}"
        );
        Finding::warning(message, "if one is denied, grant it and run the same command")
    });
    denied.into_iter().chain(doubtful).collect()
}

async fn verdicts(
    aws: &Aws,
    principal: Option<String>,
    needs: Vec<PolicyStatement>,
) -> Result<BTreeMap<String, Verdict>, Fault> {
    let principal = match principal {
        Some(principal) => principal,
        None => caller::principal(aws).await?,
    };
    // The simulator does not accept the root user, whom no policy restricts.
    if principal.ends_with(":root") {
        return Ok(BTreeMap::new());
    }
    let mut simulations = Vec::new();
    for PolicyStatement { actions, patterns, .. } in needs {
        // The simulator takes ARNs, not patterns.
        let examples: Vec<String> =
            patterns.iter().filter(|it| *it != "*").map(|it| it.replace('*', "any")).collect();
        let principal = &principal;
        simulations.push(async move {
            caller::simulate(aws, principal, &Vec::from_iter(actions), &examples).await
        });
    }
    Ok(try_join_all(simulations).await?.into_iter().flatten().collect())
}
