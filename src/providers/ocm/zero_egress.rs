//! Zero-egress clusters, which reach only VPC endpoints. OCM adds hosts to their `no_proxy`.

use serde_json::Value;

use super::{RosaClient, text};
use crate::engine::Fault;
use crate::json::texts;

pub const PROPERTY: &str = "zero_egress";
/// In what was found, the hosts that OCM adds.
const ADDED: &str = "added_hosts";

pub(super) async fn note_added_hosts(
    rosa_client: &RosaClient,
    path: &str,
    cluster: &mut Value,
) -> Result<(), Fault> {
    if cluster["properties"][PROPERTY] != "true" || text(cluster, "/proxy/no_proxy").is_none() {
        return Ok(());
    }
    let fuller = rosa_client
        .ocm
        .get(path, &[("fetch_service_inquiries", "true")])
        .await?
        .unwrap_or_default();
    let registry = format!(".dkr.ecr.{}.amazonaws.com", rosa_client.aws.cluster_id.region);
    let of_registry = hosts(&cluster["proxy"]).filter(|it| it.ends_with(&registry));
    let added: Value =
        texts(&fuller["aws"][PROPERTY]["no_proxy_default_domains"]).chain(of_registry).collect();
    cluster["proxy"][ADDED] = added;
    Ok(())
}

/// Removes the hosts that OCM added, unless the answers have them too.
pub(super) fn drop_added_hosts(proxy: &mut Value, wanted: &Value) {
    if proxy[ADDED].is_array() {
        let is_users = |host: &&str| {
            hosts(wanted).any(|it| it == *host) || texts(&proxy[ADDED]).all(|it| it != *host)
        };
        proxy["no_proxy"] = Vec::from_iter(hosts(proxy).filter(is_users)).join(",").into();
    }
}

fn hosts(proxy: &Value) -> impl Iterator<Item = &str> {
    proxy["no_proxy"].as_str().into_iter().flat_map(|it| it.split(',')).map(str::trim)
}
