//! The addresses and the Azure ids of a cluster's resources, which follow from the answers alone.

use super::cluster_id;
use crate::answers::{Aks, Answers, Postgres, Secret, Zone};
use crate::providers::azure::types::{
    KeyVault, PrivateZone, PublicIp, PublicZone, Registry, RouteTable, Server, Vnet,
};
use crate::providers::azure::{ClusterId, ResourceType, name_of};
use crate::providers::secret_refs::SecretRef;
pub use crate::targets::addresses::{CREATOR_ROLE, pool as pool_address};

pub const GROUP: &str = "group";
pub const EGRESS_IP: &str = "network.egress-ip";
pub const ROUTES: &str = "network.routes";
pub const REGISTRY: &str = "registry";
pub const VOLUME: &str = "netapp.volume";

pub fn server_address(key: &str) -> String {
    format!("postgres.{key}")
}

pub fn vault_address(key: &str) -> String {
    format!("postgres.{key}.vault")
}

pub fn password_answer(server_address: &str) -> String {
    format!("target.aks.{server_address}.password")
}

/// Each version of a generated password is saved in a file of its own.
pub fn password(key: &str, server: &Postgres) -> SecretRef {
    let mut answer = password_answer(&server_address(key));
    if server.password == Secret::Generate && server.password_version > 1 {
        answer += &format!(".{}", server.password_version);
    }
    SecretRef { answer, from: server.password.clone() }
}

pub struct Names<'a> {
    pub cluster_id: ClusterId,
    aks: &'a Aks,
    subscription: &'a str,
}

impl<'a> Names<'a> {
    pub fn new(answers: &Answers, aks: &'a Aks, subscription: &'a str) -> Self {
        Self { cluster_id: cluster_id(answers, aks), aks, subscription }
    }

    pub fn group_named(&self, name: &str) -> String {
        format!("/subscriptions/{}/resourceGroups/{name}", self.subscription)
    }

    /// Includes the region, since a resource group's name is unique across the subscription.
    pub fn regional(&self, ending: &str) -> String {
        format!("{}-{}-{ending}", self.cluster_id.name, self.cluster_id.location)
    }

    pub fn group(&self) -> String {
        self.group_named(&self.aks.resource_group.clone().unwrap_or_else(|| self.regional("rg")))
    }

    /// The group that AKS creates for the nodes.
    pub fn node_group(&self) -> String {
        self.group_named(&self.regional("nodes"))
    }

    pub fn network_group(&self) -> String {
        let named = self.aks.network.resource_group.as_ref();
        named.map_or_else(|| self.group(), |name| self.group_named(name))
    }

    /// A new resource in the cluster's resource group. In a shared group, it must not clash with a
    /// cluster of the same name in another region.
    pub fn own<T: ResourceType>(&self, ending: &str) -> String {
        let name = match self.aks.resource_group {
            Some(_) => self.regional(ending),
            None => format!("{}-{ending}", self.cluster_id.name),
        };
        within::<T>(&self.group(), &name)
    }

    pub fn own_in_network<T: ResourceType>(&self, ending: &str) -> String {
        match self.aks.network.resource_group {
            Some(_) => self.existing::<T>(&self.regional(ending)),
            None => self.own::<T>(ending),
        }
    }

    pub fn existing<T: ResourceType>(&self, name: &str) -> String {
        within::<T>(&self.network_group(), name)
    }

    pub fn vnet(&self) -> String {
        let existing = self.aks.network.vnet.as_ref();
        existing
            .map_or_else(|| self.own_in_network::<Vnet>("vnet"), |name| self.existing::<Vnet>(name))
    }

    pub fn egress_ip(&self) -> String {
        self.own_in_network::<PublicIp>("egress")
    }

    pub fn route_table(&self) -> String {
        self.own_in_network::<RouteTable>("routes")
    }

    pub fn zone_group(&self, zone: &Zone) -> String {
        zone.resource_group.as_ref().map_or_else(|| self.group(), |name| self.group_named(name))
    }

    pub fn zone(&self, zone: &Zone) -> String {
        match zone.private {
            true => within::<PrivateZone>(&self.zone_group(zone), &zone.domain),
            false => within::<PublicZone>(&self.zone_group(zone), &zone.domain),
        }
    }

    pub fn registry(&self) -> String {
        let usual =
            || self.cluster_id.name.replace('-', "") + &self.cluster_id.digest(self.subscription);
        let given = self.aks.registry.as_ref().and_then(|it| it.name.clone());
        within::<Registry>(&self.group(), &given.unwrap_or_else(usual))
    }

    pub fn server(&self, key: &str, server: &Postgres) -> String {
        let usual = || {
            format!("{}-{key}-{}", self.cluster_id.name, self.cluster_id.digest(self.subscription))
        };
        within::<Server>(&self.group(), &server.name.clone().unwrap_or_else(usual))
    }

    /// Globally unique, within 24 characters. A deleted vault can be recovered only in its own
    /// resource group, so the name depends on the group.
    pub fn vault(&self, key: &str) -> String {
        let stem: String = self.cluster_id.name.replace('-', "").chars().take(7).collect();
        let [of_group, of_server] = [self.group().to_lowercase(), server_address(key)]
            .map(|it| self.cluster_id.digest(&it));
        within::<KeyVault>(&self.group(), &format!("{stem}-{of_group}{of_server}"))
    }

    /// The address of a workload's role assignment. It follows from the answers alone, and not
    /// from their order or letter case.
    pub fn workload_role(&self, group: &str, role: &str, scope: &str) -> String {
        let (role, scope) = (role.to_lowercase(), scope.to_lowercase());
        let words = name_of(&role).split(|c: char| !c.is_ascii_alphanumeric());
        let words = words.filter(|it| !it.is_empty());
        let digest = self.cluster_id.digest(&format!("{role} {scope}"));
        format!("{group}.role.{}", Vec::from_iter(words.chain([digest.as_str()])).join("-"))
    }

    /// The id of a child of `parent` that cannot be tagged. `key` is part of its address.
    pub fn marked(&self, parent: &str, collection: &str, key: &str) -> String {
        format!("{parent}/{collection}/{}", self.cluster_id.owned_name(&key.replace('.', "_")))
    }
}

pub fn within<T: ResourceType>(group: &str, name: &str) -> String {
    format!("{group}/providers/{}/{name}", T::API.path)
}
