//! A blueprint node that creates nothing, and blocks its dependants until a condition is met.

use async_trait::async_trait;
use serde::Serialize;

use super::{Connections, Fault, KindInfo, Outputs};

/// A condition to wait for. It has no ownership tag and is never listed or deleted, so it is in no
/// catalog.
#[async_trait]
pub trait Wait: Serialize + Send + Sync + 'static {
    type Client: Send + Sync + 'static;
    /// Only the id, the service and the times are used.
    const INFO: KindInfo;

    /// What is waited for. Without an id, it is checked only by the run, and not by the preview.
    fn id(&self) -> Option<String>;

    async fn check(&self, client: &Self::Client) -> Result<Readiness, Fault>;
}

/// The result of checking a [`Wait`].
#[derive(Debug, Clone)]
pub enum Readiness {
    Ready(Outputs),
    /// It exists and is not ready yet, for this reason.
    Pending(String),
    /// It does not exist. The fault's class says how long a run keeps checking.
    Missing(Fault),
}

impl Readiness {
    pub const READY: Self = Self::Ready(Outputs::new());
}

/// A type-erased [`Wait`].
#[async_trait]
pub(super) trait ErasedWait: Send + Sync {
    fn id(&self) -> Option<String>;
    async fn check(&self, connections: &Connections) -> Result<Readiness, Fault>;
}

#[async_trait]
impl<W: Wait> ErasedWait for W {
    fn id(&self) -> Option<String> {
        Wait::id(self)
    }

    async fn check(&self, connections: &Connections) -> Result<Readiness, Fault> {
        let (client, _permit) = connections.for_read(W::INFO.service).await?;
        Wait::check(self, client).await
    }
}
