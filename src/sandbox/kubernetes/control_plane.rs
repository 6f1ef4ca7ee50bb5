//! etcd, the API server, the controllers and the scheduler of one cluster.

use std::{
    fs,
    net::TcpListener,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, bail};
use k8s_openapi::api::core::v1::ServiceAccount;
use kube::{Api, Client};
use serde_json::json;
use tempfile::TempDir;
use tokio::time::{Instant, sleep, timeout};
use tokio_util::task::AbortOnDropHandle;

use super::{Backend, audit, credentials, issuer, kubelet, load_balancers, openshift};
use crate::{
    environment::hide_real_accounts,
    processes::{Processes, Supervised, last_log_line},
};

const PATIENCE: Duration = Duration::from_secs(180);
const PORT_ATTEMPTS: u32 = 3;

/// Sockets in the cluster's own folder need no free port. etcd wants them spelt `name:number`.
const ETCD: &[&str] = &[
    "--data-dir=etcd",
    "--listen-client-urls=unix://client:0",
    "--advertise-client-urls=unix://client:0",
    "--listen-peer-urls=unix://peer:0",
    "--initial-advertise-peer-urls=unix://peer:0",
    "--initial-cluster=default=unix://peer:0",
    "--heartbeat-interval=10",
    "--election-timeout=100",
    "--unsafe-no-fsync",
];

const API_SERVER: &[&str] = &[
    "--etcd-servers=unix://client:0",
    "--bind-address=127.0.0.1",
    "--advertise-address=127.0.0.1",
    "--endpoint-reconciler-type=none",
    "--tls-cert-file=server.crt",
    "--tls-private-key-file=server.key",
    "--client-ca-file=authority.crt",
    "--token-auth-file=tokens.csv",
    "--authentication-token-webhook-config-file=webhook.kubeconfig",
    "--authentication-token-webhook-version=v1",
    "--authentication-token-webhook-cache-ttl=0s",
    "--authentication-config=authentication.json",
    "--authorization-mode=RBAC",
    "--allow-privileged",
    "--service-cluster-ip-range=10.100.0.0/16",
    "--service-account-key-file=service-account.pub",
    "--service-account-signing-key-file=service-account.key",
    "--service-account-issuer=https://kubernetes.default.svc",
    "--audit-policy-file=audit-policy.json",
    // Webhooks would be dialled at addresses beyond loopback, and no controller here would lift
    // the taint that new nodes are given.
    "--disable-admission-plugins=MutatingAdmissionWebhook,ValidatingAdmissionWebhook,TaintNodesByCondition",
    // Whatever else the API server would dial in the cluster goes to a socket that nobody serves.
    "--egress-selector-config-file=egress.json",
    // These pay off in a large cluster. Here they would only slow the start.
    "--watch-cache=false",
    "--enable-priority-and-fairness=false",
    "--profiling=false",
];

const COMPONENT: &[&str] =
    &["--kubeconfig=system.kubeconfig", "--leader-elect=false", "--secure-port=0"];

const CONTROLLERS: &[&str] = &[
    "--service-account-private-key-file=service-account.key",
    "--root-ca-file=authority.crt",
    // It would treat the emulated nodes, which send no heartbeat, as dead.
    "--controllers=*,-node-lifecycle-controller",
    "--flex-volume-plugin-dir=volume-plugins",
    "--kube-api-qps=500",
    "--kube-api-burst=500",
];

/// Everything stops when this is dropped.
pub struct ControlPlane {
    pub port: u16,
    pub client: Client,
    _emulators: Vec<AbortOnDropHandle<()>>,
    _servers: [Server; 4],
    _folder: TempDir,
}

impl ControlPlane {
    pub async fn start(backend: &Backend) -> anyhow::Result<Self> {
        let folder = tempfile::tempdir_in(&backend.host.folder)?;
        let path = folder.path();
        write_files(backend, path).context("cannot write its configuration")?;
        let etcd = Server::start(backend, path, "etcd", ETCD)?;
        // The API server backs off for a second if etcd is not there at its first try.
        etcd.wait_until(async || path.join("client:0").exists()).await?;

        let mut attempt = 1;
        let (api_server, port, client) = loop {
            match start_api_server(backend, path).await {
                // Another program may have taken the port between our finding and its binding.
                Err(_) if attempt < PORT_ATTEMPTS => attempt += 1,
                outcome => break outcome?,
            }
        };

        let credentials = &backend.credentials;
        let kubeconfig = credentials.kubeconfig(&url(port), &credentials.system_token);
        fs::write(path.join("system.kubeconfig"), kubeconfig)?;
        let flags = [COMPONENT, CONTROLLERS].concat();
        let controllers = Server::start(backend, path, "kube-controller-manager", &flags)?;
        let scheduler = Server::start(backend, path, "kube-scheduler", COMPONENT)?;
        let mut emulators: Vec<_> = [
            tokio::spawn(issuer::keep_current(
                path.join(issuer::FILE),
                backend.host.public_credentials.authority.pem(),
                backend.shape.subscribe(),
            )),
            tokio::spawn(kubelet::run(client.clone(), backend.shape.subscribe())),
            tokio::spawn(load_balancers::run(
                client.clone(),
                backend.cloud.clone(),
                backend.addressing.subscribe(),
            )),
        ]
        .map(AbortOnDropHandle::new)
        .into();
        if let Some(flavour) = &backend.openshift {
            flavour.install(&client).await?;
            emulators.push(AbortOnDropHandle::new(tokio::spawn(openshift::run(client.clone()))));
        }

        // No pod is admitted before the controllers have made this account.
        let accounts = Api::<ServiceAccount>::namespaced(client.clone(), "default");
        let has_account = || {
            let accounts = accounts.clone();
            async move { accounts.get("default").await.is_ok() }
        };
        controllers.wait_until(has_account).await?;
        Ok(Self {
            port,
            client,
            _emulators: emulators,
            _servers: [etcd, api_server, controllers, scheduler],
            _folder: folder,
        })
    }
}

fn url(port: u16) -> String {
    format!("https://127.0.0.1:{port}")
}

fn write_files(backend: &Backend, folder: &Path) -> std::io::Result<()> {
    let keys = &backend.credentials;
    let webhook = format!("{}/token-review/{}", backend.host.control_url, backend.id);
    let webhook = credentials::kubeconfig(&json!({"server": webhook}), &json!({}));
    let nowhere = json!({"uds": {"udsName": "nowhere.sock"}});
    let egress = json!({
        "apiVersion": "apiserver.k8s.io/v1beta1",
        "kind": "EgressSelectorConfiguration",
        "egressSelections": [
            {"name": "cluster", "connection": {"proxyProtocol": "HTTPConnect", "transport": nowhere}},
        ],
    });
    let accounts = &keys.service_account_key;
    let files = [
        ("authority.crt", keys.authority.pem()),
        ("server.crt", keys.server.pem()),
        ("server.key", keys.server_key.serialize_pem()),
        ("service-account.key", accounts.serialize_pem()),
        ("service-account.pub", accounts.public_key_pem()),
        ("tokens.csv", keys.token_file()),
        ("webhook.kubeconfig", webhook),
        (issuer::FILE, issuer::configuration(None, "")),
        ("egress.json", egress.to_string()),
        ("audit-policy.json", audit::policy().to_string()),
    ];
    files.iter().try_for_each(|(name, text)| fs::write(folder.join(name), text))
}

async fn start_api_server(
    backend: &Backend,
    folder: &Path,
) -> anyhow::Result<(Server, u16, Client)> {
    let port = TcpListener::bind("127.0.0.1:0")?.local_addr()?.port();
    let port_flag = format!("--secure-port={port}");
    let audit_log = backend.host.audit_log(&backend.id);
    let audit_flag = format!("--audit-log-path={}", audit_log.display());
    let flags = [API_SERVER, &[&port_flag, &audit_flag]].concat();
    let server = Server::start(backend, folder, "kube-apiserver", &flags)?;

    let mut config = kube::Config::new(url(port).parse()?);
    config.root_cert = Some(vec![backend.credentials.authority.der().to_vec()]);
    config.auth_info.token = Some(backend.credentials.system_token.clone().into());
    let client = Client::try_from(config)?;
    let is_ready = || {
        let (client, request) = (client.clone(), http::Request::get("/readyz").body(vec![]));
        async move {
            match request {
                Ok(request) => client.request_text(request).await.is_ok(),
                Err(_) => false,
            }
        }
    };
    server.wait_until(is_ready).await?;
    Ok((server, port, client))
}

struct Server {
    name: &'static str,
    log: PathBuf,
    process: Supervised,
}

impl Server {
    fn start(
        backend: &Backend,
        folder: &Path,
        name: &'static str,
        flags: &[&str],
    ) -> anyhow::Result<Self> {
        let mut command = Processes::command(backend.host.tools.program(name));
        hide_real_accounts(&mut command);
        // Collecting garbage less often trades some memory for a quicker start.
        command.args(flags).current_dir(folder).env("GOGC", "300");
        if cfg!(target_arch = "aarch64") {
            command.env("ETCD_UNSUPPORTED_ARCH", "arm64");
        }
        let log = folder.join(name).with_extension("log");
        let process = backend.host.processes.start(&mut command, &log)?;
        Ok(Self { name, log, process })
    }

    async fn wait_until<F>(&self, is_ready: impl Fn() -> F) -> anyhow::Result<()>
    where
        F: Future<Output = bool>,
    {
        let deadline = Instant::now() + PATIENCE;
        while timeout(Duration::from_secs(5), is_ready()).await != Ok(true) {
            if self.process.has_exited() || Instant::now() > deadline {
                bail!("{} did not come up: {}", self.name, last_log_line(&self.log));
            }
            sleep(Duration::from_millis(100)).await;
        }
        Ok(())
    }
}
