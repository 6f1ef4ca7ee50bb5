//! What a newcomer meets, on a screen of 80x24.

use serde_json::json;

use super::*;

/// Presses only the keys that the screen names, and counts them.
struct Newcomer {
    pty: Pty,
    keys: Vec<&'static str>,
}

impl Newcomer {
    /// Waits for `place`, and for `hint` on the same screen. A hint starts with its key's name.
    #[track_caller]
    fn at(&mut self, place: &str, hint: &'static str) -> &mut Self {
        let (name, key) = match hint.split(' ').next().unwrap() {
            "Enter" => ("Enter", "\r"),
            "PgDn" => ("PgDn", "\x1b[6~"),
            "↑↓" => ("↓", DOWN),
            "←→" => ("→", "\x1b[C"),
            "y" => ("y", "y"),
            other => panic!("no key is called {other}"),
        };
        let shows = |pty: &Pty| [place, hint].iter().all(|it| pty.screen().contains(it));
        self.pty.wait_until(&format!("{place}` with `{hint}"), shows);
        assert!(!self.pty.screen().contains('✗'), "a wrong turn:\n{}", self.pty.screen());
        self.pty.send(key);
        self.keys.push(name);
        self
    }

    #[track_caller]
    fn types(&mut self, place: &str, text: &str) -> &mut Self {
        self.pty.wait_for(place).send(text).wait_for(text);
        self
    }
}

#[test]
fn eks_with_a_zone_tls_and_sign_in_takes_at_most_30_keys() {
    const NEXT: &str = "Enter next";
    let project = Project::unanswered();
    // The run only has to start.
    project
        .sandbox
        .set_faults(json!([{ "when": { "action": "ec2:CreateVpc" }, "effect": "hold_reply" }]));
    let mut user = Newcomer { pty: project.wizard_at("", 80, 24), keys: Vec::new() };
    user.at(FIRST_SCREEN, "Enter").types(FIRST_QUESTION, "atlas").at("atlas", NEXT);
    user.at("▸ Target", "Enter choose").at("eks.region", "PgDn next step");
    user.at("network.cidr", NEXT).at("network.zones", NEXT).at("network.nat", NEXT);
    user.at("endpoint.access", NEXT).at("only this machine's address", "↑↓ select");
    user.at("only this machine's address", "Enter choose").at("instance_types", "PgDn next step");
    user.at("dns.zones", "Enter add").types("The zone's domain", "shop.example.com");
    user.at("The zone's domain", "Enter add").at("so keelup creates it", NEXT);
    user.at("ingress.controller", NEXT).at("ingress.internal", NEXT);
    user.at("tls.enabled", "←→ choose").at("tls.enabled", NEXT);
    user.at("identity.providers", "Enter add").types("issuer URL", "https://127.0.0.1:1");
    user.at("issuer URL", "Enter add").types("openid.client_id", "k8s").at("k8s", NEXT);
    user.at("identity.groups", "Enter add").types("The group", "devs").at("The group", "Enter add");
    user.at("cluster-admin", "Enter choose").at("eks.admins", NEXT);
    user.at("✓ Checked", "Enter").at("Save the answers first", "Enter save");
    user.at("Start the run?", "y start the run").pty.wait_for("Applying");
    assert!(user.keys.len() <= 30, "{} keys: {:?}", user.keys.len(), user.keys);

    let answers = project
        .sandbox
        .command("keelup")
        .current_dir(project.folder.path())
        .args(["answers", "--answers", "atlas.yaml"])
        .output()
        .unwrap();
    let answers = String::from_utf8(answers.stdout).unwrap();
    for part in [
        "203.0.113.10/32",
        "shop.example.com",
        "create: true",
        "enabled: true",
        "k8s",
        "devs: view",
    ] {
        assert!(answers.contains(part), "no {part} in:\n{answers}");
    }
}

#[test]
fn the_sandbox_keeps_the_cluster_for_a_shell_and_its_commands_work_only_there() {
    let folder = tempfile::tempdir().unwrap();
    let answers = "name: shop\ntarget: {aks: {location: eastus}}\n";
    fs::write(folder.path().join("shop.yaml"), answers).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_keelup"));
    command.arg("sandbox").current_dir(folder.path());
    // The sandbox's tools are in the user's cache folder.
    let is_needed = |name: &str| ["HOME", "PATH", "XDG_CACHE_HOME"].contains(&name);
    command.envs(std::env::vars().filter(|(name, _)| is_needed(name)));
    let mut pty = Pty::of(&command, 80, 24);
    pty.patience = Duration::from_secs(300);
    pty.wait_for("shop.yaml").send(DOWN).wait_for("Change these answers").send("\r");
    pty.wait_for(FIRST_QUESTION).send(CTRL_R).wait_for("✓ Checked").send("\r");
    pty.wait_for("Start the run?");
    assert!(!pty.screen().contains("unchanged"), "{}", pty.screen());
    pty.send("y").wait_for("under a minute left").wait_for("Next:").wait_for("copy the commands");
    let screen = pty.screen();
    let commands = screen.lines().skip_while(|it| !it.contains("- Kubeconfig")).skip(1);
    let export = Vec::from_iter(commands.take_while(|it| !it.trim().is_empty())).join("\r");

    pty.send("q").wait_for("Open a shell").send("\r").wait_for("(sandbox) $");
    pty.patience = Duration::from_secs(60);
    pty.send(&format!("{export}\rtest -f \"$KUBECONFIG\" && kubectl get nodes\r"));
    pty.wait_until("a node of AKS", |pty| pty.screen().lines().any(|it| it.starts_with("aks-")));
    pty.send("sandbox-keelup list\r").wait_for("eastus");
    assert_eq!(pty.send("exit\r").wait_for("The sandbox is deleted").wait_for_exit(), 0);
    let written = pty.written();
    assert!(written.contains("sandbox-keelup apply --answers shop.yaml"), "{written}");
    assert!(!written.contains(" keelup apply"), "{written}");
}
