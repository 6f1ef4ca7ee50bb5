//! A known cluster in words: its row in the list, and its page.

use super::plan::field_change;
use super::status::{check_lines, drift_line, health, verdict};
use super::{Tone, TonedText, amount, counted, table, total, with_program};
use crate::engine::Fault;
use crate::run::Overview;
use crate::targets::{Component, ComponentKind};
use crate::ui::banner;
use crate::ui::known_cluster::KnownCluster;

pub(in crate::ui) const COLUMNS: [&str; 7] =
    ["NAME", "TARGET", "REGION", "VERSION", "HEALTH", "MONTHLY", "RUNNING NOW"];

pub(in crate::ui) fn cluster_row(known: &KnownCluster) -> [TonedText; COLUMNS.len()] {
    let KnownCluster { cluster, estimate, .. } = known;
    let (place, unknown) = (&cluster.place, |words: &str| (Tone::Muted, words.to_owned()));
    let (version, health) = match (&known.answers, &known.overview) {
        _ if cluster.document().is_none() => (unknown("-"), unknown("- no record")),
        _ if cluster.was_destroyed() && cluster.lock.is_none() => {
            (unknown("-"), unknown("- destroyed"))
        }
        (Err(_), _) | (_, Some(Err(_))) => (unknown("-"), (Tone::Warning, "? unknown".to_owned())),
        (_, None) => (unknown("…"), unknown("…")),
        // What a run has yet to create is missing, which says nothing about health.
        (_, Some(Ok(overview))) if cluster.lock.is_some() => (
            version(overview).unwrap_or_else(|| unknown("-")),
            (Tone::Warning, "… changing".to_owned()),
        ),
        (_, Some(Ok(overview))) => {
            (version(overview).unwrap_or_else(|| unknown("-")), health(&overview.inspection))
        }
    };
    let cost = match (estimate, cluster.document().map_or(0, |it| it.kept.len())) {
        (Some(it), _) => (Tone::Plain, amount(it)),
        (None, 0) => unknown("-"),
        (None, kept) => (Tone::Warning, format!("{kept} kept")),
    };
    let running = cluster.lock.as_ref().map_or_else(
        || unknown(""),
        |it| match it.who.rsplit([':', '/']).next().unwrap_or_default() {
            "" => (Tone::Warning, "a run".to_owned()),
            who => (Tone::Warning, format!("{} by {who} on {}", it.command, it.host)),
        },
    );
    let plain = |words: &str| (Tone::Plain, words.to_owned());
    let name = (Tone::Strong, place.cluster.clone());
    [name, plain(place.target), plain(&place.region), version, health, cost, running]
}

/// The control plane's, with an arrow if anything can be upgraded.
fn version(overview: &Overview) -> Option<TonedText> {
    let all = overview.components.as_ref().ok()?;
    let version = &all.iter().find(|it| it.kind == ComponentKind::ControlPlane)?.version;
    let is_outdated = all.iter().any(|it| it.available.is_some());
    Some((Tone::Plain, format!("{version}{}", if is_outdated { " ↑" } else { "" })))
}

/// Its health, its cost, and who ran last or is running.
pub(in crate::ui) fn facts(known: &KnownCluster) -> Vec<TonedText> {
    let (cluster, name) = (&known.cluster, &known.cluster.place.cluster);
    let kept = cluster.document().map_or(0, |it| it.kept.len());
    let mut lines = vec![match (&known.answers, &known.overview) {
        _ if kept > 0 => (
            Tone::Warning,
            format!("{name} was destroyed, and {} stayed.", counted(kept, "resource")),
        ),
        (Err(fault), _) | (_, Some(Err(fault))) => trouble(fault),
        (_, None) => (Tone::Muted, "… Reading the cluster.".to_owned()),
        (_, Some(Ok(overview))) => {
            let (tone, verdict) = verdict(&overview.inspection);
            (tone, format!("{name} {verdict}.{}", to_attend_to(known, overview)))
        }
    }];
    lines.extend(known.estimate.iter().map(|it| (Tone::Plain, format!("Costs {}.", total(it)))));
    lines.extend(match (&cluster.lock, cluster.document()) {
        (Some(holder), _) => Some((Tone::Warning, format!("Locked by {holder}."))),
        (None, record) => record.map(|it| (Tone::Muted, format!("Last run: {}.", it.last_run))),
    });
    lines
}

/// What a small screen would show only after scrolling.
fn to_attend_to(known: &KnownCluster, overview: &Overview) -> String {
    let drifted = overview.inspection.drift().filter(|entry| !entry.unread).count();
    let drift = (drifted > 0).then(|| format!(" Drift in {}.", counted(drifted, "resource")));
    let upgrade = known.upgrades().first().map(|_| " An upgrade is available.".to_owned());
    drift.into_iter().chain(upgrade).collect()
}

fn trouble(fault: &Fault) -> TonedText {
    (Tone::Bad, with_program(&format!("✗ {fault}; {}.", fault.remedy())))
}

/// The rest of its page, under titles. Empty until the cluster has been read.
pub(in crate::ui) fn cluster_sections(known: &KnownCluster) -> Vec<(&'static str, Vec<TonedText>)> {
    let kept = known.cluster.document().map_or(&[][..], |it| &it.kept);
    if !kept.is_empty() {
        let line = |item: &serde_json::Value| {
            let [address, id, note] =
                ["address", "id", "note"].map(|key| item[key].as_str().unwrap_or_default());
            (Tone::Plain, format!("  {address} ({id}): {note}"))
        };
        return vec![("Kept", kept.iter().map(line).collect())];
    }
    let Some(Ok(overview)) = &known.overview else { return Vec::new() };
    let or_else = |lines: Vec<TonedText>, words: &str| match lines.is_empty() {
        true => vec![(Tone::Muted, format!("  {words}"))],
        false => lines,
    };
    let inspection = &overview.inspection;
    let drift = inspection.drift().flat_map(|entry| {
        let fields =
            entry.fields.0.iter().map(|it| (Tone::Muted, format!("{:12}{}", "", field_change(it))));
        std::iter::once(drift_line(entry)).chain(fields)
    });
    let upgrades = match &overview.components {
        Ok(all) => or_else(upgrade_lines(all), "Everything is up to date."),
        Err(fault) => vec![(Tone::Warning, format!("  The versions could not be read: {fault}"))],
    };
    let mut checks = or_else(check_lines(&inspection.chain), "These answers call for none.");
    if banner().is_some() && inspection.chain.first_broken().is_some() {
        let words = "  No pod really runs in the sandbox, so no DNS record or certificate appears.";
        checks.push((Tone::Muted, words.to_owned()));
    }
    vec![
        ("Status checks", checks),
        ("Drift", or_else(drift.collect(), "None: every resource is as the answers describe it.")),
        ("Upgrades", upgrades),
        ("Outputs", or_else(output_lines(overview), "None.")),
    ]
}

fn upgrade_lines(all: &[Component]) -> Vec<TonedText> {
    let row = |it: &Component| {
        let support =
            it.support_ends.map(|date| format!(" (support for {} ends {date})", it.version));
        let step =
            format!("{} → {}{}", it.version, it.available.as_ref()?, support.unwrap_or_default());
        Some([format!("  {} {}", it.kind.label(), it.name), step])
    };
    table(all.iter().filter_map(row)).lines().map(|line| (Tone::Warning, line.to_owned())).collect()
}

fn output_lines(overview: &Overview) -> Vec<TonedText> {
    // A certificate would fill the pane.
    const LONGEST: usize = 400;
    let row = |(key, value): &(String, String)| {
        let value = if value.len() > LONGEST { "(too long; see `keelup output`)" } else { value };
        [format!("  {key}"), with_program(value)]
    };
    let rows = overview.values.iter().filter(|(_, value)| !value.is_empty()).map(row);
    table(rows).lines().map(|line| (Tone::Plain, line.to_owned())).collect()
}
