//! Facts read from the AWS account.

mod dns;
mod endpoints;
mod network;

use crate::engine::{Fault, Finding};
pub use dns::{hosted_zones, placeholder_zones};
pub use endpoints::{Endpoints, service_name};
pub use network::{ZoneWishes, existing_subnets, subnet_ids, zones};

/// One fact, unless its look-up failed, and the findings about it.
pub struct Found<T> {
    pub fact: Option<T>,
    pub findings: Vec<Finding>,
}

impl<T> Found<T> {
    pub fn new(fact: T, findings: Vec<Finding>) -> Self {
        Self { fact: Some(fact), findings }
    }

    pub fn missing(what: &str, fault: &Fault) -> Self {
        let fix = fault.remedy();
        Self {
            fact: None,
            findings: vec![Finding::error(format!("could not look up {what}: {fault}"), fix)],
        }
    }

    pub fn settle(self, fact: &mut T, findings: &mut Vec<Finding>) {
        findings.extend(self.findings);
        if let Some(found) = self.fact {
            *fact = found;
        }
    }

    /// For facts that are found one by one, so that the others keep their placeholders.
    pub fn add_to(self, facts: &mut impl Extend<T::Item>, findings: &mut Vec<Finding>)
    where
        T: IntoIterator,
    {
        findings.extend(self.findings);
        facts.extend(self.fact.into_iter().flatten());
    }
}
