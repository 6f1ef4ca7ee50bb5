//! eksctl's managed add-ons, with their versions, settings and policies.

use serde_json::{Value, json};

use super::policies::{NO_SESSION_POLICY, Rights};
use crate::answers::{KeyPath, yaml};
use crate::import::Topic;
use crate::import::definition::Entry;
use crate::import::draft::Draft;

pub const EBS_DRIVER: &str = "aws-ebs-csi-driver";
pub const EFS_DRIVER: &str = "aws-efs-csi-driver";
/// Every cluster of keelup's has these, and they use the nodes' role.
const BUILT_IN: [&str; 4] = ["vpc-cni", "coredns", "kube-proxy", "eks-pod-identity-agent"];
/// Answers of their own install these.
const SWITCHES: [(&str, &str); 2] = [(EBS_DRIVER, "storage"), ("metrics-server", "metrics_server")];
const WITHOUT_METRICS_SERVER: [&str; 4] = ["cn-", "us-gov-", "us-iso", "eu-iso"];

pub fn convert(config: &Entry<'_>, eks: &KeyPath, draft: &mut Draft) {
    for from in config.get("addons").items() {
        let Some(name) = from.get("name").text().map(str::to_lowercase) else {
            from.refuse("an add-on with a `name`");
            continue;
        };
        let to = install(&from, &name, eks, draft);
        let version = from.get("version");
        if version.is("latest") {
            version.leave("has no equivalent: the add-on gets EKS's default version");
        } else {
            draft.copy(&version, &to.child("version"));
        }
        configuration(&from.get("configurationValues"), &name, eks, draft);
        role(config, &from, &name, &to.child("policies"), draft);
        from.leave_all(&[
            ("resolveConflicts", "is not needed in a new cluster"),
            ("tags", "has no equivalent: the add-on gets the cluster's tags"),
        ]);
        from.lose_all(&[("namespaceConfig", "the add-on runs in its default namespace")]);
    }
    config.get("addonsConfig.autoApplyPodIdentityAssociations").flag();
    let (defaults_off, region) =
        (config.get("addonsConfig.disableDefaultAddons"), super::region(config));
    if defaults_off.is_on() {
        defaults_off.accept();
        let text = "keelup always installs vpc-cni, coredns and kube-proxy, so another CNI would run beside them";
        draft.note(Topic::Check, &defaults_off, text);
    } else if !WITHOUT_METRICS_SERVER.iter().any(|start| region.starts_with(start)) {
        draft.assume(&eks.child("metrics_server"), true);
    }
}

/// Has keelup install an add-on, and returns the key of its settings.
pub fn install(from: &Entry<'_>, name: &str, eks: &KeyPath, draft: &mut Draft) -> KeyPath {
    let to = eks.child("addons").child(name);
    if let Some((_, switch)) = SWITCHES.iter().find(|it| it.0 == name) {
        draft.put(from, &eks.child(switch), true);
    } else if !BUILT_IN.contains(&name) && draft.document.get(&to).is_none() {
        draft.put(from, &to, json!({}));
    }
    to
}

/// eksctl takes the settings as a string of JSON or YAML.
fn configuration(from: &Entry<'_>, name: &str, eks: &KeyPath, draft: &mut Draft) {
    if !from.is_given() {
        return;
    }
    let to = eks.child("addons").child(name).child("configuration");
    let parsed = from.raw_text().and_then(|text| yaml::parse(text).ok());
    let settings = parsed.map(|it| it.typed(&KeyPath::root(), &it.tree)).filter(Value::is_object);
    from.accept();
    let Some(mut settings) = settings else {
        draft.ask(from, &to, "the add-on's settings");
        return draft.hold(
            from,
            &to,
            "is not a string of JSON or YAML, so the add-on would run with its defaults",
        );
    };
    if name == "vpc-cni" {
        // These have answers of their own, which the preflight checks read.
        let network = eks.child("network");
        if take_if_on(&mut settings, "enableNetworkPolicy") {
            draft.put(from, &network.child("network_policy"), true);
        }
        if settings.get_mut("env").is_some_and(|env| take_if_on(env, "ENABLE_PREFIX_DELEGATION")) {
            draft.put(from, &network.child("prefix_delegation"), true);
        }
        if let Some(all) = settings.as_object_mut() {
            all.retain(|_, value| *value != json!({}));
        }
    }
    if settings != json!({}) {
        draft.put(from, &to, settings);
    }
}

fn take_if_on(settings: &mut Value, key: &str) -> bool {
    let is_on = settings[key] == "true" || settings[key] == true;
    is_on && settings.as_object_mut().is_some_and(|it| it.shift_remove(key).is_some())
}

fn role(config: &Entry<'_>, from: &Entry<'_>, name: &str, to: &KeyPath, draft: &mut Draft) {
    from.get("useDefaultPodIdentityAssociations").flag();
    if BUILT_IN.contains(&name) {
        let starts = ["attachpolicy", "podidentity", "serviceaccountrole", "wellknown"];
        return from.leave_rest(&starts, "has no equivalent: this add-on uses the nodes' role");
    }
    let mut rights = vec![Rights::of_service_account(config, from)];
    for association in from.get("podIdentityAssociations").items() {
        association.leave_rest(
            &["namespace", "serviceaccountname"],
            "is not needed, since EKS knows the add-on's accounts",
        );
        rights.push(Rights::of_association(config, &association));
    }
    grant(&rights, name, to, draft);
    let text =
        "the add-on gets a new role, with the policies that EKS recommends unless it lists others";
    draft.hold_if_wanted(&from.get("serviceAccountRoleARN"), to, text);
}

/// Gives an add-on's role these rights, as far as managed policies can.
pub fn grant(rights: &[Rights<'_>], name: &str, to: &KeyPath, draft: &mut Draft) {
    let arns = Vec::from_iter(rights.iter().flat_map(|it| &it.managed).cloned());
    // For the driver's own policy alone, keelup has a narrower successor.
    let is_usual =
        name == EBS_DRIVER && arns.iter().all(|it| it.ends_with("/AmazonEBSCSIDriverPolicy"));
    if let Some(first) = rights.first().filter(|_| !arns.is_empty() && !is_usual) {
        draft.put(&first.owner, to, arns);
    }
    let text = "an add-on's role takes only managed policies, so it gets those that are listed, or \
                else those that EKS recommends, which may allow more";
    for own in rights.iter().flat_map(|it| [&it.inline, &it.role]) {
        draft.hold_if_wanted(own, to, text);
    }
    for Rights { owner, statements, .. } in rights {
        draft.hold_if_wanted(&owner.get("policy"), to, NO_SESSION_POLICY);
        if !statements.is_empty() {
            let text = "the add-on gets the managed policies that are listed, or else those that EKS recommends";
            draft.note(Topic::Check, &owner.get("wellKnownPolicies"), text);
        }
    }
}
