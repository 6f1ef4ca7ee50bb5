//! Gives an add-on a managed identity, federated with its service account.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::json;

use super::Builder;
use crate::addons::{
    CloudAccess, CloudAccount, CloudZone, Grant, IdentityRequest, Platform, WORKLOAD_IDENTITY_LABEL,
};
use crate::engine::{AnyHandle, Handle};
use crate::providers::azure::types::{FederatedCredential, Identity};
use crate::providers::azure::{Arm, RECORD_OWNER_TAG, Role};
use crate::targets::addresses;

type IdentityHandle = Handle<Arm<Identity>>;

pub(super) struct AksPlatform<'a, 'b> {
    builder: &'b mut Builder<'a>,
    zones: Vec<CloudZone<'a>>,
    /// The URL of the cluster's token issuer.
    issuer: String,
    /// By the request's group. The controllers for public and for private zones share one.
    identities: BTreeMap<&'static str, IdentityHandle>,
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
                let ending = if is_private { "-private" } else { "" };
                (
                    self.write_records(&identity, zones, is_private),
                    format!("{}{ending}", request.name),
                )
            }
            CloudAccess::SolveDns01 { zones } => {
                (self.assign_on_zones(&identity, request.group, zones), request.name.to_owned())
            }
        };
        after.push(self.federate(&identity, &credential, request));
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

    fn identity(
        &mut self,
        IdentityRequest { group, name, .. }: &IdentityRequest<'_>,
    ) -> IdentityHandle {
        let builder = &mut *self.builder;
        let add = || {
            // It is deleted after the DNS records, so a destroy can read their owner id from it.
            let tags = (*group == addresses::DNS)
                .then(|| json!({ RECORD_OWNER_TAG: builder.record_owner() }));
            let id = builder.names.own::<Identity>(name);
            builder
                .add::<Identity>(&format!("{group}.identity"), id, json!({ "tags": tags }))
                .handle()
        };
        self.identities.entry(group).or_insert_with(add).clone()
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

    /// Lets the service account act as `identity`.
    fn federate(
        &mut self,
        identity: &IdentityHandle,
        key: &str,
        request: &IdentityRequest<'_>,
    ) -> AnyHandle {
        let trust = json!({ "issuer": self.issuer, "subject": request.account.subject(), "audiences": ["api://AzureADTokenExchange"] });
        let names = &self.builder.names;
        let id =
            names.marked(&names.own::<Identity>(request.name), "federatedIdentityCredentials", key);
        // A credential has no tags. Its address, always under `dns.trust`, is read from its name.
        let credential =
            self.builder.add_plain::<FederatedCredential>(&format!("dns.trust.{key}"), id, trust);
        credential.inside(identity).handle().any()
    }
}
