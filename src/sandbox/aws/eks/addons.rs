//! Managed add-ons. They have states and health, but put nothing into the cluster.

use k8s_openapi::api::apps::v1::Deployment;
use kube::{Api, api::DeleteParams};
use serde::Deserialize;
use serde_json::json;

use super::{
    addon_catalog::{self, Product},
    cluster::Cluster,
    node_groups::NodeGroup,
    pod_identity::Association,
    protocol::{Answer, in_use, input, new_id, not_found, now, require},
    tags::{self, Tags},
    timer::{Phase, Subject, Timer},
    updates::Change,
};
use crate::aws::{Arn, request::Request};

const CHANGE_S: u32 = 45;

pub struct Addon {
    pub arn: String,
    pub tags: Tags,
    product: &'static Product,
    phase: Phase,
    /// It conflicts with a self-managed copy that it was not allowed to overwrite.
    has_conflict: bool,
    version: String,
    role_arn: Option<String>,
    configuration: Option<String>,
    created_at: f64,
    modified_at: f64,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Input {
    /// Only at creation, as are the tags.
    addon_name: Option<String>,
    #[serde(default)]
    tags: Tags,
    addon_version: Option<String>,
    service_account_role_arn: Option<String>,
    resolve_conflicts: Option<Resolution>,
    configuration_values: Option<String>,
    pod_identity_associations: Option<Vec<AssociationInput>>,
}

#[derive(PartialEq, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
enum Resolution {
    Overwrite,
    None,
    Preserve,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct AssociationInput {
    service_account: String,
    role_arn: Arn,
}

impl Input {
    /// Gives the associations that the add-on with this ARN is to own.
    async fn check(
        &self,
        cluster: &Cluster,
        product: &Product,
        arn: &str,
    ) -> Answer<Vec<Association>> {
        if let Some(version) = &self.addon_version {
            addon_catalog::check_version(&cluster.account, cluster.version, version)?;
        }
        if let Some(values) = self.configuration_values.as_ref().filter(|it| !it.is_empty()) {
            product.check_configuration(values)?;
        }
        let mut associations = Vec::new();
        for AssociationInput { service_account, role_arn } in
            self.pod_identity_associations.iter().flatten()
        {
            let is_used = product.identity.is_some_and(|(name, _)| name == service_account);
            require(
                is_used,
                format!("{} has no service account {service_account}.", product.name),
            )?;
            let mut association =
                Association::new(cluster, product.namespace, service_account, role_arn.clone());
            association.owner_arn = Some(arn.to_owned());
            association.check(cluster).await?;
            associations.push(association);
        }
        Ok(associations)
    }
}

impl Cluster {
    pub fn addon(&self, name: &str) -> Answer<&Addon> {
        let missing = || not_found(format!("No addon: {name} found in cluster: {}", self.name));
        self.addons.get(name).ok_or_else(missing)
    }

    pub fn has_network_plugin(&self) -> bool {
        self.has_self_managed_addons || self.addons.contains_key("vpc-cni")
    }

    /// Whether the CNI plugin has its own role, and so needs no permissions from the node role.
    pub fn network_plugin_has_role(&self) -> bool {
        self.addons.get("vpc-cni").is_some_and(|addon| addon.role_arn.is_some())
            || self.associations.iter().any(|it| it.service_account == "aws-node")
    }

    fn replace_associations(&mut self, owner: &str, associations: Vec<Association>) {
        self.associations.retain(|it| it.owner_arn.as_deref() != Some(owner));
        self.associations.extend(associations);
    }
}

pub async fn create(cluster: &mut Cluster, request: &Request) -> Answer {
    let input: Input = input(request)?;
    cluster.check_running()?;
    tags::check(&input.tags)?;
    let product = addon_catalog::find(input.addon_name.as_deref().unwrap_or_default())?;
    if cluster.addons.contains_key(product.name) {
        return Err(in_use("Addon already exists."));
    }
    let arn = cluster.part_arn("addon", &format!("{}/{}", product.name, new_id()));
    let associations = input.check(cluster, product, &arn).await?;
    cluster.replace_associations(&arn, associations);
    // A kube-system Deployment with the add-on's name counts as a self-managed copy.
    let is_installed_by_hand = match system_deployments(cluster).await {
        Some(deployments) => deployments.get(product.name).await.is_ok(),
        None => false,
    };
    let has_copy =
        is_installed_by_hand || (product.is_preinstalled && cluster.has_self_managed_addons);
    let addon = Addon {
        arn,
        tags: input.tags,
        product,
        phase: Phase::Creating(Timer::start(&cluster.account, CHANGE_S)),
        has_conflict: has_copy && input.resolve_conflicts != Some(Resolution::Overwrite),
        version: (input.addon_version)
            .unwrap_or_else(|| addon_catalog::default_version(cluster.version)),
        role_arn: input.service_account_role_arn,
        configuration: input.configuration_values,
        created_at: now(),
        modified_at: now(),
    };
    cluster.addons.insert(product.name.to_owned(), addon);
    describe(cluster, product.name)
}

/// The status, and the code and message of what is wrong.
fn health(cluster: &Cluster, addon: &Addon) -> (&'static str, Option<[&'static str; 2]>) {
    let subject = Subject::Addon(addon.product.name.to_owned());
    let has_room = cluster.node_groups.values().any(NodeGroup::takes_addon_pods);
    match addon.phase {
        Phase::Creating(_) => ("CREATING", None),
        Phase::Deleting(_) | Phase::Gone => ("DELETING", None),
        Phase::Created if cluster.running_update(&subject).is_some() => ("UPDATING", None),
        Phase::Created if addon.has_conflict => {
            let message = "Conflicts found when trying to apply. Will not continue due to resolve conflicts mode.";
            ("CREATE_FAILED", Some(["ConfigurationConflict", message]))
        }
        Phase::Created if addon.product.needs_nodes && !has_room => {
            let message =
                "The add-on is unhealthy because it doesn't have the desired number of replicas.";
            ("DEGRADED", Some(["InsufficientNumberOfReplicas", message]))
        }
        Phase::Created => ("ACTIVE", None),
    }
}

pub fn describe(cluster: &Cluster, name: &str) -> Answer {
    let addon = cluster.addon(name)?;
    let (status, issue) = health(cluster, addon);
    let issue = issue.map(|[code, message]| json!({"code": code, "message": message}));
    let owned = cluster.associations.iter().filter(|it| it.owner_arn.as_ref() == Some(&addon.arn));
    let associations: Vec<&String> = owned.map(|association| &association.arn).collect();
    Ok(json!({"addon": {
        "addonName": name,
        "clusterName": cluster.name,
        "addonArn": addon.arn,
        "status": status,
        "health": {"issues": issue.as_slice()},
        "addonVersion": addon.version,
        "serviceAccountRoleArn": addon.role_arn,
        "configurationValues": addon.configuration,
        "podIdentityAssociations": (!associations.is_empty()).then_some(associations),
        "namespaceConfig": {"namespace": addon.product.namespace},
        "createdAt": addon.created_at,
        "modifiedAt": addon.modified_at,
        "tags": addon.tags,
    }}))
}

pub async fn update(cluster: &mut Cluster, request: &Request) -> Answer {
    let input: Input = input(request)?;
    let addon = cluster.addon(request.path_parameter(1))?;
    let (product, arn) = (addon.product, addon.arn.clone());
    if let (status @ ("CREATING" | "UPDATING" | "DELETING"), _) = health(cluster, addon) {
        return Err(in_use(format!(
            "Addon {} cannot be updated while it is {status}",
            product.name
        )));
    }
    let associations = input.check(cluster, product, &arn).await?;
    let shown_version = json!(input.addon_version);
    let effect = move |cluster: &mut Cluster| {
        if input.pod_identity_associations.is_some() {
            cluster.replace_associations(&arn, associations);
        }
        let Some(addon) = cluster.addons.get_mut(product.name) else { return };
        addon.has_conflict &= input.resolve_conflicts != Some(Resolution::Overwrite);
        addon.version = input.addon_version.unwrap_or_else(|| addon.version.clone());
        addon.role_arn = input.service_account_role_arn.or(addon.role_arn.take());
        let configuration = input.configuration_values.or(addon.configuration.take());
        addon.configuration = configuration.filter(|values| !values.is_empty());
        addon.modified_at = now();
    };
    let change =
        Change::new("AddonUpdate", CHANGE_S, effect).showing("AddonVersion", shown_version);
    Ok(cluster.begin_update(Subject::Addon(product.name.to_owned()), change))
}

async fn system_deployments(cluster: &Cluster) -> Option<Api<Deployment>> {
    Some(Api::namespaced(cluster.kubernetes.client().await?, "kube-system"))
}

/// Unless told to preserve them, EKS removes the add-on's associations, and its objects whoever
/// made them.
pub async fn delete(cluster: &mut Cluster, request: &Request) -> Answer {
    let name = request.path_parameter(1);
    let preserves = request.head.uri.query().is_some_and(|query| query.contains("preserve=true"));
    if cluster.addons.contains_key(name)
        && !preserves
        && let Some(deployments) = system_deployments(cluster).await
    {
        deployments.delete(name, &DeleteParams::default()).await.ok();
    }
    if let Some(addon) = cluster.addons.get_mut(name)
        && !matches!(addon.phase, Phase::Deleting(_))
    {
        addon.phase = Phase::Deleting(Timer::start(&cluster.account, CHANGE_S));
        for association in cluster.associations.iter_mut().filter(|_| preserves) {
            association.owner_arn.take_if(|owner| *owner == addon.arn);
        }
    }
    describe(cluster, name)
}

pub fn advance(cluster: &mut Cluster, is_watched: impl Fn(&Subject) -> bool) {
    let mut gone = Vec::new();
    for (name, addon) in &mut cluster.addons {
        let is_watched = is_watched(&Subject::Addon(name.clone()));
        match addon.phase {
            Phase::Creating(timer) if timer.is_over(is_watched) => addon.phase = Phase::Created,
            Phase::Deleting(timer) if timer.is_over(is_watched) => {
                gone.push((name.clone(), addon.arn.clone()));
            }
            _ => {}
        }
    }
    for (name, arn) in gone {
        cluster.addons.remove(&name);
        cluster.replace_associations(&arn, Vec::new());
        cluster.forget_updates(&Subject::Addon(name));
    }
}
