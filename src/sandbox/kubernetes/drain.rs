//! Drains nodes before deletion as a cloud does: by evictions, which disruption budgets can block.

use std::{sync::Arc, time::Duration};

use k8s_openapi::api::core::v1::{Node, Pod};
use kube::{
    Api, Client, ResourceExt,
    api::{EvictParams, ListParams},
};
use tokio::time::{Instant, sleep};

use super::Backend;

const PAUSE: Duration = Duration::from_millis(100);

/// A pod that could not be evicted.
pub struct DrainFailure {
    pub node: String,
    /// With its namespace.
    pub pod: String,
    /// What the API server said, which names the budget.
    pub reason: String,
}

impl Backend {
    /// Cordons the nodes and evicts their pods, until none is left or `limit` has passed.
    pub async fn drain(
        self: Arc<Self>,
        nodes: Vec<String>,
        limit: Duration,
    ) -> Result<(), DrainFailure> {
        let deadline = Instant::now() + limit;
        // Servers that were never started run no pod.
        let port = self.control_plane.lock().await.as_ref().map(|it| it.port);
        let Some(client) = port.and_then(|port| self.client_without_retries(port)) else {
            return Ok(());
        };
        while !self.closed.is_cancelled() {
            match evict_all(&client, &nodes).await {
                Ok(None) => break,
                Ok(Some(stuck)) if Instant::now() >= deadline => return Err(stuck),
                _ => sleep(PAUSE).await,
            }
        }
        Ok(())
    }

    /// A budget refuses with 429, which a client would otherwise wait out for minutes.
    fn client_without_retries(&self, port: u16) -> Option<Client> {
        let mut config = kube::Config::new(format!("https://127.0.0.1:{port}").parse().ok()?);
        config.root_cert = Some(vec![self.credentials.authority.der().to_vec()]);
        config.auth_info.token = Some(self.credentials.system_token.clone().into());
        config.default_retry = false;
        Client::try_from(config).ok()
    }
}

/// One round. Gives a pod that is still there, preferring one that was refused.
async fn evict_all(client: &Client, nodes: &[String]) -> kube::Result<Option<DrainFailure>> {
    let registered = Api::<Node>::all(client.clone());
    for node in registered.list(&ListParams::default()).await? {
        let is_open = node.spec.as_ref().is_none_or(|it| it.unschedulable != Some(true));
        if is_open && nodes.contains(&node.name_any()) {
            registered.cordon(&node.name_any()).await?;
        }
    }
    let (mut refused, mut leaving) = (None, None);
    for pod in Api::<Pod>::all(client.clone()).list(&ListParams::default()).await? {
        let home = pod.spec.as_ref().and_then(|it| it.node_name.clone());
        let is_daemon = pod.owner_references().iter().any(|it| it.kind == "DaemonSet");
        let Some(node) = home.filter(|it| nodes.contains(it) && !is_daemon) else { continue };
        let (namespace, name) = (pod.namespace().unwrap_or_default(), pod.name_any());
        let stuck =
            |reason| Some(DrainFailure { node, pod: format!("{namespace}/{name}"), reason });
        let pods = Api::<Pod>::namespaced(client.clone(), &namespace);
        match pods.evict(&name, &EvictParams::default()).await {
            Err(kube::Error::Api(status)) if status.code == 429 => {
                let causes = status.details.iter().flat_map(|it| &it.causes);
                let causes: Vec<&str> = causes.map(|it| it.message.as_str()).collect();
                refused = stuck(format!("{} {}", status.message, causes.join(" ")));
            }
            _ => leaving = stuck("It has not ended yet.".to_owned()),
        }
    }
    Ok(refused.or(leaving))
}
