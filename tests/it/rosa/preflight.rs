//! What stops a run before its first write.

use serde_json::{Value, json};

use super::{BARE, cluster_path, existing_network, ids, ocm, project, read};
use crate::support::keelup::Project;

#[test]
fn all_that_red_hat_requires_is_reported_at_once() {
    let mut project = project(BARE);
    project.sandbox.set_settings(json!({
        "billing_accounts": [],
        "ocm_role_linked": false,
        "terms_accepted": false,
        "deny": ["iam:CreateOpenIDConnectProvider"],
        "quotas": { "L-1216C47A": 4 },
    }));
    let key = project.aws("kms.create_key()['KeyMetadata']['Arn']");
    project.set(&[
        &format!("target.rosa.encryption.etcd_key_arn={}", key.as_str().unwrap()),
        "target.rosa.node_pools.a.instance_type=t2.nano",
        "target.rosa.domain.base=none.p3.openshiftapps.invalid",
    ]);
    project.assert_refused(
        2,
        &[
            "not linked to your Red Hat organisation for billing",
            "rosa create ocm-role",
            "ackrequired",
            "lacks permissions: iam:CreateOpenIDConnectProvider",
            "standard on-demand vCPUs",
            "t2.nano, which ROSA does not support",
            "is not reserved for your organisation",
            "tag it red-hat=true",
        ],
    );

    project.sandbox.reset();
    project.use_answers(BARE);
    project.sandbox.set_settings(json!({ "billing_accounts": ["444455556666"] }));
    project.assert_refused(1, &["billing_account to one of 444455556666"]);
    project.set(&[
        "target.rosa={region: us-west-1, version: '4.13', iam: {oidc: {config_id: absent}}}",
    ]);
    project.assert_refused(
        2,
        &[
            "does not support hosted control planes",
            "matches no version",
            "4.20.5",
            "config_id: is absent",
        ],
    );
}

#[test]
fn each_subnet_that_does_not_fit_is_named_with_the_range_it_misses() {
    let mut project = project(BARE);
    let made = existing_network(&project);
    let set =
        |network: &str| made.apply_to(&format!("target.rosa.network={{zones: null, {network}}}"));
    let swapped = set("subnets: {private: [subnet-00000003], public: [subnet-00000001]}");
    project.set(&[&swapped]).assert_refused(
        2,
        &["and so is public", "has no route to an internet gateway", "kubernetes.io/role/elb=1"],
    );
    let narrow = set(
        "machine_cidr: 10.9.0.0/24, subnets: {private: [subnet-00000001], public: [subnet-00000003]}",
    );
    project
        .set(&[&narrow])
        .assert_refused(2, &[&made.apply_to("does not contain subnet-00000003, 10.9.2.0/24")]);
    project
        .set(&[&set("machine_cidr: null, service_cidr: 10.9.128.0/20")])
        .assert_refused(2, &["overlaps the machine range, 10.9.0.0/16"]);
}

#[test]
fn brought_roles_must_be_of_the_right_kind_and_trust_the_right_issuer() {
    let mut project = project(BARE);
    project.apply();
    let own = format!("target.rosa.iam.oidc.config_id={}", project.id("oidc.config"));
    let disowned =
        format!("apply --yes --prune --set {own} --set target.rosa.iam.account_roles.create=false");
    project
        .without_writes(|| project.run(&disowned))
        .exits(1)
        .says(&["this cluster still uses it"]);
    ocm(&project, "DELETE", &cluster_path(&project), Value::Null);
    crate::support::keelup::wait_until("the uninstall", || {
        read(&project, "/clusters")["total"] == 0
    });

    let other = ocm(&project, "POST", "/oidc_configs", json!({ "managed": true }));
    project.set(&[
        "name=heir",
        "target.rosa.iam={account_roles: {create: false, prefix: Classic}, operator_roles: {create: false, prefix: core-operator}}",
        &format!("target.rosa.iam.oidc.config_id={}", other["id"].as_str().unwrap()),
    ]);
    project.assert_refused(
        2,
        &["roles for Classic", "in its trust policy", "has no IAM OIDC provider"],
    );
    project.set(&[
        &own,
        "target.rosa.iam={account_roles: {prefix: core-account}, external_id: other}",
    ]);
    project.assert_refused(2, &["Support-Role, which lacks other in its trust policy"]);

    project.set(&["target.rosa.iam.external_id=null"]).apply();
    project.run("destroy --yes").exits(0);
    assert_eq!((ids(&project, "iam:role").len(), ids(&project, "ocm:oidc-config").len()), (11, 2));
}

#[test]
fn a_cluster_of_the_same_name_that_is_not_ours_is_never_touched() {
    let mut project = project(BARE);
    project.apply();
    project
        .set(&["target.rosa.region=us-east-2"])
        .assert_refused(1, &["`core` exists, and keelup did not create it"]);
    project.without_writes(|| project.run("destroy --yes")).exits(0);

    // It has the same mark when seen from another AWS account of the organisation.
    project.use_answers(BARE);
    project.lose_local_state();
    project.sandbox.set_settings(json!({ "account": "444455556666" }));
    project.assert_refused(1, &["`core` exists, and keelup did not create it"]);
    project.without_writes(|| project.run("destroy --yes")).exits(0);
}

#[test]
fn trusted_authorities_that_are_not_pem_are_refused() {
    let mut project = Project::new("{name: core, target: {rosa: {region: us-east-1}}}");
    project
        .export("RHCS_TRUSTED_CAS", "/no/such/file.pem")
        .assert_refused(1, &["RHCS_TRUSTED_CAS holds no PEM certificate"]);
}
