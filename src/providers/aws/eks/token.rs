//! The bearer token for a cluster: a presigned request that EKS sends to STS to identify the
//! signer.

use std::time::{Duration, SystemTime};

use aws_sigv4::http_request::{
    SignableBody, SignableRequest, SignatureLocation, SigningSettings, sign,
};
use aws_sigv4::sign::v4;
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use secrecy::SecretString;

use crate::engine::Fault;
use crate::providers::aws::{Credentials, Partition};

/// EKS honours a token for 15 minutes, whatever the request's own expiry says.
const LIFETIME: Duration = Duration::from_mins(14);

pub struct Token {
    pub secret: SecretString,
    pub expires: SystemTime,
}

/// Makes no API call, except to load the credentials.
pub async fn token(credentials: &Credentials, region: &str, cluster: &str) -> Result<Token, Fault> {
    let keys = credentials.keys().await?;
    let now = SystemTime::now();
    let expires = keys.expiry().map_or(now + LIFETIME, |expiry| expiry.min(now + LIFETIME));
    let request = presign(keys, region, cluster, now)
        .map_err(|error| Fault::permanent(format!("a token could not be signed: {error}")))?;
    Ok(Token { secret: format!("k8s-aws-v1.{}", URL_SAFE_NO_PAD.encode(request)).into(), expires })
}

fn presign(
    keys: aws_credential_types::Credentials,
    region: &str,
    cluster: &str,
    now: SystemTime,
) -> anyhow::Result<String> {
    let suffix = Partition::of_region(region).dns_suffix;
    let url = format!("https://sts.{region}.{suffix}/?Action=GetCallerIdentity&Version=2011-06-15");
    let mut settings = SigningSettings::default();
    settings.signature_location = SignatureLocation::QueryParams;
    settings.expires_in = Some(Duration::from_mins(1));
    let identity = keys.into();
    let signer = v4::SigningParams::builder().identity(&identity).region(region).name("sts");
    let signer = signer.time(now).settings(settings).build()?.into();
    let headers = [("x-k8s-aws-id", cluster)].into_iter();
    let signature =
        sign(SignableRequest::new("GET", &url, headers, SignableBody::Bytes(&[]))?, &signer)?;
    let mut request = http::Request::get(&url).body(())?;
    signature.into_parts().0.apply_to_request_http1x(&mut request);
    Ok(request.uri().to_string())
}
