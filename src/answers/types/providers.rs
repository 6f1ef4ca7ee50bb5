//! The identity providers that only OpenShift's built-in sign-in supports.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::answers::{Format, Secret};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Mapping {
    /// Create a user with the preferred name, and refuse the sign-in if that name is taken.
    #[default]
    Claim,
    /// Add the identity to the user of that name, if there is one.
    Add,
    /// Generate another name if the preferred one is taken.
    Generate,
    /// Admit only identities that were mapped to a user beforehand.
    Lookup,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Github {
    /// # Client id
    /// Enter the client id of a GitHub OAuth app. keelup shows the callback URL to give the app.
    #[schemars(example = &"0123456789abcdef0123", extend("x-basic" = true))]
    pub client_id: String,

    /// # Client secret
    /// Say where to read the secret: `env:NAME` or `file:PATH`.
    #[schemars(example = &"env:GITHUB_CLIENT_SECRET", extend("x-basic" = true))]
    pub client_secret: Secret,

    /// # Organisations
    /// Admit the members of these organisations. Give either organisations or teams.
    #[serde(default)]
    #[schemars(example = ["example-org"], extend("x-basic" = true, "x-format" = Format::Name))]
    pub organizations: Vec<String>,

    /// # Teams
    /// Admit the members of these teams, each as `organisation/team`.
    #[serde(default)]
    #[schemars(example = ["example-org/platform"], extend("x-format" = Format::GithubTeam))]
    pub teams: Vec<String>,

    /// # Enterprise host
    /// Enter the name or address of a GitHub Enterprise server.
    #[schemars(example = &"github.example.com", extend("x-format" = Format::Domain))]
    pub hostname: Option<String>,

    /// # Certificate authority
    /// Name a PEM file to check that server's certificate against.
    #[schemars(example = &"corp-ca.pem", extend("x-format" = Format::File))]
    pub ca_file: Option<String>,

    /// # Mapping
    /// Choose how an identity is mapped to an OpenShift user.
    #[serde(default)]
    pub mapping: Mapping,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Gitlab {
    /// # URL
    /// Enter the GitLab server's URL. Everyone with an account there can sign in.
    #[schemars(example = &"https://gitlab.example.com", extend("x-basic" = true, "x-format" = Format::IssuerUrl))]
    pub url: String,

    /// # Application id
    /// Enter the id of a GitLab application. keelup shows the callback URL to give it.
    #[schemars(example = &"0123456789abcdef", extend("x-basic" = true))]
    pub client_id: String,

    /// # Client secret
    /// Say where to read the secret: `env:NAME` or `file:PATH`.
    #[schemars(example = &"env:GITLAB_CLIENT_SECRET", extend("x-basic" = true))]
    pub client_secret: Secret,

    /// # Certificate authority
    /// Name a PEM file to check the server's certificate against.
    #[schemars(example = &"corp-ca.pem", extend("x-format" = Format::File))]
    pub ca_file: Option<String>,

    /// # Mapping
    /// Choose how an identity is mapped to an OpenShift user.
    #[serde(default)]
    pub mapping: Mapping,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Google {
    /// # Client id
    /// Enter the id of a Google OAuth client. keelup shows the callback URL to give it.
    #[schemars(example = &"1234.apps.googleusercontent.com", extend("x-basic" = true))]
    pub client_id: String,

    /// # Client secret
    /// Say where to read the secret: `env:NAME` or `file:PATH`.
    #[schemars(example = &"env:GOOGLE_CLIENT_SECRET", extend("x-basic" = true))]
    pub client_secret: Secret,

    /// # Hosted domain
    /// Admit only this Workspace domain. It is required unless the mapping is `lookup`.
    #[schemars(example = &"example.com", extend("x-basic" = true, "x-format" = Format::Domain))]
    pub hosted_domain: Option<String>,

    /// # Mapping
    /// Choose how an identity is mapped to an OpenShift user.
    #[serde(default)]
    pub mapping: Mapping,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Htpasswd {
    /// # Users
    /// For each user, say where the password comes from: `generate`, `env:NAME` or `file:PATH`.
    #[serde(default)]
    #[schemars(
        example = serde_json::json!({"ada": "generate"}),
        extend("x-basic" = true, "x-key" = Format::UserName)
    )]
    pub users: IndexMap<String, Secret>,

    /// # Password versions
    /// Raise a user's number, which starts at 1, to replace their generated password.
    #[serde(default)]
    #[schemars(example = serde_json::json!({"ada": 2}), extend("x-key" = Format::UserName))]
    pub password_versions: IndexMap<String, u16>,

    /// # Mapping
    /// Choose how an identity is mapped to an OpenShift user.
    #[serde(default)]
    pub mapping: Mapping,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Ldap {
    /// # URL
    /// Enter the server and the search parameters as an RFC 2255 URL.
    #[schemars(
        example = &"ldaps://ldap.example.com/ou=people,dc=example,dc=com?uid",
        extend("x-basic" = true, "x-format" = Format::LdapUrl)
    )]
    pub url: String,

    /// # Bind DN
    /// The search binds as this DN. If unset, the search is anonymous.
    #[schemars(example = &"cn=reader,dc=example,dc=com", extend("x-basic" = true))]
    pub bind_dn: Option<String>,

    /// # Bind password
    /// Say where to read the password: `env:NAME` or `file:PATH`.
    #[schemars(example = &"env:LDAP_BIND_PASSWORD", extend("x-basic" = true))]
    pub bind_password: Option<Secret>,

    /// # Without TLS
    /// Connect without TLS, which sends passwords in clear text.
    #[serde(default)]
    pub insecure: bool,

    /// # Certificate authority
    /// Name a PEM file to check the server's certificate against.
    #[schemars(example = &"corp-ca.pem", extend("x-format" = Format::File))]
    pub ca_file: Option<String>,

    /// # Attributes
    /// Choose the attributes that each part of an identity is read from. The first with a value is
    /// used.
    #[serde(default)]
    pub attributes: LdapAttributes,

    /// # Mapping
    /// Choose how an identity is mapped to an OpenShift user.
    #[serde(default)]
    pub mapping: Mapping,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct LdapAttributes {
    /// # Id
    /// These attributes hold the identity's unique id.
    #[schemars(length(min = 1), extend("x-format" = Format::Word))]
    pub id: Vec<String>,

    /// # Email
    /// These attributes hold the email address.
    #[schemars(extend("x-format" = Format::Word))]
    pub email: Vec<String>,

    /// # Name
    /// These attributes hold the display name.
    #[schemars(extend("x-format" = Format::Word))]
    pub name: Vec<String>,

    /// # User name
    /// These attributes hold the preferred user name.
    #[schemars(extend("x-format" = Format::Word))]
    pub preferred_username: Vec<String>,
}

impl Default for LdapAttributes {
    fn default() -> Self {
        let [id, email, name, preferred_username] =
            ["dn", "mail", "cn", "uid"].map(|attribute| vec![attribute.to_owned()]);
        Self { id, email, name, preferred_username }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Claims {
    /// # Email
    /// These claims hold the email address.
    #[schemars(extend("x-format" = Format::Word))]
    pub email: Vec<String>,

    /// # Name
    /// These claims hold the display name.
    #[schemars(extend("x-format" = Format::Word))]
    pub name: Vec<String>,

    /// # User name
    /// These claims hold the preferred user name.
    #[schemars(extend("x-format" = Format::Word))]
    pub preferred_username: Vec<String>,

    /// # Groups
    /// These claims list the groups that the user is put in at each sign-in.
    #[schemars(example = ["groups"], extend("x-format" = Format::Word))]
    pub groups: Vec<String>,
}

impl Default for Claims {
    fn default() -> Self {
        let [email, name, preferred_username] =
            ["email", "name", "preferred_username"].map(|claim| vec![claim.to_owned()]);
        Self { email, name, preferred_username, groups: Vec::new() }
    }
}
