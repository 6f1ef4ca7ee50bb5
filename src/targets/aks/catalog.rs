//! The kinds that make up an AKS cluster, in deletion order, and what holds each one back.

use crate::addons::add_kinds_inside;
use crate::engine::Catalog;
use crate::providers::azure::types::*;
use crate::providers::azure::{
    Arm, Azure, Database, DnsRecords, Parameters, Registration, RegistryEgress, RoleAssignment,
    VaultReader, WorkloadRole,
};
use crate::providers::dns_host::Delegation;
use crate::providers::protection::Protection;

#[rustfmt::skip]
pub(in crate::targets) fn catalog() -> Catalog {
    type Aks = Arm<Cluster>;
    type Postgres = Arm<Server>;
    let mut kinds = Catalog::default();

    // Load balancers need no cleanup: Azure deletes the node resource group with the cluster.
    add_kinds_inside::<Aks>(&mut kinds);
    kinds.add::<Protection<Aks>>().goes_with::<Aks>();
    kinds.add::<Arm<Pool>>().goes_with::<Aks>();
    kinds.add::<Arm<Window>>().goes_with::<Aks>();
    // These would outlive the cluster, and attach themselves to the next one of its name.
    kinds.add::<Arm<Diagnostics>>().needed_by::<Aks>();
    kinds.add::<Arm<CollectionLink>>().needed_by::<Aks>();
    kinds.add::<Aks>().after::<Arm<Diagnostics>>().after::<Arm<CollectionLink>>();
    // Once the cluster is deleted, external-dns cannot recreate the records.
    kinds.add::<DnsRecords>().left_by::<Aks>("leftovers.dns-records").held_by::<Aks>();
    kinds.add::<WorkloadRole>().held_by::<Aks>();
    // The cluster needs its roles until it is deleted, and their scopes show which zones to clean.
    kinds.add::<RoleAssignment>().held_by::<DnsRecords>().after::<WorkloadRole>();

    kinds.add::<Parameters>().goes_with::<Postgres>();
    kinds.add::<Database>().goes_with::<Postgres>().part_of::<Postgres>();
    kinds.add::<Arm<FirewallRule>>().goes_with::<Postgres>().part_of::<Postgres>();
    kinds.add::<Arm<EgressRule>>().needed_by::<Aks>().pruned_with::<Postgres>();
    kinds.add::<Postgres>().after::<Arm<EgressRule>>().needed_by::<Aks>();
    kinds.add::<VaultReader>().goes_with::<Arm<KeyVault>>().part_of::<Arm<KeyVault>>();
    kinds.add::<Arm<KeyVault>>().after::<Postgres>().part_of::<Postgres>();
    kinds.add::<Arm<NetappVolume>>().needed_by::<Aks>();
    kinds.add::<Arm<NetappPool>>().held_by::<Arm<NetappVolume>>();
    kinds.add::<Arm<NetappAccount>>().held_by::<Arm<NetappPool>>();
    kinds.add::<Arm<Replica>>().goes_with::<Arm<Registry>>().part_of::<Arm<Registry>>();
    kinds.add::<RegistryEgress>().swept_on_destroy("leftovers.registry-rules").held_by::<Aks>().needed_by::<Arm<PublicIp>>();
    kinds.add::<Arm<Registry>>().after::<RegistryEgress>().after::<RoleAssignment>().needed_by::<Aks>();

    kinds.add::<Arm<CollectionRule>>().held_by::<Arm<CollectionLink>>();
    kinds.add::<Arm<Workspace>>().held_by::<Aks>().held_by::<Arm<Diagnostics>>().held_by::<Arm<CollectionRule>>();
    kinds.add::<Arm<FederatedCredential>>().goes_with::<Arm<Identity>>();
    kinds.add::<Arm<WorkloadCredential>>().goes_with::<Arm<Identity>>().part_of::<Arm<Identity>>();
    // Only a workload's identity knows of its roles in other subscriptions.
    kinds.add::<Arm<Identity>>().after::<RoleAssignment>().named_by::<WorkloadRole>().needed_by::<DnsRecords>();
    kinds.add::<Arm<PlacementGroup>>().held_by::<Aks>().named_by::<Arm<Pool>>();
    kinds.add::<Arm<ZoneLink>>().held_by::<Aks>().after::<Postgres>().part_of::<Postgres>();
    kinds.add::<Arm<PrivateZone>>().held_by::<Aks>().named_by::<Postgres>().named_by::<Arm<ZoneLink>>().after::<RoleAssignment>();
    // A delegation to a deleted zone would allow a subdomain takeover.
    kinds.add::<Delegation<Azure>>().needed_by::<Aks>().part_of::<Arm<PublicZone>>();
    kinds.add::<Arm<PublicZone>>().held_by::<Delegation<Azure>>().after::<RoleAssignment>().needed_by::<Aks>();

    kinds.add::<Arm<SecurityRule>>().held_by::<Aks>();
    kinds.add::<Arm<Subnet>>().held_by::<Aks>().after::<RoleAssignment>().named_by::<Postgres>().named_by::<Arm<NetappVolume>>();
    kinds.add::<Arm<Vnet>>().held_by::<Arm<Subnet>>().named_by::<Arm<ZoneLink>>();
    kinds.add::<Arm<SecurityGroup>>().named_by::<Arm<Subnet>>().held_by::<Arm<SecurityRule>>();
    kinds.add::<Arm<Route>>().goes_with::<Arm<RouteTable>>().needed_by::<Arm<RouteTable>>();
    kinds.add::<Arm<RouteTable>>().held_by::<Aks>().named_by::<Arm<Subnet>>();
    kinds.add::<Arm<NatGateway>>().held_by::<Aks>().named_by::<Arm<Subnet>>();
    // A server or registry must not keep allowing an address that Azure may give to someone else.
    kinds.add::<Arm<PublicIp>>().held_by::<Aks>().named_by::<Arm<NatGateway>>().held_by::<Arm<EgressRule>>().after::<RegistryEgress>();

    kinds.add::<Arm<Group>>()
        .held_by::<Postgres>().held_by::<Arm<KeyVault>>().held_by::<Arm<NetappAccount>>()
        .held_by::<Arm<Registry>>().held_by::<Arm<Workspace>>().held_by::<Arm<Identity>>()
        .held_by::<Arm<PlacementGroup>>().held_by::<Arm<PrivateZone>>().held_by::<Arm<PublicZone>>()
        .held_by::<Arm<Vnet>>().held_by::<Arm<SecurityGroup>>().held_by::<Arm<RouteTable>>()
        .held_by::<Arm<NatGateway>>().held_by::<Arm<PublicIp>>();
    kinds.add::<Registration>().goes_with::<Arm<Group>>();
    kinds
}
