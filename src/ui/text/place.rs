//! What a run works on, and where. On an existing cluster it works only on the add-ons, and the
//! location's region and account hold the kubeconfig context and the cluster's id.

use crate::answers::TargetKind;
use crate::engine::ClusterLocation;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Subject {
    Cluster,
    Addons,
}

impl Subject {
    pub fn of(place: &ClusterLocation) -> Self {
        if place.target == TargetKind::Existing.key() { Self::Addons } else { Self::Cluster }
    }

    /// The labels for a location's name, account and region.
    pub(in crate::ui) fn labels(self) -> [&'static str; 3] {
        match self {
            Self::Cluster => ["Cluster", "Account", "Region"],
            Self::Addons => ["Add-ons", "Cluster", "Context"],
        }
    }
}

/// Completes "in …".
pub fn location(place: &ClusterLocation) -> String {
    let (account, region) = (place.account.as_deref().unwrap_or_default(), &place.region);
    match Subject::of(place) {
        Subject::Cluster => format!("account {account}, {region}"),
        Subject::Addons => format!("context {region}, cluster {account}"),
    }
}

/// For a pane's border. What matters most comes first, since the end may be cut.
pub(in crate::ui) fn place_title(place: &ClusterLocation) -> String {
    let ClusterLocation { cluster, target, region, account, .. } = place;
    let account = account.as_deref().unwrap_or("unverified");
    match Subject::of(place) {
        Subject::Cluster => format!("Account {account} · {region} · {target} cluster {cluster}"),
        Subject::Addons => format!("Context {region} · add-ons of {cluster}"),
    }
}
