use std::time::Duration;

use async_trait::async_trait;
use serde::{Deserialize, Serialize};

use super::Scope;
use crate::engine::{Fault, Kind, KindInfo, Live, OrAbsent, Owner, Permissions, Service};
use crate::providers::aws::describe_each;

const ELB: Service = Service::new("Elastic Load Balancing", 4);

const fn info(
    label: &'static str,
    read: &'static [&'static str],
    delete: &'static [&'static str],
) -> KindInfo {
    KindInfo {
        typical: Duration::from_secs(10),
        permissions: Permissions { read, delete, ..Permissions::NONE },
        ..KindInfo::quick(label, ELB)
    }
}

const READ_BALANCERS: &[&str] =
    &["elasticloadbalancing:DescribeLoadBalancers", "elasticloadbalancing:DescribeTags"];
const DELETE_BALANCERS: &[&str] = &["elasticloadbalancing:DeleteLoadBalancer"];

/// A network or application load balancer. Its id is its ARN.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct LoadBalancer {
    host_name: Option<String>,
}

#[async_trait]
impl Kind for LoadBalancer {
    type Client = Scope;

    const INFO: KindInfo = info("load balancer", READ_BALANCERS, DELETE_BALANCERS);

    async fn list(scope: &Scope) -> Result<Vec<Live<Self>>, Fault> {
        let pages = scope.aws.read.elb.describe_load_balancers().into_paginator();
        let mut all = pages.items().send().try_collect().await?;
        all.retain(|balancer| scope.covers(balancer.vpc_id()));
        describe_each(all, |it| {
            if_claimed(scope, it.load_balancer_arn, Self { host_name: it.dns_name })
        })
        .await
    }

    async fn delete(scope: &Scope, live: &Live<Self>) -> Result<(), Fault> {
        scope.aws.write.elb.delete_load_balancer().load_balancer_arn(&live.id).send().await?;
        Ok(())
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct TargetGroup {
    name: Option<String>,
}

#[async_trait]
impl Kind for TargetGroup {
    type Client = Scope;

    const INFO: KindInfo = info(
        "target group",
        &["elasticloadbalancing:DescribeTargetGroups", "elasticloadbalancing:DescribeTags"],
        &["elasticloadbalancing:DeleteTargetGroup"],
    );

    async fn list(scope: &Scope) -> Result<Vec<Live<Self>>, Fault> {
        let pages = scope.aws.read.elb.describe_target_groups().into_paginator();
        let mut all = pages.items().send().try_collect().await?;
        all.retain(|group| scope.covers(group.vpc_id()));
        describe_each(all, |it| {
            if_claimed(scope, it.target_group_arn, Self { name: it.target_group_name })
        })
        .await
    }

    async fn delete(scope: &Scope, live: &Live<Self>) -> Result<(), Fault> {
        scope.aws.write.elb.delete_target_group().target_group_arn(&live.id).send().await?;
        Ok(())
    }
}

/// Reads tags one ARN at a time, because a whole batch fails if one has just been deleted.
async fn if_claimed<S>(
    scope: &Scope,
    arn: Option<String>,
    spec: S,
) -> Result<Option<Live<S>>, Fault> {
    let arn = arn.ok_or_else(|| Fault::incomplete("an ARN"))?;
    let reply = scope.aws.read.elb.describe_tags().resource_arns(&arn).send().await;
    let reply = reply.or_absent("LoadBalancerNotFound").or_absent("TargetGroupNotFound")?.flatten();
    let tags = reply.iter().flat_map(|reply| reply.tag_descriptions()).flat_map(|it| it.tags());
    let is_claimed = scope.claims(tags.filter_map(|tag| Some((tag.key()?, tag.value()?))));
    Ok(is_claimed.then(|| Live::new(arn, Owner::Cluster, spec)))
}

/// What a Service of type LoadBalancer gets when it has no annotations.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ClassicLoadBalancer {
    host_name: Option<String>,
}

#[async_trait]
impl Kind for ClassicLoadBalancer {
    type Client = Scope;

    const INFO: KindInfo = info("classic load balancer", READ_BALANCERS, DELETE_BALANCERS);

    async fn list(scope: &Scope) -> Result<Vec<Live<Self>>, Fault> {
        let elb = &scope.aws.read.elb_classic;
        let mut all =
            elb.describe_load_balancers().into_paginator().items().send().try_collect().await?;
        all.retain(|balancer| scope.covers(balancer.vpc_id()));
        describe_each(all, |balancer| async move {
            let name = balancer.load_balancer_name.ok_or_else(|| Fault::incomplete("a name"))?;
            let reply = elb
                .describe_tags()
                .load_balancer_names(&name)
                .send()
                .await
                .or_absent("LoadBalancerNotFound")?;
            let tags =
                reply.iter().flat_map(|reply| reply.tag_descriptions()).flat_map(|it| it.tags());
            let is_claimed = scope.claims(tags.filter_map(|tag| Some((tag.key(), tag.value()?))));
            Ok(is_claimed
                .then(|| Live::new(name, Owner::Cluster, Self { host_name: balancer.dns_name })))
        })
        .await
    }

    async fn delete(scope: &Scope, live: &Live<Self>) -> Result<(), Fault> {
        scope
            .aws
            .write
            .elb_classic
            .delete_load_balancer()
            .load_balancer_name(&live.id)
            .send()
            .await?;
        Ok(())
    }
}
