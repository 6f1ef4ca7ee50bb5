//! Emulates the EKS and AKS controllers that create load balancers for LoadBalancer Services.

use std::{collections::HashMap, net::Ipv4Addr, time::Duration};

use k8s_openapi::api::core::v1::{Event, Service};
use kube::{
    Api, Client, ResourceExt,
    api::{ListParams, Patch, PatchParams},
};
use serde_json::{Value, json};
use tokio::{sync::watch, time::Instant};

use super::{
    addressing::{Addressing, health_probes},
    watching::next_round,
};
use crate::aws::{Account, AwsError};

const FINALIZER: &str = "service.kubernetes.io/load-balancer-cleanup";
const CREATION_S: u32 = 150;
const DELETION_S: u32 = 30;

/// Where a cluster's balancers are made.
#[derive(Clone)]
pub struct Cloud {
    pub account: Account,
    pub cluster: String,
    pub vpc: String,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Work {
    Create,
    Delete,
}

struct Controller {
    client: Client,
    /// Without one, Services get a host name and nothing more.
    cloud: Option<Cloud>,
    /// With this, Services get an address instead.
    addressing: watch::Receiver<Option<Addressing>>,
    addresses_given: u8,
    /// When the work on each balancer is done.
    due: HashMap<(String, Work), Instant>,
}

pub async fn run(
    client: Client,
    cloud: Option<Cloud>,
    addressing: watch::Receiver<Option<Addressing>>,
) {
    let services = Api::<Service>::all(client.clone());
    let due = HashMap::new();
    let mut controller = Controller { client, cloud, addressing, addresses_given: 0, due };
    // Failures are retried in the next round.
    loop {
        let mut version = None;
        if let Ok(listing) = services.list(&ListParams::default()).await {
            for service in &listing.items {
                let _ = controller.tend(service).await;
            }
            version = listing.metadata.resource_version;
        }
        next_round(&services, version).await;
    }
}

fn annotation<'a>(service: &'a Service, name: &str) -> Option<&'a str> {
    let key = format!("service.beta.kubernetes.io/aws-load-balancer-{name}");
    service.annotations().get(&key).map(String::as_str)
}

/// A Service that names another controller stays pending, as it does when that one is missing.
fn wants_balancer(service: &Service) -> bool {
    let is_ours = service.spec.as_ref().is_some_and(|spec| {
        spec.type_.as_deref() == Some("LoadBalancer") && spec.load_balancer_class.is_none()
    });
    is_ours
        && !matches!(annotation(service, "type"), Some("external" | "nlb-ip"))
        && service.metadata.deletion_timestamp.is_none()
}

fn has_address(service: &Service) -> bool {
    let status = service.status.as_ref();
    let ingress = status.and_then(|status| status.load_balancer.as_ref()?.ingress.as_ref());
    ingress.is_some_and(|addresses| !addresses.is_empty())
}

fn balancer_name(service: &Service) -> String {
    let uid = service.uid().unwrap_or_default().replace('-', "");
    format!("a{uid:.31}")
}

impl Controller {
    async fn tend(&mut self, service: &Service) -> anyhow::Result<()> {
        let namespace = service.namespace().unwrap_or_default();
        let services = Api::<Service>::namespaced(self.client.clone(), &namespace);
        let (name, options) = (service.name_any(), PatchParams::default());
        let mut finalizers = service.finalizers().to_vec();
        let is_claimed = finalizers.iter().any(|finalizer| finalizer == FINALIZER);

        match (wants_balancer(service), is_claimed) {
            (true, false) => finalizers.push(FINALIZER.into()),
            (true, true) if !has_address(service) => {
                let addressing = self.addressing.borrow().clone();
                let ingress = match addressing {
                    Some(addressing) => {
                        json!([{"ip": self.give_address(service, &addressing).await?}])
                    }
                    None => json!([{"hostname": self.ensure_balancer(service).await?}]),
                };
                if self.is_done(service, Work::Create) {
                    let status = json!({"status": {"loadBalancer": {"ingress": ingress}}});
                    let patch = Patch::Merge(status);
                    services.patch_status(&name, &options, &patch).await?;
                }
                return Ok(());
            }
            (false, true) if self.is_done(service, Work::Delete) => {
                self.delete_balancer(service).await?;
                finalizers.retain(|finalizer| finalizer != FINALIZER);
            }
            _ => return Ok(()),
        }
        let version = service.resource_version();
        let patch = json!({"metadata": {"finalizers": finalizers, "resourceVersion": version}});
        services.patch(&name, &options, &Patch::Merge(patch)).await?;
        Ok(())
    }

    /// Whether the work has finished. The first call starts its timer.
    fn is_done(&mut self, service: &Service, work: Work) -> bool {
        let Some(cloud) = &self.cloud else {
            return true;
        };
        let seconds = match work {
            Work::Create => CREATION_S,
            Work::Delete => DELETION_S,
        };
        let duration = cloud.account.settings().paced(seconds);
        let due = self.due.entry((balancer_name(service), work));
        *due.or_insert(Instant::now() + duration) <= Instant::now()
    }

    async fn give_address(
        &mut self,
        service: &Service,
        addressing: &Addressing,
    ) -> anyhow::Result<Ipv4Addr> {
        if let Some(refusal) = &addressing.refusal {
            self.warn(service, refusal).await?;
            anyhow::bail!("{refusal}");
        }
        // No traffic is routed, so this is the one way to see what would be probed.
        self.report(service, "Normal", "HealthProbes", &health_probes(service)).await?;
        self.addresses_given = self.addresses_given % 100 + 1;
        Ok(addressing.address(service, self.addresses_given))
    }

    async fn ensure_balancer(&self, service: &Service) -> anyhow::Result<String> {
        let name = balancer_name(service);
        let Some(cloud) = &self.cloud else {
            return Ok(format!("{name}.sandbox.invalid"));
        };
        let ports: Vec<Value> = (service.spec.iter())
            .flat_map(|spec| spec.ports.iter().flatten())
            .map(|it| json!({"port": it.port, "node_port": it.node_port, "protocol": it.protocol}))
            .collect();
        let request = json!({
            "name": name,
            "cluster": cloud.cluster,
            "vpc": cloud.vpc,
            "service": format!("{}/{}", service.namespace().unwrap_or_default(), service.name_any()),
            "network": annotation(service, "type") == Some("nlb"),
            "internal": annotation(service, "internal").is_some_and(|value| value != "false"),
            "ports": ports,
        });
        let outcome = cloud.account.ask("ensure_balancer", request).await;
        if let Err(error) = &outcome {
            self.warn(service, &error.message).await?;
        }
        Ok(outcome?)
    }

    /// AWS may still be taking a balancer down after its Service has gone.
    async fn delete_balancer(&self, service: &Service) -> Result<(), AwsError> {
        let Some(Cloud { account, .. }) = self.cloud.clone() else {
            return Ok(());
        };
        let delay_ms = account.settings().slow_load_balancer_delete_ms;
        let request = json!({"name": balancer_name(service)});
        if delay_ms == 0 {
            return account.ask("delete_balancer", request).await;
        }
        tokio::spawn(async move {
            tokio::time::sleep(Duration::from_millis(delay_ms.into())).await;
            account.ask::<()>("delete_balancer", request).await
        });
        Ok(())
    }

    /// An event is the only place where the real controller says why a Service stays pending.
    async fn warn(&self, service: &Service, cause: &str) -> kube::Result<()> {
        let message =
            format!("Error syncing load balancer: failed to ensure load balancer: {cause}");
        self.report(service, "Warning", "SyncLoadBalancerFailed", &message).await
    }

    async fn report(
        &self,
        service: &Service,
        kind: &str,
        reason: &str,
        message: &str,
    ) -> kube::Result<()> {
        let (name, namespace) = (service.name_any(), service.namespace().unwrap_or_default());
        let event_name = format!("{name}.{}", balancer_name(service));
        let event = json!({
            "apiVersion": "v1",
            "kind": "Event",
            "metadata": {"name": event_name},
            "involvedObject": {
                "apiVersion": "v1",
                "kind": "Service",
                "namespace": namespace,
                "name": name,
                "uid": service.uid(),
            },
            "type": kind,
            "reason": reason,
            "message": message,
            "source": {"component": "service-controller"},
        });
        let events = Api::<Event>::namespaced(self.client.clone(), &namespace);
        let apply = PatchParams::apply("service-controller");
        let applied = events.patch(&event_name, &apply, &Patch::Apply(event)).await;
        applied.map(drop)
    }
}
