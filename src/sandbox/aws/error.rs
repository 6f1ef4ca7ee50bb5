//! An error as an AWS service reports it, apart from its wire format.

use std::fmt::Display;

use serde::Deserialize;

#[derive(Clone, Debug, Deserialize, thiserror::Error)]
#[serde(deny_unknown_fields)]
#[error("{code}: {message}")]
pub struct AwsError {
    pub status: u16,
    pub code: String,
    pub message: String,
}

impl AwsError {
    pub fn new(status: u16, code: &str, message: impl Display) -> Self {
        Self { status, code: code.to_owned(), message: message.to_string() }
    }

    /// An internal error of the sandbox.
    pub fn internal(cause: impl Display) -> Self {
        let message = format!("The sandbox failed: {cause:#}");
        Self::new(500, "InternalFailure", message)
    }

    /// Not one of AWS's codes, so that no client mistakes it for an answer.
    pub fn not_served(what: impl Display) -> Self {
        let message = format!("The sandbox does not serve {what}.");
        Self::new(501, "NotImplemented", message)
    }
}
