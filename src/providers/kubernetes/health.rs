//! Whether an object is ready, according to its status.

use serde_json::Value;

use super::each;
use crate::engine::Health;

/// One of the entries under `status.conditions`.
pub struct Condition<'a> {
    pub holds: bool,
    pub message: &'a str,
}

impl<'a> Condition<'a> {
    pub fn of(object: &'a Value, name: &str) -> Option<Self> {
        let entry = each(&object["status"]["conditions"]).find(|it| it["type"] == name)?;
        let message = entry["message"].as_str().or(entry["reason"].as_str());
        Some(Self {
            holds: entry["status"] == "True",
            message: message.unwrap_or("no reason given"),
        })
    }

    pub fn holds(object: &'a Value, name: &str) -> bool {
        Self::of(object, name).is_some_and(|it| it.holds)
    }
}

pub(super) fn of(object: &Value) -> Health {
    if !object["metadata"]["deletionTimestamp"].is_null() {
        return Health::Deleting;
    }
    let unless = |is_there: bool, what: &str| (!is_there).then(|| format!("waiting for {what}"));
    let trouble = match object["kind"].as_str() {
        Some("CustomResourceDefinition") => {
            unless(Condition::holds(object, "Established"), "its API to be served")
        }
        Some("DaemonSet") => {
            // Its nodes come and go, and one that is broken must not stop a run.
            let count = |name: &str| object["status"][name].as_u64().unwrap_or(0);
            unless(
                count("desiredNumberScheduled") == 0 || count("numberReady") > 0,
                "its first pod",
            )
        }
        Some("Deployment") => rollout_trouble(object),
        Some("IngressController") => router_trouble(object),
        Some("Service") if object["spec"]["type"] == "LoadBalancer" => {
            unless(load_balancer_address(object).is_some(), "its load balancer")
        }
        Some("Secret") if object["type"] == "kubernetes.io/service-account-token" => {
            unless(!object["data"]["token"].is_null(), "its token")
        }
        _ => None,
    };
    trouble.map_or(Health::Ready, Health::Unready)
}

pub fn load_balancer_address(service: &Value) -> Option<String> {
    let entry = &service["status"]["loadBalancer"]["ingress"][0];
    entry["hostname"].as_str().or(entry["ip"].as_str()).map(str::to_owned)
}

fn router_trouble(router: &Value) -> Option<String> {
    ["Admitted", "Available"].into_iter().find_map(|name| match Condition::of(router, name) {
        None => Some("waiting for the ingress operator".to_owned()),
        Some(it) => (!it.holds).then(|| format!("not {}: {}", name.to_lowercase(), it.message)),
    })
}

fn rollout_trouble(deployment: &Value) -> Option<String> {
    let count = |name: &str| deployment["status"][name].as_u64().unwrap_or(0);
    let wanted = deployment["spec"]["replicas"].as_u64().unwrap_or(1);
    // Old pods stay for `minReadySeconds`, and only if every pod is ready are the new ones known to be.
    let has_doubtful_pods =
        count("replicas") > count("updatedReplicas").max(count("readyReplicas"));
    if Some(count("observedGeneration")) < deployment["metadata"]["generation"].as_u64() {
        Some("starting the rollout".to_owned())
    } else if let Some(refusal) = Condition::of(deployment, "ReplicaFailure").filter(|it| it.holds)
    {
        Some(refusal.message.to_owned())
    } else if count("updatedReplicas") < wanted || has_doubtful_pods {
        Some(format!("{} of {wanted} pods are up to date", count("updatedReplicas")))
    } else if count("readyReplicas") < wanted {
        Some(format!("{} of {wanted} pods are available", count("readyReplicas")))
    } else {
        None
    }
}
