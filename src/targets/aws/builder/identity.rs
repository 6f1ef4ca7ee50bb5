//! The IAM role of an add-on, and IRSA, by which a service account's token can assume it.

use std::collections::BTreeSet;

use serde_json::json;

use super::{AwsBuilder, RoleSpec};
use crate::addons::{CloudAccess, CloudAccount, CloudZone, Grant, IdentityRequest};
use crate::providers::aws::iam::{Policy, Role};

pub const STS_AUDIENCE: &str = "sts.amazonaws.com";
/// On a service account. A webhook of EKS and of OpenShift then gives its pods their token.
pub const ROLE_ANNOTATION: &str = "eks.amazonaws.com/role-arn";

/// The IAM OIDC provider for the cluster's service account tokens.
#[derive(Clone)]
pub struct TokenIssuer {
    pub provider_arn: String,
    pub url: String,
}

impl AwsBuilder<'_> {
    pub fn cloud_account(&self) -> CloudAccount {
        CloudAccount::Aws {
            region: self.cluster_id.region.clone(),
            is_govcloud: self.partition.is_govcloud(),
        }
    }

    /// A role that trusts the service account's tokens. The caller says how the pod gets one.
    pub fn grant_by_irsa(&mut self, request: &IdentityRequest<'_>, issuer: &TokenIssuer) -> Grant {
        let trust = Policy::new([json!({
            "Effect": "Allow",
            "Principal": { "Federated": issuer.provider_arn },
            "Action": "sts:AssumeRoleWithWebIdentity",
            "Condition": { "StringEquals": {
                format!("{}:sub", issuer.url): request.account.subject(),
                format!("{}:aud", issuer.url): STS_AUDIENCE,
            }},
        })]);
        self.grant_role(request, trust, "irsa")
    }

    /// `mechanism` names the way in which the pod assumes the role.
    pub fn grant_role(
        &mut self,
        request: &IdentityRequest<'_>,
        trust: Policy,
        mechanism: &str,
    ) -> Grant {
        let (managed, inline) = match request.access {
            CloudAccess::WriteRecords { policy_arn: Some(arn), .. } => ([arn.clone()].into(), None),
            CloudAccess::WriteRecords { zones, .. } => {
                (BTreeSet::new(), Some(("zones", self.write_records(zones))))
            }
            CloudAccess::SolveDns01 { zones } => {
                (BTreeSet::new(), Some(("challenges", self.write_challenges(zones))))
            }
            CloudAccess::OfWorkload(workload) => {
                let document =
                    workload.policy_document.as_ref().map(|it| Policy::of_document(it.document()));
                (
                    workload.policies.iter().cloned().collect(),
                    document.map(|it| (Role::USERS_POLICY, it)),
                )
            }
        };
        self.grant_with(
            request.group,
            RoleSpec { purpose: request.name, trust, managed, inline },
            mechanism,
        )
    }

    pub fn grant_with(&mut self, group: &str, design: RoleSpec<'_>, mechanism: &str) -> Grant {
        let role = self.add_role(&format!("{group}.role"), design).handle();
        Grant {
            principal: role.arn(),
            // With a hop limit of 1 a pod cannot ask the node for the region.
            env: [("AWS_REGION".to_owned(), self.cluster_id.region.clone())].into(),
            description: Some(format!("{mechanism} {}", role.arn())),
            after: vec![role.any()],
            ..Grant::default()
        }
    }

    fn write_records(&self, zones: &[CloudZone<'_>]) -> Policy {
        let on_zones = [
            "route53:ChangeResourceRecordSets",
            "route53:ListResourceRecordSets",
            "route53:ListTagsForResources",
        ];
        Policy::new([
            json!({ "Effect": "Allow", "Action": on_zones, "Resource": self.zone_arns(zones) }),
            json!({ "Effect": "Allow", "Action": "route53:ListHostedZones", "Resource": "*" }),
        ])
    }

    fn write_challenges(&self, zones: &[CloudZone<'_>]) -> Policy {
        let arns = self.zone_arns(zones);
        let changes = format!("arn:{}:route53:::change/*", self.partition.name);
        let only_challenges = json!({
            "ForAllValues:StringEquals": { "route53:ChangeResourceRecordSetsRecordTypes": "TXT" },
            "ForAllValues:StringLike": { "route53:ChangeResourceRecordSetsNormalizedRecordNames": "_acme-challenge.*" },
        });
        Policy::new([
            json!({ "Effect": "Allow", "Action": "route53:GetChange", "Resource": changes }),
            json!({ "Effect": "Allow", "Action": "route53:ListResourceRecordSets", "Resource": arns }),
            json!({ "Effect": "Allow", "Action": "route53:ChangeResourceRecordSets", "Resource": arns, "Condition": only_challenges }),
        ])
    }

    fn zone_arns(&self, zones: &[CloudZone<'_>]) -> Vec<String> {
        zones
            .iter()
            .map(|it| format!("arn:{}:route53:::hostedzone/{}", self.partition.name, it.id))
            .collect()
    }
}
