//! The AKS module's network and API endpoint.

use serde_json::Value;

use crate::answers::KeyPath;
use crate::import::Topic;
use crate::import::definition::Entry;
use crate::import::draft::Draft;

/// Runs after the servers and the volume are converted, since they decide which subnets are needed.
pub fn convert(vars: &Entry<'_>, aks: &KeyPath, draft: &mut Draft) {
    let to = aks.child("network");
    draft.copy_all(
        vars,
        &to,
        &[
            ("vnet_resource_group_name", "resource_group"),
            ("vnet_name", "vnet"),
            ("vnet_address_space", "cidr"),
            ("nsg_name", "security_group"),
            ("aks_network_policy", "policy"),
            ("aks_pod_cidr", "pod_cidr"),
            ("aks_service_cidr", "service_cidr"),
            ("aks_dns_service_ip", "dns_service_ip"),
            ("egress_public_ip_name", "egress.public_ip"),
        ],
    );
    plugin(vars, &to.child("plugin"), draft);
    data_plane(vars, &to.child("policy"), draft);
    let (egress, address) = (vars.get("cluster_egress_type"), vars.get("egress_public_ip_name"));
    let ways = [("loadBalancer", "load-balancer"), ("userDefinedRouting", "user-routes")];
    let usual = address.is_given().then_some("user-routes");
    let way = egress.translate(&ways);
    draft.put_some(&egress, &to.join("egress.via"), way.or(usual));
    if way.is_none() {
        let text =
            "is not a way that the module has, so keelup chooses how nodes reach the internet";
        draft.hold_if_wanted(&egress, &to.join("egress.via"), text);
    }
    subnets(vars, aks, draft);
    endpoint(vars, &aks.child("endpoint"), draft);
}

/// The ranges that may reach one service, which are the general ones unless it has its own.
pub fn allowed<'a>(vars: &Entry<'a>, service: &str) -> Entry<'a> {
    vars.get(&format!("{service}_public_access_cidrs")).or(&vars.get("default_public_access_cidrs"))
}

fn plugin(vars: &Entry<'_>, to: &KeyPath, draft: &mut Draft) {
    let (plugin, mode) = (vars.get("aks_network_plugin"), vars.get("aks_network_plugin_mode"));
    if plugin.is_given() && !plugin.is("azure") {
        draft.copy(&plugin, to);
    } else {
        draft.put(&mode, to, if mode.is("overlay") { "overlay" } else { "azure" });
    }
}

/// Cilium enforces NetworkPolicy objects whenever it is the data plane.
fn data_plane(vars: &Entry<'_>, to: &KeyPath, draft: &mut Draft) {
    let plane = vars.get("aks_network_dataplane");
    if plane.is("cilium") {
        draft.put(&plane, to, "cilium");
    } else if !vars.get("aks_network_policy").is("cilium") {
        plane.is("azure");
    }
}

fn subnets(vars: &Entry<'_>, aks: &KeyPath, draft: &mut Draft) {
    let servers = draft.document.get(&aks.child("postgres")).and_then(Value::as_object);
    let has_private_server = servers.is_some_and(|it| it.values().any(|it| it["private"] == true));
    let has_volume = draft.document.get(&aks.child("netapp")).is_some();
    let (existing, new) = (vars.get("subnet_names"), vars.get("subnets"));
    for (theirs, ours, is_needed) in [
        ("aks", "nodes", true),
        ("misc", "misc", true),
        ("postgresql", "postgres", has_private_server),
        ("netapp", "netapp", has_volume),
    ] {
        let to = aks.join("network.subnets").child(ours);
        let from = if existing.is_given() { &existing } else { &new }.get(theirs);
        if !is_needed {
            from.leave("is not needed, since nothing would be in this subnet");
        } else if existing.is_given() {
            draft.copy(&from, &to.child("existing"));
        } else {
            for range in from.get("prefixes").items() {
                draft.copy(&range, &to.child("cidr"));
            }
            draft.copy(&from.get("service_endpoints"), &to.child("service_endpoints"));
            from.get("service_delegations")
                .leave("is not needed: keelup sets each subnet's delegation from its purpose");
        }
    }
    if existing.is_given() {
        new.leave("has no effect with `subnet_names`");
    }
}

fn endpoint(vars: &Entry<'_>, to: &KeyPath, draft: &mut Draft) {
    let (mode, zone) = (vars.get("cluster_api_mode"), vars.get("aks_cluster_private_dns_zone_id"));
    if mode.is("private") {
        draft.put(&mode, &to.child("private"), true);
        draft.copy(&zone, &to.child("private_dns_zone"));
        let lists = ["cluster_endpoint_public_access_cidrs", "default_public_access_cidrs"];
        return vars.leave_rest(&lists, "has no effect with a private API");
    }
    if mode.is_given() && !mode.is("public") {
        mode.accept();
        draft.ask(&mode, &to.child("private"), "true or false");
    }
    zone.leave("has no effect with a public API");
    let ranges = allowed(vars, "cluster_endpoint");
    draft.copy(&ranges, &to.child("allowed_cidrs"));
    if !ranges.is_given() {
        draft.note(Topic::Check, &ranges, "is empty, so any address may reach the API");
    }
}
