//! A cluster with a hosted control plane, as the API shows it.

mod fields;
mod life;
pub mod network;
pub mod options;
mod order;

use std::{collections::HashMap, sync::Arc};

use ipnet::IpNet;
use serde_json::{Value, json};

use self::life::{Lifecycle, Phase};
pub use self::{fields::SEARCHABLE, order::ValidatedRequest};
use super::{
    catalog::MachineType,
    document::{API, Field, link, new_id, now},
    error::{Answer, OcmError, require},
    item,
    oauth::Login,
    organization::ORGANIZATION,
    parts::{self, Parts, identity, node_pools},
    request::Request,
    versions::{self, Release},
};
use crate::{
    aws::{Account, AwsError, Item},
    kubernetes::{self, Cloud, ClusterSpec, Host, OpenShift},
};

/// Placeholders for the hosts that OCM adds to `no_proxy` on a zero-egress cluster.
const DIRECT_HOSTS: [&str; 2] = ["s3.sandbox.invalid", "sts.sandbox.invalid"];

pub struct Cluster {
    pub id: String,
    pub account: Account,
    pub vpc: String,
    /// What was asked for, with its defaults.
    pub document: Value,
    pub parts: Parts,
    /// Those that its pools use, by name.
    pub machine_types: HashMap<String, MachineType>,
    /// By token.
    pub logins: HashMap<String, Login>,
    pub kubernetes: kubernetes::Cluster,
    life: Lifecycle,
}

impl Cluster {
    pub async fn create(order: ValidatedRequest, host: &Arc<Host>) -> Answer<Self> {
        let ValidatedRequest { account, mut document, vpc, private_subnets, ingress_listening } =
            order;
        let id = new_id();
        let (prefix, base) = (document["domain_prefix"].text(), &document["dns"]["base_domain"]);
        let apps_domain = format!("apps.rosa.{prefix}.{}", base.text());
        let openshift = OpenShift {
            apps_domain: apps_domain.clone(),
            is_internal: ingress_listening == "internal",
        };
        let cloud = Cloud { account: account.clone(), cluster: id.clone(), vpc: vpc.clone() };
        let kubernetes = kubernetes::Cluster::open_as(host, Some(cloud), Some(openshift)).await;

        let admins = document.remove_field("htpasswd");
        document.remove_field("ingresses");
        document["kind"] = "Cluster".into();
        document["id"] = id.as_str().into();
        document["href"] = format!("{API}/clusters/{id}").into();
        document["infra_id"] = id.as_str().into();
        document["external_id"] = uuid::Uuid::new_v4().to_string().into();
        document["display_name"] = document["name"].clone();
        document["creation_timestamp"] = now().into();
        document["billing_model"] = "marketplace-aws".into();
        document["organization"] = json!({"kind": "OrganizationLink", "id": ORGANIZATION});
        document["product"] = link("Product", "products", "rosa");
        document["cloud_provider"] = link("CloudProvider", "cloud_providers", "aws");
        document["region"] = link("CloudRegion", "cloud_providers/aws/regions", &account.region);
        document["console"]["url"] =
            format!("https://console-openshift-console.{apps_domain}").into();

        let mut cluster = Self {
            life: Lifecycle::begin(&account, &private_subnets),
            parts: Parts::new(&id),
            id,
            account,
            vpc,
            document,
            machine_types: HashMap::new(),
            logins: HashMap::new(),
            kubernetes: kubernetes.map_err(AwsError::internal)?,
        };
        parts::add_defaults(&mut cluster, &apps_domain, &ingress_listening);
        identity::add_defaults(&mut cluster, &admins);
        node_pools::add_defaults(&mut cluster, &private_subnets).await?;
        cluster.start_install().await?;
        Ok(cluster)
    }

    pub async fn serve(&mut self, request: &Request) -> Answer {
        let route = request.clusters_route().trim_start_matches("clusters/{id}");
        let reply = match (request.method.as_str(), route) {
            ("GET", "") if request.flag("fetch_service_inquiries") && self.has_zero_egress() => {
                let mut document = self.describe();
                document["aws"]["zero_egress"] = json!({"no_proxy_default_domains": DIRECT_HOSTS});
                Ok((200, document))
            }
            ("GET", "") => Ok((200, self.describe())),
            ("PATCH", "") => self.update(&request.body).await,
            ("DELETE", "") => self.delete(request),
            ("GET", "/status") => Ok((200, self.status())),
            ("GET", "/logs/install") => self.life.install_log(request),
            ("GET", "/logs/uninstall") => self.life.uninstall_log(request),
            ("GET", "/inflight_checks") => request.page("InflightCheck", self.life.checks()),
            ("GET", "/external_auth_config") => {
                Ok((200, self.document["external_auth_config"].clone()))
            }
            ("GET", "/delete_protection") => Ok((200, self.document["delete_protection"].clone())),
            ("PATCH", "/delete_protection") => {
                fields::PROTECTION.check(&request.body)?;
                self.document["delete_protection"] = request.body.clone();
                Ok((200, request.body.clone()))
            }
            (_, "/autoscaler") => parts::autoscaler::serve(self, request),
            (_, "/machine_pools") => {
                Err(OcmError::new(400, "A hosted control plane has node pools instead"))
            }
            (_, route) => parts::serve(self, route.trim_start_matches('/'), request).await,
        };
        self.reshape();
        reply
    }

    pub fn describe(&self) -> Value {
        let mut document = self.document.clone();
        // Write-only, so that clients cannot rely on reading it back.
        document["aws"].remove_field("account_id");
        document["status"] = self.status();
        if self.has_zero_egress() && document["proxy"].is_set() {
            let registry = format!("000000000000.dkr.ecr.{}.amazonaws.com", self.account.region);
            let given = Some(document["proxy"]["no_proxy"].text()).filter(|it| !it.is_empty());
            let all =
                Vec::from_iter(given.into_iter().chain(DIRECT_HOSTS).chain([registry.as_str()]));
            document["proxy"]["no_proxy"] = all.join(",").into();
        }
        document["state"] = self.life.state().into();
        if let Ok(release) = self.release() {
            document["openshift_version"] = release.to_string().into();
            document["version"] =
                versions::describe(&self.account.settings(), release, self.channel_group());
            document["channel"].default_to(format!("{}-{}", self.channel_group(), release.minor()));
            let channel = document["channel"].text().to_owned();
            if let Some(upgrades) = document["version"]["available_upgrades"].as_array_mut() {
                upgrades.retain(|it| {
                    it.text().parse().is_ok_and(|it: Release| {
                        it.minor() == release.minor() || channel.ends_with(&it.minor())
                    })
                });
            }
        }
        if self.life.has_been_ready {
            document["api"]["url"] = self.kubernetes.endpoint().into();
        } else {
            document.remove_field("console");
        }
        for (name, kind) in [
            ("ingresses", "Ingress"),
            ("node_pools", "NodePool"),
            ("identity_providers", "IdentityProvider"),
            ("groups", "Group"),
            ("inflight_checks", "InflightCheck"),
        ] {
            let href = format!("{API}/clusters/{}/{name}", self.id);
            document[name] = json!({"kind": format!("{kind}ListLink"), "href": href});
        }
        if document["additional_trust_bundle"].is_set() {
            document["additional_trust_bundle"] = "REDACTED".into();
        }
        if let Some(Value::Object(authorities)) =
            document.pointer_mut("/registry_config/additional_trusted_ca")
        {
            authorities.values_mut().for_each(|authority| *authority = "REDACTED".into());
        }
        document
    }

    fn status(&self) -> Value {
        let mut status = json!({
            "kind": "ClusterStatus",
            "id": self.id,
            "state": self.life.state(),
            "description": self.life.obstacle.as_deref().unwrap_or_default(),
            "dns_ready": self.life.has_been_ready,
            "oidc_ready": self.life.state() != "waiting",
            "current_compute": node_pools::running(self),
        });
        if matches!(self.life.phase, Phase::Failed) {
            status["provision_error_code"] = life::UNKNOWN_FAILURE.into();
            status["provision_error_message"] = status["description"].clone();
        }
        status
    }

    pub fn sts(&self) -> &Value {
        &self.document["aws"]["sts"]
    }

    pub fn release(&self) -> Answer<Release> {
        Release::of(&self.document["version"])
    }

    pub fn channel_group(&self) -> &str {
        self.document["version"]["channel_group"].text()
    }

    pub fn has_zero_egress(&self) -> bool {
        self.document["properties"]["zero_egress"] == "true"
    }

    pub fn has_external_auth(&self) -> bool {
        self.document["external_auth_config"]["enabled"] == true
    }

    pub fn check_ready(&self) -> Answer<()> {
        let state = self.life.state();
        require(state == "ready", format!("Cluster '{}' is {state}, not ready", self.id))
    }

    pub fn inventory(&self) -> Vec<Item> {
        let mut items = vec![item("cluster", &self.document, "name")];
        items.extend(self.parts.inventory());
        items
    }

    /// Tells the Kubernetes side who may connect, and which nodes there are.
    fn reshape(&self) {
        let is_routed = self.document["api"]["listening"] == "external"
            || self.account.settings().route_to_private_clusters;
        let is_open = is_routed && matches!(self.life.phase, Phase::Ready);
        self.kubernetes.reshape(ClusterSpec {
            allowed: is_open.then(IpNet::default).into_iter().collect(),
            nodes: node_pools::nodes(self),
            issuer: None,
        });
    }
}
