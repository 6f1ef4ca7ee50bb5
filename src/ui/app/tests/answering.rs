//! What keys, clicks and pastes lead to among the questions.

use std::fs;

use crossterm::event::KeyCode;

use super::{Driver, Effect, Input};
use crate::engine::Fault;
use crate::ui::Exit;

const MACHINES: [(&str, &str); 3] =
    [("c7g.large", "2 vCPU"), ("m6i.large", "2 vCPU"), ("m6i.xlarge", "4 vCPU\x1b[2J")];

#[test]
fn a_name_and_enter_lead_to_the_preview_and_no_further() {
    let mut driver = Driver::blank();
    driver.keys("\n\n").shows("Type an answer").keys("shop").keys(&"\n".repeat(24));
    assert_eq!(driver.previewed().name, "shop");
}

#[test]
fn the_subnets_and_the_cost_follow_the_answers_which_going_back_keeps() {
    let mut driver = Driver::named();
    driver
        .step('3')
        .keys("10.9.0.0/1")
        .shows("Shown once")
        .keys("6")
        .shows("Subnets of 10.9.0.0/16");
    let estimate =
        |driver: &Driver| driver.app.form.as_ref().unwrap().estimate().unwrap().0.monthly;
    let before = estimate(&driver);
    driver.find("minimum nodes").keys("3");
    assert!(estimate(&driver) > before + 70.0);
    driver.control('r').press(KeyCode::Esc);
    assert!(matches!(driver.effects.last(), Some(Effect::Release)));
    driver.press(KeyCode::Esc).shows("10.9.0.0/16").step('1').shows("shop");
}

#[test]
fn a_wrong_answer_marks_its_step_and_takes_the_place_of_the_preview() {
    let mut driver = Driver::named();
    driver
        .step('4')
        .keys("\n\n9")
        .step('5')
        .shows("4 Nodes    ✗")
        .control('r')
        .shows("more than `max`");
    assert!(driver.effects.is_empty());
    driver.keys("\n9").control('r').previewed();
}

#[test]
fn entries_are_added_renamed_and_removed() {
    let mut driver = Driver::named();
    driver.step('7').keys("+no good\n").shows("letters, digits").control('u');
    driver.keys("corp\n").paste("https://login.example.com").keys("\nk8s\n+ops\nadmin");
    driver.control('n').keys("2\n").control('r');
    assert_eq!(driver.previewed().identity.groups["ops2"], "admin");
    driver.press(KeyCode::Esc).control('x').keys("y").control('r');
    assert!(driver.previewed().identity.groups.is_empty());
}

#[test]
fn the_search_leads_into_a_new_entry_and_to_another_target() {
    let mut driver = Driver::named();
    driver.keys("\n/").shows("Find an option").paste("zones domain").keys("\nmain\n");
    driver.paste("shop.example.com").answered("dns.zones.main.domain", "shop.example.com");
    driver.find("target.aks.tier").shows("The target is now aks").control('r');
    assert_eq!(driver.previewed().dns.zones["main"].domain, "shop.example.com");
}

#[test]
fn a_list_is_filtered_and_chosen_from_and_never_replaces_what_was_typed() {
    let key = "target.eks.node_pools.general.instance_types";
    let mut driver = Driver::named();
    driver.step('4').keys("\n").shows("fetching the list").keys("m6x").offer(&MACHINES);
    driver.shows("1 of 3").keys("\n").answered(key, "m6i.xlarge");
    driver.keys(" ").press(KeyCode::PageUp).keys("\n").answered(key, "m6i.xlarge, c7g.large");
    driver.control('u').keys("m6i.lar\n").answered(key, "m6i.lar");

    driver.step('2').offer(&[("eu-west-1", ""), ("us-east-1", "")]);
    driver.keys(" ").click("eu-west-1").answered("target.eks.region", "eu-west-1");
    driver.keys("us").press(KeyCode::Tab).answered("target.eks.region", "us-east-1");
}

#[test]
fn a_denied_look_up_leaves_typing_and_can_be_asked_again() {
    let mut driver = Driver::named();
    driver.step('4').keys("\n");
    let Some(Effect::LookUp(lookup)) = driver.asides.pop() else { panic!("no look-up") };
    driver.send(Input::Offers(lookup, Err(Fault::permanent("not allowed")))).shows("not allowed");
    driver.keys(" ").offer(&MACHINES).shows("c7g.large").press(KeyCode::Esc).keys("t3.large");
    driver.control('r').previewed();
}

#[test]
fn the_mouse_chooses_ticks_and_presses_keys() {
    let mut driver = Driver::named();
    driver.click("Network").click("○ private").click("advanced").click("Extras");
    driver.click("[ ] audit").click("Preview");
    let eks = &serde_json::json!(driver.previewed())["target"]["eks"];
    assert_eq!(
        (&eks["logging"]["types"][0], &eks["endpoint"]["access"]),
        (&"audit".into(), &"private".into())
    );
}

#[test]
fn secrets_and_pem_blocks_go_into_private_files_unseen() {
    let pem = "-----BEGIN CERTIFICATE-----\rCanary\r-----END CERTIFICATE-----\r";
    let mut driver = Driver::named();
    driver.paste(pem).shows("PEM block").answered("name", "shop").resize(160, 50);
    driver.find("target.rosa.proxy.trust_bundle_file").paste(pem).hides("Canary").name_file();
    assert_eq!(fs::read_to_string(driver.file()).unwrap(), pem.replace('\r', "\n"));

    driver.find("target.rosa.admin.password").paste("Canary").shows("••••••").hides("Canary");
    driver.keys("\n").name_file().shows("could not be created");
    fs::remove_file(driver.file()).unwrap();
    driver.keys("\n").shows("file:/");
    assert_eq!(fs::read_to_string(driver.file()).unwrap(), "Canary");
    assert!(!format!("{:?}", driver.asides).contains("Canary"));
}

#[test]
fn an_optional_service_is_chosen_and_left_out_again() {
    let mut driver = Driver::named();
    driver.find("target.aks.registry.sku").keys("b").answered("target.aks.registry.sku", "Basic");
    let answers = serde_json::json!(driver.control('u').control('r').previewed());
    assert!(answers["target"]["aks"]["registry"].is_null());
}

#[test]
fn a_pasted_patch_keeps_its_indentation() {
    let mut driver = Driver::named();
    driver.find("patches").keys("+ingress.deployment\n").paste("spec:\r  replicas: 3\r");
    let patches = serde_json::json!(driver.control('r').previewed().patches);
    assert_eq!(patches["ingress.deployment"]["spec"]["replicas"], 3);
}

#[test]
fn another_file_is_overwritten_only_after_a_yes() {
    let mut driver = Driver::named();
    fs::write(driver.file(), "theirs").unwrap();
    driver.control('s').name_file().shows("Overwrite").keys("\nn");
    assert_eq!(fs::read_to_string(driver.file()).unwrap(), "theirs");
    driver.keys("\ny").shows("saved in shop.yaml");
    assert!(driver.app.remarks[0].contains("shop.yaml.bak"));
}

#[test]
fn quitting_asks_only_if_something_would_be_lost() {
    assert!(matches!(Driver::blank().control('q').effects[..], [Effect::Leave(Exit::Quit)]));
    let is_kept =
        |driver: &Driver| matches!(driver.asides.last(), Some(Effect::Keep(it)) if !it.is_empty());
    let mut driver = Driver::named();
    assert!(driver.control('c').effects.is_empty());
    assert!(matches!(driver.control('c').effects[..], [Effect::Leave(Exit::Interrupted)]));
    assert!(is_kept(&driver) && !is_kept(driver.control('q').keys("d")));
}
