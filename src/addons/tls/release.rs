//! Fits the objects of cert-manager's release manifest to the answers.

use serde_json::{Value, json};

use super::Installation;
use crate::addons::parts::RESTRICTED;
use crate::addons::pins::mirrored;
use crate::addons::releases::{add_label, containers, manifest};
use crate::addons::{Manifest, StagedManifests, WORKLOAD_IDENTITY_LABEL};
use crate::answers::{Answers, Patch, Solver, is_within};

/// Whether the controller's pod has to ask Azure for its token.
pub fn uses_workload_identity(solver: &Solver) -> bool {
    matches!(solver, Solver::Azure(azure) if azure.client_secret.is_none())
}

/// Returns the namespaces, and the rest.
pub fn adapt(
    objects: &[Value],
    answers: &Answers,
    solver: &Solver,
) -> (Vec<Manifest>, StagedManifests) {
    let (mut namespaces, mut addon) = (Vec::new(), StagedManifests::default());
    for Manifest { name, mut object } in objects.iter().map(|it| manifest(it, &answers.images)) {
        let stage = match name.split('.').next().unwrap_or_default() {
            "namespace" => {
                add_label(&mut object, RESTRICTED);
                &mut namespaces
            }
            "deployment" => {
                adapt_deployment(&mut object, answers, solver);
                &mut addon.workload
            }
            "mutatingwebhookconfiguration" | "validatingwebhookconfiguration" => {
                // Otherwise AKS rewrites its selector, and every plan shows that as a change.
                let annotations = json!({ "admissions.enforcer/disabled": "true" });
                Patch::from(json!({ "metadata": { "annotations": annotations } }))
                    .apply_to(&mut object);
                &mut addon.prerequisites
            }
            _ => &mut addon.prerequisites,
        };
        stage.push(Manifest { name, object });
    }
    (namespaces, addon)
}

/// The release runs leader election in kube-system, which some clusters restrict.
pub fn elect_in_own_namespace(addon: &mut StagedManifests, namespace: &str) {
    const FLAG: &str = "--leader-election-namespace=";
    for Manifest { object, .. } in addon.prerequisites.iter_mut().chain(&mut addon.workload) {
        if object["metadata"]["namespace"] == "kube-system" {
            object["metadata"]["namespace"] = namespace.into();
        }
        let args = object.pointer_mut("/spec/template/spec/containers/0/args");
        for arg in args.and_then(Value::as_array_mut).into_iter().flatten() {
            if arg.as_str().is_some_and(|it| it.starts_with(FLAG)) {
                *arg = format!("{FLAG}{namespace}").into();
            }
        }
    }
}

fn adapt_deployment(deployment: &mut Value, answers: &Answers, solver: &Solver) {
    let is_controller = Installation::of(deployment).is_some();
    let Some(template) = deployment.pointer_mut("/spec/template") else { return };
    if is_controller && uses_workload_identity(solver) {
        add_label(template, (WORKLOAD_IDENTITY_LABEL, "true"));
    }
    for container in containers(deployment) {
        let Some(Value::Array(args)) = container.get_mut("args") else { continue };
        for arg in args.iter_mut() {
            const FLAG: &str = "--acme-http01-solver-image=";
            if let Some(image) = arg.as_str().and_then(|it| it.strip_prefix(FLAG)) {
                *arg = format!("{FLAG}{}", mirrored(image, &answers.images)).into();
            }
        }
        // The cluster's own resolver would never show cert-manager the record that it waits for.
        if is_controller && is_shadowed(answers) {
            args.push("--dns01-recursive-nameservers-only".into());
            args.push("--dns01-recursive-nameservers=8.8.8.8:53,1.1.1.1:53".into());
        } else if is_controller && answers.behind_proxy().is_some() {
            // Behind a proxy, only the cluster's own resolver can be reached.
            args.push("--dns01-recursive-nameservers-only".into());
        }
    }
}

/// Whether a private zone shadows a name on the certificate.
pub fn is_shadowed(answers: &Answers) -> bool {
    let names = answers.certificate_names();
    let mut private = answers.dns.zones.values().filter(|zone| zone.private);
    private.any(|zone| names.iter().any(|name| is_within(name, &zone.domain)))
}
