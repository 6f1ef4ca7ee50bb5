//! The preview: what would be done, in a form that front ends can show without knowing any cloud.

use super::{
    Address, AnswerChange, Fault, FieldChange, FieldChanges, Holder, Kind, KindId, KindInfo,
    LastRun, Risk, Syntax, with_names,
};
use std::fmt;

use serde::Serialize;
use serde_json::Value;

/// The preview of an apply or a destroy.
#[derive(Debug, Clone)]
pub struct Plan {
    pub purpose: Purpose,
    pub place: ClusterLocation,
    /// Every resource, changed or not.
    pub entries: Vec<Entry>,
    pub findings: Vec<Finding>,
    /// None if the run uses no record.
    pub record: Option<RecordPlan>,
}

/// The record is no resource of the blueprint, so its absence is never drift.
#[derive(Debug, Clone, Serialize)]
pub struct RecordPlan {
    pub action: Action,
    pub store: String,
    pub last_run: Option<LastRun>,
    /// The run that has the lock now.
    pub lock: Option<Holder>,
    /// Since the last run, with the missing keys first.
    pub answer_changes: Vec<AnswerChange>,
    /// The answers turn the record off, and it stays until it is pruned.
    #[serde(skip)]
    pub is_held: bool,
}

impl RecordPlan {
    /// What a consent to prune the record names, with its store as the id.
    pub const KIND: KindId = KindId::new("record");
}

/// Whether a run applies or destroys.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Purpose {
    Apply,
    Destroy,
}

impl Purpose {
    pub fn command(self) -> &'static str {
        match self {
            Self::Apply => "apply",
            Self::Destroy => "destroy",
        }
    }
}

/// Which cluster is meant, and where.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct ClusterLocation {
    pub cluster: String,
    pub target: &'static str,
    pub region: String,
    /// None for an offline plan, which uses placeholders.
    pub account: Option<String>,
    pub caller: Option<String>,
}

impl ClusterLocation {
    /// As far as the answers alone tell.
    pub fn offline(cluster: &str, target: &'static str, region: &str) -> Self {
        let (cluster, region) = (cluster.to_owned(), region.to_owned());
        Self { cluster, target, region, account: None, caller: None }
    }

    /// The name that tells namesakes apart, as `--cluster` takes it.
    pub fn full_name(&self) -> String {
        format!("{}/{}/{}", self.target, self.region, self.cluster)
    }
}

/// One resource in a [`Plan`], with its action and risks.
#[derive(Debug, Clone, Serialize)]
pub struct Entry {
    pub address: Address,
    pub action: Action,
    pub kind: KindId,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    #[serde(skip_serializing_if = "FieldChanges::is_empty")]
    pub fields: FieldChanges,
    pub risks: Vec<Risk>,
    /// The consent flags that an interactive user can do without by accepting the risks.
    #[serde(skip)]
    pub to_accept: Vec<String>,
    /// The consents that it waits for in its own right, and not for another resource's sake.
    #[serde(skip)]
    pub holds: Vec<Hold>,
    /// Set for a node pool whose risks say that it cannot be drained from this machine.
    #[serde(skip)]
    pub may_skip_drain: bool,
    /// The deletion that this update only prepares for, and so is held back with.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub serves: Option<Address>,
    /// The flags without which the action is not carried out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub requires: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    /// The resource could not be read. Its action only decides which permissions a run requires.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub unread: bool,
    /// It is a secret that the caller may not read, or has a value that follows from one.
    #[serde(skip)]
    pub withheld: bool,
    /// See [`KindInfo::is_prerequisite`].
    #[serde(skip)]
    pub is_prerequisite: bool,
    /// All its settings, with values that are not known yet shown by name.
    pub document: Value,
    #[serde(skip)]
    pub syntax: Syntax,
}

/// A consent without which a resource is not deleted or replaced.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Hold {
    Prune,
    Replace,
    /// With what would be lost.
    Data(String),
}

impl Hold {
    pub fn flag(&self) -> &'static str {
        match self {
            Self::Prune => "--prune",
            Self::Replace => "--replace",
            Self::Data(_) => "--delete-data",
        }
    }
}

/// What a run does to one resource.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Create,
    Update,
    Replace,
    Delete,
    /// As it should be, but not ready yet.
    Wait,
    /// Stays although it is not wanted: it holds data, or something else needs it.
    Keep,
    Unchanged,
}

impl Action {
    pub fn is_change(self) -> bool {
        matches!(self, Self::Create | Self::Update | Self::Replace | Self::Delete)
    }
}

impl fmt::Display for Action {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Create => "create",
            Self::Update => "update",
            Self::Replace => "replace",
            Self::Delete => "delete",
            Self::Wait => "wait",
            Self::Keep => "keep",
            Self::Unchanged => "unchanged",
        })
    }
}

impl Entry {
    pub(super) fn new(address: Address, kind: &KindInfo, action: Action, document: &Value) -> Self {
        Self {
            address,
            action,
            kind: kind.id,
            id: None,
            fields: FieldChanges::default(),
            risks: Vec::new(),
            to_accept: Vec::new(),
            holds: Vec::new(),
            may_skip_drain: false,
            serves: None,
            requires: None,
            note: None,
            unread: false,
            withheld: false,
            is_prerequisite: kind.is_prerequisite,
            document: with_names(document),
            syntax: kind.syntax,
        }
    }

    pub(super) fn show_changes(&mut self, changes: &FieldChanges) {
        let readable = |change: &FieldChange| FieldChange {
            field: with_names(&change.field.as_str().into())
                .as_str()
                .unwrap_or_default()
                .to_owned(),
            new: with_names(&change.new),
            ..change.clone()
        };
        self.fields = FieldChanges(changes.0.iter().map(readable).collect());
    }

    pub fn is<K: Kind>(&self) -> bool {
        self.kind == K::INFO.id
    }

    /// Whether a run would have a step for this.
    pub fn is_work(&self) -> bool {
        self.requires.is_none() && (self.action.is_change() || self.action == Action::Wait)
    }
}

/// A preflight error or warning, with its fix.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Finding {
    pub severity: Severity,
    #[serde(flatten)]
    pub cause: Cause,
    pub message: String,
    pub fix: String,
    #[serde(skip)]
    lack: Option<Lack>,
}

/// What this caller lacks, and another who applies the same plan may have.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Lack {
    /// A permission, or the value of a secret.
    Something,
    WriteAccess,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    /// Stops the run before its first write.
    Error,
    Warning,
}

/// What a [`Finding`] is about.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(tag = "cause", rename_all = "snake_case")]
pub enum Cause {
    /// The answer at this dotted path. The message reads on from the key.
    Answer { key: String },
    /// A flag is missing or wrong.
    Usage,
    /// The state of the account, or of access to it.
    Account,
}

impl Finding {
    pub fn error(message: impl Into<String>, fix: impl Into<String>) -> Self {
        let (message, fix) = (message.into(), fix.into());
        Self { severity: Severity::Error, cause: Cause::Account, message, fix, lack: None }
    }

    pub fn warning(message: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, ..Self::error(message, fix) }
    }

    /// A check that could not run, which is no reason to stop.
    pub fn unchecked(what: &str, fault: &Fault) -> Self {
        let message = format!("could not check {what}: {fault}");
        Self::warning(message, "check it yourself, or continue without this check")
    }

    pub fn about(self, key: impl Into<String>) -> Self {
        Self { cause: Cause::Answer { key: key.into() }, ..self }
    }

    pub fn about_usage(self) -> Self {
        Self { cause: Cause::Usage, ..self }
    }

    /// The caller lacks a permission or a secret that only applying needs.
    pub fn about_caller(self) -> Self {
        Self { lack: Some(Lack::Something), ..self }
    }

    /// The caller may write nothing, so someone else will apply the plan.
    pub fn about_read_only_caller(self) -> Self {
        Self { lack: Some(Lack::WriteAccess), ..self }
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}

impl Plan {
    pub fn is_verified(&self) -> bool {
        self.place.account.is_some()
    }

    pub fn is_blocked(&self) -> bool {
        self.findings.iter().any(Finding::is_error)
    }

    pub fn has_read_only_caller(&self) -> bool {
        self.findings.iter().any(|finding| finding.lack == Some(Lack::WriteAccess))
    }

    /// For a plan that its caller will not apply: what only that caller lacks becomes a warning.
    pub fn excuse_caller(&mut self) {
        for finding in self.findings.iter_mut().filter(|finding| finding.lack.is_some()) {
            finding.severity = Severity::Warning;
        }
    }

    pub fn has_work(&self) -> bool {
        self.entries.iter().any(Entry::is_work)
            || self.record.as_ref().is_some_and(|record| record.action.is_change())
    }

    /// Whether this is a destroy of a cluster of which nothing exists.
    pub fn found_nothing(&self) -> bool {
        self.purpose == Purpose::Destroy
            && self.entries.is_empty()
            && self.record.is_none()
            && !self.is_blocked()
    }

    /// Errors stay before warnings.
    pub fn add_findings(&mut self, findings: impl IntoIterator<Item = Finding>) {
        self.findings.extend(findings);
        self.findings.sort_by_key(|finding| !finding.is_error());
    }

    pub fn changes(&self) -> impl Iterator<Item = &Entry> {
        self.entries.iter().filter(|entry| entry.action.is_change() && !entry.unread)
    }

    /// What could not be read.
    pub fn unknown(&self) -> impl Iterator<Item = &Entry> {
        self.entries.iter().filter(|entry| entry.unread)
    }

    /// The flags that a non-interactive run would require. If there are any, a front end must have
    /// the user accept the risks before it starts the run.
    pub fn to_accept(&self) -> indexmap::IndexSet<&str> {
        let work = self.entries.iter().filter(|entry| entry.is_work());
        work.flat_map(|entry| &entry.to_accept).map(String::as_str).collect()
    }

    /// The entries by address group, in order of first appearance.
    pub fn groups(&self) -> indexmap::IndexMap<&str, Vec<&Entry>> {
        let mut groups = indexmap::IndexMap::<_, Vec<_>>::new();
        for entry in &self.entries {
            groups.entry(entry.address.group()).or_default().push(entry);
        }
        groups
    }
}
