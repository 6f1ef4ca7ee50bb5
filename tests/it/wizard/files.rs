//! What the wizard saves, reopens and keeps as a draft.

use rustix::process::Signal;

use super::*;

#[test]
fn a_presets_saved_answers_replay_to_the_plan_that_was_previewed() {
    let offline = Offline::new();
    let mut pty = offline.open("");
    pty.wait_for(FIRST_SCREEN).send(DOWN).send(DOWN).wait_for("Costs about").send("\rshop");
    pty.send(CTRL_R).wait_for("Cannot run").wait_for("Account unverified · us-east-1");

    // Tall enough for the whole list. The notice is drawn after it, so the list is complete then.
    pty.resize(160, 100).send(CTRL_S).wait_for("shop.yaml").send("\r").wait_for("Saved to");
    let previewed = pty.screen();
    assert_eq!(pty.send("q").wait_for_exit(), 0);
    let plan = offline.run("plan --offline --answers shop.yaml --output json").exits(0).json();
    let changes = plan["changes"].as_array().unwrap();
    assert!(previewed.contains(&format!("Resources {} ", changes.len())), "{previewed}");
    for change in changes {
        let name = change["address"].as_str().unwrap().splitn(2, '.').last().unwrap();
        // A long name is cut short.
        assert!(previewed.contains(&format!("+ {name:.25}")), "no {name} on:\n{previewed}");
    }
    assert!(offline.read("shop.yaml").contains("nat: per-zone"));
}

#[test]
fn edit_changes_one_answer_and_keeps_the_others_with_their_comments() {
    let offline = Offline::new();
    let answers = "# The shop.\nname: shop # Never rename.\ntags: {team: a}\ntarget:\n  eks:\n    \
                   # Near the database.\n    region: us-west-2\n    version: 1.40\n";
    offline.write("old.yaml", answers);
    let mut pty = offline.open("edit old.yaml");
    pty.wait_for(FIRST_QUESTION).send("-two").send(CTRL_Q).wait_for("Unsaved answers");
    assert_eq!(pty.send("s").wait_for("> old.yaml").send("\r").wait_for_exit(), 0);
    let saved = offline.read("old.yaml");
    for part in [
        "$schema=.keelup.schema.json\n# The shop.\n",
        "name: shop-two # Never rename.\n",
        "    # Near the database.\n    region: us-west-2\n",
        "team: a",
        "1.40",
    ] {
        assert!(saved.contains(part), "{saved}");
    }
    assert_eq!(offline.read(".keelup.schema.json"), offline.run("schema").stdout);
}

#[test]
fn a_closed_terminal_loses_nothing() {
    let offline = Offline::new();
    let mut pty = offline.open("");
    pty.begin("shop").find("target.eks.network.cidr").send("10.9.").wait_for("10.9.");
    pty.signal(Signal::HUP);
    assert_eq!(pty.wait_for_exit(), 130);

    let mut pty = offline.open("");
    pty.wait_for("Unfinished").send(DOWN).wait_for("cidr: ").send("\r").wait_for(FIRST_QUESTION);
    pty.find("target.eks.network.cidr").send("0.0/16").wait_for("Subnets of 10.9.0.0/16");
}

#[test]
fn contexts_come_from_the_kubeconfig_beside_the_answers() {
    let offline = Offline::new();
    offline.write("edge/a.yaml", "name: edge\ntarget: {existing: {kubeconfig: config}}\n");
    offline
        .write("edge/config", "contexts: [{name: staging, context: {cluster: north, user: u}}]\n");
    let mut pty = offline.open("edit edge/a.yaml");
    pty.wait_for(FIRST_QUESTION).send("\r\r ").wait_for("cluster north");
}

#[test]
fn edit_shows_inherited_answers_and_saves_only_its_own() {
    let offline = Offline::with("extends: base.yaml # Shared.\n");
    offline.write("base.yaml", "name: shop\ntags: {team: a}\ntarget: {eks: {region: us-west-2}}\n");
    let mut pty = offline.open("edit a.yaml");
    pty.wait_for("Inherited from base.yaml:1").send("-two").send(CTRL_Q).wait_for("Unsaved");
    assert_eq!(pty.send("s").wait_for("> a.yaml").send("\r").wait_for_exit(), 0);
    let saved = offline.read("a.yaml");
    assert!(
        saved.ends_with("\nformat: 1\nextends: base.yaml # Shared.\nname: shop-two\n"),
        "{saved}"
    );
}
