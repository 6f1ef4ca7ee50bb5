//! Fault injection for cloud calls.

use std::{num::NonZeroU32, sync::Arc};

use axum::{
    body::{Body, Bytes},
    http::StatusCode,
    response::{IntoResponse, Response},
};
use serde::{Deserialize, Serialize};
use tokio::sync::Mutex;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Fault {
    #[serde(default)]
    when: Trigger,
    effect: Effect,
}

/// A fault fires when all the given conditions hold. Calls and writes count from 1.
#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct Trigger {
    action: Option<String>,
    write: Option<NonZeroU32>,
    from_call: Option<NonZeroU32>,
    probability: Option<f64>,
    #[serde(default)]
    seed: u64,
    times: Option<u32>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Effect {
    LoseReply,
    HoldReply,
    Throttle,
    ServerError,
    ServerErrorAfter,
    /// Someone else has made the same call a moment before.
    Forestalled,
    ExpiredToken,
    Error(InjectedError),
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct InjectedError {
    pub status: u16,
    pub code: String,
    pub message: String,
}

/// One request to one emulator, which words each injected fault as its real service does.
pub trait Endpoint {
    type Reply;
    type Error;

    fn perform(&self) -> impl Future<Output = Result<Self::Reply, Self::Error>> + Send;
    fn throttled(&self) -> Self::Error;
    fn token_expired(&self) -> Self::Error;
    fn server_error(&self) -> Self::Error;
    fn injected(&self, error: InjectedError) -> Self::Error;
}

/// Performs the request as often as `effect` calls for: once, twice or not at all.
pub async fn perform_with<E: Endpoint>(
    endpoint: &E,
    effect: Option<Effect>,
) -> Result<E::Reply, E::Error> {
    match effect {
        Some(Effect::Error(error)) => Err(endpoint.injected(error)),
        Some(Effect::Throttle) => Err(endpoint.throttled()),
        Some(Effect::ExpiredToken) => Err(endpoint.token_expired()),
        Some(Effect::ServerError) => Err(endpoint.server_error()),
        Some(Effect::ServerErrorAfter) => {
            let _ = endpoint.perform().await;
            Err(endpoint.server_error())
        }
        Some(Effect::Forestalled) => {
            let _ = endpoint.perform().await;
            endpoint.perform().await
        }
        Some(Effect::LoseReply | Effect::HoldReply) | None => endpoint.perform().await,
    }
}

#[derive(Serialize)]
pub struct FaultCounts {
    fired: u32,
    held: usize,
}

struct ActiveFault {
    fault: Fault,
    rng: fastrand::Rng,
    fired: u32,
}

#[derive(Default)]
struct Plan {
    active: Vec<ActiveFault>,
    calls: u32,
    writes: u32,
}

#[derive(Default)]
pub struct Faults {
    plan: Mutex<Plan>,
    /// Every held reply owns a clone, so the count falls by itself when a client goes away.
    holding: Arc<()>,
}

impl Faults {
    pub async fn replace(&self, faults: Vec<Fault>) {
        let activate = |fault: Fault| ActiveFault {
            rng: fastrand::Rng::with_seed(fault.when.seed),
            fault,
            fired: 0,
        };
        *self.plan.lock().await =
            Plan { active: faults.into_iter().map(activate).collect(), ..Plan::default() };
    }

    /// Counts a call, and returns the effect of the first fault that it triggers.
    pub async fn meet(&self, action: &str, is_write: bool) -> Option<Effect> {
        let mut plan = self.plan.lock().await;
        plan.calls += 1;
        plan.writes += u32::from(is_write);
        let (call, write) = (plan.calls, is_write.then_some(plan.writes));
        plan.active.iter_mut().find_map(|active| {
            let when = &active.fault.when;
            let fires = when.action.as_ref().is_none_or(|named| named == action)
                && when.write.is_none_or(|nth| Some(nth.get()) == write)
                && when.from_call.is_none_or(|first| call >= first.get())
                && when.times.is_none_or(|most| active.fired < most)
                && when.probability.is_none_or(|p| active.rng.f64() < p);
            active.fired += u32::from(fires);
            fires.then(|| active.fault.effect.clone())
        })
    }

    /// Computes the reply, then sends, holds or drops it according to `effect`.
    pub async fn deliver(
        &self,
        effect: Option<Effect>,
        answer: impl Future<Output = Response> + Send + 'static,
    ) -> Response {
        // In a task of its own, so that a client which hangs up does not leave a write half done.
        match (tokio::spawn(answer).await, effect) {
            (_, Some(Effect::HoldReply)) => self.hold().await,
            (_, Some(Effect::LoseReply)) => hang_up(),
            (Ok(response), _) => response,
            (Err(panic), _) => {
                let message = format!("The sandbox failed: {panic}");
                (StatusCode::INTERNAL_SERVER_ERROR, message).into_response()
            }
        }
    }

    /// Never returns. The server drops this future when the client closes its connection.
    async fn hold<T>(&self) -> T {
        let _held = Arc::clone(&self.holding);
        std::future::pending().await
    }

    pub async fn counts(&self) -> FaultCounts {
        let plan = self.plan.lock().await;
        FaultCounts {
            fired: plan.active.iter().map(|active| active.fired).sum(),
            held: Arc::strong_count(&self.holding) - 1,
        }
    }
}

/// A body that fails at once makes the server close the connection before it has sent anything.
fn hang_up() -> Response {
    let failure: std::io::Result<Bytes> = Err(std::io::ErrorKind::ConnectionAborted.into());
    Response::new(Body::from_stream(futures::stream::iter([failure])))
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    /// Which of twenty calls, alternating reads and writes, trigger the fault.
    async fn firings(when: Value) -> Vec<u32> {
        let faults = Faults::default();
        let list = json!([{"when": when, "effect": "throttle"}]);
        faults.replace(serde_json::from_value(list).unwrap()).await;
        let mut fired = Vec::new();
        for call in 1..=20 {
            let is_write = call % 2 == 0;
            let action = if is_write { "ec2:Put" } else { "ec2:Get" };
            if faults.meet(action, is_write).await.is_some() {
                fired.push(call);
            }
        }
        assert_eq!(faults.counts().await.fired as usize, fired.len());
        fired
    }

    #[tokio::test]
    async fn triggers_pick_their_calls() {
        assert_eq!(firings(json!({"write": 3})).await, [6]);
        assert_eq!(firings(json!({"from_call": 19})).await, [19, 20]);
        let twice = json!({"action": "ec2:Get", "times": 2});
        assert_eq!(firings(twice).await, [1, 3]);
    }

    #[tokio::test]
    async fn chance_repeats_with_its_seed() {
        let with_seed = |seed: u64| firings(json!({"probability": 0.5, "seed": seed}));
        assert_eq!(with_seed(1).await, with_seed(1).await);
        assert_ne!(with_seed(1).await, with_seed(2).await);
    }
}
