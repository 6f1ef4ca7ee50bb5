//! The AKS target, through the real binary in the sandbox.

mod build;
mod destroy;
mod lifecycle;
mod new_subscription;
mod operating;
mod options;
mod others;
mod passwords;
mod pools;
mod preflight;
mod recovery;
mod risks;

use serde_json::{Value, json};

use crate::support::keelup::Project;
use crate::support::sandbox::Item;

const FULL: &str = include_str!("../../answers/aks-full.yaml");
const FULL_CHANGED: &str = include_str!("../../answers/aks-full-changed.yaml");
const BROUGHT: &str = include_str!("../../answers/aks-brought.yaml");
const BARE: &str = "{name: atlas, target: {aks: {location: eastus, build_info: false}}, ingress: {controller: none}}";
const INNER_PASSWORD: (&str, &str) = ("INNER_PASSWORD", "Canary-inner-7391");

const GROUP: &str = "/resourceGroups/atlas-eastus-rg";
const NETWORK: &str = "2025-07-01";
const AKS: &str = "2026-05-01";
const POSTGRES: &str = "2025-08-01";
const RESOURCES: &str = "2025-04-01";

/// A cluster called `atlas` whose API server stays down, which saves seconds in each test.
fn cloud_only() -> Project {
    let project = Project::new(BARE);
    project.sandbox.set_settings(json!({ "api_servers_down": true }));
    project
}

impl Project {
    /// Sends requests as someone else in the subscription would, and gives the last reply. Each is
    /// a method, an id or a path within the subscription, an api-version and a body.
    pub fn arm(&self, requests: &[(&str, &str, &str, Value)]) -> Value {
        let script = format!("requests = r'''{}'''\n{}", json!(requests), include_str!("arm.py"));
        serde_json::from_str(&self.sandbox.python(&script)).unwrap()
    }

    pub fn read(&self, id: &str, version: &str) -> Value {
        self.arm(&[("GET", id, version, Value::Null)])
    }

    /// The ids of all that exists of one type, such as `virtualnetworks/subnets`.
    fn all(&self, kind: &str) -> Vec<String> {
        let items = self.sandbox.inventory().into_iter();
        items.filter(|it| it.kind.ends_with(&format!("/{kind}"))).map(|it| it.id).collect()
    }

    /// All that exists outside the resource group of the cluster's record.
    fn beside_record(&self) -> Vec<Item> {
        let items = self.sandbox.inventory().into_iter();
        items.filter(|it| !it.id.contains("/resourceGroups/keelup-record-")).collect()
    }

    /// The risks in the plan with these flags, each as `kind address`, in order.
    fn risks(&self, flags: &str) -> Vec<String> {
        let plan = self.plan(&format!("--prune {flags}"));
        let mut all = Vec::new();
        for change in plan["changes"].as_array().unwrap_or_else(|| panic!("{plan}")) {
            let text = |value: &Value| value.as_str().unwrap().to_owned();
            let describe =
                |it: &Value| format!("{} {}", text(&it["kind"]), text(&change["address"]));
            all.extend(change["risks"].as_array().into_iter().flatten().map(describe));
        }
        all.sort();
        all
    }

    /// The names of the files that hold generated secrets, in order.
    fn saved_secrets(&self) -> Vec<String> {
        let mut files = self.state_files();
        files.retain(|it| it.parent().unwrap().ends_with("secrets"));
        files.sort();
        files.iter().map(|it| it.file_name().unwrap().to_str().unwrap().to_owned()).collect()
    }

    /// The statuses of the writes with this action, such as `PUT Microsoft.Network/natGateways`.
    fn statuses(&self, action: &str) -> Vec<u16> {
        self.sandbox.writes().iter().filter(|it| it.action == action).map(|it| it.status).collect()
    }
}

/// A fault that refuses the first two calls with this action.
fn refusing(action: &str, status: u16, code: &str, message: &str) -> Value {
    let error = json!({ "status": status, "code": code, "message": message });
    json!({ "when": { "action": format!("arm:{action}"), "times": 2 }, "effect": { "error": error } })
}

fn static_address() -> Value {
    json!({ "location": "eastus", "sku": { "name": "Standard" }, "properties": { "publicIPAllocationMethod": "Static" } })
}

/// What was read, without the fields that a PUT does not take.
fn writable(mut found: Value) -> Value {
    const READ_ONLY: [&str; 11] = [
        "currentOrchestratorVersion",
        "eTag",
        "etag",
        "fileSystemId",
        "ipConfigurations",
        "mountTargets",
        "name",
        "provisioningState",
        "resourceGuid",
        "subnets",
        "type",
    ];
    for pointer in ["", "/properties"] {
        let fields = found.pointer_mut(pointer).unwrap().as_object_mut().unwrap();
        fields.retain(|key, _| key != "id" && !READ_ONLY.contains(&key.as_str()));
    }
    found
}
