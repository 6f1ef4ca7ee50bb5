//! What differs by resource type: how it is listed, how its owner is recorded and how it is
//! updated.

/// Declares a marker type for `Arm`, with the permissions that follow from its ARM type and the
/// fields that every type has.
macro_rules! resource_type {
    (
        $name:ident, $label:literal, $path:literal $(, also [$($right:literal),*])?,
        { $($info:tt)* }
        $(, fixed [$($fixed:literal),* $(,)?])?
        $(, fields [$($field:expr),* $(,)?])?,
        Api $api:tt
    ) => {
        pub struct $name;

        impl $crate::providers::azure::ResourceType for $name {
            const INFO: $crate::engine::KindInfo = {
                const WRITE: &[&str] = &[concat!($path, "/write") $($(, $right)*)?];
                $crate::engine::KindInfo {
                    syntax: $crate::engine::Syntax::Json,
                    permissions: $crate::engine::Permissions {
                        read: &[concat!($path, "/read")],
                        create: WRITE,
                        update: WRITE,
                        delete: &[concat!($path, "/delete")],
                    },
                    fixed: &["id", "location" $($(, $fixed)*)?],
                    fields: &[
                        Field::harmless("tags"),
                        // These are never compared, and go out only along with something else.
                        Field::derived("at_creation"),
                        Field::derived("secrets"),
                        Field::derived("vault"),
                        $($($field),*)?
                    ],
                    $($info)*
                    ..$crate::engine::KindInfo::quick($label, $crate::providers::azure::ARM)
                }
            };
            const API: Api = Api { path: $path, ..Api $api };
        }
    };
}

mod cluster;
mod data;
mod identity;
mod network;

use futures::future::{BoxFuture, try_join_all};
use serde_json::Value;

use super::client::RESOURCES_VERSION;
use super::shared_lists::SharedList;
use super::{Azure, CLUSTER_ADDRESS, Registration, items, name_of, same, text};
use crate::engine::{Address, Fault, Field, KindInfo, Risk};
pub use cluster::*;
pub use data::*;
pub use identity::*;
pub use network::*;

const MONITOR: &str = "Microsoft.Insights";
pub const EGRESS_KEY: &str = "egress";

pub trait ResourceType: Send + Sync + 'static {
    const INFO: KindInfo;
    const API: Api;
}

/// What would be lost with a resource of a type.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Contents {
    Nothing,
    Data(&'static str),
    /// Azure deletes a network's idle subnets with it.
    Subnets,
    Records,
    /// Azure deletes a cluster's node resource group with it, including the volumes' disks.
    NodeGroup,
    Resources,
    /// AKS also puts a solution beside the workspace that it reports to, and never removes it.
    Logs,
    Secrets,
}

#[derive(Clone, Copy)]
pub struct Api {
    /// The ARM type, such as `Microsoft.Network/virtualNetworks`.
    pub path: &'static str,
    pub version: &'static str,
    pub(super) listed: Listed,
    pub(super) ownership: Ownership,
    pub(super) update: Update,
    pub(super) contents: Contents,
    /// Takes `If-None-Match` and `If-Match`, which close the gap between reading and writing.
    pub(super) is_conditional: bool,
    /// A JSON pointer to its state. None for a type that is always ready.
    pub(super) state: Option<&'static str>,
    /// Names, with pointers to their values.
    pub(super) outputs: &'static [(&'static str, &'static str)],
    /// Dotted paths that a PUT must not send back.
    pub(super) read_only: &'static [&'static str],
    /// Fields that can be set later, but never unset.
    pub(super) one_way: &'static [&'static str],
    pub(super) shared_lists: &'static [SharedList],
    /// Each is given the resource's document.
    pub(super) risk_of_adding: fn(&Value) -> Option<Risk>,
    pub(super) risk_of_deleting: fn(&Value) -> Option<Risk>,
    /// Normalises what was found, where it is equivalent to what is wanted.
    pub(super) before_comparing: fn(&mut Value, &Value),
    /// Adjusts the body of an update, given what was found.
    pub(super) before_update: fn(&mut Value, &Value),
    /// A field that no write sets, and the action that moves it to its newest value.
    pub(super) action: Option<(&'static str, &'static str)>,
}

#[derive(Clone, Copy)]
pub(super) enum Listed {
    /// Across the subscription, so that it is found even if the answers now name another group.
    Everywhere,
    /// The same, through ARM's own index, where the provider's list is known to leave some out.
    Indexed,
    /// Within the document of each parent, whoever owns that.
    Within(&'static Api, &'static str),
    UnderOwn(&'static Api, &'static str),
    UnderAny(&'static Api, &'static str),
}

#[derive(Clone, Copy)]
pub(super) enum Ownership {
    Tags(&'static str),
    /// A name from `ClusterId::owned_name`. The address is this prefix and then the name's key, in
    /// which `_` stands for a dot.
    Name(&'static str),
    /// The same, for those keys with [`EGRESS_KEY`] as a middle part, which `Name` leaves out.
    EgressName(&'static str),
    /// The fixed name that Azure expects, and the address. Only looked up under an owned parent.
    Sole(&'static str, &'static str),
    /// Gives the address for a name. Only looked up under an owned parent.
    Named(fn(&str) -> Option<Address>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Update {
    Put,
    Patch,
}

impl Api {
    const fn at(version: &'static str) -> Self {
        Self {
            path: "",
            version,
            listed: Listed::Everywhere,
            ownership: Ownership::Tags("/tags"),
            update: Update::Put,
            contents: Contents::Nothing,
            is_conditional: false,
            state: Some("/properties/provisioningState"),
            outputs: &[],
            read_only: &[],
            one_way: &[],
            shared_lists: &[],
            risk_of_adding: |_| None,
            risk_of_deleting: |_| None,
            before_comparing: |_, _| (),
            before_update: |_, _| (),
            action: None,
        }
    }

    /// The address of `resource`, if it is this cluster's.
    pub fn address(&self, azure: &Azure, resource: &Value) -> Option<Address> {
        let name = name_of(text(resource, "/id"));
        if let Some(address) = azure.address_of_retagged(resource) {
            return Some(address);
        }
        match self.ownership {
            Ownership::Tags(pointer) => {
                let address = azure.cluster_id.address_in(resource.pointer(pointer)?)?;
                // AKS copies the cluster's tags to everything that it creates for the nodes.
                let is_copy = address.as_str() == CLUSTER_ADDRESS && self.path != Cluster::API.path;
                // A registry lists its home region as a replica, under its own tags.
                let is_home =
                    self.path == Replica::API.path && same(name, &azure.cluster_id.location);
                (!is_copy && !is_home).then_some(address)
            }
            Ownership::Name(start) | Ownership::EgressName(start) => {
                let key = azure.cluster_id.key_in(name)?.replace('_', ".");
                let is_egress = key.contains(&format!(".{EGRESS_KEY}."));
                (is_egress == matches!(self.ownership, Ownership::EgressName(_)))
                    .then(|| Address::new(format!("{start}.{key}")))
            }
            Ownership::Sole(sole, address) => same(name, sole).then(|| Address::new(address)),
            Ownership::Named(address_of) => address_of(name),
        }
    }

    pub async fn list_own(&self, azure: &Azure) -> Result<Vec<Value>, Fault> {
        let mut all = self.list(azure).await?;
        all.retain(|it| self.address(azure, it).is_some());
        Ok(all)
    }

    async fn list_everywhere(&self, azure: &Azure) -> Result<Vec<Value>, Fault> {
        match azure.list(&azure.path(&format!("/providers/{}", self.path)), self.version).await {
            // If a cloud lacks this api-version, or Azure DNS refuses a subscription that has never
            // had a zone, ARM's index can still show that there is nothing to list.
            Err(fault)
                if fault.has_code("InvalidResourceType")
                    || (self.contents == Contents::Records && fault.has_code("BadRequest")) =>
            {
                if self.index(azure).await?.is_empty() {
                    Ok(Vec::new())
                } else {
                    Err(fault)
                }
            }
            listed => listed,
        }
    }

    /// The id and tags of each one in the subscription.
    async fn index(&self, azure: &Azure) -> Result<Vec<Value>, Fault> {
        let path = azure.path(&format!("/resources?$filter=resourceType eq '{}'", self.path));
        azure.list(&path, RESOURCES_VERSION).await
    }

    /// Everything that could be this cluster's, and perhaps more.
    pub fn list<'a>(&'a self, azure: &'a Azure) -> BoxFuture<'a, Result<Vec<Value>, Fault>> {
        Box::pin(async move {
            let (parents, below) = match self.listed {
                Listed::Everywhere if self.path == Group::API.path => {
                    return azure.list(&azure.path("/resourcegroups"), self.version).await;
                }
                Listed::Everywhere => return self.list_everywhere(azure).await,
                Listed::Indexed => {
                    let mut own = self.index(azure).await?;
                    own.retain(|it| self.address(azure, it).is_some());
                    let reads = own.iter().map(|it| azure.get(text(it, "/id"), self.version));
                    return Ok(try_join_all(reads).await?.into_iter().flatten().collect());
                }
                Listed::Within(parent, pointer) => {
                    let parents = parent.list(azure).await?;
                    return Ok(parents.iter().flat_map(|it| items(it, pointer)).cloned().collect());
                }
                Listed::UnderOwn(parent, below) => (parent.list_own(azure).await?, below),
                Listed::UnderAny(parent, below) => (parent.list(azure).await?, below),
            };
            let paths: Vec<String> =
                parents.iter().map(|it| format!("{}/{below}", text(it, "/id"))).collect();
            match try_join_all(paths.iter().map(|path| azure.list(path, self.version))).await {
                // Azure Monitor has errors of its own for a subscription that has not registered it.
                Err(_)
                    if self.path.starts_with(MONITOR)
                        && !Registration::is_done(azure, MONITOR).await? =>
                {
                    Ok(Vec::new())
                }
                lists => Ok(lists?.concat()),
            }
        })
    }
}

resource_type!(
    Group,
    "resource group",
    "Microsoft.Resources/subscriptions/resourceGroups",
    {},
    Api { contents: Contents::Resources, ..Api::at(RESOURCES_VERSION) }
);
