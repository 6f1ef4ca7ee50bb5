//! `keelup list`.

use std::process::ExitCode;

use clap::Args;
use serde_json::{Value, json};

use super::args::Format;
use super::stop::{FAILED, Stop};
use super::{log, print};
use crate::engine::Fault;
use crate::run::{self, Cluster, Clusters, Contents};
use crate::targets::ClusterSource;
use crate::ui::text;

#[derive(Args)]
pub struct ListArgs {
    /// How to print the result
    #[arg(long, short, value_name = "FORMAT", default_value = "text", ignore_case = true)]
    output: Format,
}

pub async fn list(args: &ListArgs) -> Result<ExitCode, Stop> {
    log::start();
    let Clusters { found, failures, unreachable } = run::clusters(&ClusterSource::ALL, None).await;
    match args.output {
        Format::Json => {
            let describe =
                |(place, error): &(String, Fault)| json!({ "place": place, "error": error });
            print::json(&json!({
                "clusters": Vec::from_iter(found.iter().map(document)),
                "not_searched": Vec::from_iter(failures.iter().chain(&unreachable).map(describe)),
            }));
        }
        Format::Text if found.is_empty() => print::note("No clusters were found."),
        Format::Text => {
            let heading = ["NAME", "TARGET", "REGION", "ACCOUNT", "LAST RUN"].map(str::to_owned);
            print::result(&text::table([heading].into_iter().chain(found.iter().map(row))));
        }
    }
    for (severity, all) in [("error", &failures), ("warning", &unreachable)] {
        for (place, fault) in all {
            print::note(&format!(
                "{severity}: {place} was not searched: {fault}; {}",
                fault.remedy()
            ));
        }
    }
    Ok(if failures.is_empty() { ExitCode::SUCCESS } else { FAILED.into() })
}

fn record_state(cluster: &Cluster) -> &'static str {
    match cluster.record {
        Contents::Readable(_) => "readable",
        Contents::Missing => "missing",
        Contents::Damaged => "damaged",
        Contents::Newer => "newer",
    }
}

fn document(cluster: &Cluster) -> Value {
    let place = &cluster.place;
    json!({
        "name": place.cluster,
        "target": place.target,
        "region": place.region,
        "account": place.account,
        "id": place.full_name(),
        "record": record_state(cluster),
        "last_run": cluster.document().map(|it| &it.last_run),
        "kept": cluster.document().map_or(&[][..], |it| &it.kept),
        "lock": cluster.lock,
    })
}

fn row(cluster: &Cluster) -> [String; 5] {
    let last_run = match (&cluster.lock, cluster.document()) {
        (Some(holder), _) => format!("locked by {holder}"),
        (None, Some(record)) => {
            let run = &record.last_run;
            let at = run.at.map(|at| at.strftime(" %F %R UTC").to_string()).unwrap_or_default();
            let who = run.who.rsplit(':').next().unwrap_or_default();
            match record.kept.len() {
                0 => format!("{}{at}, {who}", run.command),
                kept => format!("{}{at}, {who}; {kept} kept", run.command),
            }
        }
        (None, None) => format!("unknown: its record is {}", record_state(cluster)),
    };
    let place = cluster.place.clone();
    [place.cluster, place.target.into(), place.region, place.account.unwrap_or_default(), last_run]
}
