//! The types of object that keelup knows by name.

use super::Type;

pub(super) const fn of(group: &'static str, kind: &'static str) -> Type<'static> {
    Type { group, version: "v1", kind }
}

pub(super) const RBAC: &str = "rbac.authorization.k8s.io";
const ADMISSION: &str = "admissionregistration.k8s.io";
const GATEWAY_API: &str = "gateway.networking.k8s.io";

pub const ADMISSION_POLICY: Type = of(ADMISSION, "ValidatingAdmissionPolicy");
pub const ADMISSION_POLICY_BINDING: Type = of(ADMISSION, "ValidatingAdmissionPolicyBinding");
pub const CERTIFICATE: Type = of("cert-manager.io", "Certificate");
pub const CHALLENGE: Type = of("acme.cert-manager.io", "Challenge");
pub const CLUSTER_ISSUER: Type = of("cert-manager.io", "ClusterIssuer");
pub const CLUSTER_ROLE: Type = of(RBAC, "ClusterRole");
pub const CONFIG_MAP: Type = of("", "ConfigMap");
pub const CRON_JOB: Type = of("batch", "CronJob");
pub const CSI_DRIVER: Type = of("storage.k8s.io", "CSIDriver");
pub const DAEMON_SET: Type = of("apps", "DaemonSet");
pub const DEFINITION: Type = of("apiextensions.k8s.io", "CustomResourceDefinition");
pub const DEPLOYMENT: Type = of("apps", "Deployment");
pub const EVENT: Type = of("", "Event");
pub const GATEWAY: Type = of(GATEWAY_API, "Gateway");
pub const GIT_REPOSITORY: Type = of("source.toolkit.fluxcd.io", "GitRepository");
pub const GRPC_ROUTE: Type = of(GATEWAY_API, "GRPCRoute");
pub const HTTP_ROUTE: Type = of(GATEWAY_API, "HTTPRoute");
pub const INGRESS: Type = of("networking.k8s.io", "Ingress");
pub const INGRESS_CLASS: Type = of("networking.k8s.io", "IngressClass");
pub const ISSUER: Type = of("cert-manager.io", "Issuer");
pub const KUSTOMIZATION: Type = of("kustomize.toolkit.fluxcd.io", "Kustomization");
pub const LEASE: Type = of("coordination.k8s.io", "Lease");
pub const NETWORK_POLICY: Type = of("networking.k8s.io", "NetworkPolicy");
pub const NODE: Type = of("", "Node");
pub const POD: Type = of("", "Pod");
pub const RESOURCE_QUOTA: Type = of("", "ResourceQuota");
pub const ROLE: Type = of(RBAC, "Role");
/// Only OpenShift serves it.
pub const ROUTER: Type = of("operator.openshift.io", "IngressController");
pub const SECRET: Type = of("", "Secret");
pub const SERVICE: Type = of("", "Service");
pub const SERVICE_ACCOUNT: Type = of("", "ServiceAccount");
pub const STORAGE_CLASS: Type = of("storage.k8s.io", "StorageClass");
pub const VOLUME_CLAIM: Type = of("", "PersistentVolumeClaim");

/// An object of any of these shows that someone uses Gateway API.
pub const GATEWAY_TYPES: [Type; 7] = [
    GATEWAY,
    GRPC_ROUTE,
    HTTP_ROUTE,
    of(GATEWAY_API, "GatewayClass"),
    of(GATEWAY_API, "TCPRoute"),
    of(GATEWAY_API, "TLSRoute"),
    of(GATEWAY_API, "UDPRoute"),
];

/// An object of any of these shows that someone uses Flux.
pub const FLUX_TYPES: [Type; 3] = [
    GIT_REPOSITORY,
    KUSTOMIZATION,
    Type { group: "helm.toolkit.fluxcd.io", version: "v2", kind: "HelmRelease" },
];

/// The groups of Kubernetes's own types, besides those with no dot in their name.
pub(super) const BUILT_IN_GROUPS: [&str; 14] = [
    ADMISSION,
    "apiextensions.k8s.io",
    "apiregistration.k8s.io",
    "certificates.k8s.io",
    "coordination.k8s.io",
    "discovery.k8s.io",
    "events.k8s.io",
    "flowcontrol.apiserver.k8s.io",
    "networking.k8s.io",
    "node.k8s.io",
    RBAC,
    "resource.k8s.io",
    "scheduling.k8s.io",
    "storage.k8s.io",
];

/// The built-in kinds that have no namespace, besides those that end in `Class` or start with
/// `Cluster`, `Mutating` or `Validating`.
pub(super) const CLUSTER_WIDE_KINDS: [&str; 14] = [
    "APIService",
    "CSIDriver",
    "CSINode",
    "CertificateSigningRequest",
    "CustomResourceDefinition",
    "FlowSchema",
    "IPAddress",
    "Namespace",
    "Node",
    "PersistentVolume",
    "PriorityLevelConfiguration",
    "ResourceSlice",
    "ServiceCIDR",
    "VolumeAttachment",
];
