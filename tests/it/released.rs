//! What the last release made and stored, which every later one has to recognise.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::support::keelup::{Project, Run};
use crate::support::offline::Offline;
use crate::support::pty::Pty;

const NAMES: [&str; 6] =
    ["/name", "/metadata/namespace", "/metadata/name", "/id", "/domain", "/principal"];
const OWNERSHIP: [&str; 9] = [
    "/tags/keelup:cluster",
    "/tags/keelup:address",
    "/tags/keelup-cluster",
    "/tags/keelup-address",
    "/properties/tags/keelup-cluster",
    "/properties/tags/keelup-address",
    "/metadata/annotations/keelup~1cluster",
    "/metadata/annotations/keelup~1address",
    "/claimed_as",
];

fn in_tests(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests").join(path)
}

/// For each resource: its address, its kind, its names and its ownership tags.
fn identities(plan: &Value) -> BTreeSet<String> {
    let line = |change: &Value| {
        let texts = |pointers: &[&str]| {
            let found = pointers.iter().filter_map(|it| change["document"].pointer(it)?.as_str());
            Vec::from_iter(found).join(" ")
        };
        let [address, kind] = ["address", "kind"].map(|key| change[key].as_str().unwrap());
        format!("{address} | {kind} | {} | {}", texts(&NAMES), texts(&OWNERSHIP))
            .trim_end()
            .to_owned()
    };
    plan["changes"].as_array().unwrap().iter().map(line).collect()
}

/// `KEELUP_UPDATE_GOLDEN=1` adds the lines of new resources. It never takes one away, since
/// clusters exist that have it.
#[track_caller]
fn assert_golden(name: &str, flags: &str) {
    // It exits 2 once a file's version has left support, and still prints the plan.
    let plan = Offline::new().run(&format!("plan --offline --output json {flags}")).json();
    let (path, planned) = (in_tests(&format!("golden/{name}.txt")), identities(&plan));
    let mut golden: BTreeSet<String> =
        fs::read_to_string(&path).unwrap_or_default().lines().map(str::to_owned).collect();
    if std::env::var_os("KEELUP_UPDATE_GOLDEN").is_some() {
        golden.extend(planned.clone());
        fs::write(&path, golden.iter().map(|line| format!("{line}\n")).collect::<String>())
            .unwrap();
    }
    assert_eq!(Vec::from_iter(&golden - &planned), [""; 0], "{name} has lost these");
    assert_eq!(Vec::from_iter(&planned - &golden), [""; 0], "{name} has gained these");
}

#[test]
fn every_answers_file_and_preset_keeps_its_addresses_names_and_ownership_tags() {
    for path in fs::read_dir(in_tests("answers")).unwrap().map(|entry| entry.unwrap().path()) {
        if path.extension().is_some_and(|it| it == "yaml") {
            let flags = format!("--answers {}", shlex::try_quote(path.to_str().unwrap()).unwrap());
            assert_golden(path.file_stem().unwrap().to_str().unwrap(), &flags);
        }
    }
    for line in Offline::new().run("presets").exits(0).stdout.lines() {
        let preset = line.split(' ').next().unwrap();
        let place = match preset.split('-').next().unwrap() {
            "aks" => "aks.location=eastus".to_owned(),
            target => format!("{target}.region=us-east-1"),
        };
        let flags = format!("--preset {preset} --set name=shop --set target.{place}");
        assert_golden(&format!("preset-{preset}"), &flags);
    }
}

#[test]
fn a_saved_file_and_a_draft_open_whole() {
    let home = Offline::with(fs::read(in_tests("released/shop.yaml")).unwrap());
    let addresses = identities(&home.plan(""));
    assert!(
        addresses
            .contains("nodes.general | node group | general | eks/eu-west-1/shop nodes.general")
    );

    let draft = fs::read_to_string(in_tests("released/draft.json")).unwrap();
    let stored: Value = draft.parse().unwrap();
    home.write(&format!("state/drafts/{}.json", stored["id"].as_str().unwrap()), &draft);
    let mut wizard = home.command("");
    let mut terminal = Pty::of(wizard.env("KEELUP_STATE_DIR", home.path().join("state")), 120, 40);
    terminal
        .wait_for("Unfinished")
        .send("\x1b[B")
        .wait_for("lab")
        .send("\r")
        .wait_for("eu-north-1");
    terminal.send("\x13").wait_for("lab.yaml").send("\r").wait_for("Saved to");
    let saved: Value = serde_saphyr::from_str(&home.read("lab.yaml")).unwrap();
    assert_eq!(saved["name"], stored["answers"]["name"]);
    // The default pool is written out, so that adding another by hand keeps it.
    let mut target = stored["answers"]["target"].clone();
    target["eks"]["node_pools"] = json!({ "general": {} });
    assert_eq!(saved["target"], target);
}

#[test]
fn a_journal_still_guards_its_account_and_a_saved_kubeconfig_stays_where_it_is() {
    let project = Project::new(include_str!("../answers/eks-cloud-only.yaml"));
    let folder = project.state_folder().join("clusters/eks.us-east-1.core");
    fs::create_dir_all(&folder).unwrap();
    let journal = "journal-123456789012.jsonl";
    fs::copy(in_tests("released").join(journal), folder.join(journal)).unwrap();
    fs::write(folder.join("kubeconfig"), "stale").unwrap();

    project.sandbox.set_settings(json!({ "account": "210987654321", "api_servers_down": true }));
    project.assert_refused(1, &["was created in 123456789012"]);
    project.sandbox.set_settings(json!({ "account": "123456789012" }));
    let Run { stdout, .. } = project.apply();
    assert!(stdout.contains(folder.join("kubeconfig").to_str().unwrap()), "{stdout}");
    assert!(fs::read_to_string(folder.join("kubeconfig")).unwrap().contains("123456789012"));
}
