//! The account's quotas, and how much of each is in use.

use std::collections::BTreeMap;

use aws_sdk_ec2::types::InstanceLifecycleType;

use super::Aws;
use super::ec2::filter;
use crate::engine::{Fault, OrAbsent};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Quota {
    Vpcs,
    InternetGateways,
    ElasticIps,
    Clusters,
    NetworkLoadBalancers,
    /// In the nodes' security group, for the ingress. Existing rules are replaced.
    InboundRules,
    Vcpus(VcpuClass),
}

/// The instances that share one quota of vCPUs.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum VcpuClass {
    Standard,
    StandardSpot,
    Graphics,
}

impl VcpuClass {
    /// None for the classes that keelup does not check.
    pub fn of(instance_type: &str, is_spot: bool) -> Option<Self> {
        let series = instance_type.split(|c: char| c.is_ascii_digit()).next()?;
        match (series, is_spot) {
            ("a" | "c" | "d" | "h" | "i" | "im" | "is" | "m" | "r" | "t" | "z", false) => {
                Some(Self::Standard)
            }
            ("a" | "c" | "d" | "h" | "i" | "im" | "is" | "m" | "r" | "t" | "z", true) => {
                Some(Self::StandardSpot)
            }
            ("g" | "gr" | "vt", false) => Some(Self::Graphics),
            _ => None,
        }
    }
}

pub struct QuotaName {
    pub service: &'static str,
    pub code: &'static str,
    /// What is counted, in the plural.
    pub things: &'static str,
}

impl Quota {
    pub const READS: &[&str] = &[
        "servicequotas:GetServiceQuota",
        "servicequotas:GetAWSDefaultServiceQuota",
        "ec2:DescribeVpcs",
        "ec2:DescribeInternetGateways",
        "ec2:DescribeAddresses",
        "ec2:DescribeInstances",
        "eks:ListClusters",
        "elasticloadbalancing:DescribeLoadBalancers",
    ];

    pub fn name(self) -> QuotaName {
        let (service, code, things) = match self {
            Self::Vpcs => ("vpc", "L-F678F1CE", "VPCs"),
            Self::InternetGateways => ("vpc", "L-A4707A72", "internet gateways"),
            Self::ElasticIps => ("ec2", "L-0263D0A3", "Elastic IPs"),
            Self::Clusters => ("eks", "L-1194D53C", "EKS clusters"),
            Self::NetworkLoadBalancers => {
                ("elasticloadbalancing", "L-69A177A2", "network load balancers")
            }
            Self::InboundRules => ("vpc", "L-0EA8095F", "inbound rules for a security group"),
            Self::Vcpus(VcpuClass::Standard) => ("ec2", "L-1216C47A", "standard on-demand vCPUs"),
            Self::Vcpus(VcpuClass::StandardSpot) => ("ec2", "L-34B43A08", "standard spot vCPUs"),
            Self::Vcpus(VcpuClass::Graphics) => ("ec2", "L-DB2E81BA", "G and VT on-demand vCPUs"),
        };
        QuotaName { service, code, things }
    }

    pub async fn limit(self, aws: &Aws) -> Result<f64, Fault> {
        let QuotaName { service, code, .. } = self.name();
        let applied =
            aws.read.quotas.get_service_quota().service_code(service).quota_code(code).send().await;
        let quota = match applied.or_absent("NoSuchResourceException")? {
            Some(reply) => reply.quota,
            // Some quotas have an applied value only once they have been raised.
            None => {
                let default = aws.read.quotas.get_aws_default_service_quota().service_code(service);
                default.quota_code(code).send().await?.quota
            }
        };
        quota.and_then(|quota| quota.value).ok_or_else(|| Fault::incomplete("the quota's value"))
    }

    pub async fn in_use(self, aws: &Aws) -> Result<u32, Fault> {
        let (ec2, elb) = (&aws.read.ec2, &aws.read.elb);
        // What other accounts share with this one is listed too, but counts against them.
        let own = || filter("owner-id", [&aws.account]);
        let count = match self {
            Self::Vpcs => ec2
                .describe_vpcs()
                .filters(own())
                .into_paginator()
                .items()
                .send()
                .try_collect()
                .await?
                .len(),
            Self::InternetGateways => {
                let pages = ec2.describe_internet_gateways().into_paginator();
                let gateways = pages.items().send().try_collect().await?;
                gateways
                    .iter()
                    .filter(|it| it.owner_id().is_none_or(|owner| owner == aws.account))
                    .count()
            }
            Self::ElasticIps => {
                let reply = ec2.describe_addresses().send().await?;
                let is_amazons = |pool: Option<&str>| pool.is_none_or(|pool| pool == "amazon");
                reply
                    .addresses()
                    .iter()
                    .filter(|it| is_amazons(it.public_ipv4_pool()) && it.service_managed.is_none())
                    .count()
            }
            Self::Clusters => aws
                .read
                .eks
                .list_clusters()
                .into_paginator()
                .items()
                .send()
                .try_collect()
                .await?
                .len(),
            Self::NetworkLoadBalancers => {
                let all = elb
                    .describe_load_balancers()
                    .into_paginator()
                    .items()
                    .send()
                    .try_collect()
                    .await?;
                all.iter()
                    .filter(|it| it.r#type().is_some_and(|kind| kind.as_str() == "network"))
                    .count()
            }
            Self::InboundRules => 0,
            Self::Vcpus(class) => {
                return Ok(running_vcpus(aws).await?.remove(&class).unwrap_or_default());
            }
        };
        Ok(u32::try_from(count).unwrap_or(u32::MAX))
    }
}

async fn running_vcpus(aws: &Aws) -> Result<BTreeMap<VcpuClass, u32>, Fault> {
    let running = filter("instance-state-name", ["pending", "running"]);
    let pages = aws.read.ec2.describe_instances().filters(running).into_paginator();
    let mut totals = BTreeMap::new();
    for instance in pages.items().send().try_collect().await?.iter().flat_map(|it| it.instances()) {
        let is_spot = instance.instance_lifecycle == Some(InstanceLifecycleType::Spot);
        let class = instance.instance_type().and_then(|name| VcpuClass::of(name.as_str(), is_spot));
        let vcpus = instance
            .cpu_options()
            .and_then(|cpu| cpu.core_count?.checked_mul(cpu.threads_per_core?));
        if let Some((class, vcpus)) = class.zip(vcpus) {
            *totals.entry(class).or_default() += vcpus.unsigned_abs();
        }
    }
    Ok(totals)
}
