//! The kinds that make up a ROSA cluster, in deletion order.

use std::time::Duration;

use crate::addons::add_kinds_inside;
use crate::answers::Waits;
use crate::engine::{Catalog, WaitPolicy};
use crate::providers::aws::Aws;
use crate::providers::aws::ec2::{
    ElasticIp, EndpointGroups, InternetGateway, NatGateway, RouteTable, Subnet, Vpc, VpcEndpoint,
};
use crate::providers::aws::iam::{OidcProvider, Role, ServiceRole};
use crate::providers::aws::leftovers::{
    ClassicLoadBalancer, DnsRecords, LoadBalancer, NetworkInterface, SecurityGroup, TargetGroup,
    Volume, VolumesToTag,
};
use crate::providers::aws::oidc_issuer::{IssuerBucket, SigningKey};
use crate::providers::aws::route53::{HostedZone, ZoneLink};
use crate::providers::dns_host::Delegation;
use crate::providers::kubernetes::{Object, Router};
use crate::providers::ocm::drain::RosaDrain;
use crate::providers::ocm::{
    Autoscaler, BaseDomain, BreakGlass, Cluster, ClusterAdmins, DedicatedAdmins, Endpoint,
    ExternalAuths, HtpasswdUser, IdentityProviders, ImageMirrors, Ingresses, KubeletConfigs,
    LogForwarders, NodePools, OidcConfig, Part, Password, Record, RouterRecord, Seed,
};
use crate::providers::protection::Protection;
use crate::targets::aws;

#[rustfmt::skip]
pub(in crate::targets) fn catalog(wait: &Waits) -> Catalog {
    let limit = Some(Duration::from_mins(wait.destroy_minutes.into()));
    let uninstall = WaitPolicy { limit, unawaited: !wait.destroy, ..WaitPolicy::default() };
    let draining = WaitPolicy { limit, optional: wait.ignore_pool_deletion_errors, ..WaitPolicy::default() };
    let mut kinds = Catalog::default();

    // A record must not outlive the load balancer that it points at.
    kinds.add::<RouterRecord>().needed_by::<Cluster>().needed_by::<Object>();
    kinds.add::<Router>().left_by::<Cluster>("leftovers.routers").may_be_unreachable().held_by::<RouterRecord>();
    add_kinds_inside::<Cluster>(&mut kinds).after::<RouterRecord>();
    // OCM refuses to delete the last pool, so none of these is deleted ahead of its cluster.
    kinds.add::<Part<NodePools>>().goes_with::<Cluster>().drained_by(RosaDrain).deleted_with(draining);
    kinds.add::<Part<KubeletConfigs>>().goes_with::<Cluster>().named_by::<Part<NodePools>>();
    kinds.add::<Part<ImageMirrors>>().goes_with::<Cluster>();
    kinds.add::<Part<LogForwarders>>().goes_with::<Cluster>();
    kinds.add::<Part<Ingresses>>().goes_with::<Cluster>();
    kinds.add::<Part<ClusterAdmins>>().goes_with::<Cluster>().needed_by::<Part<IdentityProviders>>();
    kinds.add::<Part<DedicatedAdmins>>().goes_with::<Cluster>().needed_by::<Part<IdentityProviders>>();
    kinds.add::<Part<IdentityProviders>>().goes_with::<Cluster>();
    // Deleting a provider deletes its users.
    kinds.add::<HtpasswdUser>().goes_with::<Cluster>().after::<Part<IdentityProviders>>().part_of::<Part<IdentityProviders>>();
    kinds.add::<Seed>().goes_with::<Cluster>();
    kinds.add::<Part<ExternalAuths>>().goes_with::<Cluster>();
    kinds.add::<Autoscaler>().goes_with::<Cluster>();
    kinds.add::<BreakGlass>().goes_with::<Cluster>();
    kinds.add::<EndpointGroups>().goes_with::<Cluster>();
    kinds.add::<Endpoint>().goes_with::<Cluster>();
    kinds.add::<Protection<Cluster>>().goes_with::<Cluster>();
    kinds.add::<ServiceRole>().goes_with::<Cluster>();
    kinds.add::<Cluster>().after::<Router>().deleted_with(uninstall);
    kinds.add::<Password>().held_by::<Cluster>().after::<HtpasswdUser>().part_of::<Part<IdentityProviders>>();

    // Once the cluster is deleted, nothing can recreate these.
    kinds.add::<DnsRecords>().left_by::<Cluster>("leftovers.dns-records").after::<Cluster>();
    aws::catalog::add_load_balancers::<Cluster>(&mut kinds);
    kinds.add::<VolumesToTag>().left_by::<Cluster>("leftovers.volume-tags").only_tags().after::<Cluster>();
    kinds.add::<Volume>().left_by::<Cluster>("leftovers.volumes").outlives_cluster().after::<VolumesToTag>();
    kinds.add::<NetworkInterface>().left_by::<Cluster>("leftovers.interfaces").after::<Cluster>();
    aws::catalog::add_security_groups::<Cluster>(&mut kinds);

    // A delegation to a deleted zone would allow a subdomain takeover.
    kinds.add::<Delegation<Aws>>().part_of::<HostedZone>().needed_by::<Cluster>();
    kinds.add::<HostedZone>().named_by::<Delegation<Aws>>().held_by::<DnsRecords>().needed_by::<RouterRecord>();
    // Anything still running in a subnet needs its egress and DNS, and so does the uninstaller.
    kinds.add::<ZoneLink>().held_by::<Cluster>().needed_by::<Subnet>();
    kinds.add::<VpcEndpoint>().held_by::<Cluster>().needed_by::<Subnet>();
    kinds.add::<RouteTable>().held_by::<Cluster>().after::<VpcEndpoint>().needed_by::<Subnet>();
    kinds.add::<NatGateway>().held_by::<Cluster>().needed_by::<RouteTable>();
    kinds.add::<ElasticIp>().held_by::<NatGateway>();
    kinds.add::<InternetGateway>().held_by::<NatGateway>().held_by::<LoadBalancer>().held_by::<ClassicLoadBalancer>();
    kinds.add::<Subnet>().held_by::<NatGateway>().held_by::<RouteTable>().held_by::<SecurityGroup>();
    kinds.add::<Vpc>().held_by::<VpcEndpoint>().held_by::<Subnet>().held_by::<InternetGateway>().held_by::<TargetGroup>().held_by::<ZoneLink>();
    // The uninstaller uses the roles and their issuer. One role also lists the zones to clean.
    kinds.add::<Role>().held_by::<Cluster>().after::<DnsRecords>();
    kinds.add::<OidcProvider>().held_by::<Cluster>();
    kinds.add::<OidcConfig>().held_by::<OidcProvider>();
    kinds.add::<IssuerBucket>().held_by::<OidcConfig>();
    kinds.add::<SigningKey>().held_by::<OidcConfig>();
    kinds.add::<BaseDomain>().held_by::<Cluster>();
    // A resumed destroy finds the remaining resources through the record's notes.
    kinds.add::<Record>().held_by::<OidcConfig>().held_by::<BaseDomain>().held_by::<SecurityGroup>()
        .held_by::<TargetGroup>().held_by::<DnsRecords>().held_by::<RouterRecord>().after::<Volume>().after::<Password>();
    kinds
}
