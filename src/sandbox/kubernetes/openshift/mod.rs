//! Emulates OpenShift: some of its APIs, its routers and its pod security rules.

mod certificates;
mod routers;

use std::time::Duration;

use anyhow::Context;
use kube::{
    Api, Client, ResourceExt,
    api::{ApiResource, DynamicObject, GroupVersionKind, Patch, PatchParams},
};
use serde_json::{Value, json};

pub use self::routers::run;

const PATIENCE: Duration = Duration::from_secs(60);

#[derive(Clone)]
pub struct OpenShift {
    /// The domain of the built-in router.
    pub apps_domain: String,
    /// Whether that router's load balancer is internal.
    pub is_internal: bool,
}

impl OpenShift {
    /// Fills a new cluster with what OpenShift starts with.
    pub(super) async fn install(&self, client: &Client) -> anyhow::Result<()> {
        let mut objects: Vec<Value> = serde_saphyr::from_multiple(include_str!("objects.yaml"))?;
        objects.push(self.default_controller());
        for object in objects {
            let object: DynamicObject = serde_json::from_value(object)?;
            // A new kind takes a moment to be served.
            let deadline = tokio::time::Instant::now() + PATIENCE;
            while let Err(error) = apply(client, &object).await {
                if tokio::time::Instant::now() > deadline {
                    return Err(error);
                }
                tokio::time::sleep(Duration::from_millis(50)).await;
            }
        }
        routers::tend_all(client).await
    }

    fn default_controller(&self) -> Value {
        let balancer = json!({
            "scope": if self.is_internal { "Internal" } else { "External" },
            "providerParameters": {"type": "AWS", "aws": {"type": "NLB"}},
        });
        json!({
            "apiVersion": "operator.openshift.io/v1",
            "kind": "IngressController",
            "metadata": {"name": "default", "namespace": routers::OPERATOR_NAMESPACE},
            "spec": {
                "domain": self.apps_domain,
                "endpointPublishingStrategy": {"type": "LoadBalancerService", "loadBalancer": balancer},
            },
        })
    }
}

fn api(client: &Client, kind: &GroupVersionKind, namespace: Option<&str>) -> Api<DynamicObject> {
    let resource = ApiResource::from_gvk(kind);
    match namespace {
        Some(namespace) => Api::namespaced_with(client.clone(), namespace, &resource),
        None => Api::all_with(client.clone(), &resource),
    }
}

async fn apply(client: &Client, object: &DynamicObject) -> anyhow::Result<()> {
    let kind = object.types.as_ref().context("an object has no kind")?.try_into()?;
    let api = api(client, &kind, object.metadata.namespace.as_deref());
    let options = PatchParams::apply("openshift").force();
    api.patch(&object.name_any(), &options, &Patch::Apply(object)).await?;
    Ok(())
}
