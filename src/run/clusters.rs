//! Clusters found through the cloud alone: for `keelup list`, `--cluster` and namesakes.

use std::collections::BTreeSet;

use super::record::{Contents, RecordDocument};
use crate::answers::{Answers, Document, KeyPath, Portable, Problem, TargetKind};
use crate::engine::{ClusterLocation, Fault, Finding, Holder, Purpose, StateFolder};
use crate::targets::{self, ClusterName, ClusterSource, Sighting};

#[derive(Debug, Clone)]
pub struct Cluster {
    pub place: ClusterLocation,
    pub record: Contents,
    pub lock: Option<Holder>,
}

pub struct Clusters {
    pub found: Vec<Cluster>,
    /// The clouds that have credentials and could not be searched.
    pub failures: Vec<(String, Fault)>,
    /// Kubeconfig contexts that could not be searched. Most kubeconfigs have a few.
    pub unreachable: Vec<(String, Fault)>,
}

pub async fn clusters(sources: &[ClusterSource], wanted: Option<&ClusterName>) -> Clusters {
    let targets::Listing { clusters, failures, unreachable } = targets::list(sources, wanted).await;
    let describe = |Sighting { place, record }| Cluster {
        place,
        record: Contents::of(record.as_ref()),
        lock: record.and_then(|it| it.holder),
    };
    Clusters { found: clusters.into_iter().map(describe).collect(), failures, unreachable }
}

impl Cluster {
    pub fn document(&self) -> Option<&RecordDocument> {
        match &self.record {
            Contents::Readable(document) => Some(document),
            Contents::Missing | Contents::Damaged | Contents::Newer => None,
        }
    }

    /// Whether no run has started between the two readings of a record.
    pub fn has_same_record(&self, other: &Self) -> bool {
        match (self.document(), other.document()) {
            (Some(own), Some(other)) => own.is_same_save(other),
            (own, other) => own.is_none() && other.is_none(),
        }
    }

    pub fn was_destroyed(&self) -> bool {
        self.document().is_some_and(|it| it.last_run.command == Purpose::Destroy.command())
    }

    /// Why its answers are not known, if they are not.
    pub fn lack_of_answers(&self) -> Option<Fault> {
        let (lack, advice) = match self.record {
            Contents::Readable(_) => return None,
            Contents::Missing => ("has no record yet", "apply its answers file once to create one"),
            Contents::Damaged => {
                ("has a damaged record", "apply its answers file to save it again")
            }
            Contents::Newer => ("has a record that only a newer keelup can read", "upgrade keelup"),
        };
        Some(Fault::permanent(format!("{} {lack}", self.place.full_name())).advise(advice))
    }

    /// The last applied answers, or else only those that say which cluster is meant.
    pub fn answers(&self) -> Result<Document, Problem> {
        let place = &self.place;
        let bare = Portable::bare(&place.cluster, place.target);
        let origin = format!("the record of {}", place.full_name());
        let mut document = self.document().map_or(&bare, |it| &it.answers).document(&origin)?;
        // Whatever a record says, it must not lead to another cluster than the one that was named.
        if document.target().map(TargetKind::key) != Some(place.target) {
            document = bare.document(&origin)?;
        }
        document.set(&KeyPath::dotted("name"), place.cluster.as_str().into());
        let (region, account) = match TargetKind::from_key(place.target) {
            Some(TargetKind::Aks) => ("location", "subscription"),
            Some(TargetKind::Existing) => ("context", "cluster_id"),
            _ => ("region", "account"),
        };
        let target = KeyPath::dotted("target").child(place.target);
        document.set(&target.child(region), place.region.as_str().into());
        document.set(&target.child(account), place.account.clone().into());
        Ok(document)
    }
}

/// For a destroy that found nothing: the clusters that may have been meant.
pub(super) async fn namesakes(answers: &Answers, here: &ClusterLocation) -> Option<Finding> {
    let in_cloud = targets::namesakes(answers).await;
    let mut names: BTreeSet<String> = in_cloud.iter().map(ClusterLocation::full_name).collect();
    // This machine also knows of other accounts and clouds. Its folders are TARGET.REGION.NAME.
    let folders = StateFolder::root().map(|it| it.child("clusters").children()).unwrap_or_default();
    for (name, folder) in
        folders.into_iter().filter(|(name, _)| *name != targets::state_name(answers))
    {
        match Vec::from_iter(name.splitn(3, '.'))[..] {
            [.., name] if name != answers.name || folder.accounts().is_empty() => {}
            ["existing", ..] => drop(names.insert("add-ons under another context".to_owned())),
            ref parts => drop(names.insert(parts.join("/"))),
        }
    }
    names.remove(&here.full_name());
    let names = Vec::from_iter(names);
    let message = format!("a cluster of this name is known elsewhere: {}", names.join(", "));
    let fix = "if you meant that, run `keelup destroy --cluster TARGET/REGION/NAME`";
    (!names.is_empty()).then(|| Finding::warning(message, fix))
}
