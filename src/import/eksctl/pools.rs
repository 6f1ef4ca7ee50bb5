//! eksctl's node groups. Managed and self-managed ones both become managed node groups.

use serde_json::Value;

use super::roles::SSM_POLICY;
use super::{machines, network};
use crate::answers::{Format, KeyPath, default_pool_path};
use crate::import::Topic;
use crate::import::definition::Entry;
use crate::import::draft::{Draft, entry_name, taint};

/// It is also keelup's default for `min`, which is then left unset.
const DEFAULT_SIZE: i64 = 2;

const LOST: &[(&str, &str)] = &[
    (
        "securityGroups.attachIDs",
        "the nodes get only the cluster's security group, so what these admit cannot reach them",
    ),
    ("targetGroupARNs", "the nodes are not registered with these target groups"),
    ("classicLoadBalancerNames", "the nodes are not registered with these load balancers"),
    ("maxInstanceLifetime", "nodes are replaced only by an upgrade or a change"),
    ("localZones", "the nodes run in the region's own zones"),
];

pub fn convert(config: &Entry<'_>, eks: &KeyPath, draft: &mut Draft) {
    let (own, groups) = (config.get("nodeGroups"), super::node_groups(config));
    if own.is_given() {
        draft.note(
            Topic::Check,
            &own,
            "become managed node groups, the only kind that keelup creates",
        );
    }
    if groups.is_empty() {
        let text = "there are none, but keelup needs one, so it adds its default pool, whose nodes are billed";
        draft.hold(
            &config.get("managedNodeGroups"),
            &default_pool_path().child("instance_types"),
            text,
        );
    }
    let mut pools = Vec::new();
    for group in &groups {
        let to = add(group, &eks.child("node_pools"), draft);
        machines::convert(group, &to, draft);
        size(group, &to, draft);
        placement(config, group, &to, eks, draft);
        labels(config, group, &to.child("labels"), draft);
        taints(&group.get("taints"), &to.child("taints"), draft);
        shell(group, &to.child("ssm"), draft);
        draft.copy(&group.get("tags"), &to.child("tags"));
        group.leave_all(&[(
            "propagateASGTags",
            "is not needed: the autoscaler reads a managed group's labels and taints from EKS",
        )]);
        group.lose_all(LOST);
        let limit = group.get("updateConfig");
        let share = limit.get("maxUnavailablePercentage");
        draft.copy(&limit.get("maxUnavailable"), &to.child("max_unavailable"));
        draft.put_some(
            &share,
            &to.child("max_unavailable"),
            share.number().map(|it| format!("{it}%")),
        );
        pools.push((group, to));
    }
    keep_a_node(&pools, draft);
    repair(&groups, &eks.child("node_repair"), draft);
}

pub fn any_can_grow(eks: &KeyPath, draft: &Draft) -> bool {
    let pools = draft.document.get(&eks.child("node_pools")).and_then(Value::as_object);
    let size = |pool: &Value, key| pool[key].as_i64().unwrap_or(DEFAULT_SIZE);
    pools.into_iter().flatten().any(|(_, pool)| size(pool, "max") > size(pool, "min"))
}

fn add(group: &Entry<'_>, pools: &KeyPath, draft: &mut Draft) -> KeyPath {
    let name = group.get("name").text().unwrap_or("nodes");
    // A template's placeholder stays, so that it is not taken for a name.
    if Format::Name.clean(name).is_ok() || name.contains(['<', '$', '{']) {
        return draft.add(group, pools, name);
    }
    let fit = entry_name(name);
    draft.note(
        Topic::Check,
        &group.get("name"),
        format!("is not a name that a pool can have, so it is {fit}"),
    );
    draft.add(group, pools, &fit)
}

fn size(group: &Entry<'_>, to: &KeyPath, draft: &mut Draft) {
    let [min, max, desired] = ["minSize", "maxSize", "desiredCapacity"].map(|key| group.get(key));
    let fewest = if min.is_given() { &min } else { &desired };
    let most = [&max, &desired].into_iter().find(|it| it.is_given()).unwrap_or(&min);
    let (low, high) =
        (fewest.number().unwrap_or(DEFAULT_SIZE), most.number().unwrap_or(DEFAULT_SIZE));
    draft.put(fewest, &to.child("min"), low);
    draft.put(most, &to.child("max"), high.max(1));
    draft.put_some(&desired, &to.child("starting_size"), desired.number().filter(|it| *it != low));
}

/// keelup wants one node that is sure to be there for CoreDNS, and eksctl does not.
fn keep_a_node(pools: &[(&Entry<'_>, KeyPath)], draft: &mut Draft) {
    let count = |pool: &KeyPath, key| draft.document.get(&pool.child(key)).and_then(Value::as_u64);
    let is_open = |pool: &KeyPath| {
        let taints = draft.document.get(&pool.child("taints")).and_then(Value::as_array);
        taints
            .into_iter()
            .flatten()
            .filter_map(Value::as_str)
            .all(|it| it.ends_with(":PreferNoSchedule"))
    };
    let open = || pools.iter().filter(|it| is_open(&it.1));
    if open().any(|it| count(&it.1, "min") != Some(0)) {
        return;
    }
    if let Some((group, pool)) = open().find(|it| count(&it.1, "starting_size").is_some()) {
        draft.document.set(&pool.child("min"), 1.into());
        draft.note(
            Topic::Check,
            &group.get("minSize"),
            "is raised to 1, so that CoreDNS always has a node",
        );
    }
}

fn placement(
    config: &Entry<'_>,
    group: &Entry<'_>,
    to: &KeyPath,
    eks: &KeyPath,
    draft: &mut Draft,
) {
    let (zones, subnets, key) =
        (group.get("availabilityZones"), group.get("subnets"), eks.child("network"));
    let (private, is_existing) = (group.get("privateNetworking"), network::is_existing(config));
    let was_private = private.is_on();
    let is_private = match is_existing {
        true => draft.document.get(&key.join("subnets.private")).is_some(),
        false => draft.document.get(&key.child("nat")).is_none_or(|it| it != "none"),
    };
    for name in ["withShared", "withLocal"].map(|it| group.get("securityGroups").get(it)) {
        if name.flag() == Some(false) {
            let text =
                "all nodes share the cluster's security group, so every pool can reach this one";
            draft.hold(&name, &key.child("network_policy"), text);
        }
    }
    if !is_existing {
        draft.copy(&zones, &to.child("zones"));
        group.lose_all(&[(
            "subnets",
            "the pool runs in all of the new VPC's zones, unless you set its `zones`",
        )]);
    } else if subnets.is_given() {
        let ids = subnets.texts().into_iter().map(|name| network::subnet_named(config, name));
        return draft.put(&subnets, &to.child("subnets"), Value::from_iter(ids));
    } else if zones.is_given() {
        let tier = if is_private { "private" } else { "public" };
        let ids = zones.texts().into_iter().map(|zone| network::subnet_in(config, tier, zone));
        draft.put(&zones, &to.child("subnets"), Value::from_iter(ids));
    }
    if is_private && !was_private {
        let text = "had public addresses, and now runs in the private subnets like every pool";
        draft.note(Topic::Check, group, text);
    } else if was_private && !is_private {
        let answer = if is_existing { to.child("subnets") } else { key.child("nat") };
        draft.hold(
            &private,
            &answer,
            "the cluster has no private subnets with egress, so the nodes get public addresses",
        );
    }
}

fn labels(config: &Entry<'_>, group: &Entry<'_>, to: &KeyPath, draft: &mut Draft) {
    draft.copy(&group.get("labels"), to);
    if draft.document.get(to).is_some_and(|it| !it.is_object()) {
        return;
    }
    // eksctl adds these to every node, and pods may select on them.
    for (label, from) in
        [("cluster-name", config.get("metadata.name")), ("nodegroup-name", group.get("name"))]
    {
        if let Some(value) = from.text().and_then(|it| Format::LabelValue.clean(it).ok()) {
            draft.assume(&to.child(format!("alpha.eksctl.io/{label}")), value);
        }
    }
}

/// Either a list of `{key, value, effect}`, or a map from keys to `value:Effect`.
fn taints(from: &Entry<'_>, to: &KeyPath, draft: &mut Draft) {
    let from_map = |(key, rest): (&str, Entry<'_>)| {
        let rest = rest.text()?;
        Some(if rest.contains(':') { format!("{key}={rest}") } else { format!("{key}:{rest}") })
    };
    let taints: Vec<String> = match from.peek().is_array() {
        true => from.items().iter().map(|it| taint(it, "effect")).collect(),
        false => from.entries().into_iter().filter_map(from_map).collect(),
    };
    if !taints.is_empty() {
        draft.put(from, to, taints);
    }
}

/// eksctl's node role admits Systems Manager, unless the file lists the role's policies itself.
fn shell(group: &Entry<'_>, to: &KeyPath, draft: &mut Draft) {
    let (ssh, iam) = (group.get("ssh"), group.get("iam"));
    draft.copy(&ssh.get("enableSsm"), to);
    let listed = iam.get("attachPolicyARNs");
    if listed.texts().iter().any(|arn| arn.ends_with(SSM_POLICY)) {
        draft.put(&listed, to, true);
    } else if ["attachPolicyARNs", "instanceRoleARN", "instanceProfileARN"]
        .iter()
        .all(|it| !iam.get(it).is_given())
    {
        draft.assume(to, true);
    }
    let is_allowed =
        ssh.get("allow").flag().unwrap_or_else(|| ssh.has_key_starting(&["publickey"]));
    if is_allowed {
        ssh.accept();
        let text = "keelup opens no SSH port and installs no key; a pool with `ssm` has a shell through Systems Manager";
        draft.note(Topic::Check, &ssh, text);
    } else {
        ssh.leave_rest(&["publickey", "sourcesecurity"], "has no effect without `allow`");
    }
}

fn repair(groups: &[Entry<'_>], to: &KeyPath, draft: &mut Draft) {
    let settings = Vec::from_iter(groups.iter().map(|group| group.get("nodeRepairConfig")));
    for from in &settings {
        from.leave_rest(
            &["max", "noderepairconfig"],
            "has no equivalent: EKS's own limits and actions apply",
        );
    }
    let enabled = Vec::from_iter(settings.iter().map(|it| it.get("enabled")).filter(Entry::is_on));
    let Some(first) = enabled.first() else { return };
    draft.put(first, to, true);
    if enabled.len() < groups.len() {
        draft.note(
            Topic::Check,
            first,
            "applies to every pool, so EKS also replaces the others' unhealthy nodes",
        );
    }
}
