//! The kinds that make up an EKS cluster, in deletion order.

use crate::addons::add_kinds_inside;
use crate::engine::Catalog;
use crate::providers::aws::Aws;
use crate::providers::aws::ec2::{
    ElasticIp, EndpointSecurityGroup, FlowLog, InternetGateway, LaunchTemplate, NatGateway,
    RouteTable, Subnet, Vpc, VpcEndpoint,
};
use crate::providers::aws::eks::{
    AccessEntry, Addon, Cluster, IdentityProvider, NodeGroup, PodIdentity,
};
use crate::providers::aws::iam::{OidcProvider, Role, ServiceRole};
use crate::providers::aws::kms::Key;
use crate::providers::aws::leftovers::{
    ClassicLoadBalancer, DnsRecords, GuardDutyEndpoint, GuardDutyGroup, Instance, LoadBalancer,
    NetworkInterface, SecurityGroup, TargetGroup, Volume, VolumesToTag,
};
use crate::providers::aws::logs::LogGroup;
use crate::providers::aws::route53::{HostedZone, ZoneLink};
use crate::providers::dns_host::Delegation;
use crate::providers::kubernetes::flux::FluxController;
use crate::providers::kubernetes::{LoadBalancerService, NodeDrain, Object};
use crate::providers::protection::Protection;
use crate::targets::aws;

#[rustfmt::skip]
pub(in crate::targets) fn catalog() -> Catalog {
    let mut kinds = Catalog::default();

    // While the cluster runs, its controllers can delete what they created.
    kinds.add::<FluxController>().left_by::<Cluster>("leftovers.flux").may_be_unreachable();
    kinds.add::<LoadBalancerService>().left_by::<Cluster>("leftovers.services").may_be_unreachable().after::<FluxController>();
    add_kinds_inside::<Cluster>(&mut kinds);
    kinds.add::<Protection<Cluster>>().goes_with::<Cluster>();
    kinds.add::<ServiceRole>().goes_with::<Cluster>();
    kinds.add::<IdentityProvider>().goes_with::<Cluster>();
    kinds.add::<PodIdentity>().goes_with::<Cluster>();
    kinds.add::<Addon>().goes_with::<Cluster>();
    kinds.add::<NodeGroup>().after::<LoadBalancerService>().needed_by::<Cluster>()
        .drained_by(NodeDrain { pool_label: NodeGroup::NODE_LABEL });
    // The caller may be giving up its own, which it needs for the steps inside the cluster.
    kinds.add::<AccessEntry>().goes_with::<Cluster>().after::<Object>().after::<NodeGroup>();
    // Once the nodes are deleted, external-dns cannot recreate the records.
    kinds.add::<DnsRecords>().left_by::<Cluster>("leftovers.dns-records").after::<NodeGroup>();
    // By now no new volume can appear, and the PersistentVolumes can still be read.
    kinds.add::<VolumesToTag>().left_by::<Cluster>("leftovers.volume-tags").only_tags().after::<NodeGroup>();
    kinds.add::<Cluster>().held_by::<NodeGroup>().after::<VolumesToTag>();

    // Once the cluster is deleted, nothing can recreate these.
    aws::catalog::add_load_balancers::<Cluster>(&mut kinds);
    kinds.add::<Instance>().left_by::<Cluster>("leftovers.instances").after::<Cluster>();
    kinds.add::<Volume>().left_by::<Cluster>("leftovers.volumes").outlives_cluster().after::<Instance>();
    kinds.add::<NetworkInterface>().left_by::<Cluster>("leftovers.interfaces").after::<Instance>();
    kinds.add::<GuardDutyEndpoint>().left_by::<Vpc>("leftovers.guardduty-endpoints").after::<Instance>();
    kinds.add::<GuardDutyGroup>().left_by::<Vpc>("leftovers.guardduty-groups").held_by::<GuardDutyEndpoint>();
    aws::catalog::add_security_groups::<Cluster>(&mut kinds);

    kinds.add::<LaunchTemplate>().after::<NodeGroup>().part_of::<NodeGroup>();
    // A delegation to a deleted zone would allow a subdomain takeover.
    kinds.add::<Delegation<Aws>>().part_of::<HostedZone>().needed_by::<Cluster>();
    kinds.add::<HostedZone>().named_by::<Delegation<Aws>>().held_by::<DnsRecords>().after::<Object>();
    // Anything still running in a subnet needs its egress and DNS.
    kinds.add::<ZoneLink>().after::<NodeGroup>().needed_by::<Subnet>();
    kinds.add::<VpcEndpoint>().after::<NodeGroup>().needed_by::<Subnet>();
    kinds.add::<EndpointSecurityGroup>().named_by::<VpcEndpoint>();
    kinds.add::<FlowLog>().after::<NodeGroup>().needed_by::<Vpc>();
    kinds.add::<RouteTable>().held_by::<NodeGroup>().after::<VpcEndpoint>().needed_by::<Subnet>();
    kinds.add::<NatGateway>().held_by::<NodeGroup>().needed_by::<RouteTable>();
    kinds.add::<ElasticIp>().held_by::<NatGateway>();
    kinds.add::<InternetGateway>().held_by::<NatGateway>().held_by::<Instance>()
        .held_by::<LoadBalancer>().held_by::<ClassicLoadBalancer>();
    kinds.add::<Subnet>().held_by::<NatGateway>().held_by::<RouteTable>()
        .held_by::<SecurityGroup>().after::<GuardDutyGroup>().named_by::<VpcEndpoint>();
    kinds.add::<Vpc>().held_by::<Subnet>().held_by::<InternetGateway>().held_by::<TargetGroup>().held_by::<ZoneLink>()
        .after::<EndpointSecurityGroup>().after::<FlowLog>();

    // A resumed destroy uses the roles to prove that it owns the leftovers, so they are deleted
    // later.
    kinds.add::<Role>().after::<SecurityGroup>().after::<TargetGroup>().after::<Volume>()
        .after::<DnsRecords>().after::<Object>().held_by::<PodIdentity>().needed_by::<Cluster>()
        .named_by::<Addon>().named_by::<NodeGroup>().named_by::<FlowLog>();
    kinds.add::<OidcProvider>().held_by::<Cluster>();
    // EKS recreates its log group whenever logs arrive, and the last ones can come late.
    kinds.add::<LogGroup>().held_by::<Cluster>().after::<Vpc>().after::<Role>().named_by::<FlowLog>();
    kinds.add::<Key>().held_by::<Cluster>().after::<Volume>();
    kinds
}
