//! An error as OpenShift Cluster Manager reports it.

use std::fmt::Display;

use serde_json::{Value, json};

use super::document::{new_id, now};
use crate::aws::AwsError;

/// A status and a body, which is null if there is none.
pub type Reply = (u16, Value);
pub type Answer<T = Reply> = Result<T, OcmError>;

pub const NO_CONTENT: Reply = (204, Value::Null);

#[derive(Debug)]
pub struct OcmError {
    pub status: u16,
    /// Replaces the code that the status gives.
    pub code: Option<String>,
    pub reason: String,
    pub details: Vec<Value>,
}

impl OcmError {
    pub fn new(status: u16, reason: impl Display) -> Self {
        Self { status, code: None, reason: reason.to_string(), details: Vec::new() }
    }

    pub fn with_code(self, code: &str) -> Self {
        Self { code: Some(code.to_owned()), ..self }
    }

    /// Not a 404, which a client would take for "no such object".
    pub fn not_served(what: impl Display) -> Self {
        Self::new(501, format!("The sandbox does not serve {what}."))
    }

    pub fn document(&self, path: &str) -> Value {
        let (api, prefix) = match path.split('/').nth(2) {
            Some("accounts_mgmt" | "authorizations") => ("accounts_mgmt", "ACCT-MGMT"),
            _ => ("clusters_mgmt", "CLUSTERS-MGMT"),
        };
        let status = self.status;
        let mut document = json!({
            "kind": "Error",
            "id": status.to_string(),
            "href": format!("/api/{api}/v1/errors/{status}"),
            "code": self.code.clone().unwrap_or_else(|| format!("{prefix}-{status}")),
            "reason": self.reason,
            "operation_id": new_id(),
            "timestamp": now(),
        });
        if !self.details.is_empty() {
            document["details"] = json!(self.details);
        }
        document
    }
}

/// A problem in the customer's AWS account is reported as a bad request.
impl From<AwsError> for OcmError {
    fn from(error: AwsError) -> Self {
        Self::new(if error.status < 500 { 400 } else { 500 }, error.message)
    }
}

pub fn invalid(reason: impl Display) -> OcmError {
    OcmError::new(400, reason)
}

pub fn not_found(kind: &str, id: &str) -> OcmError {
    OcmError::new(404, format!("{kind} '{id}' not found"))
}

pub fn require(holds: bool, reason: impl Display) -> Answer<()> {
    if holds { Ok(()) } else { Err(invalid(reason)) }
}
