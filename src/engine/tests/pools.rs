//! Replacing a pool by making the new one first.

use async_trait::async_trait;

use super::*;

/// Takes two turns, or for ever while there is data called `budget`.
struct SlowDrain;

#[async_trait]
impl Drain for SlowDrain {
    async fn probe(&self, _: &Connections) -> Result<(), Fault> {
        Ok(())
    }

    async fn advance(
        &self,
        connections: &Connections,
        pool: &str,
        _: &[String],
    ) -> Result<Option<String>, Fault> {
        let mut state = connections.get::<Memory>().unwrap().state();
        if state.with_data.contains("budget") {
            return Ok(Some("the budget web allows no eviction".to_owned()));
        }
        let write = format!("drain {pool}");
        let is_empty = state.writes.contains(&write);
        state.writes.extend((!is_empty).then_some(write));
        Ok((!is_empty).then(|| "moving pods".to_owned()))
    }
}

fn bench() -> Bench {
    let mut catalog = Catalog::default();
    catalog.add::<Thing<POOL>>().drained_by(SlowDrain);
    let mut bench = Bench::with(catalog);
    bench.memory.put(POOL, "web", "web", json!({ "size": "small" }));
    bench.consent.replace = vec![Address::new("web")];
    bench
}

fn pool(size: &str) -> Blueprint {
    blueprint([thing::<POOL>("web", json!({ "size": size }))])
}

#[tokio::test(start_paused = true)]
async fn a_run_stopped_at_any_moment_resumes_and_makes_each_write_once() {
    for stop_at in (0..9000).step_by(250) {
        let mut bench = bench();
        bench.memory.state().latency = seconds(2);
        bench.stop_after(Duration::from_millis(stop_at));
        bench.apply(&pool("large")).await;
        bench.stop = Default::default();
        assert_eq!(bench.apply(&pool("large")).await.status, Status::Done);
        assert_eq!(bench.writes(), ["create web-next", "drain web", "delete web"], "{stop_at}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_failed_successor_leaves_the_old_pool_and_goes_when_the_change_is_undone() {
    let mut bench = bench();
    bench.memory.on_call(|state, _| {
        state
            .things
            .entry("web-next".into())
            .and_modify(|it| it.health = Health::Failed("no room".into()));
        Ok(())
    });
    assert_eq!(failure(&bench.apply(&pool("large")).await), "no room");
    assert_eq!(bench.writes(), ["create web-next"]);

    bench.consent.replace.clear();
    assert_eq!(bench.apply(&pool("small")).await.status, Status::Done);
    assert_eq!(bench.memory.ids(), ["web"]);
}

#[tokio::test(start_paused = true)]
async fn a_blocked_drain_gives_its_reason_and_the_old_pool_then_waits_for_the_flag() {
    let mut bench = bench();
    bench.memory.state().with_data.insert("budget".into());
    assert_eq!(failure(&bench.apply(&pool("large")).await), "the budget web allows no eviction");

    bench.memory.state().with_data.clear();
    bench.consent.replace.clear();
    let outcome = bench.apply(&pool("large")).await;
    assert!(outcome.kept[0].note.as_ref().unwrap().ends_with("--replace web removes it"));
    assert_eq!(bench.memory.ids(), ["web", "web-next"]);
}
