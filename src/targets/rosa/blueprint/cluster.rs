//! The cluster's OCM request.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::network::Network;
use super::roles::Identities;
use super::{Builder, certificate};
use crate::answers::{Registries, word};
use crate::engine::{Handle, NodeBuilder};
use crate::providers::aws::iam::ServiceRole;
use crate::providers::ocm::{BaseDomain, Cluster, Document, Endpoint, Record, certificates};
use crate::providers::secret_refs::SecretRef;
use crate::targets::rosa::{key, names};

pub(super) fn listening(is_private: bool) -> &'static str {
    if is_private { "internal" } else { "external" }
}

impl Builder<'_> {
    pub(super) fn cluster(
        &mut self,
        record: &Handle<Record>,
        network: &Network,
        identities: &Identities,
    ) -> Handle<Cluster> {
        let (answers, rosa) = (self.answers, self.rosa);
        let balancers = ServiceRole::for_load_balancers();
        let balancers = self.aws.blueprint.add("roles.load-balancing", balancers).handle();
        let base_domain = self.base_domain(record);

        let mut fields = self.settings(network, identities);
        if let Some(prefix) = &rosa.domain.prefix {
            fields["domain_prefix"] = prefix.as_str().into();
        }
        if let Some(domain) = base_domain {
            fields["dns"] = json!({ "base_domain": domain });
        }
        if let Some(channel) = &rosa.channel {
            fields["channel"] = channel.as_str().into();
        }
        if let Some(group) = &rosa.channel_group {
            fields["channel_group"] = word(group).into();
        }
        let document = Document { at_creation: self.at_creation(network), ..Document::new(fields) };
        let (cluster, wait_policy) = (
            Cluster(self.with_certificates(document)),
            self.wait_policy(!self.facts.leaves_install_running),
        );
        (self.aws.blueprint.add(Cluster::ADDRESS, cluster))
            .after([record])
            .after([&balancers])
            .after(&network.routes)
            .after(&identities.operator_roles)
            .after(&identities.issuer.provider)
            .with_wait_policy(wait_policy)
            .announcing(|cluster| names::callback_notices(answers, rosa, &cluster.domain()))
            .handle()
    }

    /// The step that switches a running cluster's API between public and private, if needed.
    pub(super) fn endpoint(
        &mut self,
        cluster: &Handle<Cluster>,
    ) -> Option<NodeBuilder<'_, Endpoint>> {
        let listening = listening(self.rosa.endpoint.is_private()).to_owned();
        self.facts.listening.as_ref().filter(|it| **it != listening)?;
        Some(self.aws.blueprint.add("cluster.endpoint", Endpoint { listening }).inside(cluster))
    }

    fn base_domain(&mut self, record: &Handle<Record>) -> Option<String> {
        let (answers, rosa) = (self.answers, self.rosa);
        if !rosa.domain.reserve {
            return rosa.domain.base.clone();
        }
        let notices = |base: &Handle<BaseDomain>| match names::domain_prefix(answers, rosa) {
            Some(prefix) => {
                names::callback_notices(answers, rosa, &format!("{prefix}.{}", base.id()))
            }
            None => Vec::new(),
        };
        let domain = self.aws.blueprint.add(BaseDomain::ADDRESS, BaseDomain { noted: true });
        Some(domain.after([record]).announcing(notices).handle().id())
    }

    /// The fields that are compared with the cluster on every run.
    fn settings(&self, network: &Network, identities: &Identities) -> Value {
        let (rosa, [installer, support, worker]) = (self.rosa, &identities.account_arns);
        let (ranges, proxy, keys) = (&rosa.network, &rosa.proxy, &rosa.encryption);
        let subnets = network.for_workers.iter().chain(&network.for_load_balancers);
        let mut fields = json!({
            "name": self.answers.name,
            "version": self.facts.versions.control_plane,
            "network": {
                "machine_cidr": network.machine_cidr,
                "service_cidr": ranges.service_cidr,
                "pod_cidr": ranges.pod_cidr,
                "host_prefix": ranges.host_prefix,
            },
            "aws": {
                "subnet_ids": Vec::from_iter(subnets.map(|subnet| &subnet.reference)),
                "additional_allowed_principals": rosa.endpoint.allowed_principals,
                "kms_key_arn": keys.key_arn,
                "etcd_encryption": { "kms_key_arn": keys.etcd_key_arn },
                "sts": {
                    "role_arn": installer,
                    "support_role_arn": support,
                    "instance_iam_roles": { "worker_role_arn": worker },
                    "operator_role_prefix": identities.operator_prefix,
                    "oidc_config": { "id": identities.issuer.config_id },
                    "external_id": rosa.iam.external_id,
                },
            },
            "external_auth_config": { "enabled": rosa.external_auth },
            "proxy": {
                "http_proxy": proxy.http.as_deref().unwrap_or_default(),
                "https_proxy": proxy.https.as_deref().unwrap_or_default(),
                "no_proxy": proxy.no_proxy.join(","),
            },
            "registry_config": registry_config(&rosa.registries),
            "properties": rosa.properties,
        });
        if !self.facts.partition.is_govcloud() {
            fields["aws"]["billing_account_id"] =
                json!(rosa.billing_account.as_ref().unwrap_or(&self.facts.account));
        }
        fields
    }

    /// The fields sent only at creation: constants, and those managed later through the endpoint,
    /// the default pools and the built-in router.
    fn at_creation(&self, network: &Network) -> Value {
        let (rosa, workers) = (self.rosa, &self.rosa.workers);
        let zones: BTreeSet<&String> = network.for_workers.iter().flat_map(|it| &it.zone).collect();
        let mut nodes = json!({
            "compute_machine_type": { "kind": "MachineType", "id": workers.instance_type },
            "compute_root_volume": { "aws": { "size": workers.disk_gib } },
            "availability_zones": zones,
        });
        match workers.limits(network.pool_count()) {
            (min, max) if min == max => nodes["compute"] = min.into(),
            (min, max) => {
                nodes["autoscale_compute"] = json!({ "min_replicas": min, "max_replicas": max })
            }
        }
        let router = listening(rosa.endpoint.has_private_router());
        // FedRAMP's router is always private, and the `rosa` command names none there.
        let ingresses = (!self.facts.partition.is_govcloud()).then(
            || json!({ "items": [{ "kind": "Ingress", "default": true, "listening": router }] }),
        );
        json!({
            "kind": "Cluster",
            "product": { "kind": "Product", "id": "rosa" },
            "cloud_provider": { "kind": "CloudProvider", "id": "aws" },
            "region": { "kind": "CloudRegion", "id": rosa.region },
            "api": { "listening": listening(rosa.endpoint.is_private()) },
            "hypershift": { "enabled": true },
            // True of a hosted control plane wherever its workers are.
            "multi_az": true,
            "ccs": { "kind": "CCS", "enabled": true },
            "etcd_encryption": rosa.encryption.etcd_key_arn.is_some(),
            "fips": self.facts.partition.is_govcloud().then_some(true),
            "nodes": nodes,
            "aws": {
                "account_id": self.facts.account,
                "private_link": rosa.endpoint.is_private(),
                "ec2_metadata_http_tokens": workers.metadata_tokens,
                "additional_compute_security_group_ids": workers.security_groups,
                "tags": self.answers.tags,
            },
            "ingresses": ingresses,
        })
    }

    /// Certificates are not secret, so each gets a plain digest that anyone can compare and that
    /// identifies it.
    fn with_certificates(&self, document: Document) -> Document {
        let secret_ref = self.with_secrets(document, self.certificates());
        let can_compare =
            self.fingerprints.is_some_and(|it| !it.has_seed() || it.refusal().is_none());
        let secrets_fingerprint =
            can_compare.then(|| certificates::digests(&secret_ref.secrets)).flatten();
        Document { secrets_fingerprint, ..secret_ref }
    }

    fn certificates(&self) -> Vec<(String, SecretRef)> {
        let bundle = self.rosa.proxy.trust_bundle_file.iter().map(|path| {
            (
                "/additional_trust_bundle".to_owned(),
                certificate(key("proxy.trust_bundle_file"), path),
            )
        });
        let of_registries = self.rosa.registries.ca_files.iter().map(|(host, path)| {
            let pointer =
                format!("/registry_config/additional_trusted_ca/{}", host.replace('/', "~1"));
            (pointer, certificate(key("registries.ca_files"), path))
        });
        bundle.chain(of_registries).collect()
    }
}

fn registry_config(registries: &Registries) -> Value {
    let importable = |(domain, insecure): (&String, &bool)| json!({ "domain_name": domain, "insecure": insecure });
    let mut config = json!({
        "registry_sources": {
            "allowed_registries": registries.allowed,
            "blocked_registries": registries.blocked,
            "insecure_registries": registries.insecure,
        },
        "allowed_registries_for_import": Vec::from_iter(registries.allowed_for_import.iter().map(importable)),
        // Filled in as the request is sent.
        "additional_trusted_ca": {},
    });
    if let Some(id) = &registries.platform_allowlist {
        config["platform_allowlist"] = json!({ "id": id });
    }
    config
}
