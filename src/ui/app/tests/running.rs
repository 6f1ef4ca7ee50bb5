//! From the preview to the end of a run.

use std::time::Duration;

use crossterm::event::KeyCode;

use super::{Driver, Effect, Input, samples};
use crate::engine::{Event, Fault, Finding, Status, StepUpdate};
use crate::ui::Exit;

#[test]
fn a_run_takes_a_saved_file_and_a_yes() {
    let mut driver = Driver::previewing(samples::verified_plan());
    driver.keys("y\n").shows("Save the answers first").name_file();
    driver.shows("111122223333").keys("\n\n ").paste("y").click("start the run");
    driver.resize(40, 10).shows("too small").keys("y").resize(80, 24);
    assert!(!driver.has_run());
    assert!(driver.keys("y").has_run());
    assert_eq!(driver.app.saved_to(), Some(driver.file()));
}

#[test]
fn no_run_is_offered_for_a_blocked_or_unverified_plan() {
    let mut blocked = samples::verified_plan();
    blocked.findings.push(Finding::error("is not offered", "use 1.36").about("target.eks.version"));
    for reply in [Err(Fault::permanent("no credentials")), Ok(samples::offline_plan()), Ok(blocked)]
    {
        let mut driver = Driver::named();
        driver.control('s').name_file().control('r').send(Input::Verified(reply));
        assert!(!driver.keys("\ny").has_run());
    }
}

#[test]
fn findings_faults_and_prices_lead_to_their_answers() {
    let mut driver = Driver::previewing(samples::update_plan());
    driver.keys("2e").shows("▸ Kubernetes version");
    driver.control('r').keys("2e").shows("target.eks.endpoint.allowed_cidrs");
    driver.control('r').keys("3je").shows("general.instance_types");
    driver.control('r').send(Input::Verified(Err(Fault::permanent("no credentials"))));
    driver.keys("e").shows("target.eks.region");
}

#[test]
fn the_tree_is_searched_by_name_and_by_document_and_folds() {
    let mut driver = Driver::previewing(samples::verified_plan());
    driver.keys("/ctrlpl").shows("1 of 7").shows("cluster.control-plane").control('u');
    driver
        .keys("assumerole\n")
        .shows("1 of 7")
        .press(KeyCode::Esc)
        .shows("zone.main")
        .shows("cluster.role");
    driver.press(KeyCode::Left).hides("control-plane").shows("EKS cluster");
    driver.keys("4jc");
    let Some(Effect::Copy(command)) = driver.effects.last() else { panic!("nothing was copied") };
    assert_eq!(command, "keelup apply --set name=shop --set target.eks.region=us-east-1 --yes");
}

#[test]
fn a_stalled_run_rings_stands_still_and_is_retried_or_ended() {
    let mut driver = Driver::running(samples::failing_run());
    assert!(driver.app.is_animated() && driver.effects.is_empty());
    let rest = [3, 4, 6].map(|step| samples::step(80, step, StepUpdate::Done));
    driver.send(Input::Progress(rest.into(), Duration::ZERO)).shows("The run failed in 1 step");
    assert!(!driver.app.is_animated());
    driver.keys("rq").send(Input::Finished(samples::outcome(Status::Failed)));
    let [Effect::Bell, Effect::Retry(steps), Effect::GiveUp, Effect::Leave(_)] =
        &driver.effects[..]
    else {
        panic!("{:?}", driver.effects);
    };
    assert_eq!(steps, &[5]);
}

#[test]
fn the_bell_rings_once_and_together_with_the_summary() {
    let mut driver = Driver::running(samples::run_under_way());
    let outcome = samples::outcome(Status::Done);
    let last = samples::report(80, Event::RunFinished(outcome.clone()));
    driver.send(Input::Progress(vec![last], Duration::ZERO)).shows("The cluster is ready.");
    assert!(matches!(driver.effects[..], [Effect::Bell]), "{:?}", driver.effects);
    driver.send(Input::Finished(outcome));
    assert!(matches!(driver.effects[..], [Effect::Bell]), "{:?}", driver.effects);
}

#[test]
fn each_step_has_its_own_log() {
    let mut driver = Driver::running(samples::run_under_way());
    driver.click("✓ network.vpc").shows("Log of network.vpc").shows("0:04 created");
    driver.press(KeyCode::End).shows("Waiting for cluster.control-plane, nodes.pool.general");
}

#[test]
fn ctrl_c_stops_a_run_and_then_leaves() {
    let mut driver = Driver::running(samples::failing_run());
    driver.keys("q").control('c').shows("To resume").control('c');
    let [Effect::Stop, Effect::Leave(Exit::Ran(.., outcome))] = &driver.effects[..] else {
        panic!("{:?}", driver.effects);
    };
    assert_eq!((outcome.status, outcome.failures.len()), (Status::Interrupted, 1));
}

#[test]
fn a_failed_steps_advice_names_the_retry_key_while_that_works() {
    let mut driver = Driver::running(samples::failing_run());
    driver.shows("CreateHostedZone, then press r to retry").control('c').hides("press r to retry");
}

#[test]
fn the_summarys_commands_are_copied() {
    let mut driver = Driver::running(samples::run_under_way());
    driver.send(Input::Finished(samples::outcome(Status::Done))).shows("Next:").keys("c");
    let Some(Effect::Copy(commands)) = driver.effects.last() else { panic!("nothing was copied") };
    assert_eq!(commands, "export KUBECONFIG=/state/shop/kubeconfig");
}
