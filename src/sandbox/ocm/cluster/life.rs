//! A cluster's install and uninstall, and what they do in the customer's account.

use serde_json::{Value, json};

use super::{Cluster, network::Subnet, options::has_proxy};
use crate::{
    aws::Account,
    ocm::{
        document::{API, now},
        error::{Answer, NO_CONTENT, OcmError, invalid, not_found, require},
        parts::{self, node_pools},
        request::Request,
        roles::Environment,
    },
    timer::Timer,
};

const INSTALL_S: u32 = 600;
const UNINSTALL_S: u32 = 420;

pub const UNKNOWN_FAILURE: &str = "OCM3999";

const INSTALL_STEPS: &[&str] = &[
    "Validating the roles and the network",
    "Creating the hosted control plane",
    "Waiting for etcd to reach quorum",
    "Connecting the control plane to the VPC",
    "Waiting for the Kubernetes API server",
    "The hosted control plane is available",
];
const UNINSTALL_STEPS: &[&str] = &[
    "Deleting the node pools",
    "Deleting the default ingress and the VPC endpoint",
    "The hosted control plane is deleted",
];

#[derive(Clone, Copy)]
pub enum Phase {
    Installing(Timer),
    Ready,
    Failed,
    Uninstalling(Timer),
    Gone,
}

pub struct Lifecycle {
    pub phase: Phase,
    pub has_been_ready: bool,
    /// Why the install or uninstall is blocked.
    pub obstacle: Option<String>,
    private_subnets: Vec<String>,
    /// The subnets that have no egress, once that has been checked.
    cut_off: Option<Vec<String>>,
    install_log: Vec<String>,
    uninstall_log: Vec<String>,
}

impl Lifecycle {
    pub fn begin(account: &Account, private_subnets: &[Subnet]) -> Self {
        Self {
            phase: Phase::Installing(Timer::start(account, INSTALL_S)),
            has_been_ready: false,
            obstacle: None,
            private_subnets: private_subnets.iter().map(|subnet| subnet.id.clone()).collect(),
            cut_off: None,
            install_log: Vec::new(),
            uninstall_log: Vec::new(),
        }
    }

    pub fn state(&self) -> &'static str {
        match self.phase {
            Phase::Installing(_) if self.obstacle.is_some() => "waiting",
            Phase::Installing(_) if self.install_log.len() < 2 => "validating",
            Phase::Installing(_) => "installing",
            Phase::Ready => "ready",
            Phase::Failed => "error",
            Phase::Uninstalling(_) | Phase::Gone => "uninstalling",
        }
    }

    pub fn install_log(&self, request: &Request) -> Answer {
        read_log("install", &self.install_log, request)
    }

    pub fn uninstall_log(&self, request: &Request) -> Answer {
        read_log("uninstall", &self.uninstall_log, request)
    }

    pub fn checks(&self) -> Vec<Value> {
        let state = match &self.cut_off {
            None => "running",
            Some(subnets) if subnets.is_empty() => "passed",
            Some(_) => "failed",
        };
        let errors = json!({"egress_url_errors-0": "https://registry.sandbox.invalid:443"});
        let details: serde_json::Map<_, _> =
            self.cut_off.iter().flatten().map(|subnet| (subnet.clone(), errors.clone())).collect();
        vec![json!({
            "kind": "InflightCheck", "id": "egress", "name": "egress", "state": state, "details": details,
        })]
    }
}

fn read_log(id: &str, lines: &[String], request: &Request) -> Answer {
    if lines.is_empty() {
        return Err(not_found("Log", id));
    }
    let number = |name| request.query(name).map(str::parse::<usize>).transpose().map_err(invalid);
    let skipped = match (number("offset")?, number("tail")?) {
        (Some(_), Some(_)) => return Err(invalid("'offset' and 'tail' exclude each other")),
        (_, Some(tail)) => lines.len().saturating_sub(tail),
        (offset, None) => offset.unwrap_or_default(),
    };
    let content = lines.get(skipped..).unwrap_or_default().concat();
    Ok((200, json!({"kind": "Log", "id": id, "content": content})))
}

/// Logs the steps reached at this fraction of the work. The last step requires all of it.
fn log_steps(log: &mut Vec<String>, steps: &[&str], share: f64) {
    let reached = 1 + (share * (steps.len() - 1) as f64) as usize;
    let new = steps.iter().take(reached).skip(log.len());
    log.extend(new.map(|step| format!("{} {step}\n", now())));
}

/// The completed fraction of a phase, which stays below 1 until the phase ends.
fn progress(timer: Timer) -> f64 {
    timer.share_passed().min(0.99)
}

/// Separates a problem in the customer's account from an internal error of the sandbox.
fn obstacle(outcome: Answer<()>) -> Answer<Option<String>> {
    match outcome {
        Ok(()) => Ok(None),
        Err(OcmError { status: 400, reason, .. }) => Ok(Some(reason)),
        Err(error) => Err(error),
    }
}

impl Cluster {
    pub(super) async fn start_install(&self) -> Answer<()> {
        let place =
            json!({"cluster": self.id, "vpc": self.vpc, "subnets": self.life.private_subnets});
        self.account.ask::<()>("install_rosa", place).await?;
        self.kubernetes.warm_up_during(self.account.settings().paced(INSTALL_S));
        Ok(())
    }

    pub(super) fn delete(&mut self, request: &Request) -> Answer {
        let id = &self.id;
        require(
            self.document["delete_protection"]["enabled"] == false,
            format!("Cluster '{id}' has delete protection enabled"),
        )?;
        require(
            self.life.state() != "uninstalling",
            format!("Cluster '{id}' is already uninstalling"),
        )?;
        if !request.is_dry_run() {
            self.life.phase = Phase::Uninstalling(Timer::start(&self.account, UNINSTALL_S));
            self.life.obstacle = None;
        }
        Ok(NO_CONTENT)
    }

    pub fn is_gone(&self) -> bool {
        matches!(self.life.phase, Phase::Gone)
    }

    /// Ends the transitional states that are due. `read` is the path that a client is reading.
    pub async fn advance(&mut self, read: Option<&str>) -> Answer<()> {
        let own = format!("{API}/clusters/{}", self.id);
        let is_watched = read.is_some_and(|path| {
            [&own, &format!("{own}/status"), &format!("{API}/clusters")]
                .iter()
                .any(|it| *it == path)
        });
        let settings = self.account.settings();
        match self.life.phase {
            Phase::Installing(timer) => {
                log_steps(&mut self.life.install_log, INSTALL_STEPS, progress(timer));
                if self.life.cut_off.is_none() && timer.is_half_over() {
                    self.life.cut_off =
                        Some(self.cut_off(&json!(self.life.private_subnets)).await?);
                }
                if timer.is_over(is_watched) && !settings.stall_installs {
                    self.finish_install().await?;
                }
            }
            Phase::Ready => {
                let part = read.and_then(|path| path.strip_prefix(&own)?.strip_prefix('/'));
                parts::advance(self, is_watched, part).await?;
            }
            Phase::Uninstalling(timer) => {
                log_steps(&mut self.life.uninstall_log, UNINSTALL_STEPS, progress(timer));
                if timer.is_over(is_watched) && !settings.stall_uninstalls {
                    self.finish_uninstall().await?;
                }
            }
            Phase::Failed | Phase::Gone => {}
        }
        self.reshape();
        Ok(())
    }

    async fn cut_off(&self, subnets: &Value) -> Answer<Vec<String>> {
        let is_blocked = self.account.settings().block_egress;
        let mut subnets = Subnet::find(&self.account, subnets).await?;
        // With a proxy or zero egress, workers need no default route.
        let needs_no_route = has_proxy(&self.document) || self.has_zero_egress();
        subnets.retain(|it| is_blocked || !(it.has_way_out || needs_no_route));
        Ok(subnets.into_iter().map(|subnet| subnet.id).collect())
    }

    /// What keeps workers in this subnet from joining.
    pub async fn worker_obstacle(&self, subnet: &Value) -> Answer<Option<String>> {
        let settings = self.account.settings();
        if settings.stall_workers {
            return Ok(Some("Waiting for machines to be provisioned".into()));
        }
        let joining = async {
            let cut_off = self.cut_off(&json!([subnet])).await?;
            require(cut_off.is_empty(), "The machines cannot reach the internet")?;
            Environment::of(&settings).check_operator_trust(&self.account, self.sts()).await
        };
        obstacle(joining.await)
    }

    async fn finish_install(&mut self) -> Answer<()> {
        let (account, settings) = (&self.account, self.account.settings());
        let roles = Environment::of(&settings).check_operator_roles(account, self.sts()).await;
        self.life.obstacle = obstacle(roles)?;
        if self.life.obstacle.is_some() {
            return Ok(());
        }
        let role = "AWSServiceRoleForElasticLoadBalancing";
        if settings.needs_load_balancer_role && account.role_named(role).await?.is_none() {
            self.life.obstacle = Some(format!("The account has no role {role}"));
        } else if account.spend_one(|settings| &mut settings.fail_installs) {
            self.life.obstacle = Some("The hosted control plane did not become available".into());
        }
        if let Some(failure) = &self.life.obstacle {
            self.life.install_log.push(format!("{} {failure}\n", now()));
            self.life.phase = Phase::Failed;
        } else {
            log_steps(&mut self.life.install_log, INSTALL_STEPS, 1.0);
            self.life.phase = Phase::Ready;
            self.life.has_been_ready = true;
            node_pools::start_all(self);
        }
        Ok(())
    }

    /// The uninstaller acts through the cluster's roles, and waits for as long as one is missing.
    async fn finish_uninstall(&mut self) -> Answer<()> {
        let (account, sts, settings) = (&self.account, self.sts(), self.account.settings());
        let environment = Environment::of(&settings);
        let mut roles =
            environment.check_installer(account, &sts["role_arn"], &sts["external_id"]).await;
        if roles.is_ok() && (self.life.has_been_ready || !settings.lax_operator_roles) {
            roles = environment.check_operator_roles(account, sts).await;
        }
        self.life.obstacle = obstacle(roles)?;
        if self.life.obstacle.is_none() {
            // First, so that no controller makes the router's load balancer again.
            self.kubernetes.wipe().await;
            let leftovers = json!({
                "cluster": self.id,
                "leaks_groups": settings.leak_security_groups,
                "detach_ms": settings.slow_interface_detach_ms,
            });
            self.account.ask::<()>("uninstall_rosa", leftovers).await?;
            self.life.phase = Phase::Gone;
        }
        Ok(())
    }
}
