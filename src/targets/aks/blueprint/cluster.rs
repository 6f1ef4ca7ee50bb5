//! The cluster, its identity and its node pools.

use std::net::Ipv4Addr;

use indexmap::IndexSet;
use serde_json::{Value, json};

use super::Builder;
use super::network::Network;
use crate::addons::ZoneHistory;
use crate::addons::ingress::history;
use crate::answers::{
    AksPool, AksTier, EgressKind, MAX_TAGS_WITH_ZONE, NetworkPlugin, NetworkPolicy,
};
use crate::engine::Handle;
use crate::providers::azure::types::{Cluster, Identity, PlacementGroup, Pool, Window, Workspace};
use crate::providers::azure::{
    Arm, CLUSTER_ADDRESS, RECORD_OWNER_TAG, Role, RoleAssignment, is_under, name_of,
};
use crate::providers::secret_refs::SecretRef;
use crate::targets::aks::facts::COMPUTE;
use crate::targets::aks::names::{CREATOR_ROLE, pool_address};
use crate::targets::aks::patching::{PlannedWindow, WINDOW_TAG};
use crate::targets::aks::versions::{WaitNote, wait_tag};

/// AKS puts this label, and a taint like it, on every Spot pool.
const SPOT_LABEL: &str = "kubernetes.azure.com/scalesetpriority";
/// As a Spot maximum price, this means the on-demand price.
const REGULAR_PRICE: f64 = -1.0;

pub(super) struct ControlPlane {
    pub id: String,
    pub cluster: Handle<Arm<Cluster>>,
    pub system_pool: Handle<Arm<Pool>>,
    pub creator_role: Option<Handle<RoleAssignment>>,
}

impl Builder<'_> {
    pub(super) fn control_plane(
        &mut self,
        network: &Network,
        workspace: Option<&Handle<Arm<Workspace>>>,
    ) -> ControlPlane {
        let aks = self.aks;
        let (identity, principal, own) = self.cluster_identity();
        let grants = self.cluster_roles(&principal, own.as_ref(), network);
        let id = self.names.own::<Cluster>("aks");
        let tier = match aks.tier {
            AksTier::Free => "Free",
            AksTier::Standard => "Standard",
            AksTier::Premium => "Premium",
        };
        let mut body = json!({
            "sku": { "name": "Base", "tier": tier },
            "properties": self.cluster_properties(name_of(&id), network, workspace),
        });
        // AKS copies the tags to a private cluster's DNS zone, which has a lower tag limit.
        let room = match aks.endpoint.private {
            true => MAX_TAGS_WITH_ZONE.saturating_sub(self.answers.tags.len()),
            false => usize::MAX,
        };
        let notes = [
            (RECORD_OWNER_TAG, self.record_owner()),
            (history::AZURE_TAG, self.addons.ingress_history.tag()),
        ];
        // One place stays free for deletion protection.
        let zones = self.addons.zone_history.tag().filter(|_| room > notes.len() + 1);
        let zones = zones.map(|it| (ZoneHistory::AZURE_TAG, it));
        body["tags"] = Value::from_iter(notes.into_iter().take(room).chain(zones));
        match &self.facts.versions.wait_note {
            WaitNote::Kept => {}
            WaitNote::Written(version) => body["tags"][wait_tag()] = version.to_string().into(),
            WaitNote::Removed => body["tags"][wait_tag()] = Value::Null,
        }
        if let Some(identity) = identity {
            body["identity"] =
                json!({ "type": "UserAssigned", "userAssignedIdentities": { identity: {} } });
        }

        let mut pools = aks.pools();
        let (system_name, system) = pools.remove(0);
        let mut first = self.pool_properties(system_name, &system, network);
        (first["name"], first["count"]) = (system_name.into(), system.min.into());
        let mut cluster = self
            .tagged::<Cluster>(CLUSTER_ADDRESS, id.clone(), body)
            .created_with(json!({ "properties": { "agentPoolProfiles": [first] } }));
        if let Some(principal) = &aks.cluster_identity.service_principal {
            let answer = "target.aks.cluster_identity.service_principal.secret".to_owned();
            let secret = SecretRef { answer, from: principal.secret.clone() };
            cluster = cluster.with_secret("properties.servicePrincipalProfile.secret", secret);
        }
        let compute = self.provider(COMPUTE);
        let insights = workspace.map(|_| {
            ["Microsoft.Insights", "Microsoft.OperationsManagement"].map(|it| self.provider(it))
        });
        let cluster =
            self.place(CLUSTER_ADDRESS, cluster).after(&grants).after(&network.default_route);
        let cluster = cluster
            .after(&network.rules)
            .after([&compute])
            .after(insights.iter().flatten())
            .handle();
        self.placed.push((self.names.node_group(), cluster.any()));
        self.windows(&id, &cluster);

        let system_pool = self.pool(system_name, &system, (&id, &cluster), network, None);
        let placement = (aks.nodes.proximity_placement && !pools.is_empty()).then(|| {
            let body = json!({ "properties": { "proximityPlacementGroupType": "Standard" } });
            self.add::<PlacementGroup>(
                "placement",
                self.names.own::<PlacementGroup>("placement"),
                body,
            )
            .handle()
        });
        let placement = placement.map(|group| group.id());
        for (name, pool) in &pools {
            self.pool(name, pool, (&id, &cluster), network, placement.as_ref());
        }
        let creator_role = self.creator_role(&id, &cluster);
        ControlPlane { id, cluster, system_pool, creator_role }
    }

    fn windows(&mut self, cluster_id: &str, cluster: &Handle<Arm<Cluster>>) {
        let facts = self.facts;
        for PlannedWindow { name, address, settings } in &facts.patching.windows {
            let id = format!("{cluster_id}/maintenanceConfigurations/{name}");
            let properties = json!({ "maintenanceWindow": settings });
            self.add_plain::<Window>(address, id, properties).inside(cluster);
        }
    }

    /// Returns the managed identity's id (if any), the object id that gets the roles, and the
    /// identity's handle if keelup creates it.
    fn cluster_identity(&mut self) -> (Option<String>, String, Option<Handle<Arm<Identity>>>) {
        let settings = &self.aks.cluster_identity;
        if let Some(name) = &settings.existing {
            return (
                Some(self.names.existing::<Identity>(name)),
                self.facts.identity_principal.clone(),
                None,
            );
        }
        if let Some(principal) = &settings.service_principal {
            return (None, principal.object_id.clone(), None);
        }
        let identity = self
            .add::<Identity>("identity", self.names.own::<Identity>("identity"), json!({}))
            .handle();
        (Some(identity.id()), identity.output("principal"), Some(identity))
    }

    /// Without these roles a LoadBalancer Service never gets an address, and no error says why.
    fn cluster_roles(
        &mut self,
        principal: &str,
        identity: Option<&Handle<Arm<Identity>>>,
        network: &Network,
    ) -> Vec<Handle<RoleAssignment>> {
        let zone = self.aks.endpoint.private_dns_zone.as_deref();
        let rights = [
            ("subnet", Role::NetworkContributor, Some(network.subnet("nodes"))),
            ("egress-ip", Role::NetworkContributor, network.outbound_ip.as_deref()),
            (
                "nat",
                Role::NetworkContributor,
                network
                    .nat_gateway
                    .as_deref()
                    .filter(|_| self.aks.network.egress.via == EgressKind::NatGateway),
            ),
            // A route table that kubenet attached later already belongs to the cluster.
            (
                "routes",
                Role::NetworkContributor,
                network.route_table.as_deref().filter(|id| !self.is_in_node_group(id)),
            ),
            // AKS links the zone to the network.
            ("vnet", Role::NetworkContributor, zone.map(|_| network.vnet.as_str())),
            ("api-zone", Role::PrivateDnsZoneContributor, zone),
            ("disk-key", Role::Reader, self.aks.nodes.disk_encryption_set.as_deref()),
        ];
        let granted = rights.into_iter().filter_map(|(name, role, scope)| {
            let grant = self.grant(&format!("identity.role.{name}"), principal, role, scope?);
            Some(
                match identity {
                    Some(identity) => grant.inside(identity),
                    None => grant,
                }
                .handle(),
            )
        });
        granted.collect()
    }

    fn is_in_node_group(&self, id: &str) -> bool {
        is_under(id, &self.names.node_group())
    }

    fn cluster_properties(
        &self,
        name: &str,
        network: &Network,
        workspace: Option<&Handle<Arm<Workspace>>>,
    ) -> Value {
        let (aks, entra) = (self.aks, self.answers.identity.entra().map(|(_, entra)| entra));
        let plan =
            if aks.tier == AksTier::Premium { "AKSLongTermSupport" } else { "KubernetesOfficial" };
        let patching = &self.facts.patching;
        let mut properties = json!({
            // AKS's default name can exceed the limit of 80 characters.
            "nodeResourceGroup": self.names.regional("nodes"),
            "supportPlan": plan,
            "enableRBAC": true,
            "networkProfile": self.network_profile(network),
            "apiServerAccessProfile": self.api_access(network),
            "autoUpgradeProfile": {
                "upgradeChannel": patching.channel,
                "nodeOSUpgradeChannel": patching.node_os_channel,
            },
            "aadProfile": entra.map(|entra| json!({
                "managed": true,
                "tenantID": entra.tenant.as_ref().unwrap_or(&self.facts.tenant),
                "adminGroupObjectIDs": entra.admin_groups,
                "enableAzureRBAC": entra.azure_rbac,
            })),
            "disableLocalAccounts": entra.is_some_and(|entra| !entra.local_accounts),
            "oidcIssuerProfile": { "enabled": true },
            "securityProfile": { "workloadIdentity": { "enabled": true } },
            "diskEncryptionSetID": aks.nodes.disk_encryption_set,
            "addonProfiles": { "omsagent": { "enabled": workspace.is_some() } },
        });
        let has_own_zone = aks.endpoint.private_dns_zone.is_some();
        properties[if has_own_zone { "fqdnSubdomain" } else { "dnsPrefix" }] = name.into();
        if let Some(version) = &self.facts.versions.control_plane {
            properties["kubernetesVersion"] = version.to_string().into();
        }
        if let Some(key) = &aks.nodes.ssh_public_key {
            properties["linuxProfile"] = json!({ "adminUsername": aks.nodes.admin_user, "ssh": { "publicKeys": [{ "keyData": key }] } });
        }
        if let Some(principal) = &aks.cluster_identity.service_principal {
            properties["servicePrincipalProfile"] = json!({ "clientId": principal.client_id });
        }
        if let Some(workspace) = workspace {
            let config =
                json!({ "logAnalyticsWorkspaceResourceID": workspace.id(), "useAADAuth": "true" });
            properties["addonProfiles"]["omsagent"]["config"] = config;
        }
        properties
    }

    fn network_profile(&self, network: &Network) -> Value {
        let settings = &self.aks.network;
        let tenth =
            Ipv4Addr::from_bits(settings.service_cidr.network().to_bits().saturating_add(10));
        let mut profile = json!({
            "networkPlugin": if settings.plugin == NetworkPlugin::Kubenet { "kubenet" } else { "azure" },
            "networkPluginMode": (settings.plugin == NetworkPlugin::Overlay).then_some("overlay"),
            "networkPolicy": settings.policy,
            "networkDataplane": if settings.policy == NetworkPolicy::Cilium { "cilium" } else { "azure" },
            "serviceCidr": settings.service_cidr,
            "dnsServiceIP": settings.dns_service_ip.unwrap_or(tenth),
            "loadBalancerSku": "standard",
            "outboundType": match settings.egress.via {
                EgressKind::LoadBalancer => "loadBalancer",
                EgressKind::NatGateway => "userAssignedNATGateway",
                EgressKind::UserRoutes => "userDefinedRouting",
            },
        });
        if settings.plugin != NetworkPlugin::Azure {
            profile["podCidr"] = json!(settings.pod_cidr);
        }
        if let (NetworkPlugin::Kubenet, Some(fields)) = (settings.plugin, profile.as_object_mut()) {
            fields.shift_remove("networkDataplane");
        }
        if let Some(id) = &network.outbound_ip {
            profile["loadBalancerProfile"] =
                json!({ "outboundIPs": { "publicIPs": [{ "id": id }] } });
        }
        profile
    }

    fn api_access(&self, network: &Network) -> Value {
        let (endpoint, has_run_command) = (&self.aks.endpoint, self.facts.patching.has_run_command);
        if endpoint.private {
            return json!({
                "enablePrivateCluster": true,
                "enablePrivateClusterPublicFQDN": false,
                "privateDNSZone": endpoint.private_dns_zone.as_deref().unwrap_or("system"),
                "disableRunCommand": !has_run_command,
            });
        }
        let mut ranges: IndexSet<String> =
            endpoint.authorized_ranges().iter().map(ToString::to_string).collect();
        // AKS allows its own load balancer's address automatically.
        if !ranges.is_empty() && self.aks.network.egress.via != EgressKind::LoadBalancer {
            ranges.extend(network.egress_addresses.iter().map(|address| format!("{address}/32")));
        }
        json!({
            "enablePrivateCluster": false,
            "authorizedIPRanges": ranges,
            "disableRunCommand": !has_run_command,
        })
    }

    fn pool_properties(&self, name: &str, pool: &AksPool, network: &Network) -> Value {
        let (aks, facts, scales) = (self.aks, self.facts, pool.min != pool.max);
        let is_system = name == aks.system_pool.name;
        let (mut labels, mut taints) =
            (pool.labels.clone(), IndexSet::<String>::from_iter(pool.taints.clone()));
        if pool.spot {
            labels.insert(SPOT_LABEL.to_owned(), "spot".to_owned());
            taints.insert(format!("{SPOT_LABEL}=spot:NoSchedule"));
        }
        let mut properties = json!({
            "mode": if is_system { "System" } else { "User" },
            "type": "VirtualMachineScaleSets",
            "osType": "Linux",
            "vmSize": pool.vm_size,
            "osDiskSizeGB": pool.disk_gib,
            "maxPods": pool.max_pods,
            "availabilityZones": pool.zones,
            "vnetSubnetID": network.subnet("nodes"),
            "enableAutoScaling": scales,
            "minCount": scales.then_some(pool.min),
            "maxCount": scales.then_some(pool.max),
            "enableFIPS": aks.nodes.fips,
            "enableEncryptionAtHost": aks.nodes.host_encryption,
            "enableNodePublicIP": pool.public_ips,
            "scaleSetPriority": pool.spot.then_some("Spot"),
            "nodeLabels": labels,
            "nodeTaints": taints,
            "tags": self.names.cluster_id.tags(&pool_address(name), &self.answers.tags),
        });
        if pool.spot {
            properties["spotMaxPrice"] = pool.max_price().unwrap_or(REGULAR_PRICE).into();
        }
        if !scales {
            properties["count"] = pool.min.into();
        }
        if let Some(surge) = pool.surge() {
            properties["upgradeSettings"] = json!({ "maxSurge": surge });
        }
        if let Some(version) = facts.versions.pools.get(name) {
            properties["orchestratorVersion"] = version.to_string().into();
        }
        if let Some(image) = facts.versions.images.get(name) {
            properties["nodeImageVersion"] = image.as_str().into();
        }
        if let Some(note) = facts.patching.window_note.filter(|_| is_system) {
            properties["tags"][WINDOW_TAG] = note.into();
        }
        properties
    }

    fn pool(
        &mut self,
        name: &str,
        pool: &AksPool,
        (cluster_id, cluster): (&str, &Handle<Arm<Cluster>>),
        network: &Network,
        placement: Option<&String>,
    ) -> Handle<Arm<Pool>> {
        let mut properties = self.pool_properties(name, pool, network);
        properties["proximityPlacementGroupID"] = json!(placement);
        let resource = Arm::new(
            format!("{cluster_id}/agentPools/{name}"),
            json!({ "properties": properties }),
        )
        .created_with(json!({ "properties": { "count": pool.min } }));
        self.place(&pool_address(name), resource).inside(cluster).handle()
    }

    /// The subscription's Owner role grants no permissions inside a cluster.
    fn creator_role(
        &mut self,
        id: &str,
        cluster: &Handle<Arm<Cluster>>,
    ) -> Option<Handle<RoleAssignment>> {
        self.answers.identity.entra().filter(|(_, entra)| entra.azure_rbac)?;
        let (principal, principal_type) = self.facts.creator.clone()?;
        let (scope, role, address) =
            (id.to_owned(), Role::KubernetesClusterAdmin, CREATOR_ROLE.to_owned());
        let assignment = RoleAssignment { scope, role, principal, principal_type, address };
        // It takes minutes to propagate, so assign it while the cluster is being created.
        Some(self.blueprint.add(CREATOR_ROLE, assignment).inside_unready(cluster).handle())
    }
}
