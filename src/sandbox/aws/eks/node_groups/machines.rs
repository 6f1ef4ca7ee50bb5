//! A node group's instances: launch template, AMI and instance types.

use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::aws::{
    Account,
    eks::{
        cluster::Cluster,
        protocol::{Answer, invalid, require},
        versions::KubernetesVersion,
    },
    quotas,
};

pub const AMI_TYPES: [&str; 16] = [
    "AL2_ARM_64",
    "AL2_x86_64",
    "AL2_x86_64_GPU",
    "AL2023_ARM_64_NVIDIA",
    "AL2023_ARM_64_STANDARD",
    "AL2023_x86_64_NEURON",
    "AL2023_x86_64_NVIDIA",
    "AL2023_x86_64_STANDARD",
    "BOTTLEROCKET_ARM_64",
    "BOTTLEROCKET_ARM_64_FIPS",
    "BOTTLEROCKET_ARM_64_NVIDIA",
    "BOTTLEROCKET_ARM_64_NVIDIA_FIPS",
    "BOTTLEROCKET_x86_64",
    "BOTTLEROCKET_x86_64_FIPS",
    "BOTTLEROCKET_x86_64_NVIDIA",
    "BOTTLEROCKET_x86_64_NVIDIA_FIPS",
];
const LAST_WITH_AL2: KubernetesVersion = KubernetesVersion { minor: 32 };

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct TemplateReference {
    id: Option<String>,
    name: Option<String>,
    version: Option<String>,
}

/// One version of a launch template.
#[derive(Deserialize)]
pub struct Template {
    pub id: String,
    pub name: String,
    pub version: String,
    pub instance_type: Option<String>,
    pub image_id: Option<String>,
    forbidden_fields: Vec<String>,
}

impl TemplateReference {
    pub async fn resolve(&self, account: &Account) -> Answer<Template> {
        let has_one = self.id.is_some() != self.name.is_some();
        require(
            has_one,
            "Either provide launch template ID or launch template name in the request.",
        )?;
        let template: Template = account.ask("launch_template", json!(self)).await?;
        match template.forbidden_fields.first() {
            Some(field) => Err(invalid(format!("The launch template must not specify {field}."))),
            None => Ok(template),
        }
    }
}

#[derive(Deserialize)]
pub struct InstanceType {
    pub name: String,
    pub vcpus: u32,
    pub memory_mib: u32,
    pub zones: Vec<String>,
    pub is_free_tier: bool,
    interfaces: u32,
    /// Of each interface.
    addresses: u32,
    architectures: Vec<String>,
}

impl InstanceType {
    pub fn is_arm(&self) -> bool {
        self.architectures.iter().any(|architecture| architecture == "arm64")
    }

    /// Pod capacity, excluding the three add-on pods on every node, two of which need no address.
    pub fn pods(&self) -> u32 {
        (self.interfaces * (self.addresses - 1) - 1).min(107)
    }

    /// The quota that running one counts against, if the sandbox has it.
    pub fn quota(&self, is_spot: bool) -> Option<&'static str> {
        let family = self.name.split(|it: char| it.is_ascii_digit()).next().unwrap_or_default();
        match (family, is_spot) {
            ("a" | "c" | "d" | "h" | "i" | "im" | "is" | "m" | "r" | "t" | "z", _) => {
                Some(if is_spot { quotas::SPOT_VCPUS } else { quotas::STANDARD_VCPUS })
            }
            ("g" | "gr" | "vt", false) => Some(quotas::GRAPHICS_VCPUS),
            _ => None,
        }
    }
}

pub struct Machines {
    pub ami_type: String,
    /// The first of the group's types, which all its nodes have.
    pub instance_type: InstanceType,
}

impl Machines {
    pub async fn check(
        account: &Account,
        version: KubernetesVersion,
        ami_type: Option<String>,
        names: &[String],
        template: Option<&Template>,
    ) -> Answer<Self> {
        let in_template = template.and_then(|template| template.instance_type.as_ref());
        require(
            in_template.is_none() || names.is_empty(),
            "Cannot specify instance types in launch template and API request.",
        )?;
        require(names.len() <= 20, "At most 20 instance types can be specified.")?;
        let names: Vec<&String> = names.iter().chain(in_template).collect();
        let types: Vec<InstanceType> =
            account.ask("instance_types", json!({"names": names})).await?;

        let ami_type = if template.is_some_and(|template| template.image_id.is_some()) {
            let message = "You cannot specify an AMI type other than CUSTOM with an image id.";
            require(ami_type.is_none_or(|it| it == "CUSTOM"), message)?;
            "CUSTOM".to_owned()
        } else {
            let ami_type = ami_type.unwrap_or_else(|| "AL2023_x86_64_STANDARD".to_owned());
            check_image(&ami_type, version, &types)?;
            ami_type
        };
        let first =
            types.into_iter().next().ok_or_else(|| invalid("There is no instance type."))?;
        Ok(Self { ami_type, instance_type: first })
    }
}

fn check_image(ami_type: &str, version: KubernetesVersion, types: &[InstanceType]) -> Answer<()> {
    require(AMI_TYPES.contains(&ami_type), format!("AMI Type {ami_type} is not supported."))?;
    check_image_exists(ami_type, version)?;
    for it in types {
        let message =
            format!("[{}] is not a valid instance type for requested amiType {ami_type}", it.name);
        require(it.is_arm() == ami_type.contains("ARM_64"), message)?;
    }
    Ok(())
}

pub fn check_image_exists(ami_type: &str, version: KubernetesVersion) -> Answer<()> {
    require(
        !ami_type.starts_with("AL2_") || version <= LAST_WITH_AL2,
        format!(
            "AMI Type {ami_type} is only supported for kubernetes versions {LAST_WITH_AL2} or earlier"
        ),
    )
}

/// For each running node group: the ARN of its quota, and how much of it the group takes.
pub type VcpusInUse = Vec<(String, u32)>;

pub fn vcpus_in_use(cluster: &Cluster) -> VcpusInUse {
    let running = cluster.node_groups.values().filter(|group| group.is_running());
    let needs = running.filter_map(|group| group.vcpus_needed());
    needs.map(|(quota, vcpus)| (cluster.account.arn("servicequotas", quota), vcpus)).collect()
}
