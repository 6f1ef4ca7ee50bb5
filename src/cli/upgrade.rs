//! `keelup upgrade`.

use std::process::ExitCode;

use clap::Args;
use serde_json::json;

use super::args::{ConsentArgs, Format, RunArgs, request};
use super::loaded::Loaded;
use super::stop::{DIFFERENCES, Stop, until_interrupted};
use super::{log, print, run::apply_with};
use crate::answers::{Answers, Target, Version};
use crate::run::{self, RunOptions};
use crate::targets::Upgrade;
use crate::ui::text;

#[derive(Args)]
pub struct UpgradeArgs {
    /// Upgrade the control plane, and the add-ons that depend on it. The pools wait for --pools
    #[arg(long, value_name = "VERSION")]
    control_plane: Option<String>,
    /// Upgrade the pools to the control plane's version
    #[arg(long)]
    pools: bool,
    /// Move the nodes to the newest image for their version
    #[arg(long)]
    node_images: bool,
    /// Move the add-ons to the versions that a new cluster would get
    #[arg(long)]
    addons: bool,
    /// Only report, and exit with 3 if anything is out of date
    #[arg(long, conflicts_with_all = ["control_plane", "pools", "node_images", "addons"])]
    check: bool,
    /// Accept that upgrading this resource interrupts something. May be repeated
    #[arg(long, value_name = "ADDRESS")]
    allow: Vec<String>,
    #[command(flatten)]
    run: RunArgs,
}

pub async fn upgrade(args: &UpgradeArgs) -> Result<ExitCode, Stop> {
    let UpgradeArgs { control_plane: ref version, pools, node_images, addons, .. } = *args;
    let control_plane = version.is_some();
    let upgrade = Upgrade { control_plane, pools, node_images, addons, force: false };
    if !upgrade.is_requested() {
        return until_interrupted(report(args)).await?;
    }
    let source = &args.run.read.source;
    let answers = source.source().await?.load()?.check()?.answers;
    if matches!(answers.target, Target::Existing(_)) && (control_plane || pools || node_images) {
        let message = "keelup did not create this cluster, so it can upgrade only its --addons";
        return Err(Stop::Usage(message.to_owned()));
    }
    let key = format!("target.{}.version", answers.target.kind());
    let load = async || {
        let mut source = source.source().await?;
        source.settings.extend(version.iter().map(|it| format!("{key}={it}")));
        Loaded::of(source.load()?)
    };
    let consent = ConsentArgs { allow: args.allow.clone(), ..ConsentArgs::default() };
    let options = RunOptions { upgrade, ..request(&consent, &args.run.safety, args.run.timeout) };
    let code = apply_with(&args.run, options, load).await?;
    if code == ExitCode::SUCCESS
        && let Some((version, stated)) =
            version.as_deref().and_then(Version::parse).zip(stated_version(&answers))
        && stated.is_before(&version)
    {
        print::note(&format!("Next: wherever your answers say {key}: {stated}, write {version}."));
    }
    Ok(code)
}

fn stated_version(answers: &Answers) -> Option<Version> {
    Version::parse(json!(answers.target)[answers.target.kind().key()]["version"].as_str()?)
}

async fn report(args: &UpgradeArgs) -> Result<ExitCode, Stop> {
    let loaded = args.run.read.source.load().await?;
    log::start();
    let (components, findings) = run::components(&loaded.answers).await?;
    match args.run.read.output {
        Format::Json => print::json(&json!({ "components": components })),
        Format::Text => print::result(&text::components(&components, &loaded.answers)),
    }
    loaded.print_findings(&findings);
    let is_outdated = components.iter().any(|it| it.available.is_some());
    Ok(if args.check && is_outdated { DIFFERENCES.into() } else { ExitCode::SUCCESS })
}
