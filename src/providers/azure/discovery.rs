//! What a subscription offers in a region, and what the caller may do there.

use std::collections::BTreeSet;
use std::time::Duration;

use serde_json::{Value, json};

use super::replies::{self, parse, parse_each};
use super::types::{Api, Cluster, Server};
use super::{Azure, ResourceType, items, role_assignment, same, text};
use crate::answers::Version;
use crate::engine::{Fault, FaultClass};

/// ARM's lists silently omit what the caller may not read, so this permission is required to know
/// what deleting a group or a cluster would also delete.
pub const READ_EVERYTHING: &str = "*/read";

pub struct Size {
    pub name: String,
    pub family: String,
    pub cores: u64,
    pub memory_gib: f64,
    pub is_arm: bool,
    /// The zones that this subscription may use.
    pub zones: BTreeSet<String>,
    pub is_barred: bool,
    pub lacks_host_encryption: bool,
}

impl Size {
    fn of(sku: replies::Sku) -> Result<Self, Fault> {
        let capability = |name: &str| {
            sku.capabilities.iter().find(|it| it.name == name).map(|it| it.value.as_str())
        };
        let restricted =
            |kind: &'static str| sku.restrictions.iter().filter(move |it| it.r#type == kind);
        let is_open =
            |zone: &&String| restricted("Zone").all(|it| !it.restriction_info.zones.contains(zone));
        let cores = capability("vCPUs").and_then(|it| it.parse::<u16>().ok());
        Ok(Self {
            cores: cores
                .ok_or_else(|| Fault::incomplete(&format!("the vCPUs of {}", sku.name)))?
                .into(),
            memory_gib: capability("MemoryGB").and_then(|it| it.parse().ok()).unwrap_or_default(),
            is_arm: capability("CpuArchitectureType").is_some_and(|it| same(it, "Arm64")),
            zones: sku
                .location_info
                .iter()
                .flat_map(|it| &it.zones)
                .filter(is_open)
                .cloned()
                .collect(),
            is_barred: restricted("Location").next().is_some(),
            lacks_host_encryption: capability("EncryptionAtHostSupported")
                .is_some_and(|it| same(it, "False")),
            name: sku.name,
            family: sku.family,
        })
    }
}

pub struct Usage {
    pub name: String,
    pub used: u64,
    pub limit: u64,
}

pub struct MinorVersion {
    pub number: String,
    pub patches: Vec<String>,
    pub plans: Vec<String>,
}

fn texts(document: &Value, pointer: &str) -> Vec<String> {
    items(document, pointer).iter().filter_map(Value::as_str).map(str::to_owned).collect()
}

pub async fn locations(azure: &Azure) -> Result<Vec<String>, Fault> {
    let all = azure.list(&azure.path("/locations"), "2022-12-01").await?;
    let physical = all.iter().filter(|it| text(it, "/metadata/regionType") != "Logical");
    Ok(physical.map(|it| text(it, "/name").to_owned()).collect())
}

pub async fn versions(azure: &Azure) -> Result<Vec<MinorVersion>, Fault> {
    let path = format!(
        "/providers/Microsoft.ContainerService/locations/{}/kubernetesVersions",
        azure.cluster_id.location
    );
    let reply = azure.get(&azure.path(&path), Cluster::API.version).await?;
    let reply = reply.ok_or_else(|| {
        Fault::permanent(
            "Azure lists no Kubernetes versions until the resource provider is registered",
        )
    })?;
    let minor = |it: replies::Version| MinorVersion {
        number: it.version,
        patches: it.patch_versions.into_keys().collect(),
        plans: it.capabilities.support_plan,
    };
    Ok(parse::<replies::Versions>(&reply)?.values.into_iter().map(minor).collect())
}

/// The versions that a cluster's control plane can move to, without previews.
pub async fn control_plane_upgrades(azure: &Azure, cluster: &str) -> Result<Vec<Version>, Fault> {
    let profile = upgrade_profile(azure, cluster).await?;
    let all = items(&profile, "/properties/controlPlaneProfile/upgrades").iter();
    let released = all.filter(|it| it["isPreview"] != true);
    Ok(released.filter_map(|it| Version::parse(text(it, "/kubernetesVersion"))).collect())
}

pub async fn newest_image(azure: &Azure, pool: &str) -> Result<String, Fault> {
    let profile = upgrade_profile(azure, pool).await?;
    let image = profile["properties"]["latestNodeImageVersion"].as_str();
    image.map(str::to_owned).ok_or_else(|| Fault::incomplete("the newest node image"))
}

async fn upgrade_profile(azure: &Azure, id: &str) -> Result<Value, Fault> {
    let profile = azure.get(&format!("{id}/upgradeProfiles/default"), Cluster::API.version).await?;
    profile.ok_or_else(|| Fault::incomplete("the available upgrades"))
}

pub async fn sizes(azure: &Azure) -> Result<Vec<Size>, Fault> {
    let path = format!(
        "/providers/Microsoft.Compute/skus?$filter=location eq '{}'",
        azure.cluster_id.location
    );
    let all = azure.list(&azure.path(&path), "2021-07-01").await?;
    let machines = parse_each(all.iter().filter(|it| it["resourceType"] == "virtualMachines"))?;
    let sizes: Vec<Size> = machines.into_iter().map(Size::of).collect::<Result<_, _>>()?;
    if sizes.is_empty() { Err(unlisted("sizes")) } else { Ok(sizes) }
}

pub async fn core_usage(azure: &Azure) -> Result<Vec<Usage>, Fault> {
    let path =
        format!("/providers/Microsoft.Compute/locations/{}/usages", azure.cluster_id.location);
    let usage =
        |it: replies::Usage| Usage { name: it.name.value, used: it.current_value, limit: it.limit };
    let all = Vec::from_iter(
        parse_each(&azure.list(&azure.path(&path), "2025-11-01").await?)?.into_iter().map(usage),
    );
    if all.is_empty() { Err(unlisted("quotas")) } else { Ok(all) }
}

fn unlisted(what: &str) -> Fault {
    let message = format!(
        "Azure lists no {what}; this is normal until their resource provider is registered"
    );
    Fault::new(FaultClass::NotYet(Duration::from_mins(10)), message)
}

/// Why a globally unique name is unavailable, if it is.
pub async fn why_name_is_unavailable(
    azure: &Azure,
    api: &Api,
    name: &str,
) -> Result<Option<String>, Fault> {
    let namespace = api.path.split('/').next().unwrap_or_default();
    let path = azure.path(&format!("/providers/{namespace}/checkNameAvailability"));
    let reply =
        azure.ask(&path, api.version, Some(&json!({ "name": name, "type": api.path }))).await?;
    let reply: replies::NameAvailability = parse(&reply)?;
    Ok((!reply.name_available).then(|| reply.message.unwrap_or_default()))
}

async fn postgres_capabilities(azure: &Azure) -> Result<Vec<Value>, Fault> {
    let path = format!(
        "/providers/Microsoft.DBforPostgreSQL/locations/{}/capabilities",
        azure.cluster_id.location
    );
    let all = azure.list(&azure.path(&path), Server::API.version).await?;
    if all.is_empty() { Err(unlisted("PostgreSQL capabilities")) } else { Ok(all) }
}

/// Whether the region cannot put a PostgreSQL server's standby in another zone.
pub async fn lacks_zone_redundancy(azure: &Azure) -> Result<bool, Fault> {
    let all = postgres_capabilities(azure).await?;
    Ok(all.iter().all(|it| it["zoneRedundantHaSupported"] == "Disabled"))
}

/// Whether Azure bars this subscription from creating PostgreSQL servers in the region.
pub async fn is_postgres_restricted(azure: &Azure) -> Result<bool, Fault> {
    let all = postgres_capabilities(azure).await?;
    // The feature replaces the field, and either may be there.
    let is_bar = |it: &Value| it["name"] == "OfferRestricted" && it["status"] == "Enabled";
    Ok(all.iter().any(|it| {
        it["restricted"] == "Enabled" || items(it, "/supportedFeatures").iter().any(is_bar)
    }))
}

/// What the caller's roles allow at one scope.
pub struct EffectivePermissions(Vec<Value>);

impl EffectivePermissions {
    /// None if the scope does not exist.
    pub async fn at(azure: &Azure, scope: &str) -> Result<Option<Self>, Fault> {
        let path = format!("{scope}/providers/Microsoft.Authorization/permissions");
        Ok(azure.list_if_present(&path, role_assignment::VERSION).await?.map(Self))
    }

    pub fn read_everything(&self) -> bool {
        let may_hide = |it: &String| it.ends_with('*') || matches("*/read", it);
        self.0.iter().any(|role| {
            texts(role, "/actions").iter().any(|it| matches(it, READ_EVERYTHING))
                && !texts(role, "/notActions").iter().any(may_hide)
        })
    }

    pub fn allow(&self, action: &str) -> bool {
        let lists =
            |role: &Value, pointer| texts(role, pointer).iter().any(|it| matches(it, action));
        self.0.iter().any(|role| lists(role, "/actions") && !lists(role, "/notActions"))
    }
}

fn matches(pattern: &str, action: &str) -> bool {
    let parts: Vec<String> = pattern.split('*').map(regex_lite::escape).collect();
    regex_lite::Regex::new(&format!("(?i)^{}$", parts.join(".*")))
        .is_ok_and(|it| it.is_match(action))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_role_that_reads_every_type_sees_a_whole_group() {
        let sees = |actions: &[&str], not_actions: &[&str]| {
            EffectivePermissions(vec![json!({ "actions": actions, "notActions": not_actions })])
                .read_everything()
        };
        assert!(sees(&["*/read"], &[]));
        assert!(sees(&["*"], &["Microsoft.Authorization/*/Write"]));
        assert!(!sees(&["Microsoft.Network/*", "Microsoft.Compute/*/read"], &[]));
        assert!(!sees(&["*"], &["Microsoft.KeyVault/*"]));
        assert!(!sees(&["*"], &["Microsoft.Compute/disks/Read"]));
    }
}
