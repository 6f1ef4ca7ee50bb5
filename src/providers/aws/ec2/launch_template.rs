use std::collections::BTreeMap;

use async_trait::async_trait;
use aws_sdk_ec2::types::{
    self as sdk, LaunchTemplateBlockDeviceMappingRequest, LaunchTemplateEbsBlockDeviceRequest,
    LaunchTemplateInstanceMetadataEndpointState, LaunchTemplateInstanceMetadataOptionsRequest,
    LaunchTemplateTagSpecificationRequest, RequestLaunchTemplateData, ResourceType,
    ResponseLaunchTemplateData,
};
use serde::{Deserialize, Serialize};

use super::{EC2, owned, pairs, read_tags, sdk_tags, tagged, update_tags};
use crate::engine::{
    Effect, Fault, Field, FieldChange, FieldChanges, Handle, Kind, KindInfo, Live, OperationId,
    OrAbsent, Permissions, Risk,
};
use crate::providers::aws::{Aws, Tags, describe_each, required, text};

const NO_SUCH_NAME: &str = "InvalidLaunchTemplateName.NotFoundException";

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct LaunchTemplate {
    pub name: String,
    /// Of the latest version.
    pub data: LaunchData,
    pub tags: Tags,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct LaunchData {
    pub disk_device: String,
    pub disk_gib: i32,
    pub disk_type: String,
    pub disk_encrypted: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub disk_key: Option<String>,
    pub metadata_tokens: String,
    pub metadata_tags: String,
    pub metadata_hop_limit: i32,
    /// For each instance and its disks.
    pub instance_tags: BTreeMap<String, String>,
}

impl Handle<LaunchTemplate> {
    pub fn template_id(&self) -> String {
        self.output("template_id")
    }

    pub fn latest_version(&self) -> String {
        self.output("latest_version")
    }

    /// The oldest version that differs from the latest in nothing but tags.
    pub fn settings_version(&self) -> String {
        self.output("settings_version")
    }
}

#[async_trait]
impl Kind for LaunchTemplate {
    type Client = Aws;

    const INFO: KindInfo = KindInfo {
        fixed: &["name"],
        fields: &[
            // The node group reports the rollout, when it moves to the new version.
            Field::harmless("data.disk_device"),
            Field::harmless("data.disk_gib"),
            Field::harmless("data.disk_type"),
            Field::judged("data.disk_key", |it| {
                it.new.is_null().then(|| {
                    Risk::exposes("the nodes' disks are no longer encrypted with your KMS key")
                })
            }),
            // keelup only ever turns these two on.
            Field::harmless("data.disk_encrypted"),
            Field::harmless("data.metadata_tokens"),
            Field::harmless("data.metadata_tags"),
            Field::judged("data.metadata_hop_limit", |it| {
                (it.old == 1).then(|| Risk::exposes("every pod can use its node's IAM credentials"))
            }),
            Field::harmless("data.instance_tags"),
            Field::harmless("tags"),
        ],
        permissions: Permissions {
            read: &["ec2:DescribeLaunchTemplates", "ec2:DescribeLaunchTemplateVersions"],
            create: &["ec2:CreateLaunchTemplate", "ec2:CreateTags"],
            update: &["ec2:CreateLaunchTemplateVersion", "ec2:CreateTags", "ec2:DeleteTags"],
            delete: &["ec2:DeleteLaunchTemplate"],
        },
        ..KindInfo::quick("launch template", EC2)
    };

    async fn list(aws: &Aws) -> Result<Vec<Live<Self>>, Fault> {
        let pages = aws.read.ec2.describe_launch_templates().filters(owned(aws)).into_paginator();
        describe_each(pages.items().send().try_collect().await?, |it| describe(aws, it)).await
    }

    async fn get(aws: &Aws, name: &str) -> Result<Option<Live<Self>>, Fault> {
        let reply =
            aws.read.ec2.describe_launch_templates().launch_template_names(name).send().await;
        match reply.or_absent(NO_SUCH_NAME)?.and_then(|reply| reply.launch_templates?.pop()) {
            Some(template) => describe(aws, template).await,
            None => Ok(None),
        }
    }

    fn chosen_id(&self) -> Option<String> {
        Some(self.name.clone())
    }

    fn effect_of(change: &FieldChange) -> Effect {
        match change {
            _ if change.is_within("name") => Effect::Replaces,
            _ if change.is_within("data.instance_tags") => Effect::InPlace,
            _ if change.is_within("data") => Effect::Renews("settings_version"),
            _ => Effect::InPlace,
        }
    }

    async fn create(&self, aws: &Aws, token: &str) -> Result<String, Fault> {
        (aws.write.ec2.create_launch_template())
            .launch_template_name(&self.name)
            .launch_template_data(self.data.to_request())
            .client_token(token)
            .tag_specifications(tagged(ResourceType::LaunchTemplate, &self.tags))
            .send()
            .await?;
        Ok(self.name.clone())
    }

    async fn update(
        &self,
        aws: &Aws,
        live: &Live<Self>,
        changes: &FieldChanges,
        token: &str,
    ) -> Result<Option<OperationId>, Fault> {
        let id = live.output("template_id")?;
        update_tags(aws, id, changes, &live.spec.tags, &self.tags).await?;
        if changes.touch("data") {
            let version = aws.write.ec2.create_launch_template_version().launch_template_id(id);
            version.launch_template_data(self.data.to_request()).client_token(token).send().await?;
        }
        Ok(None)
    }

    async fn delete(aws: &Aws, live: &Live<Self>) -> Result<(), Fault> {
        let id = live.output("template_id")?;
        aws.write.ec2.delete_launch_template().launch_template_id(id).send().await?;
        Ok(())
    }
}

async fn describe(
    aws: &Aws,
    template: sdk::LaunchTemplate,
) -> Result<Option<Live<LaunchTemplate>>, Fault> {
    let name = required(template.launch_template_name(), "the template's name")?;
    let latest = template.latest_version_number.unwrap_or(1);
    let call = aws.read.ec2.describe_launch_template_versions().launch_template_name(&name);
    let versions = call.into_paginator().items().send().try_collect().await;
    let Some(versions) = versions.or_absent(NO_SUCH_NAME)? else { return Ok(None) };
    let read = |it: &sdk::LaunchTemplateVersion| {
        Some((it.version_number?, LaunchData::from_reply(it.launch_template_data()?)))
    };
    let mut versions: BTreeMap<i64, LaunchData> = versions.iter().filter_map(read).collect();
    let data = versions.remove(&latest).ok_or_else(|| Fault::incomplete("the template's data"))?;
    let alike =
        versions.range(..latest).rev().take_while(|(_, older)| older.starts_same_nodes(&data));
    let settings_version = alike.last().map_or(latest, |(number, _)| *number);
    let (owner, tags) = read_tags(aws, template.tags());
    let live = Live::new(&name, owner, LaunchTemplate { name: name.clone(), data, tags });
    Ok(Some(
        live.with_output("template_id", template.launch_template_id)
            .with_output("latest_version", Some(latest.to_string()))
            .with_output("settings_version", Some(settings_version.to_string())),
    ))
}

impl LaunchData {
    fn starts_same_nodes(&self, other: &Self) -> bool {
        *self == Self { instance_tags: self.instance_tags.clone(), ..other.clone() }
    }

    fn to_request(&self) -> RequestLaunchTemplateData {
        let volume = LaunchTemplateEbsBlockDeviceRequest::builder()
            .volume_size(self.disk_gib)
            .volume_type(self.disk_type.as_str().into())
            .encrypted(self.disk_encrypted)
            .set_kms_key_id(self.disk_key.clone())
            .delete_on_termination(true);
        let disk =
            LaunchTemplateBlockDeviceMappingRequest::builder().device_name(&self.disk_device);
        let metadata = LaunchTemplateInstanceMetadataOptionsRequest::builder()
            .http_endpoint(LaunchTemplateInstanceMetadataEndpointState::Enabled)
            .http_tokens(self.metadata_tokens.as_str().into())
            .instance_metadata_tags(self.metadata_tags.as_str().into())
            .http_put_response_hop_limit(self.metadata_hop_limit);
        let tags_for = |kind| {
            let tags = sdk_tags(self.instance_tags.clone());
            LaunchTemplateTagSpecificationRequest::builder()
                .resource_type(kind)
                .set_tags(tags)
                .build()
        };
        RequestLaunchTemplateData::builder()
            .block_device_mappings(disk.ebs(volume.build()).build())
            .metadata_options(metadata.build())
            .tag_specifications(tags_for(ResourceType::Instance))
            .tag_specifications(tags_for(ResourceType::Volume))
            .build()
    }

    fn from_reply(data: &ResponseLaunchTemplateData) -> Self {
        let disk = data.block_device_mappings().first();
        let volume = disk.and_then(|disk| disk.ebs());
        let metadata = data.metadata_options();
        let instance_tags = (data.tag_specifications().iter())
            .filter(|tags| tags.resource_type == Some(ResourceType::Instance))
            .flat_map(|tags| pairs(tags.tags()))
            .map(|(key, value)| (key.to_owned(), value.to_owned()));
        Self {
            disk_device: text(disk.and_then(|disk| disk.device_name())),
            disk_gib: volume.and_then(|volume| volume.volume_size).unwrap_or_default(),
            disk_type: text(volume.and_then(|volume| Some(volume.volume_type()?.as_str()))),
            disk_encrypted: volume.and_then(|volume| volume.encrypted) == Some(true),
            disk_key: volume.and_then(|volume| volume.kms_key_id.clone()),
            metadata_tokens: text(metadata.and_then(|it| Some(it.http_tokens()?.as_str()))),
            // A version without this setting has launched working nodes, so do not replace them.
            metadata_tags: metadata
                .and_then(|it| it.instance_metadata_tags())
                .map_or("disabled", |it| it.as_str())
                .to_owned(),
            metadata_hop_limit: metadata.and_then(|it| it.http_put_response_hop_limit).unwrap_or(1),
            instance_tags: instance_tags.collect(),
        }
    }
}
