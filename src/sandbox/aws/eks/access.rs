//! Access entries and access policies, which map IAM principals to Kubernetes permissions.

use std::collections::BTreeMap;

use anyhow::Context;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{
    cluster::Cluster,
    cluster_config::AuthenticationMode,
    protocol::{
        Answer, in_use, input, invalid, invalid_request, new_id, not_found, now, page, require,
    },
    tags::{self, Tags},
};
use crate::{
    aws::{Account, Arn, identity::Principal, request::Request},
    kubernetes::Grant,
};

const STANDARD: &str = "STANDARD";
const NODE: &str = "EC2_LINUX";
const CLUSTER_ADMIN: &str = "AmazonEKSClusterAdminPolicy";

/// Each access policy, and the built-in cluster role that it resembles.
const POLICIES: [(&str, &str); 4] = [
    ("AmazonEKSAdminPolicy", "admin"),
    (CLUSTER_ADMIN, "cluster-admin"),
    ("AmazonEKSEditPolicy", "edit"),
    ("AmazonEKSViewPolicy", "view"),
];

pub struct AccessEntry {
    pub arn: String,
    pub tags: Tags,
    pub is_automatic: bool,
    principal: Principal,
    kind: String,
    username: String,
    groups: Vec<String>,
    /// By the policy's ARN.
    policies: BTreeMap<String, Attachment>,
    created_at: f64,
    modified_at: f64,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Attachment {
    policy_arn: String,
    access_scope: Scope,
    associated_at: f64,
    modified_at: f64,
    #[serde(skip)]
    role: &'static str,
}

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
struct Scope {
    #[serde(rename = "type")]
    kind: String,
    #[serde(default)]
    namespaces: Vec<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct CreateInput {
    principal_arn: Arn,
    #[serde(rename = "type")]
    kind: Option<String>,
    username: Option<String>,
    kubernetes_groups: Option<Vec<String>>,
    #[serde(default)]
    tags: Tags,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct UpdateInput {
    username: Option<String>,
    kubernetes_groups: Option<Vec<String>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct AssociateInput {
    policy_arn: String,
    access_scope: Scope,
}

fn policy_arn(account: &Account, name: &str) -> String {
    format!("arn:{}:eks::aws:cluster-access-policy/{name}", account.partition())
}

impl AccessEntry {
    fn new(cluster: &Cluster, principal: Principal, kind: &str) -> Self {
        let (arn, name) = (&principal.arn, principal.arn.name());
        let (username, groups) = match kind {
            STANDARD if arn.is_iam("role") => {
                let session = format!("assumed-role/{name}/{{{{SessionName}}}}");
                (format!("arn:{}:sts::{}:{session}", arn.partition, arn.account), Vec::new())
            }
            STANDARD => (arn.to_string(), Vec::new()),
            _ => ("system:node:{{EC2PrivateDNSName}}".into(), vec!["system:nodes".into()]),
        };
        let sort = if arn.is_iam("role") { "role" } else { "user" };
        Self {
            arn: cluster
                .part_arn("access-entry", &format!("{sort}/{}/{name}/{}", arn.account, new_id())),
            tags: Tags::new(),
            is_automatic: true,
            principal,
            kind: kind.to_owned(),
            username,
            groups,
            policies: BTreeMap::new(),
            created_at: now(),
            modified_at: now(),
        }
    }

    fn describe(&self, cluster: &str) -> Value {
        json!({"accessEntry": {
            "clusterName": cluster,
            "principalArn": self.principal.arn,
            "accessEntryArn": self.arn,
            "type": self.kind,
            "username": self.username,
            "kubernetesGroups": self.groups,
            "createdAt": self.created_at,
            "modifiedAt": self.modified_at,
            "tags": self.tags,
        }})
    }

    fn update(&mut self, UpdateInput { username, kubernetes_groups }: UpdateInput) -> Answer<()> {
        for name in username.iter().chain(kubernetes_groups.iter().flatten()) {
            require(self.kind == STANDARD, "Only a STANDARD entry takes a username or groups.")?;
            let reserved = ["system:", "eks:", "aws:", "amazon:", "iam:"];
            let is_free = !reserved.iter().any(|prefix| name.starts_with(prefix));
            require(is_free, format!("The name {name} is invalid: its prefix is reserved."))?;
        }
        self.username = username.unwrap_or_else(|| self.username.clone());
        self.groups = kubernetes_groups.unwrap_or_else(|| self.groups.clone());
        self.modified_at = now();
        Ok(())
    }

    /// Associating a policy again replaces its scope.
    fn associate(&mut self, account: &Account, input: AssociateInput) -> Answer {
        require(self.kind == STANDARD, "Only a STANDARD entry takes access policies.")?;
        let AssociateInput { policy_arn: arn, access_scope } = input;
        let known = POLICIES.into_iter().find(|(name, _)| policy_arn(account, name) == arn);
        let (_, role) =
            known.ok_or_else(|| not_found("The specified policyArn could not be found."))?;
        let fitting = if access_scope.namespaces.is_empty() { "cluster" } else { "namespace" };
        require(
            access_scope.kind == fitting,
            "Only a namespace scope has namespaces, and it must.",
        )?;
        let (associated_at, modified_at) = (now(), now());
        let attachment =
            Attachment { policy_arn: arn.clone(), access_scope, associated_at, modified_at, role };
        let reply = json!(attachment);
        self.policies.insert(arn, attachment);
        Ok(reply)
    }
}

fn add_automatic_entry(cluster: &mut Cluster, entry: AccessEntry) {
    if cluster.authentication_mode != AuthenticationMode::ConfigMap {
        cluster.access_entries.entry(entry.principal.arn.to_string()).or_insert(entry);
    }
}

fn creator_entry(cluster: &Cluster) -> Option<AccessEntry> {
    let mut entry = AccessEntry::new(cluster, cluster.creator.clone()?, STANDARD);
    let access_scope = Scope { kind: "cluster".into(), namespaces: Vec::new() };
    let policy_arn = policy_arn(&cluster.account, CLUSTER_ADMIN);
    entry.associate(&cluster.account, AssociateInput { policy_arn, access_scope }).ok()?;
    Some(entry)
}

/// The entries that EKS creates once access entries are enabled: the creator's and its own.
pub fn add_first_entries(cluster: &mut Cluster) {
    let arn = Arn {
        partition: cluster.account.partition().into(),
        service: "iam".into(),
        region: String::new(),
        account: cluster.account.id.clone(),
        resource: "role/aws-service-role/eks.amazonaws.com/AWSServiceRoleForAmazonEKS".into(),
    };
    let mut own = AccessEntry::new(cluster, Principal { arn, role_id: None }, STANDARD);
    own.username = "eks:managed".into();
    for entry in creator_entry(cluster).into_iter().chain([own]) {
        add_automatic_entry(cluster, entry);
    }
}

pub fn add_node_entry(cluster: &mut Cluster, role: Principal) {
    add_automatic_entry(cluster, AccessEntry::new(cluster, role, NODE));
}

pub fn remove_node_entry(cluster: &mut Cluster, role: &Arn) {
    cluster.access_entries.retain(|_, entry| entry.kind != NODE || entry.principal.arn != *role);
}

pub fn list_policies(account: &Account, request: &Request) -> Answer {
    let listed = POLICIES.map(|(name, _)| json!({"name": name, "arn": policy_arn(account, name)}));
    page(request, "accessPolicies", listed)
}

pub async fn serve(cluster: &mut Cluster, request: &Request) -> Answer {
    if cluster.authentication_mode == AuthenticationMode::ConfigMap {
        return Err(invalid_request(
            "The cluster's authentication mode must be set to one of [API, API_AND_CONFIG_MAP] to \
             perform this operation.",
        ));
    }
    match request.action.as_str() {
        "CreateAccessEntry" => create(cluster, input(request)?).await,
        "ListAccessEntries" => {
            let policy = request.query("associatedPolicyArn");
            let listed = cluster.access_entries.iter().filter(|(_, entry)| {
                policy.as_ref().is_none_or(|policy| entry.policies.contains_key(policy))
            });
            page(request, "accessEntries", listed.map(|(principal, _)| principal))
        }
        _ => serve_entry(cluster, request),
    }
}

fn serve_entry(cluster: &mut Cluster, request: &Request) -> Answer {
    let principal = request.path_parameter(1);
    let entry = cluster.access_entries.get_mut(principal);
    let entry = entry.ok_or_else(|| not_found("The specified principalArn could not be found."))?;
    let mut reply = match request.action.as_str() {
        "DescribeAccessEntry" => return Ok(entry.describe(&cluster.name)),
        "UpdateAccessEntry" => {
            entry.update(input(request)?)?;
            return Ok(entry.describe(&cluster.name));
        }
        "DeleteAccessEntry" => {
            cluster.access_entries.remove(principal);
            return Ok(json!({}));
        }
        "DisassociateAccessPolicy" => {
            let removed = entry.policies.remove(request.path_parameter(2));
            let missing = || not_found("The specified policyArn could not be found.");
            return removed.map(|_| json!({})).ok_or_else(missing);
        }
        "AssociateAccessPolicy" => {
            json!({"associatedAccessPolicy": entry.associate(&cluster.account, input(request)?)?})
        }
        _ => page(request, "associatedAccessPolicies", entry.policies.values())?,
    };
    reply["clusterName"] = json!(cluster.name);
    reply["principalArn"] = json!(principal);
    Ok(reply)
}

async fn create(cluster: &mut Cluster, input: CreateInput) -> Answer {
    cluster.check_running()?;
    tags::check(&input.tags)?;
    let (arn, kind) = (input.principal_arn, input.kind.as_deref().unwrap_or(STANDARD));
    let kinds = [STANDARD, NODE, "EC2", "EC2_WINDOWS", "FARGATE_LINUX", "HYBRID_LINUX"];
    require(kinds.contains(&kind), format!("The type {kind} is not valid."))?;
    require(
        arn.is_iam("role") || arn.is_iam("user"),
        "The principalArn parameter format is not valid",
    )?;
    let is_linked = arn.resource.starts_with("role/aws-service-role/");
    require(!is_linked, "The principalArn must not be that of a Service Linked Role")?;
    if cluster.access_entries.contains_key(&arn.to_string()) {
        return Err(in_use(
            "The specified access entry resource is already in use on this cluster.",
        ));
    }
    // Principals in other accounts cannot be checked.
    let principal = if arn.account == cluster.account.id {
        cluster.account.principal(&arn).await?
    } else {
        Some(Principal { arn: arn.clone(), role_id: None })
    };
    let principal = principal
        .ok_or_else(|| invalid("The specified principalArn is invalid: invalid principal."))?;

    let mut entry = AccessEntry::new(cluster, principal, kind);
    (entry.tags, entry.is_automatic) = (input.tags, false);
    entry.update(UpdateInput {
        username: input.username,
        kubernetes_groups: input.kubernetes_groups,
    })?;
    let reply = entry.describe(&cluster.name);
    cluster.access_entries.insert(arn.to_string(), entry);
    Ok(reply)
}

/// A Kubernetes user identity.
pub struct User {
    pub name: String,
    pub groups: Vec<String>,
    pub grants: Vec<Grant>,
}

pub async fn identify_caller(cluster: &Cluster) -> anyhow::Result<User> {
    let principal = cluster.account.calling_principal().await?;
    let unlisted = match cluster.authentication_mode {
        AuthenticationMode::ConfigMap => creator_entry(cluster),
        _ => None,
    };
    // The comparison includes a role's id: an entry does not pass to a new role of the same name.
    let mut entries = cluster.access_entries.values().chain(&unlisted);
    let entry = entries.find(|entry| entry.principal == principal);
    let entry = entry.with_context(|| format!("{} has no access entry", principal.arn))?;

    let caller = cluster.account.caller();
    let session = caller.session().map_or("", |(_, session)| session);
    let grant = |Attachment { role, access_scope, .. }: &Attachment| Grant {
        role,
        namespaces: (access_scope.kind == "namespace").then(|| access_scope.namespaces.clone()),
    };
    Ok(User {
        name: entry.username.replace("{{SessionName}}", session),
        groups: entry.groups.clone(),
        grants: entry.policies.values().map(grant).collect(),
    })
}
