//! The version and the identities of each managed add-on.

use std::collections::{BTreeMap, BTreeSet};

use futures::future::join_all;
use indexmap::{IndexMap, IndexSet};

use super::baseline::{Baseline, EBS_DRIVER};
use super::{Found, VERSION_KEY};
use crate::answers::Eks;
use crate::engine::{Fault, Finding, Inventory};
use crate::providers::aws::Partition;
use crate::providers::aws::eks::addon_requirements::Requirements;
use crate::providers::aws::eks::{Addon, versions};
use crate::providers::aws::iam::Role;
use crate::targets::Upgrade;
use crate::targets::eks::{EksTarget, addresses};

/// On an add-on: the Kubernetes version that the add-on's version was chosen for. It reveals an
/// upgrade that stopped after the control plane.
pub const CHOSEN_FOR_TAG: &str = "keelup:kubernetes-version";
pub const IDENTITY_AGENT: &str = "eks-pod-identity-agent";
/// Every cluster has these. The nodes' role has what they need, so they get none of their own.
pub const CORE_ADDONS: [&str; 4] = ["vpc-cni", "kube-proxy", IDENTITY_AGENT, "coredns"];
const EBS_ACCOUNT: &str = "ebs-csi-controller-sa";

/// The policies of each service account that gets a role.
type Identities = BTreeMap<String, BTreeSet<String>>;

pub struct ChosenAddon {
    pub version: String,
    pub identities: Identities,
}

/// By name, in the order of installation.
pub type ChosenAddons = IndexMap<String, ChosenAddon>;

pub fn addon_key(name: &str, option: &str) -> String {
    format!("target.eks.addons.{name}.{option}").trim_end_matches('.').to_owned()
}

pub fn placeholders(eks: &Eks, baseline: &Baseline, partition: Partition) -> ChosenAddons {
    let implied = [("metrics-server", eks.metrics_server), (EBS_DRIVER, baseline.ebs_driver)];
    let implied = implied.into_iter().filter(|it| it.1).map(|it| it.0);
    let names: IndexSet<&str> = CORE_ADDONS
        .into_iter()
        .chain(implied)
        .chain(eks.addons.keys().map(String::as_str))
        .collect();
    let addon = |name: &str| {
        let asked = eks.addons.get(name).cloned().unwrap_or_default();
        let mut policies = BTreeSet::from_iter(asked.policies);
        let is_storage = name == EBS_DRIVER && baseline.ebs_driver;
        if is_storage && policies.is_empty() {
            // Unlike the policy that it succeeds, it reaches only volumes that the driver created.
            policies.insert(partition.managed_policy("AmazonEBSCSIDriverPolicyV2"));
        }
        let account = if is_storage { EBS_ACCOUNT } else { "<its service account>" };
        let identities =
            (!policies.is_empty()).then(|| (account.to_owned(), policies)).into_iter().collect();
        let version = asked.version.unwrap_or_else(|| "<default for the version>".to_owned());
        (name.to_owned(), ChosenAddon { version, identities })
    };
    names.into_iter().map(addon).collect()
}

/// Fills in the placeholders of `addons`.
pub async fn discover(
    target: &EksTarget,
    inventory: &Inventory,
    (kubernetes, upgrade): (&str, Upgrade),
    addons: ChosenAddons,
) -> Found<ChosenAddons> {
    let installed = inventory.all::<Addon>();
    let mut lookups = Vec::new();
    for (name, assumed) in addons {
        let current = installed.iter().find(|it| it.id == name).map(|it| &it.spec);
        lookups.push(async move {
            let lookup = Lookup { target, inventory, name: &name, current };
            let chosen = async {
                let version = lookup.version(kubernetes, upgrade).await?;
                Ok(ChosenAddon {
                    identities: lookup.identities(&version, assumed.identities.clone()).await?,
                    version,
                })
            };
            let chosen: Result<_, Finding> = chosen.await;
            match chosen {
                Ok(chosen) => ((name, chosen), None),
                Err(finding) => ((name, assumed), Some(finding)),
            }
        });
    }
    let (chosen, findings): (ChosenAddons, Vec<_>) = join_all(lookups).await.into_iter().unzip();
    Found::new(chosen, findings.into_iter().flatten().collect())
}

struct Lookup<'a> {
    target: &'a EksTarget,
    inventory: &'a Inventory,
    name: &'a str,
    current: Option<&'a Addon>,
}

impl Lookup<'_> {
    async fn version(&self, kubernetes: &str, upgrade: Upgrade) -> Result<String, Finding> {
        let Self { target, name, current, .. } = *self;
        let asked = target.eks.addons.get(name);
        let pinned = asked.and_then(|it| it.version.as_deref());
        // `v1.2.3` stands for each of its builds.
        let fits = |version: &str| {
            pinned.is_none_or(|it| {
                version
                    .strip_prefix(it)
                    .is_some_and(|rest| rest.is_empty() || rest.starts_with('-'))
            })
        };
        let kept = current.filter(|it| fits(&it.version));
        if let Some(addon) =
            kept.filter(|it| !upgrade.addons && it.tags.get(CHOSEN_FOR_TAG) == Some(kubernetes))
        {
            return Ok(addon.version.clone());
        }
        let offered =
            versions::addon(&target.aws, name, kubernetes).await.map_err(|it| self.unread(&it))?;
        let chosen = match pinned {
            Some(_) => offered.newest(fits),
            None => offered.choose(current.map(|it| &it.version)),
        };
        chosen.cloned().ok_or_else(|| match (pinned, offered.choose(None)) {
            (Some(pinned), Some(usual)) => Finding::error(
                format!("is {pinned}, which EKS does not offer for Kubernetes {kubernetes}"),
                format!("use another, such as the default, {usual}"),
            )
            .about(addon_key(name, "version")),
            _ if asked.is_some() => Finding::error(
                format!("is not an add-on that EKS offers for Kubernetes {kubernetes}"),
                "check the name; `aws eks describe-addon-versions` lists them",
            )
            .about(addon_key(name, "")),
            _ => Finding::error(
                format!("is {kubernetes}, for which EKS has no {name} add-on"),
                "use another version",
            )
            .about(VERSION_KEY),
        })
    }

    /// `given` has the policies from the answers, if there are any.
    async fn identities(&self, version: &str, given: Identities) -> Result<Identities, Finding> {
        let Self { target, name, current, .. } = *self;
        if given.contains_key(EBS_ACCOUNT) {
            return Ok(given);
        }
        let given = given.into_values().next();
        let is_listed = target.eks.addons.contains_key(name) && !CORE_ADDONS.contains(&name);
        // An add-on keeps the roles that it has, whatever EKS recommends by now.
        let kept = self.own_identities().filter(|_| current.is_some() || !is_listed);
        let mut identities = match kept {
            Some(kept) if given.is_none() || !kept.is_empty() => kept,
            _ => {
                Requirements::of(&target.aws, name, version)
                    .await
                    .map_err(|it| self.unread(&it))?
                    .policies
            }
        };
        if let Some(given) = given {
            if identities.is_empty() {
                let finding =
                    Finding::error(format!("is set, but {name} takes no IAM role"), "remove it");
                return Err(finding.about(addon_key(name, "policies")));
            }
            identities.values_mut().for_each(|policies| policies.clone_from(&given));
        }
        Ok(identities)
    }

    /// None if the add-on uses a role of keelup's that no longer exists.
    fn own_identities(&self) -> Option<Identities> {
        let prefix = format!("/{}", self.target.aws.cluster_id.role_prefix());
        let own = self
            .current
            .iter()
            .flat_map(|it| &it.identities)
            .filter(|(_, arn)| arn.contains(&prefix));
        own.map(|(account, _)| {
            let role = self.inventory.at::<Role>(&addresses::addon_role(self.name, account))?;
            Some((account.clone(), role.spec.managed_policies))
        })
        .collect()
    }

    fn unread(&self, fault: &Fault) -> Finding {
        Finding::error(
            format!("could not look up the add-on {}: {fault}", self.name),
            fault.remedy(),
        )
    }
}
