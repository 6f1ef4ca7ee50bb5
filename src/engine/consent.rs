//! The risks that the user has accepted, and the flags that would accept more.

use indexmap::IndexSet;

use super::{Action, Address, Entry, Finding, Risk, RiskKind};

/// The consent flags of a run: `--prune`, `--replace`, `--allow` and `--delete-data`.
#[derive(Debug, Clone, Default)]
pub struct Consent {
    pub prune: bool,
    pub replace: Vec<Address>,
    pub allow: Vec<Address>,
    pub delete_data: bool,
    /// A person will be shown the risks before the run, and can accept them without a flag.
    pub is_interactive: bool,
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
            RiskKind::LosesData => (!self.delete_data).then(|| "--delete-data".to_owned()),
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
