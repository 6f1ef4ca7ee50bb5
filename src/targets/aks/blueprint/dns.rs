//! The zones, and the identities with which external-dns and the issuer write to them.

use std::collections::BTreeMap;

use serde_json::json;

use super::Drawing;
use super::cluster::ControlPlane;
use super::network::Network;
use crate::addons::external_dns::{self, Controller};
use crate::addons::tls::{Prover, WORKLOAD_IDENTITY_LABEL};
use crate::answers::{AzureSolver, ExternalDns, Solver, Zone};
use crate::engine::{Handle, Placed};
use crate::providers::azure::types::{
    FederatedCredential, Identity, PrivateZone, PublicZone, ZoneLink,
};
use crate::providers::azure::{Arm, Azure, RECORD_OWNER_TAG, Role, name_of};
use crate::targets::addresses;
use crate::targets::workloads::{DnsController, IssuerAccess, Provisions, Step, delegate_zones};

const IDENTITY: &str = "dns.identity";

struct DrawnZone<'a> {
    key: &'a str,
    zone: &'a Zone,
    /// Or a reference to it.
    id: String,
}

/// An identity for pods, and the cluster whose tokens it takes.
struct PodIdentity {
    id: String,
    handle: Handle<Arm<Identity>>,
    issuer: String,
}

impl<'a> Drawing<'a> {
    pub(super) fn dns(
        &mut self,
        network: &Network,
        control_plane: &ControlPlane,
    ) -> Provisions<'a> {
        let (answers, mut zones, mut made) = (self.answers, Vec::new(), BTreeMap::new());
        for (key, zone) in answers.cloud_zones() {
            let own = self.zone(key, zone, network);
            zones.push(DrawnZone {
                key,
                zone,
                id: own.as_ref().map_or_else(|| self.names.zone(zone), Step::id),
            });
            made.extend(own.map(|own| (key, own)));
        }
        delegate_zones::<Azure>(&mut self.blueprint, answers, self.addons, &made);
        let dns =
            answers.cloud_dns_controller().map(|it| self.controllers(it, &zones, control_plane));
        Provisions {
            record_owner: self.record_owner(),
            dns: dns.unwrap_or_default(),
            issuer: answers.has_cloud_issuer().then(|| self.issuer_access(&zones, control_plane)),
            way_out: Vec::new(),
        }
    }

    pub(super) fn record_owner(&self) -> String {
        let new = self.names.tenant.new_record_owner(&self.facts.subscription);
        self.addons.record_owner(self.answers, new)
    }

    /// One controller can serve public zones or private ones, but not both.
    fn controllers(
        &mut self,
        settings: &ExternalDns,
        zones: &[DrawnZone<'a>],
        control_plane: &ControlPlane,
    ) -> Vec<DnsController<'a>> {
        let identity = self.pod_identity(IDENTITY, "external-dns", control_plane);
        let (mut controllers, mut readable) = (Vec::new(), Vec::new());
        for (is_private, group, ending, role) in [
            (false, addresses::DNS, "", Role::DnsZoneContributor),
            (true, "dns.private", "-private", Role::PrivateDnsZoneContributor),
        ] {
            let is_served =
                |it: &&DrawnZone<'_>| it.zone.private == is_private && settings.serves(is_private);
            let served: Vec<_> = zones.iter().filter(is_served).collect();
            let Some(first) = served.first() else { continue };
            let mut needs = Vec::new();
            for DrawnZone { key, id, .. } in &served {
                needs.push(self.allow(
                    &format!("{}.role", addresses::zone(key)),
                    &identity,
                    role,
                    id,
                ));
            }
            // It finds its zones by listing their group.
            let zone_group = self.names.zone_group(first.zone);
            if !readable.contains(&zone_group) {
                needs.push(self.allow(
                    &format!("{group}.reader"),
                    &identity,
                    Role::Reader,
                    &zone_group,
                ));
                readable.push(zone_group.clone());
            }
            let name = format!("{}{ending}", settings.name);
            needs.push(self.trust(
                &format!("external-dns{ending}"),
                &identity,
                &settings.namespace,
                &name,
            ));
            let zones = served.iter().map(|it| it.zone).collect();
            let identity = self.dns_identity(&zone_group, &identity.handle.output("client"));
            controllers.push(DnsController {
                group,
                controller: Controller::new(name, zones, identity),
                needs,
            });
        }
        controllers
    }

    fn issuer_access(
        &mut self,
        zones: &[DrawnZone<'a>],
        control_plane: &ControlPlane,
    ) -> IssuerAccess<'a> {
        let identity = self.pod_identity("tls.identity", "cert-manager", control_plane);
        let controller = self.addons.installation();
        let mut needs =
            vec![self.trust("cert-manager", &identity, &controller.namespace, &controller.account)];
        let mut provers = Vec::new();
        for DrawnZone { key, zone, id } in zones.iter().filter(|it| !it.zone.private) {
            needs.push(self.allow(
                &format!("tls.zones.{key}.role"),
                &identity,
                Role::DnsZoneContributor,
                id,
            ));
            let solver = Solver::Azure(AzureSolver {
                subscription: self.facts.subscription.clone(),
                resource_group: name_of(&self.names.zone_group(zone)).to_owned(),
                client_id: identity.handle.output("client"),
                client_secret: None,
                tenant: None,
                cloud: self.aks.cloud,
            });
            provers.push(Prover { zone, zone_id: None, solver });
        }
        IssuerAccess { provers, needs }
    }

    fn pod_identity(
        &mut self,
        address: &str,
        name: &str,
        control_plane: &ControlPlane,
    ) -> PodIdentity {
        let id = self.names.own::<Identity>(name);
        // It outlasts the cluster's records, and so can tell a teardown whose they are.
        let tags = (address == IDENTITY).then(|| json!({ RECORD_OWNER_TAG: self.record_owner() }));
        let handle = self.add::<Identity>(address, id.clone(), json!({ "tags": tags })).handle();
        PodIdentity { id, handle, issuer: control_plane.cluster.output("issuer") }
    }

    fn allow(&mut self, address: &str, identity: &PodIdentity, role: Role, scope: &str) -> Step {
        let (principal, own_group) = (identity.handle.output("principal"), self.group.clone());
        let grant = self.grant(address, &principal, role, scope);
        grant.inside(&identity.handle).after(&own_group).handle().any()
    }

    /// Lets a service account act as `identity`.
    fn trust(&mut self, key: &str, identity: &PodIdentity, namespace: &str, account: &str) -> Step {
        let trust = json!({
            "issuer": identity.issuer,
            "subject": format!("system:serviceaccount:{namespace}:{account}"),
            "audiences": ["api://AzureADTokenExchange"],
        });
        let id = self.names.marked(&identity.id, "federatedIdentityCredentials", key);
        let placed = self.add_plain::<FederatedCredential>(&format!("dns.trust.{key}"), id, trust);
        placed.inside(&identity.handle).handle().any()
    }

    /// Returns the zone, if keelup makes it.
    fn zone(&mut self, key: &str, zone: &Zone, network: &Network) -> Option<Step> {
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

    /// Makes a private zone answer inside the network.
    pub(super) fn link(
        &mut self,
        zone_address: &str,
        zone: &str,
        network: &Network,
    ) -> Placed<'_, Arm<ZoneLink>> {
        let properties =
            json!({ "virtualNetwork": { "id": network.vnet }, "registrationEnabled": false });
        let id = format!("{zone}/virtualNetworkLinks/{}", self.names.regional("link"));
        self.add(
            &format!("{zone_address}.link"),
            id,
            json!({ "location": "global", "properties": properties }),
        )
    }

    fn dns_identity(&self, zone_group: &str, client: &str) -> external_dns::Identity {
        let config = json!({
            "cloud": self.aks.cloud.sdk_name(),
            "tenantId": self.facts.directory,
            "subscriptionId": self.facts.subscription,
            "resourceGroup": name_of(zone_group),
            "useWorkloadIdentityExtension": true,
        });
        let client_id = ("azure.workload.identity/client-id".to_owned(), client.to_owned());
        external_dns::Identity {
            account_annotations: [client_id].into(),
            pod_labels: [(WORKLOAD_IDENTITY_LABEL.to_owned(), "true".to_owned())].into(),
            azure_config: Some(config.to_string()),
            description: Some(format!("workload-identity {client}")),
            ..Default::default()
        }
    }
}
