//! The ingress controller and its load balancer.

use indexmap::IndexMap;
use ipnet::Ipv4Net;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{ROSA, Release};
use crate::answers::Format;
use crate::answers::shape::Condition;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Ingress {
    /// # Ingress controller
    /// Choose the proxy that serves the cluster's Ingresses.
    #[schemars(extend("x-basic" = true, "x-default-on" = serde_json::json!({"rosa": "platform"})))]
    pub controller: IngressController,

    /// # Internal only
    /// Give the load balancer private addresses instead of public ones.
    #[schemars(extend("x-basic" = true, "x-when" = with_any()))]
    pub internal: bool,

    /// # Host names
    /// These names point at the load balancer before any Ingress exists. `status` checks the first.
    /// The default is `ingress.` followed by a zone's domain.
    #[schemars(
        example = ["*.shop.example.com"],
        extend("x-format" = Format::HostName, "x-when" = with_own())
    )]
    pub hosts: Vec<String>,

    /// # Redirect to www
    /// Redirect each of these domains to its `www.` name. Both names get a DNS record.
    #[schemars(example = ["example.com"], extend("x-format" = Format::Domain, "x-when" = with_own()))]
    pub redirect_to_www: Vec<String>,

    /// # Allowed sources
    /// Only these CIDR ranges can reach the load balancer. If unset, any address can, except that
    /// an internal one on EKS nodes with public addresses accepts only private ranges.
    #[schemars(
        with = "Vec<String>",
        example = ["198.51.100.0/24"],
        extend("x-format" = Format::Cidr, "x-when" = with_any())
    )]
    pub source_ranges: Vec<Ipv4Net>,

    /// # TCP ports
    /// Forward additional TCP ports of the load balancer, each to a Service.
    #[schemars(extend("x-key" = Format::Name, "x-when" = with_own()))]
    pub tcp: IndexMap<String, Forward>,

    /// # UDP ports
    /// Forward UDP ports, each to a Service. On AWS and Google Cloud they get a second load
    /// balancer.
    #[schemars(extend("x-key" = Format::Name, "x-when" = with_own()))]
    pub udp: IndexMap<String, Forward>,

    /// # Default backend
    /// The default backend serves requests that no Ingress matches. Without one, the controller
    /// returns 404.
    #[schemars(extend("x-when" = with_own()))]
    pub default_backend: DefaultBackend,

    /// # Gateway API
    /// Also serve HTTPRoutes, through a Gateway named `traefik` that every namespace may use.
    #[schemars(extend("x-when" = Condition::is("controller", "traefik")))]
    pub gateway_api: bool,

    /// # Gateway API definitions
    /// Choose how Gateway API's CRDs are installed. Existing ones are used unchanged.
    #[schemars(extend("x-when" = Condition::is("gateway_api", true)))]
    pub gateway_definitions: Release,

    /// # Serve nginx Ingresses
    /// Also serve Ingresses of the class `nginx`, and honour most of their annotations.
    #[schemars(extend("x-when" = Condition::is("controller", "traefik")))]
    pub nginx_annotations: bool,

    /// # NGINX settings
    /// Set keys of ingress-nginx's ConfigMap, such as `proxy-body-size`.
    #[schemars(extend("x-key" = Format::LabelName, "x-when" = Condition::is("controller", "nginx")))]
    pub config: IndexMap<String, String>,

    /// # Default class
    /// Serve the Ingresses that name no class.
    #[schemars(extend("x-when" = with_own(), "x-default-on" = serde_json::json!({"existing": false})))]
    pub default_class: bool,

    /// # Metrics
    /// Expose Prometheus metrics inside the cluster.
    #[schemars(extend("x-when" = with_own()))]
    pub metrics: bool,

    /// # Load balancer annotations
    /// These annotations go on the Service, and override those that keelup sets for the cloud.
    #[schemars(extend("x-key" = Format::MetadataKey, "x-when" = with_own()))]
    pub annotations: IndexMap<String, String>,

    /// # Namespace
    /// The controller runs in this namespace. The default is `traefik` or `ingress-nginx`.
    #[schemars(example = &"edge", extend("x-format" = Format::Namespace, "x-when" = with_own()))]
    pub namespace: Option<String>,

    /// # Create the namespace
    /// If this is off, the namespace must already exist, and keelup never deletes it.
    #[schemars(extend("x-when" = with_own()))]
    pub create_namespace: bool,

    /// # Additional arguments
    /// Pass additional flags to the controller. keelup does not check them.
    #[schemars(example = ["--accesslog=true"], extend("x-format" = Format::Flag, "x-when" = with_own()))]
    pub additional_args: Vec<String>,

    /// # Domain
    /// The router serves every name under this domain. The default is `apps.` followed by the first
    /// zone's domain.
    #[schemars(
        example = &"apps.shop.example.com",
        extend("x-format" = Format::Domain, "x-target" = ROSA, "x-when" = with_platform())
    )]
    pub domain: Option<String>,

    /// # Certificate
    /// Name a TLS Secret in the namespace openshift-ingress that covers the router's names. If
    /// unset, OpenShift signs a certificate itself, which browsers do not trust.
    #[schemars(
        example = &"apps-wildcard",
        extend("x-format" = Format::Domain, "x-target" = ROSA, "x-when" = with_platform())
    )]
    pub certificate: Option<String>,

    /// # Replicas
    /// Set how many replicas of the controller run.
    #[schemars(range(min = 1, max = 100), extend("x-when" = with_any()))]
    pub replicas: u8,

    /// # Image
    /// Run this image instead of the pinned one.
    #[schemars(
        example = &"registry.example.com/traefik:v3.7.13",
        extend("x-format" = Format::Image, "x-when" = with_own())
    )]
    pub image: Option<String>,
}

fn with_any() -> Condition {
    Condition::is_not("controller", "none")
}

fn with_platform() -> Condition {
    Condition::is("controller", "platform")
}

fn with_own() -> Condition {
    Condition::is_one_of("controller", &["traefik", "nginx"])
}

impl Ingress {
    /// Whether keelup runs the controller itself.
    pub fn runs_proxy(&self) -> bool {
        matches!(self.controller, IngressController::Traefik | IngressController::Nginx)
    }
}

impl Default for Ingress {
    fn default() -> Self {
        Self {
            controller: IngressController::Traefik,
            internal: false,
            hosts: Vec::new(),
            redirect_to_www: Vec::new(),
            source_ranges: Vec::new(),
            tcp: IndexMap::new(),
            udp: IndexMap::new(),
            default_backend: DefaultBackend::default(),
            gateway_api: false,
            gateway_definitions: Release::default(),
            nginx_annotations: false,
            config: IndexMap::new(),
            default_class: true,
            metrics: true,
            annotations: IndexMap::new(),
            namespace: None,
            create_namespace: true,
            additional_args: Vec::new(),
            domain: None,
            certificate: None,
            replicas: 2,
            image: None,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum IngressController {
    /// Traefik, behind a network load balancer.
    Traefik,
    /// ingress-nginx at its last release. It is retired, and gets no security fixes.
    Nginx,
    /// OpenShift's own router. With a DNS zone, it gets a load balancer for that domain too.
    #[schemars(extend("x-target" = ROSA))]
    Platform,
    /// No controller and no load balancer.
    None,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Forward {
    /// # Port
    /// The load balancer listens on this port.
    #[schemars(range(min = 1), example = 22, extend("x-basic" = true))]
    pub port: u16,

    /// # Service
    /// Traffic is forwarded to this Service, written as `namespace/name`.
    #[schemars(example = &"git/forge", extend("x-basic" = true, "x-format" = Format::Service))]
    pub service: ServiceName,

    /// # Service port
    /// Traffic goes to this port of the Service. The default is the load balancer's port.
    #[schemars(range(min = 1), extend("x-basic" = true))]
    pub service_port: Option<u16>,
}

impl Forward {
    pub fn target_port(&self) -> u16 {
        self.service_port.unwrap_or(self.port)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct ServiceName(String);

impl ServiceName {
    /// The namespace, and the name within it.
    pub fn parts(&self) -> (&str, &str) {
        self.0.split_once('/').unwrap_or_default()
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct DefaultBackend {
    /// # Run a backend
    /// Run a small server that returns an error page, and serves its metrics at `/metrics`.
    #[schemars(extend("x-when" = Condition::absent("service")))]
    pub run: bool,

    /// # Image
    /// Run this image instead. It must listen on port 8080 and answer at `/healthz`.
    #[schemars(
        example = &"registry.example.com/not-found:1",
        extend("x-format" = Format::Image, "x-when" = Condition::is("run", true))
    )]
    pub image: Option<String>,

    /// # Service
    /// Use a Service of your own, which must exist.
    #[schemars(example = &"shop/fallback", extend("x-format" = Format::Service))]
    pub service: Option<ServiceName>,

    /// # Service port
    /// Requests go to this port of the Service.
    #[schemars(range(min = 1), extend("x-when" = Condition::present("service")))]
    pub service_port: u16,
}

impl Default for DefaultBackend {
    fn default() -> Self {
        Self { run: false, image: None, service: None, service_port: 80 }
    }
}
