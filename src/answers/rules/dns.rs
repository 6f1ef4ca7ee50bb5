//! Rules for the zones and external-dns.

use std::collections::HashSet;

use super::external_dns_flags;
use crate::answers::problem::Report;
use crate::answers::{
    Answers, DnsProvider, ExternalDns, HostCloud, KeyPath, RecordSource, Secret, Target,
    TargetKind, WorkloadIdentity, Zone, is_within, word,
};

fn key(below: &str) -> KeyPath {
    KeyPath::dotted(&format!("dns.external_dns.{below}"))
}

pub(super) fn check(answers: &Answers, report: &mut Report) {
    check_zones(answers, report);
    let Some(controller) = answers.dns.controller() else { return };
    check_reach(answers, controller, report);
    check_records(answers, controller, report);
    match controller.provider {
        Some(provider) => check_provider(answers, controller, provider, report),
        None => report.error(
            &key("provider"),
            "is required",
            "say who hosts the zones, as in --set dns.external_dns.provider=aws",
        ),
    }
    check_pod(controller, report);
    external_dns_flags::check(controller, report);
}

fn check_zones(answers: &Answers, report: &mut Report) {
    let mut seen = HashSet::new();
    for (name, zone) in &answers.dns.zones {
        let path = KeyPath::dotted("dns.zones").child(name);
        let domain = path.child("domain");
        if !seen.insert((&zone.domain, zone.private)) {
            report.error(&domain, "is listed twice", "keep one zone, or make one of them private");
        }
        if !zone.private && !zone.domain.contains('.') {
            report.error(
                &domain,
                "is a top-level domain",
                "write a domain such as shop.example.com",
            );
        }
        if zone.id.is_some() && answers.dns.external_dns.provider != Some(DnsProvider::Aws) {
            report.error(&path.child("id"), "is only for zones in Route 53", "remove it");
        }
        let asked = [("create", zone.create), ("resource_group", zone.resource_group.is_some())];
        for (option, _) in asked.iter().filter(|it| it.1 && !answers.has_dns_in_account()) {
            report.error(
                &path.child(option),
                "is only for a zone in the cluster's own account",
                "remove it, or remove external-dns's `provider` and `credentials`",
            );
        }
    }
}

/// Warns of records that would be refused, or would be more widely visible than intended.
fn check_records(answers: &Answers, controller: &ExternalDns, report: &mut Report) {
    let (ingress, is_route53) = (&answers.ingress, controller.provider == Some(DnsProvider::Aws));
    let zones = || answers.dns.zones.iter().filter(|(_, zone)| controller.serves(zone.private));
    let is_shadowed = |zone: &Zone| zones().any(|(_, it)| it.private && it.domain == zone.domain);
    for (name, _) in
        zones().filter(|(_, zone)| ingress.internal && !zone.private && is_shadowed(zone))
    {
        let message = "is public, and gets the names of the internal ingress too";
        let fix = "to use it only for certificates, set dns.external_dns.zone_type to private";
        report.warn(&KeyPath::dotted("dns.zones").child(name), message, fix);
    }

    // An AWS load balancer has a name and no fixed address, and a zone apex cannot be a CNAME.
    let (is_on_aws, is_govcloud) = match &answers.target {
        Target::Aks(_) => (false, false),
        Target::Eks(eks) => (true, eks.region.starts_with("us-gov-")),
        Target::Existing(existing) => (existing.cloud == HostCloud::Aws, false),
        Target::Rosa(rosa) => (true, rosa.is_govcloud()),
    };
    let has_aliases =
        (is_route53 && !is_govcloud) || controller.provider == Some(DnsProvider::Cloudflare);
    let is_apex =
        |host: &String| answers.gets_record(host) && zones().any(|(_, it)| it.domain == *host);
    if let Some(host) =
        answers.ingress_hosts().into_iter().find(is_apex).filter(|_| is_on_aws && !has_aliases)
    {
        let message = format!(
            "needs a record at {host}, the zone apex, where this DNS provider allows no CNAME to an AWS load balancer"
        );
        report.warn(
            &KeyPath::dotted("ingress"),
            message,
            "use a name below it, or forward that name at your registrar",
        );
    }
}

/// Checks which zones, names and objects the controller manages.
fn check_reach(answers: &Answers, controller: &ExternalDns, report: &mut Report) {
    let zones = || answers.dns.zones.values();
    for (index, filter) in controller.domain_filters.iter().enumerate() {
        let overlaps = |domain: &str| is_within(filter, domain) || is_within(domain, filter);
        let key = key("domain_filters").child(index);
        if !zones().any(|zone| overlaps(&zone.domain)) {
            report.error(&key, "matches none of the zones", "list its zone under dns.zones");
        } else if !zones().any(|zone| is_within(&zone.domain, filter)) {
            // These match the filter against the zone's own name.
            let fix = "name the whole zone";
            match controller.provider {
                None | Some(DnsProvider::Aws | DnsProvider::Azure) => {}
                Some(DnsProvider::Google | DnsProvider::Cloudflare) => {
                    report.error(
                        &key,
                        "is below its zone, so external-dns would skip that zone",
                        fix,
                    );
                }
                _ => {
                    report.warn(&key, "is below its zone, so external-dns may skip that zone", fix)
                }
            }
        }
    }
    if !zones().any(|zone| controller.serves(zone.private)) {
        let fix = "remove it, or correct the zones' `private`";
        report.error(&key("zone_type"), "excludes every zone", fix);
    }
    let narrows_services = controller.service_types != ExternalDns::default().service_types;
    if narrows_services && !controller.sources.contains(&RecordSource::Service) {
        let message = "has no effect without the `service` source";
        report.warn(&key("service_types"), message, "remove it, or add the source");
    }
}

fn check_provider(
    answers: &Answers,
    controller: &ExternalDns,
    provider: DnsProvider,
    report: &mut Report,
) {
    let (usual, name) = (ExternalDns::default(), word(&provider));
    let is_elsewhere = !answers.has_dns_in_account();
    let (is_azure, batches) = (provider == DnsProvider::Azure, provider.batch_flags().is_some());
    let has_types = is_azure || provider.zone_type_flag().is_some();
    let idle = [
        ("batch_size", controller.batch_size != usual.batch_size && !batches),
        ("batch_interval", controller.batch_interval != usual.batch_interval && !batches),
        (
            "zones_cache",
            controller.zones_cache != usual.zones_cache && provider.cache_flag().is_none(),
        ),
        ("zone_type", controller.zone_type.is_some() && !has_types),
        ("policy_arn", controller.policy_arn.is_some() && is_elsewhere),
        (
            "identity",
            controller.identity == WorkloadIdentity::Irsa
                && is_elsewhere
                && report.target == Some(TargetKind::Eks),
        ),
    ];
    for (option, _) in idle.iter().filter(|(_, is_idle)| *is_idle) {
        report.warn(&key(option), format!("has no effect with these zones at {name}"), "remove it");
    }
    if controller.credentials.is_some() && provider.credential_delivery().is_none() {
        let fix = "set the provider's environment variables under `secret_env`";
        report.error(&key("credentials"), format!("is not supported for {name}"), fix);
    }
    let needs_secret = is_azure || provider == DnsProvider::Cloudflare;
    let has_secret = controller.credentials.is_some() || !controller.secret_env.is_empty();
    if is_elsewhere && needs_secret && !has_secret {
        let what = if is_azure {
            "an azure.json, as { file: PATH }"
        } else {
            "an API token, as { env: NAME }"
        };
        report.error(
            &key("credentials"),
            format!("is required for {name}"),
            format!("give {what}"),
        );
    }
    let serves = |private| {
        controller.serves(private) && answers.dns.zones.values().any(|it| it.private == private)
    };
    if is_elsewhere && is_azure && serves(true) && serves(false) {
        let message = "is required, since one controller cannot serve both kinds of Azure zone";
        report.error(&key("zone_type"), message, "choose public or private");
    }
}

fn check_pod(controller: &ExternalDns, report: &mut Report) {
    let secrets =
        controller.secret_env.iter().map(|(name, it)| (key("secret_env").child(name), it));
    for (path, secret) in
        secrets.chain(controller.credentials.iter().map(|it| (key("credentials"), it)))
    {
        refuse_generated(&path, secret, report);
    }
    for name in controller.env.keys().filter(|name| controller.secret_env.contains_key(*name)) {
        report.error(&key("env").child(name), "is also under `secret_env`", "keep one of the two");
    }
    if controller.image.as_ref().is_some_and(|image| image.contains("bitnami")) {
        let message = "is Bitnami's image, which was withdrawn and can no longer be pulled";
        report.error(&key("image"), message, "remove it and `tag`, to run the official image");
    }
    let resources = &controller.resources;
    for (what, request, limit) in [
        ("cpu", &resources.request_cpu, resources.limit_cpu.as_ref()),
        ("memory", &resources.request_memory, Some(&resources.limit_memory)),
    ] {
        if let Some(limit) = limit.filter(|limit| amount(request) > amount(limit)) {
            let (path, fix) =
                (format!("resources.request_{what}"), format!("raise `limit_{what}`"));
            report.error(&key(&path), format!("is more than the limit, {limit}"), fix);
        }
    }
}

pub(super) fn refuse_generated(path: &KeyPath, secret: &Secret, report: &mut Report) {
    if *secret == Secret::Generate {
        let message = "cannot be generated, since the DNS provider issues it";
        report.error(path, message, "write { env: NAME } or { file: PATH }");
    }
}

/// The value of a Kubernetes quantity.
fn amount(quantity: &str) -> f64 {
    let number = quantity.trim_end_matches(char::is_alphabetic);
    let unit = match &quantity[number.len()..] {
        "m" => 1e-3,
        "k" => 1e3,
        "M" => 1e6,
        "G" => 1e9,
        "Ki" => 1024_f64,
        "Mi" => 1024_f64.powi(2),
        "Gi" => 1024_f64.powi(3),
        _ => 1.0,
    };
    number.parse().unwrap_or(0.0) * unit
}
