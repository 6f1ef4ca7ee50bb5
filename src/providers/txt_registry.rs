//! external-dns's TXT registry, which records who owns each DNS record with any provider.
//!
//! Beside a record of type A at `app.example.com`, the controller keeps a TXT record at
//! `edns-a.app.example.com` that names its owner.

/// Ends in a dot so that the zone apex can be owned. Changing it would orphan every record.
const TXT_PREFIX: &str = "edns-%{record_type}.";
/// Stands for `*` in the name of a wildcard's ownership record.
const WILDCARD_REPLACEMENT: &str = "edns-wildcard";

/// The flags that make the controller use this registry format.
pub fn flags(owner: &str) -> [String; 4] {
    [
        "--registry=txt".to_owned(),
        format!("--txt-owner-id={owner}"),
        format!("--txt-prefix={TXT_PREFIX}"),
        format!("--txt-wildcard-replacement={WILDCARD_REPLACEMENT}"),
    ]
}

/// The owner id among a controller's arguments, if it uses this registry format.
pub fn owner_in<'a>(arguments: &[&'a str]) -> Option<&'a str> {
    let value = |flag: &str| arguments.iter().find_map(|it| it.strip_prefix(flag));
    value("--txt-owner-id=").filter(|_| value("--txt-prefix=") == Some(TXT_PREFIX))
}

/// Whether the text of a TXT record is an ownership record of one of `owners`.
pub fn names_owner(text: &str, owners: &[String]) -> bool {
    let mut labels = text.trim_matches('"').split(',');
    labels.next() == Some("heritage=external-dns")
        && labels
            .filter_map(|label| label.strip_prefix("external-dns/owner="))
            .any(|id| owners.iter().any(|it| it == id))
}

/// The name of the ownership record for a record of type `kind`.
pub fn ownership_record_name(kind: &str, name: &str) -> String {
    let prefix = TXT_PREFIX.replace("%{record_type}", &kind.to_lowercase());
    match name.split_once('.') {
        // Route 53 lists a wildcard in octal.
        Some(("*" | "\\052", parent)) => format!("{prefix}{WILDCARD_REPLACEMENT}.{parent}"),
        _ => prefix + name,
    }
}
