//! The ways into a cluster and out of it.

use serde_json::json;

use super::{BARE, cluster_path, existing_network, ids, project, read};

#[test]
fn the_api_is_closed_and_opened_in_place_with_consent() {
    let mut project = project(BARE);
    project.apply();
    let path = cluster_path(&project);
    for (access, listening, risk) in
        [("private", "internal", "only from the VPC"), ("public", "external", "whole internet")]
    {
        project.set(&[&format!("target.rosa.endpoint={{access: {access}, router: public}}")]);
        project.assert_refused(2, &[risk, "--allow cluster.endpoint"]);
        project.run("apply --yes --allow cluster.endpoint").exits(0);
        assert_eq!(read(&project, &path)["api"]["listening"], listening);
        project.assert_settled();
    }
}

#[test]
fn a_cluster_with_zero_egress_needs_no_route_and_keeps_the_hosts_that_ocm_adds() {
    for proxy in ["null", "{https: 'http://proxy.example.org:3128', no_proxy: [.example.org]}"] {
        let mut project = project(BARE);
        let subnet = existing_network(&project).apply_to("subnet-00000001");
        project.aws(&format!(
            "table = ec2.describe_route_tables(Filters=[dict(Name='association.subnet-id', Values=['{subnet}'])])['RouteTables'][0]
            ec2.delete_route(RouteTableId=table['RouteTableId'], DestinationCidrBlock='0.0.0.0/0')"
        ));
        project.set(&[
            &format!("target.rosa.network={{zones: null, subnets: {{private: [{subnet}]}}}}"),
            "target.rosa.endpoint.access=private",
        ]);
        project.assert_refused(2, &["no working default route"]);
        project
            .set(&[
                "target.rosa.properties={zero_egress: 'true'}",
                &format!("target.rosa.proxy={proxy}"),
            ])
            .apply();
        project.assert_settled();
    }
}

#[test]
fn a_lost_reply_leaves_no_second_configuration_whatever_the_clocks_say() {
    for offset in [-120, 120] {
        let project = project(BARE);
        project.sandbox.set_settings(json!({ "ocm_clock_offset_s": offset }));
        let when = json!({ "action": "ocm:POST /api/clusters_mgmt/v1/oidc_configs", "times": 1 });
        project.sandbox.set_faults(json!([{ "when": when, "effect": "lose_reply" }]));
        project.apply();
        assert_eq!(ids(&project, "ocm:oidc-config").len(), 1);
    }
}
