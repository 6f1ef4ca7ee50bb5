//! The list of clusters, a cluster's page, and consent.

use std::time::Duration;

use crossterm::event::KeyCode;
use serde_json::json;

use super::{ClusterSource, Driver, Effect, Found, Input, samples};
use crate::engine::{Fault, Selection, Status};
use crate::form::AnswersSource;
use crate::ui::Exit;
use crate::ui::request::Goal;

impl Driver {
    fn being_read(&self) -> Vec<&str> {
        let names = self.asides.iter().filter_map(|effect| match effect {
            Effect::Read(place, _) => Some(place.cluster.as_str()),
            _ => None,
        });
        names.collect()
    }
}

#[test]
fn clusters_that_arrive_never_move_the_selection() {
    let mut driver = Driver::starting();
    driver.shows("looking for your clusters").find_clusters(vec![samples::cluster("shop")]);
    driver.keys("\n").shows("Amazon EKS").press(KeyCode::Esc).press(KeyCode::Up);
    driver.find_clusters(["blog", "shop"].map(samples::cluster).into());
    driver.keys("\n").shows("eks cluster shop");
}

#[test]
fn only_a_few_clusters_in_view_are_read_and_again_only_after_a_run() {
    let many = || Vec::from_iter((100..300).map(|number| samples::cluster(&format!("c{number}"))));
    let mut driver = Driver::at_home(many());
    assert_eq!(driver.being_read(), ["c100", "c101", "c102"]);
    for _ in 0..5 {
        driver.read_clusters();
    }
    assert!(driver.being_read().is_empty());
    driver.hides("c110").send(Input::RefreshDue).find_clusters(many());
    assert!(driver.being_read().is_empty());

    let mut changed = many();
    changed[1] = samples::recorded("c101", "second", json!({})).into();
    assert_eq!(driver.find_clusters(changed).being_read(), ["c101"]);
    assert!(driver.keys("/").paste("C299").shows("1 of 200").being_read().contains(&"c299"));
}

#[test]
fn a_search_that_fails_says_so_and_drops_no_cluster() {
    let mut driver = Driver::on_page();
    let failures = vec![("AWS S3".to_owned(), Fault::permanent("no reply"))];
    driver.send(Input::Clusters(ClusterSource::Aws, Found { clusters: Vec::new(), failures }));
    driver.shows("eks cluster shop").press(KeyCode::Esc).shows("AWS S3 was not searched");
    driver
        .keys("\n")
        .find_clusters(Vec::new())
        .shows("shop no longer exists")
        .hides("Your clusters");
}

#[test]
fn an_edit_takes_in_another_runs_changes_and_needs_no_file() {
    let mut driver = Driver::on_page();
    driver.keys("e").find("target.eks.version").paste("1.36").control('r');
    let theirs = samples::recorded("shop", "second", json!({"owner": "data"}));
    driver.send(Input::Overtaken(theirs.into())).shows("changes of another run");
    driver.answered("tags.owner", "data").answered("target.eks.version", "1.36");
    assert_eq!(driver.previewed().tags.len(), 1, "the tag that they removed is back");

    assert!(driver.send(Input::Verified(Ok(samples::verified_plan()))).keys("\ny").has_run());
    driver.send(Input::Progress(samples::run_under_way(), Duration::ZERO));
    driver.send(Input::Finished(samples::outcome(Status::Done)));
    assert!(matches!(driver.asides.last(), Some(Effect::Keep(copy)) if copy.is_empty()));
    driver.press(KeyCode::Esc).shows("Reading the cluster");
    assert!(matches!(
        driver.app.ending(Exit::Quit),
        (Exit::Ran(..), Some(AnswersSource::Record(_)))
    ));
}

#[test]
fn a_copy_asks_again_for_what_two_clusters_cannot_share() {
    let mut driver = Driver::on_page();
    driver.keys("c").answered("tags.team", "web").paste("shop-two").control('r');
    driver.shows("No preview yet: dns.zones.main.domain").paste("two.example.com").control('r');
    assert!(matches!(driver.requested().goal, Goal::Copy));
    assert_eq!(driver.previewed().dns.external_dns.owner_id, None);
}

#[test]
fn leaving_an_edit_asks_about_its_changes() {
    let mut driver = Driver::on_page();
    driver.keys("e").press(KeyCode::Esc).shows("Status checks");
    driver.keys("e").find("target.eks.version").paste("1.36").step('1');
    driver.press(KeyCode::Esc).shows("Unsaved answers").keys("d").shows("Status checks");
}

#[test]
fn saving_the_answers_asks_before_it_overwrites() {
    let mut driver = Driver::on_page();
    driver.keys("s").name_file().shows("Saved to");
    assert!(std::fs::read_to_string(driver.file()).unwrap().contains("team: web"));
    driver.keys("s").name_file().shows("y overwrite").keys("y");
    assert!(driver.file().with_added_extension("bak").is_file());
}

#[test]
fn each_consent_is_asked_alone_and_the_name_starts_the_run() {
    let mut driver = Driver::on_page();
    driver.keys("e").control('r').send(Input::Verified(Ok(samples::held_plan())));
    driver.shows("3 changes for you to decide on").hides("keelup apply");
    driver.keys("\n").shows("Consent 1 of 3").shows("the API becomes public");
    driver.keys("\n ").paste("y").click("yes").shows("Consent 1 of 3");
    driver.keys("y").shows("Replace nodes.pool.general?").keys("y").shows("Delete dns.zone.main?");
    let consent = driver.keys("n").requested().decisions.consent();
    assert_eq!((consent.replace.len(), consent.prune), (1, Selection::default()));

    // Nothing can be confirmed until the new plan is there.
    driver.keys("\ny").hides("Start the run?").send(Input::Verified(Ok(samples::held_plan())));
    assert!(!driver.keys("\ny\n").shows("That is not shop").has_run());
    driver.press(KeyCode::Esc).keys("u");
    assert!(driver.requested().decisions.granted().is_empty());

    driver.send(Input::Verified(Ok(samples::held_plan()))).keys("\nnnn");
    driver.shows("a consent that you refused").keys("\nynn");
    assert!(driver.keys("shop\n").has_run());
}

#[test]
fn an_upgrade_and_a_destroy_go_back_to_the_page_or_are_confirmed() {
    let mut driver = Driver::on_page();
    driver.keys("u\n");
    assert_eq!(json!(driver.previewed().target)["eks"]["version"], "1.36");
    driver.press(KeyCode::Esc).keys("D").send(Input::Verified(Ok(samples::destroy_plan())));
    driver
        .shows("Stays: 1 resource, about $0.50 a month")
        .keys("\nn")
        .shows("Destroy the cluster?");
    assert!(!driver.keys("y\n").has_run());
    assert!(driver.control('u').keys("shop\n").has_run());
}
