use std::collections::{BTreeMap, BTreeSet};

use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{IAM, NO_SUCH_ENTITY, Policy, policy, read_tags, sdk_tags};
use crate::engine::{
    Fault, Field, FieldChanges, Handle, Kind, KindInfo, Live, OperationId, OrAbsent, Outputs,
    Owner, Permissions, Risk, Syntax,
};
use crate::providers::aws::{Aws, Tags, describe_each, digest};
use crate::providers::risks::of_losing_identity;

/// Holds a short digest of each policy that keelup attached. Without it, one that was dropped from
/// the answers could not be told from one that someone else attached.
const ATTACHED_KEY: &str = "keelup:attached-policies";
const DIGEST_LENGTH: usize = 6;
/// Every inline policy that keelup writes has one of these names.
const INLINE_NAMES: [&str; 6] =
    ["autoscaling", "challenges", "encryption", "flow-logs", Role::USERS_POLICY, "zones"];

/// A role with at least these policies. Those that others add are left alone.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Role {
    pub name: String,
    pub path: String,
    pub arn: String,
    pub permissions_boundary: Option<String>,
    pub trust_policy: Policy,
    pub managed_policies: BTreeSet<String>,
    pub inline_policies: BTreeMap<String, Policy>,
    pub tags: Tags,
}

impl Handle<Role> {
    pub fn arn(&self) -> String {
        self.output("arn")
    }
}

#[async_trait]
impl Kind for Role {
    type Client = Aws;

    const INFO: KindInfo = KindInfo {
        syntax: Syntax::Json,
        fixed: &["name", "path"],
        fields: &[
            Field::derived("arn"),
            Field::judged("permissions_boundary", |it| {
                let old = it.old.as_str().filter(|_| it.new.is_null())?;
                Some(Risk::exposes(format!("the role is no longer limited by {old}")))
            }),
            Field::judged("trust_policy", |it| {
                let asks_for_id = |policy: &Value| policy.to_string().contains("sts:ExternalId");
                (asks_for_id(it.old) && !asks_for_id(it.new))
                    .then(|| Risk::exposes("the role can be assumed without the external id"))
            }),
            Field::judged("managed_policies", |it| {
                let dropped = Some(it.dropped().join(", ")).filter(|it| !it.is_empty())?;
                Some(Risk::interrupts(format!(
                    "whatever uses the role loses the permissions in {dropped}"
                )))
            }),
            // These follow the answers' zones and keys, whose own changes report the risk.
            Field::harmless("inline_policies"),
            Field::judged("inline_policies.workload", policy::risk_of_change),
            Field::harmless("tags"),
        ],
        permissions: Permissions {
            read: &[
                "iam:ListRoles",
                "iam:GetRole",
                "iam:ListAttachedRolePolicies",
                "iam:ListRolePolicies",
                "iam:GetRolePolicy",
            ],
            create: &["iam:CreateRole", "iam:TagRole", "iam:AttachRolePolicy", "iam:PutRolePolicy"],
            update: &[
                "iam:UpdateAssumeRolePolicy",
                "iam:PutRolePermissionsBoundary",
                "iam:DeleteRolePermissionsBoundary",
                "iam:AttachRolePolicy",
                "iam:DetachRolePolicy",
                "iam:PutRolePolicy",
                "iam:DeleteRolePolicy",
                "iam:TagRole",
                "iam:UntagRole",
            ],
            delete: &[
                "iam:DetachRolePolicy",
                "iam:DeleteRolePolicy",
                "iam:ListInstanceProfilesForRole",
                "iam:RemoveRoleFromInstanceProfile",
                "iam:DeleteRole",
            ],
        },
        ..KindInfo::quick("IAM role", IAM)
    };

    /// IAM cannot search by tag, and lists roles without theirs. The name narrows it down.
    async fn list(aws: &Aws) -> Result<Vec<Live<Self>>, Fault> {
        named(aws, |name| aws.cluster_id.may_own_role(name)).await
    }

    async fn list_linked(aws: &Aws) -> Result<Vec<Live<Self>>, Fault> {
        let own = aws.cluster_id.role_prefix();
        named(aws, |name| aws.role_prefixes.iter().chain([&own]).any(|it| name.starts_with(it)))
            .await
    }

    async fn get(aws: &Aws, name: &str) -> Result<Option<Live<Self>>, Fault> {
        aws.shared
            .roles
            .get(name, async { describe(aws, name).await.or_absent(NO_SUCH_ENTITY) })
            .await
    }

    fn chosen_id(&self) -> Option<String> {
        Some(self.name.clone())
    }

    fn known_outputs(&self) -> Outputs {
        Outputs::from([("arn".to_owned(), self.arn.clone())])
    }

    fn managed_part(&self, mut found: Self) -> Self {
        let attached = found.tags.take(ATTACHED_KEY).unwrap_or_default();
        let is_own = |arn: &str| {
            let digest = digest(arn, DIGEST_LENGTH);
            attached.as_bytes().chunks(DIGEST_LENGTH).any(|it| it == digest.as_bytes())
        };
        found.managed_policies.retain(|arn| self.managed_policies.contains(arn) || is_own(arn));
        found.inline_policies.retain(|name, _| INLINE_NAMES.contains(&name.as_str()));
        found
    }

    async fn risks_of_deleting(_aws: &Aws, live: &Live<Self>) -> Result<Vec<Risk>, Fault> {
        Ok(of_losing_identity(live))
    }

    async fn create(&self, aws: &Aws, _token: &str) -> Result<String, Fault> {
        (aws.write.iam.create_role())
            .role_name(&self.name)
            .path(&self.path)
            .assume_role_policy_document(self.trust_policy.to_request())
            .set_permissions_boundary(self.permissions_boundary.clone())
            .set_tags(sdk_tags(&self.tags_noting(&self.managed_policies))?)
            .send()
            .await?;
        Ok(self.name.clone())
    }

    async fn update(
        &self,
        aws: &Aws,
        live: &Live<Self>,
        changes: &FieldChanges,
        _token: &str,
    ) -> Result<Option<OperationId>, Fault> {
        let (iam, name, found) =
            (&aws.write.iam, &self.name, &self.managed_part(live.spec.clone()));
        let retag = async |policies: &BTreeSet<String>| {
            let tags = sdk_tags(&self.tags_noting(policies))?;
            iam.tag_role().role_name(name).set_tags(tags).send().await.map_err(Fault::from)
        };
        if let Some(dropped) = self.tags.dropped_from(&found.tags) {
            iam.untag_role().role_name(name).set_tag_keys(Some(dropped)).send().await?;
        }
        // Tag before attaching, so that an interrupted run leaves no policy unrecorded.
        let both = &self.managed_policies | &found.managed_policies;
        if changes.touch("tags")
            || live.spec.tags.get(ATTACHED_KEY) != self.tags_noting(&both).get(ATTACHED_KEY)
        {
            retag(&both).await?;
        }
        if changes.touch("trust_policy") {
            let document = self.trust_policy.to_request();
            iam.update_assume_role_policy()
                .role_name(name)
                .policy_document(document)
                .send()
                .await?;
        }
        match &self.permissions_boundary {
            _ if !changes.touch("permissions_boundary") => {}
            Some(arn) => drop(
                iam.put_role_permissions_boundary()
                    .role_name(name)
                    .permissions_boundary(arn)
                    .send()
                    .await?,
            ),
            None => drop(iam.delete_role_permissions_boundary().role_name(name).send().await?),
        }
        for arn in self.managed_policies.difference(&found.managed_policies) {
            iam.attach_role_policy().role_name(name).policy_arn(arn).send().await?;
        }
        for (title, policy) in &self.inline_policies {
            if found.inline_policies.get(title) != Some(policy) {
                let put = iam.put_role_policy().role_name(name).policy_name(title);
                put.policy_document(policy.to_request()).send().await?;
            }
        }
        remove_policies(aws, found, Some(self)).await?;
        if both != self.managed_policies {
            retag(&self.managed_policies).await?;
        }
        Ok(None)
    }

    async fn delete(aws: &Aws, live: &Live<Self>) -> Result<(), Fault> {
        remove_policies(aws, &live.spec, None).await?;
        // An autoscaler that borrows the nodes' role puts it in an instance profile of its own.
        let profiles =
            aws.read.iam.list_instance_profiles_for_role().role_name(&live.id).into_paginator();
        for profile in profiles.items().send().try_collect().await? {
            let remove = aws.write.iam.remove_role_from_instance_profile().role_name(&live.id);
            remove.instance_profile_name(profile.instance_profile_name).send().await?;
        }
        aws.write.iam.delete_role().role_name(&live.id).send().await?;
        Ok(())
    }
}

impl Role {
    /// The name of the inline policy that the answers give.
    pub const USERS_POLICY: &str = "workload";

    fn tags_noting(&self, policies: &BTreeSet<String>) -> Tags {
        let digests: String = policies.iter().map(|arn| digest(arn, DIGEST_LENGTH)).collect();
        self.tags.clone().with(ATTACHED_KEY, digests)
    }
}

async fn named(aws: &Aws, is_meant: impl Fn(&str) -> bool) -> Result<Vec<Live<Role>>, Fault> {
    let list = async {
        let pages = aws.read.iam.list_roles().max_items(1000).into_paginator();
        Ok(pages.items().send().try_collect().await?.into_iter().map(|it| it.role_name).collect())
    };
    let mut names = aws.shared.role_names.get("", list).await?;
    names.retain(|name| is_meant(name));
    describe_each(names, |name| async move { Role::get(aws, &name).await }).await
}

/// Removes from the role each policy that `wanted` does not have.
async fn remove_policies(aws: &Aws, found: &Role, wanted: Option<&Role>) -> Result<(), Fault> {
    for arn in &found.managed_policies {
        if wanted.is_none_or(|wanted| !wanted.managed_policies.contains(arn)) {
            aws.write
                .iam
                .detach_role_policy()
                .role_name(&found.name)
                .policy_arn(arn)
                .send()
                .await?;
        }
    }
    for title in found.inline_policies.keys() {
        if wanted.is_none_or(|wanted| !wanted.inline_policies.contains_key(title)) {
            aws.write
                .iam
                .delete_role_policy()
                .role_name(&found.name)
                .policy_name(title)
                .send()
                .await?;
        }
    }
    Ok(())
}

async fn describe(aws: &Aws, name: &str) -> Result<Live<Role>, Fault> {
    let iam = &aws.read.iam;
    let role = iam.get_role().role_name(name).send().await?.role;
    let role = role.ok_or_else(|| Fault::incomplete("the role"))?;
    let (owner, tags) = read_tags(aws, role.tags());
    let mut spec = Role {
        name: role.role_name.clone(),
        path: role.path.clone(),
        arn: role.arn.clone(),
        permissions_boundary: role
            .permissions_boundary()
            .and_then(|it| it.permissions_boundary_arn.clone()),
        trust_policy: Policy::from_reply(role.assume_role_policy_document().unwrap_or("{}"))?,
        managed_policies: BTreeSet::new(),
        inline_policies: BTreeMap::new(),
        tags,
    };
    if owner != Owner::Other {
        let attached = iam.list_attached_role_policies().role_name(name).into_paginator();
        let inline = iam.list_role_policies().role_name(name).into_paginator();
        let (attached, inline) = tokio::join!(
            attached.items().send().try_collect(),
            inline.items().send().try_collect()
        );
        spec.managed_policies =
            attached?.into_iter().filter_map(|policy| policy.policy_arn).collect();
        for title in inline? {
            let reply = iam.get_role_policy().role_name(name).policy_name(&title).send().await;
            if let Some(reply) = reply.or_absent(NO_SUCH_ENTITY)? {
                spec.inline_policies.insert(title, Policy::from_reply(reply.policy_document())?);
            }
        }
    }
    let created = role.create_date.secs().to_string();
    Ok(Live::new(name, owner, spec)
        .with_output("arn", Some(role.arn))
        .with_output("created", Some(created)))
}
