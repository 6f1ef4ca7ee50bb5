//! Patching, upgrades, standbys, databases and the workloads' identities.

use serde_json::{Value, json};

use super::{AKS, BARE, GROUP, POSTGRES, RESOURCES, cloud_only, refusing, writable};
use crate::support::keelup::Project;

const CLUSTERS: &str = "Microsoft.ContainerService/managedClusters";
const WAIT_TAG: &str = "keelup-pools-wait-at-version";
const NODE_OS_WINDOW: &str = "maintenanceConfigurations/aksManagedNodeOSUpgradeSchedule";
const OTHER_SUBSCRIPTION: &str = "/subscriptions/aaaaaaaa-0000-4000-8000-0000000000ff";

/// The control plane's version, and then each pool's.
fn versions(cluster: &Value) -> Vec<&str> {
    let pools = cluster["properties"]["agentPoolProfiles"].as_array().unwrap().iter();
    let of_pools = pools.map(|it| &it["currentOrchestratorVersion"]);
    let all = [&cluster["properties"]["currentKubernetesVersion"]].into_iter().chain(of_pools);
    all.map(|it| it.as_str().unwrap()).collect()
}

/// What `keelup upgrade` reports as out of date, each as `kind name available`.
fn outdated(project: &Project) -> Vec<String> {
    let report = project.without_writes(|| project.run("upgrade --output json")).exits(0).json();
    let describe = |it: &Value| {
        let [kind, name] = ["kind", "name"].map(|key| it[key].as_str().unwrap());
        // An image is told apart by the end of its name.
        Some(format!("{kind} {name} {}", it["available"].as_str()?.rsplit('-').next()?))
    };
    report["components"].as_array().unwrap().iter().filter_map(describe).collect()
}

#[test]
fn a_new_cluster_is_patched_by_azure_and_upgraded_whole_or_in_parts() {
    let mut project = cloud_only();
    let work = "target.aks.node_pools.work={min: 1, max: 2, max_surge: 50%}";
    project.set(&["target.aks.version=1.34.2", work]);

    // The first run ends with a cluster and no window, and is resumed from elsewhere.
    let action = format!("PUT {CLUSTERS}/maintenanceConfigurations");
    project.sandbox.set_faults(json!([refusing(&action, 400, "No", "No.")]));
    project.run("apply --yes").exits(1);
    project.sandbox.set_faults(json!([]));
    project.lose_local_state();
    project.apply();
    let id = project.id("cluster");
    let cluster = |project: &Project| project.read(&id, AKS);
    let azure_does = |project: &Project, action: &str| {
        project.arm(&[("POST", &format!("{id}/{action}"), AKS, Value::Null)]);
    };
    let made = cluster(&project)["properties"].take();
    assert_eq!(made["autoUpgradeProfile"]["upgradeChannel"], "patch");
    assert_eq!(made["autoUpgradeProfile"]["nodeOSUpgradeChannel"], "NodeImage");
    assert_eq!(made["apiServerAccessProfile"]["disableRunCommand"], true);
    assert_eq!(made["agentPoolProfiles"][1]["upgradeSettings"]["maxSurge"], "50%");
    assert_eq!(project.all("maintenanceconfigurations").len(), 2);

    azure_does(&project, "releaseNodeImage");
    project.run("plan --check").exits(0);
    let images = ["node-image system 202601.07.1", "node-image work 202601.07.1"];
    assert_eq!(outdated(&project), ["control-plane atlas 1.35.2", images[0], images[1]]);
    let (reimage, action) = ("upgrade --yes --node-images", "agentPools/upgradeNodeImageVersion");
    project.sandbox.set_settings(json!({ "deny": [format!("{CLUSTERS}/{action}/action")] }));
    project.without_writes(|| project.run(reimage)).exits(1).says(&[action]);
    project.run("permissions").exits(0).says(&[action, "maintenanceConfigurations/write"]);
    project.sandbox.set_settings(json!({ "deny": [] }));
    project.run(reimage).exits(0).says(&["reimaged"]);
    assert_eq!(project.statuses(&format!("POST {CLUSTERS}/{action}")), [202, 202]);
    assert_eq!(outdated(&project), ["control-plane atlas 1.35.2"]);

    // Azure moves past the pinned patch, and a later change does not try to go back.
    azure_does(&project, "runMaintenance");
    project.assert_settled();
    project.set(&["target.aks.tier=standard", "target.aks.node_pools.work.max=3"]).apply();
    assert_eq!(versions(&cluster(&project)), ["1.34.3"; 3]);

    let alone = |version: &str| format!("upgrade --yes --control-plane {version}");
    project
        .without_writes(|| project.run(&alone("1.35")))
        .exits(2)
        .says(&["channel", "add --pools"]);
    project.set(&["target.aks.version=1.35"]).apply();
    assert_eq!(versions(&cluster(&project)), ["1.35.2"; 3]);

    project.set(&["target.aks.upgrades.channel=none"]).apply();
    project.run(&alone("1.36")).exits(0);
    project.assert_refused(2, &["older than the cluster's 1.36.1"]);
    project.lose_local_state();
    project.set(&["target.aks.version=1.36", "target.aks.node_pools.work.max=4"]).apply();
    assert_eq!(versions(&cluster(&project)), ["1.36.1", "1.35.2", "1.35.2"]);
    assert_eq!(outdated(&project), ["pool system 1.36.1", "pool work 1.36.1"]);
    project.run("upgrade --yes --pools").exits(0);
    let upgraded = cluster(&project);
    assert_eq!(versions(&upgraded), ["1.36.1"; 3]);
    assert!(upgraded["tags"][WAIT_TAG].is_null());

    project.set(&["target.aks.upgrades=null", "target.aks.node_pools.work.max_surge=null"]);
    project.run("plan --check").exits(0);
    for (setting, risks) in [
        ("endpoint.run_command=true", &["exposes cluster"][..]),
        ("upgrades.node_os=none", &["exposes cluster"]),
        (
            "upgrades.window.enabled=false",
            &["rolls cluster.window.kubernetes", "rolls cluster.window.node-os"],
        ),
    ] {
        project.set(&["target.aks={endpoint: null, upgrades: null}"]);
        project.set(&[&format!("target.aks.{setting}")]);
        assert_eq!(project.risks(""), risks, "{setting}");
    }
    project.run("apply --yes --prune").exits(0);
    project.set(&["target.aks.upgrades=null"]).run("plan --check").exits(0);
    assert_eq!(project.all("maintenanceconfigurations"), [""; 0]);
    project.destroy_to_nothing();
}

#[test]
fn a_cluster_from_before_the_defaults_gets_only_what_its_answers_ask_for() {
    let mut project = cloud_only();
    let as_released =
        "{endpoint: {run_command: true}, upgrades: {channel: none, window: {enabled: false}}}";
    project.set(&[&format!("target.aks={as_released}")]).apply();
    let (id, pool) = (project.id("cluster"), project.id("nodes.system"));
    let mut untagged = writable(project.read(&pool, AKS));
    untagged["properties"]["tags"].as_object_mut().unwrap().remove("keelup-window").unwrap();
    let daily = json!({ "properties": { "maintenanceWindow": {
        "schedule": { "daily": { "intervalDays": 1 } },
        "startTime": "01:00",
        "durationHours": 6,
    }}});
    let window = format!("{id}/{NODE_OS_WINDOW}");
    project.arm(&[("PUT", &pool, AKS, untagged), ("PUT", &window, AKS, daily)]);
    project.use_answers(BARE);
    project.assert_only_answers_differ();

    // What the production preset asks for.
    project.set(&[
        "target.aks.endpoint.run_command=false",
        "target.aks.system_pool.max_surge=33%",
        "target.aks.upgrades={channel: patch, node_os: node-image, window: {enabled: true}}",
    ]);
    let gains = ["update cluster", "create cluster.window.kubernetes", "update nodes.system"];
    assert_eq!(project.changes(), gains);
    assert_eq!(project.risks(""), ["rolls cluster"]);
    project.set(&["target.aks.upgrades.window.day=Friday"]).apply();
    let window = project.read(&window, AKS)["properties"]["maintenanceWindow"].take();
    let weekly = json!({ "weekly": { "intervalWeeks": 1, "dayOfWeek": "Friday" } });
    assert_eq!([&window["schedule"], &window["durationHours"]], [&weekly, &json!(6)]);

    standbys_change_in_stages_and_databases_are_data(&mut project);
}

fn standbys_change_in_stages_and_databases_are_data(project: &mut Project) {
    let main = |setting: &str| format!("target.aks.postgres.main.{setting}");
    let databases = |project: &Project| {
        let ids = project.all("databases");
        let mut names = Vec::from_iter(ids.iter().map(|it| it.rsplit('/').next().unwrap()));
        names.sort_unstable();
        names.join(" ")
    };
    project.set(&[&main("sku=B_Standard_B2s"), &main("databases=orders")]).apply();
    let server = project.id("postgres.main");
    let mode = |project: &Project| {
        project.read(&server, POSTGRES)["properties"]["highAvailability"]["mode"].take()
    };
    let theirs = json!({ "properties": { "charset": "UTF8" } });
    project.arm(&[("PUT", &format!("{server}/databases/theirs"), POSTGRES, theirs)]);

    let (allowed, zonal) =
        ("apply --yes --allow postgres.main", main("high_availability=zone-redundant"));
    project.set(&[
        &main("sku=null"),
        &main("high_availability=same-zone"),
        &main("databases=orders,theirs,reports"),
    ]);
    assert_eq!(project.risks(""), ["interrupts postgres.main"]);
    project.run("plan --allow postgres.main").exits(0).says(&["Standby of main"]);
    project.run(allowed).exits(0);
    assert_eq!(mode(project), "SameZone");
    project.set(&[&zonal]).assert_refused(2, &["no standby until", "--allow postgres.main"]);
    project.run(allowed).exits(0);
    assert_eq!(mode(project), "ZoneRedundant");
    project.run("plan --set target.aks.location=westus").exits(2).says(&["westus does not offer"]);

    project.set(&[&main("high_availability=null")]).run("plan --check").exits(0);
    project.set(&[&main("sku=B_Standard_B2s")]).assert_refused(2, &["keeps its standby"]);

    project.lose_local_state();
    project.set(&[&main("sku=null"), &main("databases=orders")]);
    project.run("apply --yes --prune").exits(0).says(&["database.reports", "--delete-data"]);
    assert_eq!(databases(project), "orders reports theirs");
    project.run("apply --yes --prune --delete-data").exits(0);
    project.assert_settled();
    project.run("destroy --yes").exits(0);
    assert_eq!(databases(project), "orders theirs");
    project.run("destroy --yes --delete-data").exits(0);
    assert_eq!(project.sandbox.inventory(), []);
}

const SELLERS: &str = "11111111-2222-3333-4444-999999999999";
const WORKLOADS: &str = "
name: atlas
target: {aks: {location: eastus, build_info: false}}
ingress: {controller: none}
identity:
  providers: {corp: {entra: {admin_groups: [11111111-2222-3333-4444-666666666666]}}}
  access: {sellers: {group: $SELLERS, role: edit, namespaces: [shop]}}
workload_identities:
  reports:
    namespace: shop
    service_account: reports
    roles:
      storage blob data reader: [$DATA, $FOREIGN]
      Report Writer: [$DATA]
      acdd72a7-3385-48ef-bd42-f606fba81ae7: [$OWN]
      Reader: [$OWN]
  mail: {namespace: shop, service_account: mail, roles: {Key Vault Secrets User: [$FOREIGN]}}
";

#[test]
fn workloads_get_any_role_on_any_scope_and_leave_none_behind() {
    let mut project = Project::new(BARE);
    let subscription =
        format!("/subscriptions/{}", project.sandbox.variable("AZURE_SUBSCRIPTION_ID"));
    let (data, own) =
        (format!("{subscription}/resourceGroups/data"), format!("{subscription}{GROUP}"));
    let foreign = format!("{OTHER_SUBSCRIPTION}/resourceGroups/archive");
    let definition =
        "/providers/Microsoft.Authorization/roleDefinitions/11111111-2222-3333-4444-000000000001";
    let custom = json!({ "properties": {
        "roleName": "Report Writer",
        "permissions": [{ "actions": ["*/read"] }],
        "assignableScopes": [data],
    }});
    project.arm(&[
        ("PUT", &data, RESOURCES, json!({ "location": "eastus" })),
        ("PUT", &foreign, RESOURCES, json!({ "location": "eastus" })),
        ("PUT", definition, "2022-04-01", custom),
    ]);
    let before = project.sandbox.inventory();
    let answers = WORKLOADS.replace("$SELLERS", SELLERS).replace("$FOREIGN", &foreign);
    project.use_answers(&answers.replace("$DATA", &data).replace("$OWN", &own));
    let on = |project: &Project, scope: &str| {
        let start = format!("{scope}/providers/Microsoft.Authorization/");
        project.all("roleassignments").iter().filter(|it| it.starts_with(&start)).count()
    };

    project.run("plan --offline --output json").exits(0).says(&["<role Report Writer>"]);
    project.run("permissions").exits(0).says(&[OTHER_SUBSCRIPTION]);
    let lost = format!("{data}/providers/Microsoft.ContainerRegistry/registries/lost");
    let roles = "--set workload_identities.mail.roles";
    let wrong = format!("apply --yes {roles}.Raeder={data} {roles}.AcrPull={lost},{foreign}s");
    project
        .sandbox
        .set_settings(json!({ "deny": ["Microsoft.Authorization/roleAssignments/write"] }));
    project.without_writes(|| project.run(&wrong)).exits(2).says(&[
        "did you mean Reader?",
        &format!("{lost}, which does not exist"),
        &format!("{foreign}s, which does not exist"),
        &format!("your roles on {foreign} do not allow"),
    ]);
    project.sandbox.set_settings(json!({ "deny": [] }));

    project.apply();
    project.assert_settled();
    assert_eq!([&data, &foreign, &own].map(|scope| on(&project, scope)), [2, 2, 1]);
    let trust = project.read(&project.id("workloads.reports.identity.trust"), "2024-11-30");
    assert_eq!(trust["properties"]["subject"], "system:serviceaccount:shop:reports");
    let client = project.run("output workload_identities.reports").exits(0).stdout;
    let identity = project.read(&project.id("workloads.reports.identity"), "2024-11-30");
    assert_eq!(identity["properties"]["clientId"], client.trim());
    let objects = project.kubectl("get serviceaccounts,rolebindings -n shop -o yaml").exits(0);
    objects.says(&[&format!("azure.workload.identity/client-id: {}", client.trim()), SELLERS]);

    project.lose_local_state();
    project.set(&["workload_identities.mail=null"]);
    let risks = project.risks("");
    for start in ["identity", "role.key-vault-secrets-user-"] {
        let start = format!("interrupts workloads.mail.{start}");
        assert!(risks.iter().any(|it| it.starts_with(&start)), "{risks:?}");
    }
    // The identity stays for as long as its role does, since only it leads there.
    project.run("apply --yes --prune --allow workloads.mail.identity").exits(0);
    assert_eq!([on(&project, &foreign), project.all("federatedidentitycredentials").len()], [2, 2]);
    project.run(&format!("apply --yes {}", project.with_consent("--prune"))).exits(0);
    assert_eq!([on(&project, &foreign), project.all("federatedidentitycredentials").len()], [1, 1]);

    project.use_answers(BARE);
    project.run("destroy --yes").exits(0);
    assert_eq!(project.sandbox.inventory(), before);
}
