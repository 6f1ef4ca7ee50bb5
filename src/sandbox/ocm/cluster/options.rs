//! The options of a cluster that can change after it is made.

use serde_json::{Value, json};

use super::{
    Cluster,
    fields::{CHANGEABLE, CLUSTER},
};
use crate::{
    aws::{Account, Arn},
    ocm::{
        catalog::ALLOWLIST,
        document::Field,
        error::{Answer, require},
        organization,
        parts::upgrades,
        versions::{self, Release},
    },
    settings::Settings,
};

const CREATOR: &str = "rosa_creator_arn";

pub async fn check(account: &Account, document: &Value) -> Answer<()> {
    let settings = account.settings();
    organization::check_billing_account(&settings, &document["aws"]["billing_account_id"])?;
    check_listening(&settings, document["api"]["listening"].text())?;
    require(
        document["properties"][CREATOR].text().parse::<Arn>().is_ok(),
        format!("Property '{CREATOR}' must be the ARN of the cluster's creator"),
    )?;
    let proxy = &document["proxy"];
    require(
        !proxy["no_proxy"].is_set() || has_proxy(document),
        "Attribute 'proxy.no_proxy' needs a proxy",
    )?;
    check_registries(&document["registry_config"])?;
    let audit_role = &document["aws"]["audit_log"]["role_arn"];
    if audit_role.is_set() {
        account.ask::<()>("check_role_exists", json!({"arn": audit_role})).await?;
    }
    Ok(())
}

pub fn has_proxy(document: &Value) -> bool {
    document["proxy"]["http_proxy"].is_set() || document["proxy"]["https_proxy"].is_set()
}

pub fn check_listening(settings: &Settings, listening: &str) -> Answer<()> {
    require(!settings.fedramp || listening == "internal", "The API and ingress must be private")
}

pub fn check_channel(version: &Value, channel: &str) -> Answer<()> {
    require(
        version["available_channels"].texts().contains(&channel),
        format!("Channel '{channel}' is not available for version {}", version["raw_id"].text()),
    )
}

fn check_registries(config: &Value) -> Answer<()> {
    let sources = &config["registry_sources"];
    let blocked = sources["blocked_registries"].items();
    require(
        blocked.is_empty() || !sources["allowed_registries"].is_set(),
        "Allowed and blocked registries exclude each other",
    )?;
    require(
        !sources["insecure_registries"].items().iter().any(|it| blocked.contains(it)),
        "A registry cannot be both insecure and blocked",
    )?;
    let allowlist = config["platform_allowlist"]["id"].as_str().unwrap_or(ALLOWLIST);
    require(allowlist == ALLOWLIST, format!("Registry allowlist '{allowlist}' does not exist"))
}

impl Cluster {
    pub(super) async fn update(&mut self, patch: &Value) -> Answer {
        self.check_ready()?;
        let mut after = CLUSTER.patched(&self.document, patch, CHANGEABLE)?;
        let creator = &self.document["properties"][CREATOR];
        after["properties"][CREATOR].default_to(creator.clone());
        require(
            after["properties"][CREATOR] == *creator,
            format!("Property '{CREATOR}' cannot be changed"),
        )?;
        check(&self.account, &after).await?;

        let (channel, group) =
            (patch["channel"].as_str(), patch["version"]["channel_group"].as_str());
        require(channel.and(group).is_none(), "A channel and a channel group exclude each other")?;
        if let Some(group) = group.or(channel.and_then(|it| it.split('-').next())) {
            let is_upgrading = !self.parts.list(upgrades::OF_CONTROL_PLANE).is_empty();
            require(!is_upgrading, "The channel cannot change while an upgrade is scheduled")?;
            let id = Release::of(&after["version"])?.id_in(group);
            after["version"] = versions::offered(&self.account.settings(), &id)?;
            match channel {
                Some(channel) => check_channel(&after["version"], channel)?,
                None => drop(after.remove_field("channel")),
            }
        }
        self.document = after;
        Ok((200, self.describe()))
    }
}
