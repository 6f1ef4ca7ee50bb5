//! The harness that every target passes: create, change and destroy, with something going wrong
//! in each, ending with no duplicate, no orphan and no repair by hand.
//!
//! Each trial strikes the write with one number in all three phases. A seeded sample of the
//! numbers is tried, unless `KEELUP_SWEEP` is `all` or a range such as `20-40`.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use serde_json::{Value, json};

use super::keelup::{Project, Run, wait_until};
use super::sandbox::Call;

const SAMPLE_SIZE: usize = 1;

pub struct Scenario {
    pub answers: &'static str,
    /// Applied over `answers`, with `--prune` and the consent that its plan asks for.
    pub changed_answers: &'static str,
    /// Environment variables, such as those that hold secrets.
    pub variables: &'static [(&'static str, &'static str)],
}

#[derive(Debug, Clone, Copy)]
pub enum Mishap {
    /// `kill -9` after the cloud has carried out a write and before it has answered.
    Kill,
    /// The same, resumed from a machine with no local state.
    KillAndLoseState,
    /// The write is carried out and the connection closes.
    LostReply,
}

/// The real id for each placeholder in the answers.
#[derive(Default)]
pub struct Substitutions(pub Vec<(&'static str, String)>);

impl Substitutions {
    pub fn apply_to(&self, text: &str) -> String {
        self.0.iter().fold(text.to_owned(), |text, (placeholder, id)| text.replace(placeholder, id))
    }
}

/// Makes what the answers refer to and keelup does not make.
type Surroundings = fn(&Project) -> Substitutions;

/// How many things of each type exist.
type Census = BTreeMap<String, usize>;

/// One command, and what a run of it without mishap does.
struct Phase {
    answers: &'static str,
    command: String,
    writes: usize,
    census: Census,
}

pub struct Lifecycle {
    pub project: Project,
    surroundings: Surroundings,
    phases: Vec<Phase>,
    /// Every action of the clean run, with those that it implies.
    pub actions: BTreeSet<String>,
}

impl Lifecycle {
    /// Goes through the phases once with nothing going wrong.
    pub fn rehearse(scenario: &Scenario) -> Self {
        Self::rehearse_among(scenario, |_| Substitutions::default())
    }

    pub fn rehearse_among(scenario: &Scenario, surroundings: Surroundings) -> Self {
        let mut project = Project::new(scenario.answers);
        for (name, value) in scenario.variables {
            project.export(name, value);
        }
        let (ids, before) = (surroundings(&project), project.sandbox.inventory());
        let (mut phases, mut actions) = (Vec::new(), BTreeSet::new());
        let mut policies = Vec::new();
        for (answers, command) in [
            (scenario.answers, "apply --yes"),
            (scenario.changed_answers, "apply --yes --prune"),
            (scenario.changed_answers, "destroy --yes --delete-data"),
        ] {
            project.use_answers(&ids.apply_to(answers));
            let command = match command.strip_suffix("--prune") {
                Some(start) => format!("{start}{}", project.with_consent("--prune")),
                None => command.to_owned(),
            };
            project.sandbox.clear_calls();
            project.run(&command).exits(0);
            let mut calls = project.sandbox.calls();
            calls.retain(|call| call.service != "kubernetes");
            actions.extend(
                calls.iter().flat_map(|call| call.implied.iter().cloned().chain([call.name()])),
            );
            keep_for_iam_judge(&project, &command, &calls, &mut policies);
            let writes = calls.iter().filter(|call| call.write).count();
            println!("`{command}` makes {writes} writes");
            phases.push(Phase {
                answers,
                command: command.clone(),
                writes,
                census: census(&project),
            });
            if command.starts_with("apply") {
                project.assert_settled();
            }
        }
        assert_eq!(project.sandbox.inventory(), before);
        Self { project, surroundings, phases, actions }
    }

    pub fn survive(&mut self, mishap: Mishap) {
        let mut numbers: Vec<usize> =
            (0..self.phases.iter().map(|phase| phase.writes).max().unwrap()).collect();
        if let Some(range) = sweep() {
            numbers.retain(|number| range.contains(&(number + 1)));
        } else {
            fastrand::Rng::with_seed(mishap as u64).shuffle(&mut numbers);
            numbers.truncate(SAMPLE_SIZE);
        }
        let mut struck = Vec::new();
        for number in &numbers {
            self.go_through(|project, phase| {
                let write = number % phase.writes + 1;
                println!("{mishap:?} at write {write} of `{}`", phase.command);
                let (run, action) = strike(project, &phase.command, write, mishap);
                struck.extend(action);
                run
            });
        }
        assert!(!struck.is_empty(), "no write was struck");
        let distinct = BTreeSet::from_iter(&struck).len();
        println!("{mishap:?}: survived {} strikes, at {distinct} different actions", struck.len());
    }

    /// A pass through a large scenario takes long, so the sample has one mishap in each phase.
    pub fn survive_each_mishap(&mut self) {
        let mishaps = [Mishap::KillAndLoseState, Mishap::LostReply, Mishap::Kill];
        if sweep().is_some() {
            return mishaps.into_iter().for_each(|mishap| self.survive(mishap));
        }
        let (mut mishaps, mut random, mut struck) =
            (mishaps.into_iter(), fastrand::Rng::with_seed(1), 0);
        self.go_through(|project, phase| {
            let (mishap, write) = (mishaps.next().unwrap(), random.usize(1..phase.writes));
            println!("{mishap:?} at write {write} of `{}`", phase.command);
            let (run, action) = strike(project, &phase.command, write, mishap);
            struck += usize::from(action.is_some());
            run
        });
        assert!(struck >= 2, "only {struck} writes were struck");
    }

    /// 20% of all calls are throttled and 5% meet a server error, half of them after taking effect.
    pub fn survive_a_bad_day(&mut self) {
        let seeds = if sweep().is_some() { 10 } else { 1 };
        for seed in 0..seeds {
            self.go_through(|project, phase| {
                project.sandbox.set_faults(json!([
                    { "when": { "probability": 0.025, "seed": seed }, "effect": "server_error" },
                    { "when": { "probability": 0.025, "seed": seed + 100 }, "effect": "server_error_after" },
                    { "when": { "probability": 0.21, "seed": seed + 200 }, "effect": "throttle" },
                ]));
                let run = project.run(&phase.command);
                assert!(project.sandbox.fault_state().fired > 10);
                run
            });
        }
    }

    /// Each phase must end as it did in the rehearsal.
    fn go_through(&mut self, mut perform: impl FnMut(&Project, &Phase) -> Run) {
        self.project.sandbox.reset();
        let ids = (self.surroundings)(&self.project);
        for phase in &self.phases {
            self.project.use_answers(&ids.apply_to(phase.answers));
            perform(&self.project, phase).exits(0);
            self.project.sandbox.set_faults(json!([]));
            assert_eq!(census(&self.project), phase.census, "after `{}`", phase.command);
            if phase.command.starts_with("apply") {
                self.project.run("plan --check").exits(0);
            }
        }
    }
}

/// Leaves a run's AWS requests in the folder `KEELUP_TEST_REQUESTS`, with the policies that were
/// printed for its answers and for the earlier ones, whose resources it may have to delete.
fn keep_for_iam_judge(project: &Project, command: &str, calls: &[Call], policies: &mut Vec<Value>) {
    let requests = BTreeSet::from_iter(calls.iter().flat_map(|call| &call.resources));
    let Some(folder) = std::env::var_os("KEELUP_TEST_REQUESTS").filter(|_| !requests.is_empty())
    else {
        return;
    };
    policies.push(project.run("permissions").exits(0).json());
    let target = if calls.iter().any(|call| call.service == "ocm") { "rosa" } else { "eks" };
    let (file, _) =
        tempfile::NamedTempFile::with_suffix_in(".json", folder).unwrap().keep().unwrap();
    let run =
        json!({ "target": target, "command": command, "policies": policies, "requests": requests });
    serde_json::to_writer(std::io::BufWriter::new(file), &run).unwrap();
}

fn sweep() -> Option<RangeInclusive<usize>> {
    let wanted = std::env::var("KEELUP_SWEEP").ok()?;
    let range =
        wanted.split_once('-').map(|(first, last)| first.parse().unwrap()..=last.parse().unwrap());
    Some(range.unwrap_or(1..=usize::MAX))
}

/// Returns the run that has to succeed, and the action that was struck if the run got that far.
fn strike(project: &Project, command: &str, write: usize, mishap: Mishap) -> (Run, Option<String>) {
    let sandbox = &project.sandbox;
    let effect = if matches!(mishap, Mishap::LostReply) { "lose_reply" } else { "hold_reply" };
    sandbox.clear_calls();
    sandbox.set_faults(json!([{ "when": { "write": write }, "effect": effect }]));
    let mut running = project.start(command);
    wait_until("the write or the end", || sandbox.fault_state().held > 0 || running.has_ended());
    let action = || {
        sandbox
            .writes()
            .iter()
            .filter(|call| call.service != "kubernetes")
            .nth(write - 1)
            .map(|call| call.name())
    };
    if running.has_ended() {
        return (running.finish(), action());
    }
    drop(running);
    let action = action();
    sandbox.set_faults(json!([]));
    if matches!(mishap, Mishap::KillAndLoseState) {
        project.lose_local_state();
    }
    (project.run(command), action)
}

fn census(project: &Project) -> Census {
    let mut census = Census::new();
    for item in project.sandbox.inventory() {
        *census.entry(item.kind).or_default() += 1;
    }
    census
}
