//! Reads the settings that must carry over from the add-ons that are already running.

use kube::api::ListParams;
use serde_json::Value;

use crate::addons::ingress::namespace;
use crate::addons::tls::CERTIFICATE;
use crate::answers::Answers;
use crate::engine::{Fault, Owner};
use crate::providers::kubernetes::types::{CONFIG_MAP, DEPLOYMENT};
use crate::providers::kubernetes::{
    Condition, Kubernetes, arguments, is_proxy, redirects_to_https,
};
use crate::providers::txt_registry;

/// The state of the add-ons that are already running in the cluster.
#[derive(Default)]
pub(super) struct Running {
    /// The owner id in external-dns's TXT records.
    pub record_owner: Option<String>,
    /// Sites are served over HTTP, and a redirect would lead to a certificate that nobody trusts.
    pub holds_redirect: bool,
}

impl Running {
    pub async fn read(answers: &Answers, cluster: &Kubernetes) -> Result<Self, Fault> {
        let labelled = ListParams::default().labels("app.kubernetes.io/managed-by=keelup");
        let mut own = cluster.list(&[CONFIG_MAP, DEPLOYMENT], None, &labelled).await?;
        own.retain(|it| cluster.owner_of(it) != Owner::Other);
        let is_keelups_choice = answers.dns.external_dns.custom_args.is_empty();
        let record_owner = own.iter().find_map(|it| txt_registry::owner_in(&arguments(it)));

        let wants_redirect =
            answers.tls.enabled && answers.tls.redirect_http && answers.ingress.runs_proxy();
        let serves_http = own.iter().any(is_proxy) && !own.iter().any(redirects_to_https);
        Ok(Self {
            record_owner: record_owner.filter(|_| is_keelups_choice).map(str::to_owned),
            holds_redirect: wants_redirect && serves_http && !is_issued(answers, cluster).await,
        })
    }
}

/// A certificate that cannot be read counts as not issued.
async fn is_issued(answers: &Answers, cluster: &Kubernetes) -> bool {
    let id = format!("Certificate/{}/{CERTIFICATE}", namespace(&answers.ingress));
    let certificate: Option<Value> = cluster.read(&id).await.unwrap_or_default();
    certificate.is_some_and(|it| Condition::holds(&it, "Ready"))
}
