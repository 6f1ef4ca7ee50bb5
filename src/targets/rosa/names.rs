//! The names that follow from the answers: of roles, of secrets, and of OAuth callbacks.

use crate::answers::{Admin, Answers, Htpasswd, IdentityProvider, Rosa, Secret};
use crate::engine::Live;
use crate::providers::aws::fit;
use crate::providers::ocm::{NodePools, Part, PasswordOwner};
use crate::providers::secret_refs::SecretRef;
use crate::targets::addresses;

const LONGEST_PREFIX: usize = 32;
/// IAM's limit. ROSA truncates a longer name, and expects the role under the truncated one.
const LONGEST_ROLE: usize = 64;

pub struct AccountRole {
    /// As in the ids of its policies, and in its `rosa_role_type` tag.
    pub kind: &'static str,
    /// As in its name.
    pub title: &'static str,
    /// The policy that AWS manages for it, for previews made offline.
    pub usual_policy: &'static str,
}

pub const ACCOUNT_ROLES: [AccountRole; 3] = [
    AccountRole { kind: "installer", title: "Installer", usual_policy: "ROSAInstallerPolicy" },
    AccountRole { kind: "support", title: "Support", usual_policy: "ROSASRESupportPolicy" },
    AccountRole {
        kind: "instance_worker",
        title: "Worker",
        usual_policy: "ROSAWorkerInstancePolicy",
    },
];

impl AccountRole {
    pub fn is_red_hats(&self) -> bool {
        self.kind != "instance_worker"
    }
}

pub struct RolePrefixes {
    pub account: String,
    pub operator: String,
}

impl RolePrefixes {
    pub fn of(answers: &Answers, rosa: &Rosa) -> Self {
        let prefix = |given: &Option<String>, set: &str| {
            given.clone().unwrap_or_else(|| fit(&format!("{}-{set}", answers.name), LONGEST_PREFIX))
        };
        Self {
            account: prefix(&rosa.iam.account_roles.prefix, "account"),
            operator: prefix(&rosa.iam.operator_roles.prefix, "operator"),
        }
    }

    pub fn account_role(&self, role: &AccountRole) -> String {
        format!("{}-HCP-ROSA-{}-Role", self.account, role.title)
    }

    pub fn operator_role(&self, namespace: &str, name: &str) -> String {
        format!("{}-{namespace}-{name}", self.operator).chars().take(LONGEST_ROLE).collect()
    }
}

/// A user who signs in with a password.
#[derive(Clone)]
pub struct Account {
    /// Stored passwords and older seeds are keyed by its answer, so that key must not change.
    pub holder: PasswordOwner,
    pub from: Secret,
    pub version: u16,
    /// The answer that gives the version.
    pub version_key: String,
}

impl Account {
    pub fn of_admin(admin: &Admin) -> Self {
        let (provider, username) = (Admin::PROVIDER.to_owned(), admin.username.clone());
        Self {
            holder: PasswordOwner { provider, username, answer: super::key("admin.password") },
            from: admin.password.clone(),
            version: admin.password_version,
            version_key: super::key("admin.password_version"),
        }
    }

    pub fn all_of(provider: &str, htpasswd: &Htpasswd) -> Vec<Self> {
        let account = |(user, from): (&String, &Secret)| {
            let key = |option| format!("identity.providers.{provider}.htpasswd.{option}.{user}");
            let (provider, username) = (provider.to_owned(), user.clone());
            Self {
                holder: PasswordOwner { provider, username, answer: key("users") },
                from: from.clone(),
                version: htpasswd.password_versions.get(user).map_or(1, |it| (*it).max(1)),
                version_key: key("password_versions"),
            }
        };
        htpasswd.users.iter().map(account).collect()
    }

    pub fn secret_ref(&self) -> SecretRef {
        SecretRef { answer: self.holder.answer.clone(), from: self.from.clone() }
    }
}

/// Each user whose password keelup generates.
pub fn generated(answers: &Answers, rosa: &Rosa) -> Vec<Account> {
    let mut all = Vec::from_iter(rosa.admin_user().map(Account::of_admin));
    for (name, provider) in &answers.identity.providers {
        if let IdentityProvider::Htpasswd(htpasswd) = provider {
            all.extend(Account::all_of(name, htpasswd));
        }
    }
    all.retain(|account| account.from == Secret::Generate);
    all
}

/// Each provider that needs an OAuth callback URL, with that URL. `domain` is the suffix of the
/// cluster's host names.
pub fn callbacks<'a>(answers: &'a Answers, rosa: &Rosa, domain: &str) -> Vec<(&'a String, String)> {
    let callback = |(name, provider): (&'a String, &IdentityProvider)| {
        let url = match provider {
            IdentityProvider::Htpasswd(_) | IdentityProvider::Ldap(_) => return None,
            _ if rosa.external_auth => {
                provider.client_secret()?;
                format!("https://console-openshift-console.apps.rosa.{domain}/auth/callback")
            }
            // The server sends its port, and OpenID providers compare the text exactly.
            IdentityProvider::Openid(_) => {
                format!("https://oauth.{domain}:443/oauth2callback/{name}")
            }
            _ => format!("https://oauth.{domain}/oauth2callback/{name}"),
        };
        Some((name, url))
    };
    answers.identity.providers.iter().filter_map(callback).collect()
}

pub fn callback_notices(answers: &Answers, rosa: &Rosa, domain: &str) -> Vec<String> {
    let notice = |(name, url)| format!("give the provider {name} this callback URL: {url}");
    callbacks(answers, rosa, domain).into_iter().map(notice).collect()
}

/// The first label of the cluster's domain, unless ROSA will generate one.
pub fn domain_prefix<'a>(answers: &'a Answers, rosa: &'a Rosa) -> Option<&'a String> {
    const LONGEST: usize = 15;
    rosa.domain.prefix.as_ref().or(Some(&answers.name).filter(|name| name.len() <= LONGEST))
}

/// A pool's name in the answers. A replacement pool has a different id.
pub fn pool_name(pool: &Live<Part<NodePools>>) -> &str {
    let in_address = pool.address().and_then(|it| it.as_str().strip_prefix(&addresses::pool("")));
    in_address.unwrap_or(&pool.id)
}
