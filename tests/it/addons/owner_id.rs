//! Which records are a cluster's, when a namesake writes to the same zone.

use serde_json::json;

use super::NO_INGRESS;
use crate::support::keelup::Project;

const ANSWERS: &str = "
name: shop
target: { eks: { region: us-east-1, network: { zones: 2 }, storage: false, autoscaler: false } }
dns: { zones: { main: { domain: example.com } }, external_dns: { enabled: false } }
";
const ROLE: &str = "RoleName='shop-us-east-1-cluster'";
const FORMER: &str = "keelup-shop-us-east-1";
const UNIQUE: &str = "keelup-shop-eks-us-east-1-123456789012";

/// The id that external-dns would get if it were turned on, from a machine with no state.
fn planned_id(project: &Project) -> String {
    project.lose_local_state();
    let plan = project.run_with("plan --documents", &["dns.external_dns.enabled=true"]).stdout;
    let (_, rest) = plan.split_once("--txt-owner-id=").expect(&plan);
    rest.split(['"', '\n']).next().unwrap().to_owned()
}

/// Destroys the cluster beside one record of each id, and gives the ids whose records are left.
fn survivors(project: &Project, zone: &str) -> Vec<&'static str> {
    let ids = [FORMER, UNIQUE, "blue"];
    project.aws(&format!(
        r#"pairs = lambda id: [(id, 'A', '192.0.2.1'), ('edns-a.' + id, 'TXT', '"heritage=external-dns,external-dns/owner=%s"' % id)]
        sets = [dict(Name=name + '.example.com', Type=kind, TTL=60, ResourceRecords=[dict(Value=value)]) for id in {ids:?} for name, kind, value in pairs(id)]
        route53.change_resource_record_sets(HostedZoneId={zone}, ChangeBatch=dict(Changes=[dict(Action='UPSERT', ResourceRecordSet=it) for it in sets]))"#
    ));
    project.run("destroy --yes").exits(0);
    let left =
        project.aws(&format!("route53.list_resource_record_sets(HostedZoneId={zone})")).to_string();
    ids.into_iter().filter(|id| left.contains(&format!("\"{id}.example.com."))).collect()
}

#[test]
fn a_new_cluster_gets_its_own_and_an_old_one_keeps_what_it_has() {
    let mut project = Project::new(ANSWERS);
    project.sandbox.set_settings(json!({ "api_servers_down": true }));
    let zone = project.aws("route53.create_hosted_zone(Name='example.com', CallerReference='a')['HostedZone']['Id']").to_string();
    project.set(&[NO_INGRESS]).apply();
    assert_eq!(planned_id(&project), UNIQUE);
    assert_eq!(survivors(&project, &zone), [FORMER, "blue"]);

    // Another value is as if answers had given it, and none is as an earlier release left it.
    let rebuild = |retagging: &str| {
        project.apply();
        project.aws(retagging);
    };
    rebuild(&format!("iam.tag_role({ROLE}, Tags=[dict(Key='keelup:dns-owner', Value='blue')])"));
    assert_eq!(planned_id(&project), "blue");
    assert_eq!(survivors(&project, &zone), [FORMER, UNIQUE]);

    let untag = format!("iam.untag_role({ROLE}, TagKeys=['keelup:dns-owner'])");
    rebuild(&untag);
    assert_eq!(project.changes(), ["update cluster.role"]);
    project.apply();
    assert_eq!(planned_id(&project), FORMER);
    assert_eq!(survivors(&project, &zone), [UNIQUE, "blue"]);

    // An old namesake on ROSA has the same id, and runs the external-dns that uses it.
    rebuild(&untag);
    project.aws(
        "trust = json.dumps({'Version': '2012-10-17', 'Statement': [{'Effect': 'Allow', 'Principal': {'AWS': '*'}, 'Action': 'sts:AssumeRole'}]})
        iam.create_role(RoleName='shop-us-east-1-external-dns', AssumeRolePolicyDocument=trust, Tags=[dict(Key='keelup:cluster', Value='rosa/us-east-1/shop')])",
    );
    assert_eq!(survivors(&project, &zone), [FORMER, UNIQUE, "blue"]);
}
