//! The IAM roles that a cluster needs: how the service describes them, and how it checks them.

use serde_json::{Value, json};

use super::{
    document::Field,
    error::{Answer, OcmError, invalid, require},
    organization::ORGANIZATION,
    request::Request,
    search::Search,
};
use crate::{
    aws::{Account, Arn, HOME_REGION},
    settings::Settings,
};

const INSTALLER: &str = "RH-Managed-OpenShift-Installer";
/// The number is the organisation's own, so a client can only learn it from the policy list.
const SUPPORT: &str = "RH-Technical-Support-15234082";
const LONGEST_NAME: usize = 64;

/// The type of each account role, and the policy that AWS manages for it.
const ACCOUNT_ROLES: [(&str, &str); 3] = [
    ("installer", "ROSAInstallerPolicy"),
    ("support", "ROSASRESupportPolicy"),
    ("instance_worker", "ROSAWorkerInstancePolicy"),
];

/// The request's name, the namespace, the name, the service accounts and the managed policy.
type Operator = (&'static str, &'static str, &'static str, &'static [&'static str], &'static str);

#[rustfmt::skip]
const OPERATORS: [Operator; 8] = [
    ("image_registry_installer_cloud_credentials", "openshift-image-registry", "installer-cloud-credentials",
        &["cluster-image-registry-operator", "registry"], "ROSAImageRegistryOperatorPolicy"),
    ("ingress_operator_cloud_credentials", "openshift-ingress-operator", "cloud-credentials",
        &["ingress-operator"], "ROSAIngressOperatorPolicy"),
    ("cluster_csi_drivers_ebs_cloud_credentials", "openshift-cluster-csi-drivers", "ebs-cloud-credentials",
        &["aws-ebs-csi-driver-operator", "aws-ebs-csi-driver-controller-sa"], "ROSAAmazonEBSCSIDriverOperatorPolicy"),
    ("cloud_network_config_controller_cloud_credentials", "openshift-cloud-network-config-controller", "cloud-credentials",
        &["cloud-network-config-controller"], "ROSACloudNetworkConfigOperatorPolicy"),
    ("kube_controller_manager_credentials", "kube-system", "kube-controller-manager",
        &["kube-controller-manager"], "ROSAKubeControllerPolicy"),
    ("capa_controller_manager_credentials", "kube-system", "capa-controller-manager",
        &["capa-controller-manager"], "ROSANodePoolManagementPolicy"),
    ("control_plane_operator_credentials", "kube-system", "control-plane-operator",
        &["control-plane-operator"], "ROSAControlPlaneOperatorPolicy"),
    ("kms_provider_credentials", "kube-system", "kms-provider",
        &["kms-provider"], "ROSAKMSProviderPolicy"),
];

/// The commercial service or the FedRAMP one.
pub struct Environment {
    /// Any region of its partition.
    pub region: &'static str,
    partition: &'static str,
    /// Red Hat's own AWS account, from which it assumes the customer's roles.
    jump_account: &'static str,
}

impl Environment {
    pub fn of(settings: &Settings) -> Self {
        if settings.fedramp {
            Self { region: "us-gov-west-1", partition: "aws-us-gov", jump_account: "448648337690" }
        } else {
            Self { region: HOME_REGION, partition: "aws", jump_account: "710019948333" }
        }
    }

    fn red_hat_role(&self, name: &str) -> String {
        format!("arn:{}:iam::{}:role/{name}", self.partition, self.jump_account)
    }

    pub fn installer(&self) -> String {
        self.red_hat_role(INSTALLER)
    }

    fn managed_policy(&self, name: &str) -> String {
        format!("arn:{}:iam::aws:policy/service-role/{name}", self.partition)
    }

    pub fn ocm_role_trust(&self) -> Value {
        ocm_role_trust(&self.installer(), ORGANIZATION)
    }

    pub async fn check_installer(
        &self,
        account: &Account,
        arn: &Value,
        external_id: &Value,
    ) -> Answer<()> {
        let principal = self.installer();
        let trust = json!({"arn": arn, "principal": principal, "context": context(external_id)});
        Ok(account.ask("check_trust", trust).await?)
    }

    pub async fn check_account_roles(&self, account: &Account, sts: &Value) -> Answer<()> {
        let external = context(&sts["external_id"]);
        let trusted = [
            (&sts["role_arn"], self.installer(), &external),
            (&sts["support_role_arn"], self.red_hat_role(SUPPORT), &external),
            (&sts["instance_iam_roles"]["worker_role_arn"], "ec2.amazonaws.com".into(), &json!({})),
        ];
        for ((arn, principal, context), (kind, policy)) in trusted.into_iter().zip(ACCOUNT_ROLES) {
            let trust = json!({"arn": arn, "principal": principal, "context": context});
            account.ask::<()>("check_trust", trust).await?;
            let tags = json!({"rosa_role_type": kind, "rosa_hcp_policies": "true"});
            self.check_contents(account, arn, policy, tags).await?;
        }
        Ok(())
    }

    /// Checks that the IAM OIDC provider and the operator roles exist, with their policies.
    pub async fn check_operator_roles(&self, account: &Account, sts: &Value) -> Answer<()> {
        let thumbprint = super::oidc::THUMBPRINT;
        let provider = json!({"issuer": issuer(sts), "thumbprint": thumbprint});
        account.ask::<()>("check_oidc_provider", provider).await?;
        for operator in OPERATORS {
            self.check_contents(account, role_of(sts, operator), operator.4, json!({})).await?;
        }
        Ok(())
    }

    /// Checks that each operator's service accounts can assume its role.
    pub async fn check_operator_trust(&self, account: &Account, sts: &Value) -> Answer<()> {
        let issuer = issuer(sts);
        let provider = format!("arn:{}:iam::{}:oidc-provider/{issuer}", self.partition, account.id);
        for operator @ (_, namespace, _, service_accounts, _) in OPERATORS {
            for name in service_accounts {
                let context = json!({
                    format!("{issuer}:sub"): format!("system:serviceaccount:{namespace}:{name}"),
                    format!("{issuer}:aud"): "openshift",
                });
                let arn = role_of(sts, operator);
                let trust = json!({"arn": arn, "principal": provider, "context": context});
                account.ask::<()>("check_trust", trust).await?;
            }
        }
        Ok(())
    }

    async fn check_contents(
        &self,
        account: &Account,
        arn: &Value,
        policy: &str,
        mut tags: Value,
    ) -> Answer<()> {
        // The managed policies let the service read only roles that have this tag.
        tags["red-hat-managed"] = "true".into();
        let contents = json!({"arn": arn, "policy": self.managed_policy(policy), "tags": tags});
        Ok(account.ask("check_role_contents", contents).await?)
    }
}

fn context(external_id: &Value) -> Value {
    if external_id.is_set() { json!({"sts:ExternalId": external_id}) } else { json!({}) }
}

fn issuer(sts: &Value) -> &str {
    sts["oidc_endpoint_url"].text().trim_start_matches("https://")
}

fn role_of(sts: &Value, (_, namespace, name, ..): Operator) -> &Value {
    let mut roles = sts["operator_iam_roles"].items().iter();
    let role = roles.find(|it| it["namespace"] == namespace && it["name"] == name);
    role.map_or(&Value::Null, |role| &role["role_arn"])
}

/// Derives the operator roles from their prefix, unless they are listed.
pub fn name_operator_roles(sts: &mut Value) -> Answer<()> {
    let installer: Arn = sts["role_arn"].text().parse().map_err(invalid)?;
    let stem = sts["role_arn"].text().strip_suffix(installer.name()).unwrap_or_default().to_owned();
    if !sts["operator_iam_roles"].is_set() {
        let prefix = sts["operator_role_prefix"].text();
        require(!prefix.is_empty(), "Either the operator roles or their prefix is required")?;
        let role = |(_, namespace, name, ..): Operator| {
            let role = format!("{prefix}-{namespace}-{name}");
            let arn = format!("{stem}{role:.LONGEST_NAME$}");
            json!({"namespace": namespace, "name": name, "role_arn": arn})
        };
        sts["operator_iam_roles"] = OPERATORS.into_iter().map(role).collect();
    }
    OPERATORS.into_iter().try_for_each(|operator @ (_, namespace, name, ..)| {
        let role = role_of(sts, operator).text().strip_prefix(&stem);
        require(
            role.is_some_and(|role| !role.contains('/')),
            format!("Operator '{namespace}/{name}' needs a role with the installer role's path"),
        )
    })
}

fn policy(statement: Value) -> Value {
    json!({"Version": "2012-10-17", "Statement": [statement]})
}

fn trust(principal: Value) -> Value {
    policy(json!({"Effect": "Allow", "Principal": principal, "Action": ["sts:AssumeRole"]}))
}

fn ocm_role_trust(installer: &str, organization: &str) -> Value {
    let mut trust = trust(json!({"AWS": [installer]}));
    trust["Statement"][0]["Condition"] = json!({"StringEquals": {"sts:ExternalId": organization}});
    trust
}

pub fn list_policies(settings: &Settings, request: &Request) -> Answer {
    let environment = Environment::of(settings);
    let written = |id: &str, kind: &str, document: Value| json!({"kind": "STSPolicy", "id": id, "type": kind, "arn": "", "details": document.to_string()});
    let managed = |id: String, kind: &str, name: &str| {
        let arn = environment.managed_policy(name);
        json!({"kind": "STSPolicy", "id": id, "type": kind, "arn": arn, "details": ""})
    };
    let installer = format!("arn:%{{partition}}:iam::%{{aws_account_id}}:role/{INSTALLER}");
    let support = environment.red_hat_role(SUPPORT);
    let operator_trust = policy(json!({
        "Effect": "Allow",
        "Principal": {"Federated": "%{oidc_provider_arn}"},
        "Action": "sts:AssumeRoleWithWebIdentity",
        "Condition": {"StringEquals": {"%{issuer_url}:sub": ["%{service_accounts}"]}},
    }));
    let reading = policy(json!({"Effect": "Allow", "Action": ["iam:GetRole"], "Resource": "*"}));
    let ec2 = json!({"Service": ["ec2.amazonaws.com"]});
    let ocm_trust = ocm_role_trust(&installer, "%{ocm_organization_id}");
    let mut all = vec![
        written("sts_installer_trust_policy", "AccountRole", trust(json!({"AWS": [installer]}))),
        written("sts_support_trust_policy", "AccountRole", trust(json!({"AWS": [support]}))),
        written("sts_instance_worker_trust_policy", "AccountRole", trust(ec2)),
        written("operator_iam_role_policy", "OperatorRole", operator_trust),
        written("sts_ocm_trust_policy", "OCMRole", ocm_trust),
        written("sts_ocm_no_console_permission_policy", "OCMRole", reading),
    ];
    all.extend(ACCOUNT_ROLES.map(|(kind, name)| {
        managed(format!("sts_hcp_{kind}_permission_policy"), "AccountRole", name)
    }));
    all.extend(
        OPERATORS.map(|(id, .., name)| {
            managed(format!("openshift_hcp_{id}_policy"), "OperatorRole", name)
        }),
    );
    // The field has another name in a search than in the reply.
    let search = Search::parse(request.query("search").unwrap_or_default(), "policy_type")?;
    all.retain(|policy| search.matches(&json!({"policy_type": policy["type"]})));
    request.page("STSPolicy", all)
}

pub fn list_operators(request: &Request) -> Answer {
    if !request.flag("is_hypershift") {
        return Err(OcmError::not_served("the credential requests of ROSA Classic"));
    }
    let describe = |(id, namespace, name, service_accounts, _): Operator| {
        let operator = json!({
            "name": name,
            "namespace": namespace,
            "service_accounts": service_accounts,
            "min_version": "",
            "max_version": "",
        });
        json!({"kind": "STSCredentialRequest", "name": id, "operator": operator})
    };
    request.page("STSCredentialRequest", OPERATORS.map(describe).into())
}
