//! The Microsoft Entra ID emulator. Its tokens are stateless, and so survive a reset.

use std::collections::BTreeMap;

use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use jiff::Timestamp;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{
    catalog::Cloud,
    document::{Document, new_guid},
    error::{Answer, ArmError, Reply, require},
    request::Request,
};
use crate::settings::Settings;

pub const TENANT: &str = "aaaaaaaa-0000-4000-8000-000000000001";
pub const SUBSCRIPTION: &str = "aaaaaaaa-0000-4000-8000-000000000002";
/// Another subscription of the tenant. It is never listed, and holds only groups and roles.
pub const OTHER_SUBSCRIPTION: &str = "aaaaaaaa-0000-4000-8000-0000000000ff";
pub const CLIENT: &str = "aaaaaaaa-0000-4000-8000-000000000003";
/// The object id of the client's service principal.
pub const OPERATOR: &str = "aaaaaaaa-0000-4000-8000-000000000004";
pub const CLIENT_SECRET: &str = "sandbox-client-secret-that-opens-nothing";
pub const IDENTITY_HEADER: &str = "sandbox-identity-header";
pub const IDENTITY_PATH: &str = "/msi/token";
/// The audience of a token for a cluster's API server, in every cloud.
pub const AKS_SERVER: &str = "6dae42f8-4368-4678-94ff-3960e28e3630";
const ASSERTION_TYPE: &str = "urn:ietf:params:oauth:client-assertion-type:jwt-bearer";

/// The requests that need no token.
#[derive(Clone, Copy)]
pub enum Endpoint {
    Token,
    HostToken,
    Discovery,
    CloudMetadata,
}

impl Endpoint {
    pub fn at(method: &str, path: &str) -> Option<Self> {
        match method {
            "POST" if path.ends_with("/oauth2/v2.0/token") => Some(Self::Token),
            "GET" if path == IDENTITY_PATH => Some(Self::HostToken),
            "GET" if path.ends_with("/.well-known/openid-configuration") => Some(Self::Discovery),
            "GET" if path == "/metadata/endpoints" => Some(Self::CloudMetadata),
            _ => None,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Token | Self::HostToken => "token",
            Self::Discovery => "openid-configuration",
            Self::CloudMetadata => "metadata/endpoints",
        }
    }

    pub fn serve(self, settings: &Settings, request: &Request) -> Answer {
        let origin = &request.origin;
        match self {
            Self::Token => grant(settings, request),
            Self::HostToken => grant_to_host(settings, request),
            Self::Discovery => {
                check_tenant(request)?;
                Reply::ok(json!({
                    "issuer": format!("{origin}/{TENANT}/v2.0"),
                    "authorization_endpoint": format!("{origin}/{TENANT}/oauth2/v2.0/authorize"),
                    "token_endpoint": format!("{origin}/{TENANT}/oauth2/v2.0/token"),
                }))
            }
            Self::CloudMetadata => {
                let cloud = Cloud::of(settings);
                let document = json!({
                    "name": cloud.name,
                    "resourceManager": format!("{origin}/"),
                    "microsoftGraphResourceId": format!("{origin}/"),
                    "authentication": {
                        "loginEndpoint": origin,
                        "audiences": cloud.audiences,
                        "tenant": "common",
                        "identityProvider": "AAD",
                    },
                    "suffixes": {
                        "acrLoginServer": cloud.registry_suffix,
                        "postgresqlServerEndpoint": cloud.postgres_suffix,
                    },
                });
                // The older versions list every cloud.
                let is_listed = ("2019".."2022").contains(&request.query("api-version"));
                Reply::ok(if is_listed { json!([document]) } else { document })
            }
        }
    }
}

/// The signature detects a corrupted token. It is not meant to prevent forgery.
fn sign(claims: &Value) -> String {
    let parts = [&json!({"alg": "HS256", "typ": "JWT"}), claims];
    let signed = parts.map(|part| URL_SAFE_NO_PAD.encode(part.to_string())).join(".");
    format!("{signed}.{}", URL_SAFE_NO_PAD.encode(Sha256::digest(&signed)))
}

/// What a workload finds in its token file.
pub fn federated_token() -> String {
    sign(&json!({"aud": "api://AzureADTokenExchange", "sub": "sandbox"}))
}

fn check_tenant(request: &Request) -> Answer<()> {
    let tenant = request.id.key().split('/').nth(1).unwrap_or_default();
    require(
        tenant == TENANT,
        "invalid_request",
        format!("AADSTS90002: Tenant '{tenant}' not found."),
    )
}

fn grant(settings: &Settings, request: &Request) -> Answer {
    check_tenant(request)?;
    let form: BTreeMap<_, _> = url::form_urlencoded::parse(&request.bytes).collect();
    let field = |name: &str| form.get(name).map_or("", |value| value.as_ref());
    let message = "AADSTS70003: The grant type is not supported.";
    require(field("grant_type") == "client_credentials", "unsupported_grant_type", message)?;
    let message = format!("AADSTS700016: Application '{}' was not found.", field("client_id"));
    require(field("client_id") == CLIENT, "unauthorized_client", message)?;
    let refusal = match field("client_assertion") {
        _ if settings.sign_in_revoked => Some("AADSTS7000222: The client's secret has expired."),
        "" if field("client_secret") == CLIENT_SECRET => None,
        "" => Some("AADSTS7000215: Invalid client secret provided."),
        jwt if jwt.trim() == federated_token()
            && field("client_assertion_type") == ASSERTION_TYPE =>
        {
            None
        }
        _ => Some("AADSTS700211: No matching federated identity record found."),
    };
    if let Some(message) = refusal {
        return Err(ArmError::new(401, "invalid_client", message));
    }
    let resource = field("scope").strip_suffix("/.default");
    require(resource.is_some(), "invalid_scope", "AADSTS1002012: A scope must end in /.default.")?;
    let token = issue(settings, request, resource.unwrap_or_default())?;
    let lifetime = settings.token_lifetime_s;
    Reply::ok(json!({"token_type": "Bearer", "expires_in": lifetime, "access_token": token}))
}

/// A managed identity, as App Service offers it. Without one, clients would dial a real address.
fn grant_to_host(settings: &Settings, request: &Request) -> Answer {
    let is_local = request.header("x-identity-header") == IDENTITY_HEADER;
    require(is_local, "invalid_request", "The identity header is missing or wrong.")?;
    let resource = request.query("resource");
    let expires = Timestamp::now().as_second() + i64::from(settings.token_lifetime_s);
    Reply::ok(json!({
        "token_type": "Bearer",
        "resource": resource,
        "expires_on": expires.to_string(),
        "access_token": issue(settings, request, resource)?,
    }))
}

fn is_for_arm(settings: &Settings, request: &Request, audience: &str) -> bool {
    let mut known = Cloud::of(settings).audiences.into_iter().chain([request.origin.as_str()]);
    known.any(|it| it.trim_end_matches('/') == audience.trim_end_matches('/'))
}

fn issue(settings: &Settings, request: &Request, audience: &str) -> Answer<String> {
    let is_known = [AKS_SERVER, Cloud::of(settings).vault_audience].contains(&audience)
        || is_for_arm(settings, request, audience);
    let message = format!("AADSTS500011: The resource principal named {audience} was not found.");
    require(is_known, "invalid_resource", message)?;
    let issued = Timestamp::now().as_second();
    Ok(sign(&json!({
        "aud": audience,
        "iat": issued,
        // Rounded up, so that a token never lasts less than the reply says.
        "exp": issued + 1 + i64::from(settings.token_lifetime_s),
        "tid": TENANT,
        "oid": OPERATOR,
        "appid": CLIENT,
        "idtyp": "app",
        "groups": settings.caller_groups,
        "uti": new_guid(),
    })))
}

/// The claims of a token that is still good. A lifetime that was shortened since counts too.
pub fn verify(settings: &Settings, token: &str) -> Answer<Value> {
    let payload = token.split('.').nth(1).and_then(|part| URL_SAFE_NO_PAD.decode(part).ok());
    let claims = payload.and_then(|bytes| serde_json::from_slice::<Value>(&bytes).ok());
    let claims = claims.filter(|claims| sign(claims) == token).ok_or_else(|| {
        ArmError::new(401, "InvalidAuthenticationToken", "The access token is missing or invalid.")
    })?;
    let now = Timestamp::now().as_second();
    let lifetime_ends = claims.number("iat").saturating_add(settings.token_lifetime_s.into());
    if now >= claims.number("exp") || now > lifetime_ends { Err(expired()) } else { Ok(claims) }
}

pub fn check_access(settings: &Settings, request: &Request) -> Answer<()> {
    let token = request.header("authorization").strip_prefix("Bearer ");
    let claims = verify(settings, token.unwrap_or_default())?;
    if is_for_arm(settings, request, claims.text("aud")) {
        return Ok(());
    }
    let message = format!("The access token is for the wrong audience '{}'.", claims.text("aud"));
    Err(ArmError::new(401, "InvalidAuthenticationTokenAudience", message))
}

pub fn expired() -> ArmError {
    ArmError::new(401, "ExpiredAuthenticationToken", "The access token has expired.")
}

/// The description has line ends in it, as the real one has.
pub fn error_document(error: &ArmError) -> Value {
    let number = error.message.strip_prefix("AADSTS").and_then(|rest| rest.split(':').next());
    let codes: Vec<u32> = number.and_then(|it| it.parse().ok()).into_iter().collect();
    let description = format!("{}\r\nTrace ID: {}", error.message, new_guid());
    json!({"error": error.code, "error_description": description, "error_codes": codes})
}
