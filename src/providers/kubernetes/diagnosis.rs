//! Diagnoses a stuck rollout or load balancer from its pods and events.

use jiff::{SignedDuration, Timestamp};
use kube::api::ListParams;
use serde_json::Value;

use super::types::{EVENT, POD};
use super::{Condition, Kubernetes, each};

/// A container that has crashed more than once, and this recently, counts as crash-looping.
const RECENTLY: SignedDuration = SignedDuration::from_mins(5);
const LONGEST_QUOTE: usize = 300;

impl Kubernetes {
    /// None also if the pods or events cannot be read, since this only adds to what is known.
    pub async fn diagnose(&self, object: &Value) -> Option<String> {
        if object["kind"] != "Deployment" {
            return self.last_warning(object).await;
        }
        let labels = object["spec"]["selector"]["matchLabels"].as_object()?.iter();
        let labels: Vec<String> =
            labels.filter_map(|(key, value)| Some(format!("{key}={}", value.as_str()?))).collect();
        let params = ListParams::default().labels(&labels.join(","));
        let mut pods = self.list(&[POD], namespace_of(object), &params).await.ok()?;
        pods.retain(|pod| pod["metadata"]["deletionTimestamp"].is_null());
        match pods.iter().find_map(pod_trouble) {
            Some(trouble) => Some(trouble),
            // Such as a volume that cannot be mounted, or a probe that fails.
            None => self.last_warning(pods.iter().find(|it| !Condition::holds(it, "Ready"))?).await,
        }
    }

    async fn last_warning(&self, object: &Value) -> Option<String> {
        let about =
            format!("type=Warning,involvedObject.uid={}", object["metadata"]["uid"].as_str()?);
        let params = ListParams::default().fields(&about);
        let events = self.list(&[EVENT], namespace_of(object), &params).await.ok()?;
        let last = events.iter().max_by_key(|event| event["lastTimestamp"].as_str())?;
        last["message"].as_str().map(quoted)
    }
}

fn namespace_of(object: &Value) -> Option<&str> {
    object["metadata"]["namespace"].as_str()
}

fn pod_trouble(pod: &Value) -> Option<String> {
    if let Some(scheduling) = Condition::of(pod, "PodScheduled").filter(|it| !it.holds) {
        return Some(format!("a pod cannot be scheduled: {}", quoted(scheduling.message)));
    }
    let status = &pod["status"];
    (each(&status["initContainerStatuses"]).chain(each(&status["containerStatuses"])))
        .find_map(container_trouble)
}

fn container_trouble(container: &Value) -> Option<String> {
    let text = |value: &Value| quoted(value.as_str().unwrap_or_default());
    let (waiting, ending) = (&container["state"]["waiting"], &container["lastState"]["terminated"]);
    let crash = || {
        let words = ending["message"].as_str().and_then(|log| log.trim().lines().last());
        let words = words.map_or_else(|| text(&ending["reason"]), quoted);
        let name = text(&container["name"]);
        format!("{name} keeps crashing, with exit code {}: {words}", ending["exitCode"])
    };
    match waiting["reason"].as_str() {
        Some("ContainerCreating" | "PodInitializing") => None,
        Some("CrashLoopBackOff") => Some(crash()),
        Some("ErrImagePull" | "ImagePullBackOff" | "InvalidImageName") => Some(format!(
            "the image {} cannot be pulled: {}",
            text(&container["image"]),
            text(&waiting["message"])
        )),
        Some(reason) => Some(format!("{reason}: {}", text(&waiting["message"]))),
        // external-dns looks ready for a minute before it gives up on a source.
        None => {
            let ended: Timestamp = ending["finishedAt"].as_str()?.parse().ok()?;
            let is_recent = Timestamp::now().duration_since(ended) < RECENTLY;
            (is_recent && container["restartCount"].as_u64() > Some(1)).then(crash)
        }
    }
}

fn quoted(text: &str) -> String {
    text.trim().chars().take(LONGEST_QUOTE).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_running_container_is_in_trouble_only_if_it_has_just_crashed_again() {
        let trouble = |restarts: u32, minutes_ago: i64| {
            let ended = Timestamp::now() - SignedDuration::from_mins(minutes_ago);
            let ending =
                json!({"exitCode": 1, "finishedAt": ended, "message": "a\nfailed to sync\n"});
            container_trouble(&json!({
                "name": "dns",
                "restartCount": restarts,
                "state": {"running": {}},
                "lastState": {"terminated": ending},
            }))
        };
        assert_eq!(trouble(2, 1).unwrap(), "dns keeps crashing, with exit code 1: failed to sync");
        assert_eq!([trouble(1, 1), trouble(9, 60)], [None, None]);
    }
}
