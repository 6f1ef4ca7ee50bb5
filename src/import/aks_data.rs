//! The AKS module's registry, PostgreSQL servers and shared storage.

use super::Topic;
use super::aks_network::allowed;
use super::definition::Entry;
use super::draft::Draft;
use crate::answers::KeyPath;

const SERVER: [(&str, &str); 6] = [
    ("sku_name", "sku"),
    ("server_version", "version"),
    ("administrator_login", "login"),
    ("backup_retention_days", "backup_days"),
    ("geo_redundant_backup_enabled", "geo_redundant_backup"),
    ("ssl_enforcement_enabled", "require_tls"),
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
        draft.copy(&allowed(vars, "postgres"), &to.child("allowed_cidrs"));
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
    vars.implied(&[("netapp_network_features", "Standard")]);
    for protocol in vars.get("netapp_protocols").items() {
        draft.copy(&protocol, &to.child("protocol"));
    }
    let path = vars.get("netapp_volume_path");
    let whole = vars.get("prefix").text().zip(path.text()).map(|it| format!("{}-{}", it.0, it.1));
    draft.put_some(&path, &to.child("path"), whole);
}
