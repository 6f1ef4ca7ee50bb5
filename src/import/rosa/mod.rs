//! Variables of `terraform-redhat/rosa-hcp/rhcs`, with the defaults that it had in June 2026.

mod classic;
mod network;
mod sign_in;

use serde_json::Value;

use super::definition::Entry;
use super::draft::{Draft, taint};
use super::variables::{Guard, Module};
use crate::answers::{KeyPath, TargetKind};

pub const MODULE: Module = Module {
    name: "the ROSA HCP module",
    flag: "rosa",
    variables: include_str!("variables.txt"),
    other_cloud: |_| None,
    relative: |vars| classic::sign(vars).map(|_| "ROSA Classic"),
    guards: &[
        Guard {
            words: &["private"],
            is_flag: true,
            answer: "target.rosa.endpoint.access",
            otherwise: "the API is public",
        },
        Guard {
            words: &["encrypt", "kms"],
            is_flag: false,
            answer: "target.rosa.encryption.key_arn",
            otherwise: "no key of yours encrypts the nodes' volumes",
        },
        Guard {
            words: &["boundary"],
            is_flag: false,
            answer: "target.rosa.iam.permissions_boundary",
            otherwise: "the roles have no permissions boundary",
        },
    ],
};

/// Variable name prefixes that only this module has.
const UNIQUE_PREFIXES: &[&str] = &[
    "openshift_version",
    "aws_subnet_ids",
    "aws_billing_account_id",
    "account_role_prefix",
    "operator_role_prefix",
    "create_account_roles",
    "create_operator_roles",
    "compute_machine_type",
    "machine_cidr",
    "machine_pools",
    "oidc_config_id",
];

const SAME_MEANING: &[(&str, &str)] = &[
    ("openshift_version", "version"),
    ("version_channel_group", "channel_group"),
    ("channel", "channel"),
    ("upgrade_acknowledgements_for", "acknowledge_upgrade_to"),
    ("aws_billing_account_id", "billing_account"),
    ("properties", "properties"),
    ("service_cidr", "network.service_cidr"),
    ("pod_cidr", "network.pod_cidr"),
    ("host_prefix", "network.host_prefix"),
    ("aws_additional_allowed_principals", "endpoint.allowed_principals"),
    ("aws_additional_control_plane_security_group_ids", "endpoint.security_groups"),
    ("domain_prefix", "domain.prefix"),
    ("create_dns_domain_reservation", "domain.reserve"),
    ("base_dns_domain", "domain.base"),
    ("http_proxy", "proxy.http"),
    ("https_proxy", "proxy.https"),
    ("no_proxy", "proxy.no_proxy"),
    ("kms_key_arn", "encryption.key_arn"),
    ("path", "iam.path"),
    ("permissions_boundary", "iam.permissions_boundary"),
    ("trust_policy_external_id", "iam.external_id"),
    ("create_account_roles", "iam.account_roles.create"),
    ("account_role_prefix", "iam.account_roles.prefix"),
    ("create_operator_roles", "iam.operator_roles.create"),
    ("operator_role_prefix", "iam.operator_roles.prefix"),
    ("compute_machine_type", "workers.instance_type"),
    ("worker_disk_size", "workers.disk_gib"),
    ("aws_additional_compute_security_group_ids", "workers.security_groups"),
    ("ec2_metadata_http_tokens", "workers.metadata_tokens"),
    ("external_auth_providers_enabled", "external_auth"),
    ("wait_for_create_complete", "wait.cluster"),
    ("wait_for_std_compute_nodes_complete", "wait.workers"),
    ("destroy_timeout", "wait.destroy_minutes"),
    ("ignore_machine_pools_deletion_error", "wait.ignore_pool_deletion_errors"),
    ("registry_config.registry_sources.allowed_registries", "registries.allowed"),
    ("registry_config.registry_sources.blocked_registries", "registries.blocked"),
    ("registry_config.registry_sources.insecure_registries", "registries.insecure"),
    ("registry_config.platform_allowlist_id", "registries.platform_allowlist"),
];

const POOL: &[(&str, &str)] = &[
    ("subnet_id", "subnet"),
    ("auto_repair", "auto_repair"),
    ("labels", "labels"),
    ("tuning_configs", "tuning_configs"),
    ("kubelet_configs", "kubelet_config"),
    ("aws_node_pool.instance_type", "instance_type"),
    ("aws_node_pool.tags", "tags"),
    ("aws_node_pool.additional_security_group_ids", "security_groups"),
    ("aws_node_pool.disk_size", "disk_gib"),
    ("aws_node_pool.ec2_metadata_http_tokens", "metadata_tokens"),
    ("aws_node_pool.node_drain_grace_period", "drain_minutes"),
    ("aws_node_pool.capacity_reservation_id", "capacity_reservation"),
    ("aws_node_pool.capacity_reservation_preference", "capacity_preference"),
];

pub fn recognises(vars: &Entry<'_>) -> bool {
    vars.has_key_starting(UNIQUE_PREFIXES)
        || (vars.get("cluster_name").is_given() && !classic::variables_in(vars).is_empty())
}

pub fn convert(vars: &Entry<'_>, draft: &mut Draft) {
    let rosa = draft.target(TargetKind::Rosa);
    draft.copy_all(vars, &KeyPath::root(), &[("cluster_name", "name"), ("tags", "tags")]);
    draft.copy_all(vars, &rosa, SAME_MEANING);
    draft.assume(&rosa.join("iam.account_roles.create"), false);
    draft.assume(&rosa.join("iam.operator_roles.create"), false);
    draft.assume(&rosa.join("workers.metadata_tokens"), "optional");
    let no_waiting = vars.get("disable_waiting_in_destroy");
    draft.put(&no_waiting, &rosa.join("wait.destroy"), !no_waiting.is_on());
    let bundle = vars.get("additional_trust_bundle");
    draft.certificate(&bundle, &rosa.join("proxy.trust_bundle_file"), "trust-bundle");

    classic::convert(vars, &rosa, draft);
    network::convert(vars, &rosa, draft);
    keys_and_issuer(vars, &rosa, draft);
    autoscaler(vars, &rosa.child("autoscaler"), draft);
    registries(&vars.get("registry_config"), &rosa.child("registries"), draft);
    for (name, from) in vars.get("machine_pools").entries() {
        pool(name, &from, &rosa, draft);
    }
    extras(vars, &rosa, draft);
    sign_in::convert(vars, &rosa, draft);
    classic::report_rest(vars);
}

fn keys_and_issuer(vars: &Entry<'_>, rosa: &KeyPath, draft: &mut Draft) {
    let (encrypts, key) = (vars.get("etcd_encryption"), vars.get("etcd_kms_key_arn"));
    let to = rosa.join("encryption.etcd_key_arn");
    match (encrypts.is_on(), key.is_given()) {
        (true, true) => draft.copy(&key, &to),
        (true, false) => draft.ask(&encrypts, &to, "the ARN of a key for etcd"),
        (false, _) => key.leave("has no effect without `etcd_encryption`"),
    }
    draft.hold_if_invalid(&encrypts, &to, "no key of yours encrypts etcd");
    let (id, managed) = (vars.get("oidc_config_id"), vars.get("managed_oidc"));
    let to = rosa.join("iam.oidc");
    vars.get("oidc_endpoint_url")
        .leave("is not needed, since keelup reads it from the configuration");
    if vars.get("create_oidc").is_on() {
        id.leave("has no effect with `create_oidc`");
        return draft.copy(&managed, &to.child("managed"));
    }
    managed.leave("has no effect without `create_oidc`");
    match id.is_given() {
        true => draft.copy(&id, &to.child("config_id")),
        false => draft.ask(&id, &to.child("config_id"), "the id of your OIDC configuration"),
    }
}

fn autoscaler(vars: &Entry<'_>, to: &KeyPath, draft: &mut Draft) {
    if !vars.get("cluster_autoscaler_enabled").is_on() {
        return vars
            .leave_rest(&["autoscaler_"], "has no effect without `cluster_autoscaler_enabled`");
    }
    for key in [
        "max_nodes_total",
        "max_pod_grace_period",
        "pod_priority_threshold",
        "max_node_provision_time",
    ] {
        draft.copy(&vars.get(&format!("autoscaler_{key}")), &to.child(key));
    }
}

fn registries(config: &Entry<'_>, to: &KeyPath, draft: &mut Draft) {
    for registry in config.get("allowed_registries_for_import").items() {
        if let Some(domain) = registry.get("domain_name").text() {
            let key = to.child("allowed_for_import").child(domain);
            draft.put(&registry, &key, registry.get("insecure").is_on());
        }
    }
    for (host, authority) in config.get("additional_trusted_ca").entries() {
        draft.certificate(&authority, &to.child("ca_files").child(host), &format!("{host}-ca"));
    }
}

fn pool(name: &str, from: &Entry<'_>, rosa: &KeyPath, draft: &mut Draft) {
    let to = draft.add(from, &rosa.child("node_pools"), from.get("name").text().unwrap_or(name));
    draft.copy_all(from, &to, POOL);
    classic::pool(from, &to, draft);
    if from.get("autoscaling.enabled").is_on() {
        let limits = [("min_replicas", "min"), ("max_replicas", "max")];
        draft.copy_all(&from.get("autoscaling"), &to, &limits);
        from.get("replicas").leave("has no effect with autoscaling");
    } else if !from.get("autoscaling_enabled").is("true") {
        draft.copy(&from.get("replicas"), &to.child("min"));
        from.get("autoscaling").leave_rest(&["min_", "max_"], "has no effect without `enabled`");
    }
    let taints = from.get("taints");
    if taints.is_given() {
        let all = taints.items().iter().map(|it| taint(it, "schedule_type")).collect::<Value>();
        draft.put(&taints, &to.child("taints"), all);
    }
    // The module requires a version for each pool. In the answers, a version pins the pool.
    let version = from.get("openshift_version");
    if version.value().as_ref() != draft.document.get(&rosa.child("version")) {
        draft.copy(&version, &to.child("version"));
    }
    let for_all_pools = [
        ("upgrade_acknowledgements_for", "acknowledge_upgrade_to"),
        ("ignore_deletion_error", "wait.ignore_pool_deletion_errors"),
    ];
    draft.copy_all(from, rosa, &for_all_pools);
}

fn extras(vars: &Entry<'_>, rosa: &KeyPath, draft: &mut Draft) {
    for (name, from) in vars.get("kubelet_configs").entries() {
        let name = from.get("name").text().unwrap_or(name);
        let to = draft.add(&from, &rosa.child("kubelet_configs"), name);
        draft.copy(&from.get("pod_pids_limit"), &to.child("pod_pids_limit"));
    }
    for (name, from) in vars.get("image_mirrors").entries() {
        let to = draft.add(&from, &rosa.child("image_mirrors"), name);
        from.implied(&[("type", "digest")]);
        draft.copy_all(&from, &to, &[("source", "source"), ("mirrors", "mirrors")]);
    }
    for (name, from) in vars.get("log_forwarders").entries() {
        let to = draft.add(&from, &rosa.child("log_forwarders"), name);
        draft.copy_all(
            &from,
            &to,
            &[
                ("s3.bucket_name", "to.s3.bucket"),
                ("s3.bucket_prefix", "to.s3.prefix"),
                ("cloudwatch.log_group_name", "to.cloudwatch.log_group"),
                ("cloudwatch.log_distribution_role_arn", "to.cloudwatch.role_arn"),
                ("applications", "applications"),
            ],
        );
        let groups = from.get("groups");
        let group = |it: &Entry<'_>| {
            ["id", "version"]
                .iter()
                .filter_map(|key| it.get(key).text())
                .collect::<Vec<_>>()
                .join(":")
        };
        if groups.is_given() {
            draft.put(
                &groups,
                &to.child("groups"),
                Value::from_iter(groups.items().iter().map(group)),
            );
        }
    }
}
