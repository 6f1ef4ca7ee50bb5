//! What stops a run before its first write.

use serde_json::json;

use super::cloud_only;
use crate::support::keelup::{Run, without_cloud};

#[test]
fn wrong_answers_are_refused_offline() {
    let home = tempfile::tempdir().unwrap();
    for (setting, phrase) in [
        ("name=Atlas_1", "lowercase letters"),
        ("target.aks.network.service_cidr=192.168.8.0/24", "overlaps"),
        ("target.aks.network.pod_cidr=172.30.0.0/16", "AKS reserves"),
        ("target.aks.network.dns_service_ip=10.0.0.1", "not a free address"),
        ("target.aks.network={plugin: kubenet, policy: cilium}", "kubenet"),
        ("target.aks.network={plugin: azure, cidr: 10.9.0.0/22}", "may need"),
        ("target.aks.network.egress.via=user-routes", "next_hop"),
        ("target.aks.node_pools.Big-Pool.min=1", "up to 12"),
        ("target.aks.node_pools.a={spot: true, spot_max_price: 0.0}", "is zero"),
        ("target.aks.registry={sku: Basic, replicas: [westus2]}", "Premium"),
        (
            "target.aks={endpoint: {allowed_cidrs: [203.0.113.0/24]}, node_pools: {a: {public_ips: true}}}",
            "could not join",
        ),
        ("target.aks.system_pool.max_surge=120%", "not a surge"),
        ("target.aks.upgrades.window.start=24:00", "00:00 to 23:59"),
        ("target.aks.postgres.a={sku: B_Standard_B2s, high_availability: same-zone}", "burstable"),
        ("target.aks.postgres.a.databases=postgres", "every server has"),
        (
            "identity={providers: {a: {entra: {azure_rbac: true}}}, access: {a: {group: sellers, role: edit, namespaces: [shop]}}}",
            "object id",
        ),
        ("target.aks.postgres.a.login=admin", "reserves"),
        ("target.aks.postgres.a.password=hunter2", "env"),
        ("identity.providers.a.openid={issuer: 'https://a.example.com', client_id: a}", "only for"),
        ("identity.providers.a.entra.local_accounts=false", "nobody could sign in"),
    ] {
        let mut command = without_cloud(home.path());
        command.args([
            "validate",
            "--preset",
            "aks-dev",
            "--set",
            "name=atlas",
            "--set",
            "target.aks.location=East US",
        ]);
        let run = Run::of(command.args(["--set", setting])).exits(2).says(&[phrase]);
        assert!(!run.stderr.contains("hunter2") && !run.stdout.contains("hunter2"));
    }
}

#[test]
fn all_that_the_subscription_would_refuse_is_reported_at_once() {
    let mut project = cloud_only();
    project.sandbox.set_settings(json!({
        "deny": ["Microsoft.Authorization/roleAssignments/write"],
        "quotas": { "standardDSv5Family": 4, "lowPriorityCores": 3 },
        "restricted_sizes": ["Standard_E8s_v5"],
        "restricted_zones": ["2"],
        "postgres_restricted": true,
        "taken_names": ["images", "orders"],
    }));
    project.set(&[
        "target.aks.version=1.29",
        "target.aks.system_pool.zones=2",
        "target.aks.node_pools.big.vm_size=Standard_E8s_v5",
        "target.aks.node_pools.cheap.spot=true",
        "target.aks.registry={sku: Basic, name: images}",
        "target.aks.postgres.a={name: orders, password: {env: UNSET}}",
    ]);
    project.assert_refused(
        2,
        &[
            "roleAssignments/write",
            "standardDSv5Family",
            "`lowPriorityCores` in eastus has 3 of 3 left, and the pools need 4",
            "Standard_E8s_v5 is not offered",
            "zone 2",
            "1.29 is not offered",
            "images is not available",
            "orders is not available",
            "UNSET is not set",
            "is restricted for this subscription in eastus",
        ],
    );
}

#[test]
fn what_cannot_be_read_is_not_taken_to_be_absent() {
    let project = cloud_only();
    project.sandbox.set_settings(json!({ "deny": ["Microsoft.Network/virtualNetworks/read"] }));
    project.assert_refused(1, &["could not list virtual network", "AuthorizationFailed"]);
}
