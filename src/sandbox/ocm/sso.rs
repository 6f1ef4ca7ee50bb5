//! The Red Hat single sign-on emulator. Its tokens are stateless, and so survive a reset.

use std::collections::BTreeMap;

use base64::{
    Engine,
    engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD},
};
use jiff::Timestamp;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{
    document::{Field, new_id},
    error::{Answer, OcmError},
    organization::USERNAME,
};
use crate::settings::Settings;

pub const TOKEN_PATH: &str = "/auth/realms/redhat-external/protocol/openid-connect/token";
pub const OFFLINE_CLIENT: &str = "cloud-services";
const FEDRAMP_CLIENT: &str = "console-dot";
const SERVICE_ACCOUNT: (&str, &str) = ("sandbox-client", "sandbox-secret-that-opens-nothing");

/// The signature detects a corrupted token. It is not meant to prevent forgery.
fn sign(claims: &Value) -> String {
    let header = URL_SAFE_NO_PAD.encode(r#"{"alg":"HS256","typ":"JWT"}"#);
    let signed = format!("{header}.{}", URL_SAFE_NO_PAD.encode(claims.to_string()));
    format!("{signed}.{}", URL_SAFE_NO_PAD.encode(Sha256::digest(&signed)))
}

fn claims(token: &str, kind: &str) -> Option<Value> {
    let payload = URL_SAFE_NO_PAD.decode(token.split('.').nth(1)?).ok()?;
    let claims: Value = serde_json::from_slice(&payload).ok()?;
    (sign(&claims) == token && claims["typ"] == kind).then_some(claims)
}

pub fn offline_token() -> String {
    sign(&json!({"typ": "Offline", "azp": OFFLINE_CLIENT, "sub": USERNAME, "jti": new_id()}))
}

/// The user name and password in an `Authorization` header.
pub fn basic_credentials(authorization: &str) -> Option<(String, String)> {
    let decoded = STANDARD.decode(authorization.strip_prefix("Basic ")?).ok()?;
    let (name, password) = str::from_utf8(&decoded).ok()?.split_once(':')?;
    Some((name.to_owned(), password.to_owned()))
}

pub fn grant(settings: &Settings, authorization: &str, body: &[u8]) -> Answer {
    let form: BTreeMap<_, _> = url::form_urlencoded::parse(body).collect();
    let field = |name: &str| form.get(name).map_or("", |value| value.as_ref());
    let refusal = |status, code, reason| Err(OcmError::new(status, reason).with_code(code));
    let mut reply = json!({"token_type": "Bearer", "expires_in": settings.token_lifetime_s});
    match field("grant_type") {
        "refresh_token" => {
            let client = if settings.fedramp { FEDRAMP_CLIENT } else { OFFLINE_CLIENT };
            if field("client_id") != client {
                return refusal(400, "invalid_grant", "The token was issued to another client");
            }
            if claims(field("refresh_token"), "Offline").is_none() {
                return refusal(400, "invalid_grant", "Invalid refresh token");
            }
            if settings.sign_in_revoked {
                return refusal(400, "invalid_grant", "Offline user session not found");
            }
            reply["refresh_token"] = offline_token().into();
        }
        "client_credentials" => {
            let (id, secret) = basic_credentials(authorization)
                .unwrap_or_else(|| (field("client_id").into(), field("client_secret").into()));
            if (id.as_str(), secret.as_str()) != SERVICE_ACCOUNT || settings.sign_in_revoked {
                return refusal(401, "invalid_client", "Invalid client credentials");
            }
        }
        _ => return refusal(400, "unsupported_grant_type", "Unsupported grant_type"),
    }
    // Rounded up, so that a token never lasts less than the reply says.
    let issued = Timestamp::now().as_second();
    let expires = issued + 1 + i64::from(settings.token_lifetime_s);
    let claims = json!({
        "typ": "Bearer", "iat": issued, "exp": expires, "jti": new_id(), "username": USERNAME,
    });
    reply["access_token"] = sign(&claims).into();
    Ok((200, reply))
}

/// A lifetime that was shortened after the token was issued counts too.
pub fn check_access(settings: &Settings, authorization: &str) -> Answer<()> {
    let claims = authorization.strip_prefix("Bearer ").and_then(|token| claims(token, "Bearer"));
    let claims = claims.ok_or_else(|| OcmError::new(401, "Bearer token is missing or invalid"))?;
    let lifetime_ends = claims["iat"].number().saturating_add(settings.token_lifetime_s.into());
    let now = Timestamp::now().as_second();
    if now >= claims["exp"].number() || now > lifetime_ends { Err(expired()) } else { Ok(()) }
}

pub fn expired() -> OcmError {
    OcmError::new(401, "Bearer token is expired")
}

pub fn error_document(error: &OcmError) -> Value {
    let usual = if error.status >= 429 { "temporarily_unavailable" } else { "invalid_request" };
    json!({"error": error.code.as_deref().unwrap_or(usual), "error_description": error.reason})
}
