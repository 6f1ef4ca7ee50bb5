//! What a subscription offers, for the wizard to list.

use serde_json::Value;
use url::Url;

use super::types::{Group, PrivateZone, PublicZone, Vnet};
use super::{Azure, Cloud, ResourceType, SignIn, discovery, fault, items, same, text};
use crate::answers::version_numbers;
use crate::engine::Fault;
use crate::providers::offer::{Offer, ZoneFacts, by_family_and_size};

const SUBSCRIPTIONS_VERSION: &str = "2022-12-01";

/// The user or application that the credentials belong to.
pub async fn caller(sign_in: &SignIn, cloud: Cloud) -> Result<String, Fault> {
    let claims = sign_in.claims(cloud.scope).await?;
    let application = || claims["appid"].as_str().map(|id| format!("application {id}"));
    let user = claims["upn"].as_str().or(claims["unique_name"].as_str()).map(str::to_owned);
    Ok(user.or_else(application).unwrap_or_else(|| "signed in".to_owned()))
}

/// Takes no [`Azure`], because building one requires a subscription.
pub async fn subscriptions(sign_in: &SignIn, cloud: Cloud) -> Result<Vec<Offer>, Fault> {
    const CALL: &str = "GET subscriptions";
    const MOST_PAGES: usize = 20;
    let endpoint = std::env::var("ARM_ENDPOINT").ok().filter(|it| !it.is_empty());
    let origin = Url::parse(endpoint.as_deref().unwrap_or(cloud.resource_manager)).ok();
    let origin = (origin.filter(|url| url.scheme() == "https"))
        .ok_or_else(|| Fault::permanent("ARM_ENDPOINT is not an https URL"))?;
    let (mut all, mut next) =
        (Vec::new(), format!("/subscriptions?api-version={SUBSCRIPTIONS_VERSION}"));
    for _ in 0..MOST_PAGES {
        let url = origin.join(&next).ok().filter(|url| url.origin() == origin.origin());
        let Some(url) = url.filter(|_| !next.is_empty()) else { break };
        let token = sign_in.token(cloud.scope).await?;
        let request = sign_in.http.get(url).bearer_auth(token.token.secret());
        let reply = request.send().await.map_err(|error| fault::no_reply(CALL, &error))?;
        let status = reply.status();
        let page: Value = reply.json().await.unwrap_or_default();
        if !status.is_success() {
            return Err(fault::refusal(CALL, status.as_u16(), &page, None));
        }
        all.extend(items(&page, "/value").iter().map(|it| {
            let state = Some(text(it, "/state")).filter(|state| *state != "Enabled");
            let facts = [text(it, "/displayName"), state.unwrap_or_default()];
            Offer::with(text(it, "/subscriptionId"), &facts).doubtful_if(state.is_some())
        }));
        next = text(&page, "/nextLink").to_owned();
    }
    Ok(all)
}

async fn physical_locations(azure: &Azure) -> Result<Vec<Value>, Fault> {
    let mut all = azure.list(&azure.path("/locations"), SUBSCRIPTIONS_VERSION).await?;
    all.retain(|it| text(it, "/metadata/regionType") != "Logical");
    all.sort_by(|a, b| text(a, "/name").cmp(text(b, "/name")));
    Ok(all)
}

pub async fn locations(azure: &Azure) -> Result<Vec<Offer>, Fault> {
    let describe = |it: &Value| {
        let zones = if items(it, "/availabilityZoneMappings").is_empty() { "no zones" } else { "" };
        Offer::with(text(it, "/name"), &[text(it, "/displayName"), zones])
    };
    Ok(physical_locations(azure).await?.iter().map(describe).collect())
}

pub async fn availability_zones(azure: &Azure) -> Result<Vec<Offer>, Fault> {
    let all = physical_locations(azure).await?;
    let here = all.iter().filter(|it| same(text(it, "/name"), &azure.cluster_id.location));
    let zones = here.flat_map(|it| items(it, "/availabilityZoneMappings"));
    Ok(zones.map(|it| Offer::new(text(it, "/logicalZone"), text(it, "/physicalZone"))).collect())
}

/// Newest first. Azure names each version's support plans, and gives no dates.
pub async fn versions(azure: &Azure) -> Result<Vec<Offer>, Fault> {
    let mut all = discovery::versions(azure).await?;
    all.sort_by_key(|version| std::cmp::Reverse(version_numbers(&version.number)));
    let describe = |version: discovery::MinorVersion| {
        let has_ended = !version.plans.iter().any(|plan| plan == "KubernetesOfficial");
        let support =
            if has_ended { "long-term support only: premium tier" } else { "standard support" };
        Offer::new(version.number, support).doubtful_if(has_ended)
    };
    Ok(all.into_iter().map(describe).collect())
}

/// The VM sizes that the subscription may use in the region.
pub async fn sizes(azure: &Azure) -> Result<Vec<Offer>, Fault> {
    let describe = |it: discovery::Size| {
        let offer = Offer::machine(&it.name, it.cores as f64, it.memory_gib, it.is_arm);
        (it.family.to_lowercase(), it.memory_gib, offer)
    };
    let usable = discovery::sizes(azure).await?.into_iter().filter(|it| !it.is_barred);
    Ok(by_family_and_size(usable.map(describe).collect()))
}

pub async fn resource_groups(azure: &Azure) -> Result<Vec<Offer>, Fault> {
    let all = azure.list(&azure.path("/resourcegroups"), Group::API.version).await?;
    Ok(all.iter().map(|it| Offer::new(text(it, "/name"), text(it, "/location"))).collect())
}

pub async fn networks(azure: &Azure) -> Result<Vec<Offer>, Fault> {
    let describe = |it: &Value| {
        let range = text(it, "/properties/addressSpace/addressPrefixes/0");
        Offer::with(text(it, "/name"), &[range, &group_of(it)])
    };
    Ok(local_networks(azure).await?.iter().map(describe).collect())
}

pub async fn subnets(azure: &Azure, network: &str) -> Result<Vec<Offer>, Fault> {
    let all = local_networks(azure).await?;
    let named = all.iter().filter(|it| same(text(it, "/name"), network));
    let describe = |it: &Value| {
        let ranges = ["/properties/addressPrefix", "/properties/addressPrefixes/0"];
        Offer::with(text(it, "/name"), &ranges.map(|pointer| text(it, pointer)))
    };
    Ok(named.flat_map(|it| items(it, "/properties/subnets")).map(describe).collect())
}

pub async fn dns_zones(azure: &Azure) -> Result<Vec<Offer>, Fault> {
    let (public, private) =
        tokio::try_join!(everywhere::<PublicZone>(azure), everywhere::<PrivateZone>(azure))?;
    let describe = |(it, is_private): (&Value, bool)| {
        let reach = if is_private { "private" } else { "public" };
        let resource_group = group_name(it).map(str::to_owned);
        let offer = Offer::with(text(it, "/name"), &[reach, &group_of(it)]);
        Offer { zone: Some(ZoneFacts { is_private, resource_group }), ..offer }
    };
    let zones = public.iter().map(|it| (it, false)).chain(private.iter().map(|it| (it, true)));
    Ok(zones.map(describe).collect())
}

async fn local_networks(azure: &Azure) -> Result<Vec<Value>, Fault> {
    let mut all = everywhere::<Vnet>(azure).await?;
    all.retain(|it| same(text(it, "/location"), &azure.cluster_id.location));
    Ok(all)
}

async fn everywhere<T: ResourceType>(azure: &Azure) -> Result<Vec<Value>, Fault> {
    T::API.list(azure).await
}

fn group_name(resource: &Value) -> Option<&str> {
    text(resource, "/id").split('/').nth(4)
}

fn group_of(resource: &Value) -> String {
    group_name(resource).map(|group| format!("in {group}")).unwrap_or_default()
}
