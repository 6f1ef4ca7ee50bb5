//! How external-dns authenticates to the DNS service.

use serde_json::json;

use super::controller::{Controller, Identity};
use crate::addons::{
    CloudAccess, CloudAccount, CloudZone, IdentityRequest, Platform, ServiceAccount, addresses,
};
use crate::answers::{Answers, ExternalDns};

/// A single controller for all zones, with the credentials from the answers.
pub fn with_given_credentials(answers: &Answers) -> Vec<Controller<'_>> {
    let settings = &answers.dns.external_dns;
    let zones = answers.dns.zones.values().filter(|zone| settings.serves(zone.private));
    vec![Controller::new(
        addresses::DNS,
        settings.name.clone(),
        zones.collect(),
        Identity::default(),
    )]
}

/// The controllers for the zones in the cluster's own account.
pub fn with_identity<'a>(
    settings: &ExternalDns,
    platform: &mut dyn Platform<'a>,
) -> Vec<Controller<'a>> {
    let mut served = platform.zones().to_vec();
    served.retain(|it| settings.serves(it.zone.private));
    let sets = match platform.account() {
        CloudAccount::Aws { .. } => vec![(addresses::DNS, "", served)],
        // On Azure, one controller can serve public zones or private ones, but not both.
        CloudAccount::Azure { .. } => {
            let (private, public) = served.into_iter().partition(|it| it.zone.private);
            vec![(addresses::DNS, "", public), (addresses::PRIVATE_DNS, "-private", private)]
        }
    };
    let controller = |(group, ending, zones): (_, _, Vec<CloudZone<'a>>)| {
        let (first, name) = (zones.first()?, format!("{}{ending}", settings.name));
        let grant = platform.grant(&IdentityRequest {
            group: addresses::DNS,
            name: "external-dns",
            account: ServiceAccount { namespace: &settings.namespace, name: &name },
            access: CloudAccess::WriteRecords {
                zones: &zones,
                policy_arn: settings.policy_arn.as_ref(),
            },
            on_eks: settings.identity,
        });
        let mut identity = Identity { grant, ..Identity::default() };
        match platform.account() {
            CloudAccount::Aws { is_govcloud, .. } => {
                // Without these it would try zones that its policy does not let it read.
                identity.args.extend(zones.iter().map(|it| format!("--zone-id-filter={}", it.id)));
                identity.args.extend(is_govcloud.then(|| "--aws-prefer-cname".to_owned()));
            }
            CloudAccount::Azure { cloud, tenant, subscription } => {
                let config = json!({
                    "cloud": cloud.sdk_name(),
                    "tenantId": tenant,
                    "subscriptionId": subscription,
                    "resourceGroup": first.resource_group,
                    "useWorkloadIdentityExtension": true,
                });
                identity.azure_config = Some(config.to_string());
            }
        }
        Some(Controller::new(group, name, zones.iter().map(|it| it.zone).collect(), identity))
    };
    sets.into_iter().filter_map(controller).collect()
}
