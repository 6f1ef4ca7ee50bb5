//! AKS in the harness that every target passes.

use std::collections::BTreeSet;

use serde_json::json;

use super::{FULL, FULL_CHANGED, INNER_PASSWORD};
use crate::support::lifecycle::{Lifecycle, Mishap, Scenario, Substitutions};

const SCENARIO: Scenario =
    Scenario { answers: FULL, changed_answers: FULL_CHANGED, variables: &[INNER_PASSWORD] };
const LEAN: Scenario = Scenario {
    answers: include_str!("../../answers/aks-lean.yaml"),
    changed_answers: include_str!("../../answers/aks-lean-changed.yaml"),
    variables: &[],
};

/// In a subscription that has yet to register Storage.
fn rehearse_lean() -> Lifecycle {
    Lifecycle::rehearse_among(&LEAN, |project| {
        let unregistered = ["Microsoft.Storage"];
        let settings = json!({ "api_servers_down": true, "unregistered_providers": unregistered });
        project.sandbox.set_settings(settings);
        Substitutions::default()
    })
}

#[test]
#[ignore = "for the sweep"]
fn lean_cluster_survives_a_kill() {
    rehearse_lean().survive(Mishap::Kill);
}

#[test]
#[ignore = "for the sweep"]
fn lean_cluster_survives_a_kill_and_lost_state() {
    rehearse_lean().survive(Mishap::KillAndLoseState);
}

#[test]
#[ignore = "for the sweep"]
fn lean_cluster_survives_a_lost_reply() {
    rehearse_lean().survive(Mishap::LostReply);
}

/// These share one rehearsal, which takes as long as each of them.
#[test]
fn every_option_survives_each_mishap_with_the_rights_in_the_role() {
    let mut lifecycle = Lifecycle::rehearse(&SCENARIO);
    assert_actions_are_granted(&mut lifecycle);
    lifecycle.survive_each_mishap();
    lifecycle.survive_a_bad_day();
}

fn assert_actions_are_granted(lifecycle: &mut Lifecycle) {
    let mut granted = BTreeSet::new();
    for answers in [FULL, FULL_CHANGED] {
        lifecycle.project.use_answers(answers);
        let role = lifecycle.project.run("permissions").exits(0).json();
        let actions = role["Actions"].as_array().unwrap().iter();
        granted.extend(actions.map(|it| it.as_str().unwrap().to_lowercase()));
    }
    // The rehearsal cannot show the need for this one: without it, lists are merely shorter.
    assert!(granted.contains("*/read"));
    let is_granted = |action: &str| {
        granted.iter().any(|it| match it.split_once('*') {
            Some((start, end)) => action.starts_with(start) && action.ends_with(end),
            None => it == action,
        })
    };
    let needed: Vec<_> =
        lifecycle.actions.iter().filter(|it| it.starts_with("Microsoft.")).collect();
    assert!(needed.len() > 60, "only {} actions were recorded", needed.len());
    let missing: Vec<_> = needed.into_iter().filter(|it| !is_granted(&it.to_lowercase())).collect();
    assert_eq!(missing, [""; 0]);
}
