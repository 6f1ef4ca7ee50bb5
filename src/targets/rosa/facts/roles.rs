//! Each role's trust policy and permissions, as OCM lists them.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::answers::Version;
use crate::engine::Fault;
use crate::providers::aws::Partition;
use crate::providers::ocm::discovery::{self, CredentialRequest};
use crate::targets::aws::facts::Found;
use crate::targets::rosa::RosaTarget;
use crate::targets::rosa::names::ACCOUNT_ROLES;

/// For previews made offline: the namespace, the name, the service accounts and the policy.
#[rustfmt::skip]
const USUAL_OPERATORS: [(&str, &str, &[&str], &str); 8] = [
    ("openshift-image-registry", "installer-cloud-credentials", &["cluster-image-registry-operator", "registry"], "ROSAImageRegistryOperatorPolicy"),
    ("openshift-ingress-operator", "cloud-credentials", &["ingress-operator"], "ROSAIngressOperatorPolicy"),
    ("openshift-cluster-csi-drivers", "ebs-cloud-credentials", &["aws-ebs-csi-driver-operator", "aws-ebs-csi-driver-controller-sa"], "ROSAAmazonEBSCSIDriverOperatorPolicy"),
    ("openshift-cloud-network-config-controller", "cloud-credentials", &["cloud-network-config-controller"], "ROSACloudNetworkConfigOperatorPolicy"),
    ("kube-system", "kube-controller-manager", &["kube-controller-manager"], "ROSAKubeControllerPolicy"),
    ("kube-system", "capa-controller-manager", &["capa-controller-manager"], "ROSANodePoolManagementPolicy"),
    ("kube-system", "control-plane-operator", &["control-plane-operator"], "ROSAControlPlaneOperatorPolicy"),
    ("kube-system", "kms-provider", &["kms-provider"], "ROSAKMSProviderPolicy"),
];

pub struct RoleFacts {
    /// By the role's kind.
    pub account: BTreeMap<&'static str, AccountRoleFacts>,
    pub operators: Vec<Operator>,
}

pub struct AccountRoleFacts {
    /// Whom it trusts, as a policy's `Principal`.
    pub principal: Value,
    pub policy_arn: String,
}

pub struct Operator {
    pub namespace: String,
    pub name: String,
    pub service_accounts: Vec<String>,
    pub policy_arn: String,
}

impl Operator {
    /// How tokens name its service accounts.
    pub fn subjects(&self) -> Vec<String> {
        let subject = |account| format!("system:serviceaccount:{}:{account}", self.namespace);
        self.service_accounts.iter().map(subject).collect()
    }
}

impl RoleFacts {
    pub fn placeholders(partition: Partition) -> Self {
        let policy = |name: &str| partition.managed_policy(&format!("service-role/{name}"));
        let account = ACCOUNT_ROLES.iter().map(|role| {
            let principal = match role.is_red_hats() {
                true => json!({ "AWS": format!("<Red Hat's {} role>", role.kind) }),
                false => json!({ "Service": partition.ec2_principal() }),
            };
            (role.kind, AccountRoleFacts { principal, policy_arn: policy(role.usual_policy) })
        });
        let operators = USUAL_OPERATORS.map(|(namespace, name, accounts, policy_name)| Operator {
            namespace: namespace.to_owned(),
            name: name.to_owned(),
            service_accounts: accounts.iter().map(|it| (*it).to_owned()).collect(),
            policy_arn: policy(policy_name),
        });
        Self { account: account.collect(), operators: operators.into() }
    }

    pub async fn discover(target: &RosaTarget, version: Option<&str>) -> Found<Self> {
        match Self::fetch(target, version.and_then(Version::parse)).await {
            Ok(facts) => Found::new(facts, Vec::new()),
            Err(fault) => Found::missing("the trust policies of the ROSA roles", &fault),
        }
    }

    async fn fetch(target: &RosaTarget, version: Option<Version>) -> Result<Self, Fault> {
        let (rosa_client, partition) = (&*target.rosa_client, target.aws.partition);
        let (policies, requests) = tokio::try_join!(
            discovery::sts_policies(rosa_client),
            discovery::credential_requests(rosa_client)
        )?;
        let filled = |text: &str| {
            (text.replace("%{partition}", partition.name))
                .replace("%{aws_account_id}", rosa_client.ocm.jump_account(partition.is_govcloud()))
                .replace("arn:aws:", &format!("arn:{}:", partition.name))
        };
        let arn = |id: String| {
            let arn = policies.get(&id).and_then(|policy| policy.arn.as_deref());
            arn.map(filled).ok_or_else(|| Fault::incomplete(&id))
        };
        let principal = |id: String| {
            let document = policies
                .get(&id)
                .and_then(|it| serde_json::from_str::<Value>(&filled(&it.details)).ok());
            let principal = document.and_then(|it| it.pointer("/Statement/0/Principal").cloned());
            principal.ok_or_else(|| Fault::incomplete(&id))
        };
        let mut account = BTreeMap::new();
        for kind in ACCOUNT_ROLES.map(|role| role.kind) {
            let principal = principal(format!("sts_{kind}_trust_policy"))?;
            let policy_arn = arn(format!("sts_hcp_{kind}_permission_policy"))?;
            account.insert(kind, AccountRoleFacts { principal, policy_arn });
        }
        let mut operators = Vec::new();
        for CredentialRequest { id, namespace, name, service_accounts, since } in requests {
            if version.as_ref().zip(since).is_none_or(|(version, since)| !version.is_before(&since))
            {
                let policy_arn = arn(format!("openshift_hcp_{id}_policy"))?;
                operators.push(Operator { namespace, name, service_accounts, policy_arn });
            }
        }
        if operators.is_empty() {
            return Err(Fault::incomplete("any operator"));
        }
        Ok(Self { account, operators })
    }
}
