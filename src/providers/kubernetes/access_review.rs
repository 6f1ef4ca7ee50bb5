//! API discovery and access reviews: what the cluster serves, and what the caller may do.

use k8s_openapi::api::authorization::v1::{
    ResourceAttributes, SelfSubjectAccessReview, SelfSubjectAccessReviewSpec,
};
use kube::api::PostParams;
use kube::{Api, Client};

use super::resources::unless_missing;
use super::{Kubernetes, Type};
use crate::engine::Fault;

/// A verb on a resource type, to check with a SelfSubjectAccessReview.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct AccessCheck<'a> {
    pub verb: &'static str,
    pub on: Type<'a>,
    pub namespace: Option<String>,
}

impl Kubernetes {
    /// The error that kept Secrets out of the inventory, if any.
    pub fn secrets_refusal(&self) -> Option<&Fault> {
        self.secrets_refusal.get()
    }

    pub async fn serves(&self, group_version: &str, resource: &str) -> Result<bool, Fault> {
        let ask = |client: Client| async move {
            unless_missing(client.list_api_group_resources(group_version).await)
        };
        let served = self.call(ask).await?.flatten();
        Ok(served.is_some_and(|list| list.resources.iter().any(|it| it.name == resource)))
    }

    pub async fn allows(&self, check: &AccessCheck<'_>) -> Result<bool, Fault> {
        let attributes = ResourceAttributes {
            verb: Some(check.verb.to_owned()),
            group: Some(check.on.group.to_owned()),
            resource: Some(check.on.plural()),
            namespace: check.namespace.clone(),
            ..Default::default()
        };
        let spec = SelfSubjectAccessReviewSpec {
            resource_attributes: Some(attributes),
            non_resource_attributes: None,
        };
        let review = SelfSubjectAccessReview { spec, ..Default::default() };
        let ask = |client| async { Api::all(client).create(&PostParams::default(), &review).await };
        Ok(self.call(ask).await?.and_then(|it| it.status).is_some_and(|it| it.allowed))
    }
}
