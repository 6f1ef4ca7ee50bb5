//! Log Analytics, and what sends a cluster's logs there.

use serde_json::json;

use super::{Kind, Link, Place, Style, kind};
use crate::azure::{
    document::{Document, is_among},
    draft::Draft,
    error::{Answer, require, rule},
    id::Id,
    store::Store,
};

pub static KINDS: [&Kind; 5] =
    [&WORKSPACE, &SOLUTION, &COLLECTION_RULE, &ASSOCIATION, &DIAGNOSTICS];

const CLUSTER_LOGS: &str = "kube-apiserver kube-audit kube-audit-admin kube-controller-manager \
    kube-scheduler cluster-autoscaler cloud-controller-manager guard csi-azuredisk-controller \
    csi-azurefile-controller csi-snapshot-controller";

pub const fn sends_to_workspace(path: &'static str) -> Link {
    let action = "Microsoft.OperationalInsights/workspaces/sharedKeys/action";
    Link { path, to: "Microsoft.OperationalInsights/workspaces", action, is_regional: false }
}

static WORKSPACE: Kind = Kind {
    versions: "2025-07-01",
    names: "[a-zA-Z0-9][a-zA-Z0-9-]{2,61}[a-zA-Z0-9]",
    writing: Style::Polled,
    deleting: Style::Located,
    seconds: 30,
    is_patchable: true,
    check: |draft| {
        rule(!draft.document.has("sku"), "The sku of a workspace belongs in its properties.")?;
        draft.assign_guid("properties.customerId");
        draft.default_properties(json!({
            "sku": {"name": "PerGB2018"},
            "retentionInDays": 30,
            "workspaceCapping": {"dailyQuotaGb": -1.0},
            "publicNetworkAccessForIngestion": "Enabled",
            "publicNetworkAccessForQuery": "Enabled",
        }));
        draft.between("properties.retentionInDays", 30..=730).map(drop)
    },
    ..kind!("Microsoft.OperationalInsights/workspaces")
};

static SOLUTION: Kind = Kind {
    versions: "2015-11-01-preview",
    names: r"\w+\([a-zA-Z0-9-]+\)",
    links: &[sends_to_workspace("properties.workspaceResourceId")],
    check: |draft| rule(draft.document.has("plan.product"), "A solution needs a plan."),
    ..kind!("Microsoft.OperationsManagement/solutions")
};

static COLLECTION_RULE: Kind = Kind {
    versions: "2024-03-11",
    names: r"[a-zA-Z0-9]([\w.-]{0,62}[a-zA-Z0-9])?",
    etag: Some("etag"),
    check: check_collection_rule,
    ..kind!("Microsoft.Insights/dataCollectionRules")
};

static ASSOCIATION: Kind = Kind {
    versions: "2024-03-11",
    place: Place::Parent,
    has_state: false,
    links: &[Link {
        path: "properties.dataCollectionRuleId",
        to: "Microsoft.Insights/dataCollectionRules",
        action: "Microsoft.Insights/dataCollectionRules/read",
        is_regional: false,
    }],
    ..kind!("Microsoft.Insights/dataCollectionRuleAssociations")
};

static DIAGNOSTICS: Kind = Kind {
    versions: "2021-05-01-preview",
    place: Place::Parent,
    has_state: false,
    lowers_group: true,
    links: &[sends_to_workspace("properties.workspaceId")],
    check: check_diagnostics,
    ..kind!("Microsoft.Insights/diagnosticSettings")
};

/// The solution that AKS adds to a cluster's workspace. It outlives both.
pub fn add_solution(store: &mut Store, workspace: &Id) {
    let name = format!("ContainerInsights({})", workspace.name());
    let id = Id::new(&format!("{}/providers/{}/{name}", workspace.parent(), SOLUTION.name));
    let document = json!({
        "location": store.document(workspace).at("location"),
        "plan": {"name": name, "product": "OMSGallery/ContainerInsights"},
        "properties": {"workspaceResourceId": workspace.to_string()},
    });
    store.save(&id, &SOLUTION, document);
}

fn check_collection_rule(draft: &mut Draft) -> Answer<()> {
    let destinations = draft.document.items("properties.destinations.logAnalytics");
    for destination in destinations {
        let workspace = draft.store.get(&Id::new(destination.text("workspaceResourceId")));
        let exists = workspace.is_some_and(|it| it.kind == &WORKSPACE);
        require(exists, "InvalidPayload", "A destination's workspace does not exist.")?;
    }
    let flows = draft.document.items("properties.dataFlows");
    let mut named = flows.iter().flat_map(|flow| flow.texts("destinations"));
    let all_exist = named.all(|name| destinations.iter().any(|it| it.text("name") == name));
    require(all_exist && !flows.is_empty(), "InvalidPayload", "Data flows need destinations.")?;
    draft.assign_guid("properties.immutableId");
    Ok(())
}

/// A reply lists every category, also those that were not asked for.
fn check_diagnostics(draft: &mut Draft) -> Answer<()> {
    require(
        draft.document.has("properties.workspaceId"),
        "BadRequest",
        "No destination is given.",
    )?;
    for (path, categories) in
        [("properties.logs", CLUSTER_LOGS), ("properties.metrics", "AllMetrics")]
    {
        let mut entries = draft.document.items(path).to_vec();
        for entry in entries.iter().filter(|it| !it.has("categoryGroup")) {
            let message = format!("Category '{}' is not supported.", entry.text("category"));
            require(is_among(categories, entry.text("category")), "BadRequest", message)?;
        }
        for category in categories.split_whitespace() {
            if entries.iter().all(|it| it.text("category") != category) {
                entries.push(json!({"category": category, "enabled": false}));
            }
        }
        for entry in &mut entries {
            entry.fill(json!({"retentionPolicy": {"enabled": false, "days": 0}}));
        }
        draft.document.set(path, entries);
    }
    Ok(())
}
