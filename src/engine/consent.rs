//! The risks that the user has accepted, and the flags that would accept more.

use indexmap::IndexSet;

use super::{Action, Address, Entry, Finding, KindId, Risk, RiskKind};

/// The consent flags of a run: `--prune`, `--replace`, `--allow` and `--delete-data`.
#[derive(Debug, Clone, Default)]
pub struct Consent {
    pub prune: Selection,
    pub replace: Vec<Address>,
    pub allow: Vec<Address>,
    pub delete_data: Selection,
    /// A person will be shown the risks before the run, and can accept them without a flag.
    pub is_interactive: bool,
}

/// The resources that a consent is for. A flag gives it for all, and the wizard for one at a time.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Selection {
    All,
    /// By kind and id, since a cluster's volumes share one address.
    Only(Vec<(KindId, String)>),
}

impl Default for Selection {
    fn default() -> Self {
        Self::Only(Vec::new())
    }
}

impl Selection {
    pub fn all_if(is_flag_given: bool) -> Self {
        if is_flag_given { Self::All } else { Self::default() }
    }

    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub fn covers(&self, kind: KindId, id: &str) -> bool {
        match self {
            Self::All => true,
            Self::Only(all) => all.iter().any(|it| it.0 == kind && it.1 == id),
        }
    }

    pub(super) fn covers_entry(&self, entry: &Entry) -> bool {
        self.covers(entry.kind, entry.id.as_deref().unwrap_or_default())
    }

    pub(super) fn add(&mut self, kind: KindId, id: &str) {
        if let Self::Only(all) = self {
            all.push((kind, id.to_owned()));
        }
    }
}

impl Consent {
    /// The flags that `entry`'s risks need and do not have.
    fn missing(&self, entry: &Entry) -> IndexSet<String> {
        let address = &entry.address;
        // A replacement without `--replace` has its own error.
        let is_replaced = self.replace.contains(address) || entry.action == Action::Replace;
        let flag = |risk: &Risk| match risk.kind {
            RiskKind::Interrupts if is_replaced => None,
            RiskKind::Exposes | RiskKind::Interrupts if self.allow.contains(address) => None,
            RiskKind::Exposes | RiskKind::Interrupts => {
                Some(format!("--allow {}", quoted(address)))
            }
            RiskKind::LosesData => {
                (!self.delete_data.covers_entry(entry)).then(|| "--delete-data".to_owned())
            }
            RiskKind::Rolls | RiskKind::Rotates => None,
        };
        entry.risks.iter().filter_map(flag).collect()
    }

    /// Records in `entry` the consent that its risks still require. True if a flag is missing.
    pub(super) fn withholds(&self, entry: &mut Entry) -> bool {
        let missing = self.missing(entry);
        if missing.is_empty() {
            return false;
        }
        if self.is_interactive && entry.requires.is_none() {
            entry.to_accept = missing.into_iter().collect();
            return false;
        }
        let flags: Vec<String> = entry.requires.take().into_iter().chain(missing).collect();
        entry.requires = Some(flags.join(" "));
        true
    }

    /// Stops the run if any of these updates, creations or replacements lacks its consent.
    pub(super) fn refusal<'e>(
        &self,
        entries: impl Iterator<Item = &'e mut Entry>,
    ) -> Option<Finding> {
        let (mut addresses, mut flags) = (Vec::new(), IndexSet::new());
        for entry in entries {
            let missing = self.missing(entry);
            if self.withholds(entry) {
                addresses.push(entry.address.as_str());
                flags.extend(missing);
            }
        }
        (!addresses.is_empty()).then(|| {
            let message =
                format!("the risks of changing {} need your consent", addresses.join(", "));
            let fix = format!(
                "if an answer or a --set was left out by mistake, restore it; to accept the risks, add {}",
                Vec::from_iter(flags).join(" ")
            );
            Finding::error(message, fix).about_usage()
        })
    }
}

/// The address as it has to be typed in a shell.
pub(super) fn quoted(address: &Address) -> String {
    shlex::try_quote(address.as_str()).map_or_else(|_| address.to_string(), Into::into)
}
