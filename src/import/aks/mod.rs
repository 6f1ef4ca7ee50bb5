//! Variables of `viya4-iac-azure`: the cluster, its pools, and access to it.

mod data;
mod network;

use std::path::Path;

use super::Topic;
use super::definition::Entry;
use super::draft::Draft;
use super::variables::{Guard, Module};
use crate::answers::{Format, KeyPath, TargetKind, text};
use crate::files::with_home;

pub const DEFAULTS: &str = include_str!("defaults.yaml");

pub const MODULE: Module = Module {
    name: "the AKS module",
    flag: "aks",
    variables: include_str!("variables.txt"),
    other_cloud,
    relative: |_| None,
    guards: &[
        Guard {
            words: &["private"],
            is_flag: true,
            answer: "target.aks.endpoint.private",
            otherwise: "the API is public",
        },
        Guard {
            words: &["authorized_ip", "allowed_ip", "allowed_cidr", "access_cidr"],
            is_flag: false,
            answer: "target.aks.endpoint.allowed_cidrs",
            otherwise: "any address may reach a public API",
        },
        Guard {
            words: &["encrypt"],
            is_flag: false,
            answer: "target.aks.nodes.host_encryption",
            otherwise: "the nodes have only Azure's default encryption",
        },
        Guard {
            words: &["fips"],
            is_flag: true,
            answer: "target.aks.nodes.fips",
            otherwise: "the nodes do not run in FIPS mode",
        },
    ],
};

/// Variable name prefixes that only this module has.
const UNIQUE_PREFIXES: &[&str] = &[
    "aks_",
    "default_nodepool_",
    "default_public_access_cidrs",
    "container_registry_",
    "create_container_registry",
    "create_jump_",
    "netapp_",
    "postgres_servers",
    "rbac_aad_",
    "vnet_",
];

const SAME_MEANING: &[(&str, &str)] = &[
    ("location", "location"),
    ("subscription_id", "subscription"),
    ("tenant_id", "tenant"),
    ("aks_cluster_run_command_enabled", "endpoint.run_command"),
    ("partner_id", "partner_id"),
    ("resource_group_name", "resource_group"),
    ("kubernetes_version", "version"),
    ("aks_cluster_sku_tier", "tier"),
    ("community_node_os_upgrade_channel", "upgrades.node_os"),
    ("fips_enabled", "nodes.fips"),
    ("aks_cluster_enable_host_encryption", "nodes.host_encryption"),
    ("aks_node_disk_encryption_set_id", "nodes.disk_encryption_set"),
    ("node_pools_proximity_placement", "nodes.proximity_placement"),
    ("default_nodepool_vm_type", "system_pool.vm_size"),
    ("default_nodepool_min_nodes", "system_pool.min"),
    ("default_nodepool_max_nodes", "system_pool.max"),
    ("default_nodepool_os_disk_size", "system_pool.disk_gib"),
    ("default_nodepool_max_pods", "system_pool.max_pods"),
    ("default_nodepool_availability_zones", "system_pool.zones"),
];

const POOL: &[(&str, &str)] = &[
    ("machine_type", "vm_size"),
    ("min_nodes", "min"),
    ("max_nodes", "max"),
    ("os_disk_size", "disk_gib"),
    ("max_pods", "max_pods"),
    ("node_labels", "labels"),
    ("node_taints", "taints"),
];

pub fn recognises(vars: &Entry<'_>) -> bool {
    vars.has_key_starting(UNIQUE_PREFIXES)
        || ["prefix", "location"].iter().all(|it| vars.get(it).is_given())
}

/// The module's siblings for AWS and Google Cloud share most of its variables.
fn other_cloud(vars: &Entry<'_>) -> Option<String> {
    let location = vars.get("location").text().unwrap_or_default().to_lowercase();
    let is_code = location.contains('-') && location.contains(|c: char| c.is_ascii_digit());
    if Format::AwsRegion.clean(&location).is_ok() || vars.has_key_starting(&["aws_", "efs_"]) {
        Some("its location or its variables are for AWS".to_owned())
    } else if vars.has_key_starting(&["gke_", "filestore_", "service_account_keyfile"]) {
        Some("its variables are for Google Cloud".to_owned())
    } else {
        (is_code && !location.starts_with('<')).then(|| "its location is not in Azure".to_owned())
    }
}

/// `folder` is the one that the variables' file is in.
pub fn convert(vars: &Entry<'_>, folder: &Path, draft: &mut Draft) {
    let aks = draft.target(TargetKind::Aks);
    draft.copy_all(vars, &KeyPath::root(), &[("prefix", "name"), ("tags", "tags")]);
    draft.copy_all(vars, &aks, SAME_MEANING);
    let is_premium = vars.get("aks_cluster_sku_tier").is("Premium");
    let support = if is_premium { "AKSLongTermSupport" } else { "KubernetesOfficial" };
    if !vars.get("cluster_support_tier").is(support) {
        let effect = "the tier decides: only `premium` has long-term support, and it always has";
        vars.lose_all(&[("cluster_support_tier", effect)]);
    }
    let workload_identity = vars.get("enable_workload_identity");
    if !workload_identity.is("true") {
        workload_identity.leave("keelup always turns workload identity on, which grants nothing");
    }
    draft.hold_if_wanted(
        &vars.get("aks_azure_policy_enabled"),
        &KeyPath::dotted("manifests"),
        "keelup does not install Azure Policy, so no assignment is enforced inside the cluster; \
         `manifests` can hold admission policies of your own",
    );
    // The module sets neither, so Azure never changes the cluster's version by itself.
    draft.assume(&aks.join("upgrades.channel"), "none");
    draft.assume(&aks.join("upgrades.window.enabled"), false);
    for (name, from) in vars.get("node_pools").entries() {
        let to = draft.add(&from, &aks.child("node_pools"), name);
        pool(vars, &from, &to, draft);
    }
    identities(vars, &aks, draft);
    sign_in(vars, &aks, draft);
    ssh(vars, folder, &aks.child("nodes"), draft);
    monitoring(vars, &aks.child("monitoring"), draft);
    data::convert(vars, &aks, draft);
    network::convert(vars, &aks, draft);
    jump_host(vars, draft);
    draft.assume_no_ingress();
}

fn pool(vars: &Entry<'_>, from: &Entry<'_>, to: &KeyPath, draft: &mut Draft) {
    draft.copy_all(from, to, POOL);
    // An empty single zone turns zones off, even if the list has some.
    let (one, several) =
        (vars.get("node_pools_availability_zone"), vars.get("node_pools_availability_zones"));
    let shared = if !one.is_given() || vars.get("node_pools_proximity_placement").is_on() {
        let why = "has no effect with proximity placement, or with an empty zone";
        vars.leave_rest(&["node_pools_availability_zone"], why);
        Entry::default()
    } else {
        several.or(&one)
    };
    draft.copy(&from.get("availability_zones").or(&shared), &to.child("zones"));

    from.implied(&[("community_priority", "Regular")]);
    from.lose_all(&[
        ("linux_os_config", "the nodes keep Azure's kernel settings"),
        ("community_os_disk_type", "Azure chooses the type of the nodes' disks"),
    ]);
    let (priority, price) = (from.get("community_priority"), from.get("community_spot_max_price"));
    if priority.is("Spot") {
        draft.put(&priority, &to.child("spot"), true);
        if !price.is("-1") {
            draft.copy(&price, &to.child("spot_max_price"));
        }
    }
}

fn identities(vars: &Entry<'_>, aks: &KeyPath, draft: &mut Draft) {
    let managed = vars.get("use_msi");
    if managed.is_on() {
        draft.put(&managed, &aks.child("credentials"), "managed-identity");
    }
    let [kind, id, secret] = ["aks_identity", "client_id", "client_secret"].map(|it| vars.get(it));
    if !kind.is("sp") {
        kind.is("uai");
        draft.copy(&vars.get("aks_uai_name"), &aks.join("cluster_identity.existing"));
        for (given, variable) in [(id, "ARM_CLIENT_ID"), (secret, "ARM_CLIENT_SECRET")] {
            if given.value().is_some() {
                draft.note(
                    Topic::Secret,
                    &given,
                    format!("put it in the environment variable {variable}"),
                );
            }
        }
        return;
    }
    let to = aks.join("cluster_identity.service_principal");
    draft.copy(&id, &to.child("client_id"));
    draft.ask(&kind, &to.child("object_id"), "the object id of the service principal");
    draft.secret(&secret, &to.child("secret"), "ARM_CLIENT_SECRET");
}

fn sign_in(vars: &Entry<'_>, aks: &KeyPath, draft: &mut Draft) {
    let enabled = vars.get("rbac_aad_enabled");
    if enabled.is_on() {
        let to = KeyPath::dotted("identity.providers.entra.entra");
        draft.put(&enabled, &to, serde_json::json!({}));
        let pairs = [
            ("rbac_aad_admin_group_object_ids", "admin_groups"),
            ("rbac_aad_tenant_id", "tenant"),
            ("rbac_aad_azure_rbac_enabled", "azure_rbac"),
        ];
        draft.copy_all(vars, &to, &pairs);
    }
    let providers = KeyPath::dotted("identity.providers");
    draft.hold_if_invalid(&enabled, &providers, "nobody signs in through Entra ID");
    vars.leave_rest(&["rbac_aad_"], "has no effect without `rbac_aad_enabled`");

    let lasting = vars.get("create_static_kubeconfig");
    if lasting.is_on() {
        draft.put(&lasting, &aks.child("kubeconfig"), "service-account");
    } else if !lasting.is_given() {
        let text = "the module's default is an admin token that never expires; \
                    to have one, give --set target.aks.kubeconfig=service-account";
        draft.note(Topic::LeftOut, &lasting, text);
    }
}

/// The module takes the key's path, and goes without a key if it cannot read that.
fn ssh(vars: &Entry<'_>, folder: &Path, to: &KeyPath, draft: &mut Draft) {
    let (given, user) = (vars.get("ssh_public_key"), vars.get("node_vm_admin"));
    let as_key = |text: &str| Format::SshKey.clean(text).ok();
    // A path without that ending may lead to the private key.
    let in_file = |path: &str| {
        let file =
            Some(folder.join(with_home(path))).filter(|it| path.ends_with(".pub") && it.is_file());
        as_key(&text::read(&file?).ok()?)
    };
    match given.text().and_then(|text| as_key(text).or_else(|| in_file(text))) {
        Some(key) => {
            draft.put(&given, &to.child("ssh_public_key"), key);
            draft.copy(&user, &to.child("admin_user"));
        }
        None => {
            given.leave("names no .pub file with a key on this machine, so nobody gets SSH access");
            user.leave("has no effect without an SSH key");
        }
    }
}

fn monitoring(vars: &Entry<'_>, to: &KeyPath, draft: &mut Draft) {
    let enabled = vars.get("create_aks_azure_monitor");
    if !enabled.is_on() {
        let starts = ["log_", "resource_log_category", "metric_category"];
        return vars.leave_rest(&starts, "has no effect without `create_aks_azure_monitor`");
    }
    draft.put(&enabled, &to.child("enabled"), true);
    let pairs = [("log_retention_in_days", "retention_days"), ("resource_log_category", "logs")];
    draft.copy_all(vars, to, &pairs);
    vars.get("metric_category").items().iter().for_each(|it| _ = it.is("AllMetrics"));
}

fn jump_host(vars: &Entry<'_>, draft: &mut Draft) {
    const WHY: &str = "has no equivalent: keelup does not create a jump or NFS VM";
    let wanted = vars.get("create_jump_vm");
    if !wanted.is_given() {
        draft.note(Topic::LeftOut, &wanted, format!("is on by default, and {WHY}"));
    }
    if !wanted.is("false") {
        wanted.leave(WHY);
    }
    let starts =
        ["jump_", "create_jump_", "enable_jump_", "nfs_", "create_nfs_", "enable_nfs_", "vm_"];
    vars.leave_rest(&starts, WHY);
}
