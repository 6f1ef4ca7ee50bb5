//! Draws the blueprint from the answers and the facts. Nothing here calls any cloud.

mod cluster;
mod extras;
mod network;
mod passwords;
mod pools;
mod roles;
mod sign_in;
mod workloads;

use std::time::Duration;

use super::facts::Facts;
use super::tenant;
use crate::answers::{Answers, Rosa, Secret};
use crate::engine::{Blueprint, Handle, Patience, Placed};
use crate::providers::ocm::{Cluster, Collection, Document, Fingerprints, Part, Record, Seed};
use crate::providers::vault::Sealed;
use crate::targets::aws::canvas::Canvas;
use crate::targets::workloads::AddonFacts;

pub(super) const RECORD: &str = "cluster.record";
pub(super) const OIDC_KEY: &str = "oidc.key";
pub(super) const OIDC_PROVIDER: &str = "oidc.provider";

/// Offline, secrets get no fingerprints.
pub(super) fn draw(
    answers: &Answers,
    rosa: &Rosa,
    facts: &Facts,
    addons: &AddonFacts,
    fingerprints: Option<&Fingerprints>,
) -> Blueprint {
    let canvas = Canvas {
        answers,
        addons,
        tenant: tenant(answers, rosa),
        account: &facts.account,
        partition: facts.partition,
        role_path: &rosa.iam.path,
        role_boundary: rosa.iam.permissions_boundary.as_ref(),
        blueprint: Blueprint::default(),
    };
    let mut drawing = Drawing { answers, rosa, facts, fingerprints, seeded: Vec::new(), canvas };
    let name = Record::name_for(&drawing.canvas.tenant);
    let record = drawing.canvas.add(RECORD, |tags| Record { name, tags }).handle();
    let network = drawing.network();
    let identities = drawing.identities(&record);
    let cluster = drawing.cluster(&record, &network, &identities);
    let zones = drawing.canvas.zones(&facts.hosted_zones, &network.vpc_id, network.vpc.as_ref());
    let provisions = drawing.provisions(&zones, &identities);
    if !facts.leaves_install_running {
        let workers = drawing.pools(&network, &cluster);
        drawing.extras(&cluster);
        let mut door = drawing.sign_in(&cluster);
        // This machine may be outside the VPC, so the API opens first and closes last.
        if !rosa.endpoint.is_private() {
            door.opening = drawing.endpoint(&cluster).map(Placed::handle);
        }
        drawing.retire_seed(&cluster);
        drawing.workloads(&cluster, &workers, &door, &zones, provisions);
        if rosa.endpoint.is_private() {
            let all = drawing.canvas.blueprint.handles();
            drawing.endpoint(&cluster).map(|it| it.after(&all));
        }
    }
    drawing.canvas.blueprint
}

struct Drawing<'a> {
    answers: &'a Answers,
    rosa: &'a Rosa,
    facts: &'a Facts,
    fingerprints: Option<&'a Fingerprints>,
    /// All that has a fingerprint or a password from the record's seed, if that has one.
    seeded: Vec<Handle<()>>,
    canvas: Canvas<'a>,
}

impl Drawing<'_> {
    fn add_part<C: Collection>(
        &mut self,
        address: &str,
        document: Document,
        cluster: &Handle<Cluster>,
    ) -> Placed<'_, Part<C>> {
        self.canvas.blueprint.add(address, Part::new(address, document)).inside(cluster)
    }

    /// Gives `document` its secrets, each with the JSON pointer to where it goes.
    fn seal(
        &self,
        document: Document,
        secrets: impl IntoIterator<Item = (String, Sealed)>,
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
                self.canvas.blueprint.add("cluster.record.seed", Seed { yields_passwords: false });
            seed.after([cluster]).after(&self.seeded);
        }
    }

    fn patience(&self, awaits: bool) -> Patience {
        let limit = Some(Duration::from_mins(self.rosa.wait.create_minutes.into()));
        Patience { limit, unawaited: !awaits, ..Patience::default() }
    }
}

/// A certificate is no secret, but OCM hides it like one, so it is handled like one.
fn certificate(answer: String, path: &str) -> Sealed {
    Sealed { answer, from: Secret::File(path.to_owned()) }
}
