//! IAM: roles, the OIDC provider, and what the caller is allowed to do.

pub mod caller;
mod oidc_provider;
mod policy;
mod role;
mod service_role;

use aws_sdk_iam::types::Tag;

use super::{Aws, Tags};
use crate::engine::{Fault, Owner, Service};
pub use oidc_provider::OidcProvider;
pub use policy::Policy;
pub use role::Role;
pub use service_role::ServiceRole;

const IAM: Service = Service::new("IAM", 4);
const NO_SUCH_ENTITY: &str = "NoSuchEntity";

fn read_tags(aws: &Aws, tags: &[Tag]) -> (Owner, Tags) {
    Tags::read(&aws.cluster_id, tags.iter().map(|tag| (tag.key(), tag.value())))
}

fn sdk_tags(tags: &Tags) -> Result<Option<Vec<Tag>>, Fault> {
    let tags = tags.to_write().map(|(key, value)| Tag::builder().key(key).value(value).build());
    Ok(Some(tags.collect::<Result<_, _>>()?))
}
