//! Identifies the cluster that calls are made for, and derives resource names from it.

use sha2::{Digest, Sha256};

use crate::answers::TargetKind;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ClusterId {
    pub target: TargetKind,
    pub region: String,
    pub name: String,
    /// The owner id that the answers give external-dns, if they give one.
    pub record_owner: Option<String>,
}

impl ClusterId {
    /// The value of the ownership tag. Existing clusters are found by it, so it may never change.
    pub fn owner_tag(&self) -> String {
        format!("{}/{}/{}", self.target, self.region, self.name)
    }

    /// The prefix of each IAM role's name. Roles are account-wide, so it includes the region.
    pub fn role_prefix(&self) -> String {
        format!("{}-", fit(&format!("{}-{}", self.name, self.region), 48))
    }

    /// The name of a ROSA cluster's secret in Secrets Manager, and the prefix of its passwords.
    pub fn secret_name(&self) -> String {
        format!("keelup/{}", self.owner_tag())
    }

    pub fn is_rosa(&self) -> bool {
        self.target == TargetKind::Rosa
    }

    /// Whether a role could be this cluster's, so that its tags are worth reading. ROSA's roles can
    /// have any prefix.
    pub(super) fn may_own_role(&self, name: &str) -> bool {
        let of_rosa = ["-HCP-ROSA-", "-openshift-", "-kube-system-"];
        name.starts_with(&self.role_prefix())
            || (self.is_rosa() && of_rosa.iter().any(|part| name.contains(part)))
    }

    /// Likewise for an OIDC provider. EKS's issuers name their region, and Red Hat's do not.
    pub(super) fn may_own_issuer(&self, arn: &str) -> bool {
        if self.is_rosa() { !arn.contains("/oidc.eks.") } else { arn.contains(&self.region) }
    }

    /// The owner id on records that keelup writes itself, so that external-dns ignores them.
    pub(super) fn own_record_owner(&self) -> String {
        format!("keelup:{}", self.owner_tag())
    }

    /// The owner id of a new cluster's external-dns.
    pub fn unique_record_owner(&self, account: &str) -> String {
        format!("keelup-{}-{}-{}-{account}", self.name, self.target, self.region)
    }

    /// The legacy owner id, which clusters with the same name share.
    pub(super) fn former_record_owner(&self) -> String {
        format!("keelup-{}-{}", self.name, self.region)
    }
}

/// Shortens `name` to `limit` characters, with a digest that keeps different names apart.
pub fn fit(name: &str, limit: usize) -> String {
    const DIGEST_LENGTH: usize = 8;
    if name.chars().count() <= limit {
        return name.to_owned();
    }
    let start: String = name.chars().take(limit - DIGEST_LENGTH - 1).collect();
    format!("{start}-{}", digest(name, DIGEST_LENGTH))
}

pub fn digest(text: &str, length: usize) -> String {
    hex::encode(Sha256::digest(text)).chars().take(length).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_names_stay_apart_within_the_limit() {
        let in_region = |region: &str| {
            let (region, cluster) = (region.to_owned(), "n".repeat(100));
            ClusterId {
                target: crate::answers::TargetKind::Eks,
                region,
                name: cluster,
                record_owner: None,
            }
            .role_prefix()
        };
        assert_eq!(in_region("us-east-1").len(), 49);
        assert_ne!(in_region("us-east-1"), in_region("us-east-2"));
        assert_eq!(fit("shop", 48), "shop");
    }
}
