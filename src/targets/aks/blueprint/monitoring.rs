//! Azure Monitor: the workspace, and what sends the cluster's logs to it.

use serde_json::{Value, json};

use super::Builder;
use super::cluster::ControlPlane;
use crate::engine::Handle;
use crate::providers::azure::Arm;
use crate::providers::azure::types::{
    CollectionLink, CollectionRule, Diagnostics, INSIGHTS_LINK_ADDRESS, INSIGHTS_LINK_NAME,
    Workspace,
};
use crate::targets::aks::names::within;

const STREAM: &str = "Microsoft-ContainerInsights-Group-Default";

impl Builder<'_> {
    pub(super) fn workspace(&mut self) -> Option<Handle<Arm<Workspace>>> {
        let settings = Some(&self.aks.monitoring).filter(|it| it.enabled)?;
        let properties =
            json!({ "sku": { "name": "PerGB2018" }, "retentionInDays": settings.retention_days });
        let id = self.names.own::<Workspace>("logs");
        Some(self.add("monitoring.workspace", id, json!({ "properties": properties })).handle())
    }

    pub(super) fn collection(
        &mut self,
        workspace: Option<&Handle<Arm<Workspace>>>,
        control_plane: &ControlPlane,
    ) {
        let (Some(workspace), ControlPlane { id, cluster, .. }) = (workspace, control_plane) else {
            return;
        };
        let body = json!({ "kind": "Linux", "properties": {
            "dataSources": { "extensions": [{
                "name": INSIGHTS_LINK_NAME,
                "extensionName": "ContainerInsights",
                "streams": [STREAM],
                // The default table for container logs is retired.
                "extensionSettings": { "dataCollectionSettings": {
                    "interval": "1m",
                    "namespaceFilteringMode": "Off",
                    "enableContainerLogV2": true,
                }},
            }]},
            "destinations": { "logAnalytics": [{ "name": "workspace", "workspaceResourceId": workspace.id() }] },
            "dataFlows": [{ "streams": [STREAM], "destinations": ["workspace"] }],
        }});
        let rule = self
            .add::<CollectionRule>(
                "monitoring.rule",
                self.names.own::<CollectionRule>("insights"),
                body,
            )
            .handle();
        let link = within::<CollectionLink>(id, INSIGHTS_LINK_NAME);
        self.add_plain::<CollectionLink>(
            INSIGHTS_LINK_ADDRESS,
            link,
            json!({ "dataCollectionRuleId": rule.id() }),
        )
        .inside(cluster);

        let settings = &self.aks.monitoring;
        if settings.logs.is_empty() && !settings.metrics {
            return;
        }
        let enabled = |category: &str| json!({ "category": category, "enabled": true });
        let properties = json!({
            "workspaceId": workspace.id(),
            "logs": settings.logs.iter().map(|it| enabled(it)).collect::<Value>(),
            "metrics": Vec::from_iter(settings.metrics.then(|| enabled("AllMetrics"))),
        });
        let setting = within::<Diagnostics>(id, &self.names.cluster_id.owned_name("control-plane"));
        self.add_plain::<Diagnostics>("monitoring.control-plane", setting, properties)
            .inside(cluster);
    }
}
