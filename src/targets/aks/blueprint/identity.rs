//! Gives an add-on or a workload a managed identity, federated with its service account.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::Builder;
use crate::addons::{
    CloudAccess, CloudAccount, CloudZone, Grant, IdentityRequest, Platform, WORKLOAD_IDENTITY_LABEL,
};
use crate::answers::Workload;
use crate::engine::{AnyHandle, Handle};
use crate::providers::azure::types::{FederatedCredential, Identity, WorkloadCredential};
use crate::providers::azure::{
    Arm, RECORD_OWNER_TAG, Role, RoleAssignment, WorkloadRole, is_under,
};
use crate::targets::addresses;
use crate::targets::aks::workload_roles::assignments;

const CREDENTIALS: &str = "federatedIdentityCredentials";

type IdentityHandle = Handle<Arm<Identity>>;

pub(super) struct AksPlatform<'a, 'b> {
    builder: &'b mut Builder<'a>,
    zones: Vec<CloudZone<'a>>,
    /// The URL of the cluster's token issuer.
    issuer: String,
    /// By the request's group. The controllers for public and for private zones share one.
    identities: BTreeMap<String, IdentityHandle>,
    /// The resource groups on which external-dns already has the Reader role.
    readable: BTreeSet<String>,
}

impl<'a> Platform<'a> for AksPlatform<'a, '_> {
    fn account(&self) -> CloudAccount {
        let Builder { aks, facts, .. } = &*self.builder;
        CloudAccount::Azure {
            cloud: aks.cloud,
            tenant: facts.tenant.clone(),
            subscription: facts.subscription.clone(),
        }
    }

    fn zones(&self) -> &[CloudZone<'a>] {
        &self.zones
    }

    fn grant(&mut self, request: &IdentityRequest<'_>) -> Grant {
        let identity = self.identity(request);
        let (mut after, credential) = match request.access {
            CloudAccess::WriteRecords { zones, .. } => {
                let is_private = zones.iter().any(|it| it.zone.private);
                let key = format!("{}{}", request.name, if is_private { "-private" } else { "" });
                (
                    self.write_records(&identity, zones, is_private),
                    self.federate(&identity, &key, request),
                )
            }
            CloudAccess::SolveDns01 { zones } => (
                self.assign_on_zones(&identity, request.group, zones),
                self.federate(&identity, request.name, request),
            ),
            CloudAccess::OfWorkload(workload) => (
                self.assign_given(&identity, request.group, workload),
                self.federate_workload(&identity, request),
            ),
        };
        after.push(credential);
        let client = identity.output("client");
        Grant {
            account_annotations: [("azure.workload.identity/client-id".to_owned(), client.clone())]
                .into(),
            pod_labels: [(WORKLOAD_IDENTITY_LABEL.to_owned(), "true".to_owned())].into(),
            description: Some(format!("workload-identity {client}")),
            principal: client,
            after,
            ..Grant::default()
        }
    }
}

impl<'a, 'b> AksPlatform<'a, 'b> {
    pub fn new(builder: &'b mut Builder<'a>, zones: Vec<CloudZone<'a>>, issuer: String) -> Self {
        Self { builder, zones, issuer, identities: BTreeMap::new(), readable: BTreeSet::new() }
    }

    fn identity(&mut self, request: &IdentityRequest<'_>) -> IdentityHandle {
        if let Some(identity) = self.identities.get(request.group) {
            return identity.clone();
        }
        let tags = match request.access {
            CloudAccess::OfWorkload(workload) => self.notes_of_scopes(workload),
            // It is deleted after the DNS records, so a destroy can read their owner id from it.
            _ if request.group == addresses::DNS => {
                json!({ RECORD_OWNER_TAG: self.builder.record_owner() })
            }
            _ => Value::Null,
        };
        let (address, id) = (format!("{}.identity", request.group), self.identity_id(request));
        let identity = self.builder.add::<Identity>(&address, id, json!({ "tags": tags })).handle();
        self.identities.insert(request.group.to_owned(), identity.clone());
        identity
    }

    fn identity_id(&self, request: &IdentityRequest<'_>) -> String {
        self.builder.names.own::<Identity>(request.name)
    }

    /// The tags by which a workload's roles in other subscriptions are found again.
    fn notes_of_scopes(&self, workload: &Workload) -> Value {
        let Builder { names, facts, .. } = &*self.builder;
        let subscription = format!("/subscriptions/{}", facts.subscription);
        let foreign = workload.roles.values().flatten().filter(|it| !is_under(it, &subscription));
        foreign.map(|scope| WorkloadRole::note_of(&names.cluster_id, scope)).collect()
    }

    fn assign_given(
        &mut self,
        identity: &IdentityHandle,
        group: &str,
        workload: &Workload,
    ) -> Vec<AnyHandle> {
        let (builder, mut handles, mut seen) = (&mut *self.builder, Vec::new(), Vec::new());
        for given in assignments(workload) {
            let found = builder.facts.workload_roles.get(&given).cloned();
            let (name, scope) = given;
            let role = found.unwrap_or_else(|| Role::Other(format!("<role {name}>")));
            let address = builder.names.workload_role(group, &name, &scope);
            // Azure has one assignment for a role and a scope, however often the answers name it.
            let grant = (role.clone(), scope.to_lowercase());
            if seen.contains(&grant) || handles.iter().any(|it: &AnyHandle| it.is_at(&address)) {
                continue;
            }
            seen.push(grant);
            let holders = builder.placed.iter().filter(|it| is_under(&scope, &it.0));
            let holders = Vec::from_iter(holders.map(|it| it.1.clone()));
            let assignment = RoleAssignment {
                scope,
                role,
                principal: identity.output("principal"),
                principal_type: "ServicePrincipal".to_owned(),
                address: address.clone(),
            };
            let node = builder.blueprint.add(address, WorkloadRole(assignment));
            handles.push(node.inside(identity).after(&holders).handle().any());
        }
        handles
    }

    fn write_records(
        &mut self,
        identity: &IdentityHandle,
        zones: &[CloudZone<'_>],
        is_private: bool,
    ) -> Vec<AnyHandle> {
        let mut assignments = self.assign_on_zones(identity, addresses::DNS, zones);
        // external-dns finds its zones by listing their resource group.
        let scope = zones.first().map(|it| self.builder.names.zone_group(it.zone));
        if let Some(scope) = scope.filter(|it| self.readable.insert(it.clone())) {
            let group = if is_private { addresses::PRIVATE_DNS } else { addresses::DNS };
            assignments.push(self.assign(
                identity,
                &format!("{group}.reader"),
                Role::Reader,
                &scope,
            ));
        }
        assignments
    }

    fn assign_on_zones(
        &mut self,
        identity: &IdentityHandle,
        group: &str,
        zones: &[CloudZone<'_>],
    ) -> Vec<AnyHandle> {
        let assign = |CloudZone { key, zone, id, .. }: &CloudZone<'_>| {
            let role = if zone.private {
                Role::PrivateDnsZoneContributor
            } else {
                Role::DnsZoneContributor
            };
            self.assign(identity, &format!("{group}.zones.{key}.role"), role, id)
        };
        zones.iter().map(assign).collect()
    }

    fn assign(
        &mut self,
        identity: &IdentityHandle,
        address: &str,
        role: Role,
        scope: &str,
    ) -> AnyHandle {
        let own_group = self.builder.group.clone();
        let assignment = self.builder.grant(address, &identity.output("principal"), role, scope);
        assignment.inside(identity).after(&own_group).handle().any()
    }

    /// Lets an add-on's service account act as `identity`.
    fn federate(
        &mut self,
        identity: &IdentityHandle,
        key: &str,
        request: &IdentityRequest<'_>,
    ) -> AnyHandle {
        let id = self.builder.names.marked(&self.identity_id(request), CREDENTIALS, key);
        // A credential has no tags. Its address, always under `dns.trust`, is read from its name.
        let (address, trust) = (format!("dns.trust.{key}"), self.trust(request));
        let credential = self.builder.add_plain::<FederatedCredential>(&address, id, trust);
        credential.inside(identity).handle().any()
    }

    fn federate_workload(
        &mut self,
        identity: &IdentityHandle,
        request: &IdentityRequest<'_>,
    ) -> AnyHandle {
        let name = WorkloadCredential::name(request.group);
        let id = format!("{}/{CREDENTIALS}/{name}", self.identity_id(request));
        let (address, trust) = (WorkloadCredential::address(request.group), self.trust(request));
        let credential = self.builder.add_plain::<WorkloadCredential>(&address, id, trust);
        credential.inside(identity).handle().any()
    }

    fn trust(&self, request: &IdentityRequest<'_>) -> Value {
        json!({
            "issuer": self.issuer,
            "subject": request.account.subject(),
            "audiences": ["api://AzureADTokenExchange"],
        })
    }
}
