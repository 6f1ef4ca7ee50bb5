//! How the emulated controllers wait between reconciliations.

use std::{fmt::Debug, pin::pin, time::Duration};

use futures::StreamExt;
use kube::{Api, api::WatchParams};
use serde::de::DeserializeOwned;

/// The longest sleep, which bounds how late a retry or a timer is noticed.
const ROUND: Duration = Duration::from_millis(500);

/// Returns when an object has changed since the listing with this `version`, or after a moment.
pub async fn next_round<K>(api: &Api<K>, version: Option<String>)
where
    K: kube::Resource + Clone + Debug + DeserializeOwned,
{
    let change = async {
        if let Some(version) = version
            && let Ok(events) = api.watch(&WatchParams::default(), &version).await
            && let Some(Ok(_)) = pin!(events).next().await
        {
            return;
        }
        std::future::pending().await
    };
    let _ = tokio::time::timeout(ROUND, change).await;
}
