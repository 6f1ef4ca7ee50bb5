//! Waits, and mistakes in a blueprint or a catalog.

use async_trait::async_trait;
use serde::Serialize;
use tokio::time::sleep;

use super::*;

/// Waits for the thing `outside`, which keelup does not make.
#[derive(Serialize)]
struct Outside;

#[async_trait]
impl Wait for Outside {
    type Client = Memory;
    const INFO: KindInfo = KindInfo::quick("wait", Service::new("memory", 2));

    fn id(&self) -> Option<String> {
        Some("outside".to_owned())
    }

    async fn check(&self, memory: &Memory) -> Result<Readiness, Fault> {
        Ok(match memory.state().things.get("outside").map(|it| it.health.trouble()) {
            None => {
                Readiness::Missing(Fault::new(FaultClass::NotYet(seconds(60)), "it is missing"))
            }
            Some(Some(why)) => Readiness::Pending(why.to_owned()),
            Some(None) => Readiness::Ready([("name".to_owned(), "found".to_owned())].into()),
        })
    }
}

fn after_a_wait() -> Blueprint {
    let mut blueprint = Blueprint::default();
    let outside = blueprint.wait_for("wait", Outside).handle();
    blueprint.add("x", thing::<0>("x", json!({ "peer": outside.output("name") })));
    blueprint
}

#[tokio::test(start_paused = true)]
async fn a_wait_holds_back_what_follows_and_passes_on_its_outputs() {
    let bench = Bench::new();
    let appear = async {
        sleep(seconds(30)).await;
        bench.memory.put(2, "outside", "outside", json!({}));
        bench.memory.state().things.get_mut("outside").unwrap().health =
            Health::Busy("starting".into());
        sleep(seconds(300)).await;
        assert_eq!(bench.writes(), [""; 0]);
        bench.memory.put(2, "outside", "outside", json!({}));
    };
    let blueprint = after_a_wait();
    let (outcome, ()) = tokio::join!(bench.apply(&blueprint), appear);
    assert_eq!(outcome.status, Status::Done);
    assert_eq!(bench.memory.state().things["x"].settings["peer"], "found");
    let plan = bench.plan(Some(&blueprint)).await;
    assert!(plan.entries.iter().all(|it| it.action == Action::Unchanged));
}

#[tokio::test(start_paused = true)]
async fn a_wait_for_something_that_never_appears_fails_with_the_reason() {
    let bench = Bench::new();
    assert_eq!(failure(&bench.apply(&after_a_wait()).await), "it is missing");
    assert_eq!(bench.writes(), [""; 0]);
}

#[tokio::test(start_paused = true)]
async fn a_repeated_address_stops_the_run() {
    let twice = blueprint([thing::<0>("x", json!({})), thing::<0>("x", json!({ "note": 1 }))]);
    let findings = Bench::new().plan(Some(&twice)).await.findings;
    assert!(matches!(&findings[..], [it] if it.is_error() && it.message.contains("address x")));
}

#[test]
fn a_kind_without_its_client_is_an_error() {
    let fault = Bench::new().catalog.check_connections(&Connections::default()).unwrap_err();
    assert_eq!(fault.message, "there is no connection to memory");
}
