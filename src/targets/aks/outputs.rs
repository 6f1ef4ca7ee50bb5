//! Selects the resource outputs that are shown to the user.

use std::collections::BTreeMap;

use super::AksTarget;
use super::names::{self, EGRESS_IP, REGISTRY, VOLUME, server_address, vault_address};
use super::passwords::advice_to_store;
use crate::answers::{Postgres, Secret};
use crate::engine::{Address, Output, Outputs};
use crate::providers::azure::CLUSTER_ADDRESS;
use crate::providers::azure::key_vault::SECRET_NAME;
use crate::targets::outputs::Resources;

pub(super) fn of(target: &AksTarget, resources: &BTreeMap<Address, Outputs>) -> Vec<Output> {
    let found = Resources(resources);
    let host = |name| found.output("api_endpoint", "Kubernetes API", CLUSTER_ADDRESS, name);
    let api = host("private_fqdn").or_else(|| host("fqdn"));
    let mut outputs =
        Vec::from_iter(api.map(|it| Output { value: format!("https://{}", it.value), ..it }));
    outputs.extend(found.endpoints(&target.answers));
    let egress = |address| found.output("egress_address", "Egress address", address, "address");
    outputs.extend(egress("network.nat-ip").or_else(|| egress(EGRESS_IP)));
    outputs.extend(found.output("registry", "Container registry", REGISTRY, "login_server"));
    for (key, server) in &target.aks.postgres {
        let (address, label) = (server_address(key), format!("PostgreSQL {key}"));
        let host = found.output(&format!("{address}.host"), &label, &address, "host");
        outputs.extend(
            host.map(|it| Output { hint: Some(format!("sign in as {}", server.login)), ..it }),
        );
        if server.password == Secret::Generate {
            outputs.extend(password(target, key, server, found));
        }
    }
    let volume = |name| found.output("netapp_export", "NFS export", VOLUME, name);
    let export = volume("address").zip(volume("path"));
    outputs.extend(
        export.map(|(host, path)| Output {
            value: format!("{}:/{}", host.value, path.value),
            ..host
        }),
    );
    outputs
}

/// The password's location. Names a file only if the file holds the server's current password.
fn password(target: &AksTarget, key: &str, server: &Postgres, found: Resources<'_>) -> Vec<Output> {
    let (address, secret_ref) = (server_address(key), names::password(key, server));
    let output = |ending: &str, label: &str, name| {
        let (key, label) = (format!("{address}.{ending}"), format!("PostgreSQL {key} {label}"));
        found.output(&key, &label, &address, name)
    };
    let Some(in_force) = output("password_file", "password", "fingerprint") else {
        return Vec::new();
    };
    let vault = found.output("", "", &vault_address(key), "uri");
    let secret =
        output("password_secret", "secret", "secret_version").zip(vault).map(|(it, vault)| {
            let uri = format!("{}/secrets/{SECRET_NAME}", vault.value.trim_end_matches('/'));
            Output { value: format!("{uri}/{}", it.value), ..it }
        });
    let passwords = &target.azure.passwords;
    let (value, hint) = match passwords.copy(&secret_ref, &in_force.value) {
        Some(_) => (passwords.file_of(&secret_ref).display().to_string(), None),
        None if secret.is_some() => {
            let hint = format!("run `keelup secret {address}` with the same answers to print it");
            ("in the key vault".to_owned(), Some(hint))
        }
        None => ("not on this machine".to_owned(), Some(advice_to_store(key, server))),
    };
    [Output { value, hint, ..in_force }].into_iter().chain(secret).collect()
}
