//! One entry in a pick list, such as a region, a version or an instance type.

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Offer {
    /// What goes into the answers.
    pub value: String,
    /// Shown beside the value, to tell entries apart.
    pub detail: String,
    /// Whether the detail is a warning.
    pub is_doubtful: bool,
    /// Set for a DNS zone.
    pub zone: Option<ZoneFacts>,
}

/// What the answers have to say about an existing zone, besides its domain.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ZoneFacts {
    pub is_private: bool,
    /// Only on Azure.
    pub resource_group: Option<String>,
}

impl Offer {
    pub fn new(value: impl Into<String>, detail: impl Into<String>) -> Self {
        Self { value: value.into(), detail: detail.into(), is_doubtful: false, zone: None }
    }

    /// The detail is the non-empty `facts`, joined with commas.
    pub fn with(value: impl Into<String>, facts: &[&str]) -> Self {
        let known: Vec<&str> = facts.iter().copied().filter(|fact| !fact.is_empty()).collect();
        Self::new(value, known.join(", "))
    }

    pub fn machine(name: &str, cpus: f64, memory_gib: f64, is_arm: bool) -> Self {
        let size = format!("{cpus} vCPU, {} GiB", (memory_gib * 10.0).round() / 10.0);
        Self::with(name, &[&size, if is_arm { "ARM" } else { "" }])
    }

    pub fn doubtful_if(self, is_doubtful: bool) -> Self {
        Self { is_doubtful, ..self }
    }
}

/// Sorts instance types by family, and within a family from small to large.
pub(super) fn by_family_and_size(mut machines: Vec<(String, f64, Offer)>) -> Vec<Offer> {
    machines.sort_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
    machines.into_iter().map(|(.., offer)| offer).collect()
}

/// `m6i` of `m6i.large`.
pub(super) fn ec2_family(instance_type: &str) -> String {
    instance_type.split('.').next().unwrap_or_default().to_owned()
}
