//! Checks an EKS bearer token, which is a presigned request to STS.
//!
//! The real authenticator sends that request. Here the signature is recomputed instead, by
//! code that shares nothing with any client's signer.

use std::collections::BTreeMap;

use anyhow::{Context, ensure};
use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use jiff::{Timestamp, civil::DateTime, tz::TimeZone};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use sha2::{Digest, Sha256};
use url::{Position, Url};

use crate::aws::{ACCESS_KEY_ID, Account, SECRET_ACCESS_KEY, arn::partition_of};

const ALGORITHM: &str = "AWS4-HMAC-SHA256";
const SIGNED_HEADERS: &str = "host;x-k8s-aws-id";
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

const PARAMETERS: [&str; 9] = [
    "Action",
    "Version",
    "X-Amz-Algorithm",
    "X-Amz-Credential",
    "X-Amz-Date",
    "X-Amz-Expires",
    "X-Amz-Security-Token",
    "X-Amz-Signature",
    "X-Amz-SignedHeaders",
];

/// `aws_url` counts as a host of STS too, since the AWS CLI signs for the endpoint it is given.
pub fn verify(token: &str, cluster: &str, account: &Account, aws_url: &str) -> anyhow::Result<()> {
    ensure!(token.len() <= 4096, "the token is too large");
    let encoded = token.strip_prefix("k8s-aws-v1.").context("the token lacks its prefix")?;
    let url = Url::parse(std::str::from_utf8(&URL_SAFE_NO_PAD.decode(encoded)?)?)?;
    let region = &account.region;
    let origin = url.origin().ascii_serialization();
    let is_sts = origin == format!("https://sts.{region}.{}", partition_of(region).1);
    ensure!((is_sts || origin == aws_url) && url.path() == "/", "{origin} is not the region's STS");

    let mut query = BTreeMap::new();
    for (name, value) in url.query_pairs().into_owned() {
        ensure!(PARAMETERS.contains(&name.as_str()), "the parameter {name} is not allowed");
        ensure!(query.insert(name, value).is_none(), "a parameter is repeated");
    }
    let claimed = query.remove("X-Amz-Signature").context("the token is not signed")?;
    let parameter = |name: &str| query.get(name).map_or("", String::as_str);
    let time = parameter("X-Amz-Date");
    let scope = format!("{time:.8}/{region}/sts/aws4_request");
    for (name, wanted) in [
        ("Action", "GetCallerIdentity"),
        ("Version", "2011-06-15"),
        ("X-Amz-Algorithm", ALGORITHM),
        ("X-Amz-Credential", &format!("{ACCESS_KEY_ID}/{scope}")),
        ("X-Amz-SignedHeaders", SIGNED_HEADERS),
    ] {
        ensure!(parameter(name) == wanted, "{name} must be {wanted}");
    }
    let expiry = parameter("X-Amz-Expires").parse::<u32>();
    ensure!(expiry.is_ok_and(|seconds| seconds <= 900), "X-Amz-Expires must be 0 to 900");

    let signed_at = DateTime::strptime("%Y%m%dT%H%M%SZ", time)?.to_zoned(TimeZone::UTC)?;
    let age_s = Timestamp::now().duration_since(signed_at.timestamp()).as_secs();
    let lifetime_s = i64::from(account.settings().token_lifetime_s);
    ensure!(age_s.abs() <= lifetime_s, "the token has expired");

    let host = &url[Position::BeforeHost..Position::AfterPort];
    let is_genuine = claimed == signature(&query, host, cluster, time, &scope);
    ensure!(is_genuine, "the signature does not match, or is for another cluster");
    Ok(())
}

fn signature(
    query: &BTreeMap<String, String>,
    host: &str,
    cluster: &str,
    time: &str,
    scope: &str,
) -> String {
    let digest = |text: &str| hex::encode(Sha256::digest(text));
    let pair = |(name, value): (&String, &String)| {
        format!("{name}={}", utf8_percent_encode(value, RESERVED))
    };
    let query = query.iter().map(pair).collect::<Vec<_>>().join("&");
    let headers = format!("host:{host}\nx-k8s-aws-id:{cluster}\n");
    let request = format!("GET\n/\n{query}\n{headers}\n{SIGNED_HEADERS}\n{}", digest(""));
    let statement = format!("{ALGORITHM}\n{time}\n{scope}\n{}", digest(&request));
    let secret = format!("AWS4{SECRET_ACCESS_KEY}").into_bytes();
    hex::encode(scope.split('/').chain([&*statement]).fold(secret, |key, text| hmac(&key, text)))
}

/// HMAC-SHA256 for a key no longer than a block, as all of them are here.
fn hmac(key: &[u8], text: &str) -> Vec<u8> {
    let padded =
        |pad: u8| -> [u8; 64] { std::array::from_fn(|at| key.get(at).unwrap_or(&0) ^ pad) };
    let inner = Sha256::new().chain_update(padded(0x36)).chain_update(text).finalize();
    Sha256::new().chain_update(padded(0x5c)).chain_update(inner).finalize().to_vec()
}
