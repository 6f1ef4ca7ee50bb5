//! Classifies the SDK's errors by what can be done about them.

use std::error::Error;
use std::time::Duration;

use aws_credential_types::provider::error::CredentialsError;
use aws_smithy_runtime_api::client::orchestrator::HttpResponse;
use aws_smithy_runtime_api::client::result::SdkError;
use aws_smithy_types::error::metadata::ProvideErrorMetadata;
use aws_smithy_types::error::operation::BuildError;

use crate::engine::{Fault, FaultClass, Reply, retry_after};
use crate::errors::{causes, root_cause};

const THROTTLED: [&str; 8] = [
    "SlowDown",
    "Throttling",
    "ThrottlingException",
    "TooManyRequestsException",
    "RequestLimitExceeded",
    "PriorRequestNotComplete",
    "ConcurrentModification",
    "OperationAbortedException",
];

const BAD_CREDENTIALS: [&str; 8] = [
    "ExpiredToken",
    "ExpiredTokenException",
    "RequestExpired",
    "InvalidClientTokenId",
    "UnrecognizedClientException",
    "AuthFailure",
    "SignatureDoesNotMatch",
    "InvalidSignatureException",
];

const DENIED: [&str; 3] = ["AccessDenied", "AccessDeniedException", "UnauthorizedOperation"];

/// Returned for a resource that was just created or deleted. The next read settles it.
const EVENTUALLY_CONSISTENT: [&str; 21] = [
    "FlowLogAlreadyExists",
    "InvalidGroup.Duplicate",
    "InvalidPermission.Duplicate",
    "BucketAlreadyOwnedByYou",
    "NoSuchBucket",
    "ResourceExistsException",
    "NoSuchEntity",
    "NoSuchHostedZone",
    "NotFoundException",
    "ResourceNotFoundException",
    "NatGatewayNotFound",
    "InvalidLaunchTemplateName.NotFoundException",
    "InvalidLaunchTemplateName.AlreadyExistsException",
    "EntityAlreadyExists",
    "HostedZoneAlreadyExists",
    "ResourceAlreadyExistsException",
    "Resource.AlreadyAssociated",
    "RouteAlreadyExists",
    "InvalidSubnet.Conflict",
    "Gateway.NotAttached",
    "DeleteConflict",
];

/// Returned while another operation runs, or while a dependent resource is being released.
const IN_USE: [&str; 5] = [
    "ResourceInUseException",
    "ResourceInUse",
    "DependencyViolation",
    "InvalidIPAddress.InUse",
    "VolumeInUse",
];

/// Phrases in EKS's and EC2's errors when a new role or policy has not propagated from IAM yet.
const ROLE_NOT_VISIBLE: [&str; 8] = [
    "unable to assume",
    "policy must include",
    "could not be assumed",
    "cannot be assumed",
    "error in role params",
    "does not exist",
    "invalid principal",
    "doesn't have the amazon eks managed policies",
];

/// How long a write may take to propagate through AWS.
pub(super) const PROPAGATION_DELAY: FaultClass = FaultClass::NotYet(Duration::from_mins(2));
/// Retries until the step times out.
pub(super) const UNTIL_FREE: FaultClass = FaultClass::NotYet(Duration::MAX);

impl<E: ProvideErrorMetadata + Error + 'static> From<SdkError<E, HttpResponse>> for Fault {
    fn from(error: SdkError<E, HttpResponse>) -> Self {
        let SdkError::ServiceError(refusal) = &error else { return transport_fault(&error) };
        let status = refusal.raw().status();
        let code = refusal.err().code().map_or_else(|| format!("HTTP {status}"), str::to_owned);
        // EKS has two codes for a cluster that is not there.
        let is_no_cluster =
            refusal.err().message().is_some_and(|it| it.starts_with("No cluster found for name"));
        let code = if is_no_cluster { "ResourceNotFoundException".to_owned() } else { code };
        let message = refusal.err().message().unwrap_or("no reason was given");
        // A signature error goes on to quote the request, including the session token.
        let message = match BAD_CREDENTIALS.contains(&code.as_str()) {
            true => message.lines().next().unwrap_or_default(),
            false => message,
        };
        let class = classify(&code, message, status.as_u16());
        let id = request_id(refusal.raw()).or(refusal.err().meta().extra("aws_request_id"));
        Self {
            class,
            pause: asked_pause(refusal.raw()),
            message: message.to_owned(),
            advice: advice(class, &code).map(str::to_owned),
            reply: Some(Box::new(Reply {
                call: call_name::<E>(),
                code,
                request_id: id.map(str::to_owned),
            })),
        }
    }
}

impl From<BuildError> for Fault {
    fn from(error: BuildError) -> Self {
        Self::permanent(format!("a request could not be built: {error}"))
    }
}

fn classify(code: &str, message: &str, status: u16) -> FaultClass {
    let message = message.to_lowercase();
    let blames_new_role = matches!(
        code,
        "InvalidParameter" | "InvalidParameterException" | "InvalidRequestException"
    ) && (message.contains("role")
        || message.contains("principal")
        || message.contains("subnet"))
        && ROLE_NOT_VISIBLE.iter().any(|wording| message.contains(wording));
    match code {
        _ if THROTTLED.contains(&code) || status == 429 => FaultClass::Throttled,
        _ if BAD_CREDENTIALS.contains(&code) => FaultClass::Credentials,
        _ if DENIED.contains(&code) || status == 403 => FaultClass::Denied,
        _ if EVENTUALLY_CONSISTENT.contains(&code)
            || code.ends_with(".NotFound")
            || blames_new_role =>
        {
            PROPAGATION_DELAY
        }
        _ if IN_USE.contains(&code) => UNTIL_FREE,
        _ if !(400..500).contains(&status) => FaultClass::Uncertain,
        _ => FaultClass::Permanent,
    }
}

fn advice(class: FaultClass, code: &str) -> Option<&'static str> {
    match class {
        FaultClass::Credentials => Some("renew your AWS credentials and run the same command"),
        FaultClass::Denied => Some(
            "grant the permission (`keelup permissions` lists them all) and run the same command",
        ),
        _ if code == "UnsupportedAvailabilityZoneException" => {
            Some("use existing subnets in the zones that the message lists, or another region")
        }
        FaultClass::Permanent if code.contains("LimitExceeded") => {
            Some("free some up or raise the quota in Service Quotas, and run the same command")
        }
        _ => None,
    }
}

/// The operation's name, which the SDK keeps only in the name of its error type.
fn call_name<E>() -> String {
    let name = std::any::type_name::<E>().rsplit("::").next().unwrap_or_default();
    name.strip_suffix("Error").unwrap_or(name).to_owned()
}

fn transport_fault<E: Error + 'static>(error: &SdkError<E, HttpResponse>) -> Fault {
    if let Some(cause) = causes(error).find_map(|cause| cause.downcast_ref()) {
        return credentials_fault(cause, None);
    }
    let cause = root_cause(error);
    // The HTTP client's text for a failure before anything was sent.
    let never_connected = causes(error).any(|it| it.to_string().ends_with("(Connect)"));
    match error {
        SdkError::ConstructionFailure(_) => {
            Fault::permanent(format!("a request could not be made: {cause}"))
        }
        _ if never_connected => {
            Fault::new(FaultClass::Unreachable, format!("AWS cannot be reached: {cause}"))
                .advise("check the network, the region, and any proxy or AWS_ENDPOINT_URL")
        }
        _ => Fault::new(
            FaultClass::Uncertain,
            format!("no usable reply to {}: {cause}", call_name::<E>()),
        )
        .advise("check the network and run the same command"),
    }
}

pub(super) fn credentials_fault(error: &CredentialsError, profile: Option<&str>) -> Fault {
    let place = profile.map(|name| format!(" in the profile `{name}`")).unwrap_or_default();
    let message = match error {
        CredentialsError::CredentialsNotLoaded(_) => {
            format!("no AWS credentials were found{place}")
        }
        _ => format!("the AWS credentials{place} could not be loaded: {}", root_cause(error)),
    };
    let advice = "sign in with `aws sso login` or `aws configure`, or try `keelup sandbox`";
    Fault::new(FaultClass::Credentials, message).advise(advice)
}

pub(super) fn asked_pause(response: &HttpResponse) -> Duration {
    retry_after(response.headers().get("retry-after").filter(|_| !response.status().is_success()))
}

pub(super) fn request_id(response: &HttpResponse) -> Option<&str> {
    ["x-amzn-requestid", "x-amz-request-id"]
        .into_iter()
        .find_map(|name| response.headers().get(name))
}

/// Whether the reply names one of the codes for bad credentials, in any of AWS's protocols.
pub(super) fn refuses_credentials(response: &HttpResponse) -> bool {
    if !response.status().is_client_error() {
        return false;
    }
    let header = response.headers().get("x-amzn-errortype").unwrap_or_default();
    let body = String::from_utf8_lossy(response.body().bytes().unwrap_or_default());
    BAD_CREDENTIALS.iter().any(|code| header.contains(code) || body.contains(code))
}
