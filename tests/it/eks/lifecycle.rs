//! EKS in the harness that every target passes.

use std::collections::BTreeSet;

use super::{FULL, FULL_CHANGED};
use crate::support::lifecycle::{Lifecycle, Mishap, Scenario};

const WHOLE: Scenario = Scenario { answers: FULL, changed_answers: FULL_CHANGED, variables: &[] };
const LEAN: Scenario = Scenario {
    answers: include_str!("../../answers/eks-lean.yaml"),
    changed_answers: include_str!("../../answers/eks-lean-changed.yaml"),
    variables: &[],
};

const MISHAPS: [Mishap; 3] = [Mishap::Kill, Mishap::KillAndLoseState, Mishap::LostReply];

#[test]
fn lean_cluster_survives_each_mishap() {
    let mut lifecycle = Lifecycle::rehearse(&LEAN);
    for mishap in MISHAPS {
        lifecycle.survive(mishap);
    }
}

#[test]
fn whole_cluster_survives_each_mishap_with_the_rights_in_the_policy() {
    let mut lifecycle = Lifecycle::rehearse(&WHOLE);
    assert_actions_are_granted(&mut lifecycle);
    lifecycle.survive_each_mishap();
    lifecycle.survive_a_bad_day();
}

fn assert_actions_are_granted(Lifecycle { project, actions, .. }: &mut Lifecycle) {
    let mut granted = BTreeSet::new();
    for answers in [FULL, FULL_CHANGED] {
        project.use_answers(answers);
        let policy = project.run("permissions").exits(0).json();
        let statements = policy["Statement"].as_array().unwrap().iter();
        granted.extend(
            statements
                .flat_map(|it| it["Action"].as_array().unwrap())
                .map(|it| it.as_str().unwrap().to_owned()),
        );
    }
    assert!(actions.len() > 100, "only {} actions were recorded", actions.len());
    assert_eq!(actions.difference(&granted).collect::<Vec<_>>(), [""; 0]);
    assert!(granted.iter().all(|action| !action.contains('*')));
}
