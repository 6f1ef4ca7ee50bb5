//! A cluster-admin service account with a token that never expires, for a static kubeconfig.

use k8s_openapi::api::core::v1::Secret;

use super::parts::{App, StringMap, texts};
use super::{Installer, Manifest, StagedManifests};

/// The namespace and name of the Secret that Kubernetes puts the token in.
pub const TOKEN: (&str, &str) = ("kube-system", "keelup-admin");

pub fn install(installer: &mut Installer<'_>) {
    installer.addon("kubeconfig", manifests(), &[], &[]);
}

fn manifests() -> StagedManifests {
    let app = App { namespace: TOKEN.0, name: TOKEN.1 };
    let token = Secret {
        metadata: app.metadata(texts([("kubernetes.io/service-account.name", app.name)])),
        type_: Some("kubernetes.io/service-account-token".to_owned()),
        ..Default::default()
    };
    StagedManifests {
        prerequisites: vec![
            app.service_account(StringMap::new()),
            app.cluster_binding(app, "cluster-admin"),
        ],
        services: Vec::new(),
        workload: vec![Manifest::new("token", token)],
    }
}
