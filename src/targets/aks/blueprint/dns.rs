//! The DNS zones, and their links to the network.

use std::collections::BTreeMap;

use serde_json::json;

use super::Builder;
use super::network::Network;
use crate::addons::{CloudZone, delegate_zones};
use crate::answers::Zone;
use crate::engine::{AnyHandle, NodeBuilder};
use crate::providers::azure::types::{PrivateZone, PublicZone, ZoneLink};
use crate::providers::azure::{Arm, Azure, name_of};
use crate::targets::addresses;

impl<'a> Builder<'a> {
    pub(super) fn zones(&mut self, network: &Network) -> Vec<CloudZone<'a>> {
        let (answers, mut zones, mut made) = (self.answers, Vec::new(), BTreeMap::new());
        for (key, zone) in answers.cloud_zones() {
            let own = self.zone(key, zone, network);
            let id = own.as_ref().map_or_else(|| self.names.zone(zone), AnyHandle::id);
            let resource_group = name_of(&self.names.zone_group(zone)).to_owned();
            zones.push(CloudZone { key, zone, id, resource_group });
            made.extend(own.map(|own| (key, own)));
        }
        delegate_zones::<Azure>(&mut self.blueprint, answers, &self.addons.parents, &made);
        zones
    }

    pub(super) fn record_owner(&self) -> String {
        let new = self.names.cluster_id.new_record_owner(&self.facts.subscription);
        self.addons.record_owner(self.answers, new)
    }

    /// Returns the zone, if keelup creates it.
    fn zone(&mut self, key: &str, zone: &Zone, network: &Network) -> Option<AnyHandle> {
        let (address, id, body) =
            (addresses::zone(key), self.names.zone(zone), json!({ "location": "global" }));
        match (zone.create, zone.private) {
            (true, false) => Some(self.add::<PublicZone>(&address, id, body).handle().any()),
            (true, true) => {
                let zone = self.add::<PrivateZone>(&address, id.clone(), body).handle();
                self.link(&address, &id, network).inside(&zone);
                Some(zone.any())
            }
            (false, true) if !self.facts.linked_zones.iter().any(|it| it == key) => {
                self.link(&address, &id, network);
                None
            }
            (false, _) => None,
        }
    }

    /// Links a private zone to the virtual network, so that it resolves there.
    pub(super) fn link(
        &mut self,
        zone_address: &str,
        zone: &str,
        network: &Network,
    ) -> NodeBuilder<'_, Arm<ZoneLink>> {
        let properties =
            json!({ "virtualNetwork": { "id": network.vnet }, "registrationEnabled": false });
        let id = format!("{zone}/virtualNetworkLinks/{}", self.names.regional("link"));
        self.add(
            &format!("{zone_address}.link"),
            id,
            json!({ "location": "global", "properties": properties }),
        )
    }
}
