//! `keelup status`.

use std::process::ExitCode;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::args::{Format, StatusArgs};
use super::stop::{DIFFERENCES, FAILED, Stop};
use super::{log, print};
use crate::answers::Answers;
use crate::engine::{Cause, Entry};
use crate::run;
use crate::run::{Inspection, ResourceState, StatusCheck, Verdict};
use crate::ui::text;

/// Each poll reads the whole cluster, so the interval doubles up to this limit.
const LONGEST_PAUSE: Duration = Duration::from_secs(15);

pub async fn status(args: &StatusArgs) -> Result<ExitCode, Stop> {
    let loaded = args.read.source.load().await?;
    log::start();
    let inspection = inspect_for(args.wait.unwrap_or_default(), &loaded.answers).await?;
    match args.read.output {
        Format::Json => print::json(&document(&inspection)),
        Format::Text => print::result(&text::status(&inspection)),
    }
    loaded.print_findings(inspection.plan.findings.iter().filter(|it| it.cause != Cause::Usage));
    let checks_chain = args.check || args.wait.is_some();
    Ok(match inspection.chain.first_broken() {
        _ if inspection.health() != Some(true) => FAILED.into(),
        None if checks_chain && inspection.chain.first_unknown().is_some() => FAILED.into(),
        Some(_) if checks_chain => DIFFERENCES.into(),
        _ => ExitCode::SUCCESS,
    })
}

async fn inspect_for(timeout: Duration, answers: &Answers) -> Result<Inspection, Stop> {
    let (started, mut pause, mut last_said) = (Instant::now(), Duration::from_millis(500), None);
    loop {
        let inspection = run::inspect(answers).await?;
        let obstacle = match inspection.chain.first_broken() {
            Some(StatusCheck { link, verdict: Verdict::Broken { detail, .. } }) => {
                Some(format!("{link}: {detail}"))
            }
            _ => match inspection.health() {
                Some(false) => Some("not every resource is ready".to_owned()),
                Some(true) if inspection.chain.first_unknown().is_none() => None,
                _ => Some("part of the cluster cannot be read".to_owned()),
            },
        };
        let left = timeout.saturating_sub(started.elapsed());
        let Some(obstacle) = obstacle.filter(|_| !left.is_zero()) else { return Ok(inspection) };
        if last_said.as_ref() != Some(&obstacle) {
            print::note(&format!("waiting: {}", last_said.insert(obstacle)));
        }
        tokio::time::sleep(pause.min(left)).await;
        pause = LONGEST_PAUSE.min(pause * 2);
    }
}

fn document(inspection: &Inspection) -> Value {
    let Inspection { plan, exists, chain, outputs } = inspection;
    let resource = |entry: &Entry| json!({ "address": entry.address, "kind": entry.kind, "id": entry.id, "state": ResourceState::of(entry).word(), "note": entry.note });
    let mut document = json!(plan.place);
    (document["exists"], document["healthy"]) = ((*exists).into(), inspection.health().into());
    document["resources"] = plan.entries.iter().map(resource).collect();
    (document["chain"], document["outputs"]) = (json!(chain), json!(outputs));
    document
}
