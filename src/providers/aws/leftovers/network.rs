use async_trait::async_trait;
use aws_sdk_ec2::types::{self as sdk, NetworkInterfaceStatus};
use serde::{Deserialize, Serialize};

use super::Scope;
use crate::engine::{Fault, Kind, KindInfo, Live, Owner, Permissions};
use crate::providers::aws::ec2::{EC2, dependents, filter, pairs};
use crate::providers::aws::text;

/// An interface that the CNI or the control plane detached and did not delete.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct NetworkInterface {
    description: String,
}

#[async_trait]
impl Kind for NetworkInterface {
    type Client = Scope;

    const INFO: KindInfo = KindInfo {
        permissions: Permissions {
            read: &["ec2:DescribeNetworkInterfaces"],
            delete: &["ec2:DeleteNetworkInterface"],
            ..Permissions::NONE
        },
        ..KindInfo::quick("network interface", EC2)
    };

    async fn list(scope: &Scope) -> Result<Vec<Live<Self>>, Fault> {
        if scope.vpcs.is_empty() {
            return Ok(Vec::new());
        }
        let call =
            scope.aws.read.ec2.describe_network_interfaces().filters(filter("vpc-id", &scope.vpcs));
        let all = call.into_paginator().items().send().try_collect().await?;
        let stray = all.iter().filter(|it| {
            it.status == Some(NetworkInterfaceStatus::Available) && is_of_cluster(scope, it)
        });
        let describe = |interface: &sdk::NetworkInterface| {
            let spec = Self { description: text(interface.description()) };
            Live::new(text(interface.network_interface_id()), Owner::Cluster, spec)
        };
        Ok(stray.map(describe).collect())
    }

    async fn delete(scope: &Scope, live: &Live<Self>) -> Result<(), Fault> {
        scope
            .aws
            .write
            .ec2
            .delete_network_interface()
            .network_interface_id(&live.id)
            .send()
            .await?;
        Ok(())
    }
}

fn is_of_cluster(scope: &Scope, interface: &sdk::NetworkInterface) -> bool {
    let cluster = scope.cluster.as_str();
    let description = interface.description().unwrap_or_default();
    // The CNI tags an interface only after creating it, so some match by security group alone.
    let is_in_cluster_group = interface.groups().iter().any(|group| {
        let rest = group
            .group_name()
            .and_then(|name| name.strip_prefix("eks-cluster-sg-")?.rsplit_once('-'));
        rest.is_some_and(|(name, _)| name == cluster)
    });
    scope.covers(interface.vpc_id())
        && (scope.claims(pairs(interface.tag_set()))
            || description.strip_prefix("Amazon EKS ") == Some(cluster)
            || (description.starts_with("aws-K8S-") && is_in_cluster_group))
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct SecurityGroup {
    name: String,
}

#[async_trait]
impl Kind for SecurityGroup {
    type Client = Scope;

    const INFO: KindInfo = KindInfo {
        permissions: Permissions {
            read: &["ec2:DescribeSecurityGroups"],
            delete: &["ec2:RevokeSecurityGroupIngress", "ec2:DeleteSecurityGroup"],
            ..Permissions::NONE
        },
        ..KindInfo::quick("security group", EC2)
    };

    async fn list(scope: &Scope) -> Result<Vec<Live<Self>>, Fault> {
        let describe = |group: &sdk::SecurityGroup| {
            Live::new(
                text(group.group_id()),
                Owner::Cluster,
                Self { name: text(group.group_name()) },
            )
        };
        Ok(claimed_groups(scope).await?.iter().map(describe).collect())
    }

    async fn delete(scope: &Scope, live: &Live<Self>) -> Result<(), Fault> {
        let ec2 = &scope.aws.write.ec2;
        // The cluster's groups refer to each other, and a referenced group cannot be deleted.
        for group in
            claimed_groups(scope).await?.into_iter().filter(|it| it.group_id() != Some(&live.id))
        {
            let mut rules = group.ip_permissions.unwrap_or_default();
            rules.retain(|rule| {
                rule.user_id_group_pairs().iter().any(|it| it.group_id() == Some(&live.id))
            });
            if !rules.is_empty() {
                let revoke = ec2.revoke_security_group_ingress().set_group_id(group.group_id);
                revoke.set_ip_permissions(Some(rules)).send().await?;
            }
        }
        match ec2.delete_security_group().group_id(&live.id).send().await {
            Ok(_) => Ok(()),
            Err(error) => {
                Err(dependents::of_security_group(&scope.aws, &live.id, error.into()).await)
            }
        }
    }
}

async fn claimed_groups(scope: &Scope) -> Result<Vec<sdk::SecurityGroup>, Fault> {
    if scope.vpcs.is_empty() {
        return Ok(Vec::new());
    }
    let call = scope.aws.read.ec2.describe_security_groups().filters(filter("vpc-id", &scope.vpcs));
    let mut groups = call.into_paginator().items().send().try_collect().await?;
    // What ROSA's uninstaller is known to leave behind.
    let names = ["vpce-private-router", "default-sg"].map(|end| format!("{}-{end}", scope.cluster));
    let is_named_after_cluster = |group: &sdk::SecurityGroup| {
        scope.aws.cluster_id.is_rosa() && names.iter().any(|name| group.group_name() == Some(name))
    };
    groups.retain(|group| {
        scope.covers(group.vpc_id())
            && group.group_name() != Some("default")
            && (scope.claims(pairs(group.tags())) || is_named_after_cluster(group))
    });
    Ok(groups)
}
