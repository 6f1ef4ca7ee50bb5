//! What users and other tools need to know about an AKS cluster.

use std::collections::BTreeMap;
use std::path::Path;

use super::AksTarget;
use super::names::{self, EGRESS_IP, REGISTRY, VOLUME, server_address, vault_address};
use super::passwords::advice_to_store;
use crate::addons::WORKLOAD_IDENTITY_LABEL;
use crate::answers::{Postgres, Secret};
use crate::engine::{Address, Fault, Kind, Output, Outputs};
use crate::providers::azure::key_vault::SECRET_NAME;
use crate::providers::azure::types::{
    Cluster, Identity, KeyVault, NetappVolume, PrivateZone, PublicIp, PublicZone, Registry, Server,
    Subnet, Workspace,
};
use crate::providers::azure::{Arm, CLUSTER_ADDRESS, ResourceType, group_of, name_of, text};
use crate::targets::addresses;
use crate::targets::outputs::{OutputMap, OutputRequest, OutputSource, Reading, Resources};

const SOURCES: &[OutputSource] = &[
    OutputSource(
        Arm::<Identity>::INFO.id,
        &["cert_manager", "external_dns.client_id", "workload_identities"],
    ),
    OutputSource(Arm::<KeyVault>::INFO.id, &["postgres"]),
    OutputSource(Arm::<NetappVolume>::INFO.id, &["netapp_export"]),
    OutputSource(Arm::<PrivateZone>::INFO.id, &["zone_id"]),
    OutputSource(Arm::<PublicIp>::INFO.id, &["egress_address"]),
    OutputSource(Arm::<PublicZone>::INFO.id, &["name_servers", "zone_id"]),
    OutputSource(Arm::<Registry>::INFO.id, &["registry", "registry_id"]),
    OutputSource(Arm::<Server>::INFO.id, &["postgres"]),
    OutputSource(Arm::<Subnet>::INFO.id, &["subnet_id"]),
    OutputSource(Arm::<Workspace>::INFO.id, &["workspace_id"]),
];

/// Each key, with the address and the name of the output that it shows.
const DIRECT: [(&str, &str, &str); 8] = [
    ("cert_manager.client_id", "tls.identity", "client"),
    ("cluster_id", CLUSTER_ADDRESS, "id"),
    ("external_dns.client_id", "dns.identity", "client"),
    ("kubelet_principal_id", CLUSTER_ADDRESS, "kubelet"),
    ("oidc_issuer", CLUSTER_ADDRESS, "issuer"),
    ("registry_id", REGISTRY, "id"),
    ("version", CLUSTER_ADDRESS, "version"),
    ("workspace_id", "monitoring.workspace", "id"),
];

/// What is attached to the nodes' subnet, whoever attached it.
const ATTACHED: [(&str, &str); 3] = [
    ("nat_gateway_id", "/properties/natGateway/id"),
    ("route_table_id", "/properties/routeTable/id"),
    ("security_group_id", "/properties/networkSecurityGroup/id"),
];

pub(super) fn of(target: &AksTarget, resources: &BTreeMap<Address, Outputs>) -> Vec<Output> {
    let found = Resources(resources);
    let host = |name| found.value(CLUSTER_ADDRESS, name);
    let api = host("private_fqdn").or_else(|| host("fqdn")).map(|it| format!("https://{it}"));
    let mut outputs = found.endpoints_with(api.as_deref(), &target.answers);
    let egress = |address| found.output("egress_address", "Egress address", address, "address");
    outputs.extend(egress("network.nat-ip").or_else(|| egress(EGRESS_IP)));
    outputs.extend(found.output("registry", "Container registry", REGISTRY, "login_server"));
    for (key, server) in &target.aks.postgres {
        let (address, label) = (server_address(key), format!("PostgreSQL {key}"));
        let host = found.output(&format!("{address}.host"), &label, &address, "host");
        outputs.extend(
            host.map(|it| Output { hint: Some(format!("sign in as {}", server.login)), ..it }),
        );
        if server.password == Secret::Generate {
            outputs.extend(password(target, key, server, found));
        }
    }
    let volume = |name| found.output("netapp_export", "NFS export", VOLUME, name);
    let export = volume("address").zip(volume("path"));
    outputs.extend(
        export.map(|(host, path)| Output {
            value: format!("{}:/{}", host.value, path.value),
            ..host
        }),
    );
    let client_id = |key: &String| {
        let address = format!("{}.identity", addresses::workload(key));
        let (label, key) = (format!("Client id of {key}"), format!("workload_identities.{key}"));
        let hint = Some(format!("label its pods {WORKLOAD_IDENTITY_LABEL}: \"true\""));
        found.output(&key, &label, &address, "client").map(|it| Output { hint, ..it })
    };
    outputs.extend(target.answers.workload_identities.keys().filter_map(client_id));
    outputs
}

/// The password's location. Names a file only if the file holds the server's current password.
fn password(target: &AksTarget, key: &str, server: &Postgres, found: Resources<'_>) -> Vec<Output> {
    let (address, secret_ref) = (server_address(key), names::password(key, server));
    let output = |ending: &str, label: &str, name| {
        let (key, label) = (format!("{address}.{ending}"), format!("PostgreSQL {key} {label}"));
        found.output(&key, &label, &address, name)
    };
    let Some(in_force) = output("password_file", "password", "fingerprint") else {
        return Vec::new();
    };
    let vault = found.value(&vault_address(key), "uri");
    let secret =
        output("password_secret", "secret", "secret_version").zip(vault).map(|(it, vault)| {
            let uri = format!("{}/secrets/{SECRET_NAME}", vault.trim_end_matches('/'));
            Output { value: format!("{uri}/{}", it.value), ..it }
        });
    let passwords = &target.azure.passwords;
    let (value, hint) = match passwords.copy(&secret_ref, &in_force.value) {
        Some(_) => (passwords.file_of(&secret_ref).display().to_string(), None),
        None if secret.is_some() => {
            let hint = format!("run `keelup secret {address}` with the same answers to print it");
            ("in the key vault".to_owned(), Some(hint))
        }
        None => ("not on this machine".to_owned(), Some(advice_to_store(key, server))),
    };
    [Output { value, hint, ..in_force }].into_iter().chain(secret).collect()
}

pub(super) async fn read(
    target: &AksTarget,
    request: OutputRequest<'_>,
) -> Result<OutputMap, Fault> {
    let Reading { inventory, resources, mut map } =
        request.read(Some(Arm::<Cluster>::INFO.id), SOURCES).await?;
    let Some(cluster) = inventory.at::<Arm<Cluster>>(CLUSTER_ADDRESS) else { return Ok(map) };
    let (found, names, body) = (Resources(&resources), target.names(), cluster.spec.body());
    // Where there is no file, the summary says so in words.
    let is_raw =
        |it: &Output| !it.key.ends_with(".password_file") || Path::new(&it.value).is_file();
    map.add_summary(of(target, &resources).into_iter().filter(is_raw));
    for (key, address, name) in DIRECT {
        map.text(key, found.value(address, name));
    }
    map.text("subscription", Some(&target.azure.subscription));
    map.text("location", Some(&target.aks.location));
    map.text("cluster_name", Some(name_of(&cluster.id)));
    map.text("resource_group", Some(name_of(group_of(&cluster.id))));
    map.text("node_resource_group", Some(text(&body, "/properties/nodeResourceGroup")));
    let identities = body["identity"]["userAssignedIdentities"].as_object();
    if let Some((id, identity)) = identities.and_then(|all| all.iter().next()) {
        map.text("identity_id", Some(id));
        map.text("identity_principal_id", Some(text(identity, "/principalId")));
    }
    for (name, zone) in target.answers.cloud_zones() {
        let id = match zone.create {
            true => found.value(&addresses::zone(name), "id").map(str::to_owned),
            false => Some(names.zone(zone)),
        };
        map.text(&format!("zone_id.{name}"), id);
    }
    for plan in target.aks.subnets() {
        let id = match &plan.given.existing {
            Some(name) => Some(format!("{}/subnets/{name}", names.vnet())),
            None => found.value(&format!("network.subnet.{}", plan.key), "id").map(str::to_owned),
        };
        map.text(&format!("subnet_id.{}", plan.key), id);
    }

    let nodes = text(&body, "/properties/agentPoolProfiles/0/vnetSubnetID");
    map.text("vnet_id", Some(names.vnet()));
    if !nodes.is_empty() && request.wants(&ATTACHED.map(|it| it.0)) {
        let subnet = target.azure.get(nodes, Subnet::API.version).await?.unwrap_or_default();
        for (key, pointer) in ATTACHED {
            map.text(key, Some(text(&subnet, pointer)));
        }
    }
    Ok(map)
}
