//! Checks over the blueprints of answers under which, between them, every option applies.

mod names;

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::preview_offline;
use crate::answers::{Document, Field, KeyPath, Shape, Source};

/// Answers under which, between them, every option applies. Each is a file and some `--set` flags.
const STARTING_POINTS: [(&str, &[&str]); 18] = [
    ("existing-hand-off.yaml", &[]),
    (
        "existing-hand-off.yaml",
        &[
            "gitops={url: 'git@git.example.com:a.git', credentials: {https: null, ssh: {key: {env: A}, known_hosts: {env: B}}}}",
        ],
    ),
    ("existing-full.yaml", &[]),
    (
        "existing-full.yaml",
        &[
            "dns.external_dns={provider: google, secret_env: {A: {env: A}}}",
            "ingress={controller: traefik, config: null, default_backend: {run: null, service: a/b}}",
            "patches=null",
            "tls.solver={cloudflare: null, google: {project: edge-dns}}",
        ],
    ),
    (
        "existing-full.yaml",
        &[
            "tls.solver={cloudflare: null, route53: {access_key_id: AKIAIOSFODNN7EXAMPLE, secret_access_key: {env: A}}}",
        ],
    ),
    (
        "existing-full.yaml",
        &[
            "tls.solver={cloudflare: null, azure: {subscription: 11111111-1111-1111-1111-111111111111, resource_group: a, client_id: 22222222-2222-2222-2222-222222222222, tenant: 33333333-3333-3333-3333-333333333333, client_secret: {env: A}}}",
        ],
    ),
    ("eks-full.yaml", &["dns.zones.below={domain: below.full.example.com, create: true}"]),
    ("aks-full.yaml", &["target.aks.nodes.proximity_placement=false"]),
    ("aks-brought.yaml", &[]),
    (
        "aks-brought.yaml",
        &[
            "target.aks.network.egress={via: nat-gateway, route_table: null, public_ip: null}",
            "target.aks.network.subnets={misc: {existing: null, cidr: 10.8.9.0/24}, postgres: {existing: null, cidr: 10.8.10.0/24}, netapp: {existing: null, cidr: 10.8.11.0/24}}",
            "target.aks.endpoint=null",
            "target.aks.node_pools.a.min=1",
            "target.aks.cluster_identity={existing: null, service_principal: {client_id: 11111111-1111-1111-1111-111111111111, object_id: 22222222-2222-2222-2222-222222222222, secret: {env: A}}}",
        ],
    ),
    ("aks-brought.yaml", &["target.aks.network.egress={route_table: null, next_hop: 10.8.0.4}"]),
    (
        "eks-full.yaml",
        &[
            "target.eks.admins=arn:aws:iam::111122223333:role/Other",
            "target.eks.node_pools={general: {starting_size: null}, old: {zones: null}}",
            "workload_identities.reports.policies=arn:aws:iam::aws:policy/Other",
        ],
    ),
    (
        "eks-full.yaml",
        &[
            "target.eks.network={zones: null, nat: null, subnets: {private: [subnet-00000001, subnet-00000002], public: [subnet-00000003]}}",
            "target.eks.encryption=null",
            "dns.zones.main.create=false",
            "dns.zones.main.domain=example.com",
        ],
    ),
    ("rosa-full.yaml", &["target.rosa.network.zone_names=null", "target.rosa.account=null"]),
    ("rosa-brought.yaml", &[]),
    ("rosa-bare.yaml", &["target.rosa.node_pools.a.spot=true"]),
    (
        "rosa-bare.yaml",
        &[
            "target.rosa.admin=null",
            "target.rosa.network={zones: null, subnets: {private: [subnet-00000001], public: [subnet-00000002]}}",
            "dns.zones.main.domain=example.com",
        ],
    ),
    (
        "rosa-bare.yaml",
        &[
            "target.rosa.region=us-east-2",
            "target.rosa.admin=null",
            "target.rosa.network={zones: 3}",
            "target.rosa.iam.oidc.config_id=other",
            "target.rosa.node_pools.a.zone=2",
            "identity.providers.a.github={client_id: a, client_secret: {env: A}, organizations: [a]}",
            "identity.providers.b.ldap.url=ldap://a.example.com",
        ],
    ),
];

/// These change no resource. The integration tests cover what they do.
const NOT_IN_THE_BLUEPRINT: [&str; 14] = [
    "format",
    "target.aks.credentials",
    "target.aks.partner_id",
    "target.eks.profile",
    "target.existing.context",
    "target.existing.kubeconfig",
    "target.rosa.acknowledge_upgrade_to",
    "target.rosa.profile",
    "target.rosa.wait.cluster",
    "target.rosa.wait.create_minutes",
    "target.rosa.wait.destroy",
    "target.rosa.wait.destroy_minutes",
    "target.rosa.wait.ignore_pool_deletion_errors",
    "target.rosa.wait.workers",
];

#[test]
fn every_option_changes_the_blueprint() {
    let mut has_effect = BTreeMap::new();
    name_options(Shape::root(), "", &mut has_effect);
    for (file, settings) in STARTING_POINTS {
        let document = starting_point(file, settings);
        let trial = Trial { before: resources(&document).unwrap(), document };
        trial.vary(Shape::root(), &KeyPath::root(), "", &mut has_effect);
    }
    has_effect
        .retain(|name, has_effect| !*has_effect && !NOT_IN_THE_BLUEPRINT.contains(&name.as_str()));
    assert_eq!(has_effect.keys().collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn every_managed_field_is_fixed_or_has_a_risk_class() {
    let mut unclassed = BTreeSet::new();
    for (file, settings) in STARTING_POINTS {
        let answers = starting_point(file, settings).check().unwrap().answers;
        unclassed.extend(crate::targets::offline(&answers).1.unclassed());
    }
    assert_eq!(Vec::from_iter(unclassed), [""; 0]);
}

fn starting_point(file: &str, settings: &[&str]) -> Document {
    let files = vec![[env!("CARGO_MANIFEST_DIR"), "tests/answers", file].iter().collect()];
    let settings = settings.iter().map(ToString::to_string).collect();
    let document = Source { files, settings, ..Source::default() }.load().unwrap();
    document.check().expect("the starting point is valid");
    document
}

fn is_option(shape: &Shape) -> bool {
    match shape {
        Shape::Map { entry, .. } => is_option(entry),
        other => other.fields().is_empty(),
    }
}

fn below(name: &str, key: &str) -> String {
    format!("{name}.{key}").trim_start_matches('.').to_owned()
}

fn name_options(shape: &Shape, name: &str, all: &mut BTreeMap<String, bool>) {
    match shape {
        _ if is_option(shape) => drop(all.insert(name.to_owned(), false)),
        Shape::Map { entry, .. } => name_options(entry, &below(name, "*"), all),
        _ => shape
            .fields()
            .iter()
            .for_each(|field| name_options(&field.shape, &below(name, &field.key), all)),
    }
}

fn resources(document: &Document) -> Option<Value> {
    let plan = preview_offline(&document.check().ok()?.answers);
    Some(json!((plan.entries, plan.record)))
}

struct Trial {
    document: Document,
    before: Value,
}

impl Trial {
    fn vary(
        &self,
        shape: &Shape,
        path: &KeyPath,
        name: &str,
        has_effect: &mut BTreeMap<String, bool>,
    ) {
        if let Shape::Map { entry, .. } = shape {
            for key in self
                .document
                .get(path)
                .and_then(Value::as_object)
                .into_iter()
                .flat_map(|it| it.keys())
            {
                self.vary(entry, &path.child(key), &below(name, "*"), has_effect);
            }
        }
        for field in shape.fields() {
            let (path, name) = (path.child(&field.key), below(name, &field.key));
            match has_effect.get_mut(&name) {
                Some(seen) => {
                    *seen = *seen
                        || other_values(field).into_iter().any(|value| self.changes(&path, value))
                }
                None => self.vary(&field.shape, &path, &name, has_effect),
            }
        }
    }

    fn changes(&self, path: &KeyPath, value: Value) -> bool {
        let mut document = self.document.clone();
        document.set(path, value);
        resources(&document).is_some_and(|after| after != self.before)
    }
}

/// Values to try, of which at least one should be valid and new.
fn other_values(field: &Field) -> Vec<Value> {
    let mut values = Vec::from_iter(field.example.clone());
    values.extend(values_of(&field.shape));
    values
}

fn values_of(shape: &Shape) -> Vec<Value> {
    match shape {
        Shape::Flag => vec![json!(true), json!(false)],
        Shape::Integer(range) => [*range.start(), 3, 7].map(Value::from).into(),
        Shape::Choice(choices) => choices.iter().map(|choice| json!(choice.value)).collect(),
        Shape::List { item, .. } => values_of(item).into_iter().map(|item| json!([item])).collect(),
        Shape::Map { entry, .. } => {
            values_of(entry).into_iter().map(|entry| json!({ "other": entry })).collect()
        }
        _ => [
            "other",
            "other.example.com",
            "https://other.example.com",
            "10.1.0.0/16",
            "us-west-2",
            "c6i.large",
            "env:OTHER",
            "other/name",
            "other@example.com",
            &"0".repeat(64),
        ]
        .map(Value::from)
        .into(),
    }
}
