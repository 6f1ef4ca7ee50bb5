//! What the service offers: regions, machine types, defaults and the like.

use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    document::{Field, link},
    error::{Answer, OcmError, invalid, not_found, require},
    request::Request,
    roles::{self, Environment},
    shape::{
        ID, ROLE_ARN,
        Shape::{self, Kind, Object, Text},
        TEXTS,
    },
    versions,
};
use crate::{aws::Account, sandbox::Sandbox, settings::Settings};

pub const DEFAULT_MACHINE_TYPE: &str = "m5.xlarge";
pub const DEFAULT_DISK_GIB: i64 = 300;
pub const ALLOWLIST: &str = "sandbox-platform-allowlist";

/// Each group of control plane logs, with its applications.
pub const LOG_GROUPS: [(&str, &[&str]); 4] = [
    ("api", &["kube-apiserver", "openshift-apiserver", "audit-webhook"]),
    ("authentication", &["oauth-openshift", "openshift-oauth-apiserver"]),
    ("controller manager", &["kube-controller-manager", "openshift-controller-manager"]),
    ("scheduler", &["kube-scheduler"]),
];

const REGIONS: [(&str, &str); 14] = [
    ("ap-northeast-1", "Asia Pacific, Tokyo"),
    ("ap-south-1", "Asia Pacific, Mumbai"),
    ("ap-southeast-1", "Asia Pacific, Singapore"),
    ("ap-southeast-2", "Asia Pacific, Sydney"),
    ("ca-central-1", "Canada, Central"),
    ("eu-central-1", "EU, Frankfurt"),
    ("eu-north-1", "EU, Stockholm"),
    ("eu-west-1", "EU, Ireland"),
    ("eu-west-2", "EU, London"),
    ("sa-east-1", "South America, São Paulo"),
    ("us-east-1", "US East, N. Virginia"),
    ("us-east-2", "US East, Ohio"),
    (CLASSIC_ONLY_REGION, "US West, N. California"),
    ("us-west-2", "US West, Oregon"),
];
const CLASSIC_ONLY_REGION: &str = "us-west-1";
const FEDRAMP_REGIONS: [(&str, &str); 2] =
    [("us-gov-east-1", "AWS GovCloud, US-East"), ("us-gov-west-1", "AWS GovCloud, US-West")];

/// With these sizes they fill more than one page.
const FAMILIES: &str = "m5 m5a m5d m6a m6g m6i m7a m7g m7i c5 c5a c6a c6g c6i c7g c7i r5 r5a r6a \
    r6g r6i r7g r7i t3 t3a g4dn g5";
const SIZES: [&str; 5] = ["xlarge", "2xlarge", "4xlarge", "8xlarge", "12xlarge"];

const INQUIRY: Shape = Object(&[
    ("aws*", Object(&[("account_id", Text), ("sts*", STS)])),
    ("region", Kind("CloudRegion", ID)),
    ("version", Kind("Version", &[("channel_group", Text)])),
    ("availability_zones", TEXTS),
]);
const STS: Shape = Object(&[("role_arn*", ROLE_ARN), ("external_id", Text)]);

#[derive(Clone, Deserialize)]
pub struct MachineType {
    pub name: String,
    pub vcpus: u32,
    pub memory_mib: u32,
    architectures: Vec<String>,
    zones: Vec<String>,
}

impl MachineType {
    async fn all(account: &Account) -> Answer<Vec<Self>> {
        let sizes = |family| SIZES.map(|size| format!("{family}.{size}"));
        let names: Vec<String> = FAMILIES.split(' ').flat_map(sizes).collect();
        Ok(account.ask("machine_types", json!({"names": names})).await?)
    }

    pub async fn offered(account: &Account, name: &str, zone: &str) -> Answer<Self> {
        let found = Self::all(account).await?.into_iter().find(|it| it.name == name);
        let found =
            found.ok_or_else(|| invalid(format!("Machine type '{name}' is not offered")))?;
        require(
            found.zones.iter().any(|it| it == zone),
            format!("Machine type '{name}' is not supported in availability zone '{zone}'"),
        )?;
        Ok(found)
    }

    pub fn architecture(&self) -> &'static str {
        if self.architectures.iter().any(|it| it == "arm64") { "arm64" } else { "amd64" }
    }

    fn describe(&self) -> Value {
        let category = match self.name.chars().next() {
            Some('c') => "compute_optimized",
            Some('r') => "memory_optimized",
            Some('g') => "accelerated_computing",
            _ => "general_purpose",
        };
        json!({
            "kind": "MachineType",
            "id": self.name,
            "name": self.name,
            "category": category,
            "architecture": self.architecture(),
            "cpu": {"value": self.vcpus, "unit": "vCPU"},
            "memory": {"value": u64::from(self.memory_mib) << 20, "unit": "B"},
            "cloud_provider": link("CloudProvider", "cloud_providers", "aws"),
        })
    }
}

pub fn default_network() -> Value {
    json!({
        "type": "OVNKubernetes",
        "machine_cidr": "10.0.0.0/16",
        "service_cidr": "172.30.0.0/16",
        "pod_cidr": "10.128.0.0/14",
        "host_prefix": 23,
    })
}

fn regions(settings: &Settings) -> Vec<Value> {
    let describe = |&(id, name): &(&str, &str)| {
        json!({
            "kind": "CloudRegion",
            "id": id,
            "display_name": name,
            "enabled": true,
            "govcloud": settings.fedramp,
            "supports_multi_az": true,
            "supports_hypershift": id != CLASSIC_ONLY_REGION,
            "cloud_provider": link("CloudProvider", "cloud_providers", "aws"),
        })
    };
    if settings.fedramp { &FEDRAMP_REGIONS[..] } else { &REGIONS }.iter().map(describe).collect()
}

pub fn check_region(settings: &Settings, id: &str) -> Answer<()> {
    require(
        regions(settings).iter().any(|it| it["id"] == id && it["supports_hypershift"] == true),
        format!("Region '{id}' is not offered for hosted control planes"),
    )
}

pub async fn serve(sandbox: &Sandbox, account: &Account, request: &Request) -> Answer {
    let settings = account.settings();
    let one = |kind: &str, id: &str, all: Vec<Value>| {
        let found = all.into_iter().find(|it| it["id"] == id);
        found.map(|it| (200, it)).ok_or_else(|| not_found(kind, id))
    };
    let id = request.id(0);
    match (request.method.as_str(), request.clusters_route()) {
        ("GET", "versions") => {
            request.search("Version", versions::SEARCHABLE, versions::all(&settings))
        }
        ("GET", "versions/{id}") => one("Version", id, versions::all(&settings)),
        ("GET", "version_gates") => {
            let searchable = "id version_raw_id_prefix sts_only label value";
            request.search("VersionGate", searchable, versions::gates(&settings))
        }
        ("GET", "version_gates/{id}") => one("Version gate", id, versions::gates(&settings)),
        ("GET", "cloud_providers/{id}/regions") if id == "aws" => {
            request.page("CloudRegion", regions(&settings))
        }
        ("GET", "cloud_providers/{id}/regions/{id}") if id == "aws" => {
            one("Region", request.id(1), regions(&settings))
        }
        ("GET", "machine_types") => {
            let all = MachineType::all(account).await?.iter().map(MachineType::describe).collect();
            request.search("MachineType", "id cloud_provider.id category architecture", all)
        }
        ("GET", "flavours/{id}") => one("Flavour", id, vec![flavour()]),
        ("GET", "registry_allowlists") => request.page("RegistryAllowlist", vec![allowlist()]),
        ("GET", "registry_allowlists/{id}") => one("Allowlist", id, vec![allowlist()]),
        ("GET", "log_forwarding/groups") => {
            let group = |(name, applications)| {
                let versions = json!([{"id": "1", "applications": applications}]);
                json!({"name": name, "enabled": true, "versions": versions})
            };
            request.page("LogForwarderGroupVersions", LOG_GROUPS.map(group).into())
        }
        ("GET", "log_forwarding/applications") => {
            let names = LOG_GROUPS.iter().flat_map(|(_, applications)| *applications);
            let all = names.map(|name| json!({"name": name, "enabled": true}));
            request.page("LogForwarderApplication", all.collect())
        }
        ("GET", "aws_inquiries/sts_policies") => roles::list_policies(&settings, request),
        ("GET", "aws_inquiries/sts_credential_requests") => roles::list_operators(request),
        ("POST", "aws_inquiries/regions") => {
            check_inquiry(account, &request.body).await?;
            request.page("CloudRegion", regions(&settings))
        }
        ("POST", "aws_inquiries/machine_types") => {
            check_inquiry(account, &request.body).await?;
            let region = request.body["region"]["id"].text();
            check_region(&settings, region)?;
            let zones = request.body["availability_zones"].texts();
            let mut offered = MachineType::all(&sandbox.account(region)).await?;
            offered.retain(|it| {
                !it.zones.is_empty() && zones.iter().all(|zone| it.zones.iter().any(|z| z == zone))
            });
            request.page("MachineType", offered.iter().map(MachineType::describe).collect())
        }
        _ => Err(OcmError::not_served(request.action())),
    }
}

async fn check_inquiry(account: &Account, body: &Value) -> Answer<()> {
    INQUIRY.check(body)?;
    let sts = &body["aws"]["sts"];
    let environment = Environment::of(&account.settings());
    environment.check_installer(account, &sts["role_arn"], &sts["external_id"]).await
}

fn flavour() -> Value {
    let aws = json!({
        "compute_instance_type": DEFAULT_MACHINE_TYPE,
        "worker_volume": {"size": DEFAULT_DISK_GIB},
    });
    json!({"kind": "Flavour", "id": "osd-4", "network": default_network(), "aws": aws})
}

fn allowlist() -> Value {
    json!({"kind": "RegistryAllowlist", "id": ALLOWLIST, "registries": ["registry.sandbox.invalid"]})
}
