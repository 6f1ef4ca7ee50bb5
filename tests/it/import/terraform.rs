//! The Terraform modules' silent defaults, their wrappers, and files for other modules.

use serde_json::json;

use super::{accepted, answers, import};
use crate::support::offline::Offline;

const AKS: &str =
    "prefix = \"maps\"\nlocation = \"westeurope\"\nkubernetes_version = null\nnode_pools = {}\n";
const ROSA: &str = "cluster_name = \"vault\"\naws_region = \"eu-west-1\"\ncreate_oidc = true\ncreate_operator_roles = true\n";

#[test]
fn aks_keeps_run_command_and_automatic_upgrades_off_unless_asked() {
    let aks = &answers(AKS, "", &["target.aks.endpoint.run_command: false"])["target"]["aks"];
    assert_eq!(aks["endpoint"]["run_command"], false);
    assert_eq!(aks["upgrades"], json!({"channel": "none", "window": {"enabled": false}}));

    let more = "aks_cluster_run_command_enabled = true\nenable_workload_identity = true\n\
                aks_network_dataplane = \"cilium\"\ncommunity_node_os_upgrade_channel = \"SecurityPatch\"\n\
                postgres_servers = { main = { high_availability_mode = \"ZoneRedundant\" } }\n";
    let definition = format!("{AKS}{more}");
    assert!(!import(&definition, "").stderr.contains("enable_workload_identity"));
    let aks = &answers(&definition, "", &[])["target"]["aks"];
    assert_eq!(aks["endpoint"]["run_command"], true);
    assert_eq!(
        [
            &aks["network"]["policy"],
            &aks["upgrades"]["node_os"],
            &aks["postgres"]["main"]["high_availability"]
        ],
        ["cilium", "security-patch", "zone-redundant"]
    );
}

#[test]
fn a_guard_that_cannot_be_kept_or_read_waits_for_consent() {
    let replica = "storage_type = \"ha\"\nnetapp_enable_cross_zone_replication = true";
    for (base, line, consequence, setting) in [
        (AKS, "aks_azure_policy_enabled = true", "no assignment is enforced", "manifests=null"),
        (AKS, replica, "no replica", "target.aks.netapp.size_tib=4"),
        (
            AKS,
            "private_cluster_enabled = true",
            "the API is public",
            "target.aks.endpoint.private=false",
        ),
        (ROSA, "private = var.hidden", "the API is public", "target.rosa.endpoint.access=public"),
        (ROSA, "api_is_private = true", "the API is public", "target.rosa.endpoint.access=public"),
    ] {
        accepted(&format!("{base}{line}\n"), consequence, setting);
    }
}

#[test]
fn a_wrappers_names_keep_a_rosa_cluster_private_and_in_its_zones() {
    for name in ["private_cluster", "enable_private_link"] {
        let answers = answers(&format!("{ROSA}{name} = true\n"), "", &["the API is private"]);
        assert_eq!(answers["target"]["rosa"]["endpoint"]["access"], "private");
    }
    let base = ROSA.replace("aws_region", "cloud_region") + "replicas = 2\n";
    let rosa = &answers(&base, "", &[])["target"]["rosa"];
    assert_eq!((&rosa["region"], &rosa["network"]), (&json!("eu-west-1"), &json!({"zones": 2})));
    let named = answers(&format!("{base}availability_zones = [\"eu-west-1c\"]\n"), "", &[]);
    assert_eq!(
        named["target"]["rosa"]["network"],
        json!({"zones": 1, "zone_names": ["eu-west-1c"]})
    );
}

#[test]
fn rosa_classic_is_named_and_its_sizes_carry_over() {
    let sizes = "multi_az = false\nautoscaling_enabled = true\nmin_replicas = 2\nmax_replicas = 5\n\
                 machine_pools = { a = { machine_type = \"r5.xlarge\", replicas = 2, use_spot_instances = true } }\n";
    let classic = format!("{ROSA}{sizes}");
    let rosa =
        &accepted(&classic, "ROSA Classic", "target.rosa.billing_account=null")["target"]["rosa"];
    assert_eq!(
        [&rosa["network"]["zones"], &rosa["workers"]["min"], &rosa["workers"]["max"]],
        [1, 2, 5]
    );
    assert_eq!(
        rosa["node_pools"]["a"],
        json!({"instance_type": "r5.xlarge", "min": 2, "spot": true})
    );
    let hosted = import(format!("{classic}hosted_control_plane = true\n"), "").exits(0);
    assert!(!hosted.says(&["are valid"]).stderr.contains("Classic"));
    import("cluster_name = \"vault\"\naws_private_link = true\n", "")
        .exits(0)
        .says(&["ROSA Classic"]);
}

#[test]
fn a_file_for_another_module_is_imported_only_on_request() {
    for (definition, tool, cause) in [
        (AKS.replace("westeurope", "eu-west-1"), "aks", "for AWS"),
        (AKS.replace("westeurope", "europe-west1-b"), "aks", "not in Azure"),
        (
            "vnet_name = \"a\"\nsku = 1\nagents = 2\n".to_owned(),
            "aks",
            "2 of its 3 variables are unknown",
        ),
        (
            "machine_cidr = null\nmulti_az = true\na = 1\nb = 2\nc = 3\n".to_owned(),
            "rosa",
            "ROSA Classic",
        ),
    ] {
        let refused =
            import(&definition, "").exits(2).says(&["probably for another module", cause]);
        assert_eq!(refused.says(&[&format!("--from {tool}")]).stdout, "");
        import(&definition, &format!("--from {tool}"))
            .exits(0)
            .says(&["probably for another module"]);
    }
}

#[test]
fn the_report_tells_unknown_variables_from_lost_ones_and_from_secrets() {
    let more = "node_resource_group_name = \"a\"\ncolour = \"red\"\nadmin_password = \"Canary\"\n";
    let run = import(format!("{AKS}{more}"), "").exits(0).says(&[
        "node_resource_group_name: has no equivalent",
        "colour: is not a variable of the AKS module",
    ]);
    run.says(&["Secrets, which were not copied:\n  old:7: admin_password"]);
}

#[test]
fn an_expression_in_free_text_is_not_valid() {
    let run = import(format!("{AKS}tags = {{ owner = var.owner }}\n"), "").exits(0);
    let run = run.says(&["--set tags.owner=VALUE"]);
    Offline::with(&run.stdout).run("validate --answers a.yaml").exits(2).says(&["tags.owner"]);
}
