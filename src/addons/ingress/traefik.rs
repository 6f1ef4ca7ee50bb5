//! Traefik, with no custom resources. It serves plain Ingresses, and reads from a file what they
//! cannot say: TCP and UDP ports, redirects and the default certificate.

use k8s_openapi::api::core::v1::{
    ConfigMapProjection, Container, KeyToPath, PodSpec, SecretProjection, VolumeProjection,
};
use k8s_openapi::api::rbac::v1::PolicyRule;
use serde_json::{Value, json};

use super::{Class, ForwardedPort, LEAVING_SECONDS, Proxy, gateway, nginx};
use crate::addons::parts::{READ, StringMap, WATCH, list, rule, verbatim};
use crate::addons::pins::{self, PINS};
use crate::addons::pods::{Mount, Pod, port, resources};
use crate::addons::{StagedManifests, tls};
use crate::answers::Allowance;

pub(super) const CLASS: Class =
    Class { name: "traefik", controller: "traefik.io/ingress-controller" };
const FOLDER: &str = "/etc/traefik/dynamic";
pub(super) const HTTP_PORT: u16 = 8000;
pub(super) const HTTPS_PORT: u16 = 8443;
const METRICS_PORT: u16 = 9100;
/// The pod cannot bind privileged ports, so forwarded ports are numbered from here.
const FIRST_FORWARD_PORT: u16 = 9000;

pub(super) fn manifests(proxy: &Proxy<'_>) -> StagedManifests {
    let Proxy { app, ingress, answers, .. } = *proxy;
    let mut ports = vec![
        port("web", HTTP_PORT, "TCP"),
        port("websecure", HTTPS_PORT, "TCP"),
        port("health", 8080, "TCP"),
    ];
    ports.extend(ingress.metrics.then(|| port("metrics", METRICS_PORT, "TCP")));
    let forwards = proxy.forwarded_ports().zip(FIRST_FORWARD_PORT..);
    ports.extend(
        forwards.map(|(forwarded, number)| port(&forwarded.name, number, forwarded.protocol)),
    );
    let entry_points = ports.iter().flat_map(|port| {
        // Traefik answers /ping at the entry point of its own name.
        let name = port.name.as_deref().filter(|name| *name != "health").unwrap_or("traefik");
        let protocol = port.protocol.as_deref().unwrap_or_default().to_lowercase();
        let address = format!("--entryPoints.{name}.address=:{}/{protocol}", port.container_port);
        // UDP has no such setting, but its ports are closed after those for TCP.
        let grace = (protocol == "tcp").then(|| format!("--entryPoints.{name}.transport.lifeCycle.requestAcceptGraceTimeout={LEAVING_SECONDS}s"));
        [address].into_iter().chain(grace)
    });
    let mut args: Vec<String> = entry_points.chain(flags(proxy)).collect();
    let mut prerequisites = app.account(StringMap::new(), rules());
    let mut mounts = vec![Mount::scratch("/tmp"), Mount::scratch("/data")];
    let configuration = configuration(proxy);
    if !configuration.is_empty() {
        args.push(format!("--providers.file.directory={FOLDER}"));
        mounts.push(Mount::projected("dynamic", FOLDER, files(proxy, &configuration)));
        prerequisites.push(app.config_map(configuration));
    }
    prerequisites.extend(
        ingress.nginx_annotations.then(|| nginx::CLASS.manifest(false).named("nginx-class")),
    );
    args.extend(ingress.additional_args.iter().map(|it| verbatim(it)));

    let image = pins::choose(&PINS.traefik, &answers.images, ingress.image.as_deref(), None);
    let container = Container {
        ports: Some(ports),
        resources: resources(&Allowance::new("100m", "128Mi", "512Mi")),
        ..app.container(image, args, "/ping")
    };
    let spec = PodSpec {
        termination_grace_period_seconds: Some(2 * i64::from(LEAVING_SECONDS)),
        ..Default::default()
    };
    let deployment =
        proxy.deployment(Pod { container, mounts, spec, ..Pod::default() }, METRICS_PORT);
    StagedManifests { prerequisites, services: Vec::new(), workload: vec![deployment] }
}

fn flags(proxy: &Proxy<'_>) -> Vec<String> {
    let (ingress, service) = (proxy.ingress, proxy.app.path());
    let mut flags = list(&[
        // Otherwise an Ingress would be served on every other port too.
        "--entryPoints.web.asDefault=true",
        "--entryPoints.websecure.asDefault=true",
        "--entryPoints.websecure.http.tls=true",
        "--ping=true",
        // kube-proxy sends traffic to a terminating pod only while it passes its probe.
        "--ping.terminatingStatusCode=200",
        "--global.checkNewVersion=false",
        "--providers.kubernetesingress",
        // Otherwise an Ingress with no ready pod is dropped, and clients get 404 or another rule's
        // site.
        "--providers.kubernetesingress.allowEmptyServices=true",
        // Without this an Ingress gets no address, and external-dns has nothing to point at.
        &format!("--providers.kubernetesingress.ingressendpoint.publishedservice={service}"),
    ]);
    if !ingress.default_class {
        flags.push(format!("--providers.kubernetesingress.ingressclass={}", CLASS.name));
    }
    if ingress.nginx_annotations {
        flags.extend(list(&[
            "--providers.kubernetesingressnginx",
            "--providers.kubernetesingressnginx.httpentrypoint=web",
            "--providers.kubernetesingressnginx.httpsentrypoint=websecure",
            &format!("--providers.kubernetesingressnginx.publishservice={service}"),
        ]));
    }
    if ingress.gateway_api {
        flags.extend(gateway::flags(proxy.app));
    }
    if ingress.metrics {
        flags.push("--metrics.prometheus.entryPoint=metrics".to_owned());
    }
    if proxy.redirects_to_https() {
        // Uses the public port: the entry point's name would send browsers to 8443.
        let redirection = "--entryPoints.web.http.redirections.entryPoint";
        flags.extend([format!("{redirection}.to=:443"), format!("{redirection}.scheme=https")]);
    }
    flags
}

/// The dynamic configuration, by file name.
fn configuration(proxy: &Proxy<'_>) -> StringMap {
    let pair =
        json!({ "certFile": format!("{FOLDER}/tls.crt"), "keyFile": format!("{FOLDER}/tls.key") });
    let tls = json!({ "tls": { "stores": { "default": { "defaultCertificate": pair } } } });
    let files = [
        ("routes.yaml", routes(proxy)),
        ("tls.yaml", json!(proxy.answers.tls.enabled.then_some(tls))),
    ];
    let files = files.into_iter().filter(|(_, content)| !content.is_null());
    files.map(|(name, content)| (name.to_owned(), format!("{content:#}"))).collect()
}

/// Null if there are none.
fn routes(proxy: &Proxy<'_>) -> Value {
    let mut routes = Value::Null;
    for ForwardedPort { name, protocol, forward } in proxy.forwarded_ports() {
        let section = &mut routes[protocol.to_lowercase()];
        section["routers"][&name] = json!({ "entryPoints": [name], "service": name });
        if protocol == "TCP" {
            section["routers"][&name]["rule"] = "HostSNI(`*`)".into();
        }
        let (namespace, service) = forward.service.parts();
        let address = format!("{service}.{namespace}.svc:{}", forward.target_port());
        section["services"][&name] =
            json!({ "loadBalancer": { "servers": [{ "address": address }] } });
    }
    let apexes: Vec<String> =
        proxy.ingress.redirect_to_www.iter().map(|domain| format!("Host(`{domain}`)")).collect();
    if !apexes.is_empty() {
        let router = json!({ "rule": apexes.join(" || "), "middlewares": ["to-www"], "service": "noop@internal" });
        let redirect = json!({ "regex": "^(https?://)(.*)", "replacement": "${1}www.${2}", "permanent": true });
        routes["http"] = json!({
            "routers": { "to-www": router },
            "middlewares": { "to-www": { "redirectRegex": redirect } },
        });
    }
    routes
}

/// The certificate is in the folder that Traefik watches, so that a new one is picked up.
fn files(proxy: &Proxy<'_>, configuration: &StringMap) -> Vec<VolumeProjection> {
    // Keys are listed by name, so pods without the certificate never get the file that refers to
    // it.
    let item = |key: &String| KeyToPath { key: key.clone(), path: key.clone(), mode: None };
    let (name, items) = (proxy.app.name.to_owned(), Some(configuration.keys().map(item).collect()));
    let config_map = Some(ConfigMapProjection { name, items, optional: None });
    let secret = Some(SecretProjection { name: tls::CERTIFICATE.to_owned(), ..Default::default() });
    let mut files = vec![VolumeProjection { config_map, ..Default::default() }];
    files.extend(
        proxy.answers.tls.enabled.then(|| VolumeProjection { secret, ..Default::default() }),
    );
    files
}

fn rules() -> Vec<PolicyRule> {
    vec![
        rule("", &["configmaps", "nodes", "secrets", "services"], READ),
        rule("", &["namespaces"], WATCH),
        rule("", &["pods"], &["get"]),
        rule("discovery.k8s.io", &["endpointslices"], WATCH),
        rule("networking.k8s.io", &["ingressclasses", "ingresses"], READ),
        rule("networking.k8s.io", &["ingresses/status"], &["update"]),
    ]
}
