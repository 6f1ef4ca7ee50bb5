//! The managed add-ons on offer. Their version numbers are made up, and rise with Kubernetes's.

use serde_json::{Value, json};

use super::{
    addon_schemas as schemas, json_schema,
    protocol::{Answer, invalid, page, require},
    versions::{self, KubernetesVersion},
};
use crate::aws::{Account, request::Request};

const PUBLISHER: &str = "eks";

pub struct Product {
    pub name: &'static str,
    kind: &'static str,
    owner: &'static str,
    pub namespace: &'static str,
    schema: fn() -> Value,
    /// Whether it is a Deployment, which is unhealthy until its pods are scheduled.
    pub needs_nodes: bool,
    /// Whether a cluster may have come with a self-managed copy.
    pub is_preinstalled: bool,
    /// The service account that needs IAM permissions, and the managed policy that grants them.
    pub identity: Option<(&'static str, &'static str)>,
}

const fn product(name: &'static str, kind: &'static str, schema: fn() -> Value) -> Product {
    Product {
        name,
        kind,
        owner: "aws",
        namespace: "kube-system",
        schema,
        needs_nodes: false,
        is_preinstalled: false,
        identity: None,
    }
}

static PRODUCTS: [Product; 10] = [
    Product {
        namespace: "amazon-cloudwatch",
        needs_nodes: true,
        identity: Some(("cloudwatch-agent", "CloudWatchAgentServerPolicy")),
        ..product("amazon-cloudwatch-observability", "observability", schemas::cloudwatch)
    },
    Product {
        needs_nodes: true,
        identity: Some(("ebs-csi-controller-sa", "service-role/AmazonEBSCSIDriverPolicy")),
        ..product("aws-ebs-csi-driver", "storage", schemas::ebs)
    },
    Product {
        needs_nodes: true,
        identity: Some(("efs-csi-controller-sa", "service-role/AmazonEFSCSIDriverPolicy")),
        ..product("aws-efs-csi-driver", "storage", schemas::efs)
    },
    Product {
        needs_nodes: true,
        is_preinstalled: true,
        ..product("coredns", "networking", schemas::coredns)
    },
    product("eks-node-monitoring-agent", "observability", schemas::node_monitoring),
    product("eks-pod-identity-agent", "security", schemas::pod_identity),
    Product { is_preinstalled: true, ..product("kube-proxy", "networking", schemas::kube_proxy) },
    Product {
        owner: "community",
        needs_nodes: true,
        ..product("metrics-server", "observability", schemas::metrics_server)
    },
    Product { needs_nodes: true, ..product("snapshot-controller", "storage", schemas::snapshots) },
    Product {
        is_preinstalled: true,
        identity: Some(("aws-node", "AmazonEKS_CNI_Policy")),
        ..product("vpc-cni", "networking", schemas::vpc_cni)
    },
];

pub fn find(name: &str) -> Answer<&'static Product> {
    let found = PRODUCTS.iter().find(|product| product.name == name);
    found.ok_or_else(|| invalid(format!("Addon {name} specified is not supported")))
}

pub fn default_version(kubernetes: KubernetesVersion) -> String {
    format!("v{kubernetes}.0-eksbuild.1")
}

/// The versions that came out with a Kubernetes version. The newest is not the default.
fn released_with(kubernetes: KubernetesVersion) -> [String; 2] {
    [format!("v{kubernetes}.1-eksbuild.2"), default_version(kubernetes)]
}

/// The Kubernetes versions whose add-ons some supported cluster can use, newest first.
fn generations(account: &Account) -> Vec<KubernetesVersion> {
    let with_earlier =
        |it: KubernetesVersion| [it, KubernetesVersion { minor: it.minor.saturating_sub(1) }];
    let mut all: Vec<_> = versions::supported(account).into_iter().flat_map(with_earlier).collect();
    all.dedup();
    all
}

/// An add-on also works on the next Kubernetes version, or no cluster could be upgraded.
fn works_on(cluster: KubernetesVersion, released: KubernetesVersion) -> bool {
    cluster == released || cluster.follows(released)
}

pub fn check_version(account: &Account, cluster: KubernetesVersion, version: &str) -> Answer<()> {
    let usable = generations(account).into_iter().filter(|it| works_on(cluster, *it));
    let is_usable = usable.flat_map(released_with).any(|it| it == version);
    require(is_usable, "Addon version specified is not supported")
}

pub fn describe_versions(account: &Account, request: &Request) -> Answer {
    let supported = versions::supported(account);
    let fits = |name, value: &str| request.query(name).is_none_or(|wanted| wanted == value);
    let mut offers = Vec::new();
    for released in generations(account) {
        for version in released_with(released) {
            let compatibilities: Vec<Value> = (supported.iter())
                .filter(|it| works_on(**it, released) && fits("kubernetesVersion", &it.to_string()))
                .map(|&cluster| {
                    let is_default = version == default_version(cluster);
                    json!({"clusterVersion": cluster, "platformVersions": ["*"], "defaultVersion": is_default})
                })
                .collect();
            if !compatibilities.is_empty() {
                offers.push((version, compatibilities));
            }
        }
    }
    let is_among = |name, value: &str| {
        let wanted = request.query_values(name);
        wanted.is_empty() || wanted.iter().any(|it| it == value)
    };
    let products = PRODUCTS.iter().filter(|it| {
        !offers.is_empty()
            && fits("addonName", it.name)
            && is_among("types", it.kind)
            && is_among("owners", it.owner)
            && is_among("publishers", PUBLISHER)
    });
    page(request, "addons", products.map(|product| product.document(&offers)))
}

impl Product {
    /// `values` is JSON or YAML.
    pub fn check_configuration(&self, values: &str) -> Answer<()> {
        const REFUSAL: &str = "ConfigurationValue provided in request is not supported";
        let parsed = serde_json::from_str(values).or_else(|_| serde_saphyr::from_str(values));
        let values: Value =
            parsed.map_err(|_| invalid(format!("{REFUSAL}: it is neither JSON nor YAML")))?;
        let faults = json_schema::faults(&(self.schema)(), &values).join(", ");
        require(
            faults.is_empty(),
            format!("{REFUSAL}: Json schema validation failed with error: [{faults}]"),
        )
    }

    fn document(&self, offers: &[(String, Vec<Value>)]) -> Value {
        let version = |(version, compatibilities): &(String, Vec<Value>)| {
            json!({
                "addonVersion": version,
                "architecture": ["amd64", "arm64"],
                "compatibilities": compatibilities,
                "requiresConfiguration": false,
                "requiresIamPermissions": self.identity.is_some(),
            })
        };
        json!({
            "addonName": self.name,
            "type": self.kind,
            "addonVersions": offers.iter().map(version).collect::<Vec<_>>(),
            "publisher": PUBLISHER,
            "owner": self.owner,
            "defaultNamespace": self.namespace,
        })
    }
}

pub fn describe_configuration(account: &Account, request: &Request) -> Answer {
    let product = find(&request.query("addonName").unwrap_or_default())?;
    let version = request.query("addonVersion").unwrap_or_default();
    let mut known = generations(account).into_iter().flat_map(released_with);
    require(known.any(|it| it == version), "Addon version specified is not supported")?;
    let identity = product.identity.map(|(service_account, policy)| {
        let policy = format!("arn:{}:iam::aws:policy/{policy}", account.partition());
        json!({"serviceAccount": service_account, "recommendedManagedPolicies": [policy]})
    });
    Ok(json!({
        "addonName": product.name,
        "addonVersion": version,
        "configurationSchema": (product.schema)().to_string(),
        "podIdentityConfiguration": identity.as_slice(),
    }))
}
