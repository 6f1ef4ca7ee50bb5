//! The hosted zones.

use std::collections::BTreeMap;

use super::AwsBuilder;
use crate::addons::{CloudZone, delegate_zones};
use crate::engine::Handle;
use crate::providers::aws::ec2::Vpc;
use crate::providers::aws::route53::{HostedZone, ZoneLink, owner};
use crate::providers::aws::{Aws, Tags};
use crate::targets::aws::addresses;

impl<'a> AwsBuilder<'a> {
    pub fn zones(
        &mut self,
        existing: &BTreeMap<String, String>,
        vpc_id: &str,
        own_vpc: Option<&Handle<Vpc>>,
    ) -> Vec<CloudZone<'a>> {
        let (mut ids, mut made) = (Vec::new(), BTreeMap::new());
        for (name, zone) in self.answers.cloud_zones() {
            let address = addresses::zone(name);
            let with_id = |id| CloudZone { key: name, zone, id, resource_group: String::new() };
            let Some(id) = existing.get(name) else {
                let vpcs = zone.private.then(|| vpc_id.to_owned()).into_iter().collect();
                let new = |tags| HostedZone {
                    domain: zone.domain.clone(),
                    private: zone.private,
                    vpcs,
                    tags,
                };
                let new = self.add(&address, new).handle();
                ids.push(with_id(new.id()));
                made.insert(name, new.any());
                continue;
            };
            if let Some(vpc) = own_vpc.filter(|_| zone.private) {
                self.blueprint
                    .add(format!("{address}.link"), ZoneLink { zone: id.clone(), vpc: vpc.id() })
                    .inside(vpc);
            }
            ids.push(with_id(id.clone()));
        }
        delegate_zones::<Aws>(&mut self.blueprint, self.answers, &self.addons.parents, &made);
        ids
    }

    pub fn record_owner(&self) -> String {
        self.addons.record_owner(self.answers, self.cluster_id.unique_record_owner(self.account))
    }

    /// Tagged even without external-dns, or a new cluster would later be mistaken for an old one.
    pub(super) fn with_record_owner(&self, address: &str, tags: Tags) -> Tags {
        match owner::TAGGED_ADDRESSES.contains(&address) {
            true => tags.with(owner::TAG, self.record_owner()),
            false => tags,
        }
    }
}
