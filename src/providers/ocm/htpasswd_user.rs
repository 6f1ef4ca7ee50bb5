//! One user of an htpasswd provider. Each has its own claim, so that unmanaged users are kept.

use async_trait::async_trait;
use secrecy::{ExposeSecret, SecretString};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::claim::Claim;
use super::client::segment;
use super::document::redact;
use super::password::version_in;
use super::rosa_client::before_write;
use super::{Collection, IdentityProviders, OCM, Password, RosaClient, text};
use crate::answers::Admin;
use crate::engine::{
    Address, Fault, Field, FieldChanges, Kind, KindInfo, Live, OperationId, Owner, Permissions,
    Risk, Transition,
};
use crate::providers::aws::secrets;
use crate::providers::secret_refs::{self, SecretRef};

pub(super) const PATH: &str = "htpasswd_users";
pub(super) const PROVIDER_TYPE: &str = "HTPasswdIdentityProvider";
pub(super) const READS_PASSWORDS: Permissions = Permissions {
    create: &["secretsmanager:GetSecretValue"],
    update: &["secretsmanager:GetSecretValue"],
    ..Permissions::NONE
};
/// Prefixes the version id of a generated password. Existing claims have it.
const STORED: &str = "stored:";
/// Prefixes the legacy, seed-based fingerprint that covered all of a provider's passwords.
const OF_PROVIDER: &str = "provider:";

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct HtpasswdUser {
    provider: String,
    username: String,
    /// The address in its claim. Empty if it has none.
    claimed_as: String,
    /// Represents the password in comparisons. None if the password cannot be read.
    fingerprint: Option<String>,
    /// Never compared. None in what was found.
    password: Option<Source>,
}

/// Where a user's password comes from.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Source {
    #[serde(flatten)]
    pub secret_ref: SecretRef,
    /// The version of a generated password, from the answers.
    pub version: u16,
    /// The fingerprint in the provider's claim if no password has changed since the seed was used.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub under_seed: Option<String>,
}

impl HtpasswdUser {
    pub fn new(
        address: &str,
        (provider, username): (&str, &str),
        password: Source,
        fingerprint: Option<String>,
    ) -> Self {
        Self {
            provider: provider.to_owned(),
            username: username.to_owned(),
            claimed_as: address.to_owned(),
            fingerprint,
            password: Some(password),
        }
    }

    /// The fingerprint of a generated password, which requires no permission to read the password.
    pub fn stored(version_id: &str) -> String {
        format!("{STORED}{version_id}")
    }

    pub(super) fn id_of(provider: &str, username: &str) -> String {
        format!("{provider}/{username}")
    }

    pub fn secret_ref(&self) -> Option<&SecretRef> {
        self.password.as_ref().map(|source| &source.secret_ref)
    }

    /// The request body for this user, and the password in it.
    pub(super) async fn resolve(
        &self,
        rosa_client: &RosaClient,
    ) -> Result<(Value, SecretString), Fault> {
        let secret_ref = self.secret_ref().ok_or_else(|| Fault::permanent("it has no password"))?;
        let password = match self.version_id() {
            Some(id) => {
                let name = Password::name_for(&rosa_client.aws.cluster_id, &secret_ref.answer);
                secrets::value_of(&rosa_client.aws, &name, id).await.map_err(before_write)?
            }
            None => secret_refs::read(&secret_ref.from)?,
        };
        Ok((json!({ "username": self.username, "password": password.expose_secret() }), password))
    }

    pub(super) fn write_claim(&self, properties: &mut Map<String, Value>) {
        let (address, fingerprint) = (self.claimed_as.clone(), self.fingerprint.clone());
        let property = Claim::property(PATH, &Self::id_of(&self.provider, &self.username));
        properties.insert(property, Claim::Held { address, fingerprint }.to_string().into());
    }

    fn version_id(&self) -> Option<&str> {
        self.fingerprint.as_deref()?.strip_prefix(STORED)
    }

    /// The version of a generated password. Until that is stored, it is the one in the answers.
    fn version(&self) -> Option<u16> {
        version_in(self.version_id()?).or(self.password.as_ref().map(|source| source.version))
    }

    /// Whether `found` has this very password from before users had claims.
    fn is_unchanged_since_seed(&self, found: &Self) -> bool {
        let expected = self.password.as_ref().and_then(|source| source.under_seed.as_deref());
        let claimed = found.fingerprint.as_deref().and_then(|it| it.strip_prefix(OF_PROVIDER));
        expected.is_some() && expected == claimed && self.version().is_none_or(|it| it == 1)
    }

    /// The users of keelup's providers, or of one of them.
    async fn find(rosa_client: &RosaClient, only: Option<&str>) -> Result<Vec<Live<Self>>, Fault> {
        let cluster = rosa_client.installed_cluster().await?.filter(IdentityProviders::is_served);
        let Some(cluster) = cluster else { return Ok(Vec::new()) };
        let claim_on = |path: &str, key: &str| match Claim::read(
            cluster.property(&Claim::property(path, key))?,
            rosa_client.ocm.now(),
        )? {
            Claim::Held { address, fingerprint } => Some((address, fingerprint)),
            Claim::Leaving { .. } => None,
        };
        let (providers, mut found) =
            (format!("{}/{}", cluster.path, IdentityProviders::PATH), Vec::new());
        for provider in rosa_client.ocm.list(&providers, &[]).await? {
            let Some((name, id)) = text(&provider, "/name").zip(text(&provider, "/id")) else {
                continue;
            };
            let is_meant = provider["type"] == PROVIDER_TYPE && only.is_none_or(|it| it == name);
            let Some((_, of_all)) = claim_on(IdentityProviders::PATH, name).filter(|_| is_meant)
            else {
                continue;
            };
            let of_all = of_all.filter(|_| rosa_client.fingerprints.has_seed());
            let path = format!("{providers}/{}/{PATH}", segment(id));
            for user in rosa_client.ocm.list(&path, &[]).await? {
                let (username, id) = text(&user, "/username")
                    .zip(text(&user, "/id"))
                    .ok_or_else(|| Fault::incomplete("a user's name and id"))?;
                let key = Self::id_of(name, username);
                let (owner, claimed_as, fingerprint) = match claim_on(PATH, &key) {
                    Some((address, print)) => {
                        (Owner::Keelup(Address::new(&address)), address, print)
                    }
                    None => {
                        let print = of_all.as_ref().map(|it| format!("{OF_PROVIDER}{it}"));
                        (Owner::Cluster, String::new(), print)
                    }
                };
                let (provider, username) = (name.to_owned(), username.to_owned());
                let spec = Self { provider, username, claimed_as, fingerprint, password: None };
                let live = Live::new(key, owner, spec);
                found.push(live.with_output("path", Some(format!("{path}/{}", segment(id)))));
            }
        }
        Ok(found)
    }
}

fn risk_of_new_password(it: &Transition<'_>) -> Option<Risk> {
    let (found, wanted) =
        (HtpasswdUser::deserialize(it.found).ok()?, HtpasswdUser::deserialize(it.wanted).ok()?);
    let (user, source) = (&wanted.username, wanted.password.as_ref()?);
    let asked = Risk::rotates(format!("{user} gets a new password"));
    let unasked =
        |why: &str| Risk::interrupts(format!("the password of {user} stops working: {why}"));
    let left_out = || {
        unasked(&format!(
            "it was user-provided, and {} now generates one",
            source.secret_ref.answer
        ))
    };
    let old = found.fingerprint.as_deref();
    Some(match old.and_then(|it| it.strip_prefix(STORED)).map(version_in) {
        _ if old.is_none() && found.claimed_as.is_empty() => {
            unasked("keelup did not create that user")
        }
        // Without the seed or one of the provider's passwords, it is sent again as it stands.
        _ if old.is_some_and(|it| it.starts_with(OF_PROVIDER)) && source.under_seed.is_none() => {
            return None;
        }
        _ if !source.secret_ref.is_generated() => asked,
        Some(version) if version < wanted.version() => asked,
        Some(_) => unasked("the stored one has been lost or overwritten"),
        // Only the admin's password is generated by default.
        None if old.is_some_and(|it| it.starts_with(OF_PROVIDER))
            && (wanted.provider != Admin::PROVIDER || wanted.version() > Some(1)) =>
        {
            Risk::rotates(format!("{user} gets the password that the answers call for"))
        }
        None => left_out(),
    })
}

#[async_trait]
impl Kind for HtpasswdUser {
    type Client = RosaClient;
    const INFO: KindInfo = KindInfo {
        fixed: &["provider", "username"],
        fields: &[
            Field::harmless("claimed_as"),
            Field::derived("password"),
            Field::judged("fingerprint", risk_of_new_password),
        ],
        permissions: READS_PASSWORDS,
        ..KindInfo::quick("htpasswd user", OCM)
    };

    async fn list(rosa_client: &RosaClient) -> Result<Vec<Live<Self>>, Fault> {
        Self::find(rosa_client, None).await
    }

    async fn get(rosa_client: &RosaClient, id: &str) -> Result<Option<Live<Self>>, Fault> {
        let provider = id.split('/').next();
        Ok(Self::find(rosa_client, provider).await?.into_iter().find(|user| user.id == id))
    }

    fn chosen_id(&self) -> Option<String> {
        Some(Self::id_of(&self.provider, &self.username))
    }

    fn managed_part(&self, found: Self) -> Self {
        let is_same = self.fingerprint.is_none() || self.is_unchanged_since_seed(&found);
        let fingerprint = if is_same { &self.fingerprint } else { &found.fingerprint }.clone();
        Self { fingerprint, password: self.password.clone(), ..found }
    }

    async fn create(&self, rosa_client: &RosaClient, _token: &str) -> Result<String, Fault> {
        let provider = super::Part::<IdentityProviders>::get(rosa_client, &self.provider).await;
        let provider = (provider.map_err(before_write)?).ok_or_else(|| {
            Fault::new(super::fault::PROPAGATION_DELAY, "its identity provider does not exist yet")
        })?;
        let (body, password) = self.resolve(rosa_client).await?;
        rosa_client
            .patch_cluster(Map::new(), |all| self.write_claim(all))
            .await
            .map_err(before_write)?;
        let made =
            rosa_client.ocm.post(&format!("{}/{PATH}", provider.output("path")?), &body).await;
        made.map_err(|fault| redact(fault, &[password]))?;
        Ok(Self::id_of(&self.provider, &self.username))
    }

    async fn update(
        &self,
        rosa_client: &RosaClient,
        live: &Live<Self>,
        changes: &FieldChanges,
        _token: &str,
    ) -> Result<Option<OperationId>, Fault> {
        if changes.touch("fingerprint") {
            let (body, password) = self.resolve(rosa_client).await?;
            rosa_client.ready_cluster().await?;
            let patch = json!({ "password": body["password"] });
            let sent = rosa_client.ocm.patch(live.output("path")?, &patch).await;
            sent.map_err(|fault| redact(fault, &[password]))?;
        }
        // Last, so that the password is sent again if the run ends in between.
        rosa_client.patch_cluster(Map::new(), |all| self.write_claim(all)).await.map(|()| None)
    }

    async fn delete(rosa_client: &RosaClient, live: &Live<Self>) -> Result<(), Fault> {
        rosa_client.ocm.delete(live.output("path")?).await?;
        let property = Claim::property(PATH, &live.id);
        rosa_client.patch_cluster(Map::new(), |all| drop(all.remove(&property))).await
    }
}
