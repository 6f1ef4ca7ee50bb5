//! The caller's permissions on the organisation's clusters.

use serde::{Deserialize, Serialize};

use super::{
    error::{Answer, OcmError, not_found},
    request::Request,
    shape::Shape::{self, Object, OneOf, Text},
};
use crate::settings::Settings;

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ClusterRight {
    Get,
    Update,
    Delete,
}

const REVIEW: Shape = Object(&[
    ("action*", OneOf(&["get", "update", "delete"])),
    ("resource_type*", OneOf(&["Cluster"])),
    ("cluster_id*", Text),
]);

pub fn review(settings: &Settings, request: &Request) -> Answer {
    REVIEW.check(&request.body)?;
    let mut review = request.body.clone();
    let right = ClusterRight::deserialize(&review["action"]);
    review["allowed"] = right.is_ok_and(|right| settings.cluster_rights.contains(&right)).into();
    Ok((200, review))
}

/// For a request about one cluster. One that the caller may not see is not found.
pub fn check(settings: &Settings, request: &Request) -> Answer<()> {
    let needed = match (request.method.as_str(), request.clusters_route()) {
        ("GET", _) => ClusterRight::Get,
        ("DELETE", "clusters/{id}") => ClusterRight::Delete,
        _ => ClusterRight::Update,
    };
    if !settings.cluster_rights.contains(&ClusterRight::Get) {
        return Err(not_found("Cluster", request.id(0)));
    }
    match settings.cluster_rights.contains(&needed) {
        true => Ok(()),
        false => Err(OcmError::new(403, format!("Forbidden access to {}", request.action()))),
    }
}
