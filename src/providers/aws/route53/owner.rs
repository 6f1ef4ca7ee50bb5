//! The TXT owner id of the cluster's external-dns.
//!
//! It is stored in a tag on a resource that every cluster has, that is created before the cluster,
//! and that is deleted after the records. A cluster without the tag predates unique ids.

use crate::engine::{Fault, Kind};
use crate::providers::aws::iam::Role;
use crate::providers::aws::{Aws, Tags, secrets};

pub const TAG: &str = "keelup:dns-owner";
/// The resources with the tag: EKS's cluster role, ROSA's record, and external-dns's role.
pub const TAGGED_ADDRESSES: [&str; 3] = ["cluster.role", "cluster.record", "dns.role"];

/// None if there is no cluster yet.
pub(super) async fn in_force(aws: &Aws) -> Result<Option<String>, Fault> {
    let cluster_id = &aws.cluster_id;
    let earlier =
        || cluster_id.record_owner.clone().unwrap_or_else(|| cluster_id.former_record_owner());
    Ok(tags_with_owner_id(aws).await?.map(|tags| tags.get(TAG).map_or_else(earlier, str::to_owned)))
}

/// The id whose records are deleted with the cluster. None if they could belong to another cluster
/// with the same name.
pub(super) async fn claimed(aws: &Aws) -> Result<Option<String>, Fault> {
    let owner = in_force(aws).await?;
    if owner != Some(aws.cluster_id.former_record_owner()) {
        return Ok(owner);
    }
    // Clusters with the same name on two targets had the same id. Only one can own this role.
    let role = Role::get(aws, &format!("{}external-dns", aws.cluster_id.role_prefix())).await?;
    let theirs = role.filter(|it| it.is_foreign());
    let is_shared = |id: &String| {
        theirs.as_ref().is_some_and(|it| it.spec.tags.get(TAG).is_none_or(|it| it == id))
    };
    Ok(owner.filter(|id| !is_shared(id)))
}

async fn tags_with_owner_id(aws: &Aws) -> Result<Option<Tags>, Fault> {
    Ok(if aws.cluster_id.is_rosa() {
        let record = secrets::describe(aws, &aws.cluster_id.secret_name()).await?;
        record.filter(|it| !it.is_foreign()).map(|it| it.spec.managed)
    } else {
        let role = Role::get(aws, &format!("{}cluster", aws.cluster_id.role_prefix())).await?;
        role.filter(|it| !it.is_foreign()).map(|it| it.spec.tags)
    })
}
