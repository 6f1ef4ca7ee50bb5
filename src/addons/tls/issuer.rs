//! The ClusterIssuer, with a DNS-01 solver for each public zone.

use serde_json::{Value, json};

use super::Installation;
use crate::addons::Manifest;
use crate::addons::parts::{App, StringMap, rule, rule_for_one};
use crate::answers::{Answers, Solver, Tls, Zone};

/// The service account whose token gets the issuer its AWS role, and the name of its Secret.
pub const SOLVER_ACCOUNT: &str = "keelup-dns01";
const SECRET_KEY: &str = "credentials";

/// The DNS-01 solver for one zone.
pub struct ZoneSolver<'a> {
    pub zone: &'a Zone,
    /// With it, a Route 53 solver needs no permission to list zones.
    pub zone_id: Option<String>,
    pub solver: Solver,
}

/// The name on an existing cluster, which may also hold the issuers of other answers.
pub fn solver_name(tls: &Tls) -> String {
    match tls.issuer == Tls::default().issuer {
        true => SOLVER_ACCOUNT.to_owned(),
        false => format!("{SOLVER_ACCOUNT}-{}", tls.issuer),
    }
}

/// `solver_name` is that of the solver's service account and Secret.
pub fn issuer(answers: &Answers, solvers: &[ZoneSolver<'_>], solver_name: &str) -> Value {
    let tls = &answers.tls;
    let host = if tls.staging { "acme-staging-v02" } else { "acme-v02" };
    let solver = |it: &ZoneSolver<'_>| json!({ "selector": { "dnsZones": [it.zone.domain] }, "dns01": dns01(it, solver_name) });
    let mut acme = json!({
        "server": format!("https://{host}.api.letsencrypt.org/directory"),
        "privateKeySecretRef": { "name": format!("keelup-acme-{}", tls.issuer) },
        "solvers": solvers.iter().map(solver).collect::<Value>(),
    });
    if let Some(email) = &tls.email {
        acme["email"] = email.as_str().into();
    }
    json!({
        "apiVersion": "cert-manager.io/v1",
        "kind": "ClusterIssuer",
        "metadata": { "name": tls.issuer },
        "spec": { "acme": acme },
    })
}

fn dns01(ZoneSolver { zone, zone_id, solver }: &ZoneSolver<'_>, solver_name: &str) -> Value {
    let secret = solver.secret().map(|_| json!({ "name": solver_name, "key": SECRET_KEY }));
    let (name, mut fields) = match solver {
        Solver::Route53(route53) => {
            let token = json!({ "kubernetes": { "serviceAccountRef": { "name": solver_name } } });
            let fields = json!({
                "region": route53.region,
                "hostedZoneID": zone_id,
                "role": route53.role_arn,
                "auth": uses_token(solver).then_some(token),
                "accessKeyID": route53.access_key_id,
                "secretAccessKeySecretRef": secret,
            });
            ("route53", fields)
        }
        Solver::Azure(azure) => {
            let fields = json!({
                "subscriptionID": azure.subscription,
                "resourceGroupName": azure.resource_group,
                "hostedZoneName": zone.domain,
                "environment": azure.cloud.sdk_name(),
                "managedIdentity": secret.is_none().then(|| json!({ "clientID": azure.client_id })),
                "clientID": secret.as_ref().map(|_| &azure.client_id),
                "tenantID": azure.tenant,
                "clientSecretSecretRef": secret,
            });
            ("azureDNS", fields)
        }
        Solver::Google(google) => {
            ("cloudDNS", json!({ "project": google.project, "serviceAccountSecretRef": secret }))
        }
        Solver::Cloudflare(_) => ("cloudflare", json!({ "apiTokenSecretRef": secret })),
    };
    if let Value::Object(fields) = &mut fields {
        fields.retain(|_, value| !value.is_null());
    }
    json!({ name: fields })
}

/// A role of the issuer's own, rather than the controller's, also works with a cert-manager that
/// keelup did not install.
fn uses_token(solver: &Solver) -> bool {
    matches!(solver, Solver::Route53(it) if it.role_arn.is_some() && it.access_key_id.is_none())
}

/// The Secret, service account and RBAC objects that `solver` needs to authenticate.
pub fn solver_parts(solver: &Solver, name: &str, installation: &Installation) -> Vec<Manifest> {
    let app = App { name, namespace: &installation.issuers_namespace };
    let secret = solver.secret().map(|it| Manifest::new("secret", app.secret([(SECRET_KEY, it)])));
    let mut parts = Vec::from_iter(secret);
    if uses_token(solver) {
        let controller = App { name: &installation.account, namespace: &installation.namespace };
        let may_ask = rule_for_one(app.name, rule("", &["serviceaccounts/token"], &["create"]));
        parts.push(app.service_account(StringMap::new()));
        parts.extend(app.local_rights(controller, vec![may_ask]));
    }
    parts
}
