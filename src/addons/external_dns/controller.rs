//! The settings that differ between Deployments of external-dns.

use crate::addons::{Distribution, Grant, addresses};
use crate::answers::{Answers, CredentialDelivery, DnsProvider, ExternalDns, Zone};

/// One copy of external-dns. Azure needs one for public zones and one for private ones.
#[derive(Debug, Clone)]
pub struct Controller<'a> {
    /// Its address prefix.
    pub group: &'static str,
    pub name: String,
    /// The name of its service account. Sharing another controller's also shares its permissions.
    pub account: String,
    pub zones: Vec<&'a Zone>,
    pub identity: Identity,
}

impl<'a> Controller<'a> {
    pub fn new(
        group: &'static str,
        name: String,
        zones: Vec<&'a Zone>,
        identity: Identity,
    ) -> Self {
        Self { group, account: name.clone(), name, zones, identity }
    }

    /// Splits it in two if a public and a private Route 53 zone have the same name. One controller
    /// would merge their records, and omit from one zone what the other has.
    pub fn by_zone_type(self, settings: &ExternalDns) -> Vec<Self> {
        let (private, public): (Vec<_>, Vec<_>) =
            self.zones.iter().copied().partition(|it: &&Zone| it.private);
        let has_namesakes =
            private.iter().any(|zone| public.iter().any(|it| it.domain == zone.domain));
        if !has_namesakes
            || settings.provider != Some(DnsProvider::Aws)
            || !settings.custom_args.is_empty()
        {
            return vec![self];
        }
        let mut both = vec![
            Self { zones: public, ..self.clone() },
            Self {
                group: addresses::PRIVATE_DNS,
                name: format!("{}-private", self.name),
                zones: private,
                ..self
            },
        ];
        for (controller, kind) in both.iter_mut().zip(["public", "private"]) {
            controller.identity.args.push(format!("--aws-zone-type={kind}"));
        }
        both
    }
}

/// How a controller authenticates to the DNS service of the cluster's own cloud.
#[derive(Debug, Clone, Default)]
pub struct Identity {
    pub grant: Grant,
    pub args: Vec<String>,
    /// The text of `azure.json`. It must hold no secret.
    pub azure_config: Option<String>,
}

/// The settings that all external-dns controllers share.
pub struct Shared<'a> {
    pub answers: &'a Answers,
    pub distribution: Distribution,
    /// The TXT registry flags, which record who owns each DNS record.
    pub ownership: Vec<String>,
    /// The revision of the Secret, if there is one.
    pub revision: Option<String>,
}

pub const CREDENTIALS_FILE: &str = "/etc/external-dns/credentials";

pub fn credential_delivery(settings: &ExternalDns) -> Option<CredentialDelivery> {
    settings.credentials.as_ref().and(settings.provider?.credential_delivery())
}
