//! Which step asks which part of the answers.

use crate::answers::KeyPath;

pub struct Step {
    pub name: &'static str,
    pub title: &'static str,
    /// The paths that the step asks, in order, with all that is below them unless a longer path
    /// claims it. `*` stands for any key.
    parts: &'static [&'static str],
}

/// The empty path and `target.*` catch whatever no other step claims.
pub const STEPS: [Step; 8] = [
    Step { name: "Target", title: "Name and target", parts: &["name", "target", ""] },
    Step { name: "Account", title: "Where it runs", parts: &["target.*"] },
    Step {
        name: "Network",
        title: "Network and API access",
        parts: &["target.*.network", "target.*.endpoint", "target.*.domain", "target.*.proxy"],
    },
    Step {
        name: "Nodes",
        title: "Nodes for the workloads",
        parts: &[
            "target.*.workers",
            "target.*.system_pool",
            "target.*.node_pools",
            "target.*.nodes",
            "target.*.kubelet_configs",
            "target.*.autoscaler",
            "target.*.upgrades",
            "target.*.node_repair",
            "target.*.device_plugins",
            "target.*.registries",
            "target.*.image_mirrors",
        ],
    },
    Step { name: "DNS", title: "Host names (optional)", parts: &["dns"] },
    Step { name: "Ingress", title: "Incoming traffic", parts: &["ingress", "tls"] },
    Step {
        name: "Identity",
        title: "Sign-in (optional)",
        parts: &[
            "identity",
            "target.*.admins",
            "target.*.access",
            "target.*.creator_access",
            "target.*.cluster_identity",
            "target.*.cluster_admins",
            "target.*.dedicated_admins",
            "target.*.admin",
            "target.*.external_auth",
            "workload_identities",
        ],
    },
    Step {
        name: "Extras",
        title: "Logs, data and more (optional)",
        parts: &[
            "target.*.registry",
            "target.*.postgres",
            "target.*.netapp",
            "target.*.monitoring",
            "target.*.logging",
            "target.*.log_forwarders",
            "target.*.storage",
            "target.*.addons",
            "target.*.metrics_server",
            "target.*.encryption",
            "target.*.properties",
            "target.*.wait",
            "target.*.build_info",
            "gitops",
            "manifests",
            "images",
            "patches",
            "deletion_protection",
            "record",
        ],
    },
];

/// Where a question is asked: indexes into [`STEPS`], and into that step's parts.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    pub step: usize,
    pub part: usize,
}

impl Position {
    /// Whether the step's title can stand for this part's. The last step has no leading part.
    pub fn opens_step(self) -> bool {
        self.part == 0 && self.step + 1 < STEPS.len()
    }

    pub fn of(path: &KeyPath) -> Self {
        let parts = STEPS.iter().enumerate().flat_map(|(step, Step { parts, .. })| {
            parts.iter().enumerate().map(move |(part, pattern)| (Self { step, part }, pattern))
        });
        parts
            .filter_map(|(position, pattern)| Some((matched_keys(pattern, path)?, position)))
            .max()
            .map_or_else(Self::default, |(_, position)| position)
    }
}

/// How many keys `pattern` has, if `path` starts with it.
fn matched_keys(pattern: &str, path: &KeyPath) -> Option<usize> {
    let mut keys = path.keys().iter();
    pattern.split_terminator('.').try_fold(0, |count, wanted| {
        keys.next().filter(|key| wanted == "*" || wanted == *key).map(|_| count + 1)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_option_that_no_step_names_is_still_asked() {
        let step = |path| STEPS[Position::of(&KeyPath::dotted(path)).step].name;
        assert_eq!(step("target.eks.network.cidr"), "Network");
        assert_eq!(step("target.other.novelty"), "Account");
        assert_eq!(step("novelty"), "Target");
    }
}
