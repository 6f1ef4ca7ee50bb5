//! The instances of an eksctl node group: their type, price, image and disk.

use crate::answers::{Format, KeyPath};
use crate::import::Topic;
use crate::import::definition::Entry;
use crate::import::draft::Draft;

const NOT_RUN: &str =
    "keelup runs no commands on nodes, so whatever these install or harden is missing";
const DISK_SPEED: &str = "the disks have gp3's base speed, 3,000 IOPS and 125 MiB/s";
const LOST: &[(&str, &str)] = &[
    ("kubeletExtraConfig", "the kubelet keeps the image's settings"),
    ("bottlerocket", "Bottlerocket keeps its default settings"),
    ("maxPodsPerNode", "the instance type decides how many pods a node runs"),
    ("additionalVolumes", "each node has only the one disk"),
    ("volumeIOPS", DISK_SPEED),
    ("volumeThroughput", DISK_SPEED),
    ("releaseVersion", "the nodes start with the newest image for the cluster's version"),
    ("efaEnabled", "the nodes get no Elastic Fabric Adapter"),
    ("enclaveEnabled", "the nodes cannot run Nitro Enclaves"),
    ("placement", "the nodes are in no placement group"),
];

/// Keys whose loss changes what the nodes cost or where they run.
const BILLED: &[(&str, &str)] = &[
    (
        "capacityReservation",
        "keelup targets no reservation, so the nodes may be billed on top of one that stays unused",
    ),
    ("instanceMarketOptions", "keelup uses no Capacity Blocks, so the nodes are billed on demand"),
    ("outpostARN", "keelup has no Outposts, so the nodes run, and are billed, in the region"),
];

pub fn convert(group: &Entry<'_>, to: &KeyPath, draft: &mut Draft) {
    group.implied(&[("containerRuntime", "containerd")]);
    group.lose_all(LOST);
    instance_types(group, &to.child("instance_types"), draft);
    spot(group, &to.child("spot"), draft);
    image(group, &to.child("image"), draft);
    disk(group, to, draft);
    if !group.get("disableIMDSv1").is("true") {
        group.get("disableIMDSv1").leave("has no equivalent: nodes always require IMDSv2");
    }
    let (shields_pods, hops) = (group.get("disablePodIMDS"), to.child("metadata_hop_limit"));
    let limit = shields_pods.flag().map(|is_on| if is_on { 1 } else { 2 });
    draft.put_some(&shields_pods, &hops, limit);
    draft.hold_if_invalid(&shields_pods, &hops, "pods can read the nodes' credentials");

    // With a template, eksctl sets none of its own defaults, and the file does not show the template's.
    let template = group.get("launchTemplate");
    if template.is_given() {
        let text = "keelup writes its own launch template, so this one's instance type, image, disks, \
                    key, security groups and user data are all lost; the nodes get keelup's defaults";
        return draft.hold_if_wanted(&template, &to.child("instance_types"), text);
    }
    draft.assume(&to.child("instance_types"), "m5.large");
    draft.assume(&to.child("disk_gib"), 80);
    draft.assume(&hops, 2);
}

fn instance_types(group: &Entry<'_>, to: &KeyPath, draft: &mut Draft) {
    for key in ["instanceTypes", "instancesDistribution.instanceTypes", "instanceType"] {
        let given = group.get(key);
        if !given.is("mixed") {
            draft.copy(&given, to);
        }
    }
    let selector = group.get("instanceSelector");
    if draft.document.get(to).is_some() {
        selector.leave("is not needed, since the instance types are listed");
    } else if selector.is_given() {
        draft.ask(&selector, to, "the instance types");
        draft.hold_if_wanted(
            &selector,
            to,
            "keelup does not choose instance types by their size, and they decide the cost",
        );
    }
    for (key, consequence) in BILLED {
        draft.hold_if_wanted(&group.get(key), to, consequence);
    }
}

/// A managed node group is all spot or all on-demand.
fn spot(group: &Entry<'_>, to: &KeyPath, draft: &mut Draft) {
    draft.copy(&group.get("spot"), to);
    let distribution = group.get("instancesDistribution");
    let base = distribution.get("onDemandBaseCapacity").number().unwrap_or(0);
    let share = distribution.get("onDemandPercentageAboveBaseCapacity");
    match (base, share.number().unwrap_or(100)) {
        (_, 100) => distribution.leave_rest(&["maxprice"], "has no effect without spot instances"),
        (0, 0) => {
            draft.put(&share, to, true);
            let text = "a managed node group has no price limit, so spot nodes may cost up to the on-demand price";
            draft.hold_if_wanted(&distribution.get("maxPrice"), to, text);
        }
        _ => draft.hold(
            &share,
            to,
            "a pool cannot mix spot and on-demand nodes, so all are on demand, which costs more",
        ),
    }
    distribution.leave_rest(
        &["spot", "capacityrebalance", "maxprice"],
        "has no equivalent: EKS chooses and rebalances spot capacity",
    );
}

fn image(group: &Entry<'_>, to: &KeyPath, draft: &mut Draft) {
    let family = group.get("amiFamily");
    match family.translate(&[("AmazonLinux2023", "al2023"), ("Bottlerocket", "bottlerocket")]) {
        Some(image) => draft.put(&family, to, image),
        None if family.is("AmazonLinux2") => {
            draft.note(Topic::Check, &family, "Amazon Linux 2 is retired, so the pool runs al2023");
        }
        None => draft.hold_if_wanted(
            &family,
            to,
            "keelup has only al2023 and bottlerocket, so the nodes run another operating system",
        ),
    }
    for commands in ["preBootstrapCommands", "overrideBootstrapCommand"] {
        draft.hold_if_wanted(&group.get(commands), to, NOT_RUN);
    }
    let ami = group.get("ami");
    if !ami.is("auto") && !ami.is("auto-ssm") {
        draft.hold_if_wanted(
            &ami,
            to,
            "the nodes run EKS's stock image, without whatever this one adds or hardens",
        );
    }
}

fn disk(group: &Entry<'_>, to: &KeyPath, draft: &mut Draft) {
    draft.copy(&group.get("volumeSize"), &to.child("disk_gib"));
    if !group.get("volumeType").is("gp3") {
        group.lose_all(&[("volumeType", "the disks are gp3")]);
    }
    if !group.get("volumeEncrypted").is("true") {
        group.get("volumeEncrypted").leave("has no equivalent: disks are always encrypted");
    }
    let (key, to) = (group.get("volumeKmsKeyID"), to.child("disk_key_arn"));
    match key.text() {
        None => {}
        Some(arn) if Format::KmsKeyArn.clean(arn).is_ok() => draft.copy(&key, &to),
        Some(_) => {
            draft.ask(&key, &to, "the ARN of the key");
            let text = "keelup needs the key's ARN, not its id or alias; without it, the disks use the account's default key";
            draft.hold(&key, &to, text);
        }
    }
}
