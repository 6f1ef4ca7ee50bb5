//! Sign-in for people, and the roles that their groups get.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{AKS, Claims, Entra, Github, Gitlab, Google, Htpasswd, Ldap, Mapping, ON_AWS, ROSA};
use crate::answers::shape::Condition;
use crate::answers::{Format, Secret};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Identity {
    /// # Identity providers
    /// List where people sign in. EKS and AKS allow one provider, ROSA several. The cluster's
    /// creator has access without any.
    #[schemars(extend("x-basic" = true, "x-key" = Format::Name))]
    pub providers: IndexMap<String, IdentityProvider>,

    /// # Group roles
    /// Map each of the provider's groups to a cluster role: `cluster-admin`, `admin`, `edit`,
    /// `view` or one of your own. Name Entra ID groups by object id.
    #[schemars(
        example = serde_json::json!({"platform": "cluster-admin"}),
        extend("x-basic" = true, "x-format" = Format::RoleName, "x-when" = Condition::present("providers"))
    )]
    pub groups: IndexMap<String, String>,

    /// # Namespace roles
    /// Give groups a role in some namespaces only, each under a short name of your choice.
    #[schemars(extend("x-key" = Format::Name, "x-when" = Condition::present("providers")))]
    pub access: IndexMap<String, GroupAccess>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GroupAccess {
    /// # Group
    /// Enter the group's name at the provider, or its object id in Entra ID.
    #[schemars(example = &"developers", extend("x-basic" = true))]
    pub group: String,

    /// # Role
    /// Name a cluster role: `view`, `edit`, `admin` or one of your own.
    #[schemars(example = &"edit", extend("x-basic" = true, "x-format" = Format::RoleName))]
    pub role: String,

    /// # Namespaces
    /// The role applies in these namespaces. keelup creates those that do not exist.
    #[schemars(example = ["shop"], length(min = 1), extend("x-basic" = true, "x-format" = Format::Namespace))]
    pub namespaces: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum IdentityProvider {
    /// # OpenID Connect
    /// Use any provider with a public discovery document, such as Okta, Keycloak or Dex.
    #[schemars(extend("x-target" = ON_AWS))]
    Openid(Box<OpenId>),
    /// # Microsoft Entra ID
    /// Admit the users and groups of an Azure tenant. Once on, this cannot be turned off.
    #[schemars(extend("x-target" = AKS))]
    Entra(Entra),
    /// # GitHub
    /// Admit members of organisations or teams, on github.com or an Enterprise server.
    #[schemars(extend("x-target" = ROSA))]
    Github(Github),
    /// # GitLab
    /// Admit the users of a GitLab server.
    #[schemars(extend("x-target" = ROSA))]
    Gitlab(Gitlab),
    /// # Google
    /// Admit the accounts of a Google Workspace domain.
    #[schemars(extend("x-target" = ROSA))]
    Google(Google),
    /// # Passwords
    /// Admit a list of users that the cluster stores itself (htpasswd).
    #[schemars(extend("x-target" = ROSA))]
    Htpasswd(Htpasswd),
    /// # LDAP
    /// Use a directory such as Active Directory or OpenLDAP.
    #[schemars(extend("x-target" = ROSA))]
    Ldap(Ldap),
}

impl Identity {
    /// Whether any group gets a role in the cluster.
    pub fn has_bindings(&self) -> bool {
        !self.groups.is_empty() || !self.access.is_empty()
    }

    /// The first Entra ID provider, with its name.
    pub fn entra(&self) -> Option<(&String, &Entra)> {
        self.providers.iter().find_map(|(name, provider)| match provider {
            IdentityProvider::Entra(entra) => Some((name, entra)),
            _ => None,
        })
    }

    /// The first OpenID provider, with its name.
    pub fn openid(&self) -> Option<(&String, &OpenId)> {
        self.providers.iter().find_map(|(name, provider)| match provider {
            IdentityProvider::Openid(openid) => Some((name, &**openid)),
            _ => None,
        })
    }
}

impl IdentityProvider {
    /// The key that chooses it in the answers.
    pub fn key(&self) -> &'static str {
        match self {
            Self::Openid(_) => "openid",
            Self::Entra(_) => "entra",
            Self::Github(_) => "github",
            Self::Gitlab(_) => "gitlab",
            Self::Google(_) => "google",
            Self::Htpasswd(_) => "htpasswd",
            Self::Ldap(_) => "ldap",
        }
    }

    /// The secret that authenticates the cluster to the provider, and the option that holds it.
    pub fn client_secret(&self) -> Option<(&'static str, &Secret)> {
        let secret = match self {
            Self::Openid(openid) => openid.client_secret.as_ref()?,
            Self::Github(github) => &github.client_secret,
            Self::Gitlab(gitlab) => &gitlab.client_secret,
            Self::Google(google) => &google.client_secret,
            Self::Ldap(ldap) => return Some(("bind_password", ldap.bind_password.as_ref()?)),
            Self::Entra(_) | Self::Htpasswd(_) => return None,
        };
        Some(("client_secret", secret))
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct OpenId {
    /// # Issuer URL
    /// This must match the `iss` claim of the provider's tokens exactly. On EKS it must be public,
    /// with a certificate from a public authority.
    #[schemars(
        example = &"https://login.example.com",
        extend("x-basic" = true, "x-format" = Format::IssuerUrl)
    )]
    pub issuer: String,

    /// # Client id
    /// Enter the audience that tokens are issued for.
    #[schemars(example = &"kubernetes", extend("x-basic" = true))]
    pub client_id: String,

    /// # Client secret
    /// Say where to read the secret: `env:NAME` or `file:PATH`. With external authentication only
    /// the console needs one.
    #[schemars(example = &"env:OIDC_CLIENT_SECRET", extend("x-basic" = true, "x-target" = ROSA))]
    pub client_secret: Option<Secret>,

    /// # User name claim
    /// This claim holds the user name. The default is `sub`.
    #[schemars(example = &"email")]
    pub username_claim: Option<String>,

    /// # User name prefix
    /// This is put before each user name, so that it cannot clash with other users' names.
    #[schemars(example = &"corp:", extend("x-format" = Format::SubjectPrefix))]
    pub username_prefix: Option<String>,

    /// # Groups claim
    /// This claim lists the user's groups.
    #[serde(default = "OpenId::usual_groups_claim")]
    pub groups_claim: String,

    /// # Groups prefix
    /// This is put before each group name, so that the provider cannot name a built-in Kubernetes
    /// group. keelup adds it to the group roles for you.
    #[serde(default = "OpenId::usual_groups_prefix")]
    #[schemars(extend("x-format" = Format::SubjectPrefix))]
    pub groups_prefix: String,

    /// # Required claims
    /// A token must carry these claims, with exactly these values.
    #[serde(default)]
    #[schemars(example = serde_json::json!({"hd": "example.com"}))]
    pub required_claims: IndexMap<String, String>,

    /// # Claims
    /// Choose the claims that OpenShift's built-in sign-in reads each part of an identity from.
    #[serde(default)]
    #[schemars(extend("x-target" = ROSA))]
    pub claims: Claims,

    /// # Extra scopes
    /// Request these scopes in addition to `openid` when someone signs in.
    #[serde(default)]
    #[schemars(example = ["email", "profile"], extend("x-format" = Format::Word))]
    pub extra_scopes: Vec<String>,

    /// # Extra parameters
    /// These are added to the authorisation request that sends a user to the provider.
    #[serde(default)]
    #[schemars(example = serde_json::json!({"prompt": "login"}), extend("x-target" = ROSA))]
    pub extra_authorize_parameters: IndexMap<String, String>,

    /// # Certificate authority
    /// Name a PEM file to check the provider's certificate against.
    #[schemars(example = &"corp-ca.pem", extend("x-format" = Format::File, "x-target" = ROSA))]
    pub ca_file: Option<String>,

    /// # Mapping
    /// Choose how an identity is mapped to an OpenShift user.
    #[serde(default)]
    #[schemars(extend("x-target" = ROSA))]
    pub mapping: Mapping,
}

impl OpenId {
    pub fn usual_groups_claim() -> String {
        "groups".to_owned()
    }

    pub fn usual_groups_prefix() -> String {
        "oidc:".to_owned()
    }
}
