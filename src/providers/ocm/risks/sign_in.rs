//! The risks of changing identity providers.

use super::{CLAIM, OUTDATED_FINGERPRINT, SECRETS, UNDER_SEED, each, is_unset, listed};
use crate::engine::{Field, Risk, RiskKind, Transition};
use crate::providers::ocm::htpasswd_user::PROVIDER_TYPE;

/// The output of a provider that has a certificate authority of its own.
pub const HAS_AUTHORITY: &str = "has_authority";
const NEW_CLIENT: &str = "the cluster signs in to the provider with other credentials";
const NEW_IDENTITIES: &str = "users get new identities, without the roles that they had";

const fn renames(path: &'static str) -> Field {
    Field::risky(path, RiskKind::Interrupts, NEW_IDENTITIES)
}

const fn client(path: &'static str) -> Field {
    Field::risky(path, RiskKind::Rotates, NEW_CLIENT)
}

pub const PROVIDER: &[Field] = &[
    CLAIM,
    SECRETS,
    UNDER_SEED,
    OUTDATED_FINGERPRINT,
    // Compared one by one, as resources of their own.
    Field::derived("users"),
    Field::judged("secrets_fingerprint", secrets),
    Field::judged("mapping_method", mapping),
    client("github.client_id"),
    renames("github.hostname"),
    Field::judged("github.organizations", members),
    Field::judged("github.teams", members),
    client("gitlab.client_id"),
    renames("gitlab.url"),
    client("google.client_id"),
    Field::judged("google.hosted_domain", |it| {
        Some(match it.new.as_str().filter(|it| !it.is_empty()) {
            Some(domain) => Risk::interrupts(format!("only accounts of {domain} can sign in")),
            None => Risk::exposes("accounts of any Google domain are accepted"),
        })
    }),
    renames("ldap.attributes.id"),
    Field::harmless("ldap.attributes.email"),
    Field::harmless("ldap.attributes.name"),
    Field::harmless("ldap.attributes.preferred_username"),
    Field::judged("ldap.bind_dn", |it| {
        Some(match is_unset(it.new) {
            true => {
                Risk::interrupts("sign-in fails unless the directory can be searched anonymously")
            }
            false => Risk::rotates(NEW_CLIENT),
        })
    }),
    Field::judged("ldap.insecure", |it| {
        Some(match *it.new == true {
            true => Risk::exposes("passwords go to the directory without TLS"),
            false => Risk::interrupts("sign-in fails unless the directory offers TLS"),
        })
    }),
    Field::risky(
        "ldap.url",
        RiskKind::Interrupts,
        "users that the new LDAP search does not find cannot sign in",
    ),
    client("open_id.client_id"),
    renames("open_id.issuer"),
    Field::harmless("open_id.claims.email"),
    Field::harmless("open_id.claims.name"),
    Field::harmless("open_id.claims.preferred_username"),
    Field::judged("open_id.claims.groups", |it| {
        Some(Risk::interrupts(format!(
            "people lose the groups in the claim {}",
            listed(it.dropped())?
        )))
    }),
    Field::judged("open_id.extra_scopes", |it| {
        Some(Risk::interrupts(format!(
            "sign-in no longer gets the claims of the scope {}",
            listed(it.dropped())?
        )))
    }),
    Field::harmless("open_id.extra_authorize_parameters.*"),
];

pub const TOKEN_ISSUER: &[Field] = &[
    CLAIM,
    SECRETS,
    UNDER_SEED,
    OUTDATED_FINGERPRINT,
    Field::judged("secrets_fingerprint", secrets),
    renames("issuer.url"),
    Field::risky("issuer.audiences", RiskKind::Interrupts, "tokens for the old client are refused"),
    renames("claim.mappings.username.claim"),
    renames("claim.mappings.username.prefix"),
    Field::derived("claim.mappings.username.prefix_policy"),
    Field::risky("claim.mappings.groups.claim", RiskKind::Interrupts, OTHER_GROUPS),
    Field::risky("claim.mappings.groups.prefix", RiskKind::Interrupts, OTHER_GROUPS),
    Field::judged("claim.validation_rules", |it| {
        let dropped =
            each(it.old).filter(|old| each(it.new).all(|new| new["claim"] != old["claim"]));
        Some(match listed(dropped.filter_map(|rule| rule["claim"].as_str())) {
            Some(claims) => {
                Risk::exposes(format!("tokens are accepted whatever their {claims} says"))
            }
            None => Risk::interrupts("tokens without the required claims are refused"),
        })
    }),
    Field::judged("clients", |it| {
        is_unset(it.new).then(|| Risk::interrupts("nobody can sign in to the console"))
    }),
];

const OTHER_GROUPS: &str = "users get different groups, without the roles of the old ones";

fn secrets(it: &Transition<'_>) -> Option<Risk> {
    let mut pointers = it.wanted["secrets"].as_object().into_iter().flat_map(|all| all.keys());
    Some(match it.outputs.contains_key(HAS_AUTHORITY) && !pointers.any(|it| it.ends_with("/ca")) {
        true => Risk::interrupts(
            "sign-in fails unless the provider's certificate is signed by a public CA",
        ),
        false => Risk::rotates("the provider's secret or certificate authority changes"),
    })
}

fn mapping(it: &Transition<'_>) -> Option<Risk> {
    if it.wanted["type"] == PROVIDER_TYPE {
        let message =
            "sign-in pauses while the provider is recreated, with only the users in the answers";
        Some(Risk::interrupts(message))
    } else if *it.old == "lookup" {
        Some(Risk::exposes("anyone who can sign in to the provider gets an OpenShift user"))
    } else {
        (*it.new == "lookup")
            .then(|| Risk::interrupts("only people who already have an OpenShift user can sign in"))
    }
}

fn members(it: &Transition<'_>) -> Option<Risk> {
    Some(Risk::interrupts(format!(
        "membership of {} no longer lets anyone sign in",
        listed(it.dropped())?
    )))
}
