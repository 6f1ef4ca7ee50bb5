//! The registry, the PostgreSQL servers and the NetApp volume.

use std::collections::BTreeMap;

use indexmap::IndexSet;
use ipnet::Ipv4Net;
use serde_json::{Value, json};

use super::cluster::ControlPlane;
use super::network::Network;
use super::{Builder, switch};
use crate::answers::{HighAvailability, NfsVersion, Postgres, RegistryTier, Secret};
use crate::engine::Handle;
use crate::providers::azure::passwords::{PasswordVersion, VAULT_TAG, VERSION_TAG};
use crate::providers::azure::types::{
    EGRESS_KEY, EgressRule, FirewallRule, KeyVault, NetappAccount, NetappPool, NetappVolume,
    PrivateZone, Registry, Replica, Server,
};
use crate::providers::azure::{
    Arm, Cloud, DATABASES_TAG, Database, FIRST_PARAMETERS_TAG, Parameters, Role, RoleAssignment,
    VaultReader, name_of,
};
use crate::targets::aks::names::{self, REGISTRY, VOLUME, server_address, vault_address, within};

const TIB: u64 = 1 << 40;
/// Azure's minimum soft-delete retention for a key vault.
const RECOVERY_DAYS: u8 = 7;

impl Builder<'_> {
    pub(super) fn registry(&mut self, network: &Network, control_plane: &ControlPlane) {
        let Some(settings) = &self.aks.registry else { return };
        let mut properties = json!({
            "adminUserEnabled": settings.admin_user,
            // In the newer mode AcrPull grants nothing.
            "roleAssignmentMode": "LegacyRegistryPermissions",
        });
        if settings.sku == RegistryTier::Premium {
            // Azure lists a single address without its /32.
            let given = settings.allowed_cidrs.iter().map(|it| it.to_string().replace("/32", ""));
            let mut ranges: IndexSet<String> = given.collect();
            if !ranges.is_empty() {
                ranges.extend(network.egress_addresses.iter().cloned());
            }
            properties["networkRuleSet"] = json!({
                "defaultAction": if ranges.is_empty() { "Allow" } else { "Deny" },
                "ipRules": ranges.iter().map(|it| json!({ "action": "Allow", "value": it })).collect::<Value>(),
            });
        }
        let (id, body) = (
            self.names.registry(),
            json!({ "sku": { "name": settings.sku }, "properties": properties }),
        );
        let registry = self.add::<Registry>(REGISTRY, id.clone(), body).handle();
        for region in &settings.replicas {
            let (address, id) =
                (format!("registry.replica.{region}"), format!("{id}/replications/{region}"));
            self.add::<Replica>(&address, id, json!({ "location": region })).inside(&registry);
        }
        let puller = match &self.aks.cluster_identity.service_principal {
            Some(principal) => principal.object_id.clone(),
            None => control_plane.cluster.output("kubelet"),
        };
        self.grant("registry.pull", &puller, Role::AcrPull, &registry.id())
            .inside(&control_plane.cluster);
    }

    pub(super) fn servers(&mut self, network: &Network) {
        for (key, settings) in &self.aks.postgres {
            let id = self.names.server(key, settings);
            let mut values: BTreeMap<String, String> =
                settings.parameters.clone().into_iter().collect();
            let tls = if settings.require_tls { "on" } else { "off" };
            values.insert("require_secure_transport".to_owned(), tls.to_owned());
            let server = self.server(key, settings, network, &Parameters::digest(&values));
            let parameters = Parameters { server: server.id(), values };
            self.blueprint.add(format!("postgres.{key}.parameters"), parameters).inside(&server);
            for name in &settings.databases {
                let address = Database::address(&server_address(key), name);
                self.blueprint.add(address, Database::new(&id, name)).inside(&server);
            }
            if settings.private {
                continue;
            }
            let rule = |first: String, last: String| json!({ "startIpAddress": first, "endIpAddress": last });
            for range in settings.allowed_cidrs.iter().collect::<IndexSet<&Ipv4Net>>() {
                let key = format!("{key}.allow.{}", range.to_string().replace(['.', '/'], "-"));
                let properties = rule(range.network().to_string(), range.broadcast().to_string());
                let id = self.names.marked(&id, "firewallRules", &key);
                self.add_plain::<FirewallRule>(&server_address(&key), id, properties)
                    .inside(&server);
            }
            for (index, address) in network.egress_addresses.iter().enumerate() {
                let key = format!("{key}.{EGRESS_KEY}.{}", index + 1);
                let id = self.names.marked(&id, "firewallRules", &key);
                self.add_plain::<EgressRule>(
                    &server_address(&key),
                    id,
                    rule(address.clone(), address.clone()),
                )
                .inside(&server);
            }
        }
    }

    fn server(
        &mut self,
        key: &str,
        settings: &Postgres,
        network: &Network,
        parameters: &str,
    ) -> Handle<Arm<Server>> {
        let address = server_address(key);
        let zone = settings.private.then(|| {
            let domain = format!(
                "{}.private.{}",
                self.names.regional(key),
                Cloud::of(self.aks.cloud).postgres_domain
            );
            let (address, id) =
                (format!("{address}.zone"), within::<PrivateZone>(&self.names.group(), &domain));
            let zone = self
                .add::<PrivateZone>(&address, id.clone(), json!({ "location": "global" }))
                .handle();
            let link = self.link(&address, &id, network).inside(&zone).handle();
            (zone, link)
        });
        let (tier, size) = settings.sku.split_once('_').unwrap_or_default();
        let tier = match tier {
            "B" => "Burstable",
            "MO" => "MemoryOptimized",
            _ => "GeneralPurpose",
        };
        let is_generated = settings.password == Secret::Generate;
        let version = PasswordVersion { is_generated, number: settings.password_version };
        let vault = is_generated.then(|| self.vault(key));
        let mut body = json!({
            "sku": { "name": size, "tier": tier },
            "properties": {
                "version": settings.version.to_string(),
                "administratorLogin": settings.login,
                "storage": { "storageSizeGB": settings.storage_gib },
                "backup": {
                    "backupRetentionDays": settings.backup_days,
                    "geoRedundantBackup": switch(settings.geo_redundant_backup),
                },
                "network": {
                    "publicNetworkAccess": switch(!settings.private),
                    "delegatedSubnetResourceId": settings.private.then(|| network.subnet("postgres")),
                    "privateDnsZoneArmResourceId": zone.as_ref().map(|(zone, _)| zone.id()),
                },
            },
            "tags": { VERSION_TAG: version.text() },
        });
        if is_generated && !self.facts.unknown_passwords.iter().any(|it| it == key) {
            body["tags"][VAULT_TAG] = name_of(&self.names.vault(key)).into();
        }
        if let Some(note) = self.facts.database_notes.get(key).filter(|it| !it.is_empty()) {
            body["tags"][DATABASES_TAG] = note.as_str().into();
        }
        if let Some(standby) = settings.high_availability {
            let mode = match standby {
                HighAvailability::ZoneRedundant => "ZoneRedundant",
                HighAvailability::SameZone => "SameZone",
                HighAvailability::None => "Disabled",
            };
            body["properties"]["highAvailability"] = json!({ "mode": mode });
        }
        let server = self.tagged::<Server>(&address, self.names.server(key, settings), body);
        let mut first_tags = server.body()["tags"].take();
        first_tags[FIRST_PARAMETERS_TAG] = parameters.into();
        let server = (server.created_with(json!({ "tags": first_tags })))
            .with_secret("properties.administratorLoginPassword", names::password(key, settings))
            .with_vault(vault.map(|it| it.id()));
        self.place(&address, server).after(zone.iter().map(|(_, link)| link)).handle()
    }

    /// One vault per server, so that a role on it exposes no other password, and it can be deleted
    /// with its server.
    fn vault(&mut self, key: &str) -> Handle<Arm<KeyVault>> {
        let (address, body) =
            (vault_address(key), json!({ "properties": { "enableRbacAuthorization": true } }));
        let first = json!({ "properties": {
            "tenantId": self.facts.tenant,
            "sku": { "family": "A", "name": "standard" },
            "accessPolicies": [],
            "softDeleteRetentionInDays": RECOVERY_DAYS,
        }});
        let vault = self.tagged(&address, self.names.vault(key), body).created_with(first);
        let vault = self.place(&address, vault).handle();
        // The subscription's Owner role cannot read secrets.
        let reader = self.facts.vault_readers.get(key).or(self.facts.caller.as_ref());
        if let Some((principal, principal_type)) = reader.cloned() {
            let (scope, role) = (vault.id(), Role::KeyVaultSecretsUser);
            let address = format!("{address}.reader");
            let grant = RoleAssignment { scope, role, principal, principal_type, address };
            self.blueprint.add(grant.address.clone(), VaultReader(grant)).inside(&vault);
        }
        vault
    }

    pub(super) fn netapp(&mut self, network: &Network) {
        let Some(settings) = &self.aks.netapp else { return };
        let (id, size) =
            (self.names.own::<NetappAccount>("netapp"), u64::from(settings.size_tib) * TIB);
        let account = self.add::<NetappAccount>("netapp.account", id.clone(), json!({})).handle();
        let id = format!("{id}/capacityPools/pool");
        let body =
            json!({ "properties": { "serviceLevel": settings.service_level, "size": size } });
        let pool =
            self.add::<NetappPool>("netapp.pool", id.clone(), body).inside(&account).handle();

        let plans = self.aks.subnets();
        let own = plans
            .iter()
            .filter(|it| super::delegate_of(it.key).is_none())
            .filter_map(|it| it.range);
        let clients: Vec<String> =
            own.map(|it| it.to_string()).chain(self.facts.client_ranges.clone()).collect();
        let body = json!({ "properties": {
            "creationToken": settings.path.clone().unwrap_or_else(|| format!("{}-export", self.answers.name)),
            "usageThreshold": size,
            "serviceLevel": settings.service_level,
            "subnetId": network.subnet("netapp"),
            "networkFeatures": "Standard",
            "protocolTypes": [settings.protocol],
            "exportPolicy": { "rules": [{
                "ruleIndex": 1,
                "allowedClients": clients.join(","),
                "unixReadWrite": true,
                "unixReadOnly": false,
                "hasRootAccess": true,
                "nfsv3": settings.protocol == NfsVersion::V3,
                "nfsv41": settings.protocol == NfsVersion::V4,
                "cifs": false,
            }]},
        }});
        self.add::<NetappVolume>(VOLUME, format!("{id}/volumes/volume"), body).inside(&pool);
    }
}
