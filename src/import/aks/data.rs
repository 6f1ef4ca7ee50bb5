//! The AKS module's registry, PostgreSQL servers and shared storage.

use super::network::allowed;
use crate::answers::KeyPath;
use crate::import::Topic;
use crate::import::definition::Entry;
use crate::import::draft::Draft;

const SERVER: [(&str, &str); 7] = [
    ("sku_name", "sku"),
    ("server_version", "version"),
    ("administrator_login", "login"),
    ("backup_retention_days", "backup_days"),
    ("geo_redundant_backup_enabled", "geo_redundant_backup"),
    ("ssl_enforcement_enabled", "require_tls"),
    ("high_availability_mode", "high_availability"),
];

pub fn convert(vars: &Entry<'_>, aks: &KeyPath, draft: &mut Draft) {
    registry(vars, &aks.child("registry"), draft);
    for (name, from) in vars.get("postgres_servers").entries() {
        let to = draft.add(&from, &aks.child("postgres"), name);
        server(vars, name, &from, &to, draft);
    }
    vars.leave_rest(&["postgres_"], "has no effect without a server that it applies to");
    storage(vars, &aks.child("netapp"), draft);
}

fn registry(vars: &Entry<'_>, to: &KeyPath, draft: &mut Draft) {
    let starts = ["container_registry_", "acr_"];
    if !vars.get("create_container_registry").is_on() {
        return vars.leave_rest(&starts, "has no effect without `create_container_registry`");
    }
    let pairs =
        [("container_registry_sku", "sku"), ("container_registry_admin_enabled", "admin_user")];
    draft.copy_all(vars, to, &pairs);
    if vars.get("container_registry_sku").is("Premium") {
        draft.copy(&vars.get("container_registry_geo_replica_locs"), &to.child("replicas"));
        draft.copy(&allowed(vars, "acr"), &to.child("allowed_cidrs"));
    } else {
        let premium = ["container_registry_geo_replica_locs", "acr_public_access_cidrs"];
        vars.leave_rest(&premium, "requires the Premium tier");
    }
}

fn server(vars: &Entry<'_>, name: &str, from: &Entry<'_>, to: &KeyPath, draft: &mut Draft) {
    let defaults = vars.get("postgres_server_defaults");
    let setting = |key| from.get(key).or(&defaults.get(key));
    for (theirs, ours) in SERVER {
        draft.copy(&setting(theirs), &to.child(ours));
    }
    for zone in ["availability_zone", "standby_availability_zone"] {
        setting(zone).leave("has no equivalent: Azure chooses the zone");
    }
    let storage = setting("storage_mb");
    draft.put_some(&storage, &to.child("storage_gib"), storage.number().map(|mib| mib / 1024));

    // The module's default password is public, so without one keelup generates its own.
    let variable = format!("postgres_{name}_password");
    draft.secret(&setting("administrator_password"), &to.child("password"), &variable);

    let method = setting("connectivity_method");
    if method.is("private") {
        draft.put(&method, &to.child("private"), true);
    } else {
        if method.is_given() && !method.is("public") {
            method.refuse("public or private");
        }
        draft.hold_if_invalid(&method, &to.child("private"), "the server has a public address");
        draft.copy(&allowed(vars, "postgres"), &to.child("allowed_cidrs"));
        let text = "the module admits every Azure service; keelup admits only the cluster and `allowed_cidrs`";
        draft.note(Topic::Check, from, text);
    }
    let parameters = to.child("parameters");
    for parameter in setting("postgresql_configurations").items() {
        if let Some(name) = parameter.get("name").text() {
            draft.copy(&parameter.get("value"), &parameters.child(name));
        }
    }
    draft.assume(&parameters.child("max_prepared_transactions"), "1024");
}

fn storage(vars: &Entry<'_>, to: &KeyPath, draft: &mut Draft) {
    let kind = vars.get("storage_type");
    if !kind.is("ha") {
        if kind.is("standard") {
            let text = "`standard` is an NFS VM, which keelup does not create; \
                        for NetApp Files instead, give --set target.aks.netapp.size_tib=4";
            draft.note(Topic::LeftOut, &kind, text);
        }
        kind.is("none");
        return vars.leave_rest(&["netapp_"], "has no effect unless `storage_type` is ha");
    }
    let pairs = [("netapp_size_in_tb", "size_tib"), ("netapp_service_level", "service_level")];
    draft.copy_all(vars, to, &pairs);
    let features = vars.get("netapp_network_features");
    if !features.is("Standard") {
        features.accept();
        draft.note(Topic::Check, &features, "the volume gets Standard network features, not Basic");
    }
    let zone = vars.get("netapp_availability_zone");
    zone.accept();
    draft.note(Topic::Check, &zone, "the volume is not pinned to a zone, as the module's is");
    draft.hold_if_wanted(
        &vars.get("netapp_enable_cross_zone_replication"),
        &to.child("size_tib"),
        "keelup creates one volume with no replica, so its data does not outlive its zone",
    );
    vars.leave_rest(&["netapp_replication_", "netapp_dns_"], "has no effect without a replica");
    for protocol in vars.get("netapp_protocols").items() {
        draft.copy(&protocol, &to.child("protocol"));
    }
    let path = vars.get("netapp_volume_path");
    let whole = vars.get("prefix").text().zip(path.text()).map(|it| format!("{}-{}", it.0, it.1));
    draft.put_some(&path, &to.child("path"), whole);
}
