//! What keys, clicks and pastes lead to among the questions.

use std::fs;

use crossterm::event::KeyCode;

use super::{Driver, Effect, Input};
use crate::answers::TargetKind;
use crate::engine::Fault;
use crate::ui::Exit;

const MACHINES: [(&str, &str); 3] =
    [("c7g.large", "2 vCPU"), ("m6i.large", "2 vCPU"), ("m6i.xlarge", "4 vCPU\x1b[2J")];

#[test]
fn a_name_and_enter_lead_to_the_preview_and_no_further() {
    let mut driver = Driver::blank();
    driver.keys("\n\n").shows("Type an answer").keys("shop").keys(&"\n".repeat(21));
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
        .keys("\n9")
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
    driver.step('7').keys("\nno good\n").shows("an https URL").control('u');
    driver
        .paste("https://login.example.com")
        .keys("\nk8s\nops\n")
        .shows("cluster-admin")
        .keys("adm");
    driver.press(KeyCode::Tab);
    driver.control('n').keys("2\n").control('r');
    assert_eq!(driver.previewed().identity.groups["ops2"], "admin");
    driver.press(KeyCode::Esc).control('x').keys("y").control('r');
    assert!(driver.previewed().identity.groups.is_empty());
}

#[test]
fn the_search_leads_into_a_new_entry_and_never_to_another_target() {
    let mut driver = Driver::named();
    driver.keys("\n/").shows("Find an option").paste("zones create").keys("\nshop.example.com\n");
    driver
        .shows("dns.zones.shop.create")
        .keys("/volume")
        .shows("Persistent volumes")
        .hides("netapp");
    driver.control('u').keys("netapp\n").shows("Not available on EKS. It is an option for AKS.");
    driver.press(KeyCode::Esc).control('r');
    assert_eq!(driver.previewed().target.kind(), TargetKind::Eks);
    assert_eq!(driver.previewed().dns.zones["shop"].domain, "shop.example.com");
}

#[test]
fn down_goes_through_a_column_and_only_enter_or_space_chooses() {
    let target = |driver: &mut Driver| driver.app.draft().unwrap().target().unwrap();
    let mut driver = Driver::named();
    driver.keys("\n").press(KeyCode::Down).press(KeyCode::Down).shows("Name and target");
    assert_eq!(target(&mut driver), TargetKind::Eks);
    assert_eq!(target(driver.keys("\n").shows("Where it runs")), TargetKind::Aks);
    assert_eq!(target(driver.step('1').keys("\n").press(KeyCode::Up).keys(" ")), TargetKind::Rosa);
    driver.press(KeyCode::Down).press(KeyCode::Down).press(KeyCode::Down).shows("Where it runs");
    assert_eq!(target(&mut driver), TargetKind::Rosa);
}

#[test]
fn enter_passes_a_column_in_which_nothing_is_selected() {
    let mut driver = Driver::named();
    driver.keys("\n  ").find("target.aks.registry.sku").shows("Enter next  ↑↓ select").keys("\n");
    let answers = serde_json::json!(driver.control('r').previewed());
    assert!(answers["target"]["aks"]["registry"].is_null());
}

#[test]
fn https_leads_to_a_zone_and_back_while_the_account_is_still_asked() {
    let mut driver = Driver::named();
    driver.find("tls.enabled").keys("y").shows("The zone's domain").keys("shop.example.com\n");
    driver.shows("looking for it").offer(&[]).shows("so keelup creates it");
    driver.keys("n").shows("5 DNS      !").keys("y\n").shows("tls.enabled").control('r');
    assert!(driver.previewed().tls.enabled && driver.previewed().dns.zones["shop"].create);
}

#[test]
fn this_machines_address_takes_the_place_of_any_address() {
    let key = "target.eks.endpoint.allowed_cidrs";
    let mut driver = Driver::named();
    driver.step('3').offer(&[("203.0.113.10/32", "only this"), ("0.0.0.0/0", "anyone")]);
    driver.keys("\n\n\n\n").shows("only this").shows("! This");
    driver.press(KeyCode::Down).press(KeyCode::Down).keys("\n").answered(key, "0.0.0.0/0");
    driver.find(key).hides("! This").keys(" ").press(KeyCode::Up).keys("\n");
    driver.answered(key, "203.0.113.10/32");
}

#[test]
fn a_list_leaves_the_cost_in_view() {
    let long = "2 vCPU, and more words than fit beside the questions on any screen at all";
    let mut driver = Driver::named();
    driver.resize(120, 30).step('4').offer(&[("m6i.large", long); 12]).keys(" ");
    driver.shows("12 of 12").shows("╭ Monthly cost").shows("│ Control plane");
}

#[test]
fn a_list_is_filtered_and_chosen_from_and_never_replaces_what_was_typed() {
    let key = "target.eks.node_pools.general.instance_types";
    let mut driver = Driver::named();
    driver.step('4').shows("fetching the list").keys("m6x").offer(&MACHINES);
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
    driver.step('4');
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
    driver
        .keys("\nr")
        .find("target.rosa.proxy.trust_bundle_file")
        .paste(pem)
        .hides("Canary")
        .name_file();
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
    driver
        .keys("\n  ")
        .find("target.aks.registry.sku")
        .keys("b")
        .answered("target.aks.registry.sku", "Basic");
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
