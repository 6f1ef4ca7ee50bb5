use serde_json::Value;

use super::*;
use crate::answers::calendar::SupportLapse;
use crate::answers::{KeyPath, Shape, Source, TargetKind, Version, presets};
use crate::targets::answer_warnings;

fn answers(preset: &str, settings: &[&str]) -> Answers {
    let place = match preset.split('-').next().unwrap() {
        "aks" => "target.aks.location=eastus".to_owned(),
        target => format!("target.{target}.region=us-east-1"),
    };
    let settings = [&["name=shop", &place], settings].concat().into_iter().map(String::from);
    let source =
        Source { preset: Some(preset.into()), settings: settings.collect(), ..Source::default() };
    source.load().unwrap().check().unwrap().answers
}

fn price(estimate: &Estimate, what: &str) -> Option<f64> {
    let found = estimate.items.iter().find(|item| item.what.starts_with(what));
    found.unwrap_or_else(|| panic!("no {what} in {estimate:#?}")).monthly
}

#[test]
fn a_production_cluster_adds_up() {
    let estimate = estimate(&answers("eks-production", &[])).unwrap();
    // By the hour: the control plane, three nodes, three gateways, a balancer and six addresses.
    let hourly = 0.10 + 3.0 * 0.096 + 3.0 * 0.045 + 0.0225 + 6.0 * 0.005;
    let (disks, key) = (300.0 * 0.08, 1.0);
    assert!((estimate.monthly - (hourly * 730.0 + disks + key)).abs() < 0.02, "{estimate:#?}");
    assert_eq!((estimate.unpriced, estimate.price_region), (4, "us-east-1"));
}

#[test]
fn rosa_charges_for_each_vcpu() {
    let estimate =
        estimate(&answers("rosa-dev", &["target.rosa.workers.instance_type=m5.2xlarge"]));
    assert_eq!(price(&estimate.unwrap(), "ROSA fee, 16 vCPU"), Some(499.32));
}

#[test]
fn azure_services_are_billed_by_their_own_units() {
    let settings = [
        "target.aks.registry.sku=Basic",
        "target.aks.netapp.size_tib=2",
        "target.aks.postgres.db={}",
    ];
    let estimate = estimate(&answers("aks-dev", &settings)).unwrap();
    let prices =
        ["Registry", "NetApp", "Storage of db", "Disks"].map(|what| price(&estimate, what));
    assert_eq!(prices, [5.07, 602.5, 14.72, 19.71].map(Some));
}

#[test]
fn what_has_no_price_is_not_counted_as_free() {
    let known = estimate(&answers("rosa-dev", &[])).unwrap();
    let unknown =
        estimate(&answers("rosa-dev", &["target.rosa.workers.instance_type=z9.xlarge"])).unwrap();
    assert_eq!((price(&unknown, "Workers"), price(&unknown, "ROSA fee")), (None, None));
    assert_eq!(unknown.unpriced, known.unpriced + 2);
}

#[test]
fn every_preset_has_its_machines_priced_and_items_that_lead_to_an_answer() {
    for preset in presets::ALL.iter().filter(|preset| !preset.name.starts_with("existing")) {
        for item in estimate(&answers(preset.name, &[])).unwrap().items {
            assert!(item.monthly.is_some() || !item.what.contains(" x "), "{item:?}");
            assert!(Shape::root().at(&KeyPath::dotted(&item.key)).is_some(), "{item:?}");
        }
    }
}

#[test]
fn an_old_version_and_an_open_api_are_warned_about() {
    let is_extended = |it: &String| {
        SupportLapse::of(TargetKind::Eks, &Version::parse(it).unwrap(), false)
            == Some(SupportLapse::Extended)
    };
    let version = (30..50).map(|minor| format!("1.{minor}")).find(is_extended).unwrap();
    let old = answers("eks-dev", &[&format!("target.eks.version={version}")]);
    assert_eq!(price(&estimate(&old).unwrap(), "Control plane in extended"), Some(438.0));
    let warnings = answer_warnings(&old, &[]);
    assert_eq!(warnings.len(), 2);
    assert_eq!(warnings[1].message, "is not set, so the API is open to the whole internet");
    assert_eq!(answer_warnings(&old, &warnings[..1]), warnings[1..]);
    for (ranges, count) in
        [("203.0.113.0/24", 0), ("0.0.0.0/0", 0), ("203.0.113.0/24,0.0.0.0/0", 1)]
    {
        let setting = format!("target.eks.endpoint.allowed_cidrs={ranges}");
        assert_eq!(answer_warnings(&answers("eks-dev", &[&setting]), &[]).len(), count);
    }
}

#[test]
fn every_price_names_a_source() {
    let file: Value = serde_json::from_str(include_str!("../../../assets/prices.json")).unwrap();
    for cloud in [&file["aws"], &file["azure"]] {
        for priced in cloud["items"].as_object().unwrap().values().chain([&cloud["machines"]]) {
            let source = &file["sources"][priced["source"].as_str().unwrap()];
            assert!(source["url"].is_string() && source["date"].is_string(), "{priced}");
        }
    }
}

#[test]
fn dollars_are_grouped_in_thousands() {
    let amounts = [0.0, 0.5, 73.0, 999.6, 1_234_567.0].map(dollars);
    assert_eq!(amounts, ["$0", "$0.50", "$73", "$1,000", "$1,234,567"]);
}
