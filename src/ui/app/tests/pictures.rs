//! Each screen as text. `assets/make-pictures.py` draws them in colour, from the real program.

use std::time::Duration;

use crossterm::event::KeyCode;

use super::{Driver, Input, samples};
use crate::engine::{Fault, Status, StepUpdate};
use crate::targets::lookups::{Provider, SignedIn};

/// Also asserts that the screen can be drawn in ASCII alone.
fn picture(name: &str, driver: &mut Driver) {
    let screen = driver.draw().screen();
    insta::with_settings!({ prepend_module_to_snapshot => false, omit_expression => true }, {
        insta::assert_snapshot!(name.to_owned(), screen);
    });
    driver.app.appearance.ascii = true;
    assert!(driver.draw().screen().is_ascii(), "{}", driver.screen());
    driver.app.appearance.ascii = false;
}

#[test]
fn start() {
    let mut driver = Driver::starting();
    driver.send(Input::SignedIn(
        Provider::Aws,
        SignedIn::As("role/ops in account 111122223333".into()),
    ));
    driver.send(Input::SignedIn(Provider::Azure, SignedIn::No("none found; try `az login`")));
    picture("start", driver.keys("j"));
}

#[test]
fn home() {
    let clusters = vec![samples::locked_cluster("analytics"), samples::cluster("shop")];
    picture("home", Driver::at_home(clusters).read_clusters().press(KeyCode::Up));
    let mut driver = Driver::on_page();
    picture("cluster", &mut driver);
    picture("cluster_wide", driver.resize(160, 50));
    picture("upgrade", driver.resize(80, 24).keys("u"));
    driver.press(KeyCode::Esc).keys("D").send(Input::Verified(Ok(samples::destroy_plan())));
    picture("destroy", &mut driver);
    picture("consent", driver.keys("\n"));
    picture("destroy_confirm", driver.keys("n"));
}

#[test]
fn questions() {
    let mut driver = Driver::named();
    picture("target", &mut driver);
    picture("network", driver.step('3'));
    picture(
        "choices",
        driver.step('4').offer(&[("m6i.large", "2 vCPU"), ("t3.large", "2 vCPU")]).keys(" "),
    );
    picture("zone", driver.step('5').keys("\nshop.example.com\n").offer(&[]));
    picture("sheet", driver.step('3').resize(160, 50));
    picture("advanced", driver.resize(80, 24).control('o').keys("10.0.0.0/28\n"));
}

#[test]
fn popups() {
    picture("help", Driver::blank().keys("?"));
    picture("search", Driver::blank().keys("/nat gat"));
    picture("unsaved", Driver::named().control('q'));
    picture(
        "confirm",
        Driver::previewing(samples::verified_plan()).keys("\n").name_file().keys(" "),
    );
}

#[test]
fn previews() {
    let mut driver = Driver::named();
    picture("preview_checking", driver.control('r').keys("jjj"));
    let fault = Fault::permanent("no AWS credentials were found").advise("run `aws login`");
    picture("preview_checks", driver.send(Input::Verified(Err(fault))).press(KeyCode::Tab));
    picture("preview_cost", driver.press(KeyCode::Tab));
    picture("preview_update", Driver::previewing(samples::update_plan()).keys("jj"));
}

#[test]
fn dashboards() {
    picture("dashboard", &mut Driver::running(samples::run_under_way()));
    let mut driver = Driver::running(samples::failing_run());
    driver.app.appearance.banner = Some("Sandbox: nothing here is real".to_owned());
    picture("dashboard_failing", driver.control('c'));
}

#[test]
fn summaries() {
    let finish = |status| Input::Finished(samples::outcome(status));
    let rest = (3..7).map(|step| samples::step(842, step, StepUpdate::Done)).collect();
    let mut driver = Driver::running(samples::run_under_way());
    picture(
        "summary",
        driver.send(Input::Progress(rest, Duration::ZERO)).send(finish(Status::Done)),
    );
    picture("summary_failed", Driver::running(samples::failing_run()).send(finish(Status::Failed)));
}
