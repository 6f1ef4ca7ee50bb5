//! Secrets Manager calls, for the kinds that are stored as a secret.

use std::collections::BTreeMap;

use aws_sdk_secretsmanager::types::{Filter, FilterNameStringType, Tag};
use secrecy::{ExposeSecret, SecretString};

use super::{Aws, Tags, required};
use crate::engine::{Fault, Health, Live, OrAbsent, Permissions, Service};

pub const SECRETS_MANAGER: Service = Service::new("Secrets Manager", 4);
/// Only a run that writes has to read a value.
pub const PERMISSIONS: Permissions = Permissions {
    read: &["secretsmanager:DescribeSecret"],
    create: &[
        "secretsmanager:CreateSecret",
        "secretsmanager:GetSecretValue",
        "secretsmanager:TagResource",
    ],
    update: &["secretsmanager:TagResource", "secretsmanager:UntagResource"],
    // A destroy also writes notes to the tags.
    delete: &["secretsmanager:DeleteSecret", "secretsmanager:TagResource"],
};
const NOT_FOUND: &str = "ResourceNotFoundException";

/// A secret's metadata, which is available without reading its value.
pub struct SecretMetadata {
    /// The tags that keelup manages.
    pub managed: Tags,
    pub all: BTreeMap<String, String>,
    /// The ids of the versions that are staged as current and as previous.
    pub current: Option<String>,
    pub previous: Option<String>,
}

/// One value of a secret. Its writer chooses the id, which anyone who may describe it can see.
pub struct SecretVersion {
    pub id: String,
    pub value: SecretString,
}

impl SecretVersion {
    /// With a new id that starts with `label`.
    pub fn new(label: &str, value: SecretString) -> Self {
        Self { id: format!("{label}{:032x}", fastrand::u128(..)), value }
    }
}

pub async fn describe(aws: &Aws, name: &str) -> Result<Option<Live<SecretMetadata>>, Fault> {
    let reply = aws.read.secrets.describe_secret().secret_id(name).send().await;
    Ok(reply.or_absent(NOT_FOUND)?.map(|secret| {
        let pairs = || {
            secret
                .tags()
                .iter()
                .filter_map(|tag| Some((tag.key()?, tag.value().unwrap_or_default())))
        };
        let (owner, managed) = Tags::read(&aws.cluster_id, pairs());
        let all = pairs().map(|(key, value)| (key.to_owned(), value.to_owned())).collect();
        let health = if secret.deleted_date.is_some() { Health::Deleting } else { Health::Ready };
        let staged = |stage: &str| {
            let mut versions = secret.version_ids_to_stages().into_iter().flatten();
            versions
                .find(|(_, stages)| stages.iter().any(|it| it == stage))
                .map(|(id, _)| id.clone())
        };
        let (current, previous) = (staged("AWSCURRENT"), staged("AWSPREVIOUS"));
        Live::new(name, owner, SecretMetadata { managed, all, current, previous })
            .with_health(health)
            .with_output("arn", secret.arn())
    }))
}

/// The names that start with `prefix`. One that is minutes old may be missing.
pub async fn names(aws: &Aws, prefix: &str) -> Result<Vec<String>, Fault> {
    let named = Filter::builder().key(FilterNameStringType::Name).values(prefix).build();
    let pages = aws.read.secrets.list_secrets().filters(named).into_paginator();
    let all = pages.send().try_collect().await?.into_iter().flat_map(|page| page.secret_list);
    Ok(all.flatten().filter_map(|it| it.name).filter(|name| name.starts_with(prefix)).collect())
}

/// The current version. None unless the secret is this cluster's, and not being deleted.
pub async fn current<S>(aws: &Aws, secret: &Live<S>) -> Result<Option<SecretVersion>, Fault> {
    if secret.is_foreign() || secret.health == Health::Deleting {
        return Ok(None);
    }
    let reply = aws.read.secrets.get_secret_value().secret_id(&secret.id).send().await;
    Ok(reply.or_absent(NOT_FOUND)?.and_then(|reply| {
        Some(SecretVersion { id: reply.version_id?, value: reply.secret_string?.into() })
    }))
}

/// Reads by version id, since the current version may be stale just after a write.
pub async fn value_of(aws: &Aws, name: &str, version_id: &str) -> Result<SecretString, Fault> {
    let call = aws.read.secrets.get_secret_value().secret_id(name).version_id(version_id);
    required(call.send().await?.secret_string(), "the secret's value").map(SecretString::from)
}

pub async fn create(
    aws: &Aws,
    name: &str,
    description: &str,
    version: &SecretVersion,
    tags: &Tags,
) -> Result<String, Fault> {
    let reply = (aws.write.secrets.create_secret())
        .name(name)
        .description(description)
        .client_request_token(&version.id)
        .secret_string(version.value.expose_secret())
        .set_tags(Some(tags.to_write().map(sdk_tag).collect()))
        .send()
        .await?;
    required(reply.name(), "the secret's name")
}

pub async fn put(aws: &Aws, name: &str, version: &SecretVersion) -> Result<(), Fault> {
    (aws.write.secrets.put_secret_value())
        .secret_id(name)
        .client_request_token(&version.id)
        .secret_string(version.value.expose_secret())
        .send()
        .await?;
    Ok(())
}

pub async fn retag(aws: &Aws, name: &str, found: &Tags, wanted: &Tags) -> Result<(), Fault> {
    if let Some(dropped) = wanted.dropped_from(found) {
        aws.write
            .secrets
            .untag_resource()
            .secret_id(name)
            .set_tag_keys(Some(dropped))
            .send()
            .await?;
    }
    tag(aws, name, wanted.to_write().collect()).await
}

pub async fn tag(aws: &Aws, name: &str, tags: Vec<(String, String)>) -> Result<(), Fault> {
    let tags = tags.into_iter().map(sdk_tag).collect();
    aws.write.secrets.tag_resource().secret_id(name).set_tags(Some(tags)).send().await?;
    Ok(())
}

/// Without a recovery window, during which the name would stay taken.
pub async fn delete(aws: &Aws, name: &str) -> Result<(), Fault> {
    aws.write
        .secrets
        .delete_secret()
        .secret_id(name)
        .force_delete_without_recovery(true)
        .send()
        .await?;
    Ok(())
}

fn sdk_tag((key, value): (String, String)) -> Tag {
    Tag::builder().key(key).value(value).build()
}
