//! In-cluster resources: the add-ons, and the role bindings for sign-in.

use super::Builder;
use super::cluster::ControlPlane;
use crate::addons::{Addons, Distribution, HostCluster, sign_in, static_account};
use crate::answers::{HostCloud, KubeconfigUser};
use crate::providers::kubernetes::ApiServer;

impl Builder<'_> {
    pub(super) fn addons(&mut self, control_plane: &ControlPlane, addons: Addons<'_>) {
        let answers = self.answers;
        let has_account = self.aks.kubeconfig == Some(KubeconfigUser::ServiceAccount);
        if !(answers.has_addons()
            || has_account
            || self.aks.build_info
            || answers.identity.has_bindings())
        {
            return;
        }
        let ControlPlane { cluster, system_pool, creator_role, .. } = control_plane;
        let api =
            self.blueprint.wait_for("cluster.api", ApiServer { reachable: true }).inside(cluster);
        let api = api.after([system_pool]).after(creator_role).handle();
        let host = HostCluster {
            built: Some((cluster.any(), api.any())),
            cloud: HostCloud::Azure,
            distribution: Distribution::Plain,
            owner_tag: self.names.cluster_id.owner_tag(),
            record_owner: self.record_owner(),
            egress: Vec::new(),
            public_nodes: None,
            outputs: vec![
                ("subscription", self.facts.subscription.clone()),
                ("location", self.aks.location.clone()),
                ("oidc_issuer", cluster.output("issuer")),
            ],
        };
        let mut installer = addons.installer(&mut self.blueprint, host);
        if self.aks.build_info {
            addons.install_build_info(&mut installer);
        }
        addons.install(&mut installer);
        sign_in::install(&mut installer, "");
        if has_account {
            static_account::install(&mut installer);
        }
    }
}
