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
        "Who may reach the API",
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

#[test]
fn https_leads_to_a_zone_and_lists_offer_this_machine_and_the_roles() {
    let project = Project::unanswered();
    let mut pty = project.wizard("--plain");
    pty.reply("Start from", "\r").reply("Name", "shop\r").take_defaults(&["Target", "Region"]);
    pty.take_defaults(&[
        "AWS profile",
        "Kubernetes version",
        "Address range",
        "Availability zones",
    ]);
    pty.take_defaults(&["NAT gateways", "API access"]).reply("Who may reach the API", "");
    // The list may arrive after the prompt, and shows at the next key.
    while !pty.screen().contains("only this machine's address") {
        pty.send("2\x7f").listen(Duration::from_millis(50));
    }
    pty.send(DOWN).send("\r").take_defaults(&[
        "Node pools",
        "Instance types",
        "Minimum",
        "Maximum",
    ]);
    pty.take_defaults(&["DNS zones", "Ingress controller", "Internal only"])
        .reply("HTTPS", "yes\r");
    pty.reply("The zone's domain", "shop.example.com\r").wait_for("so keelup creates it");
    pty.reply("Create the zone", "\r").reply("Identity providers", "Add\r");
    pty.reply("issuer URL", "https://login.example.com\r").reply("Identity providers", "\r");
    pty.reply("Client id", "k8s\r").reply("Group roles", "Add\r").reply("The group", "devs\r");
    pty.reply("Group roles", "\r").reply("devs", "").wait_for("cluster-admin  - do anything");
    pty.send(DOWN).send("\r").reply("Administrators", "\r").reply("What next?", "Change an\r");
    pty.reply("find an option", "target.aks.tier\r").wait_for("Not available on EKS");
    pty.reply("What next?", "Save the answers\r")
        .reply("Save the answers as", "\r")
        .wait_for("Saved to");
    let saved = fs::read_to_string(project.folder.path().join("shop.yaml")).unwrap();
    for part in ["eks:", "203.0.113.10/32", "create: true", "enabled: true", "devs: view"] {
        assert!(saved.contains(part), "no {part} in:\n{saved}");
    }
}
