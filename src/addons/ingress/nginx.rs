//! The last release of ingress-nginx, without the admission webhook that CVE-2025-1974 exploits.

use k8s_openapi::api::core::v1::{
    Container, EnvVar, EnvVarSource, ExecAction, Lifecycle, LifecycleHandler, PodSpec,
};
use k8s_openapi::api::networking::v1::{
    HTTPIngressPath, HTTPIngressRuleValue, IngressRule, IngressSpec,
};
use k8s_openapi::api::rbac::v1::PolicyRule;

use super::{Class, ForwardedPort, LEAVING_SECONDS, Proxy, WEB_PORTS, backend, default_backend};
use crate::addons::parts::{
    App, READ, StringMap, WATCH, list, rule, rule_for_one, texts, verbatim,
};
use crate::addons::pins::{self, PINS};
use crate::addons::pods::{Pod, own_field, port, resources, service_port};
use crate::addons::{Distribution, Manifest, StagedManifests, tls};
use crate::answers::{Allowance, ProcessOwner};

pub(super) const CLASS: Class = Class { name: "nginx", controller: "k8s.io/ingress-nginx" };
const ELECTION: &str = "ingress-nginx-leader";
/// For its probes and its metrics.
const STATUS_PORT: u16 = 10254;

pub(super) fn manifests(proxy: &Proxy<'_>) -> StagedManifests {
    let Proxy { app, ingress, .. } = *proxy;
    let mut addon = StagedManifests {
        prerequisites: app.account(StringMap::new(), cluster_rules()),
        ..StagedManifests::default()
    };
    addon.prerequisites.extend(app.local_rights(app, local_rules()));
    addon
        .prerequisites
        .extend((proxy.distribution == Distribution::OpenShift).then(|| app.own_user_permit()));

    let mut config = StringMap::new();
    config.extend(proxy.redirects_to_https().then(|| ("force-ssl-redirect".into(), "true".into())));
    config.extend(ingress.config.clone());
    addon.prerequisites.push(app.config_map(config));
    for protocol in ["tcp", "udp"] {
        let entry = |ForwardedPort { forward, .. }| {
            let (namespace, service) = forward.service.parts();
            (forward.port.to_string(), format!("{namespace}/{service}:{}", forward.target_port()))
        };
        let entries =
            proxy.forwarded_ports().filter(|it| it.protocol.eq_ignore_ascii_case(protocol));
        let map = App { name: &format!("{protocol}-services"), ..app };
        addon.prerequisites.push(map.config_map(entries.map(entry).collect()).named(map.name));
    }

    addon.workload.push(proxy.deployment(pod(proxy), STATUS_PORT));
    let status = App { name: "ingress-nginx-status", ..app };
    if ingress.metrics || !ingress.redirect_to_www.is_empty() {
        let service = status.inner_service(app, service_port("health", STATUS_PORT, "TCP"));
        addon.services.push(service.named("status-service"));
    }
    addon
        .workload
        .extend((!ingress.redirect_to_www.is_empty()).then(|| www_redirects(proxy, status)));
    addon
}

fn pod(proxy: &Proxy<'_>) -> Pod {
    let Proxy { app, ingress, answers, .. } = *proxy;
    let web = WEB_PORTS.map(|(name, number)| port(name, number, "TCP"));
    let forwards = proxy.forwarded_ports().map(|it| port(&it.name, it.forward.port, it.protocol));
    let about_itself = |(name, field): (&str, &str)| EnvVar {
        name: name.to_owned(),
        value: None,
        value_from: Some(EnvVarSource {
            field_ref: own_field(field.to_owned()),
            ..Default::default()
        }),
    };
    let drain = LifecycleHandler {
        exec: Some(ExecAction { command: Some(list(&["/wait-shutdown"])) }),
        ..Default::default()
    };
    let image = pins::choose(&PINS.nginx, &answers.images, ingress.image.as_deref(), None);
    let mut container = Container {
        ports: Some(
            web.into_iter().chain([port("health", STATUS_PORT, "TCP")]).chain(forwards).collect(),
        ),
        env: Some(
            [("POD_NAME", "metadata.name"), ("POD_NAMESPACE", "metadata.namespace")]
                .map(about_itself)
                .into(),
        ),
        lifecycle: Some(Lifecycle { pre_stop: Some(drain), ..Default::default() }),
        resources: resources(&Allowance::new("100m", "90Mi", "1Gi")),
        ..app.container(image, args(proxy), "/healthz")
    };
    // The probe fails from SIGTERM on, and kube-proxy stops sending traffic after this many
    // failures.
    container.readiness_probe.get_or_insert_default().failure_threshold =
        Some(LEAVING_SECONDS / 10 + 1);
    // It writes its configuration into the image's own folders, and listens on low ports.
    let context = container.security_context.get_or_insert_default();
    context.read_only_root_filesystem = None;
    context.capabilities.get_or_insert_default().add = Some(list(&["NET_BIND_SERVICE"]));
    Pod {
        container,
        owner: ProcessOwner { run_as_user: Some(101), run_as_group: Some(82), fs_group: Some(82) },
        spec: PodSpec { termination_grace_period_seconds: Some(300), ..Default::default() },
        ..Pod::default()
    }
}

fn args(proxy: &Proxy<'_>) -> Vec<String> {
    let Proxy { app, ingress, answers, .. } = *proxy;
    let beside = |name: &str| App { name, ..app }.path();
    let mut args = vec![
        "/nginx-ingress-controller".to_owned(),
        format!("--publish-service={}", app.path()),
        format!("--election-id={ELECTION}"),
        format!("--shutdown-grace-period={LEAVING_SECONDS}"),
        format!("--controller-class={}", CLASS.controller),
        format!("--ingress-class={}", CLASS.name),
        format!("--configmap={}", app.path()),
        format!("--tcp-services-configmap={}", beside("tcp-services")),
        format!("--udp-services-configmap={}", beside("udp-services")),
    ];
    let optional = [
        ingress.default_class.then(|| "--watch-ingress-without-class=true".to_owned()),
        ingress.metrics.then(|| "--enable-metrics=true".to_owned()),
        default_backend::own_name(proxy)
            .map(|it| format!("--default-backend-service={}", beside(&it))),
        answers
            .tls
            .enabled
            .then(|| format!("--default-ssl-certificate={}", beside(tls::CERTIFICATE))),
    ];
    args.extend(optional.into_iter().flatten());
    args.extend(ingress.additional_args.iter().map(|it| verbatim(it)));
    args
}

/// The annotation works only on a rule for the www host that has a path. This path returns 404, and
/// leaves the rest of the site to other Ingresses.
fn www_redirects(proxy: &Proxy<'_>, status: App<'_>) -> Manifest {
    let path = HTTPIngressPath {
        path: Some("/keelup-www-redirect".to_owned()),
        path_type: "Exact".to_owned(),
        backend: backend(status.name, STATUS_PORT),
    };
    let rule = |domain: &String| IngressRule {
        host: Some(format!("www.{domain}")),
        http: Some(HTTPIngressRuleValue { paths: vec![path.clone()] }),
    };
    let rules = Some(proxy.ingress.redirect_to_www.iter().map(rule).collect());
    let annotations = texts([("nginx.ingress.kubernetes.io/from-to-www-redirect", "true")]);
    let metadata = App { name: "www-redirects", ..proxy.app }.metadata(annotations);
    Manifest::new(
        "www-redirects",
        CLASS.ingress(metadata, IngressSpec { rules, ..Default::default() }),
    )
}

fn cluster_rules() -> Vec<PolicyRule> {
    vec![
        rule("", &["configmaps", "endpoints", "namespaces", "pods", "secrets"], WATCH),
        rule("", &["nodes", "services"], READ),
        rule("", &["events"], &["create", "patch"]),
        rule("coordination.k8s.io", &["leases"], WATCH),
        rule("discovery.k8s.io", &["endpointslices"], READ),
        rule("networking.k8s.io", &["ingressclasses", "ingresses"], READ),
        rule("networking.k8s.io", &["ingresses/status"], &["update"]),
    ]
}

fn local_rules() -> Vec<PolicyRule> {
    vec![
        rule("", &["namespaces"], &["get"]),
        rule("", &["configmaps", "endpoints", "pods", "secrets", "services"], READ),
        rule("coordination.k8s.io", &["leases"], &["create"]),
        rule_for_one(ELECTION, rule("coordination.k8s.io", &["leases"], &["get", "update"])),
    ]
}
