//! Runs the real binary on a set of answers, in a sandbox or with no cloud at all.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::TempDir;

use super::pty::Pty;
use super::sandbox::Sandbox;

/// Only keeps a broken test from hanging.
const PATIENCE: Duration = Duration::from_secs(240);

/// A command that has ended.
#[derive(Debug)]
pub struct Run {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Run {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            code: output.status.code(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }
}

impl Run {
    pub fn of(command: &mut Command) -> Self {
        command.output().unwrap().into()
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "\n{}\n{}", self.stdout, self.stderr);
        self
    }

    /// Asserts that each phrase is on one stream or the other.
    #[track_caller]
    pub fn says(self, phrases: &[&str]) -> Self {
        let all = format!("{}\n{}", self.stdout, self.stderr);
        for phrase in phrases {
            assert!(all.contains(phrase), "{phrase:?} is not in:\n{all}");
        }
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }

    pub fn events(&self) -> Vec<Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}

/// The binary with no credentials, and with a closed port for an endpoint.
pub fn without_cloud(home: &Path) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_keelup"));
    command.env_clear().current_dir(home).stdin(Stdio::null());
    command.env("HOME", home).env("AWS_EC2_METADATA_DISABLED", "true");
    command.env("AWS_ENDPOINT_URL", "http://127.0.0.1:1");
    command
        .envs(["AZURE_AUTHORITY_HOST", "ARM_ENDPOINT"].map(|name| (name, "https://127.0.0.1:1")));
    command
}

/// An answers file, and a sandbox to apply it in.
pub struct Project {
    pub sandbox: Sandbox,
    pub folder: TempDir,
    /// Passed to every command with `--set`.
    settings: Vec<String>,
    variables: BTreeMap<String, String>,
    clock_offset_s: Cell<i32>,
}

impl Project {
    pub fn new(answers: &str) -> Self {
        let sandbox = Sandbox::borrow();
        let folder = tempfile::tempdir().unwrap();
        let (settings, variables, clock_offset_s) = Default::default();
        let mut project = Self { sandbox, folder, settings, variables, clock_offset_s };
        project.use_answers(answers);
        project
    }

    /// Replaces the answers, settings included.
    pub fn use_answers(&mut self, answers: &str) {
        self.settings.clear();
        fs::write(self.folder.path().join("answers.yaml"), answers).unwrap();
    }

    /// Changes answers, each given as `PATH=VALUE`, for all later commands.
    pub fn set(&mut self, settings: &[&str]) -> &mut Self {
        self.settings.extend(settings.iter().map(|setting| setting.to_string()));
        self
    }

    /// Sets an environment variable for all later commands.
    pub fn export(&mut self, name: &str, value: &str) -> &mut Self {
        self.variables.insert(name.into(), value.into());
        self
    }

    /// Keeps `list` and `--cluster` from starting the API server behind the context `sandbox`.
    pub fn without_contexts(&mut self) -> &mut Self {
        self.export("KUBECONFIG", "/dev/null")
    }

    /// `keelup` with only these words.
    pub fn bare_command(&self, words: &str) -> Command {
        let mut command = self.sandbox.command("keelup");
        command.current_dir(self.folder.path()).envs(&self.variables);
        command.args(words.split_whitespace());
        command
    }

    /// `keelup` with these words and the answers.
    pub fn command(&self, words: &str) -> Command {
        let mut command = self.bare_command(words);
        command.args(["--answers", "answers.yaml"]);
        command.args(self.settings.iter().flat_map(|setting| ["--set", setting]));
        command
    }

    pub fn run(&self, words: &str) -> Run {
        Run::of(&mut self.command(words))
    }

    pub fn in_terminal(&self, words: &str) -> Pty {
        Pty::of(self.command(words).env("TERM", "xterm-256color"), 120, 40)
    }

    pub fn start(&self, words: &str) -> Running {
        Running::of(&mut self.command(words))
    }

    #[track_caller]
    pub fn apply(&self) -> Run {
        self.run("apply --yes").exits(0)
    }

    /// Asserts that nothing differs, and that applying again writes nothing.
    #[track_caller]
    pub fn assert_settled(&self) {
        self.run("plan --check").exits(0);
        self.without_writes(|| self.apply());
    }

    /// The same for new answers, which the first apply only saves.
    #[track_caller]
    pub fn assert_only_answers_differ(&self) {
        self.run("plan --check").exits(0);
        self.without_resource_writes(|| self.apply());
        self.without_writes(|| self.apply());
    }

    #[track_caller]
    pub fn destroy_to_nothing(&self) {
        self.run("destroy --yes").exits(0);
        assert_eq!(self.sandbox.inventory(), []);
    }

    /// Runs `action`, and asserts that it tried no write.
    #[track_caller]
    pub fn without_writes<T>(&self, action: impl FnOnce() -> T) -> T {
        let before = self.sandbox.writes().len();
        let result = action();
        let writes: Vec<String> =
            self.sandbox.writes()[before..].iter().map(|call| call.name()).collect();
        assert_eq!(writes, [""; 0]);
        result
    }

    /// The same for a run that saves new answers in the record, and has to change nothing else.
    #[track_caller]
    pub fn without_resource_writes<T>(&self, action: impl FnOnce() -> T) -> T {
        let before = self.sandbox.resource_writes().len();
        let result = action();
        assert_eq!(self.sandbox.resource_writes()[before..], [""; 0]);
        result
    }

    /// Asserts that `apply` stops with this exit code and these phrases, before any write.
    #[track_caller]
    pub fn assert_refused(&self, code: i32, phrases: &[&str]) -> Run {
        self.without_writes(|| self.run("apply --yes")).exits(code).says(phrases)
    }

    /// The plan under these flags, whether or not `apply` would be refused.
    #[track_caller]
    pub fn plan(&self, flags: &str) -> Value {
        let run = self.run(&format!("plan --output json {flags}"));
        assert!(matches!(run.code, Some(0 | 2)), "{run:?}");
        run.json()
    }

    /// The kinds of the risks that the plan gives for `address`.
    #[track_caller]
    pub fn risks_of(&self, address: &str) -> Vec<String> {
        let plan = self.plan("");
        let changes =
            plan["changes"].as_array().unwrap().iter().filter(|it| it["address"] == address);
        let risks = changes.flat_map(|it| it["risks"].as_array().unwrap());
        risks.map(|it| it["kind"].as_str().unwrap().to_owned()).collect()
    }

    /// `flags`, and those that the plan under them asks for.
    #[track_caller]
    pub fn with_consent(&self, flags: &str) -> String {
        let plan = self.plan(flags);
        let asked =
            plan["changes"].as_array().unwrap().iter().filter_map(|it| it["requires"].as_str());
        let asked: BTreeSet<&str> = asked
            .flat_map(|it| it.split("--"))
            .map(str::trim)
            .filter(|it| !it.is_empty())
            .collect();
        asked.iter().fold(flags.to_owned(), |all, flag| format!("{all} --{flag}"))
    }

    /// The plan's changes, each as `action address`, in order of address.
    pub fn changes(&self) -> Vec<String> {
        let plan = self.plan("");
        let mut changes = plan["changes"].as_array().unwrap().clone();
        changes.sort_by_key(|change| change["address"].as_str().unwrap().to_owned());
        let text = |value: &Value| value.as_str().unwrap().to_owned();
        changes
            .iter()
            .map(|change| format!("{} {}", text(&change["action"]), text(&change["address"])))
            .collect()
    }

    /// What `keelup upgrade` finds out of date, each as `kind name`.
    #[track_caller]
    pub fn outdated(&self) -> Vec<String> {
        let report = self.run("upgrade --output json").exits(0).json();
        let outdated =
            report["components"].as_array().unwrap().iter().filter(|it| !it["available"].is_null());
        outdated.map(|it| ["kind", "name"].map(|key| it[key].as_str().unwrap()).join(" ")).collect()
    }

    /// The cloud's id of the resource at `address`.
    pub fn id(&self, address: &str) -> String {
        let status = self.run("status --output json").json();
        let found =
            status["resources"].as_array().unwrap().iter().find(|it| it["address"] == address);
        found
            .and_then(|it| it["id"].as_str())
            .unwrap_or_else(|| panic!("{address} has no id"))
            .to_owned()
    }

    /// Runs Python with a boto3 client for each service, and gives the JSON of its last line.
    pub fn aws(&self, script: &str) -> Value {
        let (statements, last) = script.trim().rsplit_once('\n').unwrap_or(("", script.trim()));
        let clients = ["ec2", "eks", "elbv2", "iam", "kms", "logs", "route53"]
            .into_iter()
            .filter(|service| script.contains(&format!("{service}.")))
            .map(|service| format!("{service} = boto3.client('{service}')\n"));
        let statements: Vec<&str> = statements.lines().map(str::trim_start).collect();
        let (clients, statements) = (clients.collect::<String>(), statements.join("\n"));
        let program = format!(
            "import boto3, json\n{clients}{statements}\nprint(json.dumps({last}, default=str))"
        );
        serde_json::from_str(&self.sandbox.python(&program)).unwrap()
    }

    /// Runs kubectl with the kubeconfig that keelup prints. Arguments are split as in a shell.
    pub fn kubectl(&self, words: &str) -> Run {
        let kubeconfig = self.folder.path().join("kubeconfig");
        fs::write(&kubeconfig, self.run("kubeconfig").exits(0).stdout).unwrap();
        let mut kubectl = self.sandbox.command("kubectl");
        kubectl.envs(&self.variables).env("KUBECONFIG", kubeconfig).arg("--cache-dir=");
        Run::of(kubectl.args(shlex::split(words).unwrap()))
    }

    pub fn state_folder(&self) -> PathBuf {
        self.sandbox.variable("KEELUP_STATE_DIR").into()
    }

    /// Every file that keelup keeps, at any depth.
    pub fn state_files(&self) -> Vec<PathBuf> {
        let (mut folders, mut files) = (vec![self.state_folder()], Vec::new());
        while let Some(folder) = folders.pop() {
            for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
                if path.is_dir() { folders.push(path) } else { files.push(path) }
            }
        }
        files
    }

    /// Moves the clouds' clocks past the end of any lock that is not renewed meanwhile.
    pub fn let_leases_end(&self) {
        self.clock_offset_s.set(self.clock_offset_s.get() + 100);
        self.sandbox
            .set_settings(serde_json::json!({ "clock_offset_s": self.clock_offset_s.get() }));
    }

    /// Leaves keelup as it would be on another machine, once a killed run's lock has ended.
    pub fn lose_local_state(&self) {
        self.let_leases_end();
        fs::remove_dir_all(self.state_folder()).unwrap();
        fs::create_dir(self.state_folder()).unwrap();
    }
}

/// A command that is still going. It is killed when dropped.
pub struct Running {
    child: Child,
    folder: TempDir,
}

impl Running {
    /// The output goes to files, so that the command never waits for a reader.
    pub fn of(command: &mut Command) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let file = |name| fs::File::create(folder.path().join(name)).unwrap();
        let child = command.stdout(file("out")).stderr(file("err")).spawn().unwrap();
        Self { child, folder }
    }

    pub fn has_ended(&mut self) -> bool {
        self.child.try_wait().unwrap().is_some()
    }

    pub fn printed(&self) -> String {
        self.read("out") + &self.read("err")
    }

    #[track_caller]
    pub fn wait_for(&self, phrase: &str) {
        wait_until(phrase, || self.printed().contains(phrase));
    }

    /// As Ctrl-C does.
    pub fn interrupt(&self) {
        let process = rustix::process::Pid::from_child(&self.child);
        rustix::process::kill_process(process, rustix::process::Signal::INT).unwrap();
    }

    #[track_caller]
    pub fn finish(mut self) -> Run {
        let deadline = Instant::now() + PATIENCE;
        while !self.has_ended() {
            assert!(Instant::now() < deadline, "it has not ended:\n{}", self.printed());
            std::thread::sleep(Duration::from_millis(10));
        }
        Run {
            code: self.child.wait().unwrap().code(),
            stdout: self.read("out"),
            stderr: self.read("err"),
        }
    }

    fn read(&self, name: &str) -> String {
        String::from_utf8_lossy(&fs::read(self.folder.path().join(name)).unwrap()).into_owned()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}

#[track_caller]
pub fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + PATIENCE;
    while !holds() {
        assert!(Instant::now() < deadline, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}
