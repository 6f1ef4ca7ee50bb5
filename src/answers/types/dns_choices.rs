//! The enumerated values of external-dns's options.

use super::EKS;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum DnsProvider {
    /// Amazon Route 53.
    Aws,
    /// Azure DNS, or Azure Private DNS.
    Azure,
    /// Google Cloud DNS.
    Google,
    /// Cloudflare.
    Cloudflare,
    /// Alibaba Cloud.
    Alibabacloud,
    /// Civo.
    Civo,
    /// CoreDNS, through etcd.
    Coredns,
    /// DNSimple.
    Dnsimple,
    /// Exoscale.
    Exoscale,
    /// Gandi.
    Gandi,
    /// GoDaddy.
    Godaddy,
    /// Linode.
    Linode,
    /// NS1.
    Ns1,
    /// Oracle Cloud.
    Oci,
    /// OVHcloud.
    Ovh,
    /// PowerDNS.
    Pdns,
    /// Pi-hole.
    Pihole,
    /// Any server that accepts dynamic updates, such as BIND.
    Rfc2136,
    /// Scaleway.
    Scaleway,
    /// Your own webhook provider, which a patch can add as a second container.
    Webhook,
}

/// How the secret in `credentials` is passed to a provider.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CredentialDelivery {
    Variable(&'static str),
    FileNamedByVariable(&'static str),
    FileNamedByFlag(&'static str),
}

impl DnsProvider {
    pub fn credential_delivery(self) -> Option<CredentialDelivery> {
        Some(match self {
            Self::Aws => CredentialDelivery::FileNamedByVariable("AWS_SHARED_CREDENTIALS_FILE"),
            Self::Google => {
                CredentialDelivery::FileNamedByVariable("GOOGLE_APPLICATION_CREDENTIALS")
            }
            Self::Azure => CredentialDelivery::FileNamedByFlag("--azure-config-file"),
            Self::Alibabacloud => {
                CredentialDelivery::FileNamedByFlag("--alibaba-cloud-config-file")
            }
            Self::Oci => CredentialDelivery::FileNamedByFlag("--oci-config-file"),
            Self::Cloudflare => CredentialDelivery::Variable("CF_API_TOKEN"),
            _ => return None,
        })
    }

    /// The prefix of the provider's flags for batch size and batch interval.
    pub fn batch_flags(self) -> Option<&'static str> {
        match self {
            Self::Aws => Some("--aws-batch-change"),
            Self::Google => Some("--google-batch-change"),
            Self::Cloudflare => Some("--batch-change"),
            _ => None,
        }
    }

    pub fn cache_flag(self) -> Option<&'static str> {
        match self {
            Self::Aws => Some("--aws-zones-cache-duration"),
            Self::Azure => Some("--azure-zones-cache-duration"),
            Self::Exoscale => Some("--exoscale-zones-cache-duration"),
            Self::Oci => Some("--oci-zones-cache-duration"),
            _ => None,
        }
    }

    pub fn zone_type_flag(self) -> Option<&'static str> {
        match self {
            Self::Aws => Some("--aws-zone-type"),
            Self::Google => Some("--google-zone-visibility"),
            Self::Alibabacloud => Some("--alibaba-cloud-zone-type"),
            _ => None,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum ZoneType {
    /// Only zones that resolve on the internet.
    Public,
    /// Only zones that resolve inside a private network.
    Private,
}

impl ZoneType {
    pub fn of(is_private: bool) -> Self {
        if is_private { Self::Private } else { Self::Public }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum RecordPolicy {
    /// Create and update records, but never delete one.
    UpsertOnly,
    /// Also delete a record when its source is deleted.
    Sync,
    /// Create records and never touch them again.
    CreateOnly,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum WorkloadIdentity {
    /// EKS Pod Identity, which needs nothing outside the cluster.
    #[default]
    #[schemars(extend("x-target" = EKS))]
    PodIdentity,
    /// IAM roles for service accounts, through an IAM OIDC provider.
    Irsa,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum RecordSource {
    /// Services with a host name annotation.
    Service,
    /// The hosts of Ingresses.
    Ingress,
    /// The hosts of Routes, including those that OpenShift creates for Ingresses.
    OpenshiftRoute,
    /// Istio Gateways. Istio must be installed first.
    IstioGateway,
    /// Istio VirtualServices. Istio must be installed first.
    IstioVirtualservice,
    /// HTTPRoutes of the Gateway API.
    GatewayHttproute,
    /// GRPCRoutes of the Gateway API.
    GatewayGrpcroute,
    /// TLSRoutes of the Gateway API.
    GatewayTlsroute,
    /// TCPRoutes of the Gateway API, at version v1alpha2.
    GatewayTcproute,
    /// UDPRoutes of the Gateway API, at version v1alpha2.
    GatewayUdproute,
    /// Traefik's IngressRoutes that have a target annotation.
    TraefikProxy,
    /// DNSEndpoint objects.
    Crd,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum ServiceType {
    /// Records point at the load balancer.
    LoadBalancer,
    /// Records point at the nodes.
    NodePort,
    /// Records point at the pods of a headless Service.
    ClusterIP,
    /// Records point at the external name.
    ExternalName,
}
