//! cert-manager, and the Let's Encrypt issuer that validates domains with DNS-01.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{AzureCloud, Release};
use crate::answers::shape::Condition;
use crate::answers::{Format, Secret};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Tls {
    /// # HTTPS with Let's Encrypt
    /// Get a wildcard certificate for the public zones, and make it the ingress's default. This
    /// accepts Let's Encrypt's subscriber agreement.
    #[schemars(extend("x-basic" = true))]
    pub enabled: bool,

    /// # Email
    /// Enter the contact address for the Let's Encrypt account.
    #[schemars(example = &"platform@example.com", extend("x-format" = Format::Email, "x-when" = while_enabled()))]
    pub email: Option<String>,

    /// # Staging
    /// Use Let's Encrypt's staging service. Its rate limits are higher, but its certificates are
    /// not trusted.
    #[schemars(extend("x-when" = while_enabled()))]
    pub staging: bool,

    /// # Redirect HTTP
    /// Redirect HTTP to HTTPS. On an ingress that is already running, this waits for the
    /// certificate. On OpenShift's router, each Route has its own setting.
    #[schemars(extend("x-when" = while_enabled()))]
    pub redirect_http: bool,

    /// # Issuer
    /// Set the name of the ClusterIssuer, which your own Certificates can use too.
    #[schemars(extend("x-format" = Format::AppName, "x-when" = while_enabled()))]
    pub issuer: String,

    /// # Solver
    /// Choose how the issuer writes DNS-01 records. This is required if the zones are outside the
    /// cluster's account; otherwise keelup creates an identity for it.
    #[schemars(extend("x-when" = while_enabled()))]
    pub solver: Option<Solver>,

    /// # cert-manager
    /// Choose how cert-manager is installed. An existing installation is used unchanged.
    #[schemars(extend("x-when" = while_enabled()))]
    pub cert_manager: Release,
}

fn while_enabled() -> Condition {
    Condition::is("enabled", true)
}

impl Default for Tls {
    fn default() -> Self {
        Self {
            enabled: false,
            email: None,
            staging: false,
            redirect_http: true,
            issuer: "letsencrypt".to_owned(),
            solver: None,
            cert_manager: Release::default(),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Solver {
    /// # Route 53
    /// Authenticate with a role or access keys, or else with cert-manager's own identity.
    Route53(Route53Solver),
    /// # Azure DNS
    /// Authenticate with a client secret, or else with workload identity.
    Azure(AzureSolver),
    /// # Google Cloud DNS
    /// Authenticate with a service account key, or else with cert-manager's own identity.
    Google(GoogleSolver),
    /// # Cloudflare
    /// Authenticate with an API token.
    Cloudflare(CloudflareSolver),
}

impl Solver {
    pub fn secret(&self) -> Option<&Secret> {
        match self {
            Self::Route53(solver) => solver.secret_access_key.as_ref(),
            Self::Azure(solver) => solver.client_secret.as_ref(),
            Self::Google(solver) => solver.key.as_ref(),
            Self::Cloudflare(solver) => Some(&solver.api_token),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Route53Solver {
    /// # Role
    /// Enter the role's ARN. Without access keys, the role must trust the service account
    /// `keelup-dns01` in cert-manager's namespace.
    #[schemars(example = &"arn:aws:iam::111122223333:role/dns01", extend("x-basic" = true, "x-format" = Format::RoleArn))]
    pub role_arn: Option<String>,

    /// # Region
    /// Choose any region in the same AWS partition as the zones.
    #[schemars(extend("x-format" = Format::AwsRegion))]
    pub region: String,

    /// # Access key id
    /// Enter the id of an IAM user's access key.
    #[schemars(extend("x-format" = Format::Word))]
    pub access_key_id: Option<String>,

    /// # Secret access key
    /// Say where to read the secret access key.
    pub secret_access_key: Option<Secret>,
}

impl Default for Route53Solver {
    fn default() -> Self {
        let region = "us-east-1".to_owned();
        Self { role_arn: None, region, access_key_id: None, secret_access_key: None }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AzureSolver {
    /// # Subscription
    /// Enter the subscription that the zones are in.
    #[schemars(example = &"11111111-2222-3333-4444-555555555555", extend("x-basic" = true, "x-format" = Format::Guid))]
    pub subscription: String,

    /// # Resource group
    /// Name the resource group that the zones are in.
    #[schemars(example = &"dns-rg", extend("x-basic" = true, "x-format" = Format::AzureName))]
    pub resource_group: String,

    /// # Client id
    /// Enter the client id of the managed identity or service principal.
    #[schemars(example = &"11111111-2222-3333-4444-666666666666", extend("x-basic" = true, "x-format" = Format::Guid))]
    pub client_id: String,

    /// # Client secret
    /// Say where to read the service principal's secret.
    pub client_secret: Option<Secret>,

    /// # Tenant
    /// Enter the service principal's tenant id.
    #[schemars(
        example = &"11111111-2222-3333-4444-777777777777",
        extend("x-format" = Format::Guid, "x-when" = Condition::present("client_secret"))
    )]
    pub tenant: Option<String>,

    /// # Cloud
    /// Choose the Azure cloud that the zones are in.
    #[serde(default)]
    pub cloud: AzureCloud,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GoogleSolver {
    /// # Project
    /// Name the project that the zones are in.
    #[schemars(example = &"shop-dns", extend("x-basic" = true, "x-format" = Format::Word))]
    pub project: String,

    /// # Key
    /// Say where to read the service account's JSON key.
    #[schemars(extend("x-basic" = true))]
    pub key: Option<Secret>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CloudflareSolver {
    /// # API token
    /// The token needs permission to read the zones and edit their records.
    #[schemars(extend("x-basic" = true))]
    pub api_token: Secret,
}
