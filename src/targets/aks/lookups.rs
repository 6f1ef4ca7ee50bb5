//! The wizard's look-ups in an Azure subscription, and the signed-in Azure identity.

use crate::answers::{AzureCloud, AzureCredentials, Format};
use crate::engine::{Fault, StateFolder};
use crate::providers::azure::{self, Azure, Cloud, SignIn};
use crate::targets::lookups::{Lookup, LookupContext, Offer, SignedIn};

#[derive(Debug, Clone, PartialEq)]
pub enum AzureList {
    Locations,
    Versions,
    Sizes,
    AvailabilityZones,
    ResourceGroups,
    Networks,
    Subnets { network: String },
    Domains,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct AzureSignIn {
    cloud: AzureCloud,
    credentials: AzureCredentials,
    tenant: Option<String>,
}

impl AzureSignIn {
    fn begin(&self) -> Result<(Cloud, SignIn), Fault> {
        let cloud = Cloud::of(self.cloud);
        Ok((cloud, SignIn::new(cloud, self.credentials, self.tenant.as_deref())?))
    }

    pub async fn subscriptions(&self) -> Result<Vec<Offer>, Fault> {
        let (cloud, sign_in) = self.begin()?;
        azure::offers::subscriptions(&sign_in, cloud).await
    }

    pub async fn connect(
        &self,
        subscription: Option<&str>,
        location: &str,
    ) -> Result<Azure, Fault> {
        let (cloud, sign_in) = self.begin()?;
        let nameless = azure::ClusterId {
            name: String::new(),
            location: location.to_owned(),
            record_owner: None,
        };
        let options = azure::Options {
            cloud,
            sign_in,
            subscription,
            partner_id: None,
            external_scopes: Vec::new(),
        };
        // Nothing is written there, since a look-up starts no operation.
        Azure::connect(nameless, options, &StateFolder::root()?).await
    }
}

pub fn for_answer(context: &LookupContext<'_>) -> Option<Lookup> {
    let sign_in = AzureSignIn {
        cloud: context.given("cloud").unwrap_or_default(),
        credentials: context.given("credentials").unwrap_or_default(),
        tenant: context.given("tenant"),
    };
    let list = match (context.format, context.keys) {
        (_, ["target", _, "subscription"]) => return Some(Lookup::AzureSubscriptions(sign_in)),
        (_, ["target", _, "version"]) => AzureList::Versions,
        (_, ["dns", "zones"] | ["dns", "zones", _, "domain"]) => AzureList::Domains,
        (_, [.., "network", "vnet"]) => AzureList::Networks,
        (_, [.., "subnets", _, "existing"]) => {
            AzureList::Subnets { network: context.given("network.vnet")? }
        }
        (Format::AzureName, [.., "resource_group"]) => AzureList::ResourceGroups,
        (Format::AzureLocation, _) => AzureList::Locations,
        (Format::VmSize, _) => AzureList::Sizes,
        (Format::AzureZone, _) => AzureList::AvailabilityZones,
        _ => return None,
    };
    let location =
        if list == AzureList::Locations { String::new() } else { context.given("location")? };
    Some(Lookup::Azure { sign_in, subscription: context.given("subscription"), location, list })
}

pub async fn fetch(azure: &Azure, list: &AzureList) -> Result<Vec<Offer>, Fault> {
    use azure::offers;
    match list {
        AzureList::Locations => offers::locations(azure).await,
        AzureList::Versions => offers::versions(azure).await,
        AzureList::Sizes => offers::sizes(azure).await,
        AzureList::AvailabilityZones => offers::availability_zones(azure).await,
        AzureList::ResourceGroups => offers::resource_groups(azure).await,
        AzureList::Networks => offers::networks(azure).await,
        AzureList::Subnets { network } => offers::subnets(azure, network).await,
        AzureList::Domains => offers::dns_zones(azure).await,
    }
}

pub async fn signed_in() -> Result<SignedIn, Fault> {
    if azure::variable("CLIENT_ID").is_none() && which::which("az").is_err() {
        return Ok(SignedIn::No("none found; try `az login`"));
    }
    let (cloud, sign_in) = AzureSignIn::default().begin()?;
    let who = azure::offers::caller(&sign_in, cloud).await?;
    let mut all = azure::offers::subscriptions(&sign_in, cloud).await?;
    if let Some(wanted) = azure::variable("SUBSCRIPTION_ID") {
        all.retain(|offer| azure::same(&offer.value, &wanted));
    }
    Ok(SignedIn::As(match &all[..] {
        [only] => format!("{who} in {}", only.detail),
        all => format!("{who}, {} subscriptions", all.len()),
    }))
}
