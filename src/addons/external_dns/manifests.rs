//! external-dns's Kubernetes objects.

use k8s_openapi::api::core::v1::{
    Container, DownwardAPIProjection, DownwardAPIVolumeFile, EnvVar, EnvVarSource, KeyToPath,
    PodSpec, SecretKeySelector, SecretProjection, ServiceAccountTokenProjection, VolumeProjection,
};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::controller::{CREDENTIALS_FILE, Controller, Identity, Shared, credential_delivery};
use super::{flags, sources};
use crate::addons::parts::{AddonNamespace, App, StringMap, unless_empty, verbatim};
use crate::addons::pins::{self, PINS};
use crate::addons::pods::{Mount, Pod, Rollout, own_field, port, resources, variable};
use crate::addons::{Distribution, StagedManifests, TOKEN_FILE, WORKLOAD_IDENTITY_LABEL};
use crate::answers::{CredentialDelivery, DnsProvider, ExternalDns, ProcessOwner};

const AZURE_CONFIG_FILE: &str = "/etc/kubernetes/azure.json";
/// Contains a dot, so it cannot collide with a variable name in the same Secret.
const CREDENTIALS_KEY: &str = "provider.credentials";
const CONFIG_ANNOTATION: &str = "keelup/config";

const AZURE_IDENTITY: &str = "azure.workload.identity/client-id";
const AWS_IDENTITY: &str = "eks.amazonaws.com/role-arn";

pub fn home(settings: &ExternalDns) -> AddonNamespace {
    let labels = settings.namespace_labels.clone().into_iter().collect();
    AddonNamespace::new(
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

pub fn manifests(shared: &Shared<'_>, controller: &Controller<'_>) -> StagedManifests {
    let (answers, identity) = (shared.answers, &controller.identity);
    let settings = &answers.dns.external_dns;
    let app = App { name: &controller.name, namespace: &settings.namespace };
    let (image, tag) = (settings.image.as_deref(), settings.tag.as_deref());
    let image = pins::choose(&PINS.external_dns, &answers.images, image, tag);
    // A webhook gives a pod its account's identity only as the pod is created.
    let given = &settings.service_account_annotations;
    let account = (!given.is_empty()).then(|| {
        hex::encode(&Sha256::digest(json!(StringMap::from_iter(given.clone())).to_string())[..8])
    });
    let mut labels = identity.grant.pod_labels.clone();
    labels.extend(
        given
            .contains_key(AZURE_IDENTITY)
            .then(|| (WORKLOAD_IDENTITY_LABEL.to_owned(), "true".to_owned())),
    );
    let notes = [
        ("keelup/service-account", &account),
        ("keelup/identity", &identity.grant.description),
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

    let mut annotations = identity.grant.account_annotations.clone();
    annotations.extend(settings.service_account_annotations.clone());
    let mut prerequisites = app.account(annotations, sources::rules(settings));
    let names_its_user = settings.security_context != ProcessOwner::default();
    if names_its_user && shared.distribution == Distribution::OpenShift {
        prerequisites.push(app.own_user_permit());
    }
    prerequisites.retain(|_| controller.account == controller.name);
    // Two at once would race each other over the same records.
    let deployment = app.deployment(1, Rollout::Recreate, pod, shared.distribution);
    StagedManifests { prerequisites, services: Vec::new(), workload: vec![deployment] }
}

fn environment(settings: &ExternalDns, identity: &Identity) -> Vec<EnvVar> {
    let (mut plain, mut keys) = (StringMap::new(), StringMap::new());
    // With a role, EKS's webhook sets the right region, but only where none is set.
    if settings.provider == Some(DnsProvider::Aws)
        && !settings.service_account_annotations.contains_key(AWS_IDENTITY)
    {
        // Route 53 has no regions, but its client will not start without one.
        plain.insert("AWS_REGION".to_owned(), "us-east-1".to_owned());
    }
    match credential_delivery(settings) {
        Some(CredentialDelivery::Variable(name)) => {
            keys.insert(name.to_owned(), CREDENTIALS_KEY.to_owned())
        }
        Some(CredentialDelivery::FileNamedByVariable(name)) => {
            plain.insert(name.to_owned(), CREDENTIALS_FILE.to_owned())
        }
        Some(CredentialDelivery::FileNamedByFlag(_)) | None => None,
    };
    plain.extend(identity.grant.env.clone());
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
            audience: identity.grant.token_audience.map(str::to_owned),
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
    let as_file =
        credential_delivery(settings).filter(|it| !matches!(it, CredentialDelivery::Variable(_)));
    [
        identity.grant.token_audience.map(|_| one_file("token", TOKEN_FILE, &token)),
        identity.azure_config.as_ref().map(|_| one_file("config", AZURE_CONFIG_FILE, &config)),
        as_file.map(|_| one_file("credentials", CREDENTIALS_FILE, &credentials)),
    ]
    .into_iter()
    .flatten()
    .collect()
}
