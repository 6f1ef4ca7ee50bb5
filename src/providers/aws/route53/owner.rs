//! The owner id with which the cluster's external-dns marks its records.
//!
//! It is kept in a tag on something that every cluster has, that is made before the cluster, and
//! that is deleted after the records. A cluster without the tag is from before ids were unique.

use crate::engine::{Fault, Kind};
use crate::providers::aws::iam::Role;
use crate::providers::aws::{Aws, Tags, secrets};

pub const TAG: &str = "keelup:dns-owner";
/// The addresses of what has the tag: EKS's cluster role, ROSA's record, and external-dns's role.
pub const BEARERS: [&str; 3] = ["cluster.role", "cluster.record", "dns.role"];

/// None if there is no cluster yet.
pub(super) async fn in_force(aws: &Aws) -> Result<Option<String>, Fault> {
    let cluster_id = &aws.cluster_id;
    let earlier =
        || cluster_id.record_owner.clone().unwrap_or_else(|| cluster_id.former_record_owner());
    Ok(bearers_tags(aws).await?.map(|tags| tags.get(TAG).map_or_else(earlier, str::to_owned)))
}

/// The id whose records go with the cluster. None if those could as well be a namesake's.
pub(super) async fn claimed(aws: &Aws) -> Result<Option<String>, Fault> {
    let owner = in_force(aws).await?;
    if owner != Some(aws.cluster_id.former_record_owner()) {
        return Ok(owner);
    }
    // Namesakes of two targets had the same id, and only one of them can have this role.
    let role = Role::get(aws, &format!("{}external-dns", aws.cluster_id.role_prefix())).await?;
    let theirs = role.filter(|it| it.is_foreign());
    let is_shared = |id: &String| {
        theirs.as_ref().is_some_and(|it| it.spec.tags.get(TAG).is_none_or(|it| it == id))
    };
    Ok(owner.filter(|id| !is_shared(id)))
}

async fn bearers_tags(aws: &Aws) -> Result<Option<Tags>, Fault> {
    Ok(if aws.cluster_id.is_rosa() {
        let record = secrets::describe(aws, &aws.cluster_id.secret_name()).await?;
        record.filter(|it| !it.is_foreign()).map(|it| it.spec.managed)
    } else {
        let role = Role::get(aws, &format!("{}cluster", aws.cluster_id.role_prefix())).await?;
        role.filter(|it| !it.is_foreign()).map(|it| it.spec.tags)
    })
}
