//! Settings applied once the cluster is ready: ingress, autoscaler, mirrors and log forwarding.

use serde_json::{Value, json};

use super::Builder;
use super::cluster::listening;
use crate::answers::{self, LogDestination, LogForwarder};
use crate::engine::{Handle, WaitPolicy};
use crate::providers::aws::ec2::EndpointGroups;
use crate::providers::ocm::{
    Autoscaler, Cluster, Document, ImageMirrors, Ingresses, LogForwarders,
};

impl Builder<'_> {
    pub(super) fn extras(&mut self, cluster: &Handle<Cluster>) {
        let (rosa, endpoint) = (self.rosa, &self.rosa.endpoint);
        let router =
            json!({ "default": true, "listening": listening(endpoint.has_private_router()) });
        self.add_part::<Ingresses>("ingress.built-in", Document::new(router), cluster);

        if endpoint.is_private() && !endpoint.security_groups.is_empty() {
            let groups = endpoint.security_groups.iter().cloned().collect();
            let groups = EndpointGroups { cluster_id: cluster.ocm_id(), groups };
            self.aws.blueprint.add("cluster.endpoint-groups", groups).inside(cluster);
        }
        if rosa.autoscaler != answers::Autoscaler::default() {
            // Red Hat's own documents disagree on whether it can be changed.
            let wait_policy = WaitPolicy { optional: true, ..WaitPolicy::default() };
            let autoscaler = Autoscaler(Document::new(autoscaler(&rosa.autoscaler)));
            self.aws
                .blueprint
                .add("nodes.scaling.limits", autoscaler)
                .inside(cluster)
                .with_wait_policy(wait_policy);
        }
        for (name, mirror) in &rosa.image_mirrors {
            let fields =
                json!({ "type": "digest", "source": mirror.source, "mirrors": mirror.mirrors });
            self.add_part::<ImageMirrors>(
                &format!("mirrors.{name}"),
                Document::new(fields),
                cluster,
            );
        }
        for (name, forwarder) in &rosa.log_forwarders {
            self.add_part::<LogForwarders>(
                &format!("logs.{name}"),
                Document::new(log_forwarder(forwarder)),
                cluster,
            );
        }
    }
}

fn autoscaler(limits: &answers::Autoscaler) -> Value {
    let fields = [
        ("max_pod_grace_period", limits.max_pod_grace_period.map(Value::from)),
        ("pod_priority_threshold", limits.pod_priority_threshold.map(Value::from)),
        ("max_node_provision_time", limits.max_node_provision_time.clone().map(Value::from)),
        (
            "resource_limits",
            limits.max_nodes_total.map(|total| json!({ "max_nodes_total": total })),
        ),
    ];
    fields.into_iter().filter_map(|(name, value)| Some((name, value?))).collect()
}

fn log_forwarder(forwarder: &LogForwarder) -> Value {
    let group = |group: &String| match group.split_once(':') {
        Some((id, version)) => json!({ "id": id, "version": version }),
        None => json!({ "id": group }),
    };
    let mut fields = json!({
        "applications": forwarder.applications,
        "groups": Vec::from_iter(forwarder.groups.iter().map(group)),
    });
    match &forwarder.to {
        LogDestination::S3(to) => {
            fields["s3"] = json!({ "bucket_name": to.bucket, "bucket_prefix": to.prefix.as_deref().unwrap_or_default() });
        }
        LogDestination::Cloudwatch(to) => {
            fields["cloudwatch"] =
                json!({ "log_group_name": to.log_group, "log_distribution_role_arn": to.role_arn });
        }
    }
    fields
}
