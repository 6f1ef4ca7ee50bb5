//! The clusters that this machine's credentials can see.

use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use futures::future::join_all;
use tokio::time::timeout;

use super::{aks, aws};
use crate::answers::{Answers, Target, TargetKind};
use crate::engine::{ClusterLocation, Fault};
use crate::providers::aws::{Partition, eks_owners, record_bucket};
use crate::providers::kubernetes::{self, Kubernetes, RecordObjects};
use crate::providers::ocm::{self, Ocm};
use crate::providers::record_store::{RecordStore, Stored};

const CONTEXT_TIMEOUT: Duration = Duration::from_secs(15);

/// One cluster, found by its record or by its ownership tags.
#[derive(Debug, Clone)]
pub struct Sighting {
    pub place: ClusterLocation,
    /// None if it has no record, or that could not be read.
    pub record: Option<Stored>,
}

#[derive(Debug, Default)]
pub struct Listing {
    pub clusters: Vec<Sighting>,
    /// Each place that has credentials and could not be searched, such as `Azure subscription …`.
    pub failures: Vec<(String, Fault)>,
    /// The same for kubeconfig contexts.
    pub unreachable: Vec<(String, Fault)>,
}

impl Listing {
    /// `owner_tag` is `TARGET/REGION/NAME`. A cluster that is already listed,
    /// or a tag that is not keelup's, adds nothing.
    fn add(&mut self, owner_tag: &str, account: &str, record: Option<Stored>) {
        let Some(ClusterName { name, place: Some((target, region)) }) =
            ClusterName::parse(owner_tag)
        else {
            return;
        };
        let account = Some(account.to_owned());
        let place =
            ClusterLocation { account, ..ClusterLocation::offline(&name, target.key(), &region) };
        if self.clusters.iter().all(|known| !known.is_at(&place)) {
            self.clusters.push(Sighting { place, record });
        }
    }

    fn attempt<T>(&mut self, place: &str, result: Result<T, Fault>) -> Option<T> {
        result.map_err(|fault| self.failures.push((place.to_owned(), fault))).ok()
    }
}

impl Sighting {
    /// Several contexts can lead to one existing cluster, so there the region does not count.
    fn is_at(&self, other: &ClusterLocation) -> bool {
        let own = &self.place;
        (own.target, &own.cluster, &own.account) == (other.target, &other.cluster, &other.account)
            && (own.region == other.region || own.target == TargetKind::Existing.key())
    }
}

/// `NAME`, or `TARGET/REGION/NAME`. For an existing cluster, the region is its context.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ClusterName {
    pub name: String,
    pub place: Option<(TargetKind, String)>,
}

impl ClusterName {
    pub fn parse(text: &str) -> Option<Self> {
        let Some((place, name)) = text.trim().rsplit_once('/') else {
            return Some(Self { name: text.trim().to_lowercase(), place: None });
        };
        // A context's name can hold slashes.
        let (target, region) = place.split_once('/')?;
        let target = TargetKind::from_key(&target.to_lowercase())?;
        let region =
            if target == TargetKind::Existing { region.to_owned() } else { region.to_lowercase() };
        Some(Self { name: name.to_lowercase(), place: Some((target, region)) })
    }

    fn matches(&self, found: &ClusterLocation) -> bool {
        let is_there = |(target, region): &(TargetKind, String)| {
            (target.key(), region) == (found.target, &found.region)
        };
        found.cluster.eq_ignore_ascii_case(&self.name) && self.place.as_ref().is_none_or(is_there)
    }
}

/// A search with credentials of its own.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ClusterSource {
    /// With Red Hat, whose clusters have their records there.
    Aws,
    Azure,
    /// The contexts of the kubeconfig.
    Contexts,
}

impl ClusterSource {
    pub const ALL: [Self; 3] = [Self::Aws, Self::Azure, Self::Contexts];
    pub const CLOUDS: [Self; 2] = [Self::Aws, Self::Azure];

    pub fn of(target: TargetKind) -> Self {
        match target {
            TargetKind::Eks | TargetKind::Rosa => Self::Aws,
            TargetKind::Aks => Self::Azure,
            TargetKind::Existing => Self::Contexts,
        }
    }
}

/// Searches those of `sources` that have credentials, or only where `wanted` can be.
pub async fn list(sources: &[ClusterSource], wanted: Option<&ClusterName>) -> Listing {
    let place = wanted.and_then(|it| it.place.as_ref());
    let is_searched = |source: &&ClusterSource| {
        place.is_none_or(|(target, _)| ClusterSource::of(*target) == **source)
    };
    let region = place.map(|(_, region)| region.as_str());
    let searches = sources.iter().filter(is_searched).map(|source| match source {
        ClusterSource::Aws => on_aws(None, region).boxed(),
        ClusterSource::Azure => aks::record::list(wanted.map(|it| it.name.as_str())).boxed(),
        ClusterSource::Contexts => in_contexts(region).boxed(),
    });
    let mut all = Listing::default();
    for found in join_all(Vec::from_iter(searches)).await {
        all.clusters.extend(found.clusters);
        all.failures.extend(found.failures);
        all.unreachable.extend(found.unreachable);
    }
    all.clusters.retain(|found| wanted.is_none_or(|wanted| wanted.matches(&found.place)));
    all.clusters.sort_by_key(|Sighting { place, .. }| (place.cluster.clone(), place.full_name()));
    all
}

/// The clusters that have this one's name, as far as its own cloud tells.
pub async fn namesakes(answers: &Answers) -> Vec<ClusterLocation> {
    let listing = match &answers.target {
        Target::Eks(eks) => on_aws(eks.profile.as_deref(), Some(&eks.region)).await,
        Target::Rosa(rosa) => on_aws(rosa.profile.as_deref(), Some(&rosa.region)).await,
        Target::Aks(_) => aks::record::list(Some(&answers.name)).await,
        // Other contexts are other people's clusters, which nobody asked keelup to contact.
        Target::Existing(_) => Listing::default(),
    };
    let places = listing.clusters.into_iter().map(|found| found.place);
    places.filter(|place| place.cluster == answers.name).collect()
}

async fn on_aws(profile: Option<&str>, region: Option<&str>) -> Listing {
    let mut listing = Listing::default();
    let in_ocm = async {
        let region = region.map(str::to_owned).or_else(aws::lookups::usual_aws_region);
        match Ocm::new(region.is_some_and(|it| Partition::of_region(&it).is_govcloud())) {
            Err(fault) if fault.message.starts_with("no Red Hat credentials") => Ok(Vec::new()),
            client => ocm::discovery::owner_tags(&client?).await,
        }
    };
    let (client, rosa) =
        tokio::join!(aws::lookups::connect(profile, region.map(str::to_owned)), in_ocm);
    let client = match client {
        Err(fault) if fault.message.starts_with("no AWS credentials") => None,
        client => listing.attempt("AWS", client),
    };
    if let Some(client) = client {
        let (records, eks) = tokio::join!(record_bucket::all(&client), eks_owners::all(&client));
        for (owner_tag, record) in listing.attempt("AWS S3", records).unwrap_or_default() {
            listing.add(&owner_tag, &client.account, Some(record));
        }
        for owner_tag in listing.attempt("AWS IAM", eks).unwrap_or_default() {
            listing.add(&owner_tag, &client.account, None);
        }
    }
    for (owner_tag, account) in listing.attempt("Red Hat", rosa).unwrap_or_default() {
        listing.add(&owner_tag, &account, None);
    }
    listing
}

async fn in_contexts(only: Option<&str>) -> Listing {
    let mut listing = Listing::default();
    // Having no kubeconfig is like having no credentials.
    let mut contexts = kubernetes::contexts(None).unwrap_or_default();
    contexts.retain(|context| only.is_none_or(|only| only == context.value));
    let search = async |context: &str| {
        let silent = || Err(Fault::permanent(format!("no reply within {CONTEXT_TIMEOUT:?}")));
        timeout(CONTEXT_TIMEOUT, in_context(context)).await.unwrap_or_else(|_| silent())
    };
    let found = join_all(contexts.iter().map(|context| search(&context.value))).await;
    for (context, found) in contexts.into_iter().map(|it| it.value).zip(found) {
        match found {
            Ok((id, records)) => records.into_iter().for_each(|(name, record)| {
                listing.add(&format!("{}/{context}/{name}", TargetKind::Existing), &id, record);
            }),
            Err(fault) => listing.unreachable.push((format!("context {context}"), fault)),
        }
    }
    listing
}

/// The cluster's id, and the name and record of each set of add-ons on it.
async fn in_context(context: &str) -> Result<(String, Vec<(String, Option<Stored>)>), Fault> {
    let cluster = Arc::new(Kubernetes::of_context(None, context, String::new()).await?);
    let (system, marks) =
        tokio::try_join!(cluster.read("Namespace/kube-system"), RecordObjects::marks(&cluster))?;
    let id = system.as_ref().and_then(|it| it["metadata"]["uid"].as_str());
    let id = id.ok_or_else(|| Fault::incomplete("the namespace kube-system"))?.to_owned();
    let mut records = Vec::new();
    for mark in marks {
        if let Some(name) = mark.strip_prefix("existing/").map(str::to_owned) {
            records.push((name, RecordObjects::new(Arc::clone(&cluster), mark).read().await?));
        }
    }
    Ok((id, records))
}
