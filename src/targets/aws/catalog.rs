//! The catalog entries that EKS and ROSA share.

use crate::engine::{Catalog, Kind};
use crate::providers::aws::leftovers::{
    ClassicLoadBalancer, LoadBalancer, NetworkInterface, SecurityGroup, TargetGroup,
};

/// Once the cluster `C` is deleted, nothing can recreate these.
#[rustfmt::skip]
pub fn add_load_balancers<C: Kind>(kinds: &mut Catalog) {
    kinds.add::<LoadBalancer>().left_by::<C>("leftovers.load-balancers").after::<C>();
    kinds.add::<ClassicLoadBalancer>().left_by::<C>("leftovers.classic-load-balancers").after::<C>();
    kinds.add::<TargetGroup>().left_by::<C>("leftovers.target-groups").held_by::<LoadBalancer>();
}

#[rustfmt::skip]
pub fn add_security_groups<C: Kind>(kinds: &mut Catalog) {
    kinds.add::<SecurityGroup>().left_by::<C>("leftovers.security-groups")
        .held_by::<NetworkInterface>().held_by::<LoadBalancer>().held_by::<ClassicLoadBalancer>();
}
