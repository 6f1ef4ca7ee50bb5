//! Validation of a request to create a cluster, which also applies to a dry run.

use serde_json::{Value, json};

use super::{
    fields::CLUSTER,
    network::{self, Subnet},
    options,
};
use crate::{
    aws::Account,
    ocm::{
        State,
        catalog::{self, MachineType},
        dns_domains,
        document::{Field, random_text},
        error::{Answer, invalid, require},
        oidc,
        parts::{identity, node_pools},
        roles::{self, Environment},
        versions,
    },
    sandbox::Sandbox,
    settings::Settings,
};

const LONGEST_PREFIX: usize = 15;

/// A valid request to create a cluster, with its defaults filled in.
pub struct ValidatedRequest {
    pub account: Account,
    pub document: Value,
    pub vpc: String,
    pub private_subnets: Vec<Subnet>,
    pub ingress_listening: String,
}

impl ValidatedRequest {
    pub(in crate::ocm) async fn check(
        state: &State,
        sandbox: &Sandbox,
        body: &Value,
    ) -> Answer<Self> {
        CLUSTER.check(body)?;
        let mut account = sandbox.account(body["region"]["id"].text());
        account.id = body["aws"]["account_id"].text().into();
        let settings = account.settings();
        catalog::check_region(&settings, &account.region)?;
        state.organization.check_ready(&account).await?;

        let mut document = with_defaults(&settings, body)?;
        let ingress_listening = ingress_listening(&settings, &document)?;
        check_fixed_options(&document)?;
        options::check(&account, &document).await?;
        check_names(state, &mut document)?;
        check_roles(state, &account, &mut document["aws"]["sts"]).await?;

        let aws = &document["aws"];
        for key in [&aws["kms_key_arn"], &aws["etcd_encryption"]["kms_key_arn"]] {
            if key.is_set() {
                account.ask::<()>("check_rosa_key", json!({"arn": key})).await?;
            }
        }
        network::check_ranges(&document["network"])?;
        let is_all_private = aws["private_link"] == true && ingress_listening == "internal";
        let (vpc, mut private_subnets) =
            network::check_subnets(&account, &document, is_all_private).await?;
        private_subnets.retain(|subnet| !subnet.is_public);
        let groups = &aws["additional_compute_security_group_ids"];
        network::check_security_groups(&account, &vpc, groups).await?;
        check_workers(&account, &document["nodes"], &private_subnets).await?;
        Ok(Self { account, document, vpc, private_subnets, ingress_listening })
    }
}

fn with_defaults(settings: &Settings, body: &Value) -> Answer<Value> {
    let mut document = body.clone();
    for (name, default) in catalog::default_network().as_object().into_iter().flatten() {
        document["network"][name].default_to(default.clone());
    }
    document["api"]["listening"].default_to("external");
    document["aws"]["private_link"].default_to(false);
    document["aws"]["ec2_metadata_http_tokens"].default_to("optional");
    document["etcd_encryption"].default_to(false);
    document["external_auth_config"]["enabled"].default_to(false);
    document["delete_protection"]["enabled"].default_to(false);
    let nodes = &mut document["nodes"];
    nodes["compute_machine_type"]["id"].default_to(catalog::DEFAULT_MACHINE_TYPE);
    nodes["compute_root_volume"]["aws"]["size"].default_to(catalog::DEFAULT_DISK_GIB);
    if nodes.get("autoscale_compute").is_none() {
        nodes["compute"].default_to(2);
    }

    let default = versions::default(settings).id_in("stable");
    let version = versions::offered(settings, body["version"]["id"].as_str().unwrap_or(&default))?;
    let group = body["version"]["channel_group"].as_str();
    if let Some(channel) = body["channel"].as_str() {
        require(group.is_none(), "A channel and a channel group exclude each other")?;
        options::check_channel(&version, channel)?;
    } else {
        let group = group.unwrap_or("stable");
        require(
            version["channel_group"] == group,
            format!("Version '{}' is not in channel group '{group}'", version["id"].text()),
        )?;
    }
    document["version"] = version;
    Ok(document)
}

fn ingress_listening(settings: &Settings, document: &Value) -> Answer<String> {
    let api = document["api"]["listening"].text();
    let listening = match document["ingresses"]["items"].items() {
        [] => api,
        [only] if only["default"] == true => only["listening"].as_str().unwrap_or(api),
        _ => return Err(invalid("Only the default ingress can be given")),
    };
    options::check_listening(settings, listening)?;
    Ok(listening.to_owned())
}

fn check_fixed_options(document: &Value) -> Answer<()> {
    let aws = &document["aws"];
    require(document["id"].is_null(), "Attribute 'id' is not allowed")?;
    require(document["hypershift"]["enabled"] == true, "Only hosted control planes are served")?;
    require(document["ccs"]["enabled"] == true, "Attribute 'ccs.enabled' must be true")?;
    require(document["multi_az"] == true, "A hosted control plane is always 'multi_az'")?;
    require(
        aws["private_link"] == (document["api"]["listening"] == "internal"),
        "Attribute 'aws.private_link' must be true exactly when the API is internal",
    )?;
    require(
        document["etcd_encryption"] == aws["etcd_encryption"]["kms_key_arn"].is_set(),
        "Etcd encryption and its KMS key must be given together",
    )?;
    require(
        document["external_auth_config"]["enabled"] == false || document["htpasswd"].is_null(),
        "A cluster with external authentication cannot have an admin user",
    )?;
    identity::check_users(document["htpasswd"]["users"]["items"].items())?;
    node_pools::check_tags(&aws["tags"])
}

fn check_names(state: &State, document: &mut Value) -> Answer<()> {
    let name = document["name"].text().to_owned();
    require(
        state.clusters.iter().all(|other| other.document["name"] != name),
        format!("There is already a cluster with the name '{name}' in the organization"),
    )?;
    let random = format!("r{}", random_text(LONGEST_PREFIX - 1));
    document["domain_prefix"].default_to(if name.len() > LONGEST_PREFIX { random } else { name });
    match document["dns"]["base_domain"].as_str() {
        Some(domain) => dns_domains::check_usable(state, domain)?,
        None => document["dns"]["base_domain"] = dns_domains::new_domain().into(),
    }
    Ok(())
}

async fn check_roles(state: &State, account: &Account, sts: &mut Value) -> Answer<()> {
    let config = oidc::find(state, sts["oidc_config"]["id"].text());
    let config = config.map_err(|error| invalid(error.reason))?;
    sts["oidc_endpoint_url"] = config["issuer_url"].clone();
    sts["oidc_config"] = config.clone();
    sts["enabled"] = true.into();
    sts["managed_policies"] = true.into();
    roles::name_operator_roles(sts)?;

    let settings = account.settings();
    let environment = Environment::of(&settings);
    environment.check_account_roles(account, sts).await?;
    if !settings.lax_operator_roles {
        environment.check_operator_roles(account, sts).await?;
        environment.check_operator_trust(account, sts).await?;
    }
    Ok(())
}

async fn check_workers(account: &Account, nodes: &Value, subnets: &[Subnet]) -> Answer<()> {
    let range = &nodes["autoscale_compute"];
    let (least, most) = match nodes["compute"].as_i64() {
        Some(_) if range.is_set() => return Err(invalid("Replicas exclude autoscaling")),
        Some(count) => (count, count),
        None => (range["min_replicas"].number(), range["max_replicas"].number()),
    };
    require(least >= 2, "A hosted control plane needs at least 2 compute nodes")?;
    require(least <= most, "The minimum of replicas is above the maximum")?;
    node_pools::check_total(most)?;
    let pools = subnets.len() as i64;
    require(
        least % pools == 0 && most % pools == 0,
        format!("Compute nodes must be a multiple of the number of private subnets, {pools}"),
    )?;
    node_pools::check_labels(&nodes["compute_labels"])?;
    for subnet in subnets {
        let name = nodes["compute_machine_type"]["id"].text();
        MachineType::offered(account, name, &subnet.zone).await?;
    }
    Ok(())
}
