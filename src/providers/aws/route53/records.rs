//! Tells the records that this cluster's external-dns wrote from all others.

use std::collections::HashSet;

use aws_sdk_route53::types::{
    Change, ChangeAction, ChangeBatch, ResourceRecord, ResourceRecordSet, RrType,
};

use super::{NO_SUCH_ZONE, owner};
use crate::engine::{Fault, OrAbsent};
use crate::providers::aws::Aws;
use crate::providers::aws::fault::PROPAGATION_DELAY;
use crate::providers::txt_registry::{names_owner, ownership_record_name};

pub const CHANGE: &[&str] = &["route53:ChangeResourceRecordSets"];
/// Well within a batch's limits of 1000 values and 32000 characters.
const CHANGES_PER_BATCH: usize = 50;

/// A zone's records, except the SOA and NS at its apex.
#[derive(Debug, Default)]
pub struct Records {
    /// Ownership records come last, so that a deletion that is cut short can be resumed.
    pub own: Vec<ResourceRecordSet>,
    pub others: Vec<ResourceRecordSet>,
}

pub async fn of_zone(aws: &Aws, zone: &str) -> Result<Records, Fault> {
    let all = aws.shared.records.get(zone, list(aws, zone)).await?;
    let owners = owner::claimed(aws).await?.into_iter().chain([aws.cluster_id.own_record_owner()]);
    Ok(sort_out(all, &Vec::from_iter(owners)))
}

async fn list(aws: &Aws, zone: &str) -> Result<Vec<ResourceRecordSet>, Fault> {
    let mut all = Vec::new();
    let mut call = aws.read.route53.list_resource_record_sets().hosted_zone_id(zone);
    while let Some(page) = call.clone().send().await.or_absent(NO_SUCH_ZONE)? {
        all.extend(page.resource_record_sets);
        if !page.is_truncated {
            break;
        }
        call = (call.set_start_record_name(page.next_record_name))
            .set_start_record_type(page.next_record_type)
            .set_start_record_identifier(page.next_record_identifier);
    }
    Ok(all)
}

fn sort_out(mut all: Vec<ResourceRecordSet>, owners: &[String]) -> Records {
    let apex = all.iter().find(|record| record.r#type == RrType::Soa).map(|soa| soa.name.clone());
    all.retain(|record| {
        !(Some(&record.name) == apex.as_ref() && matches!(record.r#type, RrType::Soa | RrType::Ns))
    });
    let (marks, rest): (Vec<_>, Vec<_>) =
        all.into_iter().partition(|record| is_marked_for(record, owners));
    let marked: HashSet<(&str, Option<&str>)> =
        marks.iter().map(|mark| (mark.name(), mark.set_identifier())).collect();
    let (mut own, others): (Vec<_>, Vec<_>) = rest.into_iter().partition(|record| {
        ownership_record_names(record)
            .iter()
            .any(|name| marked.contains(&(name.as_str(), record.set_identifier())))
    });
    own.extend(marks);
    Records { own, others }
}

fn is_marked_for(record: &ResourceRecordSet, owners: &[String]) -> bool {
    record.r#type == RrType::Txt
        && record.resource_records().iter().any(|it| names_owner(it.value(), owners))
}

/// The names that an ownership record for `record` could have.
pub(super) fn ownership_record_names(record: &ResourceRecordSet) -> Vec<String> {
    // Before v0.22.0 the controller filed an alias under CNAME.
    let older = record.alias_target().map(|_| "cname".to_owned());
    let kinds = [record.r#type.as_str().to_lowercase()].into_iter().chain(older);
    kinds.map(|kind| ownership_record_name(&kind, &record.name)).collect()
}

pub(super) fn host_of(record: &ResourceRecordSet) -> String {
    record.name.trim_end_matches('.').replace("\\052", "*")
}

pub fn name_of(record: &ResourceRecordSet) -> String {
    format!("{} {}", host_of(record), record.r#type.as_str())
}

pub(super) fn set(
    name: &str,
    kind: RrType,
    ttl: i64,
    values: &[String],
) -> Result<ResourceRecordSet, Fault> {
    let values = values.iter().map(|value| ResourceRecord::builder().value(value).build());
    let values = values.collect::<Result<_, _>>()?;
    let set = ResourceRecordSet::builder().name(format!("{name}.")).r#type(kind).ttl(ttl);
    Ok(set.set_resource_records(Some(values)).build()?)
}

pub async fn delete(
    aws: &Aws,
    zone: &str,
    records: impl IntoIterator<Item = ResourceRecordSet>,
) -> Result<(), Fault> {
    let deletions: Vec<_> = records.into_iter().map(|it| (ChangeAction::Delete, it)).collect();
    change(aws, zone, deletions).await
}

/// Each batch is atomic.
pub(super) async fn change(
    aws: &Aws,
    zone: &str,
    changes: impl IntoIterator<Item = (ChangeAction, ResourceRecordSet)>,
) -> Result<(), Fault> {
    let change =
        |(action, record)| Change::builder().action(action).resource_record_set(record).build();
    let changes: Vec<Change> = changes.into_iter().map(change).collect::<Result<_, _>>()?;
    for changes in changes.chunks(CHANGES_PER_BATCH) {
        let batch = ChangeBatch::builder().set_changes(Some(changes.to_vec())).build()?;
        let call = aws.write.route53.change_resource_record_sets().hosted_zone_id(zone);
        match call.change_batch(batch).send().await.map_err(Fault::from) {
            // A record was created, changed or deleted after it was listed.
            Err(fault) if fault.has_code("InvalidChangeBatch") => {
                return Err(fault.reclassified(PROPAGATION_DELAY));
            }
            sent => sent?,
        };
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn record(name: &str, kind: &str, value: &str) -> ResourceRecordSet {
        set(name.trim_end_matches('.'), kind.into(), 60, &[value.to_owned()]).unwrap()
    }

    fn mark(name: &str, owner: &str) -> ResourceRecordSet {
        record(
            name,
            "TXT",
            &format!(
                "\"heritage=external-dns,external-dns/owner={owner},external-dns/resource=x\""
            ),
        )
    }

    #[test]
    fn only_records_marked_with_this_owner_are_own() {
        let all = vec![
            record("z.test.", "SOA", "ns"),
            record("z.test.", "NS", "ns"),
            mark("edns-a.z.test.", "shop"),
            record("z.test.", "A", "192.0.2.1"),
            record("z.test.", "MX", "10 mail"),
            mark("edns-cname.edns-wildcard.z.test.", "shop"),
            record("\\052.z.test.", "CNAME", "lb"),
            mark("edns-a.b.z.test.", "shop-2"),
            record("b.z.test.", "A", "192.0.2.2"),
            record("sub.z.test.", "NS", "ns"),
        ];
        let Records { own, others } = sort_out(all, &["shop".to_owned()]);
        let names = |records: &[ResourceRecordSet]| records.iter().map(name_of).collect::<Vec<_>>();
        assert_eq!(
            names(&own),
            [
                "z.test A",
                "*.z.test CNAME",
                "edns-a.z.test TXT",
                "edns-cname.edns-wildcard.z.test TXT"
            ]
        );
        assert_eq!(
            names(&others),
            ["z.test MX", "edns-a.b.z.test TXT", "b.z.test A", "sub.z.test NS"]
        );
    }
}
