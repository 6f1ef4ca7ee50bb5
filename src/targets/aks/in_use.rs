//! keelup's resources that must be kept because unmanaged ones depend on them, with the reasons.
//!
//! The inventory lists only keelup's resources. Unmanaged ones are read again on each call.

use std::collections::BTreeMap;

use serde_json::Value;

use super::AksTarget;
use crate::engine::{Address, Fault, Inventory, Item};
use crate::providers::azure::types::{
    Cluster, Group, PrivateZone, SecurityRule, Subnet, Vnet, ZoneLink,
};
use crate::providers::azure::{
    Arm, Azure, ResourceType, RoleAssignment, data_at_risk, is_under, items, name_of, same, text,
};

type Kept = BTreeMap<Address, String>;

/// The id of a resource that an unmanaged resource depends on, and the reason.
type Dependency = (String, String);

const ATTACHMENTS: [&str; 3] = [
    "/properties/networkSecurityGroup/id",
    "/properties/natGateway/id",
    "/properties/routeTable/id",
];

pub(super) async fn find(target: &AksTarget, inventory: &Inventory) -> Result<Kept, Fault> {
    let azure = &*target.azure;
    let (mut clusters, networks) =
        tokio::try_join!(Cluster::API.list(azure), Vnet::API.list(azure))?;
    clusters.retain(|cluster| Cluster::API.address(azure, cluster).is_none());
    let own = inventory.items();

    let mut needs: Vec<Dependency> = clusters.iter().flat_map(named_by).collect();
    let mut kept = links(azure, inventory, &own, &needs).await?;
    for network in &networks {
        needs.extend(for_subnets(azure, network, &needs, &own));
    }
    // A resource group gets its own reason below, or is kept with its contents.
    for item in own.iter().filter(|it| it.kind != Group::INFO.id) {
        let need = needs.iter().find(|(id, _)| is_under(id, &item.id));
        kept.extend(need.map(|(_, reason)| (item.address.clone(), reason.clone())));
    }
    kept.extend(grants(target, inventory, &clusters, &kept));
    for group in inventory.all::<Arm<Group>>() {
        let reason = data_at_risk::reason_to_keep_group(azure, &group.id).await?;
        kept.extend(group.address().cloned().zip(reason));
    }
    Ok(kept)
}

/// Every resource that a cluster's settings name, whatever the field.
fn named_by(cluster: &Value) -> Vec<Dependency> {
    let (mut ids, mut unread) = (Vec::new(), vec![cluster]);
    while let Some(value) = unread.pop() {
        match value {
            Value::String(text) => ids.push(text),
            Value::Array(items) => unread.extend(items),
            Value::Object(fields) => {
                ids.extend(fields.keys());
                unread.extend(fields.values());
            }
            _ => {}
        }
    }
    let reason = format!("the cluster {} uses it", text(cluster, "/name"));
    let ids = ids.into_iter().filter(|it| is_under(it, "/subscriptions"));
    ids.map(|id| (id.clone(), reason.clone())).collect()
}

/// The dependencies of unmanaged subnets, and of keelup's subnets that other clusters use.
fn for_subnets(
    azure: &Azure,
    network: &Value,
    needs: &[Dependency],
    own: &[Item],
) -> Vec<Dependency> {
    let mut found = Vec::new();
    for subnet in items(network, "/properties/subnets") {
        let id = text(subnet, "/id");
        let attached = ATTACHMENTS.map(|pointer| text(subnet, pointer));
        let attached = attached.into_iter().filter(|it| !it.is_empty());
        let reason = if Subnet::API.address(azure, subnet).is_none() {
            let name = name_of(id);
            found.push((
                id.to_owned(),
                format!("holds the subnet {name}, which keelup did not create"),
            ));
            format!("the subnet {name} uses it")
        } else if let Some((_, reason)) = needs.iter().find(|(needed, _)| same(needed, id)) {
            let guard = text(subnet, ATTACHMENTS[0]);
            let is_rule = |it: &&Item| {
                it.kind == SecurityRule::INFO.id && !guard.is_empty() && is_under(&it.id, guard)
            };
            found.extend(own.iter().filter(is_rule).map(|it| (it.id.clone(), reason.clone())));
            reason.clone()
        } else {
            continue;
        };
        found.extend(attached.map(|it| (it.to_owned(), reason.clone())));
    }
    found
}

/// A zone allows one link per network, so every cluster in that network resolves through it.
async fn links(
    azure: &Azure,
    inventory: &Inventory,
    own: &[Item],
    needs: &[Dependency],
) -> Result<Kept, Fault> {
    let mut kept = Kept::new();
    for link in inventory.all::<Arm<ZoneLink>>() {
        let Some(address) = link.address().filter(|it| it.group() == "dns") else { continue };
        let body = link.spec.body();
        let network = text(&body, "/properties/virtualNetwork/id");
        let Some((_, reason)) = needs.iter().find(|(id, _)| is_under(id, network)) else {
            continue;
        };
        let is_zone = |it: &&Item| it.kind == PrivateZone::INFO.id && is_under(&link.id, &it.id);
        if let Some(zone) = own.iter().find(is_zone) {
            // A zone with nothing but this cluster's records is of no use to another.
            if !azure.has_unmanaged_records(&zone.id).await? {
                continue;
            }
            kept.insert(zone.address.clone(), reason.clone());
        }
        kept.insert(address.clone(), reason.clone());
    }
    Ok(kept)
}

/// Azure has one assignment per role, scope and identity, however many clusters use the identity.
fn grants(target: &AksTarget, inventory: &Inventory, clusters: &[Value], kept: &Kept) -> Kept {
    let own = inventory.items();
    let outlasts = |scope: &str| {
        own.iter().find(|it| same(&it.id, scope)).is_none_or(|it| kept.contains_key(&it.address))
    };
    let acts_as = |cluster: &Value, principal: &str| {
        let identities = cluster["identity"]["userAssignedIdentities"].as_object();
        let client = text(cluster, "/properties/servicePrincipalProfile/clientId");
        let application = target.aks.cluster_identity.service_principal.as_ref();
        identities.into_iter().flatten().any(|(_, it)| same(text(it, "/principalId"), principal))
            || application
                .is_some_and(|it| same(&it.client_id, client) && same(&it.object_id, principal))
    };
    let mut grants = inventory.all::<RoleAssignment>();
    grants.retain(|it| it.spec.address.starts_with("identity.role.") && outlasts(&it.spec.scope));
    let shared = grants.iter().filter_map(|grant| {
        let other = clusters.iter().find(|it| acts_as(it, &grant.spec.principal))?;
        let reason = format!("the cluster {} uses the same identity", text(other, "/name"));
        Some((grant.address()?.clone(), reason))
    });
    shared.collect()
}
