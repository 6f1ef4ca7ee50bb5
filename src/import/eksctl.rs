//! An eksctl `ClusterConfig`, with the defaults that eksctl had in August 2026.

use serde_json::Value;

use super::definition::Entry;
use super::draft::Draft;
use super::{Topic, eksctl_pools};
use crate::answers::{KeyPath, TargetKind};

const LOG_TYPES: [&str; 5] = ["api", "audit", "authenticator", "controller-manager", "scheduler"];
/// eksctl's logs never expire, and this is the longest period that CloudWatch offers.
const LONGEST_RETENTION: u16 = 3653;
const BUILT_IN_ADDONS: [&str; 4] = ["vpc-cni", "coredns", "kube-proxy", "eks-pod-identity-agent"];
const WITHOUT_METRICS_SERVER: [&str; 4] = ["cn-", "us-gov-", "us-iso", "eu-iso"];

pub fn convert(config: &Entry<'_>, draft: &mut Draft) {
    let eks = draft.target(TargetKind::Eks);
    config.implied(&[
        ("apiVersion", "eksctl.io/v1alpha5"),
        ("kind", "ClusterConfig"),
        ("kubernetesNetworkConfig.ipFamily", "IPv4"),
        ("accessConfig.authenticationMode", "API"),
        ("accessConfig.bootstrapClusterCreatorAdminPermissions", "true"),
        ("autoModeConfig.enabled", "false"),
        ("iam.withOIDC", "false"),
    ]);
    draft.copy_all(
        &config.get("metadata"),
        &KeyPath::root(),
        &[("name", "name"), ("tags", "tags")],
    );
    draft.copy_all(
        config,
        &eks,
        &[
            ("metadata.region", "region"),
            ("upgradePolicy.supportType", "support"),
            ("secretsEncryption.keyARN", "encryption.key_arn"),
            ("kubernetesNetworkConfig.serviceIPv4CIDR", "network.service_cidr"),
            ("iam.serviceRolePermissionsBoundary", "iam.permissions_boundary"),
        ],
    );
    let version = config.get("metadata.version");
    if !["latest", "default", "auto"].iter().any(|word| version.is(word)) {
        draft.copy(&version, &eks.child("version"));
    }
    let region = config.get("metadata.region").text().unwrap_or_default().to_lowercase();
    network(config, &region, &eks.child("network"), draft);
    endpoint(config, &eks.child("endpoint"), draft);
    logging(&config.get("cloudWatch.clusterLogging"), &eks.child("logging"), draft);
    addons(config, &region, &eks, draft);
    admins(config, &eks, draft);
    eksctl_pools::convert(config, &eks, draft);
    config.get("identityProviders").items().iter().for_each(|it| identity_provider(it, draft));
    draft.assume_no_ingress();
}

fn network(config: &Entry<'_>, region: &str, to: &KeyPath, draft: &mut Draft) {
    let vpc = config.get("vpc");
    vpc.implied(&[("autoAllocateIPv6", "false"), ("manageSharedNodeSecurityGroupRules", "true")]);
    let subnets = vpc.get("subnets").peek();
    let mut listed =
        ["private", "public"].iter().filter_map(|it| subnets[it].as_object()).flatten();
    if vpc.get("id").is_given() || listed.any(|(_, subnet)| subnet.get("id").is_some()) {
        return existing_subnets(&vpc, &to.child("subnets"), draft);
    }
    draft.copy(&vpc.get("cidr"), &to.child("cidr"));
    draft.assume(&to.child("cidr"), "192.168.0.0/16");
    let nat = vpc.get("nat.gateway");
    let ways = [("Single", "single"), ("HighlyAvailable", "per-zone"), ("Disable", "none")];
    draft.put_some(&nat, &to.child("nat"), nat.translate(&ways));
    let zones = config.get("availabilityZones");
    if zones.is_given() {
        draft.put(&zones, &to.child("zones"), zones.items().len());
        zones.leave("only their number carries over, since keelup picks the zones");
    } else if region == "us-east-1" {
        draft.assume(&to.child("zones"), 2);
    }
}

fn existing_subnets(vpc: &Entry<'_>, to: &KeyPath, draft: &mut Draft) {
    vpc.leave_rest(&["id", "cidr"], "is not needed, since the subnets say which VPC it is");
    for tier in ["private", "public"] {
        let subnets = vpc.get("subnets").get(tier);
        let id = |(name, subnet): (&str, Entry<'_>)| {
            subnet.leave_rest(
                &["az", "cidr"],
                "is not needed, since a subnet is identified by its id",
            );
            subnet.get("id").value().unwrap_or_else(|| format!("<the id of {name}>").into())
        };
        let ids: Vec<Value> = subnets.entries().into_iter().map(id).collect();
        if !ids.is_empty() {
            draft.put(&subnets, &to.child(tier), ids);
        }
    }
    if draft.document.get(to).is_none() {
        draft.ask(&vpc.get("id"), &to.child("private"), "the ids of private subnets in this VPC");
    }
}

fn endpoint(config: &Entry<'_>, to: &KeyPath, draft: &mut Draft) {
    let (private, public) =
        (config.get("privateCluster.enabled"), config.get("vpc.clusterEndpoints.publicAccess"));
    if private.is_on() {
        draft.put(&private, &to.child("access"), "private");
        let text = "makes only the API private: keelup creates no VPC endpoints, so nodes need internet egress";
        draft.note(Topic::Check, &private, text);
    }
    if public.flag() == Some(false) {
        draft.put(&public, &to.child("access"), "private");
    }
    let inside = config.get("vpc.clusterEndpoints.privateAccess");
    if !inside.is("true") {
        inside.leave("has no equivalent: the API always answers inside the VPC");
    }
    draft.copy(&config.get("vpc.publicAccessCIDRs"), &to.child("allowed_cidrs"));
}

fn logging(from: &Entry<'_>, to: &KeyPath, draft: &mut Draft) {
    let types = from.get("enableTypes");
    if !types.is_given() {
        return from.get("logRetentionInDays").leave("has no effect without `enableTypes`");
    }
    if types.items().iter().any(|it| it.is("*") || it.is("all")) {
        types.accept();
        draft.put(&types, &to.child("types"), LOG_TYPES.to_vec());
    } else {
        draft.copy(&types, &to.child("types"));
    }
    draft.copy(&from.get("logRetentionInDays"), &to.child("retention_days"));
    draft.assume(&to.child("retention_days"), LONGEST_RETENTION);
}

fn addons(config: &Entry<'_>, region: &str, eks: &KeyPath, draft: &mut Draft) {
    let key = eks.child("metrics_server");
    for addon in config.get("addons").items() {
        let name = addon.peek()["name"].as_str().unwrap_or_default().to_lowercase();
        if name == "metrics-server" {
            draft.put(&addon, &key, true);
        } else if !BUILT_IN_ADDONS.contains(&name.as_str()) {
            addon.accept();
            draft.note(
                Topic::LeftOut,
                &addon,
                format!("keelup does not install the add-on {name}"),
            );
            continue;
        }
        addon.get("name").accept();
    }
    let defaults_off = config.get("addonsConfig.disableDefaultAddons");
    if defaults_off.is_on() {
        defaults_off.leave("keelup always installs vpc-cni, coredns and kube-proxy");
    } else if !WITHOUT_METRICS_SERVER.iter().any(|start| region.starts_with(start)) {
        draft.assume(&key, true);
    }
}

/// Only full access has an equivalent, so any lesser grant is left out rather than widened.
fn admins(config: &Entry<'_>, eks: &KeyPath, draft: &mut Draft) {
    let is_full = |policy: &Value| {
        policy["accessScope"]["type"] == "cluster"
            && policy["policyARN"]
                .as_str()
                .is_some_and(|it| it.ends_with("/AmazonEKSClusterAdminPolicy"))
    };
    let is_masters = |group: &Value| group == "system:masters";
    let mut admins = Vec::new();
    for (list, principal, grants, gives_all) in [
        (
            "accessConfig.accessEntries",
            "principalARN",
            "accessPolicies",
            &is_full as &dyn Fn(&Value) -> bool,
        ),
        ("iamIdentityMappings", "arn", "groups", &is_masters),
    ] {
        for entry in config.get(list).items() {
            if !entry.peek()[grants].as_array().is_some_and(|it| it.iter().any(gives_all)) {
                entry.leave("has no equivalent: IAM principals get full access or none");
                continue;
            }
            entry.implied(&[("type", "STANDARD")]);
            let full = entry.get(grants).items().into_iter().filter(|it| gives_all(&it.peek()));
            full.for_each(|grant| grant.accept());
            admins.push(entry.get(principal));
        }
    }
    if let Some(first) = admins.first() {
        draft.put(
            first,
            &eks.child("admins"),
            Value::from_iter(admins.iter().filter_map(Entry::value)),
        );
    }
}

fn identity_provider(from: &Entry<'_>, draft: &mut Draft) {
    from.implied(&[("type", "oidc")]);
    let name = from.get("name").text().unwrap_or("oidc");
    let to = draft.add(from, &KeyPath::dotted("identity.providers"), name).child("openid");
    draft.copy_all(
        from,
        &to,
        &[
            ("issuerURL", "issuer"),
            ("clientID", "client_id"),
            ("usernameClaim", "username_claim"),
            ("usernamePrefix", "username_prefix"),
            ("groupsClaim", "groups_claim"),
            ("groupsPrefix", "groups_prefix"),
            ("requiredClaims", "required_claims"),
        ],
    );
    if !from.get("groupsPrefix").is_given() {
        let text = "its groups get the prefix `oidc:`, which your role bindings must have too";
        draft.note(Topic::Check, from, text);
    }
}
