//! The two usual answers to who may reach the API.

use super::Offer;
use crate::engine::Fault;
use crate::providers::aws::offers::profile_set;
use crate::targets::endpoint::own_address;

pub const ANY_ADDRESS: &str = "0.0.0.0/0";

/// Fails if this machine's address is unknown, so that "anyone" is never the first choice.
pub(super) async fn offers(profile: Option<&str>) -> Result<Vec<Offer>, Fault> {
    let address = own_address(has_custom_endpoint(profile).await).await.map_err(|fault| {
        Fault::permanent(format!("this machine's address is unknown: {}", fault.message))
    })?;
    Ok(vec![
        Offer::new(format!("{address}/32"), "only this machine's address"),
        Offer::new(ANY_ADDRESS, "anyone on the internet").doubtful_if(true),
    ])
}

/// The same as a connection would say, without needing credentials.
async fn has_custom_endpoint(profile: Option<&str>) -> bool {
    let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    let is_in_profile = async || {
        let set = profile_set().await.ok()?;
        set.get_profile(profile.unwrap_or(set.selected_profile()))?.get("endpoint_url").map(drop)
    };
    is_set("AWS_ENDPOINT_URL") || is_set("ARM_ENDPOINT") || is_in_profile().await.is_some()
}
