//! How a new network's CIDR is split into subnets, shown while the user types it.

use ipnet::Ipv4Net;

use super::aws::builder::ranges;
use crate::answers::{Answers, Target};

pub struct SubnetLayout {
    pub range: Ipv4Net,
    /// The subnets for each purpose.
    pub tiers: Vec<(&'static str, Vec<Ipv4Net>)>,
}

impl SubnetLayout {
    /// None if keelup creates no network for these answers.
    pub fn of(answers: &Answers) -> Option<Self> {
        match &answers.target {
            Target::Eks(eks) if eks.network.subnets.is_none() => {
                Some(Self::in_aws(eks.network.cidr, eks.network.zones))
            }
            Target::Rosa(rosa) if rosa.network.subnets.is_none() => {
                Some(Self::in_aws(rosa.network.cidr, rosa.network.zones))
            }
            Target::Aks(aks) if aks.network.vnet.is_none() => {
                let tiers =
                    aks.subnets().into_iter().filter_map(|it| Some((it.key, vec![it.range?])));
                Some(Self { range: aks.network.cidr, tiers: tiers.collect() })
            }
            _ => None,
        }
    }

    fn in_aws(range: Ipv4Net, zones: u8) -> Self {
        let pair = |slot| {
            let (private, public) = ranges(range, slot);
            Some((private.parse::<Ipv4Net>().ok()?, public.parse::<Ipv4Net>().ok()?))
        };
        let (private, public) = (0..zones.into()).filter_map(pair).unzip();
        Self { range, tiers: vec![("private", private), ("public", public)] }
    }
}
