//! The cluster's collections that need little custom code.

use async_trait::async_trait;
use serde_json::Value;

use super::document::{Document, clear_unset};
use super::part::{Collection, Edit};
use super::risks::{parts, sign_in};
use super::rosa_client::OwnCluster;
use super::{OCM, text};
use crate::engine::{Fault, KindInfo, Outputs, Repeat, Risk};

pub struct KubeletConfigs;

impl Collection for KubeletConfigs {
    const INFO: KindInfo = KindInfo {
        fixed: &["name"],
        fields: parts::KUBELET_CONFIG,
        ..KindInfo::quick("kubelet configuration", OCM)
    };
    const PATH: &str = "kubelet_configs";
    const KIND: &str = "KubeletConfig";
    const IS_NAMED_BY_OTHERS: bool = true;

    fn key(item: &Value) -> Option<String> {
        text(item, "/name").map(str::to_owned)
    }
}

pub struct ImageMirrors;

impl Collection for ImageMirrors {
    const INFO: KindInfo = KindInfo {
        fixed: &["source"],
        fields: parts::IMAGE_MIRROR,
        ..KindInfo::quick("image mirror", OCM)
    };
    const PATH: &str = "image_mirrors";
    const KIND: &str = "ImageMirror";
    const ALWAYS_SENT: &[&str] = &["type"];

    fn key(item: &Value) -> Option<String> {
        text(item, "/source").map(str::to_owned)
    }

    fn risk_of_adding() -> Option<Risk> {
        Some(Risk::rolls(parts::FOR_MIRRORS))
    }

    fn risk_of_deleting(_item: &Document) -> Option<Risk> {
        Some(Risk::rolls(parts::FOR_MIRRORS))
    }
}

pub struct LogForwarders;

impl Collection for LogForwarders {
    const INFO: KindInfo = KindInfo {
        repeat: Repeat::Duplicates,
        fixed: &["s3.bucket_name", "cloudwatch.log_group_name"],
        fields: parts::LOG_FORWARDER,
        ..KindInfo::quick("log forwarder", OCM)
    };
    const PATH: &str = "control_plane/log_forwarders";
    const KIND: &str = "LogForwarder";
    const ALWAYS_SENT: &[&str] = &["s3", "cloudwatch", "applications", "groups"];

    fn key(item: &Value) -> Option<String> {
        let bucket = text(item, "/s3/bucket_name").map(|name| format!("s3:{name}"));
        bucket.or(text(item, "/cloudwatch/log_group_name").map(|name| format!("cloudwatch:{name}")))
    }

    fn risk_of_deleting(_item: &Document) -> Option<Risk> {
        Some(Risk::exposes("the control plane's logs are no longer forwarded there"))
    }
}

/// Only the one that comes with the cluster.
pub struct Ingresses;

impl Collection for Ingresses {
    const INFO: KindInfo =
        KindInfo { fields: parts::INGRESS, ..KindInfo::quick("built-in router", OCM) };
    const PATH: &str = "ingresses";
    const KIND: &str = "Ingress";

    fn key(item: &Value) -> Option<String> {
        (item["default"] == true).then(|| "default".to_owned())
    }

    fn is_adoptable(_key: &str) -> bool {
        true
    }
}

pub struct ClusterAdmins;

impl Collection for ClusterAdmins {
    const INFO: KindInfo =
        KindInfo { fixed: &["id"], fields: parts::MEMBER, ..KindInfo::quick("cluster admin", OCM) };
    const PATH: &str = "groups/cluster-admins/users";
    const KIND: &str = "User";

    fn is_served(cluster: &OwnCluster) -> bool {
        !cluster.has_external_auth()
    }

    fn is_adoptable(_key: &str) -> bool {
        true
    }
}

pub struct DedicatedAdmins;

impl Collection for DedicatedAdmins {
    const INFO: KindInfo = KindInfo {
        fixed: &["id"],
        fields: parts::MEMBER,
        ..KindInfo::quick("dedicated admin", OCM)
    };
    const PATH: &str = "groups/dedicated-admins/users";
    const KIND: &str = "User";

    fn is_served(cluster: &OwnCluster) -> bool {
        !cluster.has_external_auth()
    }

    fn is_adoptable(_key: &str) -> bool {
        true
    }
}

/// A cluster has one at most.
pub struct ExternalAuths;

#[async_trait]
impl Collection for ExternalAuths {
    const INFO: KindInfo = KindInfo {
        fixed: &["id"],
        fields: sign_in::TOKEN_ISSUER,
        ..KindInfo::quick("external authentication provider", OCM)
    };
    const PATH: &str = "external_auth_config/external_auths";
    const KIND: &str = "ExternalAuth";

    fn is_served(cluster: &OwnCluster) -> bool {
        cluster.has_external_auth()
    }

    fn outputs(item: &Value) -> Outputs {
        let authority = text(item, "/issuer/ca");
        Outputs::from_iter(
            authority.map(|_| (sign_in::HAS_AUTHORITY.to_owned(), "true".to_owned())),
        )
    }

    fn risk_of_deleting(_item: &Document) -> Option<Risk> {
        Some(Risk::interrupts("the provider's tokens are refused, so people can no longer sign in"))
    }

    /// Patches in place, so that users can still sign in if OCM rejects the change.
    async fn change(edit: Edit<'_>) -> Result<(), Fault> {
        let mut body = edit.wanted.whole();
        clear_unset(&mut body["issuer"], &["ca"]);
        clear_unset(&mut body["claim"]["mappings"]["username"], &["prefix_policy"]);
        edit.patch::<Self>(body.as_object().cloned().unwrap_or_default()).await
    }
}
