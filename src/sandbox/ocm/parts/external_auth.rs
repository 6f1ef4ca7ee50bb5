//! External authentication, which replaces the OAuth server, and break-glass credentials.

use jiff::{SignedDuration, Timestamp};
use serde_json::Value;

use super::{Collection, store::Change};
use crate::{
    aws::AwsError,
    ocm::{
        cluster::Cluster,
        document::{Field, now, random_text},
        error::{Answer, NO_CONTENT, invalid, require},
        shape::{
            CERTIFICATES, HTTPS_URL,
            Shape::{Kind, List, Matching, Object, OneOf, Secret, Text, Time},
            TEXTS,
        },
    },
    timer::Timer,
};

const ISSUE_S: u32 = 30;
/// Ten minutes, less the time that a request may take to arrive.
const SHORTEST_LIFE: SignedDuration = SignedDuration::from_secs(595);
const LONGEST_LIFE: SignedDuration = SignedDuration::from_hours(24);

#[rustfmt::skip]
pub const PROVIDERS: Collection = Collection {
    route: "external_auth_config/external_auths",
    noun: "external-auth",
    shape: Kind("ExternalAuth", &[
        ("id*", Matching("[a-z]([-a-z0-9]*[a-z0-9])?")),
        ("issuer*", Object(&[("url*", HTTPS_URL), ("audiences*", TEXTS), ("ca", CERTIFICATES)])),
        ("claim", Object(&[
            ("mappings", Object(&[
                ("username", Object(&[("claim*", Text), ("prefix", Text), ("prefix_policy", Text)])),
                ("groups", Object(&[("claim*", Text), ("prefix", Text)])),
            ])),
            ("validation_rules", List(&Object(&[("claim*", Text), ("required_value*", Text)]))),
        ])),
        ("clients", List(&Object(&[
            ("id*", Text),
            ("secret", Secret),
            ("type", OneOf(&["confidential", "public"])),
            ("extra_scopes", TEXTS),
            ("component*", Object(&[("name*", Text), ("namespace*", Text)])),
        ]))),
    ]),
    methods: &["POST", "PATCH", "DELETE"],
    changeable: &["issuer", "claim", "clients"],
    unique: "id",
};

pub const CREDENTIALS: Collection = Collection {
    route: "break_glass_credentials",
    noun: "",
    shape: Kind(
        "BreakGlassCredential",
        &[("username", Matching("[a-zA-Z0-9.-]{0,35}")), ("expiration_timestamp", Time)],
    ),
    methods: &["POST"],
    changeable: &[],
    unique: "",
};

pub fn check_enabled(cluster: &Cluster) -> Answer<()> {
    require(cluster.has_external_auth(), "External authentication is not enabled for the cluster")
}

pub fn admit_provider(cluster: &Cluster, provider: &Value) -> Answer<()> {
    let is_alone = cluster.parts.list(PROVIDERS.route).iter().all(|it| it["id"] == provider["id"]);
    require(is_alone, "A cluster has at most one external authentication provider")?;
    let audiences = provider["issuer"]["audiences"].items();
    require(!audiences.is_empty(), "At least one audience is required")?;
    require(
        provider["clients"].items().iter().all(|client| audiences.contains(&client["id"])),
        "Each client's id must be among the audiences",
    )
}

pub fn admit_credential(cluster: &mut Cluster, credential: &mut Value) -> Answer<()> {
    check_enabled(cluster)?;
    if !credential["username"].is_set() {
        credential["username"] = random_text(12).into();
    }
    credential["expiration_timestamp"]
        .default_to(format!("{:.0}", Timestamp::now() + LONGEST_LIFE));
    let expires: Timestamp = credential["expiration_timestamp"].text().parse().map_err(invalid)?;
    require(
        (SHORTEST_LIFE..=LONGEST_LIFE).contains(&expires.duration_since(Timestamp::now())),
        "The credential must expire in 10 minutes to 24 hours",
    )?;
    credential["status"] = "created".into();
    let timer = Timer::start(&cluster.account, ISSUE_S);
    cluster.parts.begin(CREDENTIALS.route, credential["id"].text(), Change::Issue, timer);
    Ok(())
}

pub fn issue(cluster: &mut Cluster, id: &str) -> Answer<()> {
    let credential = cluster.parts.get_mut(CREDENTIALS.route, id)?;
    if credential["status"] == "created" {
        let user = format!("system:customer-break-glass:{}", credential["username"].text());
        let kubeconfig = cluster.kubernetes.issue_certificate(id, &user);
        credential["kubeconfig"] = kubeconfig.map_err(AwsError::internal)?.into();
        credential["status"] = "issued".into();
    }
    Ok(())
}

pub fn revoke_all(cluster: &mut Cluster) -> Answer {
    check_enabled(cluster)?;
    end(cluster, "revoked", |_| true);
    Ok(NO_CONTENT)
}

pub fn expire(cluster: &mut Cluster) {
    let expiry = |it: &Value| it["expiration_timestamp"].text().parse::<Timestamp>();
    end(cluster, "expired", |it| expiry(it).is_ok_and(|time| time <= Timestamp::now()));
}

fn end(cluster: &mut Cluster, status: &str, applies: impl Fn(&Value) -> bool) {
    for credential in cluster.parts.list_mut(CREDENTIALS.route) {
        if matches!(credential["status"].text(), "created" | "issued") && applies(credential) {
            cluster.kubernetes.revoke_certificate(credential["id"].text());
            credential.remove_field("kubeconfig");
            credential["status"] = status.into();
            if status == "revoked" {
                credential["revocation_timestamp"] = now().into();
            }
        }
    }
}
