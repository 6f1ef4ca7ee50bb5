//! Access below administrator, for IAM principals.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::answers::Format;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PrincipalAccess {
    /// # Principal
    /// Enter the ARN of an IAM role or user.
    #[schemars(
        example = &"arn:aws:iam::111122223333:role/Developers",
        extend("x-basic" = true, "x-format" = Format::PrincipalArn)
    )]
    pub principal: String,

    /// # Role
    /// Choose what the principal may do.
    #[serde(default)]
    #[schemars(extend("x-basic" = true))]
    pub role: AccessRole,

    /// # Namespaces
    /// Limit the role to these namespaces, each of which may end in `*`. If unset, it applies in
    /// all of them.
    #[serde(default)]
    #[schemars(example = ["shop", "dev-*"], extend("x-basic" = true, "x-format" = Format::NamespacePattern))]
    pub namespaces: Vec<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum AccessRole {
    /// Read most objects, but no Secrets.
    #[default]
    View,
    /// Change most objects, but no roles or bindings.
    Edit,
    /// Change roles and bindings too.
    Admin,
}
