//! Amazon Web Services, through the official SDK.

pub mod account_plan;
mod bucket_tags;
mod cluster_id;
mod connection;
mod credentials;
pub mod ec2;
pub mod eks;
pub mod eks_owners;
mod fault;
pub mod iam;
mod interceptor;
pub mod kms;
pub mod leftovers;
pub mod logs;
pub mod offers;
pub mod oidc_issuer;
mod partition;
pub mod quotas;
mod rate_limit;
pub mod record_bucket;
pub mod rosa_footprint;
pub mod route53;
pub mod secrets;
mod server_time;
mod tags;

use futures::{StreamExt, TryStreamExt};

use crate::engine::Fault;
pub use cluster_id::{ClusterId, digest, fit};
pub use connection::Aws;
pub use credentials::Credentials;
pub use partition::Partition;
pub use tags::{CLUSTER_KEY, Tags};

/// Runs `describe` on each item, several at a time, and keeps what still exists.
async fn describe_each<I, T, F>(items: Vec<I>, describe: impl Fn(I) -> F) -> Result<Vec<T>, Fault>
where
    F: Future<Output = Result<Option<T>, Fault>>,
{
    const AT_ONCE: usize = 8;
    let calls: Vec<F> = items.into_iter().map(describe).collect();
    let found: Vec<Option<T>> =
        futures::stream::iter(calls).buffered(AT_ONCE).try_collect().await?;
    Ok(found.into_iter().flatten().collect())
}

/// The text of an optional field of a reply.
fn text(field: Option<&str>) -> String {
    field.unwrap_or_default().to_owned()
}

/// A field that a reply must have.
fn required(field: Option<&str>, name: &str) -> Result<String, Fault> {
    field.map(str::to_owned).ok_or_else(|| Fault::incomplete(name))
}
