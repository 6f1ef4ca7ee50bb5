//! A wildcard CNAME. Its ownership record is written in the same batch, in external-dns's format
//! but with a separate owner id.

use aws_sdk_route53::types::{ChangeAction, ResourceRecordSet, RrType};

use super::records::{self, Records, name_of, ownership_record_names};
use crate::engine::Fault;
use crate::providers::aws::Aws;

const TTL_SECONDS: i64 = 300;

pub struct Wildcard {
    pub is_own: bool,
    pub target: String,
}

pub async fn find(aws: &Aws, zone: &str, domain: &str) -> Result<Option<Wildcard>, Fault> {
    let Records { own, others } = records::of_zone(aws, zone).await?;
    let name = format!("*.{domain} ");
    let describe = |records: &[ResourceRecordSet], is_own| {
        let record = records.iter().find(|record| name_of(record).starts_with(&name))?;
        let target = record.resource_records().first().map(|it| it.value().trim_end_matches('.'));
        Some(Wildcard { is_own, target: target.unwrap_or_default().to_owned() })
    };
    Ok(describe(&own, true).or_else(|| describe(&others, false)))
}

/// Creating fails, rather than overwrites, if someone has taken the name meanwhile.
pub async fn put(
    aws: &Aws,
    zone: &str,
    domain: &str,
    target: &str,
    is_new: bool,
) -> Result<(), Fault> {
    let [record, mark] = pair(aws, domain, target)?;
    let action = if is_new { ChangeAction::Create } else { ChangeAction::Upsert };
    records::change(aws, zone, [(action, record), (ChangeAction::Upsert, mark)]).await
}

pub async fn delete(aws: &Aws, zone: &str, domain: &str) -> Result<(), Fault> {
    let names = pair(aws, domain, "")?.map(|record| name_of(&record));
    let own = records::of_zone(aws, zone).await?.own;
    records::delete(aws, zone, own.into_iter().filter(|record| names.contains(&name_of(record))))
        .await
}

/// The record and its ownership record.
fn pair(aws: &Aws, domain: &str, target: &str) -> Result<[ResourceRecordSet; 2], Fault> {
    let wildcard =
        records::set(&format!("*.{domain}"), RrType::Cname, TTL_SECONDS, &[target.to_owned()])?;
    let owner = format!(
        "\"heritage=external-dns,external-dns/owner={}\"",
        aws.cluster_id.own_record_owner()
    );
    let name = ownership_record_names(&wildcard).concat();
    let mark = records::set(name.trim_end_matches('.'), RrType::Txt, TTL_SECONDS, &[owner])?;
    Ok([wildcard, mark])
}
