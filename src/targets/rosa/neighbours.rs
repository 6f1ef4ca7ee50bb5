//! This cluster's resources that other clusters depend on.

use std::collections::BTreeMap;

use serde_json::Value;

use super::RosaTarget;
use super::blueprint::{OIDC_KEY, OIDC_PROVIDER, RECORD};
use super::leftovers::{leaves_uninstall_running, own_id};
use crate::answers::Rosa;
use crate::engine::{Address, Fault, Inventory, Live, Purpose};
use crate::providers::aws::ec2::Subnet;
use crate::providers::aws::iam::{OidcProvider, Role};

use crate::providers::aws::oidc_issuer::IssuerBucket;
use crate::providers::ocm::discovery::other_clusters;
use crate::providers::ocm::{BaseDomain, Cluster, OidcConfig, RouterRecord, items, text};
use crate::targets::aws::neighbours;

pub(super) async fn in_use(
    target: &RosaTarget,
    inventory: &Inventory,
    purpose: Purpose,
) -> Result<BTreeMap<Address, String>, Fault> {
    let all: Vec<Address> = inventory.outputs().into_keys().collect();
    if leaves_uninstall_running(target, inventory, purpose) {
        let reason = "the uninstall needs it; run `keelup destroy` again once that has finished";
        let others = all
            .into_iter()
            .filter(|it| ![Cluster::ADDRESS, RouterRecord::ADDRESS].contains(&it.as_str()));
        return Ok(others.map(|address| (address, reason.to_owned())).collect());
    }
    let mut in_use = BTreeMap::new();
    if all.is_empty() {
        return Ok(in_use);
    }
    if let Some(own) =
        inventory.at::<Cluster>(Cluster::ADDRESS).filter(|_| purpose == Purpose::Apply)
    {
        // Declaring keelup's resources as user-provided must not prune them while the cluster uses
        // them.
        let used = used_by(&own.spec.0.fields.into(), inventory, &all).into_iter();
        let provided = used.filter(|address| is_provided_by_user(&target.rosa, address));
        in_use.extend(provided.map(|address| (address, "this cluster still uses it".to_owned())));
    }
    let id = own_id(target, inventory);
    let own = Vec::from_iter(id.as_deref());
    let (in_network, others) = tokio::try_join!(
        neighbours::in_use(&target.aws, inventory, &own),
        other_clusters(&target.rosa_client)
    )?;
    in_use.extend(in_network);
    for cluster in others {
        let reason = format!("the cluster {} uses it", text(&cluster, "/name").unwrap_or_default());
        let used = used_by(&cluster, inventory, &all);
        in_use.extend(used.into_iter().map(|address| (address, reason.clone())));
    }
    Ok(in_use)
}

/// Whether the answers say that someone else provides what is at `address`.
fn is_provided_by_user(rosa: &Rosa, address: &Address) -> bool {
    let iam = &rosa.iam;
    match (address.group(), address.as_str()) {
        ("network", _) => rosa.network.subnets.is_some(),
        ("roles", role) if role.starts_with("roles.operators.") => !iam.operator_roles.create,
        ("roles", _) => !iam.account_roles.create,
        (_, OIDC_PROVIDER) => iam.oidc.config_id.is_some() && !iam.oidc.create_provider,
        ("oidc", _) => iam.oidc.config_id.is_some(),
        (_, address) => address == BaseDomain::ADDRESS && !rosa.domain.reserve,
    }
}

fn used_by(cluster: &Value, inventory: &Inventory, all: &[Address]) -> Vec<Address> {
    let sts = &cluster["aws"]["sts"];
    let account_roles = ["/role_arn", "/support_role_arn", "/instance_iam_roles/worker_role_arn"];
    let operator_roles =
        items(sts, "/operator_iam_roles").iter().map(|role| text(role, "/role_arn"));
    let arns: Vec<&str> =
        account_roles.map(|it| text(sts, it)).into_iter().chain(operator_roles).flatten().collect();
    let roles =
        inventory.all::<Role>().into_iter().filter(|role| arns.contains(&role.spec.arn.as_str()));
    let mut used: Vec<Address> = roles.filter_map(|role| role.address().cloned()).collect();

    let issuer = text(sts, "/oidc_endpoint_url").map(|url| url.trim_start_matches("https://"));
    if inventory.all::<OidcProvider>().iter().any(|it| Some(it.spec.issuer.as_str()) == issuer) {
        used.push(Address::new(OIDC_PROVIDER));
    }
    // The record stays with these, since only it says that they are keelup's.
    if inventory.all::<OidcConfig>().iter().any(|it| sts["oidc_config"]["id"] == it.id) {
        used.extend(
            [OidcConfig::ADDRESS, IssuerBucket::ADDRESS, OIDC_KEY, RECORD].map(Address::new),
        );
    }
    if inventory.all::<BaseDomain>().iter().any(|it| cluster["dns"]["base_domain"] == it.id) {
        used.extend([BaseDomain::ADDRESS, RECORD].map(Address::new));
    }
    let is_in =
        |subnet: &Live<Subnet>| items(cluster, "/aws/subnet_ids").iter().any(|id| *id == subnet.id);
    if inventory.all::<Subnet>().iter().any(is_in) {
        used.extend(all.iter().filter(|address| address.group() == "network").cloned());
    }
    used
}
