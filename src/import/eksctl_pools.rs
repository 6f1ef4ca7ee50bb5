//! eksctl's node groups. Managed and self-managed ones both become managed node groups.

use serde_json::Value;

use super::Topic;
use super::definition::Entry;
use super::draft::{Draft, taint};
use crate::answers::KeyPath;

/// eksctl makes users list these as soon as they list any policy. keelup handles them itself.
const BASIC_POLICIES: [&str; 4] = [
    "/AmazonEKSWorkerNodePolicy",
    "/AmazonEKS_CNI_Policy",
    "/AmazonEC2ContainerRegistryReadOnly",
    "/AmazonEC2ContainerRegistryPullOnly",
];

pub fn convert(config: &Entry<'_>, eks: &KeyPath, draft: &mut Draft) {
    let (own, managed) = (config.get("nodeGroups"), config.get("managedNodeGroups"));
    let groups = [own.items(), managed.items()].concat();
    if own.is_given() {
        draft.note(
            Topic::Check,
            &own,
            "become managed node groups, the only kind that keelup creates",
        );
    } else if groups.is_empty() {
        draft.note(
            Topic::Check,
            &managed,
            "there are none, so the cluster gets keelup's default pool",
        );
    }
    for group in &groups {
        let name = group.get("name").text().unwrap_or("nodes");
        let to = draft.add(group, &eks.child("node_pools"), name);
        machines(group, &to, draft);
        size(group, &to, draft);
        placement(group, eks, draft);
        draft.copy(&group.get("labels"), &to.child("labels"));
        taints(&group.get("taints"), &to.child("taints"), draft);
        let boundary = group.get("iam.instanceRolePermissionsBoundary");
        draft.copy(&boundary, &eks.join("iam.permissions_boundary"));
    }
    policies(&groups, &eks.join("iam.node_policies"), draft);
}

fn machines(group: &Entry<'_>, to: &KeyPath, draft: &mut Draft) {
    group.implied(&[
        ("instanceType", "mixed"),
        ("volumeType", "gp3"),
        ("volumeEncrypted", "true"),
        ("disableIMDSv1", "true"),
        ("containerRuntime", "containerd"),
        ("ssh.allow", "false"),
    ]);
    let types = to.child("instance_types");
    for key in ["instanceTypes", "instancesDistribution.instanceTypes", "instanceType"] {
        let given = group.get(key);
        if !given.is("mixed") {
            draft.copy(&given, &types);
        }
    }
    let chooser = ["instanceSelector", "launchTemplate"].map(|key| group.get(key));
    match chooser.iter().find(|it| it.is_given() && draft.document.get(&types).is_none()) {
        Some(chooser) => {
            let text = "would have chosen the instance type; m5.large is used instead";
            draft.note(Topic::Check, chooser, text);
            draft.put(chooser, &types, "m5.large");
        }
        None => draft.assume(&types, "m5.large"),
    }
    draft.copy_all(group, to, &[("spot", "spot"), ("volumeSize", "disk_gib")]);
    draft.assume(&to.child("disk_gib"), 80);
    spot(&group.get("instancesDistribution"), to, draft);

    let family = group.get("amiFamily");
    let images = [("AmazonLinux2023", "al2023"), ("Bottlerocket", "bottlerocket")];
    match family.translate(&images) {
        Some(image) => draft.put(&family, &to.child("image"), image),
        None if family.is("AmazonLinux2") => {
            draft.note(Topic::Check, &family, "Amazon Linux 2 is retired, so the pool runs al2023");
        }
        None => family.leave("has no equivalent, so the pool runs al2023"),
    }
    let shields_pods = group.get("disablePodIMDS");
    draft.put(
        &shields_pods,
        &to.child("metadata_hop_limit"),
        if shields_pods.is_on() { 1 } else { 2 },
    );
}

/// A managed node group is all spot or all on-demand. A mix becomes on-demand, which AWS cannot
/// reclaim.
fn spot(distribution: &Entry<'_>, to: &KeyPath, draft: &mut Draft) {
    let base = distribution.get("onDemandBaseCapacity");
    let share = distribution.get("onDemandPercentageAboveBaseCapacity");
    if (!base.is_given() || base.is("0")) && share.is("0") {
        draft.put(&share, &to.child("spot"), true);
    } else if !share.is("100") {
        share.leave("has no equivalent: a pool cannot mix in spot capacity, so it is on demand");
    }
}

fn size(group: &Entry<'_>, to: &KeyPath, draft: &mut Draft) {
    let [min, max, desired] = ["minSize", "maxSize", "desiredCapacity"].map(|key| group.get(key));
    let fewest = if min.is_given() { &min } else { &desired };
    let most = [&max, &desired].into_iter().find(|it| it.is_given()).unwrap_or(&min);
    let (low, high) = (fewest.number().unwrap_or(2), most.number().unwrap_or(2));
    draft.put(fewest, &to.child("min"), low);
    draft.put(most, &to.child("max"), high.max(1));
    if desired.number().is_some_and(|count| count != low) {
        desired.leave("has no equivalent: a pool starts at `min`");
    }
}

fn placement(group: &Entry<'_>, eks: &KeyPath, draft: &mut Draft) {
    let network = draft.document.get(&eks.child("network")).unwrap_or(&Value::Null);
    let is_private = match network.get("subnets") {
        Some(subnets) => subnets.get("private").is_some(),
        None => network["nat"] != "none",
    };
    if group.get("privateNetworking").is_on() != is_private {
        let text = match is_private {
            true => "had public addresses, and now runs in the private subnets like every pool",
            false => {
                "was private, and now runs in the public subnets, since there is no NAT gateway"
            }
        };
        draft.note(Topic::Check, group, text);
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

fn policies(groups: &[Entry<'_>], to: &KeyPath, draft: &mut Draft) {
    let listed = groups.iter().flat_map(|group| group.get("iam.attachPolicyARNs").items());
    let is_extra = |arn: &str| !BASIC_POLICIES.iter().any(|basic| arn.ends_with(basic));
    let extra: Vec<Entry<'_>> = listed.filter(|it| it.text().is_some_and(is_extra)).collect();
    let Some(first) = extra.first() else { return };
    draft.put(first, to, Value::from_iter(extra.iter().map(Entry::peek)));
    if groups.len() > 1 {
        draft.note(
            Topic::Check,
            first,
            "the pools share one role, so each gets every pool's policies",
        );
    }
}
