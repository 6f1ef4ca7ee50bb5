//! Resolves `--cluster` to one cluster's last applied answers.

use super::stop::Stop;
use crate::answers::{Document, Problems};
use crate::engine::Fault;
use crate::run::{self, Clusters};
use crate::targets::{ClusterName, ClusterSource};

/// How much a command has to know about a cluster.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Need {
    Answers,
    /// Only where it is, which its ownership tags say even if it has no usable record.
    Location,
}

pub async fn answers_of(text: &str, need: Need) -> Result<Document, Stop> {
    let wanted = ClusterName::parse(text).filter(|it| !it.name.is_empty()).ok_or_else(|| {
        Stop::Usage(
            "--cluster takes NAME or TARGET/REGION/NAME, as `keelup list` shows them".into(),
        )
    })?;
    let Clusters { found, failures, unreachable } =
        run::clusters(&ClusterSource::ALL, Some(&wanted)).await;
    let name = text.trim();
    let not_searched = |(place, fault): &(String, Fault)| {
        Fault::permanent(format!("{place} could not be searched for {name}: {fault}"))
    };
    let cluster = match (&found[..], failures.first()) {
        ([], Some(failure)) => return Err(not_searched(failure).advise(failure.1.remedy()).into()),
        ([], None) => {
            let skipped = unreachable.iter().map(|it| format!("; {}", not_searched(it)));
            let message = format!("no cluster {name} was found{}", String::from_iter(skipped));
            let advice = "`keelup list` shows those that these credentials can see";
            return Err(Fault::permanent(message).advise(advice).into());
        }
        // The cloud that failed may have a namesake.
        ([only], Some(failure)) if wanted.place.is_none() => {
            let advice = format!("if you mean it, pass --cluster {}", only.place.full_name());
            return Err(not_searched(failure).advise(advice).into());
        }
        ([only], _) => only,
        (several, _) => {
            let describe = |it: &run::Cluster| {
                let account = it.place.account.as_deref().unwrap_or_default();
                format!("{} (in {account})", it.place.full_name())
            };
            let all = Vec::from_iter(several.iter().map(describe)).join(", ");
            return Err(Stop::Usage(format!(
                "several clusters are called {name}: {all}; pass one as TARGET/REGION/NAME, or use its answers file"
            )));
        }
    };
    if let Some(lack) = cluster.lack_of_answers().filter(|_| need == Need::Answers) {
        return Err(lack.into());
    }
    Ok(cluster.answers().map_err(Problems::from)?)
}
