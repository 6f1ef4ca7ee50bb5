//! The ROSA module's admin user and identity providers.

use serde_json::Value;

use crate::answers::{Format, KeyPath, Shape};
use crate::import::definition::Entry;
use crate::import::draft::Draft;

const TYPES: [&str; 6] = ["github", "gitlab", "google", "htpasswd", "ldap", "openid"];

/// A variable `TYPE_idp_FIELD` is the answer `FIELD`, except for these.
const RENAMED: [(&str, &str); 9] = [
    ("ca", "ca_file"),
    ("ids", "attributes.id"),
    ("emails", "attributes.email"),
    ("names", "attributes.name"),
    ("preferred_usernames", "attributes.preferred_username"),
    ("claims_email", "claims.email"),
    ("claims_groups", "claims.groups"),
    ("claims_name", "claims.name"),
    ("claims_preferred_username", "claims.preferred_username"),
];

pub fn convert(vars: &Entry<'_>, rosa: &KeyPath, draft: &mut Draft) {
    if !vars.get("external_auth_providers_enabled").is_on() {
        admin(vars, &rosa.child("admin"), draft);
    }
    for (name, from) in vars.get("identity_providers").entries() {
        provider(from.get("name").text().unwrap_or(name), &from, draft);
    }
}

/// Either credential creates the user, whatever `create_admin_user` says.
fn admin(vars: &Entry<'_>, to: &KeyPath, draft: &mut Draft) {
    let [create, username, password] =
        ["create_admin_user", "admin_credentials_username", "admin_credentials_password"]
            .map(|name| vars.get(name));
    let is_wanted = create.is_on() || username.is_given() || password.is_given();
    draft.put(&create, &to.child("create"), is_wanted);
    draft.copy(&username, &to.child("username"));
    draft.secret(&password, &to.child("password"), "ROSA_ADMIN_PASSWORD");
}

fn provider(name: &str, from: &Entry<'_>, draft: &mut Draft) {
    let Some(kind) = TYPES.into_iter().find(|kind| from.get("idp_type").is(kind)) else {
        return from.refuse("a provider with a known `idp_type`");
    };
    let to = draft.add(from, &KeyPath::dotted("identity.providers"), name).child(kind);
    draft.copy(&from.get("mapping_method"), &to.child("mapping"));
    for (variable, given) in from.entries() {
        // Terraform wants the same keys in every provider, so the others' are often there, empty.
        if !given.is_given() {
            given.accept();
            continue;
        }
        let Some(field) = variable.strip_prefix(&format!("{kind}_idp_")) else { continue };
        let key = to.join(RENAMED.iter().find(|it| it.0 == field).map_or(field, |it| it.1));
        match Shape::root().at(&key) {
            None => {}
            Some(_) if field == "users" => users(name, &given, &key, draft),
            Some(Shape::Text(Format::Secret)) => {
                draft.secret(&given, &key, &format!("{name}_{field}"))
            }
            Some(Shape::Text(Format::File)) => {
                draft.certificate(&given, &key, &format!("{name}-ca"))
            }
            Some(Shape::List { .. } | Shape::Map { .. }) => {
                draft.put_some(&given, &key, decoded(&given))
            }
            Some(shape) if shape.is_scalar() => draft.copy(&given, &key),
            Some(_) => {}
        }
    }
}

/// The module takes each list and map of a provider as a string of JSON.
fn decoded(from: &Entry<'_>) -> Option<Value> {
    let value = from.value()?;
    Some(value.as_str().and_then(|text| serde_json::from_str(text).ok()).unwrap_or(value))
}

fn users(provider: &str, from: &Entry<'_>, to: &KeyPath, draft: &mut Draft) {
    let users = decoded(from).unwrap_or_default();
    let names: Option<Vec<&str>> =
        users.as_array().and_then(|users| users.iter().map(|it| it["username"].as_str()).collect());
    let Some(names) = names else { return from.refuse("a list of users, each with a `username`") };
    for name in names {
        draft.secret(from, &to.child(name), &format!("{provider}_{name}_password"));
    }
}
