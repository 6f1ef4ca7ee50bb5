//! The parts that only hold settings: ingresses, node configs, image mirrors and log forwarders.

use serde_json::{Value, json};

use super::Collection;
use crate::ocm::{
    catalog::LOG_GROUPS,
    cluster::{Cluster, options},
    document::{Field, random_text},
    error::{Answer, require},
    shape::{
        LISTENING, ROLE_ARN,
        Shape::{self, Anything, Between, Flag, Kind, List, Matching, Object, OneOf, Text},
        TEXTS,
    },
};

const USUAL_PIDS_LIMIT: i64 = 16384;

const NAME: Shape = Matching("[a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?");
const REPOSITORY: Shape = Matching(r"(\*\.)?[A-Za-z0-9][A-Za-z0-9.-]*(:\d+)?(/[\w.-]+)*");
const ROUTE: Shape = Kind("ComponentRoute", &[("hostname", Text), ("tls_secret_ref", Text)]);

#[rustfmt::skip]
pub const INGRESSES: Collection = Collection {
    route: "ingresses",
    noun: "",
    shape: Kind("Ingress", &[
        ("default", Flag),
        ("listening", LISTENING),
        ("component_routes", Object(&[("console", ROUTE), ("downloads", ROUTE)])),
    ]),
    methods: &["PATCH"],
    changeable: &["listening", "component_routes"],
    unique: "",
};

pub const KUBELET_CONFIGS: Collection = Collection {
    route: "kubelet_configs",
    noun: "kubelet-config",
    shape: Kind("KubeletConfig", &[("name", NAME), ("pod_pids_limit*", Between(4096, 3_694_303))]),
    methods: &["POST", "PATCH", "DELETE"],
    changeable: &["pod_pids_limit"],
    unique: "name",
};

pub const TUNING_CONFIGS: Collection = Collection {
    route: "tuning_configs",
    noun: "tuning-config",
    shape: Kind("TuningConfig", &[("name*", NAME), ("spec*", Anything)]),
    methods: &["POST", "PATCH", "DELETE"],
    changeable: &["spec"],
    unique: "name",
};

#[rustfmt::skip]
pub const IMAGE_MIRRORS: Collection = Collection {
    route: "image_mirrors",
    noun: "image-mirror",
    shape: Kind("ImageMirror", &[
        ("type", OneOf(&["digest"])),
        ("source*", REPOSITORY),
        ("mirrors*", List(&REPOSITORY)),
    ]),
    methods: &["POST", "PATCH", "DELETE"],
    changeable: &["type", "mirrors"],
    unique: "source",
};

#[rustfmt::skip]
pub const LOG_FORWARDERS: Collection = Collection {
    route: "control_plane/log_forwarders",
    noun: "log-forwarder",
    shape: Kind("LogForwarder", &[
        ("s3", Object(&[("bucket_name*", Text), ("bucket_prefix", Text)])),
        ("cloudwatch", Object(&[("log_group_name*", Text), ("log_distribution_role_arn*", ROLE_ARN)])),
        ("applications", TEXTS),
        ("groups", List(&Object(&[("id*", Text), ("version", Text)]))),
    ]),
    methods: &["POST", "PATCH", "DELETE"],
    changeable: &["s3", "cloudwatch", "applications", "groups"],
    unique: "",
};

pub async fn admit(cluster: &Cluster, kind: &str, part: &mut Value) -> Answer<()> {
    let settings = cluster.account.settings();
    match kind {
        "Ingress" => options::check_listening(&settings, part["listening"].text()),
        "KubeletConfig" => {
            part["name"].default_to(format!("kubelet-{}", random_text(6)));
            require(
                settings.bypass_pids_limits || part["pod_pids_limit"].number() <= USUAL_PIDS_LIMIT,
                format!("The organization's highest 'pod_pids_limit' is {USUAL_PIDS_LIMIT}"),
            )
        }
        "ImageMirror" => {
            part["type"].default_to("digest");
            require(part["mirrors"].is_set(), "At least one mirror is required")
        }
        "LogForwarder" => admit_log_forwarder(cluster, part).await,
        _ => Ok(()),
    }
}

async fn admit_log_forwarder(cluster: &Cluster, part: &mut Value) -> Answer<()> {
    let (s3, cloudwatch) = (&part["s3"], &part["cloudwatch"]);
    require(
        s3.is_set() != cloudwatch.is_set(),
        "Exactly one of 's3' and 'cloudwatch' is required",
    )?;
    let mut applications = part["applications"].texts();
    for name in &applications {
        let is_known = LOG_GROUPS.iter().any(|(_, known)| known.contains(name));
        require(is_known, format!("Log application '{name}' does not exist"))?;
    }
    for group in part["groups"].items() {
        let found = LOG_GROUPS.iter().find(|(name, _)| group["id"] == *name);
        require(found.is_some(), format!("Log group '{}' does not exist", group["id"].text()))?;
        applications.extend(found.into_iter().flat_map(|(_, members)| *members));
    }
    require(!applications.is_empty(), "At least one application or group is required")?;
    let destination = json!({
        "bucket": s3["bucket_name"],
        "log_group": cloudwatch["log_group_name"],
        "role": cloudwatch["log_distribution_role_arn"],
    });
    cluster.account.ask::<()>("check_log_destination", destination).await?;
    part["status"] = json!({"state": "ready", "resolved_applications": applications});
    part["cluster_id"] = cluster.id.as_str().into();
    // The service picks the version of a group that names none.
    for group in part.get_mut("groups").and_then(Value::as_array_mut).into_iter().flatten() {
        group["version"].default_to("1");
    }
    Ok(())
}
