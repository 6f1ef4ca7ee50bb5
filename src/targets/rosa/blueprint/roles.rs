//! The account roles, the OIDC configuration, and the operator roles that trust it.

use std::collections::BTreeSet;

use serde_json::json;

use super::{Builder, OIDC_KEY, OIDC_PROVIDER};
use crate::engine::Handle;
use crate::providers::aws::Tags;
use crate::providers::aws::iam::{OidcProvider, Policy, Role};
use crate::providers::aws::oidc_issuer::{self, IssuerBucket, SigningKey};
use crate::providers::ocm::{OidcConfig, Record};
use crate::targets::aws::builder::STS_AUDIENCE;
use crate::targets::rosa::facts::Operator;
use crate::targets::rosa::names::{ACCOUNT_ROLES, AccountRole, RolePrefixes};

/// Each text is a value, or a reference to it.
pub(super) struct Identities {
    /// Of the installer, support and worker roles.
    pub account_arns: [String; 3],
    pub operator_prefix: String,
    pub operator_roles: Vec<Handle<Role>>,
    pub issuer: Issuer,
}

pub(super) struct Issuer {
    pub config_id: String,
    /// Without its scheme.
    pub url: String,
    pub provider_arn: String,
    pub provider: Option<Handle<OidcProvider>>,
}

/// The AWS managed policies for ROSA apply only to resources with this tag.
fn managed_by_red_hat(tags: Tags) -> Tags {
    tags.with("red-hat-managed", "true")
}

impl Builder<'_> {
    pub(super) fn identities(&mut self, record: &Handle<Record>) -> Identities {
        let prefixes = RolePrefixes::of(self.answers, self.rosa);
        let account_arns = ACCOUNT_ROLES.map(|role| self.account_role(&role, &prefixes));
        let issuer = self.issuer(record, &account_arns[0]);
        let operators =
            self.facts.roles.operators.iter().filter(|_| self.rosa.iam.operator_roles.create);
        let operators: Vec<&Operator> = operators.collect();
        let operator_roles =
            operators.into_iter().map(|it| self.operator_role(it, &prefixes, &issuer)).collect();
        Identities { account_arns, operator_prefix: prefixes.operator, operator_roles, issuer }
    }

    fn account_role(&mut self, role: &AccountRole, prefixes: &RolePrefixes) -> String {
        let (iam, name) = (&self.rosa.iam, prefixes.account_role(role));
        let Some(facts) =
            self.facts.roles.account.get(role.kind).filter(|_| iam.account_roles.create)
        else {
            return self.aws.iam_arn(&format!("role{}{name}", iam.path));
        };
        let mut trust =
            json!({ "Effect": "Allow", "Principal": facts.principal, "Action": "sts:AssumeRole" });
        if let Some(id) = iam.external_id.as_ref().filter(|_| role.is_red_hats()) {
            trust["Condition"] = json!({ "StringEquals": { "sts:ExternalId": id } });
        }
        let address = format!("roles.{}", role.title.to_lowercase());
        let tags = [("rosa_role_prefix", prefixes.account.as_str()), ("rosa_role_type", role.kind)];
        let further = iam.worker_policies.iter().filter(|_| !role.is_red_hats());
        let policies = further.chain([&facts.policy_arn]).cloned().collect();
        self.add_rosa_role(&address, name, Policy::new([trust]), policies, tags).arn()
    }

    fn operator_role(
        &mut self,
        operator: &Operator,
        prefixes: &RolePrefixes,
        issuer: &Issuer,
    ) -> Handle<Role> {
        let Operator { namespace, name, policy_arn, .. } = operator;
        let trust = Policy::new([json!({
            "Effect": "Allow",
            "Principal": { "Federated": issuer.provider_arn },
            "Action": "sts:AssumeRoleWithWebIdentity",
            "Condition": { "StringEquals": { format!("{}:sub", issuer.url): operator.subjects() } },
        })]);
        let tags = [("operator_namespace", namespace.as_str()), ("operator_name", name)];
        // The namespace is what tells OpenShift's own operators apart, and the name the others.
        let short =
            namespace.strip_prefix("openshift-").filter(|_| name.ends_with("cloud-credentials"));
        let address = format!("roles.operators.{}", short.unwrap_or(name));
        self.add_rosa_role(
            &address,
            prefixes.operator_role(namespace, name),
            trust,
            [policy_arn.clone()].into(),
            tags,
        )
    }

    fn add_rosa_role(
        &mut self,
        address: &str,
        name: String,
        trust: Policy,
        policies: BTreeSet<String>,
        own_tags: [(&str, &str); 2],
    ) -> Handle<Role> {
        let common = [("rosa_managed_policies", "true"), ("rosa_hcp_policies", "true")];
        let tags = managed_by_red_hat(self.aws.tags(address));
        let tags = common
            .into_iter()
            .chain(own_tags)
            .fold(tags, |tags, (key, value)| tags.with(key, value));
        let role = Role { managed_policies: policies, ..self.aws.bare_role(name, trust, tags) };
        self.aws.blueprint.add(address, role).handle()
    }

    fn issuer(&mut self, record: &Handle<Record>, installer_arn: &str) -> Issuer {
        let (oidc, existing) = (&self.rosa.iam.oidc, &self.facts.existing_issuer);
        let (config_id, url, thumbprint) = match &oidc.config_id {
            Some(id) => (id.clone(), existing.url.clone(), existing.thumbprint.clone()),
            None => {
                let config = self.oidc_config(record, installer_arn);
                (config.id(), config.issuer(), config.thumbprint())
            }
        };
        let provider = (oidc.config_id.is_none() || oidc.create_provider).then(|| {
            let provider = |tags| OidcProvider {
                issuer: url.clone(),
                audiences: ["openshift", STS_AUDIENCE].map(str::to_owned).into(),
                thumbprint: Some(thumbprint),
                tags: managed_by_red_hat(tags),
            };
            self.aws.add(OIDC_PROVIDER, provider).handle()
        });
        let existing_arn = || self.aws.iam_arn(&format!("oidc-provider/{url}"));
        Issuer {
            config_id,
            provider_arn: provider.as_ref().map_or_else(existing_arn, Handle::id),
            provider,
            url,
        }
    }

    fn oidc_config(&mut self, record: &Handle<Record>, installer_arn: &str) -> Handle<OidcConfig> {
        let mut config = OidcConfig {
            managed: true,
            issuer_url: None,
            secret_arn: None,
            installer_role_arn: None,
            noted: true,
        };
        let mut bucket = None;
        if !self.rosa.iam.oidc.managed {
            let (cluster_id, account) = (self.aws.cluster_id.clone(), self.aws.account);
            let name = SigningKey::name_for(&cluster_id, account);
            let key = self
                .aws
                .add(OIDC_KEY, |tags| SigningKey { name, tags: managed_by_red_hat(tags) })
                .handle();
            let published = |tags| IssuerBucket::new(&cluster_id, account, key.key_set(), tags);
            bucket = Some(self.aws.add(IssuerBucket::ADDRESS, published).handle());
            config = OidcConfig {
                managed: false,
                issuer_url: Some(format!("https://{}", oidc_issuer::issuer(&cluster_id, account))),
                secret_arn: Some(key.arn()),
                installer_role_arn: Some(installer_arn.to_owned()),
                ..config
            };
        }
        self.aws.blueprint.add(OidcConfig::ADDRESS, config).after([record]).after(&bucket).handle()
    }
}
