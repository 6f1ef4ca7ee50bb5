//! How long a frame takes with 1,000 resources, or 200 clusters. `docs/wizard.md` has the command and the figures.

use std::time::{Duration, Instant};

use crossterm::event::KeyCode;

use super::{App, ClusterSource, Driver, Found, Input, appearance, samples};
use crate::engine::{Action, Address, Entry, Event, Plan, StepInfo, StepUpdate, TimedEvent};

const RESOURCES: usize = 1000;
const FRAMES: usize = 200;
const BUDGET: Duration = Duration::from_millis(8);

fn large_plan() -> Plan {
    let plan = samples::verified_plan();
    let numbered = |(index, entry): (usize, &Entry)| Entry {
        address: Address::new(format!("{}-{index}", entry.address)),
        ..entry.clone()
    };
    let entries = plan.entries.iter().cycle().take(RESOURCES).enumerate().map(numbered).collect();
    Plan { entries, ..plan }
}

/// Twenty chains of steps side by side, each half done.
fn half_a_run(plan: &Plan) -> Vec<TimedEvent> {
    const CHAINS: usize = 20;
    let info = |(index, entry): (usize, &Entry)| StepInfo {
        address: entry.address.clone(),
        action: Action::Create,
        kind: entry.kind,
        needs: Vec::from_iter(index.checked_sub(CHAINS)),
        needs_started: Vec::new(),
        typical_seconds: 5,
    };
    let steps = plan.entries.iter().enumerate().map(info).collect();
    let start = Event::RunStarted { purpose: plan.purpose, place: plan.place.clone(), steps };
    let update = |step: usize, later: usize, update| {
        let address = plan.entries[step].address.clone();
        let event = Event::Step { step, address, action: Action::Create, update };
        samples::report((step / CHAINS + later) as u64, event)
    };
    let done = (0..RESOURCES / 2)
        .flat_map(|step| [update(step, 0, StepUpdate::Started), update(step, 1, StepUpdate::Done)]);
    let running = (RESOURCES / 2..).take(CHAINS).map(|step| update(step, 0, StepUpdate::Started));
    std::iter::once(samples::report(0, start)).chain(done).chain(running).collect()
}

/// The median time from an input to its frame, laid out and compared with the one before.
fn median(name: &str, driver: &mut Driver, input: impl Fn(usize) -> Input) -> Duration {
    let frame = |index| {
        let (input, start) = (input(index), Instant::now());
        driver.send(input);
        start.elapsed()
    };
    let mut times: Vec<Duration> = (0..FRAMES).map(frame).collect();
    times.sort_unstable();
    let (size, median) = (driver.terminal.size().unwrap(), times[FRAMES / 2]);
    println!("{name} at {size}: median {median:.1?}, 95% within {:.1?}", times[FRAMES * 95 / 100]);
    median
}

#[test]
#[ignore = "a benchmark"]
fn a_frame_with_a_thousand_resources() {
    let (plan, mut medians) = (large_plan(), Vec::new());
    let down = |_| Input::Key(KeyCode::Down.into());
    let tick =
        |index| Input::Progress(Vec::new(), Duration::from_millis(26_000 + 250 * index as u64));
    for (columns, rows) in [(80, 24), (160, 50)] {
        let mut preview = Driver::previewing(plan.clone());
        preview.resize(columns, rows).shows("Resources 1000");
        medians.push(median("preview, next resource", &mut preview, down));

        let mut run = Driver::of(App::running(&plan, appearance()));
        run.send(Input::Progress(half_a_run(&plan), Duration::ZERO));
        run.resize(columns, rows).shows("500 of 1000 done");
        medians.push(median("dashboard, clock tick", &mut run, tick));
        medians.push(median("dashboard, next step", &mut run, down));
    }
    assert!(medians.iter().all(|median| *median <= BUDGET), "over {BUDGET:?}");
}

#[test]
#[ignore = "a benchmark"]
fn a_frame_with_two_hundred_clusters() {
    let known = Vec::from_iter((0..200).map(|it| samples::cluster(&format!("cluster-{it}"))));
    for (columns, rows) in [(80, 24), (160, 50)] {
        let mut home = Driver::at_home(known.clone());
        home.resize(columns, rows).press(KeyCode::Tab).shows("200 clusters");
        assert!(
            median("home, next cluster", &mut home, |_| Input::Key(KeyCode::Down.into())) <= BUDGET
        );
        let found = |_| {
            Input::Clusters(
                ClusterSource::Aws,
                Found { clusters: known.clone(), failures: Vec::new() },
            )
        };
        assert!(median("home, a search ends", &mut home, found) <= BUDGET);
    }
}
