//! The EKS emulator. moto implements too little of EKS, and validates even less.

mod access;
mod addon_catalog;
mod addon_schemas;
mod addons;
mod bearer_token;
mod cluster;
mod cluster_config;
mod cluster_updates;
mod identity_provider;
mod insights;
mod json_schema;
mod node_groups;
mod pod_identity;
mod protocol;
mod tags;
mod timer;
mod updates;
mod versions;

use std::{collections::HashMap, sync::Arc};

use anyhow::Context;
use serde_json::{Value, json};
use tokio::sync::Mutex;

use self::{
    cluster::Cluster,
    protocol::{Answer, invalid, not_found, page},
    timer::Subject,
};
pub use self::{node_groups::images::newest_release, versions::KubernetesVersion};
use super::{
    Account, AwsError, Item,
    request::Request,
    wire::{Reply, element},
};
use crate::kubernetes::Host;

#[derive(Default)]
pub struct Eks(Mutex<State>);

#[derive(Default)]
struct State {
    /// Of all accounts and regions.
    clusters: Vec<Cluster>,
    /// The first use of each request token, by the action's ARN and the token.
    tokens: HashMap<(String, String), Exchange>,
}

struct Exchange {
    input: (Vec<String>, Value),
    reply: Value,
}

impl Eks {
    pub(super) async fn serve(
        &self,
        account: &Account,
        host: &Arc<Host>,
        request: &Request,
    ) -> Answer<Reply> {
        let mut state = self.0.lock().await;
        state.advance(|cluster, subject| timer::looks_at(request, cluster, subject)).await?;

        let token = request.document["clientRequestToken"].as_str();
        let key = token.map(|token| (account.arn("eks", &request.action), token.to_owned()));
        let input = (request.path_parameters.clone(), request.document.clone());
        if let Some(first) = key.as_ref().and_then(|key| state.tokens.get(key)) {
            if first.input != input {
                return Err(invalid("The client request token was used with other parameters."));
            }
            return Ok(Reply::json(request.service, first.reply.clone()));
        }
        let reply = state.dispatch(account, host, request).await?;
        if let Some(key) = key {
            state.tokens.insert(key, Exchange { input, reply: reply.clone() });
        }
        Ok(Reply::json(request.service, reply))
    }

    /// Auto Scaling's `DescribeScalingActivities`, for the scaling group behind a node group.
    pub(super) async fn scaling_activities(&self, account: &Account, request: &Request) -> Reply {
        let state = self.0.lock().await;
        let mut groups = state.clusters.iter().flat_map(|it| it.node_groups.values());
        let group =
            groups.find(|it| request.document["AutoScalingGroupName"] == it.scaling_group());
        let activity = group.and_then(|it| it.launch_failure(account)).map(|message| {
            format!(
                "<member>{}{}</member>",
                element("StatusCode", "Failed"),
                element("StatusMessage", &message)
            )
        });
        Reply::query_result(
            &request.action,
            &format!("<Activities>{}</Activities>", activity.unwrap_or_default()),
        )
    }

    /// Ends the overdue transitional states that no client has polled.
    pub async fn advance(&self) {
        // A failure here is retried at the next request, which reports it.
        let _ = self.0.lock().await.advance(|_, _| false).await;
    }

    /// A cluster with logging enabled recreates its log group as soon as it is missing.
    pub(super) async fn deliver_logs(&self) -> Result<(), AwsError> {
        for cluster in &self.0.lock().await.clusters {
            cluster.deliver_logs().await?;
        }
        Ok(())
    }

    pub async fn inventory(&self) -> Vec<Item> {
        self.0.lock().await.clusters.iter_mut().flat_map(tags::inventory).collect()
    }

    pub async fn clear(&self) {
        *self.0.lock().await = State::default();
    }

    /// The Kubernetes user behind a bearer token, as a `TokenReview` holds it.
    pub async fn authenticate(
        &self,
        cluster_id: &str,
        token: &str,
        aws_url: &str,
    ) -> anyhow::Result<Value> {
        let (mut user, backend) = {
            let state = self.0.lock().await;
            let cluster = state.clusters.iter().find(|it| it.kubernetes.id() == cluster_id);
            let cluster = cluster.context("this is not an EKS cluster")?;
            bearer_token::verify(token, &cluster.name, &cluster.account, aws_url)?;
            (access::identify_caller(cluster).await?, cluster.kubernetes.backend())
        };
        for grant in &user.grants {
            user.groups.extend(backend.groups_with(grant).await?);
        }
        Ok(json!({"username": user.name, "groups": user.groups}))
    }
}

impl State {
    async fn advance(&mut self, is_watched: impl Fn(&str, &Subject) -> bool) -> Answer<()> {
        let vcpus_in_use =
            self.clusters.iter().flat_map(node_groups::machines::vcpus_in_use).collect();
        for cluster in &mut self.clusters {
            let name = cluster.name.clone();
            cluster.advance(&vcpus_in_use, |subject| is_watched(&name, subject)).await?;
        }
        self.clusters.retain(|cluster| !cluster.is_gone());
        Ok(())
    }

    async fn dispatch(&mut self, account: &Account, host: &Arc<Host>, request: &Request) -> Answer {
        let is_here =
            |it: &Cluster| it.account.id == account.id && it.account.region == account.region;
        let mut here: Vec<&mut Cluster> =
            self.clusters.iter_mut().filter(|it| is_here(it)).collect();
        let names: Vec<String> = here.iter().map(|cluster| cluster.name.clone()).collect();
        match request.action.as_str() {
            "DescribeClusterVersions" => versions::describe(account, request),
            "DescribeAddonVersions" => addon_catalog::describe_versions(account, request),
            "DescribeAddonConfiguration" => addon_catalog::describe_configuration(account, request),
            "ListAccessPolicies" => access::list_policies(account, request),
            "ListTagsForResource" | "TagResource" | "UntagResource" => tags::serve(here, request),
            "ListClusters" => page(request, "clusters", names),
            "CreateCluster" => {
                let cluster = Cluster::create(account, host, &names, request).await?;
                let reply = cluster.describe();
                self.clusters.push(cluster);
                Ok(reply)
            }
            _ => {
                let name = request.path_parameter(0);
                let cluster = here.iter_mut().find(|cluster| cluster.name == name);
                let missing = || not_found(format!("No cluster found for name: {name}."));
                let cluster = cluster.ok_or_else(missing)?;
                let reply = dispatch_to_cluster(cluster, request).await;
                cluster.reshape();
                reply
            }
        }
    }
}

async fn dispatch_to_cluster(cluster: &mut Cluster, request: &Request) -> Answer {
    match request.action.as_str() {
        "DescribeCluster" => Ok(cluster.describe()),
        "DeleteCluster" => cluster.delete(),
        "UpdateClusterConfig" => cluster_updates::configure(cluster, request).await,
        "UpdateClusterVersion" => cluster_updates::upgrade(cluster, request),
        "AssociateEncryptionConfig" => cluster_updates::encrypt(cluster, request).await,
        "DescribeUpdate" => updates::describe(cluster, request),
        "ListUpdates" => updates::list(cluster, request),
        "ListInsights" => insights::list(cluster, request),
        "DescribeInsight" => insights::describe(cluster, request.path_parameter(1)),
        "ListCapabilities" => page(request, "capabilities", Vec::<String>::new()),
        "ListFargateProfiles" => page(request, "fargateProfileNames", Vec::<String>::new()),

        "CreateNodegroup" => node_groups::create(cluster, request).await,
        "DescribeNodegroup" => node_groups::describe(cluster, request.path_parameter(1)),
        "ListNodegroups" => page(request, "nodegroups", cluster.node_groups.keys()),
        "DeleteNodegroup" => node_groups::delete(cluster, request.path_parameter(1)),
        "UpdateNodegroupConfig" => node_groups::updates::configure(cluster, request),
        "UpdateNodegroupVersion" => node_groups::updates::upgrade(cluster, request).await,

        "CreateAddon" => addons::create(cluster, request).await,
        "DescribeAddon" => addons::describe(cluster, request.path_parameter(1)),
        "ListAddons" => page(request, "addons", cluster.addons.keys()),
        "UpdateAddon" => addons::update(cluster, request).await,
        "DeleteAddon" => addons::delete(cluster, request).await,

        action if action.contains("Access") => access::serve(cluster, request).await,
        action if action.contains("PodIdentity") => pod_identity::serve(cluster, request).await,
        action if action.contains("IdentityProvider") => identity_provider::serve(cluster, request),
        action => Err(AwsError::not_served(action)),
    }
}
