//! A cluster that a search found, with what has been read about it since.

use std::path::Path;
use std::sync::Arc;

use anyhow::Context;

use crate::answers::withheld::PLACEHOLDER;
use crate::answers::{Answers, Document, Problems};
use crate::engine::Fault;
use crate::form::{Draft, Saved};
use crate::run::{self, Cluster, Overview, UpgradeStep};
use crate::targets::ClusterSource;
use crate::targets::cost::{self, Estimate};

#[derive(Debug, Clone)]
pub struct KnownCluster {
    pub cluster: Cluster,
    /// The last applied answers, or why they cannot be used.
    pub answers: Result<Arc<Answers>, Fault>,
    pub estimate: Option<Estimate>,
    /// None until the cluster has been read.
    pub overview: Option<Result<Arc<Overview>, Fault>>,
}

/// The result of searching one source.
#[derive(Debug, Default)]
pub struct Found {
    pub clusters: Vec<KnownCluster>,
    /// Each place that could not be searched, and why.
    pub failures: Vec<(String, Fault)>,
}

pub async fn search(source: ClusterSource) -> Found {
    let run::Clusters { found, failures, unreachable } = run::clusters(&[source], None).await;
    let clusters = found.into_iter().map(KnownCluster::from).collect();
    Found { clusters, failures: [failures, unreachable].concat() }
}

impl From<Cluster> for KnownCluster {
    fn from(cluster: Cluster) -> Self {
        let check = |document: Document| Ok(document.check().map_err(invalid)?.answers.into());
        let answers: Result<Arc<Answers>, _> = recorded_answers(&cluster).and_then(check);
        let standing = answers.as_deref().ok().filter(|_| !cluster.was_destroyed());
        Self { estimate: standing.and_then(cost::estimate), cluster, answers, overview: None }
    }
}

fn recorded_answers(cluster: &Cluster) -> Result<Document, Fault> {
    match cluster.lack_of_answers() {
        Some(lack) => Err(lack),
        None => cluster.answers().map_err(|problem| invalid(problem.into())),
    }
}

fn invalid(problems: Problems) -> Fault {
    Fault::permanent(format!("its answers cannot be used here: {problems}")).advise("edit them")
}

impl KnownCluster {
    pub fn edit(&self) -> Result<Draft, Fault> {
        Ok(Draft::new(recorded_answers(&self.cluster)?, None))
    }

    pub fn copy(&self) -> Result<Draft, Fault> {
        Ok(Draft::copy_of(recorded_answers(&self.cluster)?))
    }

    pub fn upgrades(&self) -> Vec<UpgradeStep> {
        let (Ok(answers), Some(Ok(overview))) = (&self.answers, &self.overview) else {
            return Vec::new();
        };
        let components = overview.components.as_deref().unwrap_or_default();
        UpgradeStep::available(components, answers.target.kind())
    }

    pub fn save_answers(&self, path: &Path, overwrite: bool) -> anyhow::Result<Saved> {
        let mut draft = self.edit()?;
        let mut saved = draft.save(path, overwrite)?;
        if let Saved::Written(remarks) = &mut saved {
            let gap =
                |key| format!("Fill in {key}: it has {PLACEHOLDER} in place of a likely secret.");
            remarks.extend(draft.document().portable().unfilled.iter().map(gap));
        }
        Ok(saved)
    }
}

/// Adds the cluster to the kubeconfig at `path`, and returns what to tell the user.
pub async fn add_to_kubeconfig(answers: &Answers, path: &Path) -> anyhow::Result<String> {
    let document = run::kubeconfig(answers).await.context("there is no kubeconfig to add")?;
    run::merge_kubeconfig(path, &document)
}
