//! The list of clusters and a cluster's page, as prompts.

use std::sync::Arc;

use futures::future::join_all;
use inquire::InquireError;
use inquire::error::InquireResult;
use tokio::runtime::Handle;

use super::prompts::{choose, say, say_wrapped, type_in};
use super::review::review;
use super::{Beginning, save_as};
use crate::files::with_home;
use crate::run;
use crate::targets::ClusterSource;
use crate::ui::known_cluster::{self, KnownCluster};
use crate::ui::request::{Goal, RunRequest, Verified};
use crate::ui::screens::ClusterAction;
use crate::ui::text;

const ACTIONS: [(&str, ClusterAction); 6] = [
    ("Edit its answers", ClusterAction::Edit),
    ("Upgrade", ClusterAction::Upgrade),
    ("Copy as a new cluster", ClusterAction::Copy),
    ("Save its answers to a file", ClusterAction::SaveAnswers),
    ("Get a kubeconfig", ClusterAction::Kubeconfig),
    ("Destroy", ClusterAction::Destroy),
];

/// Ends with `OperationCanceled` if the user goes back from the list.
pub(super) fn manage(runtime: &Handle) -> InquireResult<Beginning> {
    const CONTEXTS: &str = "Also search the contexts of your kubeconfig";
    let mut sources = ClusterSource::CLOUDS.to_vec();
    loop {
        let mut all = search(&sources, runtime);
        let more =
            Some(CONTEXTS.to_owned()).filter(|_| !sources.contains(&ClusterSource::Contexts));
        let names = all.iter().map(describe).chain(more.clone()).chain(["Go back".to_owned()]);
        let chosen = choose("Which cluster?", names, 0)?;
        match chosen.checked_sub(all.len()) {
            None => match page(all.swap_remove(chosen), runtime) {
                Err(InquireError::OperationCanceled) => {}
                ending => return ending,
            },
            Some(0) if more.is_some() => sources.push(ClusterSource::Contexts),
            Some(_) => return Err(InquireError::OperationCanceled),
        }
    }
}

fn search(sources: &[ClusterSource], runtime: &Handle) -> Vec<KnownCluster> {
    say("Searching for clusters.");
    let mut all = Vec::new();
    for found in runtime.block_on(join_all(sources.iter().copied().map(known_cluster::search))) {
        for (place, fault) in found.failures {
            say_wrapped(&format!("Warning: {place} was not searched: {fault}"));
        }
        all.extend(found.clusters);
    }
    say(format!("Found {}.", text::counted(all.len(), "cluster")));
    all
}

/// Without its version and health, which are read only for the one that is chosen.
fn describe(known: &KnownCluster) -> String {
    let place = &known.cluster.place;
    let cost = known.estimate.as_ref().map(|it| format!(", {}", text::total(it)));
    let lock = known.cluster.lock.as_ref().map(|holder| format!(", locked by {holder}"));
    let more = String::from_iter(cost.into_iter().chain(lock));
    format!("{}: {} in {}{more}", place.cluster, place.target, place.region)
}

fn page(mut known: KnownCluster, runtime: &Handle) -> InquireResult<Beginning> {
    if let Ok(answers) = &known.answers {
        say("Reading the cluster.");
        known.overview = Some(runtime.block_on(Box::pin(run::overview(answers))).map(Arc::new));
    }
    text::facts(&known).iter().for_each(|(_, words)| say_wrapped(words));
    for (title, lines) in text::cluster_sections(&known) {
        say(format!("\n{title}"));
        lines.iter().for_each(|(_, words)| say(words));
    }
    loop {
        say("");
        let action = ACTIONS[choose("What next?", ACTIONS.iter().map(|(words, _)| words), 0)?].1;
        match act(action, &known, runtime).map_err(anyhow::Error::downcast) {
            Ok(Some(beginning)) => return Ok(beginning),
            Ok(None) | Err(Ok(InquireError::OperationCanceled)) => {}
            Err(Ok(error)) => return Err(error),
            Err(Err(error)) => say(format!("Error: {error:#}")),
        }
    }
}

fn act(
    action: ClusterAction,
    known: &KnownCluster,
    runtime: &Handle,
) -> anyhow::Result<Option<Beginning>> {
    let request = match action {
        ClusterAction::Edit => {
            let goal = Goal::Edit(known.cluster.clone().into());
            return Ok(Some(Beginning::Questions(known.edit()?.into(), goal)));
        }
        ClusterAction::Copy => {
            return Ok(Some(Beginning::Questions(known.copy()?.into(), Goal::Copy)));
        }
        ClusterAction::SaveAnswers => {
            save_as(&known.edit()?.usual_file(), |path, overwrite| {
                known.save_answers(path, overwrite)
            })?;
            return Ok(None);
        }
        ClusterAction::Kubeconfig => {
            let (answers, usual) =
                (known.answers.clone()?, run::users_kubeconfig().unwrap_or_default());
            let path = with_home(type_in("Add the cluster to", &usual.to_string_lossy())?.trim());
            say(runtime.block_on(known_cluster::add_to_kubeconfig(&answers, &path))?);
            return Ok(None);
        }
        ClusterAction::Upgrade => {
            let mut steps = known.upgrades();
            anyhow::ensure!(!steps.is_empty(), "no upgrade is available");
            let chosen = choose("Upgrade what?", steps.iter().map(|step| step.label()), 0)?;
            RunRequest::upgrade(&known.cluster, steps.swap_remove(chosen))?
        }
        ClusterAction::Destroy => RunRequest::destroy(&known.cluster)?,
    };
    Ok(match review(request, runtime)? {
        Some(Verified::Ready(prepared)) => Some(Beginning::Confirmed(prepared)),
        Some(Verified::Overtaken(_)) | None => None,
    })
}
