//! Which tags each cloud accepts, and which node labels the kubelet accepts.

use indexmap::IndexMap;

use crate::answers::problem::Report;
use crate::answers::{KeyPath, is_within};

/// Allows only the characters that every AWS service accepts.
pub(super) fn check_aws_tags(tags: &IndexMap<String, String>, path: &KeyPath, report: &mut Report) {
    for (key, value) in tags {
        let Some(unfit) = key
            .chars()
            .chain(value.chars())
            .find(|c| !c.is_alphanumeric() && !" _.:/=+-@".contains(*c))
        else {
            continue;
        };
        let fix = match unfit {
            '\u{300}'..='\u{36f}' => {
                "retype its accented letters: the accents are separate characters, which tags cannot hold"
            }
            _ => "use only letters, digits, spaces and `_ . : / = + - @`",
        };
        report.error(&path.child(key), "has a character that AWS does not allow in a tag", fix);
    }
}

/// A value may hold anything. Keys are also listed in a tag of keelup's, with commas between them.
pub(super) fn check_azure_tags(
    tags: &IndexMap<String, String>,
    makes_zone: bool,
    report: &mut Report,
) {
    for key in tags.keys() {
        let (message, fix) = if key.contains(['<', '>', '%', '&', '\\', '?', '/', ','])
            || key.to_lowercase().starts_with("keelup-")
        {
            (
                "is not a key that can be used on Azure",
                "choose one without `< > % & \\ ? / ,` that does not start with `keelup-`",
            )
        } else if makes_zone
            && (key.contains([' ', ':', '(', ')']) || key.starts_with(|c: char| c.is_ascii_digit()))
        {
            (
                "is not a tag key that a DNS zone accepts",
                "start with a letter, and leave out spaces, colons and parentheses",
            )
        } else {
            continue;
        };
        report.error(&KeyPath::dotted("tags").child(key), message, fix);
    }
}

/// For clouds that pass a pool's labels to the kubelet, which fails to start on a reserved one.
/// `own_domain` is the prefix of the labels that the cloud sets itself.
pub(super) fn check_node_labels(
    labels: &IndexMap<String, String>,
    own_domain: &str,
    path: &KeyPath,
    report: &mut Report,
) {
    let is_reserved = |domain: &str| {
        let is_among = |all: &[&str]| all.iter().any(|it| is_within(domain, it));
        domain == own_domain
            || (is_among(&["kubernetes.io", "k8s.io"])
                && !is_among(&["node.kubernetes.io", "kubelet.kubernetes.io"]))
    };
    for key in labels.keys().filter(|key| key.split_once('/').is_some_and(|it| is_reserved(it.0))) {
        let message = "has a reserved prefix, so the nodes would never join";
        report.error(&path.child(key), message, "use a prefix of your own, or node.kubernetes.io/");
    }
}
