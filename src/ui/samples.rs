//! Plans and runs for the front ends' tests, fixed so that snapshots do not follow the targets.

use serde_json::{Value, json};

use super::known_cluster::KnownCluster;
use crate::engine::{
    Action, Address, ClusterLocation, Entry, Event, Failure, Fault, FieldChange, FieldChanges,
    Finding, Hold, Holder, KindId, Outcome, Output, Plan, Purpose, Reply, Risk, Status, StepInfo,
    StepUpdate, Syntax, TimedEvent,
};
use crate::providers::record_store::Stored;
use crate::run::{Cluster, Contents, Inspection, Overview, StatusCheck, StatusChecks, Verdict};
use crate::targets::outputs::TO_DELEGATE;
use crate::targets::{Component, ComponentKind};

/// Each resource's address and kind, and the resources that it needs.
const RESOURCES: [(&str, &str, &[usize]); 7] = [
    ("network.vpc", "VPC", &[]),
    ("network.subnet.private-a", "subnet", &[0]),
    ("cluster.role", "IAM role", &[]),
    ("cluster.control-plane", "EKS cluster", &[1, 2]),
    ("nodes.pool.general", "node group", &[3]),
    ("dns.zone.main", "hosted zone", &[]),
    ("ingress.deployment", "Deployment", &[3, 4]),
];

fn entry(address: &str, label: &'static str) -> Entry {
    let (syntax, document) = match label {
        "IAM role" => {
            let allow = json!({"Effect": "Allow", "Action": "sts:AssumeRole"});
            (Syntax::Json, json!({"name": "shop-cluster", "trust": {"Statement": [allow]}}))
        }
        _ => (Syntax::Yaml, json!({"vpc": "<network.vpc.id>", "tags": {"team": "platform"}})),
    };
    Entry {
        address: Address::new(address),
        action: Action::Create,
        kind: KindId::new(label),
        id: None,
        fields: FieldChanges::default(),
        risks: Vec::new(),
        to_accept: Vec::new(),
        holds: Vec::new(),
        may_skip_drain: false,
        serves: None,
        requires: None,
        note: None,
        unread: false,
        withheld: false,
        is_prerequisite: false,
        document,
        syntax,
    }
}

pub fn offline_plan() -> Plan {
    Plan {
        purpose: Purpose::Apply,
        place: ClusterLocation {
            cluster: "shop".to_owned(),
            target: "eks",
            region: "us-east-1".to_owned(),
            account: None,
            caller: None,
        },
        entries: RESOURCES.iter().map(|(address, label, _)| entry(address, label)).collect(),
        findings: Vec::new(),
        record: None,
    }
}

pub fn verified_plan() -> Plan {
    let mut plan = offline_plan();
    plan.place.account = Some("111122223333".to_owned());
    plan.place.caller = Some("arn:aws:iam::111122223333:role/ops".to_owned());
    plan
}

pub fn update_plan() -> Plan {
    let change = |field: &str, old: Value, new: Value, forces_replacement| FieldChange {
        field: field.to_owned(),
        old,
        new,
        forces_replacement,
    };
    let mut plan = verified_plan();
    plan.entries[..3].iter_mut().for_each(|entry| entry.action = Action::Unchanged);
    plan.entries[3].action = Action::Update;
    plan.entries[3].fields.0.push(change("tags.team", Value::Null, json!("platform"), false));
    plan.entries[4].action = Action::Replace;
    plan.entries[4].id = Some("general".to_owned());
    plan.entries[4].fields.0.push(change("disk_gib", json!(50), json!(100), true));
    plan.entries[4].note = Some("its pods are evicted".to_owned());
    plan.entries[4].requires = Some("--replace nodes.pool.general".to_owned());
    plan.entries[4].holds.push(Hold::Replace);
    let warning = Finding::warning("leaves standard support in 40 days", "raise it to 1.36");
    plan.findings.push(warning.about("target.eks.version"));
    plan
}

/// With one change of each kind that needs consent.
pub fn held_plan() -> Plan {
    let mut plan = update_plan();
    plan.entries[3].risks.push(Risk::exposes("the API becomes public"));
    plan.entries[3].to_accept.push("--allow cluster.control-plane".to_owned());
    let zone = &mut plan.entries[5];
    (zone.action, zone.id, zone.requires) =
        (Action::Delete, Some("Z1".into()), Some("--prune".into()));
    zone.holds.push(Hold::Prune);
    plan
}

/// It keeps the zone.
pub fn destroy_plan() -> Plan {
    let mut plan = Plan { purpose: Purpose::Destroy, ..verified_plan() };
    plan.entries.iter_mut().for_each(|entry| entry.action = Action::Delete);
    let zone = &mut plan.entries[5];
    (zone.action, zone.id) = (Action::Keep, Some("Z1".into()));
    zone.holds.push(Hold::Data("3 records".to_owned()));
    plan
}

/// `run` names the run that saved the record, and `tags` are among its answers.
pub fn recorded(name: &str, run: &str, tags: Value) -> Cluster {
    let document = json!({
        "format": 1,
        "run": run,
        "last_run": {"command": "apply", "who": "role/ops", "host": "build-3", "at": "2026-12-30T09:14:00Z", "keelup": "0.1.0"},
        "answers": {
            "name": name,
            "tags": tags,
            "target": {"eks": {"region": "us-east-1"}},
            "dns": {"zones": {"main": {"domain": "shop.example.com", "create": true}}, "external_dns": {"owner_id": "first"}},
        },
    });
    let stored = Stored { document: Some(document.to_string()), holder: None };
    let place = ClusterLocation { cluster: name.to_owned(), caller: None, ..verified_plan().place };
    Cluster { place, record: Contents::of(Some(&stored)), lock: None }
}

pub fn cluster(name: &str) -> KnownCluster {
    recorded(name, "first", json!({"team": "web"})).into()
}

pub fn locked_cluster(name: &str) -> KnownCluster {
    let (who, host, command) = ("role/ci".to_owned(), "runner".to_owned(), "apply".to_owned());
    let mut known = cluster(name);
    known.cluster.lock = Some(Holder { who, host, command, ..Holder::default() });
    known
}

/// Of a cluster that has drifted, and can be upgraded.
pub fn overview() -> Overview {
    let mut plan = update_plan();
    plan.entries[4..].iter_mut().for_each(|entry| entry.action = Action::Unchanged);
    let nodes =
        StatusCheck { link: "nodes", verdict: Verdict::Ok { detail: "2 of 2 are ready".into() } };
    let inspection =
        Inspection { plan, exists: true, chain: StatusChecks(vec![nodes]), outputs: Vec::new() };
    let components = Ok(vec![
        Component::new(ComponentKind::ControlPlane, "shop", "1.35", Some("1.36")),
        Component::new(ComponentKind::Addon, "coredns", "v1.12.1", Some("v1.12.4")),
    ]);
    Overview { inspection, components, values: vec![("vpc_id".into(), "vpc-0a1b".into())] }
}

fn refusal() -> Fault {
    let reply = Reply {
        call: "route53:CreateHostedZone".to_owned(),
        code: "AccessDenied".to_owned(),
        request_id: Some("7f3a-41c2".to_owned()),
    };
    Fault { reply: Some(reply.into()), ..Fault::permanent("you may not do this\x1b[2J") }
        .advise("allow route53:CreateHostedZone, then run again")
}

pub fn outcome(status: Status) -> Outcome {
    let output = |key: &str, label: &str, value: &str, hint: Option<&str>| Output {
        key: key.to_owned(),
        label: label.to_owned(),
        value: value.to_owned(),
        hint: hint.map(str::to_owned),
    };
    let (export, servers) =
        ("export KUBECONFIG=/state/shop/kubeconfig", "ns-1.example.net\nns-2.example.org");
    let mut outcome = Outcome::new(status, Vec::new());
    match status {
        Status::Done => outcome.outputs.extend([
            output("kubeconfig", "Kubeconfig", "/state/shop/kubeconfig", Some(export)),
            output("api_endpoint", "Kubernetes API", "https://api.example.net", None),
            output("name_servers.main", "Name servers for example.com", servers, Some(TO_DELEGATE)),
        ]),
        Status::Failed => {
            outcome
                .failures
                .push(Failure { address: Address::new("dns.zone.main"), error: refusal() });
        }
        Status::Interrupted => {}
    }
    outcome
}

pub fn report(second: u64, event: Event) -> TimedEvent {
    TimedEvent { event, time: jiff::Timestamp::UNIX_EPOCH, elapsed_ms: second * 1000 }
}

pub fn step(second: u64, step: usize, update: StepUpdate) -> TimedEvent {
    let address = Address::new(RESOURCES[step].0);
    report(second, Event::Step { step, address, action: Action::Create, update })
}

/// A run that has got as far as waiting for the control plane.
pub fn run_under_way() -> Vec<TimedEvent> {
    let steps = RESOURCES.map(|(address, label, needs)| StepInfo {
        address: Address::new(address),
        action: Action::Create,
        kind: KindId::new(label),
        needs: needs.to_vec(),
        needs_started: Vec::new(),
        typical_seconds: 60,
    });
    let place = verified_plan().place;
    vec![
        report(0, Event::RunStarted { purpose: Purpose::Apply, place, steps: steps.to_vec() }),
        step(0, 0, StepUpdate::Started),
        step(0, 2, StepUpdate::Started),
        step(0, 5, StepUpdate::Started),
        step(2, 2, StepUpdate::Done),
        step(4, 0, StepUpdate::Done),
        step(4, 1, StepUpdate::Started),
        step(7, 1, StepUpdate::Done),
        step(7, 3, StepUpdate::Started),
        step(7, 3, StepUpdate::Progress { message: "creating".to_owned() }),
        step(9, 3, StepUpdate::Progress { message: "the cluster is CREATING".to_owned() }),
    ]
}

/// The same run after one step has failed, while others go on.
pub fn failing_run() -> Vec<TimedEvent> {
    let mut reports = run_under_way();
    reports.push(step(75, 5, StepUpdate::Failed { error: refusal() }));
    reports
}
