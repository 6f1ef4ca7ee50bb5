//! Upgrade insights. They look at nothing in the cluster: a setting decides whether one fails.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{
    cluster::Cluster,
    protocol::{Answer, input, not_found, now, page},
};
use crate::{
    aws::{AwsError, request::Request},
    settings::InsightSeverity,
};

const PASSING: [&str; 3] =
    ["Cluster health issues", "EKS add-on version compatibility", "Kubelet version skew"];

#[derive(Clone, Copy, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
enum Category {
    UpgradeReadiness,
    Misconfiguration,
    RollbackReadiness,
    CaRotation,
}

#[derive(Clone, Copy, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "UPPERCASE")]
enum Status {
    Passing,
    Warning,
    Error,
    Unknown,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct ListInput {
    #[serde(default)]
    filter: Filter,
    #[serde(rename = "maxResults")]
    _size: Option<u32>,
    #[serde(rename = "nextToken")]
    _start: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
struct Filter {
    categories: Vec<Category>,
    kubernetes_versions: Vec<String>,
    statuses: Vec<Status>,
}

struct Insight {
    id: String,
    name: String,
    /// The version that the cluster would be upgraded to.
    version: String,
    status: Status,
}

fn insights(cluster: &Cluster) -> Vec<Insight> {
    let version = format!("1.{}", cluster.version.minor.saturating_add(1));
    let failing = cluster.account.settings().upgrade_insight.map(|severity| {
        let status = match severity {
            InsightSeverity::Error => Status::Error,
            InsightSeverity::Warning => Status::Warning,
        };
        (format!("Deprecated APIs removed in Kubernetes v{version}"), status)
    });
    let insight = |(name, status): (String, Status)| {
        let digest = Sha256::digest(format!("{} {version} {name}", cluster.kubernetes.id()));
        let id = uuid::Uuid::from_slice(&digest[..16]).unwrap_or_default().to_string();
        Insight { id, name, version: version.clone(), status }
    };
    let passing = PASSING.map(|name| (name.to_owned(), Status::Passing));
    passing.into_iter().chain(failing).map(insight).collect()
}

impl Insight {
    fn summary(&self) -> Value {
        let reason = match self.status {
            Status::Passing => "The check found nothing.",
            _ => "A client called a deprecated API in the last 30 days.",
        };
        json!({
            "id": self.id,
            "name": self.name,
            "category": Category::UpgradeReadiness,
            "kubernetesVersion": self.version,
            "description": format!("Checks that the cluster is ready for {}.", self.version),
            "insightStatus": {"status": self.status, "reason": reason},
            "lastRefreshTime": now(),
        })
    }
}

pub fn list(cluster: &Cluster, request: &Request) -> Answer {
    fn admits<T: PartialEq>(wanted: &[T], value: &T) -> bool {
        wanted.is_empty() || wanted.contains(value)
    }
    let filter = input::<ListInput>(request)?.filter;
    let listed = insights(cluster).into_iter().filter(|it| {
        admits(&filter.categories, &Category::UpgradeReadiness)
            && admits(&filter.kubernetes_versions, &it.version)
            && admits(&filter.statuses, &it.status)
    });
    page(request, "insights", listed.map(|insight| insight.summary()))
}

pub fn describe(cluster: &Cluster, id: &str) -> Answer {
    let insight = insights(cluster).into_iter().find(|insight| insight.id == id);
    let insight = insight.ok_or_else(|| not_found(format!("No insight found for ID: {id}")))?;
    let mut document = insight.summary();
    document["recommendation"] = json!(match insight.status {
        Status::Passing => "No action is needed.",
        _ => "Move manifests and clients to the APIs that replace the deprecated ones.",
    });
    Ok(json!({"insight": document}))
}

/// An error blocks an upgrade that is not forced. A warning does not.
pub fn check_ready(cluster: &Cluster) -> Answer<()> {
    if insights(cluster).iter().any(|insight| insight.status == Status::Error) {
        let message = "Upgrade readiness issues detected. See ListInsights, or set force.";
        return Err(AwsError::new(400, "InvalidStateException", message));
    }
    Ok(())
}
