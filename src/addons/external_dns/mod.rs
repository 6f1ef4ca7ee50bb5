//! external-dns, which keeps a DNS record for each Ingress and load balancer.

mod flags;
mod sources;

use k8s_openapi::api::core::v1::{
    Container, DownwardAPIProjection, DownwardAPIVolumeFile, EnvVar, EnvVarSource, KeyToPath,
    PodSpec, SecretKeySelector, SecretProjection, ServiceAccountTokenProjection, VolumeProjection,
};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::parts::{App, Home, Texts, unless_empty, verbatim};
use super::pins::{self, PINS};
use super::pods::{Mount, Pod, Rollout, own_field, port, resources, variable};
use super::tls::WORKLOAD_IDENTITY_LABEL;
use super::{Addon, Distribution};
use crate::answers::{Answers, DnsProvider, ExternalDns, Handover, ProcessOwner, Zone};
pub use flags::ANNOTATION_PREFIXES;
pub use sources::required_apis;

pub const TOKEN_FILE: &str = "/var/run/secrets/cloud/token";
const AZURE_CONFIG_FILE: &str = "/etc/kubernetes/azure.json";
const CREDENTIALS_FILE: &str = "/etc/external-dns/credentials";
/// With a dot, which the name of no variable beside it can have.
const CREDENTIALS_KEY: &str = "provider.credentials";
const CONFIG_ANNOTATION: &str = "keelup/config";

const AZURE_IDENTITY: &str = "azure.workload.identity/client-id";
const AWS_IDENTITY: &str = "eks.amazonaws.com/role-arn";

/// One copy of external-dns. Azure needs one for public zones and one for private ones.
#[derive(Debug, Clone)]
pub struct Controller<'a> {
    name: String,
    /// The name of its service account. If that is another's, so are its rights.
    account: String,
    zones: Vec<&'a Zone>,
    identity: Identity,
}

impl<'a> Controller<'a> {
    pub fn new(name: String, zones: Vec<&'a Zone>, identity: Identity) -> Self {
        Self { account: name.clone(), name, zones, identity }
    }

    /// Two, if it has a public and a private Route 53 zone of one name. It would pool their
    /// records, and leave out of one zone what the other has.
    pub fn by_zone_type(self, settings: &ExternalDns) -> Vec<Self> {
        let (private, public): (Vec<_>, Vec<_>) =
            self.zones.iter().copied().partition(|it: &&Zone| it.private);
        let has_namesakes =
            private.iter().any(|zone| public.iter().any(|it| it.domain == zone.domain));
        if !has_namesakes
            || settings.provider != Some(DnsProvider::Aws)
            || !settings.custom_args.is_empty()
        {
            return vec![self];
        }
        let mut both = vec![
            Self { zones: public, ..self.clone() },
            Self { name: format!("{}-private", self.name), zones: private, ..self },
        ];
        for (controller, kind) in both.iter_mut().zip(["public", "private"]) {
            controller.identity.args.push(format!("--aws-zone-type={kind}"));
        }
        both
    }
}

/// How a controller gets into the zones of the cluster's own cloud.
#[derive(Debug, Clone, Default)]
pub struct Identity {
    pub args: Vec<String>,
    pub env: Texts,
    pub account_annotations: Texts,
    pub pod_labels: Texts,
    /// The text of `azure.json`. It must hold no secret.
    pub azure_config: Option<String>,
    /// If set, a token of the service account for this audience is mounted at [`TOKEN_FILE`].
    pub token_audience: Option<&'static str>,
    /// Credentials are injected when the pod is created, so a change to this has to restart it.
    pub description: Option<String>,
}

/// What all copies have in common.
pub struct Shared<'a> {
    pub answers: &'a Answers,
    pub distribution: Distribution,
    /// The flags by which it marks its records.
    pub ownership: Vec<String>,
    /// That of the Secret, if there is one.
    pub revision: Option<String>,
}

pub fn home(settings: &ExternalDns) -> Home {
    let labels = settings.namespace_labels.clone().into_iter().collect();
    Home::new(
        &settings.namespace,
        (settings.create_namespace, "dns.external_dns.namespace"),
        labels,
    )
}

pub fn secret(settings: &ExternalDns) -> Option<Value> {
    let variables = settings.secret_env.iter().map(|(name, secret)| (name.as_str(), secret));
    let values: Vec<_> =
        settings.credentials.iter().map(|it| (CREDENTIALS_KEY, it)).chain(variables).collect();
    let app = App { name: &settings.name, namespace: &settings.namespace };
    (!values.is_empty()).then(|| app.secret(values))
}

pub fn manifests(shared: &Shared<'_>, controller: &Controller<'_>) -> Addon {
    let (answers, identity) = (shared.answers, &controller.identity);
    let settings = &answers.dns.external_dns;
    let app = App { name: &controller.name, namespace: &settings.namespace };
    let (image, tag) = (settings.image.as_deref(), settings.tag.as_deref());
    let image = pins::choose(&PINS.external_dns, &answers.images, image, tag);
    // A webhook gives a pod its account's identity only as the pod is created.
    let given = &settings.service_account_annotations;
    let account = (!given.is_empty()).then(|| {
        hex::encode(&Sha256::digest(json!(Texts::from_iter(given.clone())).to_string())[..8])
    });
    let mut labels = identity.pod_labels.clone();
    labels.extend(
        given
            .contains_key(AZURE_IDENTITY)
            .then(|| (WORKLOAD_IDENTITY_LABEL.to_owned(), "true".to_owned())),
    );
    let notes = [
        ("keelup/service-account", &account),
        ("keelup/identity", &identity.description),
        ("keelup/secret-revision", &shared.revision),
        (CONFIG_ANNOTATION, &identity.azure_config),
    ];
    let note = |(key, text): (&str, &Option<String>)| Some((key.to_owned(), text.clone()?));
    let pod = Pod {
        container: Container {
            env: unless_empty(environment(settings, identity)),
            ports: Some(vec![port("health", 7979, "TCP")]),
            resources: resources(&settings.resources),
            ..app.container(image, flags::of(shared, controller), "/healthz")
        },
        mounts: mounts(settings, identity),
        owner: settings.security_context.clone(),
        labels,
        annotations: notes.into_iter().filter_map(note).collect(),
        spec: PodSpec {
            service_account_name: Some(controller.account.clone()),
            node_selector: unless_empty(settings.node_selector.clone().into_iter().collect()),
            ..Default::default()
        },
    };

    let mut annotations = identity.account_annotations.clone();
    annotations.extend(settings.service_account_annotations.clone());
    let mut prerequisites = app.account(annotations, sources::rules(settings));
    let names_its_user = settings.security_context != ProcessOwner::default();
    if names_its_user && shared.distribution == Distribution::OpenShift {
        prerequisites.push(app.own_user_permit());
    }
    prerequisites.retain(|_| controller.account == controller.name);
    // Two at once would race each other over the same records.
    let deployment = app.deployment(1, Rollout::Recreate, pod, shared.distribution);
    Addon { prerequisites, services: Vec::new(), workload: vec![deployment] }
}

fn handover(settings: &ExternalDns) -> Option<Handover> {
    settings.credentials.as_ref().and(settings.provider?.handover())
}

fn environment(settings: &ExternalDns, identity: &Identity) -> Vec<EnvVar> {
    let (mut plain, mut keys) = (Texts::new(), Texts::new());
    // With a role, EKS's webhook sets the right region, but only where none is set.
    if settings.provider == Some(DnsProvider::Aws)
        && !settings.service_account_annotations.contains_key(AWS_IDENTITY)
    {
        // Route 53 has no regions, but its client will not start without one.
        plain.insert("AWS_REGION".to_owned(), "us-east-1".to_owned());
    }
    match handover(settings) {
        Some(Handover::Variable(name)) => keys.insert(name.to_owned(), CREDENTIALS_KEY.to_owned()),
        Some(Handover::FileNamedByVariable(name)) => {
            plain.insert(name.to_owned(), CREDENTIALS_FILE.to_owned())
        }
        Some(Handover::FileNamedByFlag(_)) | None => None,
    };
    plain.extend(identity.env.clone());
    plain.extend(settings.env.iter().map(|(name, value)| (name.clone(), verbatim(value))));
    keys.extend(settings.secret_env.keys().map(|name| (name.clone(), name.clone())));
    plain.retain(|name, _| !keys.contains_key(name));
    let from_secret = |(name, key)| {
        let key = SecretKeySelector { name: settings.name.clone(), key, optional: None };
        let source = EnvVarSource { secret_key_ref: Some(key), ..Default::default() };
        EnvVar { name, value: None, value_from: Some(source) }
    };
    let plain = plain.into_iter().map(|(name, value)| variable(&name, value));
    plain.chain(keys.into_iter().map(from_secret)).collect()
}

fn mounts(settings: &ExternalDns, identity: &Identity) -> Vec<Mount> {
    let one_file = |name, path: &'static str, source: &dyn Fn(String) -> VolumeProjection| {
        let (folder, file) = path.rsplit_once('/').unwrap_or_default();
        Mount::projected(name, folder, vec![source(file.to_owned())])
    };
    let token = |path| VolumeProjection {
        service_account_token: Some(ServiceAccountTokenProjection {
            audience: identity.token_audience.map(str::to_owned),
            expiration_seconds: Some(3600),
            path,
        }),
        ..Default::default()
    };
    // The text comes from an annotation on the pod, so that a change to it restarts the pod.
    let config = |path| {
        let field_ref = own_field(format!("metadata.annotations['{CONFIG_ANNOTATION}']"));
        let items = Some(vec![DownwardAPIVolumeFile { path, field_ref, ..Default::default() }]);
        VolumeProjection {
            downward_api: Some(DownwardAPIProjection { items }),
            ..Default::default()
        }
    };
    let credentials = |path| {
        let items = Some(vec![KeyToPath { key: CREDENTIALS_KEY.to_owned(), path, mode: None }]);
        let secret = SecretProjection { name: settings.name.clone(), items, optional: None };
        VolumeProjection { secret: Some(secret), ..Default::default() }
    };
    let as_file = handover(settings).filter(|it| !matches!(it, Handover::Variable(_)));
    [
        identity.token_audience.map(|_| one_file("token", TOKEN_FILE, &token)),
        identity.azure_config.as_ref().map(|_| one_file("config", AZURE_CONFIG_FILE, &config)),
        as_file.map(|_| one_file("credentials", CREDENTIALS_FILE, &credentials)),
    ]
    .into_iter()
    .flatten()
    .collect()
}
