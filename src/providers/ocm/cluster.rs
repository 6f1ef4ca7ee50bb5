use std::time::Duration;

use async_trait::async_trait;
use futures::future::join;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::document::Document;
use super::rosa_client::{
    ID_NOTE, ORGANIZATION_NOTE, OWNER_PROPERTY, before_write, has_failed_to_install, is_installed,
    state_of,
};
use super::upgrade::{self, Upgradable};
use super::{OCM, RosaClient, certificates, items, one_line, risks, text, zero_egress};
use crate::engine::{
    Address, Effect, Fault, FieldChange, FieldChanges, Handle, Health, Kind, KindInfo, Live,
    OperationId, Owner, Permissions, Repeat, recently,
};
use crate::providers::aws::leftovers::{Scope, Volume};
use crate::providers::aws::rosa_footprint;

/// Lists the user's properties, to tell one that left the answers from one that a tool added.
const MANAGED_PROPERTIES: &str = "keelup_properties";
const FINGERPRINT: &str = "keelup_certificates";
const CHANGEABLE_IN_AWS: [&str; 2] = ["billing_account_id", "additional_allowed_principals"];
const CHANGEABLE: [&str; 8] = [
    "outdated_fingerprint",
    "proxy",
    "registry_config",
    "properties",
    "secrets_fingerprint",
    "channel",
    "channel_group",
    "version",
];

/// Its id here is its name. In the document, `version` is the bare number, beside `channel_group`.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Cluster(pub Document);

impl Cluster {
    pub const ADDRESS: &str = "cluster";

    fn write_properties(&self, all: &mut Map<String, Value>) {
        let former = managed_properties(all.get(MANAGED_PROPERTIES).unwrap_or(&Value::Null));
        all.retain(|key, _| !former.contains(key));
        let wanted = self.0.get("properties").as_object().cloned().unwrap_or_default();
        all.insert(
            MANAGED_PROPERTIES.to_owned(),
            json!(Vec::from_iter(wanted.keys())).to_string().into(),
        );
        all.extend(wanted);
        all.extend(
            self.0.secrets_fingerprint.clone().map(|it| (FINGERPRINT.to_owned(), it.into())),
        );
    }
}

impl Handle<Cluster> {
    pub fn ocm_id(&self) -> String {
        self.output("ocm_id")
    }

    /// The domain of its host names.
    pub fn domain(&self) -> String {
        self.output("domain")
    }
}

fn managed_properties(list: &Value) -> Vec<String> {
    list.as_str().and_then(|list| serde_json::from_str(list).ok()).unwrap_or_default()
}

#[async_trait]
impl Kind for Cluster {
    type Client = RosaClient;

    const INFO: KindInfo = KindInfo {
        typical: Duration::from_mins(12),
        repeat: Repeat::Duplicates,
        is_created_whole: true,
        fixed: risks::cluster::FIXED,
        fields: risks::cluster::FIELDS,
        permissions: Permissions { read: rosa_footprint::READS, ..Permissions::NONE },
        ..KindInfo::quick("ROSA cluster", OCM)
    };

    async fn list(rosa_client: &RosaClient) -> Result<Vec<Live<Self>>, Fault> {
        match rosa_client.find_by_name().await? {
            Some(found) => Ok(vec![describe(rosa_client, found).await?]),
            None => Ok(Vec::new()),
        }
    }

    fn chosen_id(&self) -> Option<String> {
        self.0.get("name").as_str().map(str::to_owned)
    }

    fn managed_part(&self, mut found: Self) -> Self {
        if let Some(proxy) = found.0.fields.get_mut("proxy") {
            zero_egress::drop_added_hosts(proxy, self.0.get("proxy"));
        }
        Self(self.0.managed_part(&found.0))
    }

    fn effect_of(change: &FieldChange) -> Effect {
        let is_changeable = CHANGEABLE.iter().any(|field| change.is_within(field))
            || CHANGEABLE_IN_AWS.iter().any(|field| change.is_within(&format!("aws.{field}")));
        if is_changeable { Effect::InPlace } else { Effect::Replaces }
    }

    async fn create(&self, rosa_client: &RosaClient, _token: &str) -> Result<String, Fault> {
        let mut body = self.0.for_creation(&self.0.resolve()?);
        let group = body.as_object_mut().and_then(|fields| fields.remove("channel_group"));
        let of_channel = text(&body, "/channel").and_then(|channel| channel.split('-').next());
        let named = group.as_ref().and_then(Value::as_str).or(of_channel).unwrap_or("stable");
        body["version"] = upgrade::link(text(&body, "/version").unwrap_or_default(), named);
        if let Some(group) = group {
            body["version"]["channel_group"] = group;
        }
        let aws = &rosa_client.aws;
        let mut properties = Map::from_iter([
            ("rosa_creator_arn".to_owned(), aws.caller.as_str().into()),
            (OWNER_PROPERTY.to_owned(), aws.cluster_id.owner_tag().into()),
        ]);
        self.write_properties(&mut properties);
        body["properties"] = properties.into();

        let trial = rosa_client.ocm.dry_run("/clusters", &body).await;
        trial.and_then(|answer| answer.accepted()).map_err(before_write)?;
        rosa_client
            .take_note(ORGANIZATION_NOTE, &rosa_client.organization)
            .await
            .map_err(before_write)?;
        let made = rosa_client.ocm.post("/clusters", &body).await?;
        rosa_client.remember_cluster(Some(&made));
        // In case someone else deletes the cluster. A destroy writes the note again if needed.
        if let Some(id) = text(&made, "/id") {
            rosa_client.take_note(ID_NOTE, id).await.ok();
        }
        Ok(aws.cluster_id.name.clone())
    }

    /// OCM does not combine a channel change or an upgrade with other changes, so each has its own
    /// call.
    async fn update(
        &self,
        rosa_client: &RosaClient,
        _live: &Live<Self>,
        changes: &FieldChanges,
        _token: &str,
    ) -> Result<Option<OperationId>, Fault> {
        let wanted = self.0.resolve()?;
        let (body, mut patch) = (&wanted.body, wanted.changed(changes));
        patch.retain(|field, _| field == "proxy" || field == "registry_config");
        for field in
            CHANGEABLE_IN_AWS.into_iter().filter(|field| changes.touch(&format!("aws.{field}")))
        {
            patch.entry("aws").or_insert(json!({}))[field] = body["aws"][field].clone();
        }
        if changes.touch("secrets_fingerprint") {
            let bundle = text(body, "/additional_trust_bundle").unwrap_or_default();
            patch.insert("additional_trust_bundle".to_owned(), bundle.into());
            patch.insert("registry_config".to_owned(), body["registry_config"].clone());
        }
        if !patch.is_empty() || changes.touch("properties") || changes.touch("outdated_fingerprint")
        {
            rosa_client.patch_cluster(patch, |all| self.write_properties(all)).await?;
            return Ok(None);
        }
        let path = rosa_client.ready_cluster().await?.path;
        if changes.touch("channel") {
            rosa_client
                .ocm
                .patch(&path, &json!({ "kind": "Cluster", "channel": body["channel"] }))
                .await?;
        } else if changes.touch("channel_group") {
            let version = json!({ "kind": "Version", "channel_group": body["channel_group"] });
            rosa_client.ocm.patch(&path, &json!({ "kind": "Cluster", "version": version })).await?;
        } else {
            let version = text(body, "/version").unwrap_or_default();
            upgrade::join_channel_of(version, rosa_client, &path).await?;
            Upgradable::control_plane(rosa_client, &path).start(version).await?;
        }
        Ok(None)
    }

    async fn data_at_risk(
        rosa_client: &RosaClient,
        live: &Live<Self>,
    ) -> Result<Option<String>, Fault> {
        if live.health == Health::Deleting {
            return Ok(None);
        }
        // The id is never used twice, so a volume of any age is this cluster's.
        let scope =
            Scope { since: Some(0), ..Scope::empty(&rosa_client.aws, live.output("ocm_id")?) };
        let volumes = Volume::list(&scope).await?.into_iter().filter(|it| it.spec.is_users());
        let named: Vec<String> =
            volumes.map(|it| format!("{} ({})", it.spec.claim(), it.id)).collect();
        Ok((!named.is_empty())
            .then(|| format!("volumes that ROSA deletes with it: {}", named.join(", "))))
    }

    async fn delete(rosa_client: &RosaClient, live: &Live<Self>) -> Result<(), Fault> {
        let id = live.output("ocm_id")?;
        // Its leftovers in the VPC are named after this id. Without a record, it cannot be stored.
        if rosa_client.note(ID_NOTE).await?.as_deref() != Some(id) {
            match rosa_client.take_note(ID_NOTE, id).await {
                Err(fault) if fault.has_code("ResourceNotFoundException") => {}
                noted => noted?,
            }
        }
        rosa_client.ocm.delete(&format!("/clusters/{id}")).await?;
        rosa_client.remember_deletion();
        Ok(())
    }
}

async fn describe(rosa_client: &RosaClient, mut found: Value) -> Result<Live<Cluster>, Fault> {
    let name = &rosa_client.aws.cluster_id.name;
    if !rosa_client.owns(&found) {
        return Ok(Live::new(name, Owner::Other, Cluster(Document::default())));
    }
    let id = text(&found, "/id").ok_or_else(|| Fault::incomplete("the cluster's id"))?.to_owned();
    let path = format!("/clusters/{id}");
    let health = health(rosa_client, &path, &found).await?;
    zero_egress::note_added_hosts(rosa_client, &path, &mut found).await?;
    let domain = text(&found, "/domain_prefix").zip(text(&found, "/dns/base_domain"));
    let live = Live::new(
        name,
        Owner::Keelup(Address::new(Cluster::ADDRESS)),
        Cluster(Document::default()),
    )
    .with_health(health)
    .with_output("ocm_id", Some(id))
    .with_output("installed", is_installed(&found).then_some("true"))
    .with_output(certificates::ARE_SET, certificates::are_set(&found).then_some("true"))
    .with_output("endpoint", text(&found, "/api/url"))
    .with_output("console", text(&found, "/console/url"))
    .with_output("domain", domain.map(|(prefix, base)| format!("{prefix}.{base}")));

    let secrets_fingerprint = found["properties"][FINGERPRINT].as_str().map(str::to_owned);
    let managed = managed_properties(&found["properties"][MANAGED_PROPERTIES]);
    if let Some(properties) = found["properties"].as_object_mut() {
        properties.retain(|key, _| managed.contains(key));
    }
    found["channel_group"] = text(&found, "/version/channel_group").unwrap_or("stable").into();
    found["version"] = upgrade::number_of(&found["version"]).into();
    Ok(live.map(|_| Cluster(Document { secrets_fingerprint, ..Document::new(found) })))
}

async fn health(rosa_client: &RosaClient, path: &str, cluster: &Value) -> Result<Health, Fault> {
    let state = state_of(cluster);
    let said = |field: &str| text(&cluster["status"], field).map(str::to_owned);
    let (as_health, details): (fn(String) -> Health, _) = match state {
        "uninstalling" => return Ok(Health::Deleting),
        "ready" => {
            let upgrade = Upgradable::control_plane(rosa_client, path).progress().await?;
            return Ok(upgrade.map_or(Health::Ready, Health::Busy));
        }
        "error" if has_failed_to_install(cluster) => {
            let checks = inflight_checks(rosa_client, path).await;
            (
                Health::Failed,
                [said("/provision_error_code"), said("/provision_error_message"), checks],
            )
        }
        // It may have been in use, so it is never replaced automatically.
        "error" => {
            (Health::Unready, [said("/description"), said("/provision_error_message"), None])
        }
        _ => {
            let (checks, log) = recently(join(
                inflight_checks(rosa_client, path),
                last_log_line(rosa_client, path),
            ))
            .await;
            (Health::Busy, [said("/description"), checks, log])
        }
    };
    let parts: Vec<String> =
        [Some(state.to_owned())].into_iter().chain(details).flatten().collect();
    Ok(as_health(one_line(&parts.join("; "))))
}

/// This and the log are only extra detail, so a failure to read them is ignored.
async fn inflight_checks(rosa_client: &RosaClient, path: &str) -> Option<String> {
    let reply = rosa_client.ocm.get(&format!("{path}/inflight_checks"), &[]).await.ok()??;
    let describe = |check: &Value| {
        let (name, state) = (text(check, "/name")?, text(check, "/state")?);
        let details =
            if state == "failed" { format!(" {}", check["details"]) } else { String::new() };
        Some(format!("{name} check {state}{details}"))
    };
    let checks: Vec<String> = items(&reply, "/items").iter().filter_map(describe).collect();
    (!checks.is_empty()).then(|| checks.join(", "))
}

async fn last_log_line(rosa_client: &RosaClient, path: &str) -> Option<String> {
    let reply =
        rosa_client.ocm.get(&format!("{path}/logs/install"), &[("tail", "1")]).await.ok()??;
    Some(format!("log: {}", text(&reply, "/content")?.trim_end().lines().last()?))
}
