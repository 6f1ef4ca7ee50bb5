//! The Kubernetes side of each managed cluster: its nodes, API access and credentials.

use std::{collections::hash_map::Entry, net::IpAddr, time::Duration};

use anyhow::ensure;
use base64::{Engine, engine::general_purpose::STANDARD};
use ipnet::IpNet;
use k8s_openapi::api::core::v1::Taint;
use serde_json::{Value, json};

use super::{
    Azure, Exchange, State,
    document::{Document, new_guid},
    error::{Answer, ArmError, Reply, require},
    id::Id,
    kinds::{
        cluster::{self, CLUSTER},
        identity, network,
        pool::{self, POOL},
    },
    operations::Drain,
    sign_in::{self, AKS_SERVER},
    sizes,
    store::{Resource, Store},
};
use crate::{
    kubernetes::{Addressing, Cluster, ClusterSpec, Grant, Node},
    sandbox::Sandbox,
    settings::Settings,
};

/// The Kubernetes cluster role that each Azure role maps to.
const DATA_ROLES: [(&str, &str); 4] = [
    ("Azure Kubernetes Service RBAC Cluster Admin", "cluster-admin"),
    ("Azure Kubernetes Service RBAC Admin", "admin"),
    ("Azure Kubernetes Service RBAC Writer", "edit"),
    ("Azure Kubernetes Service RBAC Reader", "view"),
];

impl State {
    /// Starts, updates and stops API servers to match the stored clusters.
    pub async fn sync_clusters(&mut self, sandbox: &Sandbox, settings: &Settings) -> Answer<()> {
        cluster::provide_disks(&mut self.store, &settings.volume_disks);
        let store = &self.store;
        self.clusters.retain(|key, _| store.of_kind(&CLUSTER).any(|it| it.id.key() == key));
        for resource in store.of_kind(&CLUSTER) {
            let running = match self.clusters.entry(resource.id.key().to_owned()) {
                Entry::Occupied(entry) => entry.into_mut(),
                Entry::Vacant(entry) => {
                    let opened = Cluster::open(&sandbox.kubernetes, None).await;
                    let opened = entry.insert(opened.map_err(ArmError::internal)?);
                    opened.warm_up_during(settings.paced(CLUSTER.seconds));
                    opened
                }
            };
            let pools = store.children(&resource.id, &POOL).into_iter();
            let nodes = pools.flat_map(|pool| nodes(&resource.document, pool)).collect();
            running.reshape(ClusterSpec {
                allowed: allowed(settings, resource),
                nodes,
                issuer: None,
            });
            running.address_balancers(addressing(store, settings, resource));
        }
        Ok(())
    }
}

fn allowed(settings: &Settings, cluster: &Resource) -> Vec<IpNet> {
    let access = cluster.document.at("properties.apiServerAccessProfile");
    let is_out_of_reach =
        access.flag("enablePrivateCluster") && !settings.route_to_private_clusters;
    let parse = |text: &str| text.parse().ok().or(text.parse::<IpAddr>().ok().map(IpNet::from));
    match access.texts("authorizedIPRanges") {
        _ if is_out_of_reach || cluster.state == "Creating" => Vec::new(),
        ranges if ranges.is_empty() => vec![IpNet::default()],
        ranges => ranges.into_iter().filter_map(parse).collect(),
    }
}

fn nodes(cluster: &Value, pool: &Resource) -> Vec<Node> {
    let (own, name) = (pool.document.at("properties"), pool.id.name());
    let is_up = pool.has_worked || matches!(pool.state, "Succeeded" | "Updating");
    let Some(size) = sizes::find(own.text("vmSize")).filter(|_| is_up) else {
        return Vec::new();
    };
    let taint = |text: &str| {
        let (pair, effect) = text.rsplit_once(':')?;
        let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
        let value = Some(value.to_owned()).filter(|it| !it.is_empty());
        Some(Taint { key: key.into(), value, effect: effect.into(), ..Taint::default() })
    };
    let zones = own.texts("availabilityZones");
    let node = |number: usize| {
        let zone = zones.get(number % zones.len().max(1));
        let zone = zone.map_or("0".into(), |zone| format!("{}-{zone}", cluster.text("location")));
        let mode = own.text("mode").to_lowercase();
        let built_in = [
            ("agentpool", name),
            ("kubernetes.azure.com/agentpool", name),
            ("kubernetes.azure.com/mode", &mode),
            ("kubernetes.io/arch", if size.is_arm { "arm64" } else { "amd64" }),
            ("node.kubernetes.io/instance-type", &size.name),
            ("topology.kubernetes.io/zone", &zone),
        ];
        let given = own.entries("nodeLabels").map(|(key, value)| (key.as_str(), value.text("")));
        Node {
            name: format!("aks-{name}-vmss{number:06}"),
            labels: given.chain(built_in).map(|(key, value)| (key.into(), value.into())).collect(),
            taints: own.texts("nodeTaints").into_iter().filter_map(taint).collect(),
            cpus: size.cpus,
            memory_mib: size.memory_gb * 1024,
            pods: 110,
        }
    };
    (0..usize::try_from(own.number("count")).unwrap_or_default()).map(node).collect()
}

/// In a user-provided subnet, the cluster's identity needs a role to create a load balancer.
fn addressing(store: &Store, settings: &Settings, cluster: &Resource) -> Addressing {
    let (principal, subnets) =
        (cluster::principal(&cluster.document), pool::subnets(store, &cluster.id));
    let may_join = |it| identity::acts_as(store, settings, principal, "Network Contributor", it);
    let refusal = subnets.iter().find(|subnet| !may_join(subnet)).map(|subnet| {
        format!(
            "403 LinkedAuthorizationFailed: the client with object id '{principal}' may not perform \
             'Microsoft.Network/virtualNetworks/subnets/join/action' on '{subnet}'"
        )
    });
    let subnet = subnets.first().and_then(|it| network::range_of(store.document(it)).ok());
    Addressing { subnet, refusal }
}

impl Exchange<'_> {
    /// Starts to drain a pool's nodes, as AKS does unless told to ignore disruption budgets.
    pub fn drain(&self, pool: &Id) -> Option<Drain> {
        if self.request.query("ignore-pod-disruption-budget") == "true" {
            return None;
        }
        let (store, cluster) = (&self.state.store, pool.parent());
        let nodes = nodes(store.document(&cluster), store.get(pool)?);
        let names = nodes.into_iter().map(|node| node.name).collect();
        let limit = Duration::from_millis(self.settings.drain_limit_ms.into());
        Some(tokio::spawn(self.state.clusters.get(cluster.key())?.backend().drain(names, limit)))
    }

    pub fn credentials(&mut self, is_admin: bool) -> Answer {
        let resource = self.existing(&self.request.id.parent())?;
        let own = resource.document.at("properties");
        let running = self.state.clusters.get(resource.id.key());
        let running =
            running.ok_or_else(|| ArmError::internal("The cluster has no API server."))?;
        require(resource.state != "Creating", "BadRequest", "The cluster is still being created.")?;
        let message = "Static credentials are not allowed, because local accounts are disabled.";
        require(!is_admin || !own.flag("disableLocalAccounts"), "BadRequest", message)?;

        let user = if is_admin || !own.has("aadProfile") {
            let issued = running.issue_certificate(&new_guid(), "masterclient");
            let issued: Value = serde_json::from_str(&issued.map_err(ArmError::internal)?)
                .map_err(ArmError::internal)?;
            issued["users"][0]["user"].clone()
        } else {
            let arguments = ["get-token", "--server-id", AKS_SERVER, "--login", "devicecode"];
            let version = "client.authentication.k8s.io/v1beta1";
            json!({"exec": {"apiVersion": version, "command": "kubelogin", "args": arguments}})
        };
        let (name, group) = (resource.id.name(), resource.id.group().unwrap_or_default());
        let role = if is_admin { "clusterAdmin" } else { "clusterUser" };
        let user_name = format!("{role}_{group}_{name}");
        let server = json!({
            "certificate-authority-data": running.authority_data(),
            "server": running.endpoint(),
        });
        let config = json!({
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": name, "cluster": server}],
            "contexts": [{"name": name, "context": {"cluster": name, "user": user_name}}],
            "current-context": name,
            "users": [{"name": user_name, "user": user}],
        });
        let yaml = serde_saphyr::to_string(&config).map_err(ArmError::internal)?;
        Reply::ok(json!({"kubeconfigs": [{"name": role, "value": STANDARD.encode(yaml)}]}))
    }
}

impl Azure {
    /// The Kubernetes user behind a bearer token, if the cluster is one of AKS's.
    pub async fn authenticate(
        &self,
        settings: &Settings,
        id: &str,
        token: &str,
    ) -> Option<anyhow::Result<Value>> {
        let (store, key, backend) = {
            let state = self.0.lock().await;
            let (key, running) = state.clusters.iter().find(|(_, it)| it.id() == id)?;
            (state.store.clone(), Id::new(key), running.backend())
        };
        let review = async {
            let claims =
                sign_in::verify(settings, token).map_err(|it| anyhow::anyhow!(it.message))?;
            let entra = store.document(&key).at("properties.aadProfile");
            let is_ours =
                claims.text("aud") == AKS_SERVER && claims.at("tid") == entra.at("tenantID");
            ensure!(is_ours, "the token is for another audience, or Entra ID is off");

            let mut groups: Vec<String> =
                claims.texts("groups").into_iter().map(Into::into).collect();
            let principals = [claims.texts("groups"), vec![claims.text("oid")]].concat();
            let roles: Vec<_> = (principals.iter().filter(|_| entra.flag("enableAzureRBAC")))
                .flat_map(|principal| identity::roles_on(&store, settings, principal, &key))
                .collect();
            let is_admin = (entra.texts("adminGroupObjectIDs").iter())
                .any(|admins| groups.iter().any(|it| it.eq_ignore_ascii_case(admins)));
            // Only admin groups and the AKS RBAC roles grant access. Subscription Owner does not.
            let strongest =
                DATA_ROLES.into_iter().find(|(role, _)| is_admin || roles.contains(role));
            if let Some((_, role)) = strongest {
                groups.extend(backend.groups_with(&Grant { role, namespaces: None }).await?);
            }
            Ok(json!({"username": claims.text("oid"), "groups": groups}))
        };
        Some(review.await)
    }
}
