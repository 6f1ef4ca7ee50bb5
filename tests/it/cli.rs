//! The command line without a cloud.

use serde_json::{Value, json};

use crate::support::keelup::Run;
use crate::support::offline::Offline;

const FULL: &str = include_str!("../answers/eks-full.yaml");
const SMALL: &str = "name: shop\ntarget:\n  eks:\n    region: us-east-1\n    version: '1.40'\n";

fn document<'a>(plan: &'a Value, address: &str) -> &'a Value {
    &plan["changes"].as_array().unwrap().iter().find(|change| change["address"] == address).unwrap()
        ["document"]
}

#[test]
fn every_wrong_answer_gets_its_file_line_key_and_fix() {
    let folder = Offline::with(
        "name: shop\ntarget:\n  eks:\n    region: us-east-1\n    netwrk: {}\n    node_pools:\n      general: { min: 5, max: 2 }\n\
         dns:\n  zones:\n    main: { domain: not a domain }\ningress:\n  controller: trafik\n",
    );
    for command in ["validate", "plan", "apply --yes", "destroy --yes", "render"] {
        folder.run(&format!("{command} --answers a.yaml")).exits(2).says(&[
            "a.yaml:5: target.eks.netwrk:",
            "`network`",
            "a.yaml:7: target.eks.node_pools.general.min:",
            "a.yaml:10: dns.zones.main.domain:",
            "a.yaml:12: ingress.controller:",
            "fix: ",
        ]);
    }
    let report = folder.run("validate --answers a.yaml --output json").exits(2).json();
    let first = &report["errors"][0];
    assert_eq!(
        [&report["valid"], &first["file"], &first["line"], &first["key"]],
        [&json!(false), &json!("a.yaml"), &json!(5), &json!("target.eks.netwrk")]
    );
}

#[test]
fn a_preset_names_the_flags_for_what_it_lacks() {
    let folder = Offline::with("");
    folder.run("presets").exits(0).says(&["eks-dev", "eks-production"]);
    folder
        .run("--preset eks-dev --yes")
        .exits(2)
        .says(&["--set name=", "--set target.eks.region="]);
    folder.run("validate --preset eks-prod").exits(2).says(&["eks-production"]);
    folder.run("validate --preset eks-dev --set name=a --set target.eks.region=eu-west-1").exits(0);
}

#[test]
fn later_sources_win() {
    let plan = Offline::with(format!("{SMALL}    node_pools: {{general: {{min: 2, max: 7}}}}\n"))
        .plan("--preset eks-dev --set target.eks.node_pools.general.max=9");
    let pool = document(&plan, "nodes.general");
    assert_eq!(
        [&pool["capacity_type"], &pool["min"], &pool["max"]],
        [&json!("SPOT"), &json!(2), &json!(9)]
    );
}

#[test]
fn the_offline_preview_shows_whole_documents_with_unknowns_by_name() {
    let folder = Offline::with(FULL);
    let plan = folder.plan(
        "--set dns.external_dns.identity=irsa --set target.eks.region=cn-north-1 --set target.eks.node_pools.old=null \
         --set target.eks.access=null --set workload_identities=null",
    );
    assert_eq!(plan["verified"], false);
    let role = document(&plan, "dns.role").to_string();
    for phrase in
        ["<cluster.oidc_issuer>:sub", "arn:aws-cn:route53:::hostedzone/<dns.zones.main.id>"]
    {
        assert!(role.contains(phrase), "{phrase} is not in {role}");
    }
    assert!(!plan.to_string().contains("arn:aws:"));
    folder
        .run("plan --offline --documents --answers a.yaml")
        .exits(0)
        .says(&["nverified", "AmazonEKSClusterPolicy"]);
}

#[test]
fn rendered_manifests_keep_users_text_as_text() {
    let folder = Offline::with(FULL);
    let run = folder.run(r#"render --answers a.yaml --set 'identity.groups={"a: b #c": view}' --set 'dns.external_dns.additional_args=["--fqdn-template=$(HOME) {{.Name}}"]'"#);
    let objects: Vec<Value> = serde_saphyr::from_multiple(&run.exits(0).stdout).unwrap();
    assert_eq!(objects.len(), 28);
    let named = |kind: &str, name: &str| {
        objects.iter().find(|it| it["kind"] == kind && it["metadata"]["name"] == name).unwrap()
    };
    assert_eq!(
        named("ClusterRoleBinding", "keelup:sign-in:view")["subjects"][1]["name"],
        "oidc:a: b #c"
    );
    let args =
        named("Deployment", "external-dns")["spec"]["template"]["spec"]["containers"][0]["args"]
            .as_array()
            .unwrap();
    assert_eq!(args.last().unwrap(), "--fqdn-template=$$(HOME) {{.Name}}");
}

#[test]
fn the_policy_grants_writes_only_for_what_the_answers_have() {
    let policy =
        |answers: &str| Offline::with(answers).run("permissions --answers a.yaml").exits(0).json();
    let (small, full) = (policy(SMALL).to_string(), policy(FULL).to_string());
    for action in [
        "kms:CreateKey",
        "route53:CreateHostedZone",
        "logs:CreateLogGroup",
        "eks:AssociateIdentityProviderConfig",
    ] {
        assert!(full.contains(action) && !small.contains(action), "{action}");
    }
    let policy = policy(SMALL);
    let passes_roles = policy["Statement"]
        .as_array()
        .unwrap()
        .iter()
        .find(|it| it["Action"].to_string().contains("iam:PassRole"));
    assert_eq!(passes_roles.unwrap()["Resource"], json!(["arn:aws:iam::*:role/shop-us-east-1-*"]));
    assert!(
        full.len() <= 6144,
        "a managed policy holds 6144 characters, and this has {}",
        full.len()
    );
}

#[test]
fn without_a_terminal_nothing_is_asked() {
    let folder = Offline::with(SMALL);
    for words in [
        "",
        "edit a.yaml",
        "apply --answers a.yaml",
        "destroy --answers a.yaml",
        "--answers a.yaml",
    ] {
        let run = folder.run(words).exits(2).says(&["terminal", "--yes"]);
        assert_eq!(run.stdout, "");
    }
    folder.run("plan").exits(2).says(&["--answers FILE"]);
}

#[test]
fn missing_credentials_and_a_dead_endpoint_each_get_one_line() {
    let folder = Offline::with(SMALL);
    let run = folder
        .run("apply --yes --answers a.yaml")
        .exits(1)
        .says(&["no AWS credentials were found"]);
    assert_eq!(run.stderr.lines().count(), 1);

    let mut command = folder.command("plan --answers a.yaml");
    command.envs([("AWS_ACCESS_KEY_ID", "id"), ("AWS_SECRET_ACCESS_KEY", "key")]);
    let run = Run::of(&mut command).exits(1).says(&["AWS at http://127.0.0.1:1 cannot be reached"]);
    assert_eq!(run.stderr.lines().count(), 1);
}

#[test]
fn a_result_that_cannot_be_written_fails_the_command() {
    let folder = Offline::with(SMALL);
    folder.write("cluster.yaml", include_str!("../definitions/eksctl.yaml"));
    for words in [
        "render --answers a.yaml",
        "permissions --answers a.yaml",
        "plan --offline --output json --answers a.yaml",
        "import cluster.yaml",
    ] {
        let full = std::fs::File::options().write(true).open("/dev/full").unwrap();
        Run::of(folder.command(words).stdout(full)).exits(1).says(&["could not be written"]);
    }
}
