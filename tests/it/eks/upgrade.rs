//! `keelup upgrade`.

use serde_json::json;

use super::{cloud_only, writes};

#[test]
fn images_control_plane_and_pools_each_move_on_their_own_day() {
    let mut project = cloud_only();
    project.run("upgrade").exits(1).says(&["there is no cluster core yet"]);
    project
        .set(&["target.eks.version=1.35", "target.eks.node_pools.rocket.image=bottlerocket"])
        .apply();
    assert_eq!(project.outdated(), ["control-plane core"]);
    project
        .run("upgrade --check")
        .exits(3)
        .says(&["1.35 (support ends 2027-03-27)", "--control-plane 1.36"]);

    project.sandbox.set_settings(json!({ "node_image_release": 1 }));
    project.assert_settled();
    assert_eq!(
        project.outdated(),
        ["control-plane core", "node-image general", "node-image rocket"]
    );
    let run =
        project.without_writes(|| project.run("upgrade --node-images --yes --set tags.new=tag"));
    run.exits(2).says(&["which this upgrade does not cover"]);
    project.sandbox.clear_calls();
    project.run("upgrade --node-images --yes").exits(0).says(&["rolls"]);
    assert_eq!(writes(&project), ["eks:UpdateNodegroupVersion"; 2]);

    project.sandbox.set_settings(json!({ "upgrade_insight": "error" }));
    let run = project.without_writes(|| project.run("upgrade --control-plane 1.36 --yes"));
    run.exits(1).says(&["Deprecated APIs removed", "--skip-check insights"]);
    project
        .run("upgrade --control-plane 1.36 --yes --skip-check insights")
        .exits(0)
        .says(&["write 1.36"]);
    project.sandbox.set_settings(json!({ "upgrade_insight": null }));

    // An ordinary apply leaves the pools where they are, and the old file stops the run.
    project.assert_refused(2, &["already runs 1.36"]);
    project.set(&["target.eks.version=1.36"]).assert_settled();
    assert_eq!(project.outdated(), ["control-plane core", "pool general", "pool rocket"]);
    project.run("upgrade --control-plane 1.37 --yes").exits(2).says(&["keelup upgrade --pools"]);
    project.run("upgrade --pools --yes").exits(0);
    assert_eq!(project.outdated(), ["control-plane core"]);
    project.assert_settled();
}

#[test]
fn an_add_on_moves_when_asked_unless_it_is_pinned() {
    let mut project = cloud_only();
    let oldest = project.aws("eks.describe_addon_versions(addonName='snapshot-controller', kubernetesVersion='1.37')['addons'][0]['addonVersions'][-1]['addonVersion']");
    project
        .set(&[&format!(
            "target.eks.addons.snapshot-controller.version={}",
            oldest.as_str().unwrap()
        )])
        .apply();
    project.without_writes(|| project.run("upgrade --addons --yes")).exits(0);
    project
        .set(&["target.eks.addons.snapshot-controller.version=null"])
        .assert_only_answers_differ();
    assert_eq!(project.outdated(), ["addon snapshot-controller"]);
    project.run("upgrade --addons --yes").exits(0);
    project.run("upgrade --check").exits(0).says(&["Everything is up to date."]);
}
