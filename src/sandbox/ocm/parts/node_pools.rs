//! Node pools, and the nodes that they bring up.

use std::{collections::BTreeMap, time::Duration};

use serde_json::{Value, json};

use super::{Collection, store::Change};
use crate::{
    kubernetes::Node,
    ocm::{
        catalog::{DEFAULT_DISK_GIB, MachineType},
        cluster::{
            Cluster,
            network::{self, Subnet},
        },
        document::{Field, fits, has_duplicates, link},
        error::{Answer, NO_CONTENT, invalid, require},
        shape::{
            COUNT, ID,
            Shape::{self, Between, Flag, Kind, List, Map, Matching, Object, OneOf, Text},
            TEXTS,
        },
        versions::{self, Release},
    },
    timer::Timer,
};

pub const PATH: &str = "node_pools";
const POOL_LABEL: &str = "hypershift.openshift.io/nodePool";
const SCALING_S: u32 = 240;
const DELETION_S: u32 = 120;
const MOST_NODES: i64 = 500;
const MOST_TAGS: usize = 25;
const MOST_MINORS_BEHIND: u16 = 2;

const LABEL_KEY: &str = r"([a-z0-9]([-a-z0-9.]*[a-z0-9])?/)?[A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?";
const LABEL_VALUE: &str = r"([A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?)?";
const SHARE: Shape = Matching(r"\d+|(100|\d\d?)%");
pub const VOLUME: Shape = Object(&[("size*", Between(75, 16384))]);
pub const METADATA_TOKENS: Shape = OneOf(&["optional", "required"]);

#[rustfmt::skip]
pub const POOLS: Collection = Collection {
    route: PATH,
    noun: "node-pool",
    shape: Kind("NodePool", &[
        ("id*", Matching("[a-z]([-a-z0-9]{0,13}[a-z0-9])?")),
        ("subnet*", Text),
        ("availability_zone", Text),
        ("replicas", COUNT),
        ("autoscaling", Kind("NodePoolAutoscaling", &[("min_replica*", COUNT), ("max_replica*", COUNT)])),
        ("auto_repair", Flag),
        ("labels", Map(&Text)),
        ("taints", List(&Object(&[
            ("key*", Matching(LABEL_KEY)),
            ("value", Matching(LABEL_VALUE)),
            ("effect*", OneOf(&["NoSchedule", "PreferNoSchedule", "NoExecute"])),
        ]))),
        ("version", Kind("Version", ID)),
        ("image_type", OneOf(&["Default"])),
        ("kubelet_configs", TEXTS),
        ("tuning_configs", TEXTS),
        ("node_drain_grace_period", Object(&[("value*", Between(0, 10080)), ("unit", OneOf(&["minutes"]))])),
        ("management_upgrade", Kind("NodePoolManagementUpgrade", &[
            ("type", OneOf(&["Replace"])),
            ("max_surge", SHARE),
            ("max_unavailable", SHARE),
        ])),
        ("aws_node_pool*", Kind("AWSNodePool", &[
            ("instance_type*", Text),
            ("tags", Map(&Text)),
            ("additional_security_group_ids", TEXTS),
            ("root_volume", VOLUME),
            ("ec2_metadata_http_tokens", METADATA_TOKENS),
            ("capacity_reservation", Object(&[
                ("id", Matching("cr-[0-9a-f]+")),
                ("preference", OneOf(&["none", "open", "capacity-reservations-only"])),
            ])),
            ("spot_market_options", Kind("AwsNodePoolSpotMarketOptions", &[("max_price", Matching(r"\d+(\.\d+)?"))])),
        ])),
    ]),
    methods: &["POST", "PATCH", "DELETE"],
    changeable: &[
        "replicas", "autoscaling", "labels", "taints", "auto_repair", "kubelet_configs",
        "tuning_configs", "node_drain_grace_period", "management_upgrade",
    ],
    unique: "id",
};

fn entries(map: &Value) -> impl Iterator<Item = (&str, &str)> {
    map.as_object().into_iter().flatten().map(|(key, value)| (key.as_str(), value.text()))
}

pub fn check_tags(tags: &Value) -> Answer<()> {
    require(entries(tags).count() <= MOST_TAGS, "Resource has too many AWS tags")?;
    let is_tag_text = |text: &str, longest: usize| {
        text.chars().count() <= longest
            && text.chars().all(|it| it.is_alphanumeric() || " _.:/=+-@".contains(it))
    };
    entries(tags).try_for_each(|(key, value)| {
        let is_valid = !key.is_empty() && is_tag_text(key, 128) && is_tag_text(value, 256);
        require(is_valid, format!("AWS tag '{key}' is not valid"))?;
        let reserved = r"aws:.*|api\.openshift\.com/.*|red-hat-managed|red-hat-clustertype";
        require(!fits(reserved, key), format!("AWS tag '{key}' is reserved"))
    })
}

pub fn check_labels(labels: &Value) -> Answer<()> {
    entries(labels).try_for_each(|(key, value)| {
        let is_valid = fits(LABEL_KEY, key) && fits(LABEL_VALUE, value);
        require(is_valid, format!("Label '{key}' is not valid"))
    })
}

pub fn check_total(nodes: i64) -> Answer<()> {
    require(nodes <= MOST_NODES, format!("A cluster has at most {MOST_NODES} compute nodes"))
}

pub fn check_skew(pool: Release, control_plane: Release) -> Answer<()> {
    require(
        pool <= control_plane && pool.minors_behind(control_plane) <= MOST_MINORS_BEHIND,
        format!("A node pool at {pool} cannot run under a control plane at {control_plane}"),
    )
}

/// The minimum and maximum number of nodes.
fn size(pool: &Value) -> (i64, i64) {
    let range = &pool["autoscaling"];
    let fixed = pool["replicas"].as_i64().map(|count| (count, count));
    fixed.unwrap_or((range["min_replica"].number(), range["max_replica"].number()))
}

/// One pool for each private subnet, which share the workers that the cluster asked for.
pub async fn add_defaults(cluster: &mut Cluster, subnets: &[Subnet]) -> Answer<()> {
    let (nodes, aws) = (cluster.document["nodes"].clone(), cluster.document["aws"].clone());
    let share = |count: &Value| count.number() / subnets.len() as i64;
    for (number, subnet) in subnets.iter().enumerate() {
        let id = if subnets.len() == 1 { "workers".into() } else { format!("workers-{number}") };
        let mut pool = json!({"id": id, "subnet": subnet.id, "aws_node_pool": {
            "instance_type": nodes["compute_machine_type"]["id"],
            "root_volume": nodes["compute_root_volume"]["aws"],
            "ec2_metadata_http_tokens": aws["ec2_metadata_http_tokens"],
        }});
        if let Some(groups) = aws.get("additional_compute_security_group_ids") {
            pool["aws_node_pool"]["additional_security_group_ids"] = groups.clone();
        }
        if let Some(labels) = nodes.get("compute_labels") {
            pool["labels"] = labels.clone();
        }
        if let Some(range) = nodes.get("autoscale_compute") {
            let (least, most) = (share(&range["min_replicas"]), share(&range["max_replicas"]));
            pool["autoscaling"] = json!({"min_replica": least, "max_replica": most});
        } else {
            pool["replicas"] = share(&nodes["compute"]).into();
        }
        complete(cluster, &mut pool, subnet).await?;
        cluster.parts.put(&POOLS, PATH, pool);
    }
    Ok(())
}

/// Fills in what the service decides.
async fn complete(cluster: &mut Cluster, pool: &mut Value, subnet: &Subnet) -> Answer<()> {
    let name = pool["aws_node_pool"]["instance_type"].text();
    let machine_type = MachineType::offered(&cluster.account, name, &subnet.zone).await?;
    cluster.machine_types.insert(name.into(), machine_type);
    let version = pool.get("version").unwrap_or(&cluster.document["version"]);
    pool["version"] = link("Version", "versions", version["id"].text());
    pool["availability_zone"] = subnet.zone.as_str().into();
    pool["auto_repair"].default_to(true);
    pool["node_drain_grace_period"]["value"].default_to(0);
    pool["node_drain_grace_period"]["unit"].default_to("minutes");
    for (name, default) in [("type", "Replace"), ("max_surge", "1"), ("max_unavailable", "0")] {
        pool["management_upgrade"][name].default_to(default);
    }
    pool["aws_node_pool"]["root_volume"]["size"].default_to(DEFAULT_DISK_GIB);
    pool["aws_node_pool"]["ec2_metadata_http_tokens"].default_to("optional");
    pool["status"] = status(0, "Waiting for machines to be provisioned");
    Ok(())
}

fn status(replicas: i64, message: &str) -> Value {
    json!({"kind": "NodePoolStatus", "current_replicas": replicas, "message": message})
}

pub async fn admit(cluster: &mut Cluster, pool: &mut Value) -> Answer<()> {
    let (account, aws) = (&cluster.account, &pool["aws_node_pool"]);
    let id = pool["id"].text();
    require(!fits(r"workers(-\d+)?", id), format!("The name '{id}' is reserved"))?;
    check_tags(&aws["tags"])?;
    let reservation = &aws["capacity_reservation"];
    require(
        !reservation["id"].is_set() || !matches!(reservation["preference"].text(), "none" | "open"),
        "A capacity reservation's id needs the preference 'capacity-reservations-only'",
    )?;
    require(
        !reservation.is_set() || aws["spot_market_options"].is_null(),
        "Spot instances cannot use a capacity reservation",
    )?;
    if let Some(id) = pool["version"]["id"].as_str() {
        let version = versions::offered(&account.settings(), id)?;
        check_skew(Release::of(&version)?, cluster.release()?)?;
    }
    network::check_security_groups(account, &cluster.vpc, &aws["additional_security_group_ids"])
        .await?;
    let subnet = Subnet::find(account, &json!([pool["subnet"]])).await?.pop();
    let subnet = subnet.filter(|subnet| !subnet.is_public);
    let subnet = subnet.ok_or_else(|| invalid("A node pool needs a private subnet"))?;
    subnet.check(&cluster.vpc, &cluster.document["network"])?;
    require(
        pool["availability_zone"].as_str().is_none_or(|zone| zone == subnet.zone),
        "The availability zone is not that of the subnet",
    )?;
    complete(cluster, pool, &subnet).await?;
    check_and_scale(cluster, pool)
}

pub fn admit_change(cluster: &mut Cluster, pool: &mut Value, patch: &Value) -> Answer<()> {
    require(!cluster.parts.is_leaving(PATH, pool["id"].text()), "The node pool is being deleted")?;
    // Setting replicas clears autoscaling, and the reverse.
    for (named, other) in [("replicas", "autoscaling"), ("autoscaling", "replicas")] {
        if patch[named].is_set() && patch[other].is_null() {
            pool.remove_field(other);
        }
    }
    check_and_scale(cluster, pool)
}

fn check_and_scale(cluster: &mut Cluster, pool: &Value) -> Answer<()> {
    require(
        pool["replicas"].is_set() != pool["autoscaling"].is_set(),
        "Exactly one of 'replicas' and 'autoscaling' is required",
    )?;
    let (least, most) = size(pool);
    if pool["autoscaling"].is_set() {
        let lowest = i64::from(!cluster.account.settings().autoscale_from_zero);
        require(least >= lowest, "The organization's node pools cannot autoscale from zero")?;
        require(most >= least.max(1), "'max_replica' must be at least 1, and 'min_replica'")?;
    }
    let others = cluster.parts.list(PATH).iter().filter(|other| other["id"] != pool["id"]);
    check_total(most + others.map(|other| size(other).1).sum::<i64>())?;
    check_labels(&pool["labels"])?;
    require(pool["kubelet_configs"].items().len() <= 1, "A node pool takes one kubelet config")?;
    for path in ["kubelet_configs", "tuning_configs"] {
        require(!has_duplicates(pool[path].items()), format!("'{path}' names one twice"))?;
        for name in pool[path].texts() {
            let exists = cluster.parts.list(path).iter().any(|config| config["name"] == name);
            require(exists, format!("'{name}' is not among the cluster's {path}"))?;
        }
    }
    start_scaling(cluster, pool["id"].text());
    Ok(())
}

fn start_scaling(cluster: &mut Cluster, id: &str) {
    cluster.parts.begin(PATH, id, Change::Scale, Timer::start(&cluster.account, SCALING_S));
}

/// Workers start only once the cluster is ready.
pub fn start_all(cluster: &mut Cluster) {
    for pool in cluster.parts.list(PATH).to_vec() {
        start_scaling(cluster, pool["id"].text());
    }
}

/// Whether the pool has reached its size.
pub async fn scale(cluster: &mut Cluster, id: &str) -> Answer<bool> {
    let pool = cluster.parts.get(PATH, id)?;
    let (current, (least, most)) = (pool["status"]["current_replicas"].number(), size(pool));
    let wanted = current.max(least).min(most);
    let obstacle =
        if wanted > current { cluster.worker_obstacle(&pool["subnet"]).await? } else { None };
    cluster.parts.get_mut(PATH, id)?["status"] = match &obstacle {
        Some(obstacle) => status(current, obstacle),
        None => status(wanted, ""),
    };
    Ok(obstacle.is_none())
}

pub fn delete(cluster: &mut Cluster, id: &str) -> Answer {
    let mut ids = cluster.parts.list(PATH).iter().map(|pool| pool["id"].text());
    require(
        ids.any(|other| other != id && !cluster.parts.is_leaving(PATH, other)),
        "The last node pool cannot be deleted from a cluster",
    )?;
    if !cluster.parts.is_leaving(PATH, id) {
        cluster.parts.get_mut(PATH, id)?["status"]["message"] = "Deleting".into();
        cluster.parts.begin(PATH, id, Change::Remove, Timer::start(&cluster.account, DELETION_S));
    }
    Ok(NO_CONTENT)
}

/// Runs one round of evictions, and returns whether the pool's nodes are empty.
/// `node_drain_grace_period` never overrides a disruption budget here.
pub async fn drain(cluster: &Cluster, id: &str) -> bool {
    let own = nodes(cluster)
        .into_iter()
        .filter(|node| node.labels.get(POOL_LABEL).is_some_and(|it| it == id));
    let round =
        cluster.kubernetes.backend().drain(own.map(|node| node.name).collect(), Duration::ZERO);
    // Every other request waits for this one.
    matches!(tokio::time::timeout(Duration::from_secs(5), round).await, Ok(Ok(())))
}

/// Checks that no pool references `config` in this field.
pub fn check_unused(cluster: &Cluster, field: &str, config: &Value) -> Answer<()> {
    let mut pools = cluster.parts.list(PATH).iter();
    let user = pools.find(|pool| pool[field].items().contains(&config["name"]));
    let (name, user) = (config["name"].text(), user.map_or("", |pool| pool["id"].text()));
    require(user.is_empty(), format!("'{name}' is referenced in node pool '{user}'"))
}

pub fn add_system_tags(cluster: &Cluster, pool: &mut Value) {
    let (id, name) = (pool["id"].text().to_owned(), cluster.document["name"].text());
    let tags = &mut pool["aws_node_pool"]["tags"];
    for (key, value) in [
        ("api.openshift.com/environment", "production"),
        ("api.openshift.com/id", &cluster.id),
        ("api.openshift.com/legal-entity-id", cluster.document["organization"]["id"].text()),
        ("api.openshift.com/name", name),
        ("api.openshift.com/nodepool-hypershift", &format!("{name}-{id}")),
        ("api.openshift.com/nodepool-ocm", &id),
        ("red-hat-clustertype", "rosa"),
        ("red-hat-managed", "true"),
    ] {
        tags[key] = value.into();
    }
}

pub fn running(cluster: &Cluster) -> i64 {
    cluster.parts.list(PATH).iter().map(|pool| pool["status"]["current_replicas"].number()).sum()
}

pub fn nodes(cluster: &Cluster) -> Vec<Node> {
    let mut nodes = Vec::new();
    for pool in cluster.parts.list(PATH) {
        let (id, name) = (pool["id"].text(), pool["aws_node_pool"]["instance_type"].text());
        let Some(machine_type) = cluster.machine_types.get(name) else { continue };
        let built_in = [
            (POOL_LABEL, id),
            ("node-role.kubernetes.io/worker", ""),
            ("kubernetes.io/arch", machine_type.architecture()),
            ("node.kubernetes.io/instance-type", name),
            ("topology.kubernetes.io/zone", pool["availability_zone"].text()),
        ];
        let labels: BTreeMap<String, String> = (entries(&pool["labels"]).chain(built_in))
            .map(|(key, value)| (key.into(), value.into()))
            .collect();
        nodes.extend((1..=pool["status"]["current_replicas"].number()).map(|number| Node {
            name: format!("{id}-node-{number}"),
            labels: labels.clone(),
            taints: serde_json::from_value(pool["taints"].clone()).unwrap_or_default(),
            cpus: machine_type.vcpus,
            memory_mib: machine_type.memory_mib,
            pods: 110,
        }));
    }
    nodes
}
