//! How the issuer authenticates to each public zone.

use super::CertManager;
use super::issuer::{SOLVER_ACCOUNT, ZoneSolver};
use crate::addons::{
    CloudAccess, CloudAccount, CloudZone, IdentityRequest, Platform, ServiceAccount,
};
use crate::answers::{Answers, AzureSolver, Route53Solver, Solver, WorkloadIdentity, Zone};
use crate::engine::AnyHandle;

/// The issuer's DNS-01 solvers, one for each public zone.
pub struct Solvers<'a> {
    pub(super) zones: Vec<ZoneSolver<'a>>,
    /// What has to be ready before the issuer is created.
    pub(super) after: Vec<AnyHandle>,
}

impl<'a> Solvers<'a> {
    /// With the solver that the answers give, if they give one.
    pub fn given(answers: &'a Answers) -> Self {
        let for_zone = |zone: &'a Zone| {
            Some(ZoneSolver { zone, zone_id: zone.id.clone(), solver: answers.tls.solver.clone()? })
        };
        Self { zones: answers.dns.public_zones().filter_map(for_zone).collect(), after: Vec::new() }
    }

    /// For the zones in the cluster's own account.
    pub fn with_identity(cert_manager: &CertManager, platform: &mut dyn Platform<'a>) -> Self {
        let (installation, cloud) = (cert_manager.installation(), platform.account());
        let mut zones = platform.zones().to_vec();
        zones.retain(|it| !it.zone.private);
        // On AWS an issuer can have a service account of its own. On Azure it uses the
        // controller's.
        let account = match cloud {
            CloudAccount::Aws { .. } => {
                ServiceAccount { namespace: &installation.issuers_namespace, name: SOLVER_ACCOUNT }
            }
            CloudAccount::Azure { .. } => {
                ServiceAccount { namespace: &installation.namespace, name: &installation.account }
            }
        };
        let grant = platform.grant(&IdentityRequest {
            group: "tls",
            name: "cert-manager",
            account,
            access: CloudAccess::SolveDns01 { zones: &zones },
            // No pod runs as that service account, so Pod Identity cannot serve it.
            on_eks: WorkloadIdentity::Irsa,
        });
        let for_zone = |CloudZone { zone, id, resource_group, .. }| match &cloud {
            CloudAccount::Aws { region, .. } => {
                let (role_arn, region) = (Some(grant.principal.clone()), region.clone());
                let solver =
                    Solver::Route53(Route53Solver { role_arn, region, ..Default::default() });
                ZoneSolver { zone, zone_id: Some(id), solver }
            }
            CloudAccount::Azure { cloud, subscription, .. } => {
                let solver = Solver::Azure(AzureSolver {
                    subscription: subscription.clone(),
                    resource_group,
                    client_id: grant.principal.clone(),
                    client_secret: None,
                    tenant: None,
                    cloud: *cloud,
                });
                ZoneSolver { zone, zone_id: None, solver }
            }
        };
        Self { zones: zones.into_iter().map(for_zone).collect(), after: grant.after }
    }
}
