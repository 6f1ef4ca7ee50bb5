//! Emulates the ingress operator and its routers: each gets a Service, and admits every
//! Route that has the labels in its selector.

use k8s_openapi::api::core::v1::Service;
use kube::{
    Api, Client, ResourceExt,
    api::{DeleteParams, DynamicObject, GroupVersionKind, ListParams, Patch, PatchParams},
};
use serde_json::{Value, json};

use super::{api, apply, certificates};
use crate::kubernetes::watching::next_round;

pub const OPERATOR_NAMESPACE: &str = "openshift-ingress-operator";
const ROUTER_NAMESPACE: &str = "openshift-ingress";
const FINALIZER: &str = "ingresscontroller.operator.openshift.io/finalizer-ingresscontroller";

fn controllers(client: &Client) -> Api<DynamicObject> {
    let kind = GroupVersionKind::gvk("operator.openshift.io", "v1", "IngressController");
    api(client, &kind, Some(OPERATOR_NAMESPACE))
}

pub async fn run(client: Client) {
    let controllers = controllers(&client);
    // Failures are retried in the next round.
    loop {
        let listing = controllers.list_metadata(&ListParams::default()).await;
        let _ = tend_all(&client).await;
        let _ = certificates::issue_temporary(&client, ROUTER_NAMESPACE).await;
        next_round(&controllers, listing.ok().and_then(|it| it.metadata.resource_version)).await;
    }
}

pub async fn tend_all(client: &Client) -> anyhow::Result<()> {
    let mut all = controllers(client).list(&ListParams::default()).await?.items;
    all.sort_by_key(ResourceExt::creation_timestamp);
    let mut admitted: Vec<&DynamicObject> = Vec::new();
    for controller in &all {
        if controller.metadata.deletion_timestamp.is_some() {
            let _ = remove(client, controller).await;
            continue;
        }
        // A domain belongs to the first controller that names it.
        let is_admitted = !domain(controller).is_empty()
            && admitted.iter().all(|it| domain(it) != domain(controller));
        admitted.extend(is_admitted.then_some(controller));
        let _ = tend(client, controller, is_admitted).await;
    }
    admit_routes(client, &admitted).await
}

fn domain(controller: &DynamicObject) -> &str {
    controller.data["spec"]["domain"].as_str().unwrap_or_default()
}

fn service_name(controller: &DynamicObject) -> String {
    format!("router-{}", controller.name_any())
}

async fn set_finalizers(client: &Client, of: &DynamicObject, to: &[&str]) -> anyhow::Result<()> {
    let patch = Patch::Merge(json!({"metadata": {"finalizers": to}}));
    controllers(client).patch(&of.name_any(), &PatchParams::default(), &patch).await?;
    Ok(())
}

async fn set_status(
    api: &Api<DynamicObject>,
    of: &DynamicObject,
    status: Value,
) -> kube::Result<()> {
    if of.data["status"] != status {
        let patch = Patch::Merge(json!({"status": status}));
        api.patch_status(&of.name_any(), &PatchParams::default(), &patch).await?;
    }
    Ok(())
}

async fn tend(
    client: &Client,
    controller: &DynamicObject,
    is_admitted: bool,
) -> anyhow::Result<()> {
    let strategy = &controller.data["spec"]["endpointPublishingStrategy"];
    let wants_balancer = strategy["type"].as_str().is_none_or(|it| it == "LoadBalancerService");
    let mut is_reachable = is_admitted;
    if is_admitted && wants_balancer {
        if controller.finalizers().is_empty() {
            set_finalizers(client, controller, &[FINALIZER]).await?;
        }
        let services = Api::<Service>::namespaced(client.clone(), ROUTER_NAMESPACE);
        let found = services.get_opt(&service_name(controller)).await?;
        // Removing all ranges leaves them on the Service. Only other ranges replace them.
        let ranges = &strategy["loadBalancer"]["allowedSourceRanges"];
        let in_force = json!(
            found.as_ref().and_then(|it| it.spec.as_ref()?.load_balancer_source_ranges.as_ref())
        );
        if found.is_none() || (ranges[0].is_string() && *ranges != in_force) {
            apply(client, &service(controller, &strategy["loadBalancer"])?).await?;
        }
        is_reachable = found.and_then(|it| it.status?.load_balancer?.ingress).is_some();
    }
    let condition =
        |kind, holds| json!({"type": kind, "status": if holds { "True" } else { "False" }});
    let conditions = [
        condition("Admitted", is_admitted),
        condition("LoadBalancerReady", is_reachable && wants_balancer),
        condition("Available", is_reachable),
    ];
    let status = json!({
        "domain": domain(controller),
        "observedGeneration": controller.metadata.generation,
        "availableReplicas": if is_admitted { 2 } else { 0 },
        "conditions": conditions,
    });
    Ok(set_status(&controllers(client), controller, status).await?)
}

fn service(controller: &DynamicObject, balancer: &Value) -> serde_json::Result<DynamicObject> {
    let mut annotations = json!({});
    if balancer["providerParameters"]["aws"]["type"] == "NLB" {
        annotations["service.beta.kubernetes.io/aws-load-balancer-type"] = "nlb".into();
    }
    if balancer["scope"] == "Internal" {
        annotations["service.beta.kubernetes.io/aws-load-balancer-internal"] = "true".into();
    }
    let owner = "ingresscontroller.operator.openshift.io/owning-ingresscontroller";
    serde_json::from_value(json!({
        "apiVersion": "v1",
        "kind": "Service",
        "metadata": {
            "name": service_name(controller),
            "namespace": ROUTER_NAMESPACE,
            "labels": {owner: controller.name_any()},
            "annotations": annotations,
        },
        "spec": {
            "type": "LoadBalancer",
            "loadBalancerSourceRanges": balancer["allowedSourceRanges"],
            "ports": [{"name": "http", "port": 80}, {"name": "https", "port": 443}],
        },
    }))
}

/// An IngressController stays until its Service, and so its load balancer, is deleted.
async fn remove(client: &Client, controller: &DynamicObject) -> anyhow::Result<()> {
    let services = Api::<Service>::namespaced(client.clone(), ROUTER_NAMESPACE);
    let name = service_name(controller);
    if services.get_opt(&name).await?.is_none() {
        return set_finalizers(client, controller, &[]).await;
    }
    services.delete(&name, &DeleteParams::default()).await?;
    Ok(())
}

async fn admit_routes(client: &Client, routers: &[&DynamicObject]) -> anyhow::Result<()> {
    let kind = GroupVersionKind::gvk("route.openshift.io", "v1", "Route");
    for route in api(client, &kind, None).list(&ListParams::default()).await? {
        let namespace = route.namespace().unwrap_or_default();
        let admission = |router: &&DynamicObject| {
            let made_up = format!("{}-{namespace}.{}", route.name_any(), domain(router));
            json!({
                "host": route.data["spec"]["host"].as_str().unwrap_or(&made_up),
                "routerName": router.name_any(),
                "routerCanonicalHostname": format!("{}.{}", service_name(router), domain(router)),
                "conditions": [{"type": "Admitted", "status": "True"}],
            })
        };
        let selects = |router: &&&DynamicObject| {
            let wanted = router.data["spec"]["routeSelector"]["matchLabels"].as_object();
            wanted
                .into_iter()
                .flatten()
                .all(|(key, value)| route.labels().get(key).is_some_and(|it| value == it))
        };
        let status =
            json!({"ingress": routers.iter().filter(selects).map(admission).collect::<Value>()});
        set_status(&api(client, &kind, Some(&namespace)), &route, status).await?;
    }
    Ok(())
}
