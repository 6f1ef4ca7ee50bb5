//! Asks EKS whether the cluster is ready for the version that it is to get.

use super::PreflightContext;
use crate::engine::{Action, Finding};
use crate::providers::aws::eks::Cluster;
use crate::providers::aws::eks::insights::{self, Insight};

pub(super) async fn check(context: PreflightContext<'_>) -> Vec<Finding> {
    if !context.changes.planned::<Cluster>(Action::Update).any(|it| it.fields.touch("version")) {
        return Vec::new();
    }
    let report = |Insight { is_error, name, reason, recommendation }| {
        let message = format!("EKS's upgrade insight `{name}` does not pass: {reason}");
        let fix = recommendation.unwrap_or_else(|| "See it in the EKS console.".to_owned());
        match is_error {
            true => Finding::error(
                message,
                format!("{fix} If it is out of date, pass --skip-check insights"),
            ),
            false => Finding::warning(message, fix),
        }
    };
    match insights::against_upgrade(&context.target.aws, &context.facts.version).await {
        Ok(all) => all.into_iter().map(report).collect(),
        Err(fault) => vec![Finding::unchecked("EKS's upgrade insights", &fault)],
    }
}
