//! Managed identities, and the credentials by which service accounts act as them.

use super::{Api, Listed, Ownership};
use crate::engine::RiskKind::Interrupts;
use crate::engine::{Address, Field};
use crate::providers::risks::WORKLOADS;

const VERSION: &str = "2024-11-30";
/// An identity takes one write to its credentials at a time.
const CREDENTIALS: Option<&str> = Some("federated credentials");

resource_type!(
    Identity,
    "managed identity",
    "Microsoft.ManagedIdentity/userAssignedIdentities",
    {},
    Api {
        outputs: &[("principal", "/properties/principalId"), ("client", "/properties/clientId")],
        state: None,
        ..Api::at(VERSION)
    }
);

resource_type!(FederatedCredential, "federated credential", "Microsoft.ManagedIdentity/userAssignedIdentities/federatedIdentityCredentials", {
    exclusive: CREDENTIALS,
}, fields [
    Field::harmless("properties.audiences"),
    Field::derived("properties.issuer"),
    Field::derived("properties.subject"),
], Api {
    listed: Listed::UnderOwn(&Identity::API, "federatedIdentityCredentials"),
    ownership: Ownership::Name("dns.trust"),
    state: None,
    ..Api::at(VERSION)
});

resource_type!(WorkloadCredential, "workload credential", "Microsoft.ManagedIdentity/userAssignedIdentities/federatedIdentityCredentials", {
    exclusive: CREDENTIALS,
}, fields [
    Field::harmless("properties.audiences"),
    Field::derived("properties.issuer"),
    Field::risky("properties.subject", Interrupts, "the pods of the previous service account lose their access to the cloud"),
], Api {
    listed: Listed::UnderOwn(&Identity::API, "federatedIdentityCredentials"),
    ownership: Ownership::Named(workload_credential_address),
    state: None,
    ..Api::at(VERSION)
});

impl WorkloadCredential {
    /// `group` is the workload's address prefix, which the name has to give back.
    pub fn name(group: &str) -> String {
        format!("keelup-{}", group.replace('.', "_"))
    }

    pub fn address(group: &str) -> String {
        format!("{group}.identity.trust")
    }
}

fn workload_credential_address(name: &str) -> Option<Address> {
    let group = name.strip_prefix("keelup-")?.replace('_', ".");
    let is_workloads = group.starts_with(&format!("{WORKLOADS}."));
    is_workloads.then(|| Address::new(WorkloadCredential::address(&group)))
}
