//! The planning that all targets share: connect, list, build the blueprint, compare and check.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;

use super::upgrade_scope;
use crate::addons::{self, AddonFacts, addresses};
use crate::answers::{Answers, Target, yaml};
use crate::engine::{
    Address, Catalog, Cause, ChangeSet, Connections, Consent, Fault, Finding, InUse, Inventory,
    Journal, Neighbours, Outcome, Output, Outputs, Plan, PlanContext, Purpose, ReadCutoff, Search,
    StateFolder, Status,
};
use crate::files::write_atomically;
use crate::providers::dns_host::Zones;
use crate::targets::{Check, Discovery, TargetClient, Upgrade, connect, state_name};

const KUBECONFIG_FILE: &str = "kubeconfig";

/// The command-line options that affect a run.
#[derive(Debug, Clone, Default)]
pub struct RunOptions {
    pub consent: Consent,
    pub skipped_checks: Vec<Check>,
    /// Overrides each kind's step timeout.
    pub step_limit: Option<Duration>,
    pub upgrade: Upgrade,
}

/// The clients, catalog and local state for one cluster.
pub(super) struct Session {
    pub answers: Answers,
    pub target: Box<dyn TargetClient>,
    pub catalog: Catalog,
    pub connections: Connections,
    /// The state folder for the cluster in this account.
    folder: StateFolder,
    /// Where its kubeconfig was saved before accounts had folders, if no other account shares that.
    shared_kubeconfig: Option<PathBuf>,
    pub journal: Journal,
}

/// A plan after its preflight, with what is needed to run it.
pub(super) struct Planned {
    pub plan: Plan,
    pub changes: ChangeSet,
    pub inventory: Inventory,
}

/// What differs between the answers and the cloud, with what the preflight needs.
pub(super) struct Compared {
    pub changes: ChangeSet,
    pub inventory: Inventory,
    addons: AddonFacts,
    discovery: Box<dyn Discovery>,
}

impl Session {
    pub async fn open(answers: &Answers) -> Result<Self, Fault> {
        let folder = folder_of(answers)?;
        let target = connect(answers, &folder).await?;
        let account = target.place().account.unwrap_or_default();
        check_account(&account, target.stated_account(), &folder.accounts())?;
        let journal = Journal::load(&folder.journal(&account));
        let mut connections = target.connections();
        if let Some(host) = target.dns_host() {
            let made = answers.dns.public_zones().filter(|zone| zone.create);
            connections
                .insert(Arc::new(Zones { host, made: made.map(|it| it.domain.clone()).collect() }));
        }
        Ok(Self {
            answers: answers.clone(),
            catalog: target.catalog(),
            connections,
            target,
            shared_kubeconfig: (folder.accounts() == [account.clone()])
                .then(|| folder.file(KUBECONFIG_FILE))
                .filter(|it| it.is_file()),
            folder: folder.child(&account),
            journal,
        })
    }

    fn context<'a>(&'a self, neighbours: &'a TargetNeighbours<'a>) -> PlanContext<'a> {
        let inventory = neighbours.inventory;
        let is_first_run = match self.answers.target {
            Target::Existing(_) => inventory.is_empty(),
            _ => !inventory.outputs().contains_key(&Address::new(addresses::CLUSTER)),
        };
        PlanContext {
            inventory,
            catalog: &self.catalog,
            connections: &self.connections,
            neighbours,
            is_first_run,
        }
    }

    pub async fn compare(&mut self, request: &RunOptions) -> Result<Compared, Fault> {
        let may_delete = !request.consent.prune.is_empty() || !request.consent.replace.is_empty();
        let search = if may_delete { Search::Full } else { Search::Linked };
        let (inventory, (mut addons, about_addons)) = tokio::join!(
            Inventory::of_everything(&self.catalog, &self.connections, search),
            AddonFacts::discover(&self.answers, &self.connections)
        );
        let inventory = inventory.unless_signed_out()?;
        addons.read_history(&self.answers, &inventory);
        self.target.scope_leftovers(&inventory, Purpose::Apply, &mut self.connections).await?;
        self.catalog.check_connections(&self.connections)?;
        let upgrade =
            Upgrade { force: request.skipped_checks.contains(&Check::Insights), ..request.upgrade };
        let (discovery, mut findings) = self.target.discover(&inventory, upgrade).await;
        let blueprint = discovery.blueprint(&addons);
        findings.extend(about_addons);
        let neighbours =
            TargetNeighbours { session: self, inventory: &inventory, purpose: Purpose::Apply };
        let mut changes =
            ChangeSet::to_reach(&blueprint, self.context(&neighbours), &request.consent).await?;
        // If something could not be read, advice to replace a resource would be a guess.
        let has_gap = |finding: &Finding| finding.is_error() && finding.cause != Cause::Usage;
        if findings.iter().chain(&changes.findings).any(has_gap) {
            changes.findings.retain(|finding| finding.cause != Cause::Usage);
        }
        changes.findings.splice(0..0, findings);
        Ok(Compared { changes, inventory, addons, discovery })
    }

    pub async fn plan_apply(&mut self, request: &RunOptions) -> Result<Planned, Fault> {
        let Compared { mut changes, inventory, addons, discovery } = self.compare(request).await?;
        let (mut findings, about_addons) = tokio::join!(
            discovery.preflight(&changes, &inventory, &request.skipped_checks),
            addons::checks::run(&self.answers, &addons, &changes, &self.connections)
        );
        findings.extend(about_addons);
        findings.extend(upgrade_scope::check(request.upgrade, &changes.entries));
        Ok(Planned { plan: self.plan(Purpose::Apply, &mut changes, findings), changes, inventory })
    }

    pub async fn plan_destroy(&mut self, request: &RunOptions) -> Result<Planned, Fault> {
        let inventory =
            Inventory::for_destroy(&self.catalog, &self.connections).await.unless_signed_out()?;
        self.target.scope_leftovers(&inventory, Purpose::Destroy, &mut self.connections).await?;
        self.catalog.check_connections(&self.connections)?;
        let neighbours =
            TargetNeighbours { session: self, inventory: &inventory, purpose: Purpose::Destroy };
        let mut changes =
            ChangeSet::to_destroy(self.context(&neighbours), &request.consent).await?;
        let mut findings =
            self.target.destroy_preflight(&changes, &inventory, &request.skipped_checks).await;
        let denied = inventory.denied(&self.catalog);
        if !denied.is_empty() && !request.skipped_checks.contains(&Check::Permissions) {
            findings.push(Finding::error(
                format!("these credentials lack permission to list {} resources", Vec::from_iter(denied.iter().map(|it| it.as_str())).join(" or ")),
                "grant the permissions that `keelup permissions` prints, or add --skip-check permissions to delete the rest",
            ));
        }
        Ok(Planned {
            plan: self.plan(Purpose::Destroy, &mut changes, findings),
            changes,
            inventory,
        })
    }

    pub fn plan(
        &self,
        purpose: Purpose,
        changes: &mut ChangeSet,
        mut findings: Vec<Finding>,
    ) -> Plan {
        findings.splice(0..0, std::mem::take(&mut changes.findings));
        findings.sort_by_key(|finding| !finding.is_error());
        Plan {
            purpose,
            place: self.target.place(),
            entries: std::mem::take(&mut changes.entries),
            findings,
            record: None,
        }
    }

    /// What follows the steps of a run that was not interrupted.
    pub async fn conclude(
        &self,
        purpose: Purpose,
        outcome: &mut Outcome,
        resources: &BTreeMap<Address, Outputs>,
    ) {
        match purpose {
            Purpose::Apply => {
                self.target.save_secrets().await;
                outcome.outputs.extend(self.save_kubeconfig().await);
                outcome.outputs.extend(self.target.outputs(resources));
            }
            Purpose::Destroy => {
                outcome.confirm_nothing_remains(&self.catalog, &self.connections).await;
                if outcome.status == Status::Done {
                    self.journal.discard();
                    std::fs::remove_file(self.kubeconfig_file()).ok();
                }
            }
        }
        // After any other ending, a secret may belong to something that cannot be seen yet.
        if outcome.status == Status::Done
            && let Err(fault) = self.target.forget_unused_secrets(purpose).await
        {
            tracing::warn!("generated secrets were left as they are: {fault}");
        }
    }

    pub fn saved_kubeconfig(&self) -> Option<Output> {
        Some(kubeconfig_output(&self.kubeconfig_file()))
            .filter(|_| self.kubeconfig_file().is_file())
    }

    /// A kubeconfig at the old shared path stays there, since a shell may already point to it.
    fn kubeconfig_file(&self) -> PathBuf {
        self.shared_kubeconfig.clone().unwrap_or_else(|| self.folder.file(KUBECONFIG_FILE))
    }

    /// A failure here does not fail the run, since `keelup kubeconfig` can generate it at any time.
    async fn save_kubeconfig(&self) -> Option<Output> {
        let path = self.target.has_credentials().then(|| self.kubeconfig_file())?;
        let save = async {
            let Some(document) = self.target.kubeconfig().await? else { return anyhow::Ok(None) };
            self.folder.create()?;
            write_atomically(&path, &yaml::to_string(&document)?)?;
            Ok(Some(kubeconfig_output(&path)))
        };
        save.await.unwrap_or_else(|error| {
            let hint = Some("`keelup kubeconfig` prints it".to_owned());
            Some(Output { value: format!("not saved: {error}"), hint, ..kubeconfig_output(&path) })
        })
    }
}

/// Lets the engine ask what other clusters, and the user's own workloads, use.
pub(super) struct TargetNeighbours<'a> {
    pub session: &'a Session,
    pub inventory: &'a Inventory,
    pub purpose: Purpose,
}

#[async_trait]
impl Neighbours for TargetNeighbours<'_> {
    async fn in_use(&self) -> Result<InUse, Fault> {
        let Session { answers, target, connections, .. } = self.session;
        let mut in_use = target.in_use(self.inventory, self.purpose).await?;
        if let Some(cluster) = connections.get() {
            in_use.extend(addons::workloads::in_use(answers, self.inventory, cluster).await);
        }
        Ok(in_use)
    }
}

/// Stops a run that would build a second copy, or find nothing to destroy, in the wrong account.
fn check_account(
    account: &str,
    (key, stated): (&str, Option<&str>),
    known: &[String],
) -> Result<(), Fault> {
    match stated {
        Some(stated) if stated != account => Err(Fault::permanent(format!(
            "the credentials are for account {account}, but {key} is {stated}"
        ))
        .advise("switch credentials, or correct the answers")),
        None if !known.is_empty() && !known.iter().any(|known| known == account) => {
            let earlier = known.join(" and ");
            Err(Fault::permanent(format!(
                "the credentials are for account {account}, but this cluster was created in {earlier}"
            ))
            .advise(format!(
                "switch credentials, or add --set {key}={account} if you do mean that account"
            )))
        }
        _ => Ok(()),
    }
}

fn kubeconfig_output(path: &std::path::Path) -> Output {
    let value = path.display().to_string();
    let hint = shlex::try_quote(&value).ok().map(|quoted| format!("export KUBECONFIG={quoted}"));
    Output { key: "kubeconfig".to_owned(), label: "Kubeconfig".to_owned(), value, hint }
}

pub(super) fn no_cluster(answers: &Answers) -> Fault {
    Fault::permanent(format!("there is no cluster {} yet", answers.name))
        .advise("run `keelup apply` to create it")
}

pub(super) fn folder_of(answers: &Answers) -> Result<StateFolder, Fault> {
    Ok(StateFolder::root()?.child("clusters").child(&state_name(answers)))
}

/// A preview writes nothing, so its reads can all share replies.
pub(super) fn with_shared_reads<F: Future>(preview: F) -> impl Future<Output = F::Output> {
    ReadCutoff::now().over(Box::pin(preview))
}
