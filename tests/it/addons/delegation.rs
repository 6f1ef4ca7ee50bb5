//! The NS record in the parent zone.

use serde_json::{Value, json};

use super::NO_INGRESS;
use crate::support::keelup::Project;

const ANSWERS: &str = "
name: shop
dns:
  external_dns: { enabled: false }
  zones:
    main: { domain: shop.example.com, create: true }
    lone: { domain: shop.example.org, create: true }
";
const DNS: &str = "2018-05-01";

fn without_addons(target: &str) -> Project {
    let mut project = Project::new(ANSWERS);
    project.sandbox.set_settings(json!({ "api_servers_down": true }));
    project.set(&[target, NO_INGRESS]);
    project
}

/// Applies, and gives the name servers of the zone that has a parent.
fn apply(project: &Project) -> Vec<String> {
    project.apply().says(&["the parent zone delegates to these", "at the registrar"]);
    project.assert_settled();
    let status = project.run("status --output json").json();
    let mut outputs = status["outputs"].as_array().unwrap().iter();
    let servers = &outputs.find(|it| it["key"] == "name_servers.main").unwrap()["value"];
    sorted(servers.as_str().unwrap().split([' ', ',', '\n']))
}

fn sorted<'a>(names: impl Iterator<Item = &'a str>) -> Vec<String> {
    let names = names.map(|name| name.trim_end_matches('.').to_owned());
    let mut names: Vec<String> = names.filter(|name| !name.is_empty()).collect();
    names.sort();
    names
}

fn each<'a>(list: &'a Value, key: &'a str) -> impl Iterator<Item = &'a str> {
    list.as_array().unwrap().iter().map(move |it| it[key].as_str().unwrap())
}

/// Asserts that the zones stay for as long as the parent cannot be written to. A record that
/// outlived its zone would let a stranger take the name over.
fn assert_record_goes_first(project: &Project, action: &str) {
    project.lose_local_state();
    let error = json!({ "status": 400, "code": "InvalidInput", "message": "not now" });
    project
        .sandbox
        .set_faults(json!([{ "when": { "action": action }, "effect": { "error": error } }]));
    project.run("destroy --yes").exits(1).says(&["not now"]);
    assert!(project.sandbox.inventory().iter().any(|it| it.name.starts_with("shop.example.com")));
    project.sandbox.set_faults(json!([]));
    project.run("destroy --yes").exits(0);
}

#[test]
fn in_route_53() {
    const CHANGE: &str = "route53:ChangeResourceRecordSets";
    let project = without_addons(
        "target.eks={region: us-east-1, network: {zones: 2}, storage: false, autoscaler: false}",
    );
    let parent = project.aws(
        "route53.create_hosted_zone(Name='example.com', CallerReference='a')['HostedZone']['Id']",
    );
    let records = || {
        project.aws(&format!(
            "route53.list_resource_record_sets(HostedZoneId={parent})['ResourceRecordSets']"
        ))
    };
    let change_theirs = |action: &str| {
        project.aws(&format!(
            "record = dict(Name='api.shop.example.com', Type='A', TTL=60, ResourceRecords=[dict(Value='192.0.2.1')])
            route53.change_resource_record_sets(HostedZoneId={parent}, ChangeBatch=dict(Changes=[dict(Action='{action}', ResourceRecordSet=record)]))"
        ))
    };
    let before = records();
    change_theirs("CREATE");
    project.assert_refused(1, &["the record api.shop.example.com A", "`delegate`"]);
    change_theirs("DELETE");

    project
        .sandbox
        .set_faults(json!([{ "when": { "action": CHANGE, "times": 1 }, "effect": "lose_reply" }]));
    let (servers, after) = (apply(&project), records());
    let mut all = after.as_array().unwrap().iter();
    let cut = all.find(|it| it["Name"] == "shop.example.com." && it["Type"] == "NS").unwrap();
    assert_eq!(sorted(each(&cut["ResourceRecords"], "Value")), servers);

    // Anyone can make another zone of the parent's name.
    let strays = project.aws(
        "[route53.create_hosted_zone(Name='example.com', CallerReference='b')['HostedZone']['Id']]",
    );
    project.without_resource_writes(|| project.run("apply --yes --prune")).exits(0);
    project.aws(&format!("[route53.delete_hosted_zone(Id=it) for it in {strays}]"));
    let undelegated = project.without_resource_writes(|| {
        project.run_with("apply --yes --prune", &["dns.zones.main.delegate=false"])
    });
    undelegated.exits(0).says(&["--allow dns.zones.main.delegation"]);

    // A zone that is kept for others' records has to go on resolving.
    let own = project.id("dns.zones.main");
    let change_inside = |action: &str| {
        project.aws(&format!(
            "record = dict(Name='mail.shop.example.com', Type='A', TTL=60, ResourceRecords=[dict(Value='192.0.2.1')])
            route53.change_resource_record_sets(HostedZoneId='{own}', ChangeBatch=dict(Changes=[dict(Action='{action}', ResourceRecordSet=record)]))"
        ))
    };
    change_inside("CREATE");
    project.run("destroy --yes").exits(0).says(&["mail.shop.example.com A"]);
    assert_eq!(records(), after);
    change_inside("DELETE");

    assert_record_goes_first(&project, CHANGE);
    assert_eq!(records(), before);
    assert_eq!(project.sandbox.inventory().len(), 1);

    // Whoever points it elsewhere has taken it over.
    project.apply();
    project.aws(&format!(
        "record = dict(Name='shop.example.com', Type='NS', TTL=60, ResourceRecords=[dict(Value='ns.example.net')])
        route53.change_resource_record_sets(HostedZoneId={parent}, ChangeBatch=dict(Changes=[dict(Action='UPSERT', ResourceRecordSet=record)]))"
    ));
    project.assert_refused(1, &["the record shop.example.com NS"]);
    project.run("destroy --yes").exits(0);
    assert!(records().to_string().contains("ns.example.net"));
}

#[test]
fn in_azure_dns() {
    const PARENT: &str = "/resourceGroups/names/providers/Microsoft.Network/dnsZones/example.com";
    let mut project = without_addons("target.aks={location: eastus, build_info: false}");
    project.arm(&[
        ("PUT", "/resourceGroups/names", "2025-04-01", json!({ "location": "eastus" })),
        ("PUT", PARENT, DNS, json!({ "location": "global" })),
    ]);
    let (records, theirs) = (format!("{PARENT}/recordsets"), project.sandbox.inventory());
    let before = project.read(&records, DNS);

    let servers = apply(&project);
    let cut = project.read(&format!("{PARENT}/NS/shop"), DNS);
    assert_eq!(sorted(each(&cut["properties"]["NSRecords"], "nsdname")), servers);

    project
        .set(&["dns.zones.main.create=false"])
        .assert_refused(2, &["the zone that keelup created"]);
    project.set(&["dns.zones.main.create=true"]);
    let (group, twin) = ("/resourceGroups/twin", PARENT.replace("/names/", "/twin/"));
    project.arm(&[
        ("PUT", group, "2025-04-01", json!({ "location": "eastus" })),
        ("PUT", &twin, DNS, json!({ "location": "global" })),
    ]);
    project.without_resource_writes(|| project.run("apply --yes --prune")).exits(0);
    project.arm(&[("DELETE", group, "2025-04-01", Value::Null)]);

    assert_record_goes_first(&project, "arm:DELETE Microsoft.Network/dnsZones/NS");
    assert_eq!(project.read(&records, DNS), before);
    assert_eq!(project.sandbox.inventory(), theirs);
}
