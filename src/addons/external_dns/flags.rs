//! The controller's command line.

use indexmap::IndexSet;

use super::controller::{CREDENTIALS_FILE, Controller, Shared, credential_delivery};
use crate::addons::parts::verbatim;
use crate::addons::router;
use crate::answers::{
    Answers, CredentialDelivery, DnsProvider, ExternalDns, RecordSource, Zone, ZoneType, is_within,
    word,
};

/// The current prefix, and the one before v0.22.0. A controller reads only one of them.
pub const ANNOTATION_PREFIXES: [&str; 2] =
    ["external-dns.kubernetes.io/", "external-dns.alpha.kubernetes.io/"];

pub(super) fn of(shared: &Shared<'_>, controller: &Controller<'_>) -> Vec<String> {
    let (answers, settings) = (shared.answers, &shared.answers.dns.external_dns);
    let mut flags = Vec::new();
    if let Some(provider) = settings.provider.filter(|_| settings.custom_args.is_empty()) {
        flags.extend(for_sources(answers));
        flags.extend(for_provider(answers, provider, &controller.zones));
        flags.extend(shared.ownership.iter().cloned());
        flags.extend(for_rate_limits(settings, provider));
        flags.extend(for_domains(settings, provider, &controller.zones));
        flags.extend(controller.identity.args.iter().cloned());
        flags = IndexSet::<String>::from_iter(flags).into_iter().collect();
        // external-dns exits if a boolean flag is given twice.
        let given = || settings.additional_args.iter().map(|it| it.replacen("--no-", "--", 1));
        flags.retain(|flag| !given().any(|it| it == *flag));
    }
    flags.extend(
        settings.custom_args.iter().chain(&settings.additional_args).map(|it| verbatim(it)),
    );
    flags
}

fn for_sources(answers: &Answers) -> Vec<String> {
    let settings = &answers.dns.external_dns;
    let mut flags: Vec<String> =
        settings.sources.iter().map(|source| format!("--source={}", word(source))).collect();
    if settings.sources.contains(&RecordSource::Service) {
        let types = settings.service_types.iter();
        flags.extend(types.map(|kind| format!("--service-type-filter={}", word(kind))));
    }
    // Every router admits every Route, and a CNAME cannot have two targets.
    let router_flag = "--openshift-router-name";
    let names_router = settings.additional_args.iter().any(|it| it.starts_with(router_flag));
    if settings.sources.contains(&RecordSource::OpenshiftRoute) && !names_router {
        let name = answers.router_domain().map_or(router::BUILT_IN, |_| router::NAME);
        flags.push(format!("{router_flag}={name}"));
    }
    // Explicit, because the default has changed before, and under `sync` that deletes records.
    let prefix = ANNOTATION_PREFIXES[usize::from(settings.legacy_annotations)];
    flags.push(format!("--annotation-prefix={prefix}"));
    flags
}

fn for_provider(answers: &Answers, provider: DnsProvider, zones: &[&Zone]) -> Vec<String> {
    let settings = &answers.dns.external_dns;
    let are_all = |private| zones.iter().all(|zone| zone.private == private);
    let only_type = [false, true].into_iter().find(|it| are_all(*it)).map(ZoneType::of);
    let name = match (provider, only_type) {
        (DnsProvider::Azure, Some(ZoneType::Private)) => "azure-private-dns".to_owned(),
        _ => word(&provider),
    };
    let mut flags =
        vec![format!("--provider={name}"), format!("--policy={}", word(&settings.policy))];
    // In the cluster's own account, the zones are named by their ids.
    if !answers.has_dns_in_account() {
        let flag = provider.zone_type_flag().zip(only_type);
        flags.extend(flag.map(|(flag, kind)| format!("{flag}={}", word(&kind))));
        let ids: Option<Vec<&String>> = zones.iter().map(|zone| zone.id.as_ref()).collect();
        flags.extend(ids.into_iter().flatten().map(|id| format!("--zone-id-filter={id}")));
    }
    flags.extend(settings.project.iter().map(|it| format!("--google-project={}", verbatim(it))));
    if let Some(CredentialDelivery::FileNamedByFlag(flag)) = credential_delivery(settings) {
        flags.push(format!("{flag}={CREDENTIALS_FILE}"));
    }
    flags
}

fn for_rate_limits(settings: &ExternalDns, provider: DnsProvider) -> Vec<String> {
    let usual = ExternalDns::default();
    let mut flags = vec![format!("--interval={}", settings.interval)];
    flags.extend(settings.events.then(|| "--events".to_owned()));
    // keelup's defaults are Route 53's. The other providers know their own limits best.
    let is_aws = provider == DnsProvider::Aws;
    if let Some(start) = provider.batch_flags() {
        if is_aws || settings.batch_size != usual.batch_size {
            flags.push(format!("{start}-size={}", settings.batch_size));
        }
        if is_aws || settings.batch_interval != usual.batch_interval {
            flags.push(format!("{start}-interval={}", settings.batch_interval));
        }
    }
    flags.extend(provider.cache_flag().map(|flag| format!("{flag}={}", settings.zones_cache)));
    flags
}

fn for_domains(settings: &ExternalDns, provider: DnsProvider, zones: &[&Zone]) -> Vec<String> {
    let domains: IndexSet<&String> = zones.iter().map(|zone| &zone.domain).collect();
    let filters = &settings.domain_filters;
    let names = filters.iter().chain(domains.iter().copied().filter(|_| filters.is_empty()));
    let mut flags: Vec<String> = names.map(|name| format!("--domain-filter={name}")).collect();
    let is_below_a_zone = |filter: &String| {
        domains.iter().any(|domain| filter != *domain && is_within(filter, domain))
    };
    // With either of these, the domain filters narrow the records rather than choose the zones.
    match provider {
        DnsProvider::Azure => {
            flags.extend(domains.iter().map(|it| format!("--zone-name-filter={it}")))
        }
        DnsProvider::Aws if filters.iter().any(is_below_a_zone) => {
            flags.push("--aws-zone-match-parent".to_owned());
        }
        _ => {}
    }
    flags
}
