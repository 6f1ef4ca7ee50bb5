//! The Git repository that Flux deploys from.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Release;
use crate::answers::shape::Condition;
use crate::answers::{Format, Secret};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Gitops {
    /// # Repository
    /// Flux deploys what is in this Git repository. Whoever can push to it can do anything in the
    /// cluster.
    #[schemars(example = &"https://git.example.com/team/platform.git", extend("x-format" = Format::GitUrl))]
    pub url: Option<String>,

    /// # Branch
    /// Flux follows this branch.
    #[schemars(extend("x-format" = Format::GitBranch, "x-when" = with_repository()))]
    pub branch: String,

    /// # Path
    /// Name the repository's folder for this cluster. The default is the whole repository.
    #[schemars(example = &"clusters/shop", extend("x-format" = Format::GitPath, "x-when" = with_repository()))]
    pub path: Option<String>,

    /// # Credentials
    /// Choose how Flux signs in to a private repository. It needs only to read.
    #[schemars(extend("x-when" = with_repository()))]
    pub credentials: Option<GitCredentials>,

    /// # Flux
    /// Choose how Flux is installed. An existing installation is used unchanged.
    #[schemars(extend("x-when" = with_repository()))]
    pub flux: Release,
}

fn with_repository() -> Condition {
    Condition::present("url")
}

impl Default for Gitops {
    fn default() -> Self {
        let (url, path, credentials, flux) = Default::default();
        Self { url, branch: "main".to_owned(), path, credentials, flux }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum GitCredentials {
    /// # HTTPS
    /// Sign in with a user name, and a password or access token.
    Https(GitPassword),
    /// # SSH
    /// Sign in with a private key, such as a deploy key.
    Ssh(GitKey),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GitPassword {
    /// # User name
    /// With an access token, most Git hosts accept any name.
    #[serde(default = "usual_user")]
    #[schemars(extend("x-format" = Format::Word))]
    pub username: String,

    /// # Password
    /// Say where to read the password or access token: `env:NAME` or `file:PATH`.
    #[schemars(example = &"env:GIT_TOKEN", extend("x-basic" = true))]
    pub password: Secret,
}

fn usual_user() -> String {
    "git".to_owned()
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GitKey {
    /// # Private key
    /// Say where to read the key, which must have no passphrase: `env:NAME` or `file:PATH`.
    #[schemars(example = &"file:deploy-key", extend("x-basic" = true))]
    pub key: Secret,

    /// # Known hosts
    /// Say where to read the server's public keys, as `ssh-keyscan` prints them.
    #[schemars(example = &"file:known_hosts", extend("x-basic" = true))]
    pub known_hosts: Secret,
}

impl GitCredentials {
    /// Each under its key in Flux's Secret.
    pub fn secrets(&self) -> Vec<(&'static str, &Secret)> {
        match self {
            Self::Https(it) => vec![("password", &it.password)],
            Self::Ssh(it) => vec![("identity", &it.key), ("known_hosts", &it.known_hosts)],
        }
    }
}
