//! Pod Identity associations, which tie a service account to a role.

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{
    cluster::Cluster,
    protocol::{Answer, in_use, input, invalid, not_found, now, page, require},
    tags::{self, Tags},
};
use crate::aws::{Account, Arn, request::Request};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Association {
    #[serde(rename = "associationArn")]
    pub arn: String,
    pub namespace: String,
    pub service_account: String,
    /// The add-on that owns it.
    pub owner_arn: Option<String>,
    pub tags: Tags,
    association_id: String,
    cluster_name: String,
    role_arn: Arn,
    target_role_arn: Option<String>,
    disable_session_tags: bool,
    created_at: f64,
    modified_at: f64,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct CreateInput {
    namespace: String,
    service_account: String,
    role_arn: Arn,
    target_role_arn: Option<String>,
    #[serde(default)]
    disable_session_tags: bool,
    #[serde(default)]
    tags: Tags,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct UpdateInput {
    role_arn: Option<Arn>,
    target_role_arn: Option<String>,
    disable_session_tags: Option<bool>,
}

impl Association {
    pub fn new(cluster: &Cluster, namespace: &str, service_account: &str, role_arn: Arn) -> Self {
        let id = format!("a-{:.17}", uuid::Uuid::new_v4().simple().to_string());
        Self {
            arn: cluster.part_arn("podidentityassociation", &id),
            namespace: namespace.to_owned(),
            service_account: service_account.to_owned(),
            owner_arn: None,
            tags: Tags::new(),
            association_id: id,
            cluster_name: cluster.name.clone(),
            role_arn,
            target_role_arn: None,
            disable_session_tags: false,
            created_at: now(),
            modified_at: now(),
        }
    }

    /// Checks its role, and that no association of another owner has its service account.
    pub async fn check(&self, cluster: &Cluster) -> Answer<()> {
        check_role(&cluster.account, &self.role_arn).await?;
        let rival = cluster.associations.iter().find(|it| {
            (&it.namespace, &it.service_account) == (&self.namespace, &self.service_account)
                && (it.owner_arn.is_none() || it.owner_arn != self.owner_arn)
        });
        match rival {
            Some(it) => Err(in_use(format!("Association already exists: {}", it.association_id))),
            None => Ok(()),
        }
    }
}

async fn check_role(account: &Account, arn: &Arn) -> Answer<()> {
    let role = account.role(arn).await?;
    let role = role.ok_or_else(|| invalid("Role provided in the request does not exist."))?;
    let trusts = |action| role.trusts("pods.eks.amazonaws.com", action);
    let is_trusting = trusts("sts:AssumeRole") && trusts("sts:TagSession");
    require(is_trusting, "Trust policy of the role provided is invalid.")
}

pub async fn serve(cluster: &mut Cluster, request: &Request) -> Answer {
    match request.action.as_str() {
        "CreatePodIdentityAssociation" => return create(cluster, input(request)?).await,
        "ListPodIdentityAssociations" => return list(cluster, request),
        _ => {}
    }
    let id = request.path_parameter(1);
    let found = cluster.associations.iter_mut().find(|it| it.association_id == id);
    let association = found.ok_or_else(|| not_found(format!("Association {id} was not found.")))?;
    if request.action == "UpdatePodIdentityAssociation" {
        update(&cluster.account, association, input(request)?).await?;
    }
    let reply = json!({"association": association});
    if request.action == "DeletePodIdentityAssociation" {
        cluster.associations.retain(|it| it.association_id != id);
    }
    Ok(reply)
}

async fn create(cluster: &mut Cluster, input: CreateInput) -> Answer {
    cluster.check_running()?;
    tags::check(&input.tags)?;
    let association = Association {
        tags: input.tags,
        target_role_arn: input.target_role_arn,
        disable_session_tags: input.disable_session_tags,
        ..Association::new(cluster, &input.namespace, &input.service_account, input.role_arn)
    };
    association.check(cluster).await?;
    let reply = json!({"association": association});
    cluster.associations.push(association);
    Ok(reply)
}

async fn update(
    account: &Account,
    association: &mut Association,
    input: UpdateInput,
) -> Answer<()> {
    if let Some(arn) = input.role_arn {
        check_role(account, &arn).await?;
        association.role_arn = arn;
    }
    if let Some(target) = input.target_role_arn {
        association.target_role_arn = (!target.is_empty()).then_some(target);
    }
    if let Some(disable) = input.disable_session_tags {
        association.disable_session_tags = disable;
    }
    association.modified_at = now();
    Ok(())
}

fn list(cluster: &Cluster, request: &Request) -> Answer {
    let fits = |name, value: &str| request.query(name).is_none_or(|wanted| wanted == value);
    let summaries = (cluster.associations.iter())
        .filter(|it| {
            fits("namespace", &it.namespace) && fits("serviceAccount", &it.service_account)
        })
        .map(|it| {
            json!({
                "clusterName": it.cluster_name,
                "namespace": it.namespace,
                "serviceAccount": it.service_account,
                "associationArn": it.arn,
                "associationId": it.association_id,
                "ownerArn": it.owner_arn,
            })
        });
    page(request, "associations", summaries)
}
