//! Replies that Azure really gave, put through keelup's own reading of them.
//!
//! The recordings are Azure Service Operator's and are not in this repository. `KEELUP_RECORDINGS`
//! names their folder: each file has `exchanges`, of a `request` and a `response`.

use std::collections::{BTreeMap, BTreeSet};

use reqwest::header::HeaderMap;
use serde::Deserialize;
use serde_json::{Value, json};
use url::Url;

use super::response::{OperationState, Response};
use super::types::*;
use super::{Arm, ResourceType, same, text};
use crate::engine::{FaultClass, FieldChanges, Health, Kind, Owner};

#[derive(Deserialize)]
struct Recording {
    exchanges: Vec<Exchange>,
}

#[derive(Deserialize)]
struct Exchange {
    request: Request,
    response: Value,
}

#[derive(Deserialize)]
struct Request {
    method: String,
    url: String,
    #[serde(default)]
    body: Value,
}

impl Exchange {
    fn path(&self) -> String {
        path_of(&self.request.url)
    }

    fn reply(&self) -> Response {
        let headers = self.response["headers"].as_object().unwrap().iter();
        let headers: HeaderMap = headers
            .map(|(name, it)| (name.parse().unwrap(), it.as_str().unwrap().parse().unwrap()))
            .collect();
        let status = u16::deserialize(&self.response["status"]).unwrap();
        Response::new(
            &self.request.method.parse().unwrap(),
            &self.path(),
            status,
            headers,
            self.response["body"].clone(),
        )
    }
}

fn path_of(url: &str) -> String {
    Url::parse(url).unwrap().path().replace("%20", " ")
}

fn recordings() -> Vec<Vec<Exchange>> {
    let files = std::fs::read_dir(std::env::var("KEELUP_RECORDINGS").unwrap())
        .unwrap()
        .map(|it| it.unwrap().path());
    let files =
        BTreeSet::from_iter(files.filter(|it| it.extension().is_some_and(|it| it == "json")));
    let read = |file| serde_json::from_slice::<Recording>(&std::fs::read(file).unwrap()).unwrap();
    files.into_iter().map(|file| read(file).exchanges).collect()
}

#[test]
#[ignore = "needs the recordings"]
fn every_recorded_refusal_is_an_absence_or_is_waited_out() {
    let all = recordings().into_iter().flatten();
    let refusals = Vec::from_iter(all.map(|it| it.reply()).filter(|it| it.status >= 400));
    assert!(refusals.len() > 10);
    for reply in refusals {
        let fault = reply.refusal();
        assert_eq!(reply.is_absent(), reply.status == 404, "{fault}");
        assert!(reply.is_absent() || matches!(fault.class, FaultClass::NotYet(_)), "{fault}");
    }
}

#[test]
#[ignore = "needs the recordings"]
fn every_recorded_operation_is_followed_to_its_end() {
    let mut ends = Vec::new();
    for exchanges in recordings() {
        let mut running = BTreeMap::new();
        for exchange in &exchanges {
            let reply = exchange.reply();
            if let Some(reports_status) = running.remove(&exchange.path()) {
                match reply.state(reports_status).unwrap() {
                    OperationState::Running => {
                        running.insert(exchange.path(), reports_status);
                    }
                    end => ends.push((end, text(&reply.body, "/status").to_owned())),
                }
            } else if exchange.request.method == "GET" {
                assert!(reply.body["status"].is_null(), "{} is polled unasked", exchange.path());
            } else {
                running.extend(reply.operation().map(|(url, it)| (path_of(url), it)));
            }
        }
    }
    assert!(ends.len() > 15, "{ends:?}");
    // The only failures in them are writes to a busy server.
    for (end, status) in ends {
        assert_eq!(
            end,
            if status == "Failed" { OperationState::Displaced } else { OperationState::Over },
            "{status}"
        );
    }
}

/// The fields in which a resource that was written with `sent` and read as `found` would drift.
type Drift = fn(&Value, &Value) -> String;

fn drift<T: ResourceType>(sent: &Value, found: &Value) -> String {
    let live = Arm::<T>::read(Owner::Cluster, found.clone()).unwrap();
    assert_eq!(live.health, Health::Ready, "{}", live.id);
    let wanted = Arm::<T>::new(&live.id, sent.clone());
    FieldChanges::between(&json!(wanted.managed_part(live.spec)), &json!(wanted)).names()
}

fn drift_of(found: &Value) -> Option<Drift> {
    macro_rules! by_type {
        ($($name:ty),*) => { [$((<$name>::API.path, drift::<$name> as Drift)),*] };
    }
    let all = by_type![
        Cluster,
        Pool,
        Identity,
        Diagnostics,
        Registry,
        Replica,
        Server,
        FirewallRule,
        Vnet,
        Subnet,
        SecurityRule,
        NatGateway,
        PublicZone,
        PrivateZone,
        ZoneLink
    ];
    all.into_iter().find(|it| same(it.0, text(found, "/type"))).map(|it| it.1)
}

/// What the recorder sent, without what keelup leaves out of a comparison or never sends.
fn as_keelup_would_send(mut body: Value) -> Value {
    for path in ["name", "properties.administratorLoginPassword", "properties.agentPoolProfiles"] {
        super::document::remove(&mut body, path);
    }
    super::document::drop_nulls(&mut body);
    body
}

#[test]
#[ignore = "needs the recordings"]
fn what_is_read_back_shows_no_drift_unless_it_differs() {
    let mut types = BTreeSet::new();
    for exchanges in recordings() {
        let mut written = BTreeMap::new();
        for exchange in exchanges {
            let (path, found) = (exchange.path(), exchange.reply().body);
            if exchange.request.method == "PUT" {
                written.insert(path, as_keelup_would_send(exchange.request.body));
            } else if exchange.request.method == "DELETE" {
                written.remove(&path);
            } else if let Some((sent, drift)) = written.get_mut(&path).zip(drift_of(&found)) {
                assert_eq!(drift(sent, &found), "", "{path}: sent {sent:#}, and found {found:#}");
                let mut other = sent.clone();
                other["tags"]["team"] = "another".into();
                assert_eq!(drift(&other, &found), "tags.team");
                types.insert(text(&found, "/type").to_owned());
            }
        }
    }
    assert!(types.len() >= 12, "{types:?}");
}
