//! Builds the blueprint from the answers and the facts. Makes no API calls.

mod addons;
mod cluster;
mod extras;
mod identity;
mod network;
mod passwords;
mod pools;
mod roles;
mod sign_in;

use std::time::Duration;

use super::cluster_id;
use super::facts::Facts;
use crate::addons::{AddonFacts, Addons};
use crate::answers::{Answers, Rosa, Secret};
use crate::engine::{Blueprint, Handle, NodeBuilder, WaitPolicy};
use crate::providers::ocm::{Cluster, Collection, Document, Fingerprints, Part, Record, Seed};
use crate::providers::secret_refs::SecretRef;
use crate::targets::aws::builder::{AwsBuilder, TokenIssuer};
use crate::targets::aws::features;
use crate::targets::upgrade::POOLS_WAIT_NOTE;
use identity::RosaPlatform;

pub(super) const RECORD: &str = "cluster.record";
pub(super) const OIDC_KEY: &str = "oidc.key";
pub(super) const OIDC_PROVIDER: &str = "oidc.provider";

/// Offline, secrets get no fingerprints.
pub(super) fn build(
    answers: &Answers,
    rosa: &Rosa,
    facts: &Facts,
    addons: &AddonFacts,
    fingerprints: Option<&Fingerprints>,
) -> Blueprint {
    let aws = AwsBuilder {
        answers,
        addons,
        cluster_id: cluster_id(answers, rosa),
        account: &facts.account,
        partition: facts.partition,
        role_path: &rosa.iam.path,
        role_boundary: rosa.iam.permissions_boundary.as_ref(),
        notes: vec![
            (features::NOTE, facts.features.note()),
            (POOLS_WAIT_NOTE, facts.versions.pools_wait_at.clone()),
        ],
        blueprint: Blueprint::default(),
    };
    let mut builder = Builder { answers, rosa, facts, fingerprints, seeded: Vec::new(), aws };
    let name = Record::name_for(&builder.aws.cluster_id);
    let record = builder.aws.add(RECORD, |tags| Record { name, tags }).handle();
    let network = builder.network();
    let identities = builder.identities(&record);
    let cluster = builder.cluster(&record, &network, &identities);
    let zones = builder.aws.zones(&facts.hosted_zones, &network.vpc_id, network.vpc.as_ref());
    let issuer = &identities.issuer;
    let token_issuer =
        TokenIssuer { provider_arn: issuer.provider_arn.clone(), url: issuer.url.clone() };
    let mut platform = RosaPlatform { aws: &mut builder.aws, zones: &zones, token_issuer };
    let addons = Addons::with_identities(answers, addons, &mut platform);
    if !facts.leaves_install_running {
        let workers = builder.pools(&network, &cluster);
        builder.extras(&cluster);
        let mut sign_in = builder.sign_in(&cluster);
        // This machine may be outside the VPC, so the API is made public first, or private last.
        if !rosa.endpoint.is_private() {
            sign_in.opening = builder.endpoint(&cluster).map(|it| it.handle());
        }
        builder.retire_seed(&cluster);
        builder.addons(&cluster, &workers, &sign_in, &zones, addons);
        if rosa.endpoint.is_private() {
            let all = builder.aws.blueprint.handles();
            builder.endpoint(&cluster).map(|it| it.after(&all));
        }
    }
    builder.aws.blueprint
}

struct Builder<'a> {
    answers: &'a Answers,
    rosa: &'a Rosa,
    facts: &'a Facts,
    fingerprints: Option<&'a Fingerprints>,
    /// The resources whose fingerprint or password derives from the record's seed, if it has one.
    seeded: Vec<Handle<()>>,
    aws: AwsBuilder<'a>,
}

impl Builder<'_> {
    fn add_part<C: Collection>(
        &mut self,
        address: &str,
        document: Document,
        cluster: &Handle<Cluster>,
    ) -> NodeBuilder<'_, Part<C>> {
        self.aws.blueprint.add(address, Part::new(address, document)).inside(cluster)
    }

    /// Gives `document` its secrets, each with the JSON pointer to where it goes.
    fn with_secrets(
        &self,
        document: Document,
        secrets: impl IntoIterator<Item = (String, SecretRef)>,
    ) -> Document {
        let document = Document { secrets: secrets.into_iter().collect(), ..document };
        let secrets = || document.secrets.values();
        let secrets_fingerprint = self.fingerprints.and_then(|it| it.current(secrets()));
        let under_seed = self.fingerprints.and_then(|it| it.under_seed(secrets()));
        Document { secrets_fingerprint, under_seed, ..document }
    }

    fn retire_seed(&mut self, cluster: &Handle<Cluster>) {
        if self.fingerprints.is_some_and(Fingerprints::has_seed) {
            let seed =
                self.aws.blueprint.add("cluster.record.seed", Seed { yields_passwords: false });
            seed.after([cluster]).after(&self.seeded);
        }
    }

    fn wait_policy(&self, awaits: bool) -> WaitPolicy {
        let limit = Some(Duration::from_mins(self.rosa.wait.create_minutes.into()));
        WaitPolicy { limit, unawaited: !awaits, ..WaitPolicy::default() }
    }
}

/// A certificate is no secret, but OCM hides it like one, so it is handled like one.
fn certificate(answer: String, path: &str) -> SecretRef {
    SecretRef { answer, from: Secret::File(path.to_owned()) }
}
