//! Keeps the calls to Route 53 within the five a second that it allows a whole account.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use aws_credential_types::provider::{ProvideCredentials, future};
use tokio::sync::Mutex;
use tokio::time::{Instant, sleep_until};

use super::Credentials;

const CALLS: usize = 5;
/// With room for calls to arrive closer together than they left.
const WINDOW: Duration = Duration::from_millis(1150);

/// Asking for credentials is the one point in each attempt at which the SDK can be made to wait.
#[derive(Debug, Clone)]
pub(super) struct RateLimited {
    credentials: Credentials,
    latest: Arc<Mutex<VecDeque<Instant>>>,
}

impl RateLimited {
    pub fn new(credentials: Credentials) -> Self {
        Self { credentials, latest: Arc::default() }
    }

    async fn wait_for_turn(&self) {
        let mut latest = self.latest.lock().await;
        if let Some(oldest) = latest.front().filter(|_| latest.len() == CALLS) {
            sleep_until(*oldest + WINDOW).await;
            latest.pop_front();
        }
        latest.push_back(Instant::now());
    }
}

impl ProvideCredentials for RateLimited {
    fn provide_credentials<'a>(&'a self) -> future::ProvideCredentials<'a>
    where
        Self: 'a,
    {
        future::ProvideCredentials::new(async {
            self.wait_for_turn().await;
            self.credentials.provide_credentials().await
        })
    }
}
