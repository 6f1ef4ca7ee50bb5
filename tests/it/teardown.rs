//! Deletion protection, and what a destroy says about all that it leaves behind.

use std::fs;

use serde_json::{Value, json};

use crate::support::keelup::{Project, Run};

const EKS: &str = include_str!("../answers/eks-cloud-only.yaml");
const ROSA: &str = include_str!("../answers/rosa-bare.yaml");
const AKS: &str = "{name: core, target: {aks: {location: eastus, build_info: false}}, ingress: {controller: none}}";
const EXISTING: &str =
    "{name: core, target: {existing: {context: sandbox}}, ingress: {controller: none}}";
const PROTECTED: &str = "deletion_protection=true";
const AKS_GROUP: &str = "/resourceGroups/core-eastus-rg";

fn without_api_server(answers: &str) -> Project {
    let project = Project::new(answers);
    project.sandbox.set_settings(json!({ "api_servers_down": true }));
    project
}

/// The last event of a destroy that succeeds.
#[track_caller]
fn destroy(project: &Project, flags: &str) -> Value {
    project.run(&format!("destroy --yes --output json {flags}")).exits(0).events().pop().unwrap()
}

#[track_caller]
fn assert_mentions(part: &Value, phrases: &[&str]) {
    for phrase in phrases {
        assert!(part.to_string().contains(phrase), "{phrase} is not in {part:#}");
    }
}

fn add_persistent_volume(project: &Project, name: &str, driver: &str, handle: &str) {
    let volume = json!({
        "apiVersion": "v1",
        "kind": "PersistentVolume",
        "metadata": { "name": name },
        "spec": {
            "capacity": { "storage": "1Gi" },
            "accessModes": ["ReadWriteOnce"],
            "csi": { "driver": driver, "volumeHandle": handle },
        },
    });
    let file = project.folder.path().join("volume.json");
    fs::write(&file, volume.to_string()).unwrap();
    project.kubectl(&format!("create --validate=false -f {}", file.display())).exits(0);
}

/// `change` is an ordinary one, and `replacement` one that needs `--replace cluster`.
fn assert_protects(mut project: Project, answers: &str, change: &str, replacement: Option<&str>) {
    let refused = |project: &Project, words| project.without_writes(|| project.run(words));
    project.set(&[PROTECTED]).apply();
    project.assert_settled();
    refused(&project, "destroy --yes").exits(2).says(&["deletion_protection: is on"]);

    project.use_answers(answers);
    project.lose_local_state();
    project.set(&[change]).apply();
    let advice = ["--set deletion_protection=false --allow cluster.protection"];
    let refusal = refused(&project, "destroy --yes --delete-data").exits(1).says(&advice);
    refused(&project, "destroy --yes --set deletion_protection=false").exits(1).says(&advice);
    if let Some(replacement) = replacement {
        let words = format!("apply --yes --replace cluster --set {replacement}");
        project.without_writes(|| project.run(&words)).says(&["cannot be replaced"]);
    }

    project.set(&["deletion_protection=false"]);
    assert_eq!(project.risks_of("cluster.protection"), ["exposes"]);
    project.assert_refused(2, &["--allow cluster.protection"]);
    let advised = refusal.stderr.split('`').find_map(|it| it.strip_prefix("keelup ")).unwrap();
    Run::of(project.sandbox.command("keelup").args(advised.split(' ')).arg("--yes")).exits(0);
    project.destroy_to_nothing();
}

#[test]
fn protection_on_eks_lasts_until_it_is_turned_off_with_consent() {
    let replacement = "target.eks.network.service_cidr=10.200.0.0/16";
    assert_protects(without_api_server(EKS), EKS, "tags.team=books", Some(replacement));
}

#[test]
fn protection_on_rosa_lasts_until_it_is_turned_off_with_consent() {
    let (change, replacement) = ("target.rosa.workers.min=3", "target.rosa.domain.prefix=other");
    assert_protects(Project::new(ROSA), ROSA, change, Some(replacement));
}

#[test]
fn protection_on_aks_lasts_until_it_is_turned_off_with_consent() {
    let (change, replacement) = ("target.aks.tier=standard", "target.aks.endpoint.private=true");
    assert_protects(without_api_server(AKS), AKS, change, Some(replacement));
}

#[test]
fn protection_of_addons_lasts_until_it_is_turned_off_with_consent() {
    let zone = "dns={zones: {main: {domain: example.org}}, external_dns: {provider: google}}";
    assert_protects(Project::new(EXISTING), EXISTING, zone, None);
}

#[test]
fn a_protected_first_run_that_fails_can_be_destroyed() {
    let mut project = without_api_server(EKS);
    let error = json!({ "status": 400, "code": "InvalidParameterException", "message": "no" });
    let fault =
        json!({ "when": { "action": "eks:CreateNodegroup" }, "effect": { "error": error } });
    project.sandbox.set_faults(json!([fault]));
    project.set(&[PROTECTED]).run("apply --yes").exits(1);
    project
        .run("destroy --yes")
        .exits(2)
        .says(&["this command with --set deletion_protection=false"]);
    project.set(&["deletion_protection=false"]).destroy_to_nothing();
}

#[test]
fn on_aks_a_lock_stops_a_destroy_and_a_disk_that_stays_is_priced() {
    let mut project = Project::new(AKS);
    project.set(&["dns.zones.main={domain: core.example.net, create: true}"]);
    project.set(&["dns.external_dns.enabled=false"]).apply();
    let lock = format!("{AKS_GROUP}/providers/Microsoft.Authorization/locks/keep");
    let disk = json!({
        "location": "eastus",
        "sku": { "name": "StandardSSD_LRS" },
        "properties": { "diskSizeGB": 200, "creationData": { "createOption": "Empty" } },
    });
    let disk = project.arm(&[
        ("PUT", &lock, "2020-05-01", json!({ "properties": { "level": "CanNotDelete" } })),
        ("PUT", "/resourceGroups/data", "2025-04-01", json!({ "location": "eastus" })),
        ("PUT", "/resourceGroups/data/providers/Microsoft.Compute/disks/db", "2024-03-02", disk),
    ]);
    add_persistent_volume(&project, "orders", "disk.csi.azure.com", disk["id"].as_str().unwrap());
    let refusal = project.without_writes(|| project.run("destroy --yes --delete-data"));
    refusal.exits(1).says(&["management lock keep", "az lock delete"]);

    project.arm(&[("DELETE", &lock, "2020-05-01", Value::Null)]);
    let phrases =
        ["disk db", "200 GiB of StandardSSD_LRS, about $19", "NS record for core.example.net"];
    assert_mentions(&destroy(&project, "--delete-data")["warnings"], &phrases);
}

#[test]
fn records_in_zones_that_left_the_answers_and_an_outside_delegation_are_listed() {
    let mut project = Project::new(EKS);
    let owner = "keelup-core-eks-us-east-1-123456789012";
    project.aws(&format!(
        r#"zone = route53.create_hosted_zone(Name='example.com', CallerReference='theirs')['HostedZone']['Id']
        records = [('www', 'A', '192.0.2.1'), ('mail', 'A', '192.0.2.2'), ('edns-a.www', 'TXT', '"heritage=external-dns,external-dns/owner={owner}"')]
        sets = [{{'Name': name + '.example.com', 'Type': kind, 'TTL': 60, 'ResourceRecords': [{{'Value': value}}]}} for name, kind, value in records]
        route53.change_resource_record_sets(HostedZoneId=zone, ChangeBatch={{'Changes': [{{'Action': 'CREATE', 'ResourceRecordSet': it}} for it in sets]}})"#
    ));
    project.export("TOKEN", "a");
    for zones in [
        "{zones: {main: {domain: example.org}}, external_dns: {provider: cloudflare, credentials: {env: TOKEN}}}",
        "{zones: {main: {domain: example.com}}}",
        "{zones: {own: {domain: example.net, create: true}, below: {domain: a.example.com, create: true}}}",
    ] {
        project.use_answers(EKS);
        project.set(&[&format!("dns={zones}")]);
        project.run(&format!("apply --yes {}", project.with_consent("--prune"))).exits(0);
    }
    project.assert_settled();

    project.use_answers(EKS);
    project.lose_local_state();
    project.sandbox.set_settings(json!({ "api_servers_down": true }));
    let Run { stdout, stderr, .. } = project.run("destroy --yes").exits(0);
    for text in [stdout, stderr] {
        let owner = format!("external-dns/owner={owner}");
        let phrases =
            ["example.org at cloudflare", &owner, "www.example.com A", "NS record for example.net"];
        assert_mentions(&text.as_str().into(), &phrases);
        assert!(
            !text.contains("mail.example.com") && !text.contains("for a.example.com"),
            "{text}"
        );
    }
}

#[test]
fn a_destroy_of_addons_names_the_zone_of_a_controller_that_was_pruned() {
    let mut project = Project::new(EXISTING);
    project.set(&[
        "dns={zones: {main: {domain: example.org}}, external_dns: {provider: google, owner_id: blue}}",
    ]);
    project.apply();
    project.use_answers(EXISTING);
    project.run(&format!("apply --yes {}", project.with_consent("--prune"))).exits(0);
    assert_mentions(&destroy(&project, "")["warnings"], &["example.org at google", "owner=blue"]);
}

/// `tags` is a Python dict, to which the driver's tag for the claim is added.
pub fn add_volume(project: &Project, tags: &str) -> String {
    let id = project.aws(&format!(
        "tags = {{'kubernetes.io/created-for/pvc/name': 'orders'}} | {tags}
        tags = [{{'ResourceType': 'volume', 'Tags': [{{'Key': key, 'Value': tags[key]}} for key in tags]}}]
        ec2.create_volume(AvailabilityZone='us-east-1a', Size=500, VolumeType='gp3', Iops=4000, TagSpecifications=tags)['VolumeId']"
    ));
    id.as_str().unwrap().to_owned()
}

pub fn volumes(project: &Project) -> Vec<String> {
    let ids = project.aws("sorted(it['VolumeId'] for it in ec2.describe_volumes()['Volumes'])");
    serde_json::from_value(ids).unwrap()
}

#[test]
fn a_later_destroy_finds_the_volumes_that_only_persistent_volumes_knew_and_no_neighbours() {
    let project = Project::new(EKS);
    project.apply();
    let tagged = add_volume(&project, "{'kubernetes.io/cluster/core': 'owned'}");
    let plain = add_volume(&project, "{'CSIVolumeName': 'plain'}");
    let mut others = [
        add_volume(&project, "{'CSIVolumeName': 'made-elsewhere'}"),
        add_volume(&project, "{'kubernetes.io/cluster/other': 'owned'}"),
    ];
    for (name, id) in [("plain", &plain), ("imported", &others[0]), ("shared", &others[1])] {
        add_persistent_volume(&project, name, "ebs.csi.aws.com", id);
    }

    let outcome = destroy(&project, "");
    assert_eq!(outcome["kept"].as_array().unwrap().len(), 2, "{outcome:#}");
    assert_mentions(&outcome["kept"], &[&tagged, &plain, "about $45 a month", "--delete-data"]);
    assert_mentions(&outcome["warnings"], &[&others[0], &others[1], "about $45 a month"]);

    project.lose_local_state();
    assert_eq!(destroy(&project, "")["kept"], outcome["kept"]);
    assert_eq!(destroy(&project, "--delete-data")["kept"], json!([]));
    others.sort();
    assert_eq!(volumes(&project), others);
}

#[test]
fn no_destroy_of_a_namesake_takes_the_volumes_that_were_kept() {
    let project = without_api_server(EKS);
    project.apply();
    let volume = add_volume(&project, "{'kubernetes.io/cluster/core': 'owned'}");
    assert_mentions(&destroy(&project, "")["warnings"], &["could not read the PersistentVolumes"]);

    // A volume's age is known to the second.
    std::thread::sleep(std::time::Duration::from_secs(1));
    project.run("apply --yes --prune --delete-data").exits(0);
    for _ in 0..2 {
        let outcome = destroy(&project, "--delete-data");
        assert_mentions(&outcome["warnings"], &[&volume, "earlier cluster", "delete-volume"]);
        assert_eq!(outcome["kept"], json!([]));
    }
    assert_eq!(volumes(&project), [volume]);
}

#[test]
fn a_volume_that_outlasts_a_rosa_cluster_is_found_again() {
    let project = Project::new(ROSA);
    project.apply();
    let cluster = project.sandbox.inventory().into_iter().find(|it| it.kind == "ocm:cluster");
    destroy(&project, "--set target.rosa.wait.destroy=false");
    crate::support::keelup::wait_until("the uninstall", || {
        project.run("status");
        project.sandbox.inventory().iter().all(|it| it.kind != "ocm:cluster")
    });
    let tags = format!("{{'kubernetes.io/cluster/{}': 'owned'}}", cluster.unwrap().id);
    let volume = add_volume(&project, &tags);
    assert_mentions(&destroy(&project, "")["kept"], &[&volume, "about $45 a month"]);

    project.lose_local_state();
    destroy(&project, "--delete-data");
    assert_eq!((volumes(&project), project.sandbox.inventory()), (vec![], vec![]));
}
