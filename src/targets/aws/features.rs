//! The features that a new cluster gets without asking. A tag records which ones a cluster has, so
//! an older cluster gains none, and a switch that is left out changes nothing.

use std::collections::BTreeSet;

use super::addresses;
use crate::addons::notes::Notes;
use crate::answers::Answers;
use crate::engine::Inventory;

pub const NOTE: &str = "features";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Feature {
    Autoscaler,
    DevicePlugins,
    NoCreatorAccess,
    NodeRepair,
    S3Endpoint,
    Storage,
}

impl Feature {
    /// These words are in the tags of existing clusters.
    fn word(self) -> &'static str {
        match self {
            Self::Autoscaler => "autoscaler",
            Self::DevicePlugins => "device-plugins",
            Self::NoCreatorAccess => "no-creator-access",
            Self::NodeRepair => "node-repair",
            Self::S3Endpoint => "s3-endpoint",
            Self::Storage => "storage",
        }
    }
}

/// The default is that of a new cluster, before anything is decided.
#[derive(Clone, Default)]
pub struct Features {
    /// As words, so that those of a later keelup are kept.
    on: BTreeSet<String>,
    /// What the tag has now. None for a new cluster.
    recorded: Option<BTreeSet<String>>,
}

impl Features {
    pub fn recorded(answers: &Answers, inventory: &Inventory) -> Self {
        let notes = Notes::of(answers, inventory);
        let words = notes.as_ref().and_then(|it| it.get(NOTE)).unwrap_or_default();
        let on = BTreeSet::from_iter(words.split_whitespace().map(str::to_owned));
        let exists = notes.is_some() || inventory.document(addresses::CLUSTER).is_some();
        Self { recorded: exists.then(|| on.clone()), on }
    }

    pub fn decide(mut self, feature: Feature, asked: Option<bool>, if_new: bool) -> Self {
        match asked.or(self.recorded.is_none().then_some(if_new)) {
            Some(true) => drop(self.on.insert(feature.word().to_owned())),
            Some(false) => drop(self.on.remove(feature.word())),
            None => {}
        }
        self
    }

    pub fn has(&self, feature: Feature) -> bool {
        self.on.contains(feature.word())
    }

    /// Whether an existing cluster gets it with this run.
    pub fn gains(&self, feature: Feature) -> bool {
        self.has(feature) && self.recorded.as_ref().is_some_and(|it| !it.contains(feature.word()))
    }

    /// The value of the tag. None if there is nothing to record.
    pub fn note(&self) -> Option<String> {
        (!self.on.is_empty()).then(|| Vec::from_iter(self.on.iter().map(String::as_str)).join(" "))
    }
}
