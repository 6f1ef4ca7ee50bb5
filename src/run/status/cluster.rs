//! The status checks inside the cluster: nodes, add-ons, storage, load balancer and certificate.

use anyhow::Result;
use kube::api::ListParams;
use serde_json::Value;

use super::{StatusContext, Verdict};
use crate::addons::storage_class;
use crate::addons::tls::CERTIFICATE;
use crate::engine::{Action, Entry};
use crate::providers::kubernetes::types::{CHALLENGE, NODE, STORAGE_CLASS};
use crate::providers::kubernetes::{Condition, is_object, load_balancer_address};

const APPLY: &str = "run `keelup apply`";

impl StatusContext<'_> {
    pub(super) async fn nodes(&self) -> Result<Verdict> {
        let nodes = self.cluster.everywhere(&[NODE]).await?;
        let unready: Vec<&Value> =
            nodes.iter().filter(|it| !Condition::holds(it, "Ready")).collect();
        let count = format!("{} of {} ready", nodes.len() - unready.len(), nodes.len());
        let Some(first) = unready.first() else {
            return Ok(match nodes.is_empty() {
                true => Verdict::broken("the cluster has no nodes", "check its node pools"),
                false => Verdict::ok(count),
            });
        };
        let name = first["metadata"]["name"].as_str().unwrap_or_default();
        let why = Condition::of(first, "Ready").map_or("it has not reported yet", |it| it.message);
        let detail = format!("{count}; {name}: {why}");
        Ok(match unready.len() == nodes.len() {
            true => Verdict::broken(detail, format!("see `kubectl describe node {name}`")),
            false => Verdict::doubtful(detail),
        })
    }

    pub(super) async fn addons(&self) -> Result<Verdict> {
        let is_wanted =
            |it: &&Entry| is_object(it) && !matches!(it.action, Action::Delete | Action::Keep);
        let objects = || self.entries.iter().filter(is_wanted);
        if let Some(missing) = objects().find(|it| it.action == Action::Create && !it.unread) {
            return Ok(Verdict::broken(format!("{} is missing", missing.address), APPLY));
        }
        // A read-only job is not expected to see Secrets, and the later checks do not need them.
        let (secrets, others): (Vec<&Entry>, Vec<_>) =
            objects().filter(|it| it.unread).partition(|it| it.document["kind"] == "Secret");
        if let Some(unread) = others.first() {
            let fix = "fix the read errors in the warnings".to_owned();
            return Ok(Verdict::Unknown {
                detail: format!("{} could not be read", unread.address),
                fix,
            });
        }
        let mut names = Vec::new();
        for entry in objects().filter(|entry| entry.document["spec"]["template"].is_object()) {
            let [namespace, name] = ["namespace", "name"]
                .map(|key| entry.document["metadata"][key].as_str().unwrap_or_default());
            let trouble = match &entry.note {
                Some(note) => Some(note.clone()),
                // One that is available now may still be crashing every minute.
                None => self.cluster.diagnose(&entry.document).await,
            };
            if let Some(trouble) = trouble {
                let fix =
                    format!("see `kubectl describe pods -n {namespace}`, and the logs of {name}");
                return Ok(Verdict::broken(format!("{name}: {trouble}"), fix));
            }
            names.push(name);
        }
        Ok(match secrets.first() {
            Some(unread) => Verdict::doubtful(format!(
                "{} could not be read; the rest is in place",
                unread.address
            )),
            None if names.is_empty() => Verdict::ok("all in place"),
            None => Verdict::ok(names.join(", ")),
        })
    }

    pub(super) async fn storage(&self) -> Result<Verdict> {
        let mut classes = self.cluster.everywhere(&[STORAGE_CLASS]).await?;
        classes.retain(storage_class::is_default);
        let names = Vec::from_iter(classes.iter().filter_map(|it| it["metadata"]["name"].as_str()));
        Ok(match names[..] {
            [] => Verdict::doubtful("no class is the default, so a claim has to name one"),
            [name] => Verdict::ok(format!("{name} is the default class")),
            _ => Verdict::doubtful(format!(
                "{} are all marked as the default class",
                names.join(", ")
            )),
        })
    }

    pub(super) async fn load_balancer(&self, id: &str) -> Result<Verdict> {
        let Some(service) = self.cluster.read(id).await? else {
            return Ok(Verdict::broken(format!("{id} is missing"), APPLY));
        };
        if let Some(address) = load_balancer_address(&service) {
            return Ok(Verdict::ok(address));
        }
        if service["spec"]["type"] != "LoadBalancer" {
            return Ok(Verdict::doubtful(format!("{id} is patched to have no load balancer")));
        }
        Ok(match self.cluster.diagnose(&service).await {
            Some(cause) => {
                Verdict::broken(cause, "fix the cause; the cloud controller retries automatically")
            }
            None => Verdict::broken(
                format!("{id} has no address"),
                "a new load balancer takes a few minutes; after that, check that the cluster has a load balancer controller",
            ),
        })
    }

    pub(super) async fn certificate(&self, namespace: &str) -> Result<Verdict> {
        let id = format!("Certificate/{namespace}/{CERTIFICATE}");
        let certificate = self.cluster.read(&id).await?.unwrap_or_default();
        if Condition::holds(&certificate, "Ready") {
            let until =
                certificate["status"]["notAfter"].as_str().map(|it| format!(", valid until {it}"));
            return Ok(Verdict::ok(format!("issued{}", until.unwrap_or_default())));
        }
        let name = &self.answers.tls.issuer;
        let issuer = self.cluster.read(&format!("ClusterIssuer/{name}")).await?.unwrap_or_default();
        if let Some(refusal) = Condition::of(&issuer, "Ready").filter(|it| !it.holds) {
            let fix = "check tls.email, and that the cluster can reach Let's Encrypt";
            return Ok(Verdict::broken(
                format!("the issuer {name} is not ready: {}", refusal.message),
                fix,
            ));
        }
        // The certificate itself says only that it is being issued.
        let challenges =
            self.cluster.list(&[CHALLENGE], Some(namespace), &ListParams::default()).await?;
        let pending = challenges.iter().filter(|it| it["spec"]["issuerRef"]["name"] == **name);
        let why = (pending.filter(|it| it["status"]["state"] != "valid"))
            .find_map(|it| it["status"]["reason"].as_str())
            .or(Condition::of(&certificate, "Ready").map(|it| it.message))
            .unwrap_or("cert-manager has not processed it yet");
        let fix = format!(
            "issuing takes a few minutes; after that, see `kubectl describe challenges -n {namespace}`"
        );
        Ok(Verdict::broken(format!("not issued: {why}"), fix))
    }
}
