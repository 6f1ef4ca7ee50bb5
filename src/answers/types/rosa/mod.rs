//! The options of the ROSA target.

mod access;
mod extras;
mod machines;
mod network;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::answers::Format;
use crate::answers::shape::Condition;
pub use access::*;
pub use extras::*;
pub use machines::*;
pub use network::*;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Rosa {
    /// # Region
    /// Choose the AWS region to build in. A GovCloud region uses Red Hat's FedRAMP service.
    #[schemars(example = &"us-east-2", extend("x-basic" = true, "x-format" = Format::AwsRegion))]
    pub region: String,

    /// # AWS profile
    /// Name a profile from your AWS configuration. If unset, keelup finds credentials as the AWS
    /// CLI does. Red Hat credentials come from RHCS_TOKEN, a service account or `ocm.json`.
    #[schemars(example = &"staging", extend("x-basic" = true))]
    pub profile: Option<String>,

    /// # Account id
    /// keelup stops if the credentials belong to any AWS account other than this one.
    #[schemars(example = &"111122223333", extend("x-format" = Format::AwsAccount))]
    pub account: Option<String>,

    /// # Billing account
    /// This AWS account pays for the subscription. The default is the cluster's account.
    #[schemars(example = &"444455556666", extend("x-format" = Format::AwsAccount))]
    pub billing_account: Option<String>,

    /// # OpenShift version
    /// A minor version means its newest patch. If unset, a new cluster gets Red Hat's default and
    /// stays on it. Raise it to upgrade the control plane and then the pools.
    #[schemars(example = &"4.20", extend("x-basic" = true, "x-format" = Format::OpenshiftVersion))]
    pub version: Option<String>,

    /// # Channel group
    /// Choose the channel group that versions come from. The default is `stable`.
    pub channel_group: Option<ChannelGroup>,

    /// # Channel
    /// Follow one minor version's channel instead of a whole channel group.
    #[schemars(example = &"eus-4.20", extend("x-format" = Format::Channel))]
    pub channel: Option<String>,

    /// # Acknowledge upgrade to
    /// Accept the notices that Red Hat attaches to this minor version. Without this, an upgrade
    /// that has notices stops and shows them.
    #[schemars(example = &"4.21", extend("x-format" = Format::OpenshiftVersion))]
    pub acknowledge_upgrade_to: Option<String>,

    /// # Network
    /// Create a new VPC or use existing subnets, and set the cluster's address ranges.
    #[serde(default)]
    pub network: RosaNetwork,

    /// # Endpoints
    /// Choose who can reach the API and the built-in router.
    #[serde(default)]
    pub endpoint: RosaEndpoint,

    /// # Built-in domain
    /// The API, the console and sign-in get names under openshiftapps.com.
    #[serde(default)]
    pub domain: BuiltInDomain,

    /// # Proxy
    /// Send all the cluster's egress traffic through a proxy.
    #[serde(default)]
    pub proxy: Proxy,

    /// # Encryption
    /// Use your own KMS keys, tagged `red-hat=true`. Neither can be added or changed later.
    #[serde(default)]
    pub encryption: RosaEncryption,

    /// # IAM
    /// Set up the cluster's IAM roles and OIDC configuration.
    #[serde(default)]
    pub iam: RosaIam,

    /// # Default workers
    /// These pools are created with the cluster, one in each private subnet.
    #[serde(default)]
    pub workers: Workers,

    /// # Extra node pools
    /// List additional machine pools by name. Each is in one subnet.
    #[serde(default)]
    #[schemars(extend("x-basic" = true, "x-key" = Format::ShortLabel))]
    pub node_pools: IndexMap<String, RosaPool>,

    /// # Kubelet configurations
    /// Define kubelet settings that pools can refer to by name.
    #[serde(default)]
    #[schemars(extend("x-key" = Format::Namespace))]
    pub kubelet_configs: IndexMap<String, KubeletConfig>,

    /// # Cluster autoscaler
    /// Set cluster-wide limits for the autoscaler. Pools autoscale without them too.
    #[serde(default)]
    pub autoscaler: Autoscaler,

    /// # Image registries
    /// Choose which registries the cluster may use, and how it trusts them.
    #[serde(default)]
    pub registries: Registries,

    /// # Image mirrors
    /// List mirrors for images that are pulled by digest, each under a name of your choice.
    #[serde(default)]
    #[schemars(extend("x-key" = Format::Name))]
    pub image_mirrors: IndexMap<String, ImageMirror>,

    /// # Log forwarders
    /// Send the control plane's logs to S3 or CloudWatch, each under a name of your choice.
    #[serde(default)]
    #[schemars(extend("x-key" = Format::Name))]
    pub log_forwarders: IndexMap<String, LogForwarder>,

    /// # External authentication
    /// Replace OpenShift's sign-in with the tokens of one OpenID provider. It cannot be changed
    /// later.
    #[serde(default)]
    pub external_auth: bool,

    /// # Admin user
    /// Create a user with a password. keelup also signs in as this user to install add-ons.
    #[serde(default)]
    #[schemars(extend("x-when" = with_built_in_sign_in()))]
    pub admin: Admin,

    /// # Cluster admins
    /// These users, from any identity provider, get full access.
    #[serde(default)]
    #[schemars(
        example = ["octocat"],
        extend("x-basic" = true, "x-format" = Format::UserName, "x-when" = with_built_in_sign_in())
    )]
    pub cluster_admins: Vec<String>,

    /// # Dedicated admins
    /// These users may administer projects, but not the cluster itself.
    #[serde(default)]
    #[schemars(
        example = ["hubot"],
        extend("x-format" = Format::UserName, "x-when" = with_built_in_sign_in())
    )]
    pub dedicated_admins: Vec<String>,

    /// # Properties
    /// Add your own key-value properties to the cluster's record at Red Hat.
    #[serde(default)]
    pub properties: IndexMap<String, String>,

    /// # Waiting
    /// Choose what a run waits for, and for how long.
    #[serde(default)]
    pub wait: Waits,
}

fn with_built_in_sign_in() -> Condition {
    Condition::is("external_auth", false)
}

impl Rosa {
    /// The admin user's settings, if there is to be one.
    pub fn admin_user(&self) -> Option<&Admin> {
        (self.admin.create && !self.external_auth).then_some(&self.admin)
    }

    pub fn is_govcloud(&self) -> bool {
        self.region.starts_with("us-gov-")
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum ChannelGroup {
    /// Releases that have been in the field for a while.
    Stable,
    /// Supported releases, as soon as they are out.
    Fast,
    /// Releases with extended update support.
    Eus,
    /// Release candidates, without support.
    Candidate,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct RosaEncryption {
    /// # KMS key for disks
    /// Enter the ARN of a symmetric key in the cluster's region, to encrypt the nodes' volumes.
    #[schemars(
        example = &"arn:aws:kms:us-east-2:111122223333:key/1234abcd-12ab-34cd-56ef-1234567890ab",
        extend("x-format" = Format::KmsKeyArn)
    )]
    pub key_arn: Option<String>,

    /// # KMS key for etcd
    /// Enter a key's ARN to turn on the encryption of etcd's values.
    #[schemars(
        example = &"arn:aws:kms:us-east-2:111122223333:key/5678abcd-12ab-34cd-56ef-1234567890ab",
        extend("x-format" = Format::KmsKeyArn)
    )]
    pub etcd_key_arn: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Waits {
    /// # Wait for the install
    /// Turn this off to stop once the install has begun. A later run adds what needs a ready
    /// cluster.
    pub cluster: bool,

    /// # Wait for workers
    /// A cluster is ready before it has workers. If this is off, only the pods that keelup installs
    /// wait for them.
    pub workers: bool,

    /// # Install timeout
    /// The run stops after this many minutes; run the same command to keep waiting. The limit also
    /// applies to upgrades and to each pool.
    #[schemars(range(min = 1, max = 1440))]
    pub create_minutes: u16,

    /// # Wait for the uninstall
    /// Turn this off to stop once the uninstall has begun. Everything else is then kept until a
    /// later destroy.
    pub destroy: bool,

    /// # Uninstall timeout
    /// The run stops after this many minutes, and keeps everything that the uninstall needs.
    #[schemars(range(min = 1, max = 1440), extend("x-when" = Condition::is("destroy", true)))]
    pub destroy_minutes: u16,

    /// # Ignore pool delete errors
    /// If a pool cannot be pruned, warn and continue.
    pub ignore_pool_deletion_errors: bool,
}

impl Default for Waits {
    fn default() -> Self {
        Self {
            cluster: true,
            workers: true,
            create_minutes: 90,
            destroy: true,
            destroy_minutes: 60,
            ignore_pool_deletion_errors: false,
        }
    }
}
