//! The default machine pools, the additional ones, and their kubelet configurations.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::Builder;
use super::network::Network;
use crate::answers::{MetadataTokens, RosaPool};
use crate::engine::Handle;
use crate::providers::ocm::{Cluster, Document, KubeletConfigs, NodePools, Part};
use crate::targets::aws::addresses;

pub(super) type Pool = Handle<Part<NodePools>>;

impl Builder<'_> {
    /// Returns the default pools.
    pub(super) fn pools(&mut self, network: &Network, cluster: &Handle<Cluster>) -> Vec<Pool> {
        let (rosa, wait_policy) = (self.rosa, self.wait_policy(self.rosa.wait.workers));
        let (workers, count) = (&rosa.workers, network.pool_count());
        let (min, max) = workers.limits(count);
        let mut defaults = Vec::new();
        for (name, subnet) in
            NodePools::default_names(count.into()).iter().zip(&network.for_workers)
        {
            // ROSA reserves these names, so a deleted default pool cannot be recreated.
            if !self.facts.pools.is_empty() && !self.facts.pools.contains(name) {
                continue;
            }
            let machines = machines(
                &workers.instance_type,
                workers.disk_gib,
                &workers.security_groups,
                workers.metadata_tokens,
            );
            let mut document = self.pool(
                name,
                min.div_ceil(count),
                max.div_ceil(count),
                json!({ "aws_node_pool": machines }),
            );
            // ROSA chose the subnet of the pool that it created.
            document.at_creation["subnet"] = subnet.reference.as_str().into();
            defaults.push(
                self.add_part(&addresses::pool(name), document, cluster)
                    .with_wait_policy(wait_policy)
                    .handle(),
            );
        }

        let mut kubelets = BTreeMap::new();
        for (name, config) in &rosa.kubelet_configs {
            let document =
                Document::new(json!({ "name": name, "pod_pids_limit": config.pod_pids_limit }));
            let config = self.add_part::<KubeletConfigs>(
                &format!("nodes.kubelet.{name}"),
                document,
                cluster,
            );
            kubelets.insert(name, config.handle());
        }
        for (name, pool) in &rosa.node_pools {
            let in_zone = network.private.get(usize::from(pool.zone) - 1).map(|it| &it.reference);
            let fields = settings(pool, pool.subnet.as_ref().or(in_zone));
            let document = self.pool(name, pool.min, pool.max.unwrap_or(pool.min), fields);
            (self.add_part::<NodePools>(&addresses::pool(name), document, cluster))
                .after(pool.kubelet_config.as_ref().and_then(|name| kubelets.get(name)))
                .after(&network.routes)
                .with_wait_policy(wait_policy);
        }
        defaults
    }

    fn pool(&self, name: &str, min: u16, max: u16, mut fields: Value) -> Document {
        fields["id"] = name.into();
        if min == max {
            (fields["replicas"], fields["autoscaling"]) = (min.into(), Value::Null);
        } else {
            fields["autoscaling"] = json!({ "min_replica": min, "max_replica": max });
        }
        // With no version in the answers, keelup does not manage upgrades.
        let versions = &self.facts.versions;
        let followed = self.rosa.version.as_ref().map(|_| &versions.control_plane);
        if let Some(version) = versions.pools.get(name).or(followed) {
            fields["version"] = version.as_str().into();
        }
        Document::new(fields)
    }
}

fn machines(
    instance_type: &str,
    disk_gib: Option<u16>,
    groups: &[String],
    tokens: MetadataTokens,
) -> Value {
    let mut machines = json!({
        "instance_type": instance_type,
        "additional_security_group_ids": groups,
        "ec2_metadata_http_tokens": tokens,
    });
    if let Some(size) = disk_gib {
        machines["root_volume"] = json!({ "size": size });
    }
    machines
}

fn settings(pool: &RosaPool, subnet: Option<&String>) -> Value {
    let mut machines =
        machines(&pool.instance_type, pool.disk_gib, &pool.security_groups, pool.metadata_tokens);
    machines["tags"] = json!(pool.tags);
    machines["capacity_reservation"] = json!({ "id": pool.capacity_reservation });
    if let Some(preference) = pool.capacity_preference {
        machines["capacity_reservation"]["preference"] = json!(preference);
    }
    machines["spot_market_options"] = match (pool.spot, &pool.spot_max_price) {
        (false, _) => Value::Null,
        (true, None) => json!({}),
        (true, Some(price)) => json!({ "max_price": price }),
    };
    let mut fields = json!({
        "subnet": subnet,
        "aws_node_pool": machines,
        "auto_repair": pool.auto_repair,
        "labels": pool.labels,
        "taints": Vec::from_iter(pool.taints.iter().map(|it| taint(it))),
        "kubelet_configs": Vec::from_iter(&pool.kubelet_config),
        "tuning_configs": pool.tuning_configs,
        "node_drain_grace_period": { "value": pool.drain_minutes },
    });
    for (field, value) in
        [("max_surge", &pool.max_surge), ("max_unavailable", &pool.max_unavailable)]
    {
        if let Some(value) = value {
            fields["management_upgrade"][field] = value.as_str().into();
        }
    }
    fields
}

/// From `key=value:Effect`.
fn taint(text: &str) -> Value {
    let (pair, effect) = text.rsplit_once(':').unwrap_or((text, ""));
    let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
    json!({ "key": key, "value": value, "effect": effect })
}
