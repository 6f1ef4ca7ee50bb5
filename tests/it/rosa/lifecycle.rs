//! ROSA in the harness that every target passes.

use std::collections::BTreeSet;

use super::{BROUGHT, FULL, FULL_CHANGED, VARIABLES, existing_network, surroundings_of_full};
use crate::support::lifecycle::{Lifecycle, Mishap, Scenario};

/// These share one rehearsal, which takes as long as each of them.
#[test]
fn every_option_survives_each_mishap_with_the_rights_in_the_policy() {
    let scenario = Scenario { answers: FULL, changed_answers: FULL_CHANGED, variables: VARIABLES };
    let mut lifecycle = Lifecycle::rehearse_among(&scenario, surroundings_of_full);
    assert_actions_are_granted(&mut lifecycle, &scenario);
    lifecycle.survive_each_mishap();
    lifecycle.survive_a_bad_day();
}

#[test]
fn a_private_cluster_with_external_authentication_lives_in_a_brought_network() {
    let changed = BROUGHT
        .replace("channel: stable-4.20", "channel: fast-4.20")
        .replace("hd: example.org", "hd: example.net");
    let scenario =
        Scenario { answers: BROUGHT, changed_answers: changed.leak(), variables: VARIABLES };
    let mut lifecycle = Lifecycle::rehearse_among(&scenario, existing_network);
    assert_actions_are_granted(&mut lifecycle, &scenario);
    if std::env::var_os("KEELUP_SWEEP").is_some() {
        lifecycle.survive(Mishap::KillAndLoseState);
        lifecycle.survive(Mishap::LostReply);
    }
}

fn assert_actions_are_granted(lifecycle: &mut Lifecycle, scenario: &Scenario) {
    let mut granted = BTreeSet::new();
    for answers in [scenario.answers, scenario.changed_answers] {
        lifecycle.project.use_answers(answers);
        let policy = lifecycle.project.run("permissions").exits(0).json();
        let actions = policy["Statement"]
            .as_array()
            .unwrap()
            .iter()
            .flat_map(|it| it["Action"].as_array().unwrap());
        granted.extend(actions.map(|it| it.as_str().unwrap().to_owned()));
    }
    let in_aws: BTreeSet<String> =
        lifecycle.actions.iter().filter(|it| !it.starts_with("ocm:")).cloned().collect();
    assert!(in_aws.len() > 40, "only {} actions were recorded", in_aws.len());
    assert_eq!(in_aws.difference(&granted).collect::<Vec<_>>(), [""; 0]);
    assert!(granted.iter().all(|action| !action.contains('*') && !action.starts_with("eks:")));
}
