//! The IAM principals that have access to the cluster.

use futures::future::join_all;

use super::{Found, Principals};
use crate::engine::{Finding, Inventory};
use crate::providers::aws::Aws;
use crate::providers::aws::eks::AccessEntry;
use crate::providers::aws::iam::caller;
use crate::targets::aws::preflight::permissions::may_only_read;
use crate::targets::eks::{EksTarget, addresses};

pub(super) async fn discover(
    target: &EksTarget,
    inventory: &Inventory,
    has_creator: bool,
) -> Found<Principals> {
    let (aws, eks) = (&*target.aws, &target.eks);
    let admins = eks
        .admins
        .iter()
        .enumerate()
        .map(|(index, arn)| with_path(aws, format!("admins.{index}"), arn));
    let limited = eks
        .access
        .iter()
        .map(|(name, it)| with_path(aws, format!("access.{name}.principal"), &it.principal));
    let (caller, admins, limited) = tokio::join!(
        caller::principal(aws),
        join_all(Vec::from_iter(admins)),
        join_all(Vec::from_iter(limited))
    );
    let (admins, about_admins): (Vec<String>, Vec<Option<Finding>>) = admins.into_iter().unzip();
    let (limited, about_limited): (Vec<String>, Vec<Option<Finding>>) = limited.into_iter().unzip();
    let creator = match (inventory.at::<AccessEntry>(addresses::CREATOR), &caller) {
        _ if !has_creator => None,
        (Some(entry), _) => Some(entry.id),
        (None, Ok(caller))
            if inventory.at::<AccessEntry>(&addresses::access_entry(caller)).is_some() =>
        {
            None
        }
        // Someone else will apply a read-only caller's plan, and the cluster has its admins.
        (None, Ok(caller))
            if !inventory.all::<AccessEntry>().is_empty() && may_only_read(aws, caller).await =>
        {
            None
        }
        (None, Ok(caller)) => Some(caller.clone()),
        (None, Err(fault)) => return Found::missing("your own IAM role", fault),
    };
    Found::new(
        Principals { caller: caller.ok(), creator, admins, limited },
        about_admins.into_iter().chain(about_limited).flatten().collect(),
    )
}

/// The console and STS both show role ARNs without their path, but EKS requires the path.
async fn with_path(aws: &Aws, key: String, arn: &str) -> (String, Option<Finding>) {
    let role = arn
        .split_once(&format!("::{}:role/", aws.account))
        .and_then(|(_, rest)| rest.rsplit('/').next());
    let Some(name) = role else { return (arn.to_owned(), None) };
    match caller::role_arn(aws, name).await {
        Ok(Some(full)) => (full, None),
        Ok(None) => {
            let finding = Finding::error(
                format!("names the role {name}, which does not exist"),
                "check the name",
            );
            (arn.to_owned(), Some(finding.about(format!("target.eks.{key}"))))
        }
        Err(fault) => {
            (arn.to_owned(), Some(Finding::unchecked(&format!("the role {name}"), &fault)))
        }
    }
}
