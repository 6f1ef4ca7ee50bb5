//! The ingress controllers, and what they have in common.

mod default_backend;
mod gateway;
pub(super) mod gateway_definitions;
pub mod history;
mod install;
mod load_balancer;
mod nginx;
pub(super) mod node_ports;
pub(super) mod other_controllers;
mod traefik;

use ipnet::Ipv4Net;
use k8s_openapi::api::core::v1::{PodSpec, TopologySpreadConstraint};
use k8s_openapi::api::networking::v1::{
    Ingress as IngressObject, IngressBackend, IngressClass, IngressClassSpec,
    IngressServiceBackend, IngressSpec, ServiceBackendPort,
};
use k8s_openapi::api::policy::v1::{PodDisruptionBudget, PodDisruptionBudgetSpec};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;

use super::parts::{AddonNamespace, App, StringMap, list, texts};
use super::pods::{Pod, Rollout};
use super::{Distribution, Manifest, StagedManifests};
use crate::answers::{Answers, Forward, HostCloud, Ingress, IngressController};

pub(super) use install::{install_namespace, install_proxy, install_router};
pub use node_ports::has_public_nodes;

/// The Service's ports for HTTP and for HTTPS, by name.
pub const WEB_PORTS: [(&str, u16); 2] = [("web", 80), ("websecure", 443)];
/// The name of the manifest that sends unmatched requests to the default backend.
pub const CATCH_ALL: &str = "catch-all";
pub const DEFAULT_CLASS_ANNOTATION: &str = "ingressclass.kubernetes.io/is-default-class";

/// With a local traffic policy, the load balancer finds the nodes with a pod by health checks. AWS
/// requires two checks, ten seconds apart; these delays cover a pod starting and stopping.
const JOINING_SECONDS: i32 = 25;
const LEAVING_SECONDS: i32 = 30;

/// What the manifests depend on besides the answers.
pub struct IngressContext {
    pub cloud: HostCloud,
    pub distribution: Distribution,
    /// There is no trusted certificate yet, so HTTP is not redirected to HTTPS.
    pub holds_redirect: bool,
    /// The default source ranges, used if the answers give none. Empty allows all.
    pub usual_sources: Vec<Ipv4Net>,
}

pub fn namespace(ingress: &Ingress) -> &str {
    ingress.namespace.as_deref().unwrap_or(name(ingress))
}

pub fn home(ingress: &Ingress) -> AddonNamespace {
    AddonNamespace::new(
        namespace(ingress),
        (ingress.create_namespace, "ingress.namespace"),
        StringMap::new(),
    )
}

pub fn name(ingress: &Ingress) -> &'static str {
    if ingress.controller == IngressController::Nginx { "ingress-nginx" } else { "traefik" }
}

/// The name of the controller's IngressClass.
pub fn class(ingress: &Ingress) -> &'static str {
    if ingress.controller == IngressController::Nginx {
        nginx::CLASS.name
    } else {
        traefik::CLASS.name
    }
}

/// The values of `spec.controller` whose classes are served, whatever those are called.
pub fn served_controllers(ingress: &Ingress) -> Vec<&'static str> {
    let is_nginx = ingress.controller == IngressController::Nginx;
    let served = [
        (nginx::CLASS, is_nginx || ingress.nginx_annotations),
        // Otherwise Traefik is told the name of its class.
        (traefik::CLASS, !is_nginx && ingress.default_class),
    ];
    served.into_iter().filter(|it| it.1).map(|(class, _)| class.controller).collect()
}

pub fn manifests(answers: &Answers, context: &IngressContext) -> StagedManifests {
    let IngressContext { distribution, holds_redirect, .. } = *context;
    let ingress = &answers.ingress;
    let app = App { name: name(ingress), namespace: namespace(ingress) };
    let proxy = Proxy { answers, ingress, app, distribution, holds_redirect };
    let (mut addon, class) = match ingress.controller {
        IngressController::Nginx => (nginx::manifests(&proxy), nginx::CLASS),
        _ => (traefik::manifests(&proxy), traefik::CLASS),
    };
    addon.prerequisites.push(class.manifest(ingress.default_class));
    addon.services.extend(load_balancer::services(&proxy, context));
    addon.workload.push(proxy.disruption_budget());
    default_backend::add(&proxy, class, &mut addon);
    addon
}

/// The ingress controller (Traefik or ingress-nginx) whose manifests are being built.
struct Proxy<'a> {
    answers: &'a Answers,
    ingress: &'a Ingress,
    app: App<'a>,
    distribution: Distribution,
    holds_redirect: bool,
}

/// A load balancer port that is forwarded to a Service.
struct ForwardedPort<'a> {
    /// The port's name, in the Service and in the container.
    name: String,
    protocol: &'static str,
    forward: &'a Forward,
}

impl Proxy<'_> {
    fn forwarded_ports(&self) -> impl Iterator<Item = ForwardedPort<'_>> {
        let by_protocol = [("TCP", &self.ingress.tcp), ("UDP", &self.ingress.udp)];
        by_protocol.into_iter().flat_map(|(protocol, forwards)| {
            forwards.values().map(move |forward| ForwardedPort {
                name: format!("{}-{}", protocol.to_lowercase(), forward.port),
                protocol,
                forward,
            })
        })
    }

    fn redirects_to_https(&self) -> bool {
        self.answers.tls.enabled && self.answers.tls.redirect_http && !self.holds_redirect
    }

    /// Spreads the pods out, and points Prometheus at `metrics_port`.
    fn deployment(&self, mut pod: Pod, metrics_port: u16) -> Manifest {
        let spread_over = |key: &str| TopologySpreadConstraint {
            max_skew: 1,
            topology_key: key.to_owned(),
            when_unsatisfiable: "ScheduleAnyway".to_owned(),
            label_selector: Some(self.app.selector()),
            // Otherwise old pods count too, and the new ones are uneven once those are deleted.
            match_label_keys: Some(list(&["pod-template-hash"])),
            ..Default::default()
        };
        let spread = ["topology.kubernetes.io/zone", "kubernetes.io/hostname"].map(spread_over);
        pod.spec = PodSpec { topology_spread_constraints: Some(spread.into()), ..pod.spec };
        if self.ingress.metrics {
            let port = metrics_port.to_string();
            pod.annotations
                .extend(texts([("prometheus.io/scrape", "true"), ("prometheus.io/port", &port)]));
        }
        let rollout = Rollout::Overlapping { seconds: JOINING_SECONDS };
        self.app.deployment(self.ingress.replicas, rollout, pod, self.distribution)
    }

    fn disruption_budget(&self) -> Manifest {
        let spec = Some(PodDisruptionBudgetSpec {
            max_unavailable: Some(IntOrString::Int(1)),
            selector: Some(self.app.selector()),
            ..Default::default()
        });
        let metadata = self.app.metadata(StringMap::new());
        Manifest::new("disruption-budget", PodDisruptionBudget { metadata, spec, status: None })
    }
}

/// An IngressClass.
#[derive(Clone, Copy)]
struct Class {
    name: &'static str,
    controller: &'static str,
}

impl Class {
    fn manifest(self, is_default: bool) -> Manifest {
        let annotations = is_default.then(|| texts([(DEFAULT_CLASS_ANNOTATION, "true")]));
        let metadata =
            ObjectMeta { name: Some(self.name.to_owned()), annotations, ..Default::default() };
        let spec =
            IngressClassSpec { controller: Some(self.controller.to_owned()), parameters: None };
        Manifest::new("class", IngressClass { metadata, spec: Some(spec) })
    }

    fn ingress(self, metadata: ObjectMeta, spec: IngressSpec) -> IngressObject {
        let spec = IngressSpec { ingress_class_name: Some(self.name.to_owned()), ..spec };
        IngressObject { metadata, spec: Some(spec), status: None }
    }
}

fn backend(service: &str, port: u16) -> IngressBackend {
    let port = Some(ServiceBackendPort { number: Some(port.into()), name: None });
    let service = IngressServiceBackend { name: service.to_owned(), port };
    IngressBackend { service: Some(service), resource: None }
}
