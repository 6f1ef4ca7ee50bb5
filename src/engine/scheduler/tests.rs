use std::cell::RefCell;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed};
use tokio::time::{Instant, sleep};

use super::*;

/// A task, and whether it fails.
#[derive(Debug, Clone)]
struct Script {
    task: Task,
    fails: bool,
}

/// Milliseconds on the paused clock.
#[derive(Debug, Clone, Copy)]
struct Span {
    start: u128,
    underway: u128,
    end: u128,
}

fn graphs() -> impl Strategy<Value = Vec<Script>> {
    let links = || vec(any::<Index>(), 0..3);
    let exclusive = prop_oneof![3 => Just(None), 1 => Just(Some("a")), 1 => Just(Some("b"))];
    let script = (links(), links(), exclusive, 1..50u64, proptest::bool::weighted(0.1));
    vec(script, 0..40).prop_map(|raw| {
        let script = |(index, (needs, underway, exclusive, length, fails))| {
            let earlier = |links: Vec<Index>| match index {
                0 => Vec::new(),
                _ => links.iter().map(|link| link.index(index)).collect(),
            };
            let typical = Duration::from_millis(2 * length);
            let task = Task {
                needs: earlier(needs),
                needs_underway: earlier(underway),
                exclusive,
                typical,
            };
            Script { task, fails }
        };
        raw.into_iter().enumerate().map(script).collect()
    })
}

fn play(scripts: &[Script], stop_at: Option<u64>) -> (Vec<State>, Vec<Option<Span>>) {
    let tasks: Vec<Task> = scripts.iter().map(|script| script.task.clone()).collect();
    let spans = RefCell::new(vec![None; tasks.len()]);
    let mut runtime = tokio::runtime::Builder::new_current_thread();
    let states = runtime.enable_time().start_paused(true).build().unwrap().block_on(async {
        let stop = CancellationToken::new();
        if let Some(at) = stop_at {
            let stop = stop.clone();
            tokio::spawn(async move {
                sleep(Duration::from_millis(at)).await;
                stop.cancel();
            });
        }
        let zero = Instant::now();
        let act = async |index: usize, signal: Underway| {
            let now = || zero.elapsed().as_millis();
            let start = now();
            sleep(tasks[index].typical / 2).await;
            signal.announce();
            let underway = now();
            sleep(tasks[index].typical / 2).await;
            let earlier = spans.borrow_mut()[index].replace(Span { start, underway, end: now() });
            assert!(earlier.is_none(), "task {index} ran twice");
            !scripts[index].fails
        };
        let run = run(&tasks, &stop, RetryRequests::never(), &act);
        tokio::time::timeout(Duration::from_secs(60), run).await.expect("the run never ended")
    });
    (states, spans.into_inner())
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn nothing_starts_before_its_inputs(scripts in graphs(), stop in proptest::option::of(0..200u64)) {
        let (states, spans) = play(&scripts, stop);
        for (script, span) in scripts.iter().zip(&spans) {
            let Some(span) = span else { continue };
            prop_assert!(stop.is_none_or(|at| span.start <= at.into()));
            for &need in &script.task.needs {
                prop_assert_eq!(states[need], State::Succeeded);
                prop_assert!(spans[need].unwrap().end <= span.start);
            }
            for &need in &script.task.needs_underway {
                prop_assert!(spans[need].unwrap().underway <= span.start);
            }
        }
    }

    #[test]
    fn excluded_tasks_never_overlap(scripts in graphs()) {
        let (_, spans) = play(&scripts, None);
        for key in ["a", "b"] {
            let mut rivals: Vec<Span> = (scripts.iter().zip(&spans))
                .filter(|(script, _)| script.task.exclusive == Some(key))
                .filter_map(|(_, span)| *span)
                .collect();
            rivals.sort_by_key(|span| span.start);
            prop_assert!(rivals.windows(2).all(|pair| pair[0].end <= pair[1].start));
        }
    }

    #[test]
    fn a_run_ends_with_everything_done_that_could_be(scripts in graphs()) {
        let (states, _) = play(&scripts, None);
        for (Script { task, fails }, state) in scripts.iter().zip(&states) {
            let mut inputs = task.needs.iter().chain(&task.needs_underway);
            if inputs.all(|&need| states[need] == State::Succeeded) {
                prop_assert_eq!(*state, if *fails { State::Failed } else { State::Succeeded });
            }
            prop_assert!(!matches!(state, State::Started | State::Underway));
        }
    }

    #[test]
    fn a_task_without_rivals_starts_the_moment_it_can(scripts in graphs()) {
        let (_, spans) = play(&scripts, None);
        for (Script { task, .. }, span) in scripts.iter().zip(&spans) {
            let Some(span) = span.filter(|_| task.exclusive.is_none()) else { continue };
            let ends = task.needs.iter().map(|&need| spans[need].unwrap().end);
            let starts = task.needs_underway.iter().map(|&need| spans[need].unwrap().underway);
            prop_assert_eq!(span.start, ends.chain(starts).max().unwrap_or(0));
        }
    }
}

#[test]
fn of_two_rivals_the_one_with_more_behind_it_goes_first() {
    let script = |needs: &[usize], exclusive, millis| Script {
        task: Task {
            needs: needs.to_vec(),
            exclusive,
            typical: Duration::from_millis(millis),
            ..Task::default()
        },
        fails: false,
    };
    let scripts = [script(&[], Some("a"), 10), script(&[], Some("a"), 2), script(&[1], None, 100)];
    let (_, spans) = play(&scripts, None);
    assert_eq!(spans.iter().map(|span| span.unwrap().start).collect::<Vec<_>>(), [2, 0, 2]);
}

#[tokio::test(start_paused = true)]
async fn a_watched_run_waits_at_a_failure_until_it_is_retried_or_given_up() {
    use State::{Failed, NotStarted, Succeeded};
    let tasks = [Task::default(), Task { needs: vec![0], ..Task::default() }];
    for (asked, starts, ending) in [
        (&[0, 0][..], &[0, 0, 0, 1][..], [Succeeded, Succeeded]),
        (&[1, 7, 0], &[0, 0], [Failed, NotStarted]),
    ] {
        let (sender, retries) = RetryRequests::channel();
        tokio::spawn(async move {
            for &index in asked {
                sleep(Duration::from_secs(60)).await;
                sender.send(index).unwrap();
            }
        });
        let started = RefCell::new(Vec::new());
        let fails_twice = async |index: usize, _| {
            started.borrow_mut().push(index);
            started.borrow().len() > 2
        };
        assert_eq!(run(&tasks, &CancellationToken::new(), retries, &fails_twice).await, ending);
        assert_eq!(*started.borrow(), starts);
    }
}
