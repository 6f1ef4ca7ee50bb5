//! Classifies OCM's errors by what can be done about them.

use std::time::Duration;

use reqwest::StatusCode;
use serde_json::Value;

use super::{one_line, text};
use crate::engine::{Fault, FaultClass, Reply};
use crate::errors::root_cause;

const TERMS_CODE: &str = "CLUSTERS-MGMT-451";
pub const ACCEPT_TERMS: &str = "accept Red Hat's terms at https://www.redhat.com/wapps/tnc/ackrequired?site=ocm&event=register";
pub(super) const SIGN_IN: &str = "run `rosa login --use-auth-code`, or set RHCS_CLIENT_ID and RHCS_CLIENT_SECRET to a service account with the roles OCM Cluster Provisioner and OCM Cluster Viewer; an offline token in RHCS_TOKEN works too";

/// How long a write may take to propagate, within OCM or from IAM to it.
pub(super) const PROPAGATION_DELAY: FaultClass = FaultClass::NotYet(Duration::from_mins(2));

/// The calls for which OCM uses roles that may be seconds old.
const USES_NEW_ROLES: [&str; 2] = ["POST /clusters", "POST /oidc_configs"];
/// Many causes share one code, so these words identify a role or policy that has not propagated
/// yet. An error that has one of them for another reason is only reported later.
const ABOUT_IAM: [&str; 7] = [
    "role",
    "policy",
    "oidc provider",
    "nosuchentity",
    "authorized",
    "accessdenied",
    "access denied",
];

pub(super) fn refusal(call: &str, status: StatusCode, body: &Value) -> Fault {
    let code = text(body, "/code").map_or_else(|| format!("HTTP {status}"), one_line);
    let message = one_line(text(body, "/reason").unwrap_or("no reason was given"));
    let blames_new_role = USES_NEW_ROLES.contains(&call)
        && ABOUT_IAM.iter().any(|words| message.to_lowercase().contains(words));
    let (class, advice) = match status.as_u16() {
        _ if code == TERMS_CODE => (FaultClass::Permanent, Some(ACCEPT_TERMS)),
        401 => (FaultClass::Credentials, Some(SIGN_IN)),
        403 => (
            FaultClass::Denied,
            Some("ask an administrator of your Red Hat organisation for the permission"),
        ),
        429 => (FaultClass::Throttled, None),
        404 | 409 => (PROPAGATION_DELAY, None),
        400 if blames_new_role => (PROPAGATION_DELAY, None),
        400..500 => (FaultClass::Permanent, None),
        _ => (FaultClass::Uncertain, None),
    };
    let request_id = text(body, "/operation_id").map(one_line);
    let reply = Some(Box::new(Reply { call: call.to_owned(), code, request_id }));
    Fault { reply, advice: advice.map(str::to_owned), ..Fault::new(class, message) }
}

pub(super) fn transport(server: &str, error: &reqwest::Error) -> Fault {
    let cause = root_cause(error);
    let fault = match error.is_connect() {
        true => Fault::new(FaultClass::Unreachable, format!("{server} cannot be reached: {cause}")),
        false => {
            Fault::new(FaultClass::Uncertain, format!("no usable reply from {server}: {cause}"))
        }
    };
    fault.advise("check the network and any proxy, and run the same command")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_a_refusal_that_iam_may_yet_put_right_is_tried_again() {
        for (call, reason, class) in [
            ("POST /clusters", "Failed to assume role", PROPAGATION_DELAY),
            ("POST /clusters", "UnauthorizedOperation: ec2:DescribeSubnets", PROPAGATION_DELAY),
            ("POST /oidc_configs", "AccessDeniedException", PROPAGATION_DELAY),
            ("POST /clusters", "Machine type 'a' is not supported", FaultClass::Permanent),
            ("POST /clusters/a/node_pools", "Label 'role' is not valid", FaultClass::Permanent),
        ] {
            let fault = refusal(call, StatusCode::BAD_REQUEST, &json!({ "reason": reason }));
            assert_eq!(fault.class, class, "{reason}");
        }
    }
}
