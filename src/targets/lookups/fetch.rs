//! Runs a look-up with a timeout.

use std::time::Duration;

use super::{Lookup, Offer, api_callers};
use crate::engine::{Fault, FaultClass};
use crate::providers::aws::offers::profiles;
use crate::providers::kubernetes;
use crate::targets::{aks, aws, cost, rosa};

/// Nobody waits longer than this for a list, so report a failure instead.
const TIMEOUT: Duration = Duration::from_mins(1);

impl Lookup {
    pub async fn fetch(&self) -> Result<Vec<Offer>, Fault> {
        let mut offers = with_timeout(self.ask()).await?;
        for offer in &mut offers {
            if let Some(monthly) = cost::machine_price(&offer.value) {
                offer.detail += &format!(", {}/mo", cost::dollars(monthly));
            }
        }
        Ok(offers)
    }

    async fn ask(&self) -> Result<Vec<Offer>, Fault> {
        match self {
            Self::Fixed(offers) => Ok(offers.clone()),
            Self::ApiCallers { profile } => api_callers::offers(profile.as_deref()).await,
            Self::AwsProfiles => profiles().await,
            Self::Contexts(file) => {
                let file = file.clone();
                let read =
                    tokio::task::spawn_blocking(move || kubernetes::contexts(file.as_deref()));
                read.await.map_err(|_| Fault::permanent("the kubeconfig could not be read"))?
            }
            Self::Aws { profile, region, list } => {
                aws::lookups::fetch(
                    &aws::lookups::connect(profile.as_deref(), region.clone()).await?,
                    *list,
                )
                .await
            }
            Self::RedHat { is_govcloud, list } => rosa::lookups::fetch(*is_govcloud, list).await,
            Self::AzureSubscriptions(sign_in) => sign_in.subscriptions().await,
            Self::Azure { sign_in, subscription, location, list } => {
                aks::lookups::fetch(
                    &sign_in.connect(subscription.as_deref(), location).await?,
                    list,
                )
                .await
            }
        }
    }
}

pub(super) async fn with_timeout<T>(
    work: impl Future<Output = Result<T, Fault>>,
) -> Result<T, Fault> {
    let late = |_| Fault::new(FaultClass::Unreachable, "the request timed out after a minute");
    tokio::time::timeout(TIMEOUT, work).await.map_err(late)?
}
