//! In-cluster resources: the add-ons, and the role bindings for sign-in.

use super::Builder;
use super::cluster::ControlPlane;
use super::nodes::Nodes;
use crate::addons::ingress::has_public_nodes;
use crate::addons::{
    Addons, Distribution, HostCluster, autoscaler, device_plugins, sign_in, storage_class,
};
use crate::engine::Handle;
use crate::providers::kubernetes::ApiServer;

impl Builder<'_> {
    pub(super) fn addons(
        &mut self,
        control_plane: &ControlPlane,
        nodes: &Nodes,
        vpc_id: &str,
        addons: Addons<'_>,
    ) {
        let (answers, cluster) = (self.answers, &control_plane.cluster);
        let openid = answers.identity.openid().filter(|_| answers.identity.has_bindings());
        let (baseline, version) = (&self.facts.baseline, &self.facts.version);
        if !answers.has_addons() && openid.is_none() && !baseline.has_objects() {
            return;
        }
        let autoscaler = baseline.autoscaler.then(|| self.autoscaler_identity(cluster));
        let volume_tags = self.volume_tags();
        let api = self
            .aws
            .blueprint
            .wait_for("cluster.api", ApiServer { reachable: true })
            .inside(cluster);
        let api = api.after(&control_plane.admins).after(&nodes.general_pools).handle();
        let network = &self.eks.network;
        let existing = self.facts.existing_subnets.values().filter_map(|it| it.cidr.parse().ok());
        let ranges = existing.chain(network.subnets.is_none().then_some(network.cidr));
        let mut host = HostCluster {
            // A pod needs CoreDNS to find Route 53, and the agent to get its credentials.
            egress: nodes.core_addons.iter().map(Handle::any).collect(),
            public_nodes: has_public_nodes(answers).then(|| ranges.collect()),
            ..self.aws.host((cluster.any(), api.any()), Distribution::Plain)
        };
        host.outputs.extend([
            ("api_endpoint", cluster.output("endpoint")),
            ("oidc_issuer", format!("https://{}", cluster.oidc_issuer())),
            ("vpc_id", vpc_id.to_owned()),
        ]);
        let mut installer = addons.installer(&mut self.aws.blueprint, host);
        addons.install_build_info(&mut installer);
        if let Some(class) = baseline.storage_class {
            storage_class::install(&mut installer, class.is_default, &volume_tags);
        }
        if let Some(grant) = &autoscaler {
            autoscaler::install(&mut installer, version, grant);
        }
        for accelerator in &baseline.device_plugins {
            device_plugins::install(&mut installer, *accelerator);
        }
        addons.install(&mut installer);
        if let Some((_, openid)) = openid {
            sign_in::install(&mut installer, &openid.groups_prefix);
        }
    }
}
