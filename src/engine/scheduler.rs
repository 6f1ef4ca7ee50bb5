//! Starts each task the moment its inputs allow, those on the longest remaining path first.

use std::cmp::Reverse;
use std::time::Duration;

use futures::StreamExt;
use futures::stream::FuturesUnordered;
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

/// A step as the scheduler sees it. It may depend only on earlier tasks.
#[derive(Debug, Clone, Default)]
pub(super) struct Task {
    pub needs: Vec<usize>,
    pub needs_underway: Vec<usize>,
    pub exclusive: Option<&'static str>,
    pub typical: Duration,
}

/// How far a [`Task`] has got.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum State {
    NotStarted,
    Started,
    Underway,
    Succeeded,
    Failed,
}

/// Lets a running task release those that only need it to be under way.
pub(super) struct Underway {
    index: usize,
    sender: mpsc::UnboundedSender<usize>,
}

impl Underway {
    pub fn announce(&self) {
        self.sender.send(self.index).ok();
    }
}

/// The indexes of failed steps that someone wants tried again. While the sending end lives, a run
/// with a failure waits for these instead of ending.
pub struct RetryRequests(mpsc::UnboundedReceiver<usize>);

impl RetryRequests {
    pub fn channel() -> (mpsc::UnboundedSender<usize>, Self) {
        let (sender, receiver) = mpsc::unbounded_channel();
        (sender, Self(receiver))
    }

    /// For a non-interactive run, which ends when nothing more can start.
    pub fn never() -> Self {
        Self::channel().1
    }

    pub(super) fn may_come(&self) -> bool {
        !self.0.is_closed()
    }
}

/// Runs all that can run, and returns how each task ended. A failure holds back only the tasks
/// that depend on it. After `stop`, nothing new starts and the running tasks are awaited.
pub(super) async fn run<F: Future<Output = bool>>(
    tasks: &[Task],
    stop: &CancellationToken,
    RetryRequests(mut retries): RetryRequests,
    start: impl Fn(usize, Underway) -> F,
) -> Vec<State> {
    let (sender, mut announcements) = mpsc::unbounded_channel();
    let mut states = vec![State::NotStarted; tasks.len()];
    let mut queue = by_longest_path(tasks);
    let mut running = FuturesUnordered::new();
    loop {
        queue.retain(|&index| {
            let starts = !stop.is_cancelled() && can_start(&tasks[index], tasks, &states);
            if starts {
                states[index] = State::Started;
                let task = start(index, Underway { index, sender: sender.clone() });
                running.push(async move { (index, task.await) });
            }
            !starts
        });
        if running.is_empty() && !states.contains(&State::Failed) {
            return states;
        }
        let is_idle = running.is_empty();
        tokio::select! {
            biased;
            Some(index) = announcements.recv() => {
                if states[index] == State::Started {
                    states[index] = State::Underway;
                }
            }
            Some((index, succeeded)) = running.next() => {
                states[index] = if succeeded { State::Succeeded } else { State::Failed };
            }
            retry = next_retry(&mut retries, stop, is_idle) => match retry {
                Some(index) if states.get(index) == Some(&State::Failed) => {
                    states[index] = State::NotStarted;
                    queue.insert(0, index);
                }
                Some(_) => {}
                None => return states,
            },
        }
    }
}

/// None once no retry can come, which matters only when there is nothing else to wait for.
async fn next_retry(
    retries: &mut mpsc::UnboundedReceiver<usize>,
    stop: &CancellationToken,
    is_idle: bool,
) -> Option<usize> {
    match stop.run_until_cancelled(retries.recv()).await.flatten() {
        None if !is_idle => std::future::pending().await,
        retry => retry,
    }
}

fn can_start(task: &Task, tasks: &[Task], states: &[State]) -> bool {
    let is_running_rival = |(other, state): (&Task, &State)| {
        other.exclusive == task.exclusive && matches!(state, State::Started | State::Underway)
    };
    task.needs.iter().all(|&need| states[need] == State::Succeeded)
        && (task.needs_underway.iter())
            .all(|&need| matches!(states[need], State::Underway | State::Succeeded))
        && (task.exclusive.is_none() || !tasks.iter().zip(states).any(is_running_rival))
}

fn by_longest_path(tasks: &[Task]) -> Vec<usize> {
    let mut after = vec![Duration::ZERO; tasks.len()];
    for (index, task) in tasks.iter().enumerate().rev() {
        let path = after[index] + task.typical;
        for &need in task.needs.iter().chain(&task.needs_underway) {
            after[need] = after[need].max(path);
        }
    }
    let mut order: Vec<usize> = (0..tasks.len()).collect();
    order.sort_by_key(|&index| Reverse(after[index] + tasks[index].typical));
    order
}

#[cfg(test)]
mod tests;
