//! What all EKS actions share: reading input, errors, time stamps and paging.

use std::fmt::Display;

use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};

use crate::aws::{AwsError, request::Request};

const LARGEST_PAGE: usize = 100;

pub type Answer<T = Value> = Result<T, AwsError>;

pub fn invalid(message: impl Display) -> AwsError {
    AwsError::new(400, "InvalidParameterException", message)
}

pub fn invalid_request(message: impl Display) -> AwsError {
    AwsError::new(400, "InvalidRequestException", message)
}

pub fn not_found(message: impl Display) -> AwsError {
    AwsError::new(404, "ResourceNotFoundException", message)
}

pub fn in_use(message: impl Display) -> AwsError {
    AwsError::new(409, "ResourceInUseException", message)
}

pub fn over_limit(message: impl Display) -> AwsError {
    AwsError::new(400, "ResourceLimitExceededException", message)
}

/// Refuses a parameter unless `holds`.
pub fn require(holds: bool, message: impl Display) -> Answer<()> {
    if holds { Ok(()) } else { Err(invalid(message)) }
}

/// The request's body without its token. Every input type refuses the fields that it does not
/// know, so that nothing a client sends is silently without effect.
pub fn input<T: DeserializeOwned>(request: &Request) -> Answer<T> {
    let mut fields = request.document.as_object().cloned().unwrap_or_default();
    fields.shift_remove("clientRequestToken");
    serde_path_to_error::deserialize(Value::Object(fields)).map_err(invalid)
}

/// Whether `name` fits the pattern of cluster and node group names.
pub fn is_name(name: &str, longest: usize) -> bool {
    name.len() <= longest
        && name.starts_with(|first: char| first.is_ascii_alphanumeric())
        && name.chars().all(|it| it.is_ascii_alphanumeric() || it == '-' || it == '_')
}

/// Seconds since the epoch, as time stamps are sent.
pub fn now() -> f64 {
    jiff::Timestamp::now().as_millisecond() as f64 / 1000.0
}

pub fn new_id() -> String {
    uuid::Uuid::new_v4().to_string()
}

/// The page of `items` that the request asks for, under the key `field`.
pub fn page(request: &Request, field: &str, items: impl IntoIterator<Item: Serialize>) -> Answer {
    // An action that is a POST has these in its body.
    let in_body = |name: &str| Some(request.document.get(name)?.to_string().replace('"', ""));
    let number = |name, default| {
        request.query(name).or_else(|| in_body(name)).map_or(Ok(default), |text| text.parse())
    };
    let (Ok(start), Ok(size @ 1..=LARGEST_PAGE)) =
        (number("nextToken", 0), number("maxResults", LARGEST_PAGE))
    else {
        return Err(invalid("nextToken or maxResults is not valid."));
    };
    let mut rest = items.into_iter().skip(start);
    let listed: Vec<_> = rest.by_ref().take(size).collect();
    let next = rest.next().map(|_| (start + size).to_string());
    Ok(json!({field: listed, "nextToken": next}))
}
