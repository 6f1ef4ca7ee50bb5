//! The roles of the nodes and the control plane. eksctl has a role for each node group and a
//! boundary for each role, and keelup has one of each for all.

use std::collections::BTreeSet;

use super::addons::{self, EBS_DRIVER, EFS_DRIVER};
use super::policies::{self, IMAGE_BUILDER};
use super::workloads::{self, Account};
use crate::answers::KeyPath;
use crate::import::Topic;
use crate::import::definition::Entry;
use crate::import::draft::Draft;

pub const SSM_POLICY: &str = "/AmazonSSMManagedInstanceCore";
/// eksctl makes users list these as soon as they list any policy. keelup handles them itself.
const BASIC_POLICIES: [&str; 5] = [
    "/AmazonEKSWorkerNodePolicy",
    "/AmazonEKS_CNI_Policy",
    "/AmazonEC2ContainerRegistryReadOnly",
    "/AmazonEC2ContainerRegistryPullOnly",
    SSM_POLICY,
];
/// The keys of `withAddonPolicies` that AWS has a managed policy for.
const MANAGED: [(&str, &str); 3] = [
    ("cloudWatch", "CloudWatchAgentServerPolicy"),
    ("imageBuilder", IMAGE_BUILDER),
    ("xRay", "AWSXRayDaemonWriteAccess"),
];
const NO_RIGHTS: &str = "the nodes do not get these rights; give the pods that need them an entry under workload_identities";
const LOST: &[(&str, &str)] = &[
    (
        "externalDNS",
        "the nodes get no Route 53 rights; with dns.zones, keelup runs external-dns under a role of its own",
    ),
    (
        "certManager",
        "the nodes get no Route 53 rights; with tls.enabled, keelup runs cert-manager under a role of its own",
    ),
    ("appMesh", NO_RIGHTS),
    ("appMeshPreview", NO_RIGHTS),
    ("fsx", NO_RIGHTS),
];

pub fn convert(config: &Entry<'_>, eks: &KeyPath, draft: &mut Draft) {
    let groups = super::node_groups(config);
    node_policies(config, &groups, &eks.join("iam.node_policies"), draft);
    for group in &groups {
        addon_policies(config, &group.get("iam.withAddonPolicies"), eks, draft);
    }
    boundary(config, &groups, &eks.join("iam.permissions_boundary"), draft);
    config
        .lose_all(&[("iam.serviceRoleARN", "keelup creates a role for the control plane instead")]);
    cni_policy(&config.get("iam.withOIDC"), &eks.child("node_pools"), draft);
}

/// With an OIDC provider, eksctl takes the VPC CNI's policy off the nodes' role. keelup leaves it
/// there, which matters in each pool whose pods can use that role.
fn cni_policy(oidc: &Entry<'_>, pools: &KeyPath, draft: &mut Draft) {
    let all = draft.document.get(pools).and_then(|it| it.as_object()).cloned().unwrap_or_default();
    let is_open =
        |pool: &serde_json::Value| pool["metadata_hop_limit"].as_u64().is_some_and(|it| it > 1);
    for (name, _) in all.iter().filter(|(_, pool)| oidc.is("true") && is_open(pool)) {
        let text = format!(
            "keelup leaves the VPC CNI's policy on the nodes' role, so the pods of {name} can change network \
             interfaces, unless its metadata_hop_limit is 1"
        );
        draft.hold(oidc, &pools.child(name).child("metadata_hop_limit"), text);
    }
}

fn node_policies(config: &Entry<'_>, groups: &[Entry<'_>], to: &KeyPath, draft: &mut Draft) {
    let extras_of = |group: &Entry<'_>| -> BTreeSet<String> {
        let listed = group.get("iam.attachPolicyARNs").texts().into_iter();
        let listed = listed.filter(|arn| !BASIC_POLICIES.iter().any(|basic| arn.ends_with(basic)));
        let named =
            MANAGED.iter().filter(|it| group.get("iam.withAddonPolicies").get(it.0).is_on());
        let named = named.map(|it| policies::partition(config).managed_policy(it.1));
        listed.map(str::to_owned).chain(named).collect()
    };
    let extras = Vec::from_iter(groups.iter().map(extras_of));
    let all = BTreeSet::from_iter(extras.iter().flatten().cloned());
    if let Some((first, _)) = groups.iter().zip(&extras).find(|it| !it.1.is_empty()) {
        draft.put(&first.get("iam"), to, Vec::from_iter(all.clone()));
        if extras.iter().any(|own| *own != all) {
            let text =
                "keelup's pools share their policies, so each gets those of all the others too";
            draft.hold(&first.get("iam"), to, text);
        }
    }
    for iam in groups.iter().map(|group| group.get("iam")) {
        let text = "the nodes get a new role instead, with the basic node policies and none of this one's rights or limits";
        for key in ["instanceRoleARN", "instanceProfileARN"] {
            draft.hold_if_wanted(&iam.get(key), to, text);
        }
        let inline = iam.get("attachPolicy");
        if inline.get("Statement").items().iter().any(|it| it.get("Effect").is("Deny")) {
            let text =
                "the nodes' role takes only managed policies, so nothing is denied to it any more";
            draft.hold_if_wanted(&inline, to, text);
        } else {
            iam.lose_all(&[("attachPolicy", NO_RIGHTS)]);
        }
        iam.lose_all(&[(
            "instanceRoleName",
            "keelup names the role itself, so policies that name this one must change",
        )]);
    }
}

/// eksctl gives these rights to the nodes, and so to every pod. Here only their user gets them.
fn addon_policies(config: &Entry<'_>, from: &Entry<'_>, eks: &KeyPath, draft: &mut Draft) {
    from.lose_all(LOST);
    let autoscaler = from.get("autoScaler");
    if autoscaler.is_on() {
        draft.put(&autoscaler, &eks.child("autoscaler"), true);
        let text =
            "keelup runs cluster-autoscaler with a role of its own, so do not install it again";
        draft.note(Topic::Check, &autoscaler, text);
    }
    for (wish, addon) in [(from.get("ebs"), EBS_DRIVER), (from.get("efs"), EFS_DRIVER)] {
        if wish.is_on() {
            addons::install(&wish, addon, eks, draft);
            let text = format!(
                "keelup installs the add-on {addon} with a role of its own, so do not install it again"
            );
            draft.note(Topic::Check, &wish, text);
        }
    }
    const ACCOUNT: Account<'_> =
        Account { namespace: "kube-system", name: "aws-load-balancer-controller" };
    for wish in ["awsLoadBalancerController", "albIngress"].map(|key| from.get(key)) {
        let existing = KeyPath::dotted("workload_identities").child(ACCOUNT.name);
        if wish.is_on() && draft.document.get(&existing).is_none() {
            let to = workloads::add(&wish, &ACCOUNT, draft);
            let statements =
                policies::statements(config, |name| name == "awsLoadBalancerController");
            draft.put_some(&wish, &to.child("policy_document"), policies::document(statements));
            let text = format!(
                "the rights go to the service account {}/{} instead of the nodes, so install the controller under that account",
                ACCOUNT.namespace, ACCOUNT.name
            );
            draft.note(Topic::Check, &wish, text);
        }
    }
}

fn boundary(config: &Entry<'_>, groups: &[Entry<'_>], to: &KeyPath, draft: &mut Draft) {
    let addons = config.get("addons").items();
    let associations = addons.iter().flat_map(|it| it.get("podIdentityAssociations").items());
    let associations = associations.chain(config.get("iam.podIdentityAssociations").items());
    let accounts = config.get("iam.serviceAccounts").items().into_iter().chain(addons.clone());
    let given: Vec<Entry<'_>> = [config.get("iam.serviceRolePermissionsBoundary")]
        .into_iter()
        .chain(groups.iter().map(|it| it.get("iam.instanceRolePermissionsBoundary")))
        .chain(accounts.map(|it| it.get("permissionsBoundary")))
        .chain(associations.map(|it| it.get("permissionsBoundaryARN")))
        .filter(Entry::is_given)
        .collect();
    let Some(first) = given.first() else { return };
    let distinct = BTreeSet::from_iter(given.iter().filter_map(Entry::text));
    if distinct.len() > 1 {
        draft.ask(first, to, "the ARN of one boundary for every role");
        let all = Vec::from_iter(distinct).join(" and ");
        draft.hold(
            first,
            to,
            format!("keelup puts one boundary on every role, but the file has {all}"),
        );
    } else {
        draft.copy(first, to);
        let text = "keelup puts this boundary on every role, so it must allow what the control plane, \
                    the nodes, the add-ons and the workloads all need";
        draft.note(Topic::Check, first, text);
    }
}
