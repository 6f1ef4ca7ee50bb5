//! Who can sign in, and who of them is an administrator.

use serde_json::{Value, json};

use super::{Builder, certificate};
use crate::addons::addresses::ROSA_TOKEN_ISSUER;
use crate::answers::{Admin, IdentityProvider, Mapping, OpenId};
use crate::engine::{Handle, NodeBuilder};
use crate::providers::kubernetes::ApiServer;
use crate::providers::ocm::{
    BreakGlass, Cluster, ClusterAdmins, DedicatedAdmins, Document, Endpoint, ExternalAuths,
    HtpasswdUser, IdentityProviders, Part,
};
use crate::providers::secret_refs::SecretRef;
use crate::targets::rosa::names::Account;

/// The steps that give keelup itself access to the cluster.
#[derive(Default)]
pub(super) struct SignInSteps {
    admin: Vec<Handle<HtpasswdUser>>,
    membership: Option<Handle<Part<ClusterAdmins>>>,
    certificate: Option<Handle<BreakGlass>>,
    pub opening: Option<Handle<Endpoint>>,
}

impl SignInSteps {
    pub fn before<'p>(&self, api: NodeBuilder<'p, ApiServer>) -> NodeBuilder<'p, ApiServer> {
        api.after(&self.admin).after(&self.membership).after(&self.certificate).after(&self.opening)
    }
}

impl Builder<'_> {
    pub(super) fn sign_in(&mut self, cluster: &Handle<Cluster>) -> SignInSteps {
        let (rosa, identity, mut sign_in) =
            (self.rosa, &self.answers.identity, SignInSteps::default());
        if rosa.external_auth {
            if let Some((name, openid)) = identity.openid() {
                let document = self.token_issuer(name, openid);
                // A cluster allows only one, so a new name must replace it, not add another.
                let issuer =
                    self.add_part::<ExternalAuths>(ROSA_TOKEN_ISSUER, document, cluster).handle();
                self.seeded.push(issuer.any());
            }
            let certificate = self.aws.blueprint.add("sign-in.break-glass", BreakGlass {});
            return SignInSteps {
                certificate: Some(certificate.inside(cluster).handle()),
                ..sign_in
            };
        }
        let member = |user: &String| Document::new(json!({ "id": user }));
        let admin = rosa.admin_user();
        if let Some(admin) = admin {
            let (place, accounts) =
                (("sign-in.admin", Admin::PROVIDER), [Account::of_admin(admin)]);
            sign_in.admin = self.htpasswd(place, Mapping::Claim, &accounts, cluster);
            let address = member_address("cluster-admins", &admin.username);
            sign_in.membership =
                Some(self.add_part(&address, member(&admin.username), cluster).handle());
        }
        for (name, provider) in &identity.providers {
            let address = format!("sign-in.providers.{name}");
            if let IdentityProvider::Htpasswd(it) = provider {
                self.htpasswd((&address, name), it.mapping, &Account::all_of(name, it), cluster);
            } else if let Some(document) = self.provider(name, provider) {
                let provider =
                    self.add_part::<IdentityProviders>(&address, document, cluster).handle();
                self.seeded.push(provider.any());
            }
        }
        for user in
            rosa.cluster_admins.iter().filter(|user| admin.is_none_or(|it| it.username != **user))
        {
            self.add_part::<ClusterAdmins>(
                &member_address("cluster-admins", user),
                member(user),
                cluster,
            );
        }
        for user in &rosa.dedicated_admins {
            self.add_part::<DedicatedAdmins>(
                &member_address("dedicated-admins", user),
                member(user),
                cluster,
            );
        }
        sign_in
    }

    fn provider(&self, name: &str, provider: &IdentityProvider) -> Option<Document> {
        let (kind, field, mapping, ca_file, block) = match provider {
            IdentityProvider::Entra(_) | IdentityProvider::Htpasswd(_) => return None,
            IdentityProvider::Github(it) => {
                let block = json!({
                    "client_id": it.client_id,
                    "organizations": it.organizations,
                    "teams": it.teams,
                    "hostname": it.hostname,
                });
                ("Github", "github", it.mapping, &it.ca_file, block)
            }
            IdentityProvider::Gitlab(it) => (
                "Gitlab",
                "gitlab",
                it.mapping,
                &it.ca_file,
                json!({ "client_id": it.client_id, "url": it.url }),
            ),
            IdentityProvider::Google(it) => {
                let block = json!({ "client_id": it.client_id, "hosted_domain": it.hosted_domain });
                ("Google", "google", it.mapping, &None, block)
            }
            IdentityProvider::Ldap(it) => {
                let block = json!({ "url": it.url, "bind_dn": it.bind_dn, "insecure": it.insecure, "attributes": it.attributes });
                ("LDAP", "ldap", it.mapping, &it.ca_file, block)
            }
            IdentityProvider::Openid(it) => {
                let block = json!({
                    "client_id": it.client_id,
                    "issuer": it.issuer,
                    "claims": it.claims,
                    "extra_scopes": it.extra_scopes,
                    "extra_authorize_parameters": it.extra_authorize_parameters,
                });
                ("OpenID", "open_id", it.mapping, &it.ca_file, block)
            }
        };
        let answer =
            |option: &str| format!("identity.providers.{name}.{}.{option}", provider.key());
        let secret = provider.client_secret().map(|(option, from)| {
            (format!("/{field}/{option}"), SecretRef { answer: answer(option), from: from.clone() })
        });
        let authority = ca_file
            .as_ref()
            .map(|path| (format!("/{field}/ca"), certificate(answer("ca_file"), path)));
        Some(self.with_secrets(
            envelope(name, kind, mapping, field, block),
            secret.into_iter().chain(authority),
        ))
    }

    fn token_issuer(&self, name: &str, openid: &OpenId) -> Document {
        let rule =
            |(claim, value): (&String, &String)| json!({ "claim": claim, "required_value": value });
        let mut fields = json!({
            "id": name,
            "issuer": { "url": openid.issuer, "audiences": [openid.client_id] },
            "claim": {
                "mappings": {
                    "username": { "claim": openid.username_claim.as_deref().unwrap_or("sub"), "prefix": openid.username_prefix },
                    "groups": { "claim": openid.groups_claim, "prefix": openid.groups_prefix },
                },
                "validation_rules": Vec::from_iter(openid.required_claims.iter().map(rule)),
            },
            "clients": [],
        });
        if openid.username_prefix.is_some() {
            fields["claim"]["mappings"]["username"]["prefix_policy"] = "Prefix".into();
        }
        let answer = |option: &str| format!("identity.providers.{name}.openid.{option}");
        let mut secrets = Vec::new();
        if let Some(from) = openid.client_secret.clone() {
            let console = json!({ "name": "console", "namespace": "openshift-console" });
            fields["clients"] = json!([{ "id": openid.client_id, "component": console }]);
            secrets.push((
                "/clients/0/secret".to_owned(),
                SecretRef { answer: answer("client_secret"), from },
            ));
        }
        secrets.extend(
            openid
                .ca_file
                .as_ref()
                .map(|path| ("/issuer/ca".to_owned(), certificate(answer("ca_file"), path))),
        );
        self.with_secrets(Document::new(fields), secrets)
    }
}

fn envelope(name: &str, kind: &str, mapping: Mapping, field: &str, block: Value) -> Document {
    Document::new(
        json!({ "name": name, "type": format!("{kind}IdentityProvider"), "mapping_method": mapping, field: block }),
    )
}

fn member_address(group: &str, user: &str) -> String {
    format!("sign-in.{group}.{user}")
}
