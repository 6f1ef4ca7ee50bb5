//! Checks user-provided external-dns flags: it exits on any flag that it cannot parse.

use std::collections::{BTreeMap, HashSet};
use std::sync::LazyLock;

use serde::Deserialize;

use crate::answers::problem::{Report, closest};
use crate::answers::{ExternalDns, Format, KeyPath, RecordSource};

/// The flags of the pinned release, by the type of their value.
#[derive(Default, Deserialize)]
struct Flags {
    switches: Vec<String>,
    texts: Vec<String>,
    numbers: Vec<String>,
    durations: Vec<String>,
    secrets: Vec<String>,
    /// Only these may be repeated.
    lists: Vec<String>,
    choices: BTreeMap<String, Vec<String>>,
}

static FLAGS: LazyLock<Flags> = LazyLock::new(|| {
    serde_json::from_str(include_str!("../../../assets/external-dns-flags.json"))
        .unwrap_or_default()
});

/// Flags that keelup sets or relies on, each with the option that controls it, if one does.
const MANAGED: [(&str, Option<&str>); 31] = [
    ("alibaba-cloud-config-file", Some("credentials")),
    ("alibaba-cloud-zone-type", Some("zone_type")),
    ("annotation-prefix", Some("legacy_annotations")),
    ("aws-batch-change-interval", Some("batch_interval")),
    ("aws-batch-change-size", Some("batch_size")),
    ("aws-zone-type", Some("zone_type")),
    ("aws-zones-cache-duration", Some("zones_cache")),
    ("azure-config-file", Some("credentials")),
    ("azure-zones-cache-duration", Some("zones_cache")),
    ("batch-change-interval", Some("batch_interval")),
    ("batch-change-size", Some("batch_size")),
    ("events", Some("events")),
    ("exoscale-zones-cache-duration", Some("zones_cache")),
    ("google-batch-change-interval", Some("batch_interval")),
    ("google-batch-change-size", Some("batch_size")),
    ("google-project", Some("project")),
    ("google-zone-visibility", Some("zone_type")),
    ("interval", Some("interval")),
    ("oci-config-file", Some("credentials")),
    ("oci-zones-cache-duration", Some("zones_cache")),
    ("policy", Some("policy")),
    ("provider", Some("provider")),
    ("service-type-filter", Some("service_types")),
    ("source", Some("sources")),
    ("txt-owner-id", Some("owner_id")),
    ("metrics-address", None),
    ("once", None),
    ("registry", None),
    ("txt-prefix", None),
    ("txt-suffix", None),
    ("txt-wildcard-replacement", None),
];

/// What is wrong, and the fix.
type Objection = (String, String);

pub(super) fn check(controller: &ExternalDns, report: &mut Report) {
    let path = KeyPath::dotted("dns.external_dns");
    let is_custom = !controller.custom_args.is_empty();
    let mut seen = HashSet::new();
    for (option, arguments) in
        [("custom_args", &controller.custom_args), ("additional_args", &controller.additional_args)]
    {
        for (index, argument) in arguments.iter().enumerate() {
            let (key, (name, value)) = (path.child(option).child(index), split(argument));
            let is_repeated = !seen.insert(name) && !has(&FLAGS.lists, name);
            let objection = (managed(name).filter(|_| !is_custom))
                .or_else(|| is_repeated.then(|| objection(format!("repeats --{name}"), "keep one")))
                .or_else(|| wrong_value(name, value));
            if let Some((message, fix)) = objection {
                report.error(&key, message, fix);
            } else if !FLAGS.names().any(|known| known == name) {
                report_unknown(controller, &key, name, report);
            }
        }
    }
    if is_custom {
        check_custom(controller, &seen, &path.child("custom_args"), report);
    }
}

impl Flags {
    fn names(&self) -> impl Iterator<Item = &str> {
        let Self { switches, texts, numbers, durations, secrets, lists, choices } = self;
        let plain = [switches, texts, numbers, durations, secrets, lists].into_iter().flatten();
        plain.chain(choices.keys()).map(String::as_str)
    }
}

fn has(names: &[String], name: &str) -> bool {
    names.iter().any(|it| it == name)
}

fn objection(message: impl Into<String>, fix: impl Into<String>) -> Objection {
    (message.into(), fix.into())
}

/// The flag's name, without the `no-` that turns a switch off, and its value.
fn split(argument: &str) -> (&str, Option<&str>) {
    let flag = argument.trim_start_matches('-');
    let (name, value) = flag.split_once('=').map_or((flag, None), |(name, it)| (name, Some(it)));
    (name.strip_prefix("no-").filter(|it| has(&FLAGS.switches, it)).unwrap_or(name), value)
}

fn managed(name: &str) -> Option<Objection> {
    let (_, option) = MANAGED.iter().find(|(managed, _)| *managed == name)?;
    let fix = option.map_or_else(
        || "remove it: keelup relies on its own value".to_owned(),
        |option| format!("use dns.external_dns.{option} instead"),
    );
    Some((format!("repeats --{name}, which keelup sets"), fix))
}

fn wrong_value(name: &str, value: Option<&str>) -> Option<Objection> {
    if has(&FLAGS.secrets, name) {
        let variable = name.to_uppercase().replace('-', "_");
        let fix = format!("give it as dns.external_dns.secret_env.EXTERNAL_DNS_{variable}");
        return Some((format!("would show the secret in --{name}"), fix));
    }
    let wanted = match (value, FLAGS.choices.get(name)) {
        (value, _) if has(&FLAGS.switches, name) => {
            let fix = format!("write --{name} or --no-{name}");
            return value.map(|_| (format!("gives a value to the switch --{name}"), fix));
        }
        (None, _) if FLAGS.names().any(|known| known == name) => "a value".to_owned(),
        (Some(value), Some(choices)) if !has(choices, value) => {
            format!("one of: {}", choices.join(", "))
        }
        (Some(value), _) if has(&FLAGS.numbers, name) && value.parse::<i64>().is_err() => {
            "a whole number".to_owned()
        }
        (Some(value), _) if has(&FLAGS.durations, name) && !is_duration(value) => {
            "a number with a unit, such as 30s".to_owned()
        }
        _ => return None,
    };
    Some((
        format!("has a missing or invalid value for --{name}"),
        format!("follow it with `=` and {wanted}"),
    ))
}

fn is_duration(text: &str) -> bool {
    text == "0" || Format::Duration.clean(text).is_ok_and(|clean| clean == text)
}

/// Only a warning if the image is overridden, since another release may have the flag.
fn report_unknown(controller: &ExternalDns, key: &KeyPath, name: &str, report: &mut Report) {
    let message = format!("has --{name}, which the pinned external-dns does not know");
    let near = closest(name, FLAGS.names());
    let fix = near.map_or("remove it".to_owned(), |near| format!("did you mean --{near}?"));
    let names_a_tag = |image: &String| image.rsplit('/').next().is_some_and(|it| it.contains(':'));
    match controller.tag.is_some() || controller.image.as_ref().is_some_and(names_a_tag) {
        true => report.warn(key, message, fix),
        false => report.error(key, message, fix),
    }
}

fn check_custom(
    controller: &ExternalDns,
    seen: &HashSet<&str>,
    key: &KeyPath,
    report: &mut Report,
) {
    for name in ["provider", "source", "policy"].into_iter().filter(|name| !seen.contains(name)) {
        report.error(key, format!("lacks --{name}, without which external-dns exits"), "add it");
    }
    for source in controller.custom_args.iter().filter_map(|it| it.strip_prefix("--source=")) {
        if serde_json::from_value::<RecordSource>(source.into()).is_err() {
            let message =
                format!("has the source {source}, whose RBAC permissions keelup does not know");
            report.warn(key, message, "grant them with a patch to dns.cluster-role");
        }
    }
    report.warn(
        key,
        "replaces the flags for sources, filters, policy and ownership, so destroy may not find the records",
        "use `additional_args` unless you need that",
    );
}
