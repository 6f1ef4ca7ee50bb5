//! What `keelup upgrade` reports, and what it asks of a target.

use jiff::civil::Date;
use serde::Serialize;

/// The name of the note that holds the pools back. Its value is a control plane version.
pub const POOLS_WAIT_NOTE: &str = "pools-wait-at-version";

/// The parts to move. An ordinary apply asks for none, and moves what the answers say.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Upgrade {
    /// To the version in the answers.
    pub control_plane: bool,
    /// To the control plane's version.
    pub pools: bool,
    /// To the newest image for each pool's version.
    pub node_images: bool,
    /// To the version that the cloud or keelup now gives a new cluster.
    pub addons: bool,
    /// Whatever EKS's upgrade insights say.
    pub force: bool,
}

impl Upgrade {
    pub fn is_requested(self) -> bool {
        self.control_plane || self.pools || self.node_images || self.addons
    }

    /// Whether existing pools keep their versions beside a control plane at `version`. `note` is
    /// the cluster's [`POOLS_WAIT_NOTE`], which has to be kept for as long as this is true.
    pub(super) fn holds_pools(self, note: Option<&str>, version: &str) -> bool {
        !self.pools && (self.control_plane || note == Some(version))
    }
}

/// Something with a version of its own.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Component {
    pub kind: ComponentKind,
    pub name: String,
    pub version: String,
    /// The version that it can move to now. None if it is up to date.
    pub available: Option<String>,
    /// The last day of standard support.
    pub support_ends: Option<Date>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum ComponentKind {
    ControlPlane,
    Pool,
    NodeImage,
    Addon,
}

impl Component {
    /// `newest` may be the version that it has already.
    pub fn new(kind: ComponentKind, name: &str, version: &str, newest: Option<&str>) -> Self {
        let available = newest.filter(|it| *it != version).map(str::to_owned);
        Self {
            kind,
            name: name.to_owned(),
            version: version.to_owned(),
            available,
            support_ends: None,
        }
    }

    pub fn supported_until(self, support_ends: Option<Date>) -> Self {
        Self { support_ends, ..self }
    }
}
