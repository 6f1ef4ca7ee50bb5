//! `apply` and `destroy` in a terminal, where they ask first.

use serde_json::json;

use super::*;

#[test]
fn apply_needs_a_yes_and_destroy_the_clusters_name() {
    let project = cloud_only();
    let answer = |command: &str, question: &str, typed: &str| {
        let mut terminal = project.in_terminal(command);
        terminal.wait_for(question).wait_for("account 123456789012, us-east-1").send(typed);
        terminal
    };
    project.without_writes(|| {
        assert_eq!(answer("apply", "[y/N]", "\r").wait_for_exit(), 1);
        assert_eq!(answer("apply", "[y/N]", "\x03").wait_for_exit(), 130);
    });
    assert_eq!(
        answer("apply", "[y/N]", "y\r").wait_for("The cluster is ready").send("q").wait_for_exit(),
        0
    );

    project.without_writes(|| {
        assert_eq!(answer("destroy", "cluster's name", "yes\r").wait_for_exit(), 1)
    });
    assert_eq!(
        answer("destroy", "cluster's name", "core\r")
            .wait_for("The cluster is deleted")
            .send("q")
            .wait_for_exit(),
        0
    );
    assert_eq!(project.sandbox.inventory(), []);
}

#[test]
fn the_dashboard_explains_a_failure_and_restores_the_terminal() {
    let project = cloud_only();
    project.sandbox.set_faults(json!([refuse(
        "ec2:CreateVpc",
        1,
        "VpcLimitExceeded",
        "Too many\u{9b}2J VPCs."
    )]));
    let mut terminal = project.in_terminal("apply");
    terminal.wait_for("[y/N]").send("y\r").wait_for("The run failed").wait_for("Service Quotas");
    assert_eq!(terminal.send("q").wait_for_exit(), 1);
    terminal.assert_restored();
    assert!(terminal.screen().contains("network.vpc failed"), "{}", terminal.screen());
}

#[test]
fn ctrl_c_on_the_dashboard_stops_the_run_and_restores_the_terminal() {
    let project = cloud_only();
    project.sandbox.set_settings(json!({ "pace": 1 }));
    let mut terminal = project.in_terminal("apply");
    terminal
        .wait_for("[y/N]")
        .send("y\r")
        .wait_for("pending")
        .send("\x03")
        .wait_for("The run was interrupted");
    assert_eq!(terminal.send("q").wait_for_exit(), 130);
    terminal.assert_restored();
}
