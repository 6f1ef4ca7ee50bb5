//! The OCM and AWS clients for one ROSA cluster, which every kind in this module uses.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use serde_json::{Map, Value, json};

use super::claim::Claim;
use super::client::{quoted, segment};
use super::password_files::PasswordFiles;
use super::{Fingerprints, Ocm, Record, one_line, text};
use crate::answers::Version;
use crate::engine::{Fault, FaultClass, StateFolder};
use crate::providers::aws::{Aws, rosa_footprint, secrets};

/// The property that holds the ownership tag. Existing clusters are found by it.
pub(super) const OWNER_PROPERTY: &str = "keelup_cluster";
const NOTE_PREFIX: &str = "keelup-note:";
/// The subjects of the notes that say which cluster was created, and in which organisation.
pub(super) const ID_NOTE: &str = "cluster-id";
pub(super) const ORGANIZATION_NOTE: &str = "organization";

pub struct RosaClient {
    pub ocm: Ocm,
    pub aws: Arc<Aws>,
    pub fingerprints: Fingerprints,
    pub files: PasswordFiles,
    /// The answers that call for a generated password.
    pub(super) generated: Vec<String>,
    pub organization: String,
    /// The cluster's id, as the record had it when this run began.
    pub noted_id: Option<String>,
    /// The minor version whose upgrade notices the user has agreed to.
    pub acknowledged: Option<Version>,
    cache: Mutex<RunCache>,
    /// Properties are replaced as a whole, so only one edit may be under way.
    editing: tokio::sync::Mutex<()>,
}

#[derive(Default)]
struct RunCache {
    cluster_id: Option<String>,
    /// Whether this run has seen that cluster's uninstall under way.
    is_leaving: bool,
    /// Written in this run, and perhaps not showing yet.
    notes: BTreeMap<String, String>,
}

/// This cluster, as OCM describes it.
pub struct OwnCluster {
    pub path: String,
    pub description: Value,
}

impl OwnCluster {
    pub fn state(&self) -> &str {
        state_of(&self.description)
    }

    pub fn is_installed(&self) -> bool {
        is_installed(&self.description)
    }

    pub(super) fn has_external_auth(&self) -> bool {
        self.description["external_auth_config"]["enabled"] == true
    }

    pub(super) fn property(&self, key: &str) -> Option<&str> {
        self.description["properties"][key].as_str()
    }
}

/// Whether it has got far enough to have pools and providers, and has them still.
pub(super) fn is_installed(cluster: &Value) -> bool {
    !["validating", "waiting", "pending", "installing", "uninstalling"].contains(&state_of(cluster))
        && !has_failed_to_install(cluster)
}

/// Such a cluster is replaced automatically, so any sign of use rules it out. A slow install that
/// succeeds gets an error code too.
pub(super) fn has_failed_to_install(cluster: &Value) -> bool {
    state_of(cluster) == "error"
        && text(cluster, "/status/provision_error_code").is_some()
        && cluster["status"]["current_compute"].as_u64().unwrap_or(0) == 0
        && !Claim::is_any_on(cluster)
}

/// OCM does not return the account that it was given, but the installer role is in that account.
fn account_of(cluster: &Value) -> Option<&str> {
    text(cluster, "/aws/sts/role_arn")?.split(':').nth(4)
}

pub(super) fn state_of(cluster: &Value) -> &str {
    text(cluster, "/state").or(text(cluster, "/status/state")).unwrap_or("unknown")
}

impl RosaClient {
    pub async fn connect(
        ocm: Ocm,
        aws: Arc<Aws>,
        folder: &StateFolder,
        acknowledged: Option<Version>,
        generated: Vec<String>,
    ) -> Result<Self, Fault> {
        let record = async {
            let record = secrets::describe(&aws, &Record::name_for(&aws.cluster_id)).await?;
            let record = record.filter(|record| !record.is_foreign());
            let fingerprints = Fingerprints::of(&aws, record.as_ref()).await?;
            Ok((fingerprints, record.map(|it| it.spec.all).unwrap_or_default()))
        };
        let (account, (fingerprints, mut tags)) =
            tokio::try_join!(ocm.get("/api/accounts_mgmt/v1/current_account", &[]), record)?;
        let organization = account.as_ref().and_then(|account| text(account, "/organization/id"));
        let noted_id = tags.remove(&note_tag(ID_NOTE));
        let cache = RunCache { cluster_id: noted_id.clone(), ..RunCache::default() };
        let rosa_client = Self {
            organization: organization
                .ok_or_else(|| Fault::incomplete("your organisation"))?
                .to_owned(),
            noted_id,
            fingerprints,
            files: PasswordFiles::new(folder, &aws.account),
            generated,
            ocm,
            aws,
            acknowledged,
            cache: Mutex::new(cache),
            editing: tokio::sync::Mutex::default(),
        };
        if let Some(noted) = tags.get(&note_tag(ORGANIZATION_NOTE)) {
            rosa_client.check_organization(noted).await?;
        }
        // So that a cluster hidden from the caller gives one error, not one for every kind.
        if rosa_client.noted_id.is_some() {
            rosa_client.find_by_name().await?;
        }
        Ok(rosa_client)
    }

    /// From another organisation a running cluster looks deleted, and a destroy would delete its
    /// roles and its network. If it is visible, it has been transferred.
    async fn check_organization(&self, noted: &str) -> Result<(), Fault> {
        if noted == self.organization || matches!(self.cluster().await, Ok(Some(_))) {
            return Ok(());
        }
        let message = format!(
            "you are signed in to the Red Hat organisation {}, but this cluster was created in {}",
            one_line(&self.organization),
            one_line(noted)
        );
        Err(Fault::permanent(message).advise(format!(
            "sign in to that organisation; or, if you are sure that the cluster is deleted, remove the tag {} from the secret {}",
            note_tag(ORGANIZATION_NOTE),
            Record::name_for(&self.aws.cluster_id)
        )))
    }

    /// The cluster with this name, whoever created it. Names are unique in an organisation.
    pub(super) async fn find_by_name(&self) -> Result<Option<Value>, Fault> {
        let known = self.cache().cluster_id.clone();
        // A search can lag, and only a 404 for the id shows that a cluster is deleted.
        if let Some(id) = &known
            && let Some(cluster) = self.ocm.get(&format!("/clusters/{}", segment(id)), &[]).await?
        {
            self.cache().is_leaving |= state_of(&cluster) == "uninstalling";
            return Ok(Some(cluster));
        }
        if let Some(id) = known.filter(|_| !self.cache().is_leaving) {
            self.check_gone(&id).await?;
        }
        let search = format!("name = {}", quoted(&self.aws.cluster_id.name));
        let mut found = self.ocm.list("/clusters", &[("search", &search)]).await?;
        found.sort_by_key(|cluster| !self.owns(cluster));
        let cluster = found.into_iter().next();
        self.remember_cluster(cluster.as_ref().filter(|cluster| self.owns(cluster)));
        Ok(cluster)
    }

    /// OCM answers 404 too for a cluster that the caller may not see, so AWS has to agree.
    async fn check_gone(&self, id: &str) -> Result<(), Fault> {
        let remains = rosa_footprint::of(&self.aws, id).await?;
        if remains.is_empty() {
            return Ok(());
        }
        let message = format!(
            "Red Hat does not show you the cluster {}, but it still has {} in AWS",
            one_line(id),
            remains.join(", ")
        );
        Err(Fault::permanent(message).advise(
            "ask an administrator of your Red Hat organisation for permission to view it; or, if you are sure that it is deleted, delete those resources",
        ))
    }

    /// From here on, a 404 means that the uninstall has ended.
    pub(super) fn remember_deletion(&self) {
        self.cache().is_leaving = true;
    }

    pub(super) fn remember_cluster(&self, cluster: Option<&Value>) {
        let mut cache = self.cache();
        cache.cluster_id = cluster.and_then(|it| text(it, "/id")).map(str::to_owned);
        if let Some(cluster) = cluster {
            cache.is_leaving = state_of(cluster) == "uninstalling";
        }
    }

    pub(super) fn owns(&self, cluster: &Value) -> bool {
        cluster["properties"][OWNER_PROPERTY] == self.aws.cluster_id.owner_tag()
            && account_of(cluster) == Some(&self.aws.account)
    }

    pub async fn cluster(&self) -> Result<Option<OwnCluster>, Fault> {
        let Some(description) = self.find_by_name().await?.filter(|it| self.owns(it)) else {
            return Ok(None);
        };
        let id = text(&description, "/id").ok_or_else(|| Fault::incomplete("the cluster's id"))?;
        Ok(Some(OwnCluster { path: format!("/clusters/{id}"), description }))
    }

    pub async fn installed_cluster(&self) -> Result<Option<OwnCluster>, Fault> {
        Ok(self.cluster().await?.filter(OwnCluster::is_installed))
    }

    /// OCM accepts changes only while the cluster is ready.
    pub(super) async fn ready_cluster(&self) -> Result<OwnCluster, Fault> {
        let cluster =
            self.cluster().await?.ok_or_else(|| Fault::permanent("the cluster is gone"))?;
        match cluster.state() {
            "ready" => Ok(cluster),
            state => Err(Fault::new(
                FaultClass::NotYet(Duration::MAX),
                format!("the cluster is {state}"),
            )),
        }
    }

    /// Sends `patch`, with the properties as `edit` leaves them, unless that would change nothing.
    pub(super) async fn patch_cluster(
        &self,
        mut patch: Map<String, Value>,
        edit: impl FnOnce(&mut Map<String, Value>) + Send,
    ) -> Result<(), Fault> {
        let _turn = self.editing.lock().await;
        let cluster = self.ready_cluster().await?;
        let before = cluster.description["properties"].as_object().cloned().unwrap_or_default();
        let mut properties = before.clone();
        edit(&mut properties);
        if properties != before {
            patch.insert("properties".to_owned(), properties.into());
        }
        if patch.is_empty() {
            return Ok(());
        }
        patch.insert("kind".to_owned(), json!("Cluster"));
        self.ocm.patch(&cluster.path, &patch.into()).await
    }

    pub async fn note(&self, subject: &str) -> Result<Option<String>, Fault> {
        let written = self.cache().notes.get(subject).cloned();
        let note = match written {
            Some(note) => Some(note),
            None => (secrets::describe(&self.aws, &Record::name_for(&self.aws.cluster_id)).await?)
                .filter(|record| !record.is_foreign())
                .and_then(|mut record| record.spec.all.remove(&note_tag(subject))),
        };
        Ok(note.filter(|note| !note.is_empty()))
    }

    /// An empty note clears the previous one.
    pub(super) async fn take_note(&self, subject: &str, note: &str) -> Result<(), Fault> {
        let tag = (note_tag(subject), note.to_owned());
        secrets::tag(&self.aws, &Record::name_for(&self.aws.cluster_id), vec![tag]).await?;
        self.cache().notes.insert(subject.to_owned(), note.to_owned());
        Ok(())
    }

    fn cache(&self) -> MutexGuard<'_, RunCache> {
        self.cache.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn note_tag(subject: &str) -> String {
    format!("{NOTE_PREFIX}{subject}")
}

/// Reclassifies a fault from a preparatory call: the real write was not sent, so a retry is safe.
pub(super) fn before_write(fault: Fault) -> Fault {
    match fault.class {
        FaultClass::Uncertain => fault.reclassified(super::fault::PROPAGATION_DELAY),
        _ => fault,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_cluster_that_never_ran_counts_as_a_failed_install() {
        let claimed = json!({ Claim::property("node_pools", "batch"): "nodes.batch" });
        let unclaimed =
            json!({ OWNER_PROPERTY: "rosa/us-east-1/core", "keelup_certificates": "0a" });
        for (state, nodes, properties, has_failed) in [
            ("error", 0, &unclaimed, true),
            ("error", 2, &unclaimed, false),
            ("error", 0, &claimed, false),
            ("ready", 0, &unclaimed, false),
        ] {
            let status = json!({ "provision_error_code": "OCM3999", "current_compute": nodes });
            let cluster = json!({ "state": state, "status": status, "properties": properties });
            assert_eq!(has_failed_to_install(&cluster), has_failed, "{cluster}");
            assert_eq!(is_installed(&cluster), !has_failed, "{cluster}");
        }
    }
}
