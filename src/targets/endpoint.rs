//! Whether this machine will be able to reach the Kubernetes API.

use std::net::Ipv4Addr;
use std::time::Duration;

use ipnet::Ipv4Net;

use crate::engine::{Fault, Finding};

const CHECK_IP_URL: &str = "https://checkip.amazonaws.com";

const CONSEQUENCE: &str =
    "keelup will create the cloud resources and stop before the in-cluster steps";

/// `state` is how the answer at `key` makes the API private, such as `is on`.
pub(super) fn private_api(key: &str, state: &str) -> Finding {
    let message =
        format!("{state}: unless this machine can reach the cluster's network, {CONSEQUENCE}");
    Finding::warning(message, "then run the same command from inside the network").about(key)
}

/// `allowed` is the answer at `key`.
pub(super) async fn check_allowed(
    key: &str,
    allowed: &[Ipv4Net],
    has_custom_endpoint: bool,
) -> Option<Finding> {
    if allowed.is_empty() || allowed.iter().any(|range| range.prefix_len() == 0) {
        return None;
    }
    match own_address(has_custom_endpoint).await {
        Ok(address) if allowed.iter().any(|range| range.contains(&address)) => None,
        Ok(address) => {
            let message = format!(
                "does not include this machine, {address}: unless it has another route to the API, {CONSEQUENCE}"
            );
            Some(
                Finding::warning(
                    message,
                    format!("add {address}/32, or finish from an allowed address"),
                )
                .about(key),
            )
        }
        Err(fault) => {
            Some(Finding::unchecked("that this machine is in the allowed ranges", &fault))
        }
    }
}

/// This machine's public IP address. With custom cloud endpoints, the user does not expect a call
/// to the internet.
pub(super) async fn own_address(has_custom_endpoint: bool) -> Result<Ipv4Addr, Fault> {
    let url = match std::env::var("KEELUP_CHECKIP_URL") {
        Ok(url) => url,
        Err(_) if has_custom_endpoint => {
            return Err(Fault::permanent("KEELUP_CHECKIP_URL is not set"));
        }
        Err(_) => CHECK_IP_URL.to_owned(),
    };
    ask(&url).await.map_err(|error| Fault::permanent(error.to_string()))
}

async fn ask(url: &str) -> anyhow::Result<Ipv4Addr> {
    let reply =
        reqwest::Client::builder().timeout(Duration::from_secs(5)).build()?.get(url).send().await?;
    Ok(reply.error_for_status()?.text().await?.trim().parse()?)
}
