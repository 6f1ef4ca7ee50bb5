//! The preflight of cert-manager and the certificate.

use super::CertManager;
use super::release::{is_shadowed, uses_workload_identity};
use crate::addons::WORKLOAD_IDENTITY_LABEL;
use crate::answers::{Answers, Target};
use crate::engine::Finding;

pub fn check(answers: &Answers, cert_manager: &CertManager, holds_redirect: bool) -> Vec<Finding> {
    let found = [
        unlabelled_cert_manager(answers, cert_manager),
        shadowed_challenges(answers, cert_manager),
        holds_redirect.then(held_redirect),
    ];
    found.into_iter().flatten().collect()
}

fn held_redirect() -> Finding {
    let message = "is held back until the certificate is issued, so that sites stay up over HTTP";
    Finding::warning(message, "apply again once `keelup status` shows the certificate as ok")
        .about("tls.redirect_http")
}

fn unlabelled_cert_manager(answers: &Answers, cert_manager: &CertManager) -> Option<Finding> {
    let needs_label = match &answers.tls.solver {
        Some(solver) => uses_workload_identity(solver),
        None => matches!(answers.target, Target::Aks(_)),
    };
    let lacks_it =
        matches!(cert_manager, CertManager::Theirs(it) if it.has_workload_identity == Some(false));
    (needs_label && lacks_it).then(|| {
        let message =
            "will get no certificate, since the cluster's cert-manager has no Azure identity";
        let fix = format!("add the label {WORKLOAD_IDENTITY_LABEL}=true to its controller's pod");
        Finding::warning(message, fix).about("tls.enabled")
    })
}

/// keelup gives the flag only to a cert-manager that it installs.
fn shadowed_challenges(answers: &Answers, cert_manager: &CertManager) -> Option<Finding> {
    let is_theirs = matches!(cert_manager, CertManager::Theirs(_));
    (answers.tls.enabled && is_theirs && is_shadowed(answers)).then(|| {
        let message = "may get no certificate, since a private zone hides the public one";
        let fix = "run the cluster's cert-manager with --dns01-recursive-nameservers-only";
        Finding::warning(message, fix).about("tls.enabled")
    })
}
