//! Real Kubernetes control planes, with emulators for the kubelet and the load balancer controller.

mod addressing;
mod audit;
mod clients;
mod control_plane;
mod credentials;
mod drain;
mod issuer;
mod kubelet;
mod load_balancers;
mod openshift;
mod relay;
mod role_bindings;
mod watching;

use std::{collections::HashMap, net::SocketAddr, path::PathBuf, sync::Arc, time::Duration};

use ipnet::IpNet;
use tokio::{
    net::TcpListener,
    sync::{Mutex, watch},
};
use tokio_util::sync::{CancellationToken, DropGuard};

pub use self::{
    addressing::Addressing, credentials::Credentials, drain::DrainFailure, issuer::Issuer,
    kubelet::Node, load_balancers::Cloud, openshift::OpenShift, role_bindings::Grant,
};
use self::{clients::ClientCertificate, control_plane::ControlPlane};
use super::{install::Tools, processes::Processes, settings::Settings};

/// A creation this slow is interactive, and leaves enough time to start the servers.
const TIME_TO_WARM_UP: Duration = Duration::from_secs(10);

/// What all the clusters of one sandbox share.
pub struct Host {
    pub tools: Tools,
    pub folder: PathBuf,
    pub control_url: String,
    pub control_address: SocketAddr,
    /// The credentials of the CA that replaces the publicly trusted ones.
    pub public_credentials: Credentials,
    pub settings: watch::Receiver<Settings>,
    pub processes: Processes,
}

/// The parts of a cluster that the cloud API controls: allowed clients, nodes and sign-in.
#[derive(Clone, Default, PartialEq)]
pub struct ClusterSpec {
    /// The addresses that may connect. An endpoint that is only private has none.
    pub allowed: Vec<IpNet>,
    pub nodes: Vec<Node>,
    pub issuer: Option<Issuer>,
}

impl ClusterSpec {
    pub fn public(nodes: Vec<Node>) -> Self {
        let allowed = vec![IpNet::default()];
        Self { allowed, nodes, issuer: None }
    }
}

/// A cluster's API endpoint. Its servers start at the first connection, because they take
/// seconds that a client of only the cloud APIs should not pay. They stop when this is dropped.
pub struct Cluster {
    backend: Arc<Backend>,
    _open: DropGuard,
}

/// The part of a cluster that its connections share.
pub struct Backend {
    id: String,
    endpoint: String,
    host: Arc<Host>,
    cloud: Option<Cloud>,
    openshift: Option<OpenShift>,
    credentials: Credentials,
    /// The client certificates that are valid, by id.
    clients: watch::Sender<HashMap<String, ClientCertificate>>,
    shape: watch::Sender<ClusterSpec>,
    /// Set for a cluster in Azure.
    addressing: watch::Sender<Option<Addressing>>,
    control_plane: Mutex<Option<ControlPlane>>,
    closed: CancellationToken,
}

impl Cluster {
    pub async fn open(host: &Arc<Host>, cloud: Option<Cloud>) -> anyhow::Result<Self> {
        Self::open_as(host, cloud, None).await
    }

    pub async fn open_as(
        host: &Arc<Host>,
        cloud: Option<Cloud>,
        openshift: Option<OpenShift>,
    ) -> anyhow::Result<Self> {
        let listener = TcpListener::bind("127.0.0.1:0").await?;
        let backend = Arc::new(Backend {
            id: uuid::Uuid::new_v4().simple().to_string().to_uppercase(),
            endpoint: format!("https://{}", listener.local_addr()?),
            host: Arc::clone(host),
            cloud,
            openshift,
            clients: watch::Sender::default(),
            credentials: Credentials::generate()?,
            shape: watch::Sender::default(),
            addressing: watch::Sender::default(),
            control_plane: Mutex::default(),
            closed: CancellationToken::new(),
        });
        backend.while_open(relay::accept(listener, Arc::clone(&backend)));
        let open = backend.closed.clone().drop_guard();
        Ok(Self { backend, _open: open })
    }

    pub fn id(&self) -> &str {
        &self.backend.id
    }

    pub fn endpoint(&self) -> &str {
        &self.backend.endpoint
    }

    /// The certificate authority as a kubeconfig holds it: PEM, in base64.
    pub fn authority_data(&self) -> String {
        self.backend.credentials.authority_data()
    }

    /// A kubeconfig for an administrator, with the one context `sandbox`.
    pub fn kubeconfig(&self) -> String {
        let credentials = &self.backend.credentials;
        credentials.kubeconfig(self.endpoint(), &credentials.admin_token)
    }

    pub fn backend(&self) -> Arc<Backend> {
        Arc::clone(&self.backend)
    }

    pub fn reshape(&self, shape: ClusterSpec) {
        let replace = |current: &mut ClusterSpec| std::mem::replace(current, shape) != *current;
        self.backend.shape.send_if_modified(replace);
    }

    pub fn address_balancers(&self, addressing: Addressing) {
        self.backend.addressing.send_replace(Some(addressing));
    }

    /// Starts the servers during a slow creation, so that the first client does not wait for them.
    pub fn warm_up_during(&self, creation: Duration) {
        if creation < TIME_TO_WARM_UP {
            return;
        }
        let backend = self.backend();
        // If this fails, the first connection tries again and reports it.
        self.backend.while_open(async move { backend.running().await });
    }

    /// None while the servers have not been started, and so hold nothing.
    pub async fn client(&self) -> Option<kube::Client> {
        self.backend.control_plane.lock().await.as_ref().map(|running| running.client.clone())
    }

    /// Forgets everything in the cluster. The next connection finds a new one.
    pub async fn wipe(&self) {
        self.backend.control_plane.lock().await.take();
    }
}

impl Backend {
    fn while_open(&self, task: impl Future<Output: Send> + Send + 'static) {
        let task = self.closed.clone().run_until_cancelled_owned(task);
        self.host.processes.background(task);
    }

    /// The API server's own port and a client for it, once it is ready.
    async fn running(&self) -> anyhow::Result<(u16, kube::Client)> {
        let mut slot = self.control_plane.lock().await;
        let running = match &mut *slot {
            Some(running) => running,
            empty => empty.insert(ControlPlane::start(self).await?),
        };
        Ok((running.port, running.client.clone()))
    }
}
