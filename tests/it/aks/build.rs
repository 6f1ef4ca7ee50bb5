//! What a cluster is made of, who gets into it, and where its secrets go.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use super::{AKS, FULL, INNER_PASSWORD, cloud_only};
use crate::support::keelup::Project;

const NEW_EGRESS: &str = "--allow cluster --allow network.subnet.nodes";
const READ_WITH_SDK: &str = r#"
import json, os
from azure.identity import EnvironmentCredential
from azure.mgmt.containerservice import ContainerServiceClient
credential = EnvironmentCredential(disable_instance_discovery=True)
client = ContainerServiceClient(credential, os.environ["AZURE_SUBSCRIPTION_ID"], base_url=os.environ["ARM_ENDPOINT"], api_version="2026-05-01")
cluster = client.managed_clusters.get("atlas-eastus-rg", "atlas-aks")
pools = client.agent_pools.list("atlas-eastus-rg", "atlas-aks")
print(json.dumps([cluster.provisioning_state, cluster.node_resource_group, cluster.network_profile.outbound_type,
    cluster.aad_profile.enable_azure_rbac, {pool.name: pool.max_pods for pool in pools}]))
"#;

#[test]
fn everything_is_built_and_no_secret_is_shown() {
    let mut project = Project::new(FULL);
    project.export(INNER_PASSWORD.0, INNER_PASSWORD.1);
    let applied = project.run("apply --yes --output json").exits(0);
    let writes = project.sandbox.writes();
    let refused: Vec<_> =
        writes.iter().filter(|it| it.service == "arm" && it.status == 409).collect();
    // Federated credentials are among these: both controllers trust one identity.
    assert!(refused.is_empty(), "writes overlapped: {refused:?}");
    let first = |action: &str| writes.iter().position(|it| it.action.ends_with(action)).unwrap();
    assert!(first("/roleAssignments") < first("/managedClusters"));

    let read: Value = serde_json::from_str(&project.sandbox.python(READ_WITH_SDK)).unwrap();
    let pools = json!({ "base": 60, "work": 50, "spare": 110 });
    assert_eq!(
        read,
        json!(["Succeeded", "atlas-eastus-nodes", "userAssignedNATGateway", true, pools])
    );

    project
        .kubectl("get configmap keelup-build-info -n kube-system -o yaml")
        .exits(0)
        .says(&["aks/eastus/atlas"]);
    project.kubectl("get deployments -n external-dns -o yaml").exits(0).says(&[
        "--provider=azure\n",
        "--provider=azure-private-dns",
        "azure.workload.identity/use: \"true\"",
        "useWorkloadIdentityExtension",
    ]);
    // With a local policy Azure probes the health check port, and not `/`.
    let service = project.kubectl("get service traefik -n traefik -o json").exits(0).json();
    assert!(service["spec"]["healthCheckNodePort"].is_u64());
    assert!(service["status"]["loadBalancer"]["ingress"][0]["ip"].is_string());
    assert!(
        service["spec"]["ports"].as_array().unwrap().iter().all(|it| it["appProtocol"].is_null())
    );

    let files = project.state_files();
    let file =
        |ending: &str| files.iter().find(|it| it.to_string_lossy().ends_with(ending)).unwrap();
    let (password, kubeconfig) = (file("main.password"), file("kubeconfig"));
    for private in [password, kubeconfig] {
        assert_eq!(fs::metadata(private).unwrap().permissions().mode() & 0o777, 0o600);
    }
    let token =
        project.kubectl("config view --raw -o jsonpath={.users[0].user.token}").exits(0).stdout;
    let generated = fs::read_to_string(password).unwrap();
    let secrets =
        [&generated, &token, INNER_PASSWORD.1, project.sandbox.variable("AZURE_CLIENT_SECRET")];
    let secrets = secrets.map(str::to_owned);
    let status = project.run("status").exits(0).says(&["main.password", ":/maps"]);
    let pruning = project
        .set(&["target.aks.kubeconfig=entra"])
        .run("plan --output json")
        .exits(0)
        .says(&["kubeconfig.token"]);
    let printed = [applied, status, pruning].map(|run| run.stdout + &run.stderr);
    let others = project.state_files().into_iter().filter(|it| it != password && it != kubeconfig);
    for text in others.map(|it| fs::read_to_string(it).unwrap()).chain(printed) {
        assert!(secrets.iter().all(|secret| secret.len() > 10 && !text.contains(secret)), "{text}");
    }
    project.kubectl("auth can-i delete nodes").exits(0);

    project.set(&["target.aks.endpoint.allowed_cidrs=198.51.100.0/24"]);
    project.run("plan").exits(0).says(&["does not include this machine, 203.0.113.10"]);

    project.lose_local_state();
    assert_eq!(project.run("secret postgres.main").exits(0).stdout.trim_end(), generated);
}

#[test]
fn each_way_of_signing_in_works_and_a_wrong_secret_is_not_echoed() {
    let mut project = cloud_only();
    let token_file = project.sandbox.variable("KEELUP_SANDBOX_TOKEN_FILE").to_owned();
    project.export("AZURE_CLIENT_SECRET", "").run("plan").exits(0);
    let refused = project
        .export("ARM_CLIENT_SECRET", "canary-wrong")
        .run("plan")
        .exits(1)
        .says(&["sign in", "AADSTS"]);
    assert!(!refused.stderr.contains("canary-wrong"));
    project
        .export("ARM_CLIENT_SECRET", "")
        .export("AZURE_FEDERATED_TOKEN_FILE", &token_file)
        .run("plan")
        .exits(0);

    let tokens = project.sandbox.python(
        "import os, urllib.parse as p, urllib.request as r\n\
         url = os.environ['IDENTITY_ENDPOINT'] + '?api-version=2019-08-01&resource=https://management.azure.com'\n\
         print(r.urlopen(r.Request(url, headers={'X-IDENTITY-HEADER': os.environ['IDENTITY_HEADER']})).read().decode())",
    );
    let token = &serde_json::from_str::<Value>(&tokens).unwrap()["access_token"];
    let reply =
        json!({ "accessToken": token, "tokenType": "Bearer", "expires_on": 4_000_000_000_u64 });
    let az = project.folder.path().join("az");
    fs::write(&az, format!("#!/bin/sh\necho '{reply}'\n")).unwrap();
    fs::set_permissions(&az, fs::Permissions::from_mode(0o755)).unwrap();
    let path = format!("{}:{}", project.folder.path().display(), project.sandbox.variable("PATH"));
    project.export("AZURE_FEDERATED_TOKEN_FILE", "").export("PATH", &path).run("plan").exits(0);

    fs::write(&az, "#!/bin/sh\necho 'Please run az login' >&2; exit 1\n").unwrap();
    project.run("plan").exits(1).says(&["az login"]);
    project.set(&["target.aks.credentials=managed-identity"]).run("plan").exits(0);
}

#[test]
fn a_service_principal_and_kubenet_work_in_a_sovereign_cloud() {
    let mut project = cloud_only();
    project.sandbox.set_settings(json!({ "azure_cloud": "us_government" }));
    let client = project.sandbox.variable("AZURE_CLIENT_ID").to_owned();
    let principal = format!(
        "target.aks.cluster_identity.service_principal={{client_id: {client}, object_id: aaaaaaaa-0000-4000-8000-000000000004, secret: {{env: AZURE_CLIENT_SECRET}}}}"
    );
    project.set(&[
        "target.aks.cloud=us-government",
        "target.aks.location=usgovvirginia",
        "target.aks.network.plugin=kubenet",
        &principal,
    ]);
    let applied = project.run("apply --yes --output json").exits(0);
    assert!(!applied.stdout.contains(project.sandbox.variable("AZURE_CLIENT_SECRET")));
    project.set(&["target.aks.tier=standard"]).apply();
    project.assert_settled();
    project.destroy_to_nothing();
}

#[test]
fn changes_and_drift_leave_alone_what_others_set() {
    let mut project = cloud_only();
    project.set(&["target.aks.network.plugin=kubenet"]).apply();
    let (subnet, pool) = (project.id("network.subnet.nodes"), project.id("nodes.system"));
    let table = project.read(&subnet, super::NETWORK)["properties"]["routeTable"].clone();
    assert!(table["id"].is_string());
    let mut scaled = super::writable(project.read(&pool, AKS));
    (scaled["properties"]["count"], scaled["properties"]["nodeLabels"]) =
        (3.into(), json!({ "stray": "1" }));
    project.arm(&[("PUT", &pool, AKS, json!({ "properties": scaled["properties"] }))]);
    assert_eq!(project.changes(), ["update nodes.system"]);

    project.set(&[
        "target.aks.network.dns_servers=10.1.0.4",
        "target.aks.network.subnets.nodes.service_endpoints=Microsoft.Sql",
        "target.aks.node_pools={a: {min: 0, public_ips: true}, b: {min: 0}}",
    ]);
    project.run("apply --yes --allow network.vnet").exits(0);
    project.assert_settled();
    assert_eq!(project.read(&subnet, super::NETWORK)["properties"]["routeTable"], table);
    assert_eq!(project.read(&pool, AKS)["properties"]["count"], 3);
    assert_eq!(project.statuses("PUT Microsoft.ContainerService/managedClusters").len(), 1);
    let rerouting = "--set target.aks.network.egress.via=user-routes --set target.aks.network.egress.next_hop=192.168.200.4";
    project.run(&format!("plan {rerouting}")).exits(2).says(&["kubenet's pod routes"]);

    project
        .set(&["target.aks.node_pools={a: {vm_size: Standard_D8s_v5}, b: {spot: true}}"])
        .assert_refused(2, &["--replace nodes.a", "--replace nodes.b"]);
    project.run("apply --yes --replace nodes.a --replace nodes.b").exits(0);
    project.set(&["target.aks.node_pools.b.labels.tier=cheap"]).apply();
    project.set(&["target.aks.network.egress.via=nat-gateway"]);
    project.run(&format!("apply --yes --prune {NEW_EGRESS}")).exits(0);
    project.assert_settled();
    project.destroy_to_nothing();
}

#[test]
fn a_next_hop_gets_a_route_table_and_overlay_pods_get_their_rules() {
    let mut project = cloud_only();
    project.set(&["target.aks.network.egress={via: user-routes, next_hop: 192.168.200.4}"]).apply();
    let route = project.read(&project.id("network.route.default"), super::NETWORK);
    assert_eq!(route["properties"]["nextHopIpAddress"], "192.168.200.4");
    let pods = project.read(&project.id("network.rule.pods-in"), super::NETWORK);
    let ranges = json!(["192.168.0.0/18", "10.244.0.0/16"]);
    assert_eq!(pods["properties"]["destinationAddressPrefixes"], ranges);
    project.assert_settled();

    project.use_answers(super::BARE);
    project.run(&format!("apply --yes --prune {NEW_EGRESS}")).exits(0);
    let subnet = project.read(&project.id("network.subnet.nodes"), super::NETWORK);
    assert!(subnet["properties"]["routeTable"].is_null() && project.all("routetables").is_empty());

    project.arm(&[("POST", &format!("{}/stop", project.id("cluster")), AKS, json!(null))]);
    project.set(&["target.aks.node_pools.a.min=1"]).assert_refused(1, &["az aks start"]);
    project.destroy_to_nothing();
}
