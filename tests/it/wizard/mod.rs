//! The wizard as the real binary in a pseudo-terminal.

mod benchmark;
mod files;
mod first_run;
mod home;
mod plain;
mod reference;
mod targets;
mod terminal;

use std::fs;
use std::net::TcpListener;
use std::process::Command;
use std::time::Duration;

use crate::support::keelup::Project;
use crate::support::offline::Offline;
use crate::support::pty::Pty;

const CTRL_C: &str = "\x03";
const CTRL_F: &str = "\x06";
const CTRL_Q: &str = "\x11";
const CTRL_R: &str = "\x12";
const CTRL_S: &str = "\x13";
const CTRL_U: &str = "\x15";
const DOWN: &str = "\x1b[B";

const FIRST_SCREEN: &str = "Blank sheet";
const FIRST_QUESTION: &str = "Amazon EKS";

impl Offline {
    /// With credentials for clouds that take every call and answer none.
    fn command_at(&self, silent: &TcpListener) -> Command {
        let mut command = self.command("");
        command.env("AWS_ENDPOINT_URL", format!("http://{}", silent.local_addr().unwrap()));
        command.envs([("AWS_ACCESS_KEY_ID", "test"), ("AWS_SECRET_ACCESS_KEY", "test")]);
        let (url, id) = (
            format!("https://{}", silent.local_addr().unwrap()),
            "aaaaaaaa-0000-4000-8000-000000000001",
        );
        command.envs(
            ["AZURE_AUTHORITY_HOST", "ARM_ENDPOINT", "RHCS_URL", "RHCS_TOKEN_URL"]
                .map(|name| (name, &url)),
        );
        command
            .envs(["AZURE_TENANT_ID", "AZURE_CLIENT_ID", "RHCS_CLIENT_ID"].map(|name| (name, id)));
        command.envs(["AZURE_CLIENT_SECRET", "RHCS_CLIENT_SECRET"].map(|name| (name, "test")));
        command
    }

    fn open(&self, words: &str) -> Pty {
        Pty::of(&self.command(words), 80, 24)
    }
}

impl Project {
    /// One whose answers the wizard is going to write.
    fn unanswered() -> Self {
        let project = Self::new("");
        fs::remove_file(project.folder.path().join("answers.yaml")).unwrap();
        project
    }

    fn wizard(&self, words: &str) -> Pty {
        self.wizard_at(words, 110, 30)
    }

    fn wizard_at(&self, words: &str, columns: u16, rows: u16) -> Pty {
        let mut command = self.sandbox.command("keelup");
        command.args(words.split_whitespace()).current_dir(self.folder.path());
        Pty::of(command.env("TERM", "xterm-256color"), columns, rows)
    }
}

impl Pty {
    /// From the first screen to the name, which is then typed.
    #[track_caller]
    fn begin(&mut self, name: &str) -> &mut Self {
        self.wait_for(FIRST_SCREEN).send("\r").wait_for(FIRST_QUESTION).send(name)
    }

    fn find(&mut self, path: &str) -> &mut Self {
        self.send(CTRL_F).paste(path).send("\r")
    }

    /// Through the preview and saving, as far as the confirmation.
    #[track_caller]
    fn review(&mut self) -> &mut Self {
        self.send(CTRL_R).wait_for("✓ Checked").send("\r").wait_for("Save the answers first");
        // A real API server may have to start, perhaps beside those of other tests.
        self.patience = Duration::from_secs(300);
        self.send(CTRL_U).send("answers.yaml\r").wait_for("Start the run?")
    }

    /// Leaves the summary, which has to stay in the scrollback.
    #[track_caller]
    fn leave(&mut self, headline: &str) {
        assert_eq!(self.wait_for(headline).send("q").wait_for_exit(), 0);
        self.assert_restored();
        assert!(self.screen().contains(headline), "{}", self.screen());
    }
}
