//! The NS records that delegate each new zone from its parent.

mod parents;

use std::collections::BTreeMap;

use super::addresses;
use crate::answers::Answers;
use crate::engine::{AnyHandle, Blueprint};
use crate::providers::dns_host::{Delegation, DelegationApi, ZoneCut, is_below};
pub(super) use parents::{Parents, choose, find};

/// Delegates each zone in `made` (keyed by name) from its nearest parent zone.
pub fn delegate_zones<H: DelegationApi>(
    blueprint: &mut Blueprint,
    answers: &Answers,
    parents: &Parents,
    made: &BTreeMap<&String, AnyHandle>,
) {
    let public = || answers.cloud_zones().iter().filter(|(_, zone)| !zone.private);
    for (name, zone) in public().filter(|(_, zone)| zone.wants_delegation()) {
        let own = public().filter(|(_, above)| is_below(&zone.domain, &above.domain));
        let own = own.filter_map(|(name, above)| Some((&above.domain, made.get(name)?.id())));
        let others = parents.get(name).map(|above| (&above.domain, above.id.clone()));
        let nearest = own.chain(others).max_by_key(|(domain, _)| domain.len());
        if let (Some((_, parent)), Some(child)) = (nearest, made.get(name)) {
            let (address, cut) =
                (addresses::delegation(name), ZoneCut { parent: &parent, domain: &zone.domain });
            blueprint
                .add(&address, Delegation::<H>::new(cut, child.output("name_servers"), &address));
        }
    }
}
