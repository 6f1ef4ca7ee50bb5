//! The cluster fields that the emulator accepts.

use crate::ocm::{
    parts::{identity::HTPASSWD, node_pools},
    shape::{
        CERTIFICATES, COUNT, ID, LISTENING, ROLE_ARN,
        Shape::{self, Between, Flag, Kind, List, Map, Matching, Object, OneOf, Text},
        TEXTS,
    },
    versions::GROUPS,
};

pub const SEARCHABLE: &str = "id name display_name external_id state domain_prefix product.id \
    cloud_provider.id region.id version.id hypershift.enabled properties dns.base_domain \
    aws.sts organization.id creation_timestamp";

pub const CHANGEABLE: &[&str] = &[
    "proxy",
    "additional_trust_bundle",
    "registry_config",
    "properties",
    "channel",
    "version.channel_group",
    "api.listening",
    "aws.billing_account_id",
    "aws.additional_allowed_principals",
    "aws.audit_log",
];

const ACCOUNT_ID: Shape = Matching(r"\d{12}");
const KEY_ARN: Shape =
    Matching(r"arn:aws[a-z-]*:kms:[a-z0-9-]+:\d{12}:key/([0-9a-f-]{36}|mrk-[0-9a-f]{32})");
const REGISTRIES: Shape = List(&Matching(r"(\*\.)?[A-Za-z0-9][\w.:/@-]*"));

pub const PROTECTION: Shape = Object(&[("enabled*", Flag)]);

#[rustfmt::skip]
pub const CLUSTER: Shape = Kind("Cluster", &[
    ("name*", Matching("[a-z]([-a-z0-9]{0,52}[a-z0-9])?")),
    ("domain_prefix", Matching("[a-z]([-a-z0-9]{0,13}[a-z0-9])?")),
    ("product*", Kind("Product", &[("id*", OneOf(&["rosa"]))])),
    ("cloud_provider", Kind("CloudProvider", &[("id*", OneOf(&["aws"]))])),
    ("region*", Kind("CloudRegion", ID)),
    ("flavour", Kind("Flavour", &[("id*", OneOf(&["osd-4"]))])),
    ("hypershift*", Object(&[("enabled*", Flag)])),
    ("ccs*", Kind("CCS", &[("enabled*", Flag), ("disable_scp_checks", Flag)])),
    ("multi_az*", Flag),
    ("billing_model", OneOf(&["marketplace-aws"])),
    ("version", Kind("Version", &[("id*", Text), ("channel_group", OneOf(GROUPS))])),
    ("channel", Matching(r"(stable|fast|candidate|eus)-\d+\.\d+")),
    ("api", Object(&[("listening", LISTENING)])),
    ("dns", Object(&[("base_domain", Text)])),
    ("properties*", Map(&Text)),
    ("fips", Flag),
    ("etcd_encryption", Flag),
    ("disable_user_workload_monitoring", Flag),
    ("delete_protection", PROTECTION),
    ("network", Object(&[
        ("type", OneOf(&["OVNKubernetes", "Other"])),
        ("machine_cidr", Text),
        ("service_cidr", Text),
        ("pod_cidr", Text),
        ("host_prefix", Between(23, 26)),
    ])),
    ("nodes*", Object(&[
        ("compute", COUNT),
        ("autoscale_compute", Kind("MachinePoolAutoscaling", &[("min_replicas*", COUNT), ("max_replicas*", COUNT)])),
        ("compute_machine_type", Kind("MachineType", ID)),
        ("compute_root_volume", Object(&[("aws*", node_pools::VOLUME)])),
        ("compute_labels", Map(&Text)),
        ("availability_zones*", TEXTS),
    ])),
    ("aws*", AWS),
    // An empty string clears one of these.
    ("proxy", Object(&[
        ("http_proxy", Matching(r"|http://[^\s/]+/?")),
        ("https_proxy", Matching(r"|https?://[^\s/]+/?")),
        ("no_proxy", Matching(r"|[\w.:/-]+(,[\w.:/-]+)*")),
    ])),
    ("additional_trust_bundle", CERTIFICATES),
    ("registry_config", Object(&[
        ("registry_sources", Object(&[
            ("allowed_registries", REGISTRIES),
            ("blocked_registries", REGISTRIES),
            ("insecure_registries", REGISTRIES),
        ])),
        ("allowed_registries_for_import", List(&Object(&[("domain_name*", Text), ("insecure", Flag)]))),
        ("additional_trusted_ca", Map(&CERTIFICATES)),
        ("platform_allowlist", Kind("RegistryAllowlist", ID)),
    ])),
    ("external_auth_config", Kind("ExternalAuthConfig", &[("enabled", Flag)])),
    ("htpasswd", HTPASSWD),
    ("ingresses", Object(&[
        ("kind", Text),
        ("items*", List(&Kind("Ingress", &[("default*", Flag), ("listening", LISTENING)]))),
    ])),
]);

#[rustfmt::skip]
const AWS: Shape = Object(&[
    ("account_id*", ACCOUNT_ID),
    ("billing_account_id", ACCOUNT_ID),
    ("subnet_ids*", TEXTS),
    ("private_link", Flag),
    ("tags", Map(&Text)),
    ("ec2_metadata_http_tokens", node_pools::METADATA_TOKENS),
    ("kms_key_arn", KEY_ARN),
    ("etcd_encryption", Object(&[("kms_key_arn", KEY_ARN)])),
    ("additional_compute_security_group_ids", TEXTS),
    ("additional_allowed_principals", List(&Matching(r"arn:aws[a-z-]*:iam::\d{12}:\S+"))),
    ("audit_log", Object(&[("role_arn", Matching(r"|arn:aws[a-z-]*:iam::\d{12}:role/\S+"))])),
    ("sts*", Object(&[
        ("role_arn*", ROLE_ARN),
        ("support_role_arn*", ROLE_ARN),
        ("instance_iam_roles*", Object(&[("worker_role_arn*", ROLE_ARN)])),
        ("oidc_config*", Object(ID)),
        ("operator_role_prefix", Matching(r"[\w+=,.@-]{1,32}")),
        ("operator_iam_roles", List(&Object(&[("name*", Text), ("namespace*", Text), ("role_arn*", ROLE_ARN)]))),
        ("external_id", Matching(r"[\w+=,.@:/-]{2,1224}")),
        ("permission_boundary", Text),
        ("enabled", Flag),
        ("auto_mode", Flag),
        ("managed_policies", Flag),
    ])),
]);
