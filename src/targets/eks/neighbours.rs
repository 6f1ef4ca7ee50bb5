//! This cluster's resources that other clusters or unmanaged resources depend on.

use super::EksTarget;
use crate::engine::{Fault, InUse, Inventory};
use crate::providers::aws::eks::other_clusters;
use crate::providers::aws::iam::Role;
use crate::providers::aws::kms::Key;
use crate::targets::aws::neighbours;

pub(super) async fn in_use(target: &EksTarget, inventory: &Inventory) -> Result<InUse, Fault> {
    let aws = &*target.aws;
    let mut in_use = neighbours::in_use(aws, inventory, &[&aws.cluster_id.name]).await?;
    // A cluster's role never changes. It can gain a key, so deleting the key checks again.
    let mut others = target.other_clusters.lock().await;
    *others = other_clusters(aws, &others).await?;
    for other in others.iter() {
        let reason = format!("the cluster {} uses it", other.id);
        let mut keys = inventory.all::<Key>();
        keys.retain(|key| {
            other.spec.encryption_key.as_ref().is_some_and(|arn| arn.ends_with(&key.id))
        });
        let mut roles = inventory.all::<Role>();
        roles.retain(|role| role.spec.arn == other.spec.role);
        let used = keys.iter().map(|it| it.address()).chain(roles.iter().map(|it| it.address()));
        in_use.extend(used.flatten().map(|address| (address.clone(), reason.clone())));
    }
    Ok(in_use)
}
