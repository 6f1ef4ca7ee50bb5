//! Credentials that are read again when AWS says they have expired.
//!
//! The SDK's own cache trusts the stated expiry, and keys from a file state none. So it would go
//! on sending old keys after the user had refreshed the file.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, PoisonError};
use std::time::{Duration, Instant, SystemTime};

use aws_config::default_provider::credentials::DefaultCredentialsChain;
use aws_config::profile::ProfileFileCredentialsProvider;
use aws_config::provider_config::ProviderConfig;
use aws_credential_types::provider::{self, ProvideCredentials, future};
use aws_types::region::Region;
use tokio::sync::Mutex;

use super::fault::credentials_fault;
use super::offers::profile_set;
use crate::engine::{Fault, PendingReply, READ_DEADLINE};

/// So that a token signed with the credentials is still valid when it arrives.
const RENEW_AHEAD: Duration = Duration::from_mins(2);

const RELOADING: Duration = Duration::from_millis(250);
const SOURCE: &str = "the source of your AWS credentials";
const WITH_MFA: &str = "the profile has `mfa_serial`, and keelup cannot ask for a code: put the output of `aws configure export-credentials --format env` in the environment, and leave the profile out";

#[derive(Debug, Clone)]
pub struct Credentials(Arc<Shared>);

#[derive(Debug)]
struct Shared {
    region: Region,
    profile: Option<String>,
    current: Mutex<Option<aws_credential_types::Credentials>>,
    refused: AtomicBool,
    /// Since when every reply has rejected the credentials.
    refused_since: std::sync::Mutex<Option<Instant>>,
}

impl Credentials {
    pub fn new(region: &str, profile: Option<&str>) -> Self {
        Self(Arc::new(Shared {
            region: Region::new(region.to_owned()),
            profile: profile.map(str::to_owned),
            current: Mutex::default(),
            refused: AtomicBool::default(),
            refused_since: std::sync::Mutex::default(),
        }))
    }

    pub(super) async fn keys(&self) -> Result<aws_credential_types::Credentials, Fault> {
        let keys = tokio::time::timeout(READ_DEADLINE, self.current()).await;
        match keys.map_err(|_| Fault::timed_out(SOURCE))? {
            Ok(keys) => Ok(keys),
            Err(error) => {
                let fault = credentials_fault(&error, self.0.profile.as_deref());
                Err(if self.need_mfa().await { fault.advise(WITH_MFA) } else { fault })
            }
        }
    }

    /// The SDK never prompts for an MFA code.
    async fn need_mfa(&self) -> bool {
        profile_set().await.is_ok_and(|all| {
            let profile =
                all.get_profile(self.0.profile.as_deref().unwrap_or(all.selected_profile()));
            profile.is_some_and(|it| it.get("mfa_serial").is_some())
        })
    }

    pub(super) fn note_reply(&self, is_refusal: bool) {
        self.0.refused.fetch_or(is_refusal, Ordering::Relaxed);
        let mut since = self.0.refused_since.lock().unwrap_or_else(PoisonError::into_inner);
        *since = is_refusal.then(|| since.unwrap_or_else(Instant::now));
    }

    /// If reloaded credentials are rejected too, the user has to renew them.
    pub(super) fn are_worth_reloading(&self) -> bool {
        let since = self.0.refused_since.lock().unwrap_or_else(PoisonError::into_inner);
        since.is_none_or(|it| it.elapsed() < RELOADING)
    }

    async fn current(&self) -> provider::Result {
        let mut current = self.0.current.lock().await;
        let refused = self.0.refused.swap(false, Ordering::Relaxed);
        let soon = SystemTime::now() + RENEW_AHEAD;
        match current.as_ref() {
            Some(keys) if !refused && keys.expiry().is_none_or(|expiry| expiry > soon) => {
                Ok(keys.clone())
            }
            _ => Ok(current.insert(self.load().await?).clone()),
        }
    }

    async fn load(&self) -> provider::Result {
        let _pending = PendingReply::from(SOURCE);
        let region = self.0.region.clone();
        match &self.0.profile {
            // An explicit profile wins over keys in the environment, as in the CLI.
            Some(profile) => {
                let config = ProviderConfig::default().with_region(Some(region));
                let provider = ProfileFileCredentialsProvider::builder().configure(&config);
                provider.profile_name(profile).build().provide_credentials().await
            }
            None => {
                let chain = DefaultCredentialsChain::builder().region(region).build().await;
                chain.provide_credentials().await
            }
        }
    }
}

impl ProvideCredentials for Credentials {
    fn provide_credentials<'a>(&'a self) -> future::ProvideCredentials<'a>
    where
        Self: 'a,
    {
        future::ProvideCredentials::new(self.current())
    }
}
