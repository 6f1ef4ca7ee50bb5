//! The backend for requests that no Ingress matches, and the Ingress that routes them to it.

use k8s_openapi::api::core::v1::{Container, PodSpec};
use k8s_openapi::api::networking::v1::IngressSpec;

use super::{CATCH_ALL, Class, Proxy, backend};
use crate::addons::parts::{App, StringMap};
use crate::addons::pins::{self, PINS};
use crate::addons::pods::{Pod, Rollout, port, resources, service_port};
use crate::addons::{Manifest, StagedManifests};
use crate::answers::Allowance;

const PORT: u16 = 80;

/// The name of the default backend that keelup runs, if any.
pub(super) fn own_name(proxy: &Proxy<'_>) -> Option<String> {
    proxy.ingress.default_backend.run.then(|| format!("{}-default-backend", proxy.app.name))
}

pub(super) fn add(proxy: &Proxy<'_>, class: Class, addon: &mut StagedManifests) {
    let (settings, own_name) = (&proxy.ingress.default_backend, own_name(proxy));
    let ((namespace, service), port) = match (&settings.service, &own_name) {
        (Some(given), _) => (given.parts(), settings.service_port),
        (None, Some(name)) => {
            add_server(proxy, App { name, ..proxy.app }, addon);
            ((proxy.app.namespace, name.as_str()), PORT)
        }
        (None, None) => return,
    };
    // An Ingress reaches only the Services of its own namespace.
    let catch_all = App { name: &format!("{}-catch-all", proxy.app.name), namespace };
    let spec = IngressSpec { default_backend: Some(backend(service, port)), ..Default::default() };
    let ingress = class.ingress(catch_all.metadata(StringMap::new()), spec);
    addon.workload.push(Manifest::new(CATCH_ALL, ingress));
}

fn add_server(proxy: &Proxy<'_>, app: App<'_>, addon: &mut StagedManifests) {
    let given = proxy.ingress.default_backend.image.as_deref();
    let image = pins::choose(&PINS.default_backend, &proxy.answers.images, given, None);
    let container = Container {
        ports: Some(vec![port("health", 8080, "TCP")]),
        resources: resources(&Allowance::new("10m", "20Mi", "64Mi")),
        ..app.container(image, Vec::new(), "/healthz")
    };
    let spec = PodSpec { automount_service_account_token: Some(false), ..Default::default() };
    let pod = Pod { container, spec, ..Pod::default() };
    let own = |it: Manifest| Manifest::new(format!("default-backend.{}", it.name), it.object);
    addon.prerequisites.push(own(app.service_account(StringMap::new())));
    addon.services.push(own(app.inner_service(app, service_port("health", PORT, "TCP"))));
    let replicas = proxy.ingress.replicas.min(2);
    addon.workload.push(own(app.deployment(replicas, Rollout::Rolling, pod, proxy.distribution)));
}
