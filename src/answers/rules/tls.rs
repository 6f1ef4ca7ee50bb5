//! Rules for the issuer.

use super::dns::refuse_generated;
use crate::answers::problem::Report;
use crate::answers::{Answers, KeyPath, Solver};

/// Let's Encrypt's limit on the names of one certificate.
const MAX_NAMES: usize = 100;

pub(super) fn check(answers: &Answers, report: &mut Report) {
    let (tls, path) = (&answers.tls, KeyPath::dotted("tls"));
    if !tls.enabled {
        return;
    }
    if answers.dns.public_zones().next().is_none() {
        let message = "needs a public zone for the DNS-01 challenge";
        report.error(&path.child("enabled"), message, "list one under dns.zones");
    } else if answers.certificate_names().len() > MAX_NAMES {
        let message = format!("would need a certificate with more than {MAX_NAMES} names");
        report.error(&path.child("enabled"), message, "list fewer zones and hosts");
    }
    if answers.ingress.certificate.is_some() {
        let key = KeyPath::dotted("ingress.certificate");
        report.error(&key, "is set, but tls.enabled is on too", "keep one of the two");
    }
    let path = path.child("solver");
    match &tls.solver {
        None if !answers.has_dns_in_account() => report.error(
            &path,
            "is required, since keelup cannot create an identity where the zones are hosted",
            "choose route53, azure, google or cloudflare, with its credentials",
        ),
        Some(Solver::Route53(it))
            if it.access_key_id.is_some() != it.secret_access_key.is_some() =>
        {
            let fix = "give both `access_key_id` and `secret_access_key`, or neither";
            report.error(&path.child("route53"), "has only half of an access key", fix);
        }
        Some(Solver::Azure(it)) if it.client_secret.is_some() && it.tenant.is_none() => {
            let key = path.child("azure").child("tenant");
            report.error(&key, "is required with a client secret", "give the tenant's id");
        }
        _ => {}
    }
    if let Some(secret) = tls.solver.as_ref().and_then(Solver::secret) {
        refuse_generated(&path, secret, report);
    }
}
