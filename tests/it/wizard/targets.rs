//! Each target from a blank sheet to the end of its run, with choices that the sandbox lists.

use serde_json::json;

use super::*;

#[test]
fn eks_is_built_after_a_retry_and_its_saved_answers_change_nothing() {
    let project = Project::unanswered();
    let mut pty = project.wizard("");
    pty.wait_for("operator in account 123456789012").begin("shop");
    pty.send("\r\r ").wait_for("eu-north-1");
    pty.send("\r\r ").wait_for("standard support until");
    pty.send("\r10.20.0.0/16\r2").wait_for("10.20.0.0/19 10.20.32.0/19");
    pty.find("target.eks.node_pools.general.instance_types");
    pty.send("m6i.xl").wait_for("m6i.xlarge ").send(&"\x7f".repeat(6));
    pty.send("m7i.l").wait_for("2 vCPU, 8 GiB, $74/mo").send("\t");
    pty.find("dns.zones").send("\r").paste("shop.example.com\n").send("\r");
    pty.wait_for("so keelup creates it");
    pty.review().wait_for("123456789012").wait_for("a month");
    assert!(project.sandbox.writes().is_empty());

    let error = json!({ "status": 400, "code": "VpcLimitExceeded", "message": "Too many VPCs." });
    let when = json!({ "action": "ec2:CreateVpc", "times": 1 });
    project.sandbox.set_faults(json!([{ "when": when, "effect": { "error": error } }]));
    pty.send("y").wait_for("The run failed in 1 step").wait_for("Too many VPCs.");
    pty.send("r").wait_for("Name servers").resize(160, 50).leave("The cluster is ready.");
    let after_first_frame = pty.written().split_once(FIRST_SCREEN).unwrap().1.to_owned();
    assert_eq!(after_first_frame.matches('\x07').count(), 2, "one bell for each standstill");
    project.run("plan --check").exits(0).says(&["2 x m7i.large"]);

    let mut pty = project.wizard("edit answers.yaml");
    pty.wait_for(FIRST_QUESTION).find("dns.zones.shop.domain").send(" ").wait_for("1 of 1");
    pty.find("dns.zones.shop.create").wait_for("This account has the zone.");
    pty.find("target.eks.network.subnets.private").send(" ").wait_for("1a, 10.20.0.0/19");
    pty.find("target.eks.addons").send("+").wait_for("aws-ebs-csi-driver");
    pty.send("efs").wait_for("1 of ").send(DOWN).send("\r").wait_for("aws-efs-csi-driver");
    pty.send(CTRL_S).send("\r").wait_for("Saved to");
    assert!(project.changes().contains(&"create addons.aws-efs-csi-driver".to_owned()));
}

#[test]
fn rosa_is_built() {
    let project = Project::unanswered();
    let mut pty = project.wizard("");
    pty.wait_for("operator of Sandbox").begin("core").send("\rr\r").wait_for("N. Virginia");
    pty.send("\r\r ").wait_for("4.20.5").send("4.19.18\r\r1");
    pty.find("target.rosa.workers.instance_type").send("m5.2x").wait_for("8 vCPU, 32 GiB");
    // With nobody to sign in, the sandbox starts no API server.
    pty.send("\t").find("target.rosa.admin.create").send("n");
    pty.review().wait_for("core (rosa)").send("y").leave("The cluster is ready.");
    project.run("plan --check").exits(0).says(&["x m5.2xlarge"]);
}

#[test]
fn aks_is_built() {
    let project = Project::unanswered();
    project.sandbox.set_settings(json!({ "api_servers_down": true }));
    let mut pty = project.wizard("");
    pty.wait_for("in Sandbox").begin("atlas").send("\r  \r").wait_for("East US");
    pty.send("\r ").wait_for(project.sandbox.variable("AZURE_SUBSCRIPTION_ID"));
    pty.send("\r ").wait_for("standard support").send("\r");
    pty.find("target.aks.system_pool.vm_size").send("D8s_v5").wait_for("8 vCPU, 32 GiB").send("\t");
    pty.find("ingress.controller").send("\x1b[D").find("target.aks.build_info").send("n");
    pty.review().wait_for("atlas (aks)").send("y").leave("The cluster is ready.");
    project.run("plan --check").exits(0).says(&["x Standard_D8s_v5"]);

    let mut pty = project.wizard("edit answers.yaml");
    pty.wait_for(FIRST_QUESTION).find("target.aks.network.vnet");
    pty.send(" ").wait_for("192.168.0.0/16, in atlas-eastus-rg");
}

#[test]
fn an_existing_cluster_gets_add_ons_and_is_never_said_to_be_built_or_gone() {
    let project = Project::unanswered();
    let mut wizard = project.wizard("");
    wizard.patience = Duration::from_secs(300);
    wizard.begin("edge").send("\r   \r ").wait_for("1 of 1").send("\r");
    wizard.review().wait_for("Context   sandbox").wait_for("Add-ons   edge");
    wizard.send("y").leave("The add-ons are ready.");
    project.run("status").exits(0).says(&["add-ons edge in context sandbox"]);

    let mut destroy = project.in_terminal("destroy");
    destroy.wait_for("To remove these add-ons from context sandbox").send("edge\r");
    destroy.leave("The add-ons are removed. The cluster stays.");
    let written = wizard.written() + &destroy.written();
    for words in ["cluster is ready", "cluster is deleted", "estroy", "cluster's name"] {
        assert!(!written.contains(words), "{words}");
    }
}
