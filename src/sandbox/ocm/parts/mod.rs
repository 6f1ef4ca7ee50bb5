//! A cluster's sub-resources ("parts"). All are served alike, each with its own validation.

pub mod autoscaler;
mod configs;
mod external_auth;
pub mod identity;
pub mod node_pools;
mod store;
pub mod upgrades;

use serde_json::{Value, json};

use self::store::Change;
pub use self::store::Parts;
use super::{
    cluster::Cluster,
    document::{Field, new_id, random_text},
    error::{Answer, NO_CONTENT, OcmError, not_found, require},
    request::Request,
    shape::Shape,
};

pub struct Collection {
    /// Its path under the cluster's.
    route: &'static str,
    /// Its type in the inventory, or nothing if the service makes it.
    noun: &'static str,
    shape: Shape,
    /// Besides `GET`.
    methods: &'static [&'static str],
    changeable: &'static [&'static str],
    /// The field that no two may share. If it is `id`, the client chooses the id.
    unique: &'static str,
}

const COLLECTIONS: [&Collection; 15] = [
    &configs::INGRESSES,
    &configs::KUBELET_CONFIGS,
    &configs::TUNING_CONFIGS,
    &configs::IMAGE_MIRRORS,
    &configs::LOG_FORWARDERS,
    &external_auth::PROVIDERS,
    &external_auth::CREDENTIALS,
    &identity::PROVIDERS,
    &identity::HTPASSWD_USERS,
    &identity::GROUPS,
    &identity::MEMBERS,
    &node_pools::POOLS,
    &upgrades::CONTROL_PLANE_POLICIES,
    &upgrades::POOL_POLICIES,
    &upgrades::AGREEMENTS,
];

impl Collection {
    fn kind(&self) -> &'static str {
        match self.shape {
            Shape::Kind(kind, _) => kind,
            _ => "HTPasswdUser",
        }
    }

    fn show(&self, cluster: &Cluster, part: &Value, request: &Request) -> Value {
        let mut part = part.clone();
        self.shape.remove_secrets(&mut part);
        match self.kind() {
            "NodePool" if !request.flag("fetchUserTagsOnly") => {
                node_pools::add_system_tags(cluster, &mut part);
            }
            "BreakGlassCredential" if request.id(1).is_empty() => {
                part.remove_field("kubeconfig");
            }
            _ => {}
        }
        part
    }
}

pub fn add_defaults(cluster: &mut Cluster, apps_domain: &str, listening: &str) {
    let ingress = json!({
        "id": random_text(4),
        "default": true,
        "listening": listening,
        "dns_name": apps_domain,
        "load_balancer_type": "nlb",
    });
    cluster.parts.put(&configs::INGRESSES, "ingresses", ingress);
}

/// `route` is the request's, from after the cluster's id.
pub async fn serve(cluster: &mut Cluster, route: &str, request: &Request) -> Answer {
    let method = request.method.as_str();
    if method != "GET" {
        cluster.check_ready()?;
    }
    match (method, route) {
        ("DELETE", "break_glass_credentials") => return external_auth::revoke_all(cluster),
        ("POST", "identity_providers/{id}/htpasswd_users/import") => {
            return identity::import_users(cluster, request);
        }
        _ => {}
    }
    let (route, is_one) = route.strip_suffix("/{id}").map_or((route, false), |it| (it, true));
    let collection = COLLECTIONS.into_iter().find(|it| it.route == route);
    let collection = collection.ok_or_else(|| OcmError::not_served(request.action()))?;
    let (kind, path) = (collection.kind(), route.replace("{id}", request.id(1)));
    match kind {
        "ExternalAuth" => external_auth::check_enabled(cluster)?,
        "IdentityProvider" | "User" => identity::check_built_in_auth(cluster)?,
        _ => {}
    }
    let id = match route.split_once("/{id}/") {
        Some((parents, _)) => cluster.parts.get(parents, request.id(1)).map(|_| request.id(2))?,
        None => request.id(1),
    };

    match (method, is_one) {
        ("GET", false) => {
            let all = cluster.parts.list(&path).iter();
            request.page(kind, all.map(|it| collection.show(cluster, it, request)).collect())
        }
        ("GET", true) => {
            Ok((200, collection.show(cluster, cluster.parts.get(&path, id)?, request)))
        }
        ("POST", false) if collection.methods.contains(&method) => {
            collection.shape.check(&request.body)?;
            let mut part = request.body.clone();
            if collection.unique != "id" {
                part["id"] = new_id().into();
            }
            store(cluster, collection, &path, part, request).await
        }
        ("PATCH", true) if collection.methods.contains(&method) => {
            let before = cluster.parts.get(&path, id)?;
            if kind == "KubeletConfig" {
                node_pools::check_unused(cluster, "kubelet_configs", before)?;
            }
            let part = collection.shape.patched(before, &request.body, collection.changeable)?;
            store(cluster, collection, &path, part, request).await
        }
        ("DELETE", true) if collection.methods.contains(&method) => {
            let part = cluster.parts.get(&path, id).map_err(|_| not_found(kind, id))?;
            match kind {
                "NodePool" => return node_pools::delete(cluster, id),
                "KubeletConfig" => node_pools::check_unused(cluster, "kubelet_configs", part)?,
                "TuningConfig" => node_pools::check_unused(cluster, "tuning_configs", part)?,
                _ => {}
            }
            cluster.parts.remove(&path, id);
            Ok(NO_CONTENT)
        }
        _ => Err(OcmError::new(405, format!("{} is not allowed", request.action()))),
    }
}

async fn store(
    cluster: &mut Cluster,
    collection: &'static Collection,
    path: &str,
    mut part: Value,
    request: &Request,
) -> Answer {
    let (kind, is_new) = (collection.kind(), request.method == "POST");
    let key = &part[collection.unique];
    let mut others = cluster.parts.list(path).iter().filter(|it| is_new || it["id"] != part["id"]);
    require(
        key.is_null() || !others.any(|other| other[collection.unique] == *key),
        format!("{kind} with {} '{}' already exists", collection.unique, key.text()),
    )?;
    match kind {
        "NodePool" if is_new => node_pools::admit(cluster, &mut part).await?,
        "NodePool" => node_pools::admit_change(cluster, &mut part, &request.body)?,
        "IdentityProvider" => identity::admit_provider(cluster, &mut part)?,
        "HTPasswdUser" => identity::admit_user(cluster, &mut part, request)?,
        "ExternalAuth" => external_auth::admit_provider(cluster, &part)?,
        "BreakGlassCredential" => external_auth::admit_credential(cluster, &mut part)?,
        "VersionGateAgreement" => upgrades::admit_agreement(cluster, &mut part)?,
        "ControlPlaneUpgradePolicy" | "NodePoolUpgradePolicy" => {
            upgrades::admit_policy(cluster, path, &mut part, request)?;
        }
        _ => configs::admit(cluster, kind, &mut part).await?,
    }
    if request.is_dry_run() {
        return Ok(NO_CONTENT);
    }
    let part = cluster.parts.put(collection, path, part);
    Ok((if is_new { 201 } else { 200 }, collection.show(cluster, &part, request)))
}

/// Ends the changes that are due. `read` is the path under the cluster that is being read.
pub async fn advance(cluster: &mut Cluster, is_watched: bool, read: Option<&str>) -> Answer<()> {
    for pending in cluster.parts.due(is_watched, read) {
        let (path, id) = (&pending.path, &pending.id);
        let is_done = match pending.change {
            Change::Scale => node_pools::scale(cluster, id).await?,
            Change::Remove if cluster.account.settings().stall_workers => false,
            Change::Remove if !node_pools::drain(cluster, id).await => false,
            Change::Remove => {
                cluster.parts.remove(path, id);
                true
            }
            Change::Upgrade => upgrades::finish(cluster, path, id).map(|()| true)?,
            Change::Issue => external_auth::issue(cluster, id).map(|()| true)?,
        };
        if is_done {
            cluster.parts.settle(path, id);
        }
    }
    external_auth::expire(cluster);
    Ok(())
}
