//! Every preset passes its preflight in a region, or says which answer to change there.
//!
//! Each is tried in a region that is known to be awkward, unless `KEELUP_SWEEP` is set.

use serde_json::Value;

use crate::support::keelup::{Project, Run};

/// Prints the regions that the sandbox knows for each target.
const REGIONS: &str = include_str!("regions.py");

fn check(target: &str, key: &str, presets: [&str; 2], awkward: &str) {
    let project = Project::new("");
    let known: Value = serde_json::from_str(&project.sandbox.python(REGIONS)).unwrap();
    let mut regions =
        Vec::from_iter(known[target].as_array().unwrap().iter().flat_map(Value::as_str));
    assert!(regions.len() > 10 && regions.contains(&awkward), "{regions:?}");
    regions.retain(|it| *it == awkward || std::env::var_os("KEELUP_SWEEP").is_some());
    for (region, preset) in regions.into_iter().flat_map(|it| presets.map(|preset| (it, preset))) {
        let mut plan = project.sandbox.command("keelup");
        plan.args(["plan", "--output", "json", "--preset", preset, "--set", "name=core", "--set"]);
        let run = Run::of(plan.arg(format!("target.{target}.{key}={region}")));
        let plan = run.json();
        let findings =
            plan["findings"].as_array().unwrap_or_else(|| panic!("{preset} in {region}: {run:?}"));
        let errors = Vec::from_iter(findings.iter().filter(|it| it["severity"] == "error"));
        assert_eq!(
            run.code,
            Some(if errors.is_empty() { 0 } else { 2 }),
            "{preset} in {region}: {run:?}"
        );
        assert!(errors.iter().all(|it| it["key"].is_string()), "{preset} in {region}: {errors:#?}");
        println!(
            "{preset} in {region}: {:?}",
            Vec::from_iter(errors.iter().flat_map(|it| it["key"].as_str()))
        );
    }
}

#[test]
fn of_eks() {
    check("eks", "region", ["eks-dev", "eks-production"], "eu-south-2");
}

#[test]
fn of_rosa() {
    check("rosa", "region", ["rosa-dev", "rosa-private"], "us-west-1");
}

#[test]
fn of_aks() {
    check("aks", "location", ["aks-dev", "aks-production"], "westus");
}
