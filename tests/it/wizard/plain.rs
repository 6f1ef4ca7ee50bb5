//! `--plain`: the same questions, a line at a time.

use serde_json::json;

use super::*;

impl Pty {
    /// Waits until the prompt that starts with `label` is the open one, and types `keys` there.
    #[track_caller]
    pub(super) fn reply(&mut self, label: &str, keys: &str) -> &mut Self {
        let is_open = |pty: &Self| {
            let written = pty.written();
            // A prompt turns bracketed pastes on once it has the keyboard.
            let prompt = written.rsplit_once("\x1b[?2004h").map_or("", |(_, latest)| latest);
            prompt.contains(label) && !prompt.contains("\x1b[?2004l")
        };
        self.wait_until(label, is_open).send(keys)
    }

    #[track_caller]
    fn take_defaults(&mut self, labels: &[&str]) -> &mut Self {
        labels.iter().fold(self, |pty, label| pty.reply(label, "\r"))
    }
}

#[test]
fn the_questions_lead_to_a_run_in_ascii_and_defaults_add_nothing() {
    let project = Project::unanswered();
    project.sandbox.set_settings(json!({ "api_servers_down": true }));
    let mut pty = project.wizard("--plain");
    pty.reply("Start from", "\r").reply("Name", "No good\r").wait_for("Error: ");
    pty.reply("Name", &"\x7f".repeat(7)).send("atlas\r").reply("Target", "Azure Kub\r");
    pty.take_defaults(&["Location", "Subscription", "Kubernetes version", "Tier", "Network range"]);
    pty.take_defaults(&[
        "Egress type",
        "Private API",
        "Allowed ranges",
        "VM size",
        "Minimum",
        "Maximum",
    ]);
    pty.take_defaults(&["Extra node pools", "DNS zones"]);
    pty.reply("Ingress controller", "none: No\r");
    pty.take_defaults(&["HTTPS", "Identity providers", "Registry tier", "PostgreSQL", "Volume"]);
    pty.reply("What next?", "Change an\r").reply("find an option", "target.aks.build_info\r");
    pty.reply("yes", "no\r").reply("What next?", "Show the\r").wait_for("--set name=atlas");
    pty.reply("What next?", "\r").reply("Save the answers as", &"\x7f".repeat(10));
    pty.send("answers.yaml\r").wait_for("(y/N)");
    assert!(project.sandbox.writes().is_empty());

    assert_eq!(pty.send("y\r").wait_for_exit(), 0);
    pty.assert_restored();
    let written = pty.written();
    assert!(written.contains("The cluster is ready.") && written.is_ascii(), "{written}");
    assert!(!written.contains("\x1b[?1049h"), "it used the alternate screen");
    let saved = fs::read_to_string(project.folder.path().join("answers.yaml")).unwrap();
    let expected = "target:\n  aks:\n    location: eastus\n    build_info: false\n\
                    ingress:\n  controller: none\n";
    assert_eq!(saved.split_once("name: atlas\n").unwrap().1, expected);
}

#[test]
fn escape_goes_back_and_ctrl_c_keeps_a_draft() {
    let offline = Offline::new();
    let mut pty = offline.open("--plain");
    pty.reply("Start from", "\r").reply("Name", "shop\r").reply("Target", "\x1b");
    pty.reply("Name", "-two\r").reply("Target", CTRL_C);
    assert_eq!(pty.wait_for_exit(), 130);
    pty.assert_restored();
    offline.open("--plain").wait_for("shop-two: Draft for eks");
}

#[test]
fn own_presets_and_files_with_parents_are_starting_points() {
    let offline = Offline::with("extends: corp\n");
    let corp = "# Our usual cluster.\nname: shop\ntarget: {existing: {context: edge}}\n";
    offline.write(".config/keelup/presets/corp.yaml", corp);
    let mut pty = offline.open("--plain");
    pty.wait_for("corp: Our usual cluster.").reply("Start from", "a.yaml: Change\r");
    pty.wait_for("Inherited from").reply("Name", "-two\r").reply("Target", CTRL_C);
    assert_eq!(pty.wait_for_exit(), 130);
    offline.open("--plain").wait_for("shop-two: Draft of a.yaml for existing");
}
