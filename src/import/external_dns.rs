//! Variables of `terraform-iaac/external-dns/kubernetes`, which installs into a cluster that exists.

use super::definition::Entry;
use super::draft::Draft;
use super::variables::Module;
use super::{Topic, secrets};
use crate::answers::{KeyPath, TargetKind, Version};

/// Variable name prefixes that only this module has.
pub const UNIQUE_PREFIXES: &[&str] = &["dns_provider", "txt_owner_id", "aws_zone_type"];

pub const MODULE: Module = Module {
    name: "the external-dns module",
    flag: "external-dns",
    variables: "additional_args aws_zone_type create_namespace custom_args dns dns_provider env \
                image image_tag name namespace namespace_labels node_selector policy resources \
                security_context service_account_annotations txt_owner_id",
    other_cloud: |_| None,
    relative: |_| None,
    guards: &[],
};

const SAME_MEANING: &[(&str, &str)] = &[
    ("policy", "policy"),
    ("aws_zone_type", "zone_type"),
    ("txt_owner_id", "owner_id"),
    ("name", "name"),
    ("namespace", "namespace"),
    ("create_namespace", "create_namespace"),
    ("namespace_labels", "namespace_labels"),
    ("service_account_annotations", "service_account_annotations"),
    ("node_selector", "node_selector"),
    ("resources.request_cpu", "resources.request_cpu"),
    ("resources.request_memory", "resources.request_memory"),
    ("resources.limit_cpu", "resources.limit_cpu"),
    ("resources.limit_memory", "resources.limit_memory"),
];

/// Flags that the module leaves to `additional_args`, and that are answers here.
const FLAGS: [(&str, &str); 5] = [
    ("--interval", "interval"),
    ("--google-project", "project"),
    ("--aws-batch-change-size", "batch_size"),
    ("--aws-batch-change-interval", "batch_interval"),
    ("--aws-zones-cache-duration", "zones_cache"),
];

/// A variable is taken for a secret unless its name ends in one of these.
const HARMLESS: [&str; 8] =
    ["REGION", "PROJECT", "_FILE", "_PATH", "_ARN", "_LEVEL", "NO_PROXY", "TZ"];

/// Earlier releases ask for APIs that Kubernetes 1.22 removed.
const OLDEST_THAT_RUNS: Version = Version::new(0, 10, 0);

pub fn convert(vars: &Entry<'_>, draft: &mut Draft) {
    draft.target(TargetKind::Existing);
    let to = KeyPath::dotted("dns.external_dns");
    draft.copy(&vars.get("name"), &KeyPath::dotted("name"));
    draft.assume(&KeyPath::dotted("name"), "external-dns");
    zones(vars, &to, draft);
    draft.copy_all(vars, &to, SAME_MEANING);
    for context in vars.get("security_context").items() {
        for key in ["run_as_user", "run_as_group", "fs_group"] {
            draft.copy(&context.get(key), &to.child("security_context").child(key));
        }
        context.implied(&[("run_as_non_root", "true")]);
    }
    image(vars, &to, draft);
    environment(&vars.get("env"), &to, draft);
    let (custom, additional) = (vars.get("custom_args"), vars.get("additional_args"));
    if custom.is_given() {
        arguments(&custom, &to, "custom_args", draft);
        additional.leave("has no effect with `custom_args`");
    } else {
        arguments(&additional, &to, "additional_args", draft);
        defaults(vars, &to, draft);
    }
    if !vars.get("resources").is_given() {
        draft.assume(&to.join("resources.request_memory"), "26Mi");
    }
    draft.assume_no_ingress();
}

fn zones(vars: &Entry<'_>, to: &KeyPath, draft: &mut Draft) {
    let (provider, domains) = (vars.get("dns_provider"), vars.get("dns"));
    let is_azure_private = provider.is("azure-private-dns");
    match is_azure_private {
        true => draft.put(&provider, &to.child("provider"), "azure"),
        false => draft.copy(&provider, &to.child("provider")),
    }
    let collection = KeyPath::dotted("dns.zones");
    if !domains.is_given() {
        draft.ask(&domains, &collection.join("main.domain"), "the domain of the zone");
    }
    for domain in domains.items() {
        let label = domain.text().unwrap_or_default().split('.').next().unwrap_or_default();
        let name: String = label.chars().filter(char::is_ascii_alphanumeric).take(30).collect();
        let name = if name.is_empty() { "zone".to_owned() } else { name.to_lowercase() };
        let zone = draft.add(&domain, &collection, &name);
        draft.copy(&domain, &zone.child("domain"));
        if is_azure_private || vars.get("aws_zone_type").is("private") {
            draft.put(&domain, &zone.child("private"), true);
        }
    }
}

/// What the module's release does when it is given no flag.
fn defaults(vars: &Entry<'_>, to: &KeyPath, draft: &mut Draft) {
    let owner = vars.get("txt_owner_id");
    if !owner.is_given() {
        let text = "the default keeps your records, but two clusters with the same owner id overwrite each other's";
        draft.note(Topic::Check, &owner, text);
    }
    draft.assume(&to.child("owner_id"), "external-dns");
    draft.assume(&to.child("legacy_annotations"), true);
    draft.assume(&to.child("events"), false);
    let every_type = vec!["LoadBalancer", "NodePort", "ClusterIP", "ExternalName"];
    draft.assume(&to.child("service_types"), every_type);
    if vars.get("dns_provider").is("aws") {
        draft.assume(&to.child("zones_cache"), "0s");
    }
}

fn image(vars: &Entry<'_>, to: &KeyPath, draft: &mut Draft) {
    let (image, tag) = (vars.get("image"), vars.get("image_tag"));
    let version = tag.text().and_then(|it| Version::parse(it.trim_start_matches('v')));
    let name = image.text().unwrap_or("bitnami/external-dns");
    if name.contains("bitnami") || name.starts_with("k8s.gcr.io/") {
        draft.note(
            Topic::Check,
            &image,
            format!("{name} is retired, so the official image runs instead"),
        );
        return tag.leave("belongs to a retired image");
    }
    draft.copy(&image, &to.child("image"));
    if version.is_some_and(|it| it < OLDEST_THAT_RUNS) {
        return tag.leave("is retired: releases before 0.10 fail on Kubernetes 1.22 and later");
    }
    if tag.is_given() {
        draft.copy(&tag, &to.child("tag"));
        let text =
            "must support the flags of the release that keelup pins; omit it to run that release";
        draft.note(Topic::Check, &tag, text);
    }
}

fn environment(from: &Entry<'_>, to: &KeyPath, draft: &mut Draft) {
    for variable in from.items() {
        let Some(name) = variable.get("name").text() else { continue };
        let value = variable.get("value");
        if HARMLESS.iter().any(|ending| name.ends_with(ending)) {
            draft.copy(&value, &to.child("env").child(name));
        } else {
            draft.secret(&value, &to.child("secret_env").child(name), name);
        }
    }
}

fn arguments(from: &Entry<'_>, to: &KeyPath, key: &str, draft: &mut Draft) {
    let is_additional = key == "additional_args";
    let (mut kept, mut sources) = (Vec::new(), Vec::new());
    let mut items = from.items().into_iter().peekable();
    while let Some(item) = items.next() {
        let Some(text) = item.text() else { continue };
        let is_value = |next: &Entry<'_>| next.text().is_some_and(|it| !it.starts_with("--"));
        let (flag, value) = match text.split_once(['=', ' ']) {
            Some((flag, value)) => (flag, Some(value)),
            None => (text, items.next_if(is_value).and_then(|next| next.text())),
        };
        let answer = FLAGS.iter().find(|it| is_additional && it.0 == flag);
        match (value, answer) {
            _ if !flag.starts_with("--") => item.refuse("a flag"),
            (Some(_), _) if secrets::is_secret_name(flag) => {
                let name = format!("EXTERNAL_DNS_{}", flag[2..].to_uppercase().replace('-', "_"));
                draft.secret(&item, &to.child("secret_env").child(&name), &name);
            }
            (Some(value), Some((_, answer))) => draft.put(&item, &to.child(answer), value),
            (Some(source), _) if is_additional && flag == "--source" => sources.push(source),
            (None, _) if is_additional && flag == "--events" => {
                draft.put(&item, &to.child("events"), true)
            }
            (Some(value), _) => kept.push(format!("{flag}={value}")),
            (None, _) => kept.push(flag.to_owned()),
        }
    }
    if !sources.is_empty() {
        draft.put(from, &to.child("sources"), [vec!["service", "ingress"], sources].concat());
    }
    if !kept.is_empty() {
        draft.put(from, &to.child(key), kept);
    }
}
