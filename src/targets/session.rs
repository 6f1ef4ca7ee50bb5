//! The planning that every target shares: connect, survey, design, compare and check.

use std::path::PathBuf;
use std::sync::Arc;

use super::site::{Site, Surroundings};
use super::workloads::{self, AddonFacts};
use super::{Check, Request, addresses, connect, state_name};
use crate::answers::{Answers, Target, yaml};
use crate::engine::{
    Address, Catalog, Cause, ChangeSet, Clouds, Context, Fault, Finding, Journal, Output, Plan,
    Purpose, Search, StateFolder, Survey,
};
use crate::files::write_atomically;
use crate::providers::dns_host::Zones;

const KUBECONFIG_FILE: &str = "kubeconfig";

pub(super) struct Session {
    answers: Answers,
    pub site: Box<dyn Site>,
    pub catalog: Catalog,
    pub clouds: Clouds,
    /// Of the cluster in this account.
    folder: StateFolder,
    /// Where its kubeconfig was saved before accounts had folders, if no other account shares that.
    shared_kubeconfig: Option<PathBuf>,
    pub journal: Journal,
}

pub(super) struct Planned {
    pub plan: Plan,
    pub changes: ChangeSet,
    pub survey: Survey,
}

impl Session {
    pub async fn open(answers: &Answers) -> Result<Self, Fault> {
        let folder = folder_of(answers)?;
        let site = connect(answers, &folder).await?;
        let account = site.place().account.unwrap_or_default();
        check_account(&account, site.stated_account(), &folder.accounts())?;
        let journal = Journal::load(&folder.journal(&account));
        let mut clouds = site.clouds();
        if let Some(host) = site.dns_host() {
            let made = answers.dns.public_zones().filter(|zone| zone.create);
            clouds
                .insert(Arc::new(Zones { host, made: made.map(|it| it.domain.clone()).collect() }));
        }
        Ok(Self {
            answers: answers.clone(),
            catalog: site.catalog(),
            clouds,
            site,
            shared_kubeconfig: (folder.accounts() == [account.clone()])
                .then(|| folder.file(KUBECONFIG_FILE))
                .filter(|it| it.is_file()),
            folder: folder.child(&account),
            journal,
        })
    }

    fn context<'a>(&'a self, surroundings: &'a Surroundings<'a>) -> Context<'a> {
        let survey = surroundings.survey;
        let is_first_run = match self.answers.target {
            Target::Existing(_) => survey.is_empty(),
            _ => !survey.outputs().contains_key(&Address::new(addresses::CLUSTER)),
        };
        Context {
            survey,
            catalog: &self.catalog,
            clouds: &self.clouds,
            neighbours: surroundings,
            is_first_run,
        }
    }

    pub async fn compare(
        &mut self,
        request: &Request,
    ) -> Result<(ChangeSet, Survey, AddonFacts), Fault> {
        let may_delete = request.consent.prune || !request.consent.replace.is_empty();
        let search = if may_delete { Search::Full } else { Search::Linked };
        let (survey, (mut addons, about_addons)) = tokio::join!(
            Survey::of_everything(&self.catalog, &self.clouds, search),
            AddonFacts::discover(&self.answers, &self.clouds)
        );
        let survey = survey.unless_signed_out()?;
        addons.read_history(&self.answers, &survey);
        self.site.scope_leftovers(&survey, Purpose::Apply, &mut self.clouds).await?;
        let (blueprint, mut findings) = self.site.design(&survey, &addons).await;
        findings.extend(about_addons);
        let surroundings =
            Surroundings { site: &*self.site, survey: &survey, purpose: Purpose::Apply };
        let mut changes =
            ChangeSet::to_reach(&blueprint, self.context(&surroundings), &request.consent).await?;
        // With part of the picture missing, advice to replace something would be a guess.
        let has_gap = |finding: &Finding| finding.is_error() && finding.cause != Cause::Usage;
        if findings.iter().chain(&changes.findings).any(has_gap) {
            changes.findings.retain(|finding| finding.cause != Cause::Usage);
        }
        changes.findings.splice(0..0, findings);
        Ok((changes, survey, addons))
    }

    pub async fn plan_apply(&mut self, request: &Request) -> Result<Planned, Fault> {
        let (mut changes, survey, addons) = self.compare(request).await?;
        let (mut findings, about_addons) = tokio::join!(
            self.site.preflight(&changes, &survey, &request.skipped_checks),
            workloads::checks::run(&self.answers, &addons, &changes, &self.clouds)
        );
        findings.extend(about_addons);
        Ok(Planned { plan: self.plan(Purpose::Apply, &mut changes, findings), changes, survey })
    }

    pub async fn plan_destroy(&mut self, request: &Request) -> Result<Planned, Fault> {
        let survey = Survey::for_teardown(&self.catalog, &self.clouds).await.unless_signed_out()?;
        self.site.scope_leftovers(&survey, Purpose::Destroy, &mut self.clouds).await?;
        let surroundings =
            Surroundings { site: &*self.site, survey: &survey, purpose: Purpose::Destroy };
        let mut changes =
            ChangeSet::to_destroy(self.context(&surroundings), &request.consent).await?;
        let mut findings = self.site.preflight(&changes, &survey, &request.skipped_checks).await;
        let denied = survey.denied(&self.catalog);
        if !denied.is_empty() && !request.skipped_checks.contains(&Check::Permissions) {
            findings.push(Finding::error(
                format!("these credentials may not look for any {}", denied.join(" or ")),
                "grant what `keelup permissions` prints, or add --skip-check permissions to delete the rest",
            ));
        }
        Ok(Planned { plan: self.plan(Purpose::Destroy, &mut changes, findings), changes, survey })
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
            place: self.site.place(),
            entries: std::mem::take(&mut changes.entries),
            findings,
        }
    }

    pub fn saved_kubeconfig(&self) -> Option<Output> {
        Some(kubeconfig_output(&self.kubeconfig_file()))
            .filter(|_| self.kubeconfig_file().is_file())
    }

    /// One that a shell may already point to stays where it is.
    fn kubeconfig_file(&self) -> PathBuf {
        self.shared_kubeconfig.clone().unwrap_or_else(|| self.folder.file(KUBECONFIG_FILE))
    }

    pub fn discard_kubeconfig(&self) {
        std::fs::remove_file(self.kubeconfig_file()).ok();
    }

    /// Failing at this does not fail the run, since `keelup kubeconfig` can make it at any time.
    pub async fn save_kubeconfig(&self) -> Option<Output> {
        let path = self.site.has_credentials().then(|| self.kubeconfig_file())?;
        let save = async {
            let Some(document) = self.site.kubeconfig().await? else { return anyhow::Ok(None) };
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
                "the credentials are for account {account}, but this cluster was made in {earlier}"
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

pub(super) fn folder_of(answers: &Answers) -> Result<StateFolder, Fault> {
    Ok(StateFolder::root()?.child("clusters").child(&state_name(answers)))
}
