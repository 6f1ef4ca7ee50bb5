//! What other clusters and strangers rely on, among this cluster's resources.

use super::EksSite;
use crate::engine::{Fault, InUse, Survey};
use crate::providers::aws::eks::other_clusters;
use crate::providers::aws::iam::Role;
use crate::providers::aws::kms::Key;
use crate::targets::aws::neighbours;

pub(super) async fn in_use(site: &EksSite, survey: &Survey) -> Result<InUse, Fault> {
    let aws = &*site.aws;
    let mut in_use = neighbours::in_use(aws, survey, &[&aws.tenant.cluster]).await?;
    // A cluster's role never changes. It can gain a key, so the key asks again as it is deleted.
    let mut others = site.other_clusters.lock().await;
    *others = other_clusters(aws, &others).await?;
    for other in others.iter() {
        let reason = format!("the cluster {} uses it", other.id);
        let mut keys = survey.all::<Key>();
        keys.retain(|key| {
            other.spec.encryption_key.as_ref().is_some_and(|arn| arn.ends_with(&key.id))
        });
        let mut roles = survey.all::<Role>();
        roles.retain(|role| role.spec.arn == other.spec.role);
        let used = keys.iter().map(|it| it.address()).chain(roles.iter().map(|it| it.address()));
        in_use.extend(used.flatten().map(|address| (address.clone(), reason.clone())));
    }
    Ok(in_use)
}
