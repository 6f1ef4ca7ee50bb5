//! The rules of the node subnet's network security group.

use serde_json::{Value, json};

use crate::answers::{Aks, Answers, INGRESS_PRIORITY, NetworkPlugin, PODS_PRIORITY};

/// The name and the properties of each rule.
pub fn security_rules<'a>(answers: &Answers, aks: &'a Aks) -> Vec<(&'a str, Value)> {
    let mut rules = Vec::new();
    if answers.has_public_ingress() {
        let (tcp, udp) = (&answers.ingress.tcp, &answers.ingress.udp);
        let forwarded = tcp.values().chain(udp.values()).map(|forward| forward.port);
        let ports: std::collections::BTreeSet<u16> =
            [80, 443].into_iter().chain(forwarded).collect();
        let ingress = json!({
            "priority": INGRESS_PRIORITY,
            "direction": "Inbound",
            "protocol": if udp.is_empty() { "Tcp" } else { "*" },
            // AKS narrows this to the source ranges in its own security group for the nodes.
            "sourceAddressPrefix": "Internet",
            "destinationAddressPrefix": "*",
            "destinationPortRanges": ports.iter().map(u16::to_string).collect::<Value>(),
        });
        rules.push(("ingress", ingress));
    }
    // Pod traffic is not encapsulated, so the group sees pod addresses from outside the network.
    let nodes = aks.subnets().iter().find(|it| it.key == "nodes").and_then(|it| it.range);
    if let Some(nodes) = nodes.filter(|_| aks.network.plugin != NetworkPlugin::Azure) {
        let ranges = [nodes, aks.network.pod_cidr];
        for (name, direction) in [("pods-in", "Inbound"), ("pods-out", "Outbound")] {
            let pods = json!({
                "priority": PODS_PRIORITY,
                "direction": direction,
                "protocol": "*",
                "sourceAddressPrefixes": ranges,
                "destinationAddressPrefixes": ranges,
                "destinationPortRange": "*",
            });
            rules.push((name, pods));
        }
    }
    for (name, rule) in &aks.network.inbound_rules {
        let given = json!({
            "priority": rule.priority,
            "direction": "Inbound",
            "protocol": if rule.udp { "Udp" } else { "Tcp" },
            "sourceAddressPrefixes": rule.sources,
            "destinationAddressPrefix": "*",
            "destinationPortRanges": rule.ports,
        });
        rules.push((name.as_str(), given));
    }
    for (_, rule) in &mut rules {
        (rule["access"], rule["sourcePortRange"]) = ("Allow".into(), "*".into());
    }
    rules
}
