//! What the summary and `status` tell the user about a cluster.

use std::collections::BTreeMap;

use super::names::Account;
use super::{RosaTarget, names};
use crate::engine::{Address, Output, Outputs};
use crate::providers::ocm::Cluster;
use crate::targets::outputs::Resources;

pub(super) fn of(target: &RosaTarget, resources: &BTreeMap<Address, Outputs>) -> Vec<Output> {
    let (answers, rosa, resources) = (&target.answers, &target.rosa, Resources(resources));
    let mut outputs = resources.endpoints(answers);
    outputs.extend(resources.output("console", "Console", Cluster::ADDRESS, "console"));
    outputs.extend(resources.output("cluster_id", "Cluster id", Cluster::ADDRESS, "ocm_id"));
    let Some(domain) = resources.output("domain", "Domain", Cluster::ADDRESS, "domain") else {
        return outputs;
    };
    for (name, url) in names::callbacks(answers, rosa, &domain.value) {
        outputs.push(Output {
            key: format!("callback.{name}"),
            label: format!("Callback URL for {name}"),
            value: url,
            hint: Some("enter it in the provider's settings for this client".to_owned()),
        });
    }
    for Account { holder, .. } in names::generated(answers, rosa) {
        outputs.extend(target.rosa_client.files.find(&holder.answer).map(|file| Output {
            key: format!("password_file.{}", holder.username),
            label: format!("Password of {}", holder.username),
            value: file.display().to_string(),
            hint: Some("it is in this file, which only you can read".to_owned()),
        }));
    }
    outputs
}
