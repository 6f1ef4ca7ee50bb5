//! `keelup import`, on a definition for each tool.

mod eksctl;
mod terraform;

use serde_json::{Value, json};

use crate::files::encodings;
use crate::support::keelup::Run;
use crate::support::offline::Offline;

const EKSCTL: &str = include_str!("../../definitions/eksctl.yaml");
const ROSA: &str = include_str!("../../definitions/rosa.tfvars");
const AKS: &str = include_str!("../../definitions/aks.tfvars");
const EXTERNAL_DNS: &str = include_str!("../../definitions/external-dns.tfvars");
const CA: &str = include_str!("../../answers/ca.pem");

fn import(definition: impl AsRef<[u8]>, words: &str) -> Run {
    let offline = Offline::new();
    offline.write("old", definition);
    let run = offline.run(&format!("import old {words}"));
    assert!(!format!("{run:?}").contains("Canary"), "{run:?}");
    run
}

/// Imports what must come out complete, and checks that it plans.
#[track_caller]
fn answers(definition: &str, words: &str, report: &[&str]) -> Value {
    let run = import(definition, words).exits(0).says(report);
    let run = run.says(&["does not adopt a running cluster", "The answers are valid"]);
    Offline::with(&run.stdout).plan("");
    serde_saphyr::from_str(&run.stdout).unwrap()
}

/// Imports what must not be valid until `setting`, which the report offers, accepts the loss.
#[track_caller]
fn accepted(definition: &str, consequence: &str, setting: &str) -> Value {
    let run = import(definition, "").exits(0).says(&["not complete"]);
    let offer = format!("To accept that, give --set {setting}");
    let is_told = |line: &str| line.contains(consequence) && line.ends_with(&offer);
    assert!(run.stderr.lines().any(is_told) && run.stdout.lines().any(is_told), "{run:?}");
    let key = setting.split('=').next().unwrap();
    Offline::with(&run.stdout).run("validate --answers a.yaml").exits(2).says(&[key]);
    answers(definition, &format!("--set {setting}"), &[consequence])
}

#[test]
fn an_eksctl_file_keeps_eksctls_defaults_and_lists_what_is_left_out() {
    let report = [
        "old:27: managedNodeGroups.0.maxPodsPerNode: the instance type decides",
        "old:34: managedNodeGroups.1.amiFamily: Amazon Linux 2 is retired",
        "old:39: zonalShiftConfig.enabled: traffic cannot be shifted",
        "target.eks.network.cidr: 192.168.0.0/16",
    ];
    let answers = answers(EKSCTL, "", &report);
    let eks = &answers["target"]["eks"];
    assert_eq!(
        eks["network"],
        json!({"cidr": "192.168.0.0/16", "nat": "per-zone", "s3_endpoint": false})
    );
    assert_eq!(eks["admins"], json!(["arn:aws:iam::012345678901:role/operators"]));
    assert_eq!(eks["logging"]["types"], json!(["audit", "controller-manager"]));
    let web = json!({
        "instance_types": ["m5.large"], "min": 3, "max": 3, "disk_gib": 80, "ssm": true,
        "labels": {"alpha.eksctl.io/cluster-name": "shop", "alpha.eksctl.io/nodegroup-name": "web"},
        "metadata_hop_limit": 2,
    });
    assert_eq!(eks["node_pools"]["web"], web);
    assert_eq!(eks["access"]["readers-view"]["role"], "view");
    assert_eq!([&eks["autoscaler"], &eks["storage"], &eks["node_repair"]], [false; 3]);
    assert_eq!(eks["node_pools"]["batch"]["taints"], json!(["work=batch:NoSchedule"]));
    assert_eq!(answers["identity"]["providers"]["corp"]["openid"]["groups_prefix"], "corp:");
    assert_eq!(answers["ingress"]["controller"], "none");
}

#[test]
fn rosa_variables_become_answers_with_references_for_their_secrets() {
    let report =
        ["old:9: shiny_new_variable: is not a variable of", "old:12:", "ROSA_ADMIN_PASSWORD"];
    let answers = answers(ROSA, "", &report);
    let (rosa, providers) = (&answers["target"]["rosa"], &answers["identity"]["providers"]);
    assert_eq!([&rosa["region"], &rosa["billing_account"]], ["us-east-2", "012345678901"]);
    assert_eq!(rosa["workers"], json!({"min": 4, "metadata_tokens": "optional"}));
    assert_eq!(
        rosa["node_pools"]["gpu"],
        json!({"instance_type": "g5.xlarge", "min": 1, "max": 3, "taints": ["gpu=yes:NoSchedule"]})
    );
    assert_eq!(rosa["admin"]["password"], json!({"env": "ROSA_ADMIN_PASSWORD"}));
    assert_eq!(providers["github"]["github"]["organizations"], json!(["example"]));
    assert_eq!(
        providers["local"]["htpasswd"]["users"],
        json!({"auditor": {"env": "LOCAL_AUDITOR_PASSWORD"}})
    );
}

#[test]
fn aks_variables_keep_the_modules_sizes_and_services() {
    let report = ["old:9: create_jump_vm: has no equivalent", "old:5:", "ARM_CLIENT_SECRET"];
    let aks = &answers(AKS, "", &report)["target"]["aks"];
    assert_eq!([&aks["location"], &aks["system_pool"]["vm_size"]], ["eastus", "Standard_E8s_v5"]);
    assert_eq!(aks["node_pools"]["apps"]["max"], 6);
    assert_eq!(aks["netapp"]["size_tib"], 4);
    assert_eq!(aks["registry"]["sku"], "Standard");
    let server = &aks["postgres"]["main"];
    assert_eq!(server["storage_gib"], 64);
    assert_eq!(server["password"], json!({"env": "POSTGRES_MAIN_PASSWORD"}));
    assert_eq!(server["allowed_cidrs"], aks["endpoint"]["allowed_cidrs"]);
}

#[test]
fn external_dns_variables_need_a_context_and_lose_their_retired_image() {
    import(EXTERNAL_DNS, "").exits(0).says(&["Still to fill in", "target.existing.context"]);
    let report = ["old:5: image: bitnami/external-dns is retired", "old:6: image_tag"];
    let answers = answers(EXTERNAL_DNS, "--set target.existing.context=edge", &report);
    let settings = &answers["dns"]["external_dns"];
    assert_eq!([&settings["owner_id"], &settings["interval"]], ["edge", "5m"]);
    assert_eq!(settings["sources"], json!(["service", "ingress", "crd"]));
    assert_eq!(settings["additional_args"], json!(["--min-event-sync-interval=9s"]));
    assert_eq!(settings["env"], json!({"AWS_REGION": "eu-west-1"}));
    assert!(settings["image"].is_null() && settings["secret_env"].is_object());
}

#[test]
fn placeholders_expressions_and_expired_versions_are_left_to_fill_in() {
    let old = "prefix = \"<prefix-value>\"\nlocation = var.place\nkubernetes_version = 1.20\n";
    let run = import(old, "").exits(0).says(&["not complete"]);
    for line in [
        "#   old:1: name: `<prefix-value>` is a placeholder",
        "#   old:2: target.aks.location:",
        "#   old:3: target.aks.version: 1.20 is out of support",
    ] {
        assert!(run.stdout.contains(line), "{run:?}");
    }
    Offline::with(&run.stdout).run("validate --answers a.yaml").exits(2);
    let flags = "--set name=atlas --set target.aks.location=eastus --set target.aks.version=null";
    answers(old, flags, &[]);
    import(old, "--set target.aks.tier=gold").exits(2).says(&["target.aks.tier"]);
}

#[test]
fn any_encoding_and_json_give_the_same_answers() {
    for definition in [EKSCTL, ROSA] {
        let clean = import(definition, "").exits(0).stdout;
        for form in encodings(definition) {
            assert_eq!(import(form, "").exits(0).stdout, clean);
        }
    }
    let hcl = "prefix = \"atlas\" // ours\nlocation = \"eastus\"\ndefault_nodepool_max_nodes = 7\n";
    let json = r#"{"//": "ours", "prefix": "atlas", "location": "eastus", "default_nodepool_max_nodes": "7"}"#;
    let flags = "--set target.aks.version=null";
    assert_eq!(answers(json, flags, &[]), answers(hcl, flags, &[]));
}

#[test]
fn letter_case_stray_spaces_and_unquoted_versions_change_nothing() {
    let eksctl = EKSCTL.replace("  region:", "  version: '1.40'\n  region:");
    let aks = AKS.replace("= null", "= \"1.40\"");
    let retyped = [
        ("'1.40'", "1.40"),
        ("\"1.40\"", "1.40"),
        ("eu-west-1", "' EU-West-1 '"),
        ("managedNodeGroups", "ManagedNodegroups"),
        ("accessScope: {type: cluster}", "AccessScope: {Type: Cluster}"),
        ("policyARN", "policyArn"),
        ("HighlyAvailable", "highlyavailable"),
        (": true", ": True"),
        ("= true", "= \"TRUE \""),
        ("\"ha\"", "\" HA\""),
        ("\n", "  \n"),
    ];
    for clean in [eksctl, aks] {
        let typed = retyped.iter().fold(clean.clone(), |text, it| text.replace(it.0, it.1));
        let expected = import(clean, "").exits(0).stdout;
        assert!(expected.contains("version: \"1.40\""), "{expected}");
        assert_eq!(import(typed, "").exits(0).stdout, expected);
    }
}

#[test]
fn what_is_no_definition_is_refused_without_being_quoted() {
    for (contents, cause) in [
        ("colour = \"Canary\"\n", "--from"),
        ("prefix = \"Canary\nlocation = 1\n", "is not valid HCL"),
        ("prefix = \"Canary\n\n# It's 5\" wide.\nlocation = \"a\"\n", "old:1: is not valid HCL"),
        ("prefix = \"a\"\nprefix = \"Canary\"\n", "old:2: repeats a key"),
        ("module \"aks\" {\n  prefix = \"Canary\"\n}\n", "has a `module` block"),
        ("name: shop\ntarget: {eks: {}}\n", "holds answers already"),
    ] {
        assert_eq!(import(contents, "").exits(2).says(&[cause]).stdout, "");
    }
    import("prefix = \"atlas\"\n", "--from AKS").exits(0).says(&["the AKS module"]);
}

#[test]
fn saving_puts_certificates_beside_the_answers_and_replaces_nothing_unasked() {
    let offline = Offline::new();
    offline.write("old", format!("{ROSA}additional_trust_bundle = <<END\n{CA}END\n"));
    offline.write("trust-bundle.pem", "mine");
    offline.run("import old --save a.yaml").exits(2).says(&["trust-bundle.pem exists"]);
    offline.run("import old --save old --force").exits(2).says(&["the file being imported"]);
    assert_eq!(offline.read("trust-bundle.pem"), "mine");
    assert!(!offline.path().join("a.yaml").exists());

    offline.run("import old --save a.yaml --force").exits(0);
    assert_eq!(offline.read("trust-bundle.pem"), CA);
    offline.run("validate --answers a.yaml").exits(0);
}
