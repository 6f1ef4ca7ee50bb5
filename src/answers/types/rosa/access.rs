//! The IAM identities of a ROSA cluster, and its admin user.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::answers::shape::Condition;
use crate::answers::{Format, Secret};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct RosaIam {
    /// # IAM path
    /// All the roles are under this path, whether keelup creates them or they already exist.
    #[schemars(example = &"/platform/", extend("x-format" = Format::IamPath))]
    pub path: String,

    /// # Permissions boundary
    /// Enter the ARN of the policy to set as the permissions boundary of every role that keelup
    /// creates.
    #[schemars(
        example = &"arn:aws:iam::111122223333:policy/Boundary",
        extend("x-format" = Format::PolicyArn)
    )]
    pub permissions_boundary: Option<String>,

    /// # External id
    /// Red Hat must present this id to assume the installer and support roles.
    #[schemars(example = &"shop-7f3a", extend("x-format" = Format::ExternalId))]
    pub external_id: Option<String>,

    /// # Extra worker policies
    /// List the ARNs of additional policies for the worker role, such as one to pull from your own
    /// ECR.
    #[schemars(
        example = ["arn:aws:iam::aws:policy/AmazonEC2ContainerRegistryReadOnly"],
        extend("x-format" = Format::PolicyArn)
    )]
    pub worker_policies: Vec<String>,

    /// # Account roles
    /// These are the installer, support and worker roles, named PREFIX-HCP-ROSA-Installer-Role and
    /// so on.
    pub account_roles: RoleSet,

    /// # Operator roles
    /// Each cluster operator that calls AWS has its own role.
    pub operator_roles: RoleSet,

    /// # OIDC configuration
    /// The operator roles trust the tokens of this issuer.
    pub oidc: Oidc,
}

impl Default for RosaIam {
    fn default() -> Self {
        Self {
            path: "/".to_owned(),
            permissions_boundary: None,
            external_id: None,
            worker_policies: Vec::new(),
            account_roles: RoleSet::default(),
            operator_roles: RoleSet::default(),
            oidc: Oidc::default(),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct RoleSet {
    /// # Create the roles
    /// If this is off, the roles must already exist. keelup then checks them, but never changes or
    /// deletes them.
    pub create: bool,

    /// # Name prefix
    /// Role names start with this. The default is the cluster's name with `-account` or
    /// `-operator`, shortened to 32 characters.
    #[schemars(example = &"ManagedOpenShift", extend("x-format" = Format::RolePrefix))]
    pub prefix: Option<String>,
}

impl Default for RoleSet {
    fn default() -> Self {
        Self { create: true, prefix: None }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Oidc {
    /// # Hosted by Red Hat
    /// Turn this off to store the signing key in Secrets Manager and its public key in an S3
    /// bucket.
    #[schemars(extend("x-when" = Condition::absent("config_id")))]
    pub managed: bool,

    /// # Existing configuration
    /// Enter the id of an OIDC configuration to use instead of creating one.
    #[schemars(example = &"2a3b4c5d6e7f8g9h0i1j2k3l4m5n6o7p", extend("x-format" = Format::OcmId))]
    pub config_id: Option<String>,

    /// # Create IAM provider
    /// Turn this on if the account has no IAM OIDC provider for the existing configuration.
    #[schemars(extend("x-when" = Condition::present("config_id")))]
    pub create_provider: bool,
}

impl Default for Oidc {
    fn default() -> Self {
        Self { managed: true, config_id: None, create_provider: false }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Admin {
    /// # Create the admin user
    /// Without an admin user, keelup cannot install anything in the cluster or write a kubeconfig.
    pub create: bool,

    /// # Admin user name
    /// The admin user signs in with this name.
    #[schemars(extend("x-format" = Format::UserName, "x-when" = Condition::is("create", true)))]
    pub username: String,

    /// # Admin password
    /// Say where the password comes from: `generate`, `env:NAME` or `file:PATH`. It needs 14
    /// characters, with upper and lower case and a digit or symbol.
    #[schemars(extend("x-when" = Condition::is("create", true)))]
    pub password: Secret,

    /// # Password version
    /// Raise this to replace a generated password with a new one. Lowering it does nothing.
    #[schemars(range(min = 1), extend("x-when" = Condition::is("create", true)))]
    pub password_version: u16,
}

impl Admin {
    /// The name of the admin user's identity provider, the same as the `rosa` command uses.
    pub const PROVIDER: &str = "cluster-admin";
}

impl Default for Admin {
    fn default() -> Self {
        Self {
            create: true,
            username: "cluster-admin".to_owned(),
            password: Secret::Generate,
            password_version: 1,
        }
    }
}
