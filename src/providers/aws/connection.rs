//! The AWS SDK clients, and the caller's identity.

use std::sync::OnceLock;
use std::time::Duration;

use aws_config::BehaviorVersion;
use aws_config::identity::IdentityCache;
use aws_config::retry::RetryConfig;
use aws_config::timeout::TimeoutConfig;
use aws_types::SdkConfig;
use aws_types::region::Region;

use super::ec2::VpcEndpoint;
use super::eks::Cluster;
use super::iam::Role;
use super::interceptor::{CallInterceptor, LONGEST_BACKOFF};
use super::rate_limit::RateLimited;
use super::route53::ListedZone;
use super::{ClusterId, Credentials, Partition, required};
use crate::engine::{
    Fault, FaultClass, Live, READ_ATTEMPTS, READ_DEADLINE, SharedReads, retry_read,
};

pub struct Aws {
    /// Retried by the SDK.
    pub(super) read: Clients,
    /// Never retried by the SDK, which cannot know whether a lost request took effect.
    pub(super) write: Clients,
    pub credentials: Credentials,
    pub cluster_id: ClusterId,
    pub account: String,
    pub partition: Partition,
    /// The caller's ARN, as STS reports it.
    pub caller: String,
    /// Whether calls go somewhere other than AWS's own endpoints.
    pub has_custom_endpoint: bool,
    /// Set once the cluster has been read, and kept after it is deleted.
    pub(super) cluster_created_ms: OnceLock<i64>,
    /// The role name prefixes that the answers set, besides the cluster's default prefix.
    pub role_prefixes: Vec<String>,
    pub(super) shared: Shared,
}

/// Reads that several kinds share.
#[derive(Default)]
pub(super) struct Shared {
    pub clusters: SharedReads<Option<Live<Cluster>>>,
    pub endpoints: SharedReads<Vec<Live<VpcEndpoint>>>,
    pub role_names: SharedReads<Vec<String>>,
    pub roles: SharedReads<Option<Live<Role>>>,
    pub zones: SharedReads<Vec<ListedZone>>,
    pub records: SharedReads<Vec<aws_sdk_route53::types::ResourceRecordSet>>,
}

macro_rules! intercepted {
    ($sdk:ident, $config:expr, $interceptor:expr) => {
        $sdk::config::Builder::from($config)
            .interceptor($interceptor.clone())
            .retry_classifier($interceptor.clone())
    };
}

macro_rules! clients {
    ($($name:ident: $sdk:ident),* $(,)?) => {
        pub(super) struct Clients {
            $(pub $name: $sdk::Client,)*
            pub route53: aws_sdk_route53::Client,
        }

        impl Clients {
            fn new(config: &SdkConfig, interceptor: &CallInterceptor, limited: &RateLimited) -> Self {
                let route53 = intercepted!(aws_sdk_route53, config, interceptor);
                let route53 = route53.credentials_provider(limited.clone()).build();
                Self {
                    $($name: $sdk::Client::from_conf(intercepted!($sdk, config, interceptor).build()),)*
                    route53: aws_sdk_route53::Client::from_conf(route53),
                }
            }
        }
    };
}

clients! {
    autoscaling: aws_sdk_autoscaling,
    ec2: aws_sdk_ec2,
    eks: aws_sdk_eks,
    elb: aws_sdk_elasticloadbalancingv2,
    elb_classic: aws_sdk_elasticloadbalancing,
    free_tier: aws_sdk_freetier,
    iam: aws_sdk_iam,
    kms: aws_sdk_kms,
    logs: aws_sdk_cloudwatchlogs,
    quotas: aws_sdk_servicequotas,
    s3: aws_sdk_s3,
    secrets: aws_sdk_secretsmanager,
    ssm: aws_sdk_ssm,
    sts: aws_sdk_sts,
}

impl Aws {
    /// Loads credentials and verifies them with one call.
    pub async fn connect(cluster_id: ClusterId, profile: Option<&str>) -> Result<Self, Fault> {
        let credentials = Credentials::new(&cluster_id.region, profile);
        credentials.keys().await?;
        let config = load_config(&cluster_id.region, profile, &credentials).await;
        let interceptor = CallInterceptor(credentials.clone());
        let with_retries = |retries| config.to_builder().retry_config(retries).build();
        let patient = RetryConfig::standard()
            .with_max_attempts(READ_ATTEMPTS)
            .with_initial_backoff(Duration::from_millis(25))
            .with_max_backoff(LONGEST_BACKOFF);
        let limited = RateLimited::new(credentials.clone());
        let read = Clients::new(&with_retries(patient), &interceptor, &limited);
        let write = Clients::new(&with_retries(RetryConfig::disabled()), &interceptor, &limited);

        // Without the SDK's retries, so that being offline is reported at once.
        let identify = || async { Ok(write.sts.get_caller_identity().send().await?) };
        let identity = retry_read("AWS", identify).await.map_err(|fault| match fault.class {
            FaultClass::Unreachable => {
                let place = config
                    .endpoint_url()
                    .map_or(format!("in {}", cluster_id.region), |url| format!("at {url}"));
                Fault {
                    message: fault.message.replacen("AWS", &format!("AWS {place}"), 1),
                    ..fault
                }
            }
            // STS also returns this for a region that is not enabled, or is in another partition.
            _ if fault.has_code("InvalidClientTokenId") => fault.advise(format!(
                "renew your AWS credentials, or check that their account has enabled {}",
                cluster_id.region
            )),
            _ => fault,
        })?;
        let caller = required(identity.arn(), "the caller's ARN")?;
        Ok(Self {
            account: required(identity.account(), "the account")?,
            partition: Partition::of_arn(&caller)
                .unwrap_or(Partition::of_region(&cluster_id.region)),
            has_custom_endpoint: config.endpoint_url().is_some(),
            cluster_created_ms: OnceLock::new(),
            role_prefixes: Vec::new(),
            shared: Shared::default(),
            read,
            write,
            credentials,
            cluster_id,
            caller,
        })
    }
}

async fn load_config(region: &str, profile: Option<&str>, credentials: &Credentials) -> SdkConfig {
    let timeouts = TimeoutConfig::builder()
        .connect_timeout(Duration::from_secs(5))
        .operation_timeout(READ_DEADLINE);
    let loader = aws_config::defaults(BehaviorVersion::latest())
        .region(Region::new(region.to_owned()))
        .credentials_provider(credentials.clone())
        .identity_cache(IdentityCache::no_cache())
        .timeout_config(timeouts.build());
    match profile {
        Some(profile) => loader.profile_name(profile).load().await,
        None => loader.load().await,
    }
}
