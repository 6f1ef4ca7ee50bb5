//! EKS's own checks of whether a cluster is ready for its next version.

use aws_sdk_eks::types::{Category, InsightStatusValue, InsightsFilter};

use crate::engine::Fault;
use crate::providers::aws::{Aws, describe_each, text};

/// A check that did not pass.
pub struct Insight {
    pub is_error: bool,
    pub name: String,
    pub reason: String,
    pub recommendation: Option<String>,
}

pub async fn against_upgrade(aws: &Aws, version: &str) -> Result<Vec<Insight>, Fault> {
    let (eks, cluster) = (&aws.read.eks, &aws.cluster_id.name);
    let filter = InsightsFilter::builder()
        .categories(Category::UpgradeReadiness)
        .kubernetes_versions(version);
    let pages = eks.list_insights().cluster_name(cluster).filter(filter.build()).into_paginator();
    describe_each(pages.items().send().try_collect().await?, |summary| async move {
        let Some(status) = summary.insight_status else { return Ok(None) };
        let is_error = match status.status {
            Some(InsightStatusValue::Error) => true,
            Some(InsightStatusValue::Warning) => false,
            _ => return Ok(None),
        };
        // The verdict stands even if its advice cannot be read.
        let detail = eks.describe_insight().cluster_name(cluster).set_id(summary.id).send().await;
        Ok(Some(Insight {
            is_error,
            name: text(summary.name.as_deref()),
            reason: text(status.reason()),
            recommendation: detail.ok().and_then(|it| it.insight?.recommendation),
        }))
    })
    .await
}
