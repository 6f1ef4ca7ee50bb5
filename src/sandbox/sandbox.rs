//! One running sandbox: its emulators, listeners, settings and logs.

use std::{
    fs,
    net::SocketAddr,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use anyhow::Context;
use axum::{Router, serve::Listener};
use tokio::{
    net::{TcpListener, UdpSocket},
    sync::watch,
};

use super::{
    aws::{self, Account, AwsError, Eks, Moto},
    azure::{self, Azure},
    calls::{Call, CallLog},
    control, dns,
    faults::Faults,
    https::HttpsListener,
    install::Tools,
    kubernetes::{self, ClusterSpec, Node},
    ocm::{self, Ocm},
    processes::Processes,
    record::Recorder,
    settings::Settings,
};

/// How often transitions advance while no request comes in.
const TICK: Duration = Duration::from_millis(200);

pub struct Sandbox {
    pub aws_url: String,
    pub ocm_url: String,
    pub azure_url: String,
    pub control_url: String,
    pub dns_address: SocketAddr,
    pub settings: watch::Sender<Settings>,
    pub faults: Faults,
    pub calls: CallLog,
    pub resources: super::aws::Resources,
    pub recorder: Option<Recorder>,
    pub eks: Eks,
    pub ocm: Ocm,
    pub azure: Azure,
    pub kubernetes: Arc<kubernetes::Host>,
    /// The cluster behind the context `sandbox`, which belongs to no cloud.
    pub ready_cluster: kubernetes::Cluster,
    moto: Moto,
    processes: Processes,
    initial_settings: Settings,
}

impl Sandbox {
    /// Opens the ports. The programs behind them start when they are first needed.
    pub async fn start(
        tools: Tools,
        folder: &Path,
        initial_settings: Settings,
        recorder: Option<Recorder>,
    ) -> anyhow::Result<Arc<Self>> {
        let (aws_listener, aws_url) = listen().await?;
        let (ocm_listener, ocm_url) = listen().await?;
        let (azure_listener, _) = listen().await?;
        let azure_url = format!("https://{}", azure_listener.local_addr()?);
        let (control_listener, control_url) = listen().await?;
        let dns_socket = UdpSocket::bind("127.0.0.1:0").await?;
        let settings = watch::Sender::new(initial_settings.clone());
        let processes = Processes::default();
        let moto = Moto::new(&tools.python, folder, &processes);
        let kubernetes = Arc::new(kubernetes::Host {
            tools,
            folder: folder.to_owned(),
            control_url: control_url.clone(),
            control_address: control_listener.local_addr()?,
            public_credentials: kubernetes::Credentials::generate()?,
            settings: settings.subscribe(),
            processes: processes.clone(),
        });
        let ready_cluster = kubernetes::Cluster::open(&kubernetes, None).await?;
        ready_cluster.reshape(ClusterSpec::public(Node::roomy_pair()));

        let sandbox = Arc::new(Self {
            aws_url,
            ocm_url,
            azure_url,
            control_url,
            dns_address: dns_socket.local_addr()?,
            settings,
            faults: Faults::default(),
            calls: CallLog::default(),
            resources: Default::default(),
            recorder,
            eks: Eks::default(),
            ocm: Ocm::default(),
            azure: Azure::default(),
            kubernetes,
            ready_cluster,
            moto,
            processes,
            initial_settings,
        });
        sandbox.serve(aws_listener, aws::router(Arc::clone(&sandbox)));
        sandbox.serve(ocm_listener, ocm::router(Arc::clone(&sandbox)));
        let public = &sandbox.kubernetes.public_credentials;
        let azure_listener = HttpsListener::new(azure_listener, public.acceptor(public)?);
        sandbox.serve(azure_listener, azure::router(Arc::clone(&sandbox)));
        sandbox.serve(control_listener, control::router(Arc::clone(&sandbox)));
        sandbox.processes.background(dns::serve(dns_socket, sandbox.settings.subscribe()));
        sandbox.processes.background(Arc::clone(&sandbox).keep_time());
        Ok(sandbox)
    }

    fn serve(&self, listener: impl Listener<Addr = SocketAddr>, router: Router) {
        self.processes.background(axum::serve(listener, router).into_future());
    }

    async fn keep_time(self: Arc<Self>) {
        if self.initial_settings.pace > 0.0 {
            // The run is interactive, so load moto before the first question needs it.
            let _ = self.account(aws::HOME_REGION).zones().await;
        }
        loop {
            tokio::time::sleep(TICK).await;
            self.eks.advance().await;
            self.ocm.advance().await;
            self.azure.advance(&self).await;
        }
    }

    pub fn retry_after(&self, is_throttled: bool) -> Option<[(&'static str, String); 1]> {
        is_throttled.then(|| [("retry-after", self.settings.borrow().retry_after_s.to_string())])
    }

    pub async fn add_latency(&self) {
        let latency_ms = self.settings.borrow().latency_ms;
        if latency_ms > 0 {
            tokio::time::sleep(Duration::from_millis(latency_ms.into())).await;
        }
    }

    /// The account that the credentials now belong to.
    pub fn account(&self, region: &str) -> Account {
        Account::new(self.moto.clone(), self.settings.clone(), region)
    }

    pub async fn reset(&self) -> Result<(), AwsError> {
        self.settings.send_replace(self.initial_settings.clone());
        self.faults.replace(Vec::new()).await;
        self.eks.clear().await;
        self.ocm.clear().await;
        self.azure.clear().await;
        self.ready_cluster.wipe().await;
        self.account(aws::HOME_REGION).reset_moto().await?;
        self.calls.clear().await;
        self.kubernetes.remove_audit_logs();
        let state = self.state_folder();
        let _ = fs::remove_dir_all(&state);
        fs::create_dir_all(&state).map_err(AwsError::internal)
    }

    /// The cloud calls and the Kubernetes writes.
    pub async fn all_calls(&self) -> Vec<Call> {
        self.calls.merged_with(self.kubernetes.audited_writes().await).await
    }

    /// Whether a cloud or a cluster has had a write since the start.
    pub async fn was_written_to(&self) -> bool {
        self.all_calls().await.iter().any(|call| call.write)
    }

    /// Where keelup keeps its state while it runs in the sandbox.
    pub fn state_folder(&self) -> PathBuf {
        self.kubernetes.folder.join("state")
    }

    /// Returns once every server has exited.
    pub async fn stop(&self) {
        self.processes.stop_all().await;
    }
}

async fn listen() -> anyhow::Result<(TcpListener, String)> {
    let listener =
        TcpListener::bind("127.0.0.1:0").await.context("cannot listen on the loopback address")?;
    let url = format!("http://{}", listener.local_addr()?);
    Ok((listener, url))
}
