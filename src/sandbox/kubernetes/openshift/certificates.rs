//! Emulates the part of cert-manager that a new router depends on: a temporary certificate.

use k8s_openapi::api::core::v1::Secret;
use kube::{
    Api, Client, ResourceExt,
    api::{GroupVersionKind, ListParams, Patch, PatchParams},
};
use serde_json::json;

use super::api;

const WISH: &str = "cert-manager.io/issue-temporary-certificate";

pub async fn issue_temporary(client: &Client, namespace: &str) -> anyhow::Result<()> {
    let kind = GroupVersionKind::gvk("cert-manager.io", "v1", "Certificate");
    let secrets = Api::<Secret>::namespaced(client.clone(), namespace);
    for certificate in api(client, &kind, Some(namespace)).list(&ListParams::default()).await? {
        let name = certificate.data["spec"]["secretName"].as_str().unwrap_or_default();
        let is_wanted = certificate.annotations().get(WISH).is_some_and(|it| it == "true");
        if is_wanted && secrets.get(name).await?.data.is_none() {
            let issued = rcgen::generate_simple_self_signed([])?;
            let (certificate, key) = (issued.cert.pem(), issued.signing_key.serialize_pem());
            let patch = json!({"stringData": {"tls.crt": certificate, "tls.key": key}});
            secrets.patch(name, &PatchParams::default(), &Patch::Merge(patch)).await?;
        }
    }
    Ok(())
}
