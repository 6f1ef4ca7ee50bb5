//! Moves the pods off a node pool before it is deleted, where the cloud does not do so itself.

use std::time::Duration;

use async_trait::async_trait;
use tokio::time::Instant;

use super::worker::{StepContext, StepError, Worker};
use super::{Connections, Fault, StepUpdate};

/// How long one pod may block a drain. EKS uses the same timeout during an upgrade.
const EVICTION_TIMEOUT: Duration = Duration::from_mins(15);

/// Evicts the pods from a node pool.
#[async_trait]
pub trait Drain: Send + Sync {
    /// Fails if no drain is possible from this machine.
    async fn probe(&self, connections: &Connections) -> Result<(), Fault>;

    /// Does what can be done now, and says what it is waiting for. None once the pool is empty.
    /// `leaving` has all the pools that the run deletes, to which no pod should move.
    async fn advance(
        &self,
        connections: &Connections,
        pool: &str,
        leaving: &[String],
    ) -> Result<Option<String>, Fault>;
}

/// The drain that precedes one deletion.
#[derive(Debug, Clone)]
pub(super) struct DrainStep {
    pub leaving: Vec<String>,
    /// The preview said that the pool cannot be drained, and the user has accepted that.
    pub is_optional: bool,
}

impl DrainStep {
    pub async fn run(
        &self,
        worker: &mut Worker<'_>,
        drain: &dyn Drain,
        pool: &str,
    ) -> Result<(), StepError> {
        let StepContext { connections, tell, .. } = worker.context;
        if self.is_optional
            && let Err(fault) = worker.read(|| async { Ok(drain.probe(connections).await) }).await?
        {
            tell(StepUpdate::Warning { message: format!("deleting it without a drain: {fault}") });
            return Ok(());
        }
        let (mut obstacle, mut since) = (format!("draining {pool}"), Instant::now());
        loop {
            match worker.write(&obstacle, drain.advance(connections, pool, &self.leaving)).await? {
                Ok(None) => return Ok(()),
                Ok(Some(now)) if now != obstacle => (obstacle, since) = (now, Instant::now()),
                Ok(Some(_)) if since.elapsed() > EVICTION_TIMEOUT => {
                    let advice = "the pool is still running: unblock the eviction of its pods, and run the same command";
                    return Err(Fault::permanent(obstacle).advise(advice).into());
                }
                Ok(Some(_)) | Err(_) => {}
            }
            worker.wait_longer(&obstacle).await?;
        }
    }
}
