//! Checks each managed add-on's settings against its own schema.

use futures::future::join_all;
use serde_json::json;

use super::PreflightContext;
use crate::addons::autoscaler;
use crate::engine::{Action, Entry, Finding};
use crate::providers::aws::eks::Addon;
use crate::providers::aws::eks::addon_requirements::Requirements;
use crate::targets::eks::facts::{VERSION_KEY, addon_key};

pub(super) async fn check(context: PreflightContext<'_>) -> Vec<Finding> {
    let changed = context.changes.planned::<Addon>(Action::Update);
    let changed =
        changed.filter(|it| it.fields.touch("configuration") || it.fields.touch("version"));
    let checks =
        context.changes.new_ones::<Addon>().chain(changed).map(|it| configuration(context, it));
    let mut findings = join_all(Vec::from_iter(checks)).await.concat();

    let version = &context.facts.version;
    if context.facts.baseline.autoscaler && !autoscaler::has_release_for(version) {
        let message =
            format!("is {version}, and this keelup knows no cluster-autoscaler release for it");
        let fix =
            "the newest one is used; update keelup, or patch the image of autoscaler.deployment";
        findings.push(Finding::warning(message, fix).about(VERSION_KEY));
    }
    findings
}

async fn configuration(context: PreflightContext<'_>, entry: &Entry) -> Vec<Finding> {
    let [name, version] =
        ["name", "version"].map(|key| entry.document[key].as_str().unwrap_or_default());
    let given = entry.document.get("configuration");
    // One that the answers list may require settings. Its version is a placeholder if it is unknown.
    let is_new = entry.action != Action::Update && context.target.eks.addons.contains_key(name);
    if (given.is_none() && !is_new) || version.starts_with('<') {
        return Vec::new();
    }
    let requirements = Requirements::of(&context.target.aws, name, version).await;
    match requirements.and_then(|it| it.objections(given.unwrap_or(&json!({})))) {
        Ok(objections) => {
            let fix = format!(
                "see `aws eks describe-addon-configuration --addon-name {name} --addon-version {version}`"
            );
            let refusal = |it| {
                Finding::error(format!("does not fit the schema of {name} {version}: {it}"), &fix)
                    .about(addon_key(name, "configuration"))
            };
            objections.into_iter().map(refusal).collect()
        }
        Err(fault) => vec![Finding::unchecked(&format!("the configuration of {name}"), &fault)],
    }
}
