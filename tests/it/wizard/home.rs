//! A cluster that exists, changed from a machine that has neither its file nor any state.

use serde_json::json;

use super::*;
use crate::support::keelup::Run;
use crate::teardown::{add_volume, volumes};

const EKS: &str = include_str!("../../answers/eks-cloud-only.yaml");
const ROSA: &str = include_str!("../../answers/rosa-bare.yaml");
const AKS: &str = "{name: core, target: {aks: {location: eastus, build_info: false}}, ingress: {controller: none}}";
const CTRL_X: &str = "\x18";
const ESCAPE: &str = "\x1b";

fn built_elsewhere(answers: &str, settings: &[&str]) -> Project {
    let mut project = Project::new(answers);
    project.sandbox.set_settings(json!({ "api_servers_down": true }));
    project.without_contexts().set(settings).apply();
    project.lose_local_state();
    fs::remove_file(project.folder.path().join("answers.yaml")).unwrap();
    project
}

impl Project {
    fn by_name(&self, words: &str) -> String {
        let run = Run::of(&mut self.bare_command(&format!("{words} --cluster core")));
        run.exits(0).stdout
    }

    fn open_page(&self, version: &str) -> Pty {
        let mut pty = self.wizard("");

        pty.wait_for("✓ healthy").wait_for(version).send("\t\r").wait_for("Status checks");
        pty
    }
}

impl Pty {
    /// Replies to a round of consent requests, with yes where the screen `is_granted`.
    #[track_caller]
    fn decide(&mut self, count: usize, is_granted: impl Fn(&str) -> bool) -> &mut Self {
        self.wait_for("Enter decide").send("\r");
        for number in 1..=count {
            self.wait_for(&format!("Consent {number} of {count}")).wait_for("later  ┛");
            let reply = if is_granted(&self.screen()) { "y" } else { "n" };
            self.send(reply);
        }
        self
    }

    #[track_caller]
    fn run_by_name(&mut self, headline: &str) -> &mut Self {
        self.wait_for("✓ Checked")
            .send("\r")
            .wait_for("type core:")
            .send("core\r")
            .wait_for(headline)
    }

    /// From the page: removes the pool `extra`, and then upgrades the control plane.
    #[track_caller]
    fn prune_and_upgrade(&mut self, target: &str, consents: usize, version: &str) -> &mut Self {
        self.send("e").wait_for("Questions").find(&format!("target.{target}.node_pools.extra.max"));
        self.send(CTRL_X).wait_for("from the answers?").send("y").send(CTRL_R);
        self.decide(consents, |_| true).run_by_name("The cluster is ready.");

        self.send(ESCAPE)
            .wait_for("u upgrade")
            .send("u")
            .wait_for("The control plane, to")
            .send("\r");
        self.wait_for("✓ Checked").send("\r").wait_for("Start the run?").send("y");
        self.wait_for("The cluster is ready.").send(ESCAPE).wait_for("Status checks");
        self.send(ESCAPE).wait_for(version).send("\r").wait_for("Status checks")
    }
}

#[test]
fn eks_is_edited_upgraded_and_destroyed_but_for_one_volume() {
    let settings = ["target.eks.version=1.35", "target.eks.node_pools={general: {}, extra: {}}"];
    let project = built_elsewhere(EKS, &settings);
    let mut pty = project.open_page("1.35 ↑");
    pty.send("K")
        .wait_for("Get a kubeconfig")
        .send(CTRL_U)
        .send("config\r")
        .wait_for("Added to config");
    assert!(fs::read_to_string(project.folder.path().join("config")).unwrap().contains("core"));
    pty.prune_and_upgrade("eks", 2, "1.36 ↑");
    let answers = project.by_name("answers");
    assert!(answers.contains("1.36") && !answers.contains("extra"), "{answers}");

    let [kept, lost] =
        [(); 2].map(|()| add_volume(&project, "{'kubernetes.io/cluster/core': 'owned'}"));
    pty.send("D")
        .wait_for("Stays: 2 resources, about $90 a month")
        .decide(2, |screen| screen.contains(&lost));
    pty.wait_for("Stays: 1 resource, about $45 a month").run_by_name("The cluster is deleted.");
    pty.send(ESCAPE).wait_for("1 kept");
    assert_eq!(volumes(&project), [kept]);

    pty.send("\r").wait_for("was destroyed").send("D").decide(1, |_| true);
    pty.run_by_name("The cluster is deleted.").send(ESCAPE).wait_for("no clusters found");
    assert_eq!(pty.send("q").wait_for_exit(), 0);
    assert_eq!(project.sandbox.inventory(), []);
    assert!(!pty.screen().contains("draft"), "{}", pty.screen());
}

#[test]
fn rosa_is_edited_upgraded_and_destroyed_but_never_without_its_volume() {
    let settings = [
        "target.rosa.version=4.19.3",
        "target.rosa.acknowledge_upgrade_to=4.20",
        "target.rosa.node_pools.extra={min: 1}",
    ];
    let project = built_elsewhere(ROSA, &settings);
    let mut pty = project.open_page("4.19.3 ↑");
    pty.prune_and_upgrade("rosa", 1, "4.20.5");

    let cluster = project.sandbox.inventory().into_iter().find(|it| it.kind == "ocm:cluster");
    add_volume(&project, &format!("{{'kubernetes.io/cluster/{}': 'owned'}}", cluster.unwrap().id));
    pty.send("D")
        .decide(2, |screen| screen.contains("data in cluster?"))
        .wait_for("a consent that you refused");
    pty.wait_for("cannot stay").decide(1, |_| true);
    pty.run_by_name("The cluster is deleted.").leave("The cluster is deleted.");
    assert_eq!(project.sandbox.inventory(), []);
}

#[test]
fn aks_is_edited_upgraded_and_destroyed() {
    let settings = [
        "target.aks.version=1.35",
        "target.aks.upgrades.channel=none",
        "target.aks.node_pools.extra={min: 1}",
    ];
    let project = built_elsewhere(AKS, &settings);
    let mut pty = project.open_page("1.35.2 ↑");
    pty.prune_and_upgrade("aks", 1, "1.36.1");
    pty.send("D").wait_for("Stays: nothing").run_by_name("The cluster is deleted.");
    pty.leave("The cluster is deleted.");
    assert_eq!(project.sandbox.inventory(), []);
}

#[test]
fn an_edit_keeps_a_colleagues_change_and_never_builds_a_cluster() {
    let project = built_elsewhere(AKS, &[]);
    let mut pty = project.open_page("core");
    pty.send("c").wait_for("Questions").send("core").send(CTRL_R).wait_for("already exists");
    pty.send(CTRL_Q).wait_for("Unsaved answers").send("d").wait_for_exit();

    let mut pty = project.open_page("core");
    pty.send("e").wait_for("Questions").find("target.aks.system_pool.max").send("7");
    project.by_name("apply --yes --set tags.owner=ops");
    pty.send(CTRL_R).wait_for("changes of another run").wait_for("✓ Checked").send("\r");
    pty.wait_for("Start the run?").send("y").wait_for("The cluster is ready.");
    let answers = project.by_name("answers");
    assert!(answers.contains("max: 7") && answers.contains("owner: ops"), "{answers}");

    pty.send(ESCAPE).wait_for("Status checks").send("e").wait_for("Questions").send("-two");
    pty.send(CTRL_R).wait_for("cannot become").send(ESCAPE).wait_for("▸ Name");
    project.by_name("destroy --yes");
    pty.send(CTRL_U).send("core").send(CTRL_R).wait_for("changed or destroyed");
}

#[test]
fn plain_reaches_the_same_jobs() {
    let settings =
        ["target.aks.version=1.35", "target.aks.upgrades.channel=none", "deletion_protection=true"];
    let project = built_elsewhere(AKS, &settings);
    let page = || {
        let mut pty = project.wizard("--plain");

        pty.reply("Start from", "Your clusters\r").reply("Which cluster?", "\r");
        pty
    };
    let finish = |pty: &mut Pty, headline| {
        assert_eq!(pty.wait_for_exit(), 0);
        assert!(pty.written().contains(headline) && pty.written().is_ascii(), "{}", pty.written());
    };

    let mut pty = page();
    pty.reply("What next?", "Save its\r")
        .reply("Save the answers as", "\r")
        .wait_for("Saved to core.yaml");
    pty.reply("What next?", "kubeconfig\r").reply("Add the cluster to", &"\x7f".repeat(200));
    pty.send("config\r").wait_for("Added to config").reply("What next?", "Edit\r");
    pty.reply("What next?", "Change an\r").reply("find an option", "deletion_protection\r");
    pty.reply("yes", "no\r").reply("What next?", "\r");
    pty.reply("(y/N)", "y\r").reply("type core", "core\r");
    finish(&mut pty, "The cluster is ready.");
    assert!(project.by_name("answers").contains("deletion_protection: false"));

    let mut pty = page();
    pty.reply("What next?", "Upgrade\r")
        .reply("Upgrade what?", "\r")
        .reply("Make these changes", "y\r");
    finish(&mut pty, "The cluster is ready.");
    assert!(project.by_name("answers").contains("1.36"));

    let mut pty = page();
    pty.reply("What next?", "Destroy\r").reply("type core", "y\r").wait_for("Nothing was changed.");
    pty.reply("What next?", "Destroy\r").reply("type core", "core\r");
    finish(&mut pty, "The cluster is deleted.");
    assert_eq!(project.sandbox.inventory(), []);
}

#[test]
fn an_object_that_may_not_be_pruned_keeps_its_namespace() {
    let project = Project::new("{name: core, target: {existing: {context: sandbox}}}");
    project.apply();
    let mut pty = project.wizard("");
    pty.wait_for("no clusters found").send("x").wait_for("✓ healthy").send("\t\r");
    pty.wait_for("Status checks").send("e").wait_for("Questions").find("ingress.controller");
    pty.send("\x1b[D").send(CTRL_R).decide(8, |screen| !screen.contains("ingress.deployment?"));
    pty.wait_for("that you agreed to delete").run_by_name("The add-ons are ready.");
    let listing = ["get", "deployments,services", "-n", "traefik", "-o", "name"];
    let left = Run::of(project.sandbox.command("kubectl").args(listing)).exits(0);
    assert_eq!(left.stdout.trim(), "deployment.apps/traefik");
}

#[test]
fn a_pool_is_replaced_and_the_record_pruned_each_with_its_own_consent() {
    let project = built_elsewhere(AKS, &["target.aks.node_pools.extra={min: 1}"]);
    let mut pty = project.open_page("core");
    pty.send("e").wait_for("Questions").find("target.aks.node_pools.extra.vm_size");
    pty.send("Standard_D8s_v5").find("record.enabled").send("n").send(CTRL_R);
    pty.decide(2, |screen| screen.contains("Delete record?"))
        .wait_for("a consent that you refused");
    pty.decide(1, |screen| screen.contains("Replace nodes.extra?")).wait_for("✓ Checked");
    // Without a record, only a file would have the answers.
    pty.send("\r").wait_for("Save the answers first").send(CTRL_U).send("answers.yaml\r");
    pty.wait_for("type core:").send("core\r").leave("The cluster is ready.");
    Run::of(&mut project.bare_command("plan --check answers.yaml"))
        .exits(0)
        .says(&["Standard_D8s_v5"]);
    assert_eq!(
        Run::of(&mut project.bare_command("list -o json")).json()["clusters"][0]["record"],
        "missing"
    );
}

#[test]
fn a_database_that_stays_costs_what_its_estimate_said() {
    let project = built_elsewhere(AKS, &["target.aks.postgres.main={}"]);
    let plan: serde_json::Value = serde_json::from_str(&project.by_name("plan -o json")).unwrap();
    let is_of_server =
        |item: &&serde_json::Value| item["key"].as_str().unwrap().contains(".postgres.");
    let items = plan["cost"]["items"].as_array().unwrap().iter().filter(is_of_server);
    let monthly: f64 = items.filter_map(|item| item["monthly"].as_f64()).sum();
    let destroy = Run::of(&mut project.bare_command("destroy --yes --cluster core")).exits(0);
    destroy.says(&[&format!("What stays costs: about ${monthly:.0} a month")]);
}
