//! Installs moto and the Kubernetes programs into the user's cache on first use.

use std::{
    fs::{self, File},
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, bail};
use etcetera::BaseStrategy;
use indicatif::{ProgressBar, ProgressStyle};
use tokio::process::Command;

use super::processes::{Processes, last_log_line};

// Each folder is named for its version, so that a new pin gets a new install.
const PYTHON_FOLDER: &str = "moto-5.2.7-bcrypt-5.0.0-aks-41.9.0";
const PYTHON_PACKAGES: [&str; 9] = [
    "moto==5.2.7",
    "azure-identity==1.27.1",
    "azure-mgmt-containerservice==41.9.0",
    "bcrypt==5.0.0",
    "boto3==1.45.8",
    "botocore==1.45.8",
    "flask==3.1.3",
    "flask-cors==6.0.5",
    "py-rattler==0.30.0",
];
pub const KUBERNETES_VERSION: &str = "v1.34.3";
const KUBERNETES_FOLDER: &str = "kubernetes-1.34.3";
const KUBERNETES_PACKAGES: [&str; 3] =
    ["kubernetes-server=1.34.3", "kubernetes-client=1.34.3", "etcd=3.4.16"];

/// Written last. A folder without it is what an interrupted install left.
const MARKER: &str = ".complete";

pub struct Tools {
    /// An interpreter that has moto, boto3 and Microsoft's client for AKS.
    pub python: PathBuf,
    kubernetes: PathBuf,
}

impl Tools {
    /// The path of etcd, kubectl or one of the Kubernetes servers.
    pub fn program(&self, name: &str) -> PathBuf {
        self.kubernetes.join("bin").join(name)
    }
}

pub async fn ensure_installed() -> anyhow::Result<Tools> {
    let folders = etcetera::choose_base_strategy().context("cannot find your cache folder")?;
    let cache = folders.cache_dir().join("keelup/sandbox");
    let venv = cache.join(PYTHON_FOLDER);
    let tools =
        Tools { python: venv.join("bin/python"), kubernetes: cache.join(KUBERNETES_FOLDER) };
    // The interpreter is a link, which breaks when the system's Python is replaced.
    let has_python = || venv.join(MARKER).exists() && tools.python.exists();
    let has_kubernetes = || tools.kubernetes.join(MARKER).exists();
    if has_python() && has_kubernetes() {
        return Ok(tools);
    }

    let system_python = find_python().await?;
    let installer = Installer::begin(&cache).await?;
    if !has_python() {
        remove_leftovers(&venv)?;
        let mut create = Processes::command(system_python);
        create.args(["-m", "venv"]).arg(&venv);
        installer.run("a Python environment", &mut create).await?;
        let mut pip = Processes::command(&tools.python);
        pip.args(["-m", "pip", "install", "--disable-pip-version-check"]);
        installer.run("moto", pip.args(PYTHON_PACKAGES)).await?;
        fs::write(venv.join(MARKER), "")?;
    }
    if !has_kubernetes() {
        remove_leftovers(&tools.kubernetes)?;
        installer.progress.set_position(2);
        let mut fetch = Processes::command(&tools.python);
        fetch.args(["-I", "-c", include_str!("fetch_packages.py")]);
        fetch.arg(&tools.kubernetes).args(KUBERNETES_PACKAGES);
        installer.run("Kubernetes", &mut fetch).await?;
        fs::write(tools.kubernetes.join(MARKER), "")?;
    }
    Ok(tools)
}

async fn find_python() -> anyhow::Result<PathBuf> {
    let Ok(python) = which::which("python3") else {
        bail!("The sandbox needs Python 3.10 or newer, and there is no python3 on your PATH.");
    };
    let runs = async |code: &str| {
        let output = Command::new(&python).args(["-c", code]).output().await;
        output.is_ok_and(|output| output.status.success())
    };
    let name = python.display();
    if !runs("import sys; assert sys.version_info >= (3, 10)").await {
        bail!("The sandbox needs Python 3.10 or newer, but {name} is older.");
    }
    if !runs("import venv, ensurepip").await {
        bail!(
            "The sandbox needs Python's venv module, which {name} lacks (on Debian and Ubuntu, install python3-venv)."
        );
    }
    Ok(python)
}

fn remove_leftovers(folder: &Path) -> anyhow::Result<()> {
    if folder.exists() {
        fs::remove_dir_all(folder)
            .with_context(|| format!("cannot remove {}", folder.display()))?;
    }
    Ok(())
}

/// Holds the lock on the cache, so that only one sandbox installs at a time.
struct Installer {
    progress: ProgressBar,
    log: PathBuf,
    _lock: File,
}

impl Installer {
    async fn begin(cache: &Path) -> anyhow::Result<Self> {
        let lock = fs::create_dir_all(cache)
            .and_then(|()| File::create(cache.join("install.lock")))
            .with_context(|| format!("cannot write in {}", cache.display()))?;
        eprintln!("Installing the sandbox's tools in {} (first use only).", cache.display());
        let style = ProgressStyle::with_template("{spinner} [{bar:24}] {elapsed:>3} {msg}")?;
        let progress = ProgressBar::new(3)
            .with_style(style.progress_chars("=> "))
            .with_message("Waiting for another sandbox to finish installing");
        progress.enable_steady_tick(Duration::from_millis(100));
        let lock = tokio::task::spawn_blocking(move || lock.lock().map(|()| lock)).await??;
        Ok(Self { progress, log: cache.join("install.log"), _lock: lock })
    }

    async fn run(&self, what: &str, command: &mut Command) -> anyhow::Result<()> {
        self.progress.set_message(format!("Installing {what}"));
        let running = Processes::default().start(command, &self.log)?;
        if !running.wait().await?.success() {
            bail!(
                "Installing {what} failed: {} (full log: {})",
                last_log_line(&self.log),
                self.log.display()
            );
        }
        self.progress.inc(1);
        Ok(())
    }
}
