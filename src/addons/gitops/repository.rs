//! Points Flux at the repository, and gives the repository keelup's outputs.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::flux::{self, Flux};
use crate::addons::parts::{App, StringMap};
use crate::addons::{Installer, ingress, releases};
use crate::answers::{Answers, GitCredentials};
use crate::engine::{Action, Entry, Finding};
use crate::providers::kubernetes::flux::OUTPUTS;
use crate::providers::kubernetes::{Type, types};

pub const REPOSITORY: &str = "gitops.repository";
pub const KUSTOMIZATION: &str = "gitops.kustomization";
/// The same in every cluster, so that files in Git can refer to the source.
const NAME: &str = "keelup";

/// `identities` has the outputs of the zones and the workload identities.
pub fn install(installer: &mut Installer<'_>, flux: &Flux, identities: StringMap) {
    let (answers, gitops) = (installer.answers, &installer.answers.gitops);
    let Some(url) = &gitops.url else { return };
    let namespace = &flux::install(installer, flux);
    // What Git deploys may rely on any of the add-ons and identities.
    let mut after = installer.everything();

    let of_target = installer.host.outputs.iter().map(|(key, it)| ((*key).to_owned(), it.clone()));
    let outputs = of_answers(answers).into_iter().chain(of_target).chain(identities);
    // Flux allows only letters, digits and `_` in a variable's name.
    let outputs = outputs.map(|(key, value)| (key.replace(['.', '-'], "_"), value));
    let mut outputs = App { name: OUTPUTS, namespace }.config_map(outputs.collect()).object;
    releases::add_label(&mut outputs, ("reconcile.fluxcd.io/watch", "Enabled"));
    let outputs = installer.object("gitops.outputs", outputs).after(&after).handle().any();
    after.push(outputs);

    let mut source = json!({ "url": url, "ref": { "branch": gitops.branch }, "interval": "1m" });
    if let Some(credentials) = &gitops.credentials {
        let app = App { name: "keelup-git", namespace };
        let mut secret = app.secret(credentials.secrets());
        if let GitCredentials::Https(https) = credentials {
            secret["data"]["username"] = BASE64_STANDARD.encode(&https.username).into();
        }
        let secret = installer.object("gitops.secret", secret).after(&after).handle().any();
        after.push(secret);
        source["secretRef"] = json!({ "name": app.name });
    }
    let object = |of: Type<'_>, spec: Value| {
        let metadata = App { name: NAME, namespace }.metadata(StringMap::new());
        json!({ "apiVersion": format!("{}/{}", of.group, of.version), "kind": of.kind, "metadata": metadata, "spec": spec })
    };
    let source =
        installer.object(REPOSITORY, object(types::GIT_REPOSITORY, source)).after(&after).handle();
    let folder = gitops.path.as_deref().filter(|it| *it != ".");
    let sync = json!({
        "sourceRef": { "kind": types::GIT_REPOSITORY.kind, "name": NAME },
        "path": format!("./{}", folder.unwrap_or_default()),
        "interval": "10m",
        "retryInterval": "1m",
        "prune": true,
        // Otherwise deleting this object would delete everything that Git has deployed.
        "deletionPolicy": "Orphan",
        "postBuild": { "substituteFrom": [{ "kind": "ConfigMap", "name": OUTPUTS }] },
    });
    installer.object(KUSTOMIZATION, object(types::KUSTOMIZATION, sync)).after([&source]);
}

fn of_answers(answers: &Answers) -> StringMap {
    let (settings, zones) = (&answers.ingress, &answers.dns.zones);
    let main_zone = answers.dns.public_zones().next().or(zones.values().next());
    let gateway = Some(settings).filter(|it| it.gateway_api);
    let fixed = [
        ("cluster_name", Some(answers.name.as_str())),
        ("dns_domain", main_zone.map(|it| it.domain.as_str())),
        ("ingress_class", settings.runs_proxy().then(|| ingress::class(settings))),
        ("gateway_name", gateway.map(ingress::name)),
        ("gateway_namespace", gateway.map(ingress::namespace)),
        ("cluster_issuer", answers.tls.enabled.then_some(answers.tls.issuer.as_str())),
    ];
    let fixed =
        fixed.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?.to_owned())));
    fixed
        .chain(zones.iter().map(|(name, it)| (format!("zone_domain.{name}"), it.domain.clone())))
        .collect()
}

pub fn notice(entries: &[Entry]) -> Option<Finding> {
    let is_new = |it: &&Entry| {
        matches!(it.action, Action::Create | Action::Replace) || it.fields.touch("spec.url")
    };
    let entry =
        entries.iter().filter(|it| it.address.as_str() == REPOSITORY && !it.unread).find(is_new)?;
    let url = entry.document["spec"]["url"].as_str()?;
    let message = format!(
        "makes {url} an administrator of the cluster, since Flux applies whatever is pushed there"
    );
    Some(
        Finding::warning(message, "protect the branch, and limit who can push to it")
            .about("gitops.url"),
    )
}
