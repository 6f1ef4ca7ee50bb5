//! Derives the IAM action of an S3 request from its method, object key and query parameter.
//! Buckets are addressed by path.

use http::request::Parts;

/// Method, whether the path has an object key, query parameter, and IAM action.
#[rustfmt::skip]
const ACTIONS: &[(&str, bool, &str, &str)] = &[
    ("GET",    false, "policy", "GetBucketPolicy"),
    ("PUT",    false, "policy", "PutBucketPolicy"),
    ("DELETE", false, "policy", "DeleteBucketPolicy"),
    ("GET",    false, "publicAccessBlock", "GetBucketPublicAccessBlock"),
    ("PUT",    false, "publicAccessBlock", "PutBucketPublicAccessBlock"),
    ("DELETE", false, "publicAccessBlock", "PutBucketPublicAccessBlock"),
    ("GET",    false, "tagging", "GetBucketTagging"),
    ("PUT",    false, "tagging", "PutBucketTagging"),
    ("DELETE", false, "tagging", "PutBucketTagging"),
    ("GET",    false, "versioning", "GetBucketVersioning"),
    ("PUT",    false, "versioning", "PutBucketVersioning"),
    ("GET",    false, "location", "GetBucketLocation"),
    ("GET",    false, "versions", "ListBucketVersions"),
    ("GET",    false, "list-type", "ListBucket"),
    ("POST",   false, "delete", "DeleteObject"),
    ("GET",    false, "", "ListBucket"),
    ("HEAD",   false, "", "ListBucket"),
    ("PUT",    false, "", "CreateBucket"),
    ("DELETE", false, "", "DeleteBucket"),
    ("GET",    true,  "tagging", "GetObjectTagging"),
    ("PUT",    true,  "tagging", "PutObjectTagging"),
    ("GET",    true,  "", "GetObject"),
    ("HEAD",   true,  "", "GetObject"),
    ("PUT",    true,  "", "PutObject"),
    ("DELETE", true,  "", "DeleteObject"),
];

/// Parameters that leave the action as it is.
const NEUTRAL: [&str; 7] =
    ["x-id", "versionId", "prefix", "delimiter", "marker", "max-keys", "encoding-type"];

pub fn action(head: &Parts) -> Option<&'static str> {
    let path = head.uri.path().trim_matches('/');
    if path.is_empty() {
        return (head.method == "GET").then_some("ListAllMyBuckets");
    }
    let query = url::form_urlencoded::parse(head.uri.query().unwrap_or_default().as_bytes());
    let words: Vec<_> =
        query.map(|(name, _)| name).filter(|it| !NEUTRAL.contains(&&**it)).collect();
    let found = ACTIONS.iter().find(|&&(method, is_object, word, _)| {
        let has_word =
            if word.is_empty() { words.is_empty() } else { words.iter().any(|it| it == word) };
        head.method == method && is_object == path.contains('/') && has_word
    });
    found.map(|&(.., action)| action)
}
