//! Identity providers, their htpasswd users, and the groups that make users administrators.

use serde_json::{Value, json};

use super::Collection;
use crate::ocm::{
    cluster::Cluster,
    document::{Field, fits, has_duplicates, new_id},
    error::{Answer, invalid, require},
    request::Request,
    shape::{
        CERTIFICATES, COUNT, HTTPS_URL,
        Shape::{self, Flag, Kind, List, Map, Matching, Object, OneOf, Secret, Text},
        TEXTS,
    },
};

/// The name of the provider that holds the admin user.
const ADMIN_PROVIDER: &str = "cluster-admin";
const BCRYPT_HASH: &str = r"\$2[aby]\$(0[4-9]|1[0-4])\$[./A-Za-z0-9]{53}";

/// Each type, and the field that holds its settings.
const TYPES: [(&str, &str); 6] = [
    ("GithubIdentityProvider", "github"),
    ("GitlabIdentityProvider", "gitlab"),
    ("GoogleIdentityProvider", "google"),
    ("HTPasswdIdentityProvider", "htpasswd"),
    ("LDAPIdentityProvider", "ldap"),
    ("OpenIDIdentityProvider", "open_id"),
];

const USERNAME: Shape = Matching("[^/:%]+");
const USER: Shape = Object(&[
    ("id", Text),
    ("username*", USERNAME),
    ("password", Secret),
    ("hashed_password", Secret),
]);
const IMPORT: Shape = Object(&[("items*", List(&USER)), ("page", COUNT), ("size", COUNT)]);
pub const HTPASSWD: Shape =
    Object(&[("users*", Object(&[("kind", Text), ("items*", List(&USER))]))]);

#[rustfmt::skip]
pub const PROVIDERS: Collection = Collection {
    route: "identity_providers",
    noun: "identity-provider",
    shape: Kind("IdentityProvider", &[
        ("name*", Matching("(?i)[0-9a-z]+([-_][0-9a-z]+)*")),
        ("type*", Text),
        ("mapping_method", OneOf(&["claim", "add", "generate", "lookup"])),
        ("challenge", Flag),
        ("login", Flag),
        ("github", Object(&[
            ("client_id*", Text),
            ("client_secret*", Secret),
            ("organizations", List(&Matching(r"[^/\s]+"))),
            ("teams", List(&Matching("[^/]+/[^/]+"))),
            ("hostname", Matching("[A-Za-z0-9.:-]*")),
            ("ca", CERTIFICATES),
        ])),
        ("gitlab", Object(&[
            ("client_id*", Text),
            ("client_secret*", Secret),
            ("url*", HTTPS_URL),
            ("ca", CERTIFICATES),
        ])),
        ("google", Object(&[("client_id*", Text), ("client_secret*", Secret), ("hosted_domain", Text)])),
        ("htpasswd", HTPASSWD),
        ("ldap", Object(&[
            ("url*", Matching("ldaps?://.+")),
            ("bind_dn", Text),
            ("bind_password", Secret),
            ("insecure", Flag),
            ("ca", CERTIFICATES),
            ("attributes*", Object(&[("id*", TEXTS), ("email", TEXTS), ("name", TEXTS), ("preferred_username", TEXTS)])),
        ])),
        ("open_id", Object(&[
            ("client_id*", Text),
            ("client_secret*", Secret),
            ("issuer*", HTTPS_URL),
            ("claims*", Object(&[("email", TEXTS), ("name", TEXTS), ("preferred_username", TEXTS), ("groups", TEXTS)])),
            ("extra_scopes", TEXTS),
            ("extra_authorize_parameters", Map(&Text)),
            ("ca", CERTIFICATES),
        ])),
    ]),
    methods: &["POST", "PATCH", "DELETE"],
    changeable: &["type", "mapping_method", "github", "gitlab", "google", "ldap", "open_id"],
    unique: "name",
};

pub const HTPASSWD_USERS: Collection = Collection {
    route: "identity_providers/{id}/htpasswd_users",
    noun: "htpasswd-user",
    shape: USER,
    methods: &["POST", "PATCH", "DELETE"],
    changeable: &["password", "hashed_password"],
    unique: "username",
};

pub const GROUPS: Collection = Collection {
    route: "groups",
    noun: "",
    shape: Kind("Group", &[]),
    methods: &[],
    changeable: &[],
    unique: "id",
};

pub const MEMBERS: Collection = Collection {
    route: "groups/{id}/users",
    noun: "group-user",
    shape: Kind("User", &[("id*", USERNAME)]),
    methods: &["POST", "DELETE"],
    changeable: &[],
    unique: "id",
};

pub fn members(group: &str) -> String {
    MEMBERS.route.replace("{id}", group)
}

fn users_of(provider: &str) -> String {
    HTPASSWD_USERS.route.replace("{id}", provider)
}

pub fn htpasswd_users(cluster: &Cluster) -> impl Iterator<Item = &Value> {
    let providers = cluster.parts.list(PROVIDERS.route).iter();
    providers.flat_map(|provider| cluster.parts.list(&users_of(provider["id"].text())))
}

/// `admins` is the `htpasswd` field of the request for the cluster.
pub fn add_defaults(cluster: &mut Cluster, admins: &Value) {
    for group in ["cluster-admins", "dedicated-admins"] {
        cluster.parts.put(&GROUPS, GROUPS.route, json!({"id": group}));
    }
    let users = admins["users"]["items"].items();
    if users.is_empty() {
        return;
    }
    let id = new_id();
    let provider = json!({
        "id": id,
        "name": ADMIN_PROVIDER,
        "type": "HTPasswdIdentityProvider",
        "mapping_method": "claim",
        "htpasswd": {},
    });
    cluster.parts.put(&PROVIDERS, PROVIDERS.route, provider);
    add_users(cluster, &id, users);
    for user in users {
        cluster.parts.put(&MEMBERS, &members("cluster-admins"), json!({"id": user["username"]}));
    }
}

fn add_users(cluster: &mut Cluster, provider: &str, users: &[Value]) {
    for mut user in users.iter().cloned() {
        user["id"] = new_id().into();
        cluster.parts.put(&HTPASSWD_USERS, &users_of(provider), user);
    }
}

pub fn check_built_in_auth(cluster: &Cluster) -> Answer<()> {
    require(!cluster.has_external_auth(), "The cluster uses external authentication")
}

pub fn admit_provider(cluster: &mut Cluster, provider: &mut Value) -> Answer<()> {
    provider["mapping_method"].default_to("claim");
    let found = TYPES.iter().find(|(kind, _)| provider["type"] == *kind);
    let &(kind, field) = found.ok_or_else(|| invalid("Attribute 'type' is not a provider type"))?;
    require(
        TYPES.iter().all(|(_, it)| provider[it].is_set() == (*it == field)),
        format!("A {kind} has attribute '{field}', and that of no other type"),
    )?;
    require(
        provider["name"] != ADMIN_PROVIDER || field == "htpasswd",
        format!("The name '{ADMIN_PROVIDER}' is reserved"),
    )?;
    let settings = &provider[field];
    match field {
        "github" => check_github(settings),
        "ldap" => check_ldap(settings),
        "google" => require(
            settings["hosted_domain"].is_set() || provider["mapping_method"] == "lookup",
            "A hosted domain is required unless the mapping method is 'lookup'",
        ),
        "open_id" => require(
            ["email", "name", "preferred_username"]
                .iter()
                .any(|it| settings["claims"][it].is_set()),
            "At least one claim that identifies the user is required",
        ),
        "htpasswd" => {
            let is_new = !cluster.parts.has(PROVIDERS.route, provider["id"].text());
            require(is_new, "An htpasswd provider cannot be changed, only its users")?;
            let users = provider["htpasswd"].remove_field("users");
            check_users(users["items"].items())?;
            add_users(cluster, provider["id"].text(), users["items"].items());
            Ok(())
        }
        _ => Ok(()),
    }
}

fn check_github(github: &Value) -> Answer<()> {
    require(
        github["organizations"].is_set() != github["teams"].is_set(),
        "Exactly one of 'organizations' and 'teams' is required",
    )?;
    let is_public = fits(r"(?i)(.*\.)?github\.com", github["hostname"].text());
    require(!is_public, "Attribute 'github.hostname' is only for GitHub Enterprise")
}

fn check_ldap(ldap: &Value) -> Answer<()> {
    require(
        ldap["bind_dn"].is_set() == ldap["bind_password"].is_set(),
        "A bind DN and its password must be given together",
    )?;
    let uses_tls = ldap["url"].text().starts_with("ldaps:") || ldap["ca"].is_set();
    require(ldap["insecure"] != true || !uses_tls, "'insecure' excludes ldaps:// and a CA")
}

pub fn check_users(users: &[Value]) -> Answer<()> {
    let names: Vec<&str> = users.iter().map(|user| user["username"].text()).collect();
    require(!has_duplicates(&names), "User names must be unique")?;
    for (user, name) in users.iter().zip(names) {
        let is_name = !matches!(name.trim(), "" | "~" | "." | "..");
        require(is_name, format!("'{name}' is not a valid user name"))?;
        match (user["password"].as_str(), user["hashed_password"].as_str()) {
            (Some(password), None) => require(
                ["[!-~]{14,}", ".*[A-Z].*", ".*[a-z].*", ".*[^A-Za-z].*"]
                    .iter()
                    .all(|rule| fits(rule, password)),
                "A password needs 14 ASCII characters and no spaces, with upper case, lower case \
                 and a digit or symbol",
            ),
            (None, Some(hash)) => require(fits(BCRYPT_HASH, hash), "The hash must be from bcrypt"),
            _ => Err(invalid("Exactly one of 'password' and 'hashed_password' is required")),
        }?;
    }
    Ok(())
}

fn check_htpasswd(cluster: &Cluster, provider: &str) -> Answer<()> {
    let provider = cluster.parts.get(PROVIDERS.route, provider)?;
    require(provider["htpasswd"].is_object(), "The identity provider is not an htpasswd one")
}

pub fn admit_user(cluster: &Cluster, user: &mut Value, request: &Request) -> Answer<()> {
    check_htpasswd(cluster, request.id(1))?;
    // A new password replaces the old one in either form.
    for form in ["password", "hashed_password"] {
        if request.body[form].is_null() {
            user.remove_field(form);
        }
    }
    check_users(std::slice::from_ref(user))
}

pub fn import_users(cluster: &mut Cluster, request: &Request) -> Answer {
    let (provider, users) = (request.id(1), request.body["items"].items());
    check_htpasswd(cluster, provider)?;
    IMPORT.check(&request.body)?;
    check_users(&[cluster.parts.list(&users_of(provider)), users].concat())?;
    add_users(cluster, provider, users);
    let all = cluster.parts.list(&users_of(provider)).iter();
    request.page("HTPasswdUser", all.map(|it| HTPASSWD_USERS.show(cluster, it, request)).collect())
}
