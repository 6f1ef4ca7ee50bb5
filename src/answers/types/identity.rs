//! Sign-in for people, and the roles that their groups get.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{AKS, ON_AWS, ROSA};
use super::{Claims, Entra, Github, Gitlab, Google, Htpasswd, Ldap, Mapping};
use crate::answers::shape::Condition;
use crate::answers::{Format, Secret};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Identity {
    /// # Identity providers
    /// Where people sign in, each under a short name of your choice. EKS and AKS take one, and
    /// ROSA several. The cluster's creator can get in without any.
    #[schemars(extend("x-basic" = true, "x-key" = Format::Name))]
    pub providers: IndexMap<String, IdentityProvider>,

    /// # Group roles
    /// For each of the provider's groups, the cluster role its members get: `cluster-admin`,
    /// `admin`, `edit`, `view` or one of your own. Entra ID groups go by their object ids.
    #[schemars(
        example = serde_json::json!({"platform": "cluster-admin"}),
        extend("x-basic" = true, "x-format" = Format::RoleName, "x-when" = Condition::present("providers"))
    )]
    pub groups: IndexMap<String, String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum IdentityProvider {
    /// # OpenID Connect
    /// Any provider with a public discovery document, such as Okta, Keycloak or Dex.
    #[schemars(extend("x-target" = ON_AWS))]
    Openid(Box<OpenId>),
    /// # Microsoft Entra ID
    /// The people and groups of an Azure tenant. Once on, it cannot be turned off.
    #[schemars(extend("x-target" = AKS))]
    Entra(Entra),
    /// # GitHub
    /// Members of organisations or teams, on github.com or an Enterprise server.
    #[schemars(extend("x-target" = ROSA))]
    Github(Github),
    /// # GitLab
    /// The users of a GitLab server.
    #[schemars(extend("x-target" = ROSA))]
    Gitlab(Gitlab),
    /// # Google
    /// The accounts of a Google Workspace domain.
    #[schemars(extend("x-target" = ROSA))]
    Google(Google),
    /// # Passwords
    /// A list of users that the cluster keeps itself (htpasswd).
    #[schemars(extend("x-target" = ROSA))]
    Htpasswd(Htpasswd),
    /// # LDAP
    /// A directory such as Active Directory or OpenLDAP.
    #[schemars(extend("x-target" = ROSA))]
    Ldap(Ldap),
}

impl Identity {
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

    /// What the cluster proves itself to the provider with, and the option that holds it.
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
    /// Exactly as in the `iss` claim of the provider's tokens. On EKS it must be public, with a
    /// certificate from a public authority.
    #[schemars(
        example = &"https://login.example.com",
        extend("x-basic" = true, "x-format" = Format::IssuerUrl)
    )]
    pub issuer: String,

    /// # Client id
    /// The audience that tokens are issued for.
    #[schemars(example = &"kubernetes", extend("x-basic" = true))]
    pub client_id: String,

    /// # Client secret
    /// Where to read it, as `env:NAME` or `file:PATH`. With external authentication only the
    /// console needs one.
    #[schemars(example = &"env:OIDC_CLIENT_SECRET", extend("x-basic" = true, "x-target" = ROSA))]
    pub client_secret: Option<Secret>,

    /// # User name claim
    /// The claim that names the user. Left out, `sub`.
    #[schemars(example = &"email")]
    pub username_claim: Option<String>,

    /// # User name prefix
    /// Put before each user name, to keep it apart from other users' names.
    #[schemars(example = &"corp:", extend("x-format" = Format::SubjectPrefix))]
    pub username_prefix: Option<String>,

    /// # Groups claim
    /// The claim that lists the user's groups.
    #[serde(default = "OpenId::usual_groups_claim")]
    pub groups_claim: String,

    /// # Groups prefix
    /// Put before each group, so that the provider cannot name one of Kubernetes' own. keelup adds
    /// it to the group roles for you.
    #[serde(default = "OpenId::usual_groups_prefix")]
    #[schemars(extend("x-format" = Format::SubjectPrefix))]
    pub groups_prefix: String,

    /// # Required claims
    /// Claims that a token must carry, with exactly these values.
    #[serde(default)]
    #[schemars(example = serde_json::json!({"hd": "example.com"}))]
    pub required_claims: IndexMap<String, String>,

    /// # Claims
    /// Where OpenShift's own sign-in reads each part of an identity from.
    #[serde(default)]
    #[schemars(extend("x-target" = ROSA))]
    pub claims: Claims,

    /// # Extra scopes
    /// Scopes to ask for besides `openid`.
    #[serde(default)]
    #[schemars(example = ["email", "profile"], extend("x-format" = Format::Word, "x-target" = ROSA))]
    pub extra_scopes: Vec<String>,

    /// # Extra parameters
    /// Added to the request that sends a user to the provider.
    #[serde(default)]
    #[schemars(example = serde_json::json!({"prompt": "login"}), extend("x-target" = ROSA))]
    pub extra_authorize_parameters: IndexMap<String, String>,

    /// # Certificate authority
    /// A PEM file to check the provider's certificate against.
    #[schemars(example = &"corp-ca.pem", extend("x-format" = Format::File, "x-target" = ROSA))]
    pub ca_file: Option<String>,

    /// # Mapping
    /// How an identity becomes a user.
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
