//! Where the manifest of something that keelup installs comes from.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::answers::Format;
use crate::answers::shape::Condition;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Release {
    /// # Install
    /// Install it if the cluster does not have it. Turn this off if another tool will install it.
    pub install: bool,

    /// # Manifest URL
    /// Download the release manifest from here instead of from the pinned release.
    #[schemars(
        example = &"https://mirror.example.com/release.yaml",
        extend("x-format" = Format::Url, "x-when" = Condition::absent("file"))
    )]
    pub url: Option<String>,

    /// # Manifest file
    /// Read the release manifest from this file.
    #[schemars(example = &"release.yaml", extend("x-format" = Format::File, "x-when" = while_installing()))]
    pub file: Option<String>,

    /// # Manifest checksum
    /// The manifest must have this SHA-256. The default is that of the pinned release.
    #[schemars(extend("x-format" = Format::Sha256, "x-when" = while_installing()))]
    pub sha256: Option<String>,
}

fn while_installing() -> Condition {
    Condition::is("install", true)
}

impl Default for Release {
    fn default() -> Self {
        Self { install: true, url: None, file: None, sha256: None }
    }
}
