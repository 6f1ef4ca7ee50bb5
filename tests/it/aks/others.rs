//! Things that keelup did not make.

use serde_json::{Value, json};

use super::{AKS, BROUGHT, GROUP, NETWORK, RESOURCES, cloud_only, static_address};
use crate::support::keelup::Project;

#[test]
fn a_taken_name_stops_the_run_but_a_namesake_in_another_region_does_not() {
    let mut project = cloud_only();
    project.arm(&[("PUT", GROUP, RESOURCES, json!({ "location": "eastus" }))]);
    project.assert_refused(1, &["atlas-eastus-rg", "keelup did not create it"]);
    project.without_writes(|| project.run("destroy --yes --delete-data").exits(0));

    // The longest name of a group does not make that of the nodes' group too long.
    let shared = "g".repeat(90);
    project.arm(&[(
        "PUT",
        &format!("/resourceGroups/{shared}"),
        RESOURCES,
        json!({ "location": "eastus" }),
    )]);
    project.set(&[&format!("target.aks.resource_group={shared}")]).apply();
    project.set(&["target.aks.location=westeurope"]).apply();
    project.run("destroy --yes").exits(0);
    project.set(&["target.aks.location=eastus"]).assert_settled();
}

#[test]
fn a_private_cluster_is_built_among_existing_things_and_leaves_them_as_they_were() {
    let mut project = Project::new(BROUGHT);
    project.sandbox.set_settings(json!({ "route_to_private_clusters": true }));
    let here = |properties: Value| json!({ "location": "eastus", "properties": properties });
    let subnet = |name: &str, range: &str, services: &[&str]| {
        let delegations: Vec<_> = services
            .iter()
            .map(|it| json!({ "name": "d", "properties": { "serviceName": it } }))
            .collect();
        json!({ "name": name, "properties": { "addressPrefix": range, "delegations": delegations } })
    };
    let subnets = [
        subnet("misc", "10.8.4.0/24", &[]),
        subnet("databases", "10.8.5.0/24", &["Microsoft.DBforPostgreSQL/flexibleServers"]),
        subnet("files", "10.8.6.0/24", &["Microsoft.Netapp/volumes"]),
    ];
    let route = json!({ "addressPrefix": "0.0.0.0/0", "nextHopType": "VirtualAppliance", "nextHopIpAddress": "10.8.4.4" });
    let hub = |rest: &str| format!("/resourceGroups/hub/providers/Microsoft.{rest}");
    let (api_zone, global) = (
        hub("Network/privateDnsZones/privatelink.eastus.azmk8s.io"),
        json!({ "location": "global" }),
    );
    project.assert_refused(
        2,
        &["there is no resource group", "there is no virtual network", "there is no DNS zone"],
    );
    project.arm(&[
        ("PUT", "/resourceGroups/apps", RESOURCES, json!({ "location": "eastus" })),
        ("PUT", "/resourceGroups/hub", RESOURCES, json!({ "location": "eastus" })),
        ("PUT", &hub("Network/virtualNetworks/hub-vnet"), NETWORK, here(json!({ "addressSpace": { "addressPrefixes": ["10.8.0.0/16"] }, "subnets": subnets }))),
        ("PUT", &hub("Network/networkSecurityGroups/hub-nsg"), NETWORK, here(json!({}))),
        ("PUT", &hub("Network/routeTables/hub-routes"), NETWORK, here(json!({ "routes": [{ "name": "out", "properties": route }] }))),
        ("PUT", &hub("Network/publicIPAddresses/firewall-ip"), NETWORK, static_address()),
        ("PUT", &hub("ManagedIdentity/userAssignedIdentities/hub-identity"), "2024-11-30", json!({ "location": "eastus" })),
        ("PUT", &hub("Network/dnsZones/example.com"), "2018-05-01", global.clone()),
        ("PUT", &api_zone, "2024-06-01", global),
    ]);
    let before = project.sandbox.inventory();
    project
        .set(&["target.aks.network.service_cidr=10.8.128.0/20"])
        .assert_refused(2, &["overlaps the network's range"]);

    let subscription = project.sandbox.variable("AZURE_SUBSCRIPTION_ID").to_owned();
    let zone =
        format!("target.aks.endpoint.private_dns_zone=/subscriptions/{subscription}{api_zone}");
    let key_set =
        format!("/subscriptions/{subscription}{}", hub("Compute/diskEncryptionSets/nodes"));
    let encryption = format!("target.aks.nodes.disk_encryption_set={key_set}");
    project.set(&["target.aks.network.service_cidr=null", &zone, &encryption]).apply();
    project.assert_settled();
    let cluster = project.read(&project.id("cluster"), AKS)["properties"].take();
    assert_eq!(cluster["diskEncryptionSetID"], key_set);
    assert_eq!(cluster["networkProfile"]["outboundType"], "userDefinedRouting");
    assert_eq!(cluster["disableLocalAccounts"], true);
    assert!(project.all("roleassignments").iter().any(|id| id.starts_with(&key_set)));
    project.run("kubeconfig").exits(0).says(&["- token\n", "- aks\n"]);
    project
        .kubectl("get service traefik -n traefik -o yaml")
        .exits(0)
        .says(&["azure-load-balancer-internal"]);
    project.run("destroy --yes --delete-data").exits(0);
    assert_eq!(project.sandbox.inventory(), before);
}

#[test]
fn a_grant_stays_while_another_cluster_acts_as_the_same_identity() {
    let mut project = cloud_only();
    let here = json!({ "location": "eastus" });
    let hub = |rest: &str| format!("/resourceGroups/hub/providers/Microsoft.{rest}");
    project.arm(&[
        ("PUT", "/resourceGroups/hub", RESOURCES, here.clone()),
        ("PUT", &hub("ManagedIdentity/userAssignedIdentities/shared"), "2024-11-30", here),
    ]);
    let before = project.sandbox.inventory();
    let subscription = project.sandbox.variable("AZURE_SUBSCRIPTION_ID");
    let key_set =
        format!("/subscriptions/{subscription}{}", hub("Compute/diskEncryptionSets/nodes"));
    project.set(&[
        "target.aks={network: {resource_group: hub}, cluster_identity: {existing: shared}}",
        &format!("target.aks.nodes.disk_encryption_set={key_set}"),
    ]);
    project.apply();
    project.run("apply --yes --set name=guest").exits(0);
    project.run("destroy --yes").exits(0).says(&["guest-aks uses the same identity"]);
    project.run("plan --check --set name=guest").exits(0);
    project.run("destroy --yes --set name=guest").exits(0);
    project.run("destroy --yes").exits(0);
    assert_eq!(project.sandbox.inventory(), before);
}

#[test]
fn what_another_cluster_or_the_answers_rely_on_is_neither_pruned_nor_destroyed() {
    let mut project = cloud_only();
    let zone = "/resourceGroups/hub/providers/Microsoft.Network/privateDnsZones/corp.internal";
    project.arm(&[
        ("PUT", "/resourceGroups/hub", RESOURCES, json!({ "location": "eastus" })),
        ("PUT", zone, "2024-06-01", json!({ "location": "global" })),
    ]);
    let before = project.sandbox.inventory();
    project.set(&[
        "target.aks={resource_group: hub, network: {egress: {via: nat-gateway}}}",
        "dns={zones: {corp: {domain: corp.internal, private: true}}, external_dns: {enabled: false}}",
    ]);
    project.apply();
    let identity = "--set target.aks.cluster_identity.existing=atlas-eastus-identity";
    let pruning = format!("apply --yes --prune {identity}");
    project
        .without_writes(|| project.run(&pruning))
        .exits(1)
        .says(&["keelup created it as identity"]);

    let subnet = project.id("network.subnet.nodes");
    let guest = format!(
        "--set name=guest {identity} --set target.aks.network.vnet=atlas-eastus-vnet \
         --set target.aks.network.subnets.nodes.existing={}",
        subnet.rsplit('/').next().unwrap()
    );
    project.run(&format!("apply --yes {guest}")).exits(0);
    project
        .run("destroy --yes --delete-data")
        .exits(0)
        .says(&["the cluster guest-eastus-aks uses it"]);
    assert_eq!(project.all("managedclusters").len(), 1);
    assert_eq!(
        [project.all("virtualnetworklinks").len(), project.all("securityrules").len()],
        [1, 2]
    );
    project.run(&format!("plan --check {guest}")).exits(0);
    project.run(&format!("destroy --yes {guest}")).exits(0);
    project.run("destroy --yes").exits(0);
    assert_eq!(project.sandbox.inventory(), before);
}
