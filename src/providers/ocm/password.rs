//! A generated password, which is a secret of its own in Secrets Manager.

use std::collections::BTreeSet;

use async_trait::async_trait;
use futures::future::try_join_all;
use secrecy::SecretString;
use serde::{Deserialize, Serialize};

use super::{HtpasswdUser, Record, RosaClient};
use crate::engine::{
    Effect, Fault, Field, FieldChange, FieldChanges, Handle, Kind, KindInfo, Live, OperationId,
    Permissions, RiskKind,
};
use crate::providers::aws::secrets::{self, SECRETS_MANAGER, SecretVersion};
use crate::providers::aws::{ClusterId, Tags};
use crate::providers::secret_refs::random_password;

/// Prefixes the password's version in the secret's version id. So one write sets both, and the
/// version is visible without permission to read the password.
const VERSION_LABEL: &str = "keelup-v";
const VERSION_ID: &str = "version_id";

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Password {
    pub name: String,
    /// 0 for a value that keelup did not write.
    pub version: u16,
    /// Never compared.
    pub holder: PasswordOwner,
    pub tags: Tags,
}

/// Whose password it is.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct PasswordOwner {
    pub provider: String,
    pub username: String,
    /// The answer that says where the password comes from.
    pub answer: String,
}

impl Handle<Password> {
    pub fn version_id(&self) -> String {
        self.output(VERSION_ID)
    }
}

/// `text` in the characters that both a secret's name and a tag can have.
pub fn escaped(text: &str) -> String {
    let spell = |byte: u8| match byte.is_ascii_alphanumeric() || b"_.@-".contains(&byte) {
        true => char::from(byte).to_string(),
        false => format!("+{byte:02x}"),
    };
    text.bytes().map(spell).collect()
}

pub(super) fn version_in(version_id: &str) -> Option<u16> {
    version_id.strip_prefix(VERSION_LABEL)?.split('-').next()?.parse().ok()
}

fn stored_as(version: u16, password: SecretString) -> SecretVersion {
    SecretVersion::new(&format!("{VERSION_LABEL}{version}-"), password)
}

impl Password {
    pub fn name_for(cluster_id: &ClusterId, answer: &str) -> String {
        format!("{}/{}", Record::name_for(cluster_id), escaped(answer))
    }

    /// The holder's generated password, wherever it is kept.
    pub async fn fetch(
        rosa_client: &RosaClient,
        holder: &PasswordOwner,
    ) -> Result<SecretString, Fault> {
        let name = Self::name_for(&rosa_client.aws.cluster_id, &holder.answer);
        let find = async {
            match secrets::describe(&rosa_client.aws, &name).await? {
                Some(secret) => {
                    Ok(secrets::current(&rosa_client.aws, &secret).await?.map(|it| it.value))
                }
                None => derived(rosa_client, holder).await,
            }
        };
        find.await?.ok_or_else(|| {
            Fault::permanent(format!("no password has been generated for {}", holder.username))
                .advise("run `keelup apply` to generate it")
        })
    }
}

/// The password that an existing user got from the seed. New users get a random one.
async fn derived(
    rosa_client: &RosaClient,
    holder: &PasswordOwner,
) -> Result<Option<SecretString>, Fault> {
    let Some(password) = rosa_client.fingerprints.derived_password(&holder.answer)? else {
        return Ok(None);
    };
    let id = HtpasswdUser::id_of(&holder.provider, &holder.username);
    Ok(HtpasswdUser::get(rosa_client, &id).await?.map(|_| password))
}

#[async_trait]
impl Kind for Password {
    type Client = RosaClient;
    const INFO: KindInfo = KindInfo {
        fixed: &["name"],
        fields: &[
            Field::derived("holder"),
            Field::harmless("tags"),
            Field::risky("version", RiskKind::Rotates, "a new password is generated"),
        ],
        permissions: Permissions {
            read: &["secretsmanager:DescribeSecret", "secretsmanager:ListSecrets"],
            update: &[
                "secretsmanager:GetSecretValue",
                "secretsmanager:PutSecretValue",
                "secretsmanager:TagResource",
                "secretsmanager:UntagResource",
            ],
            ..secrets::PERMISSIONS
        },
        ..KindInfo::quick("generated password", SECRETS_MANAGER)
    };

    async fn list(rosa_client: &RosaClient) -> Result<Vec<Live<Self>>, Fault> {
        let name_for = |answer: &String| Self::name_for(&rosa_client.aws.cluster_id, answer);
        // The list lags by minutes, so the ones that the answers call for are asked for by name.
        let mut names: BTreeSet<String> = rosa_client.generated.iter().map(name_for).collect();
        names.extend(secrets::names(&rosa_client.aws, &name_for(&String::new())).await?);
        let found = try_join_all(names.iter().map(|name| Self::get(rosa_client, name))).await?;
        Ok(found.into_iter().flatten().collect())
    }

    async fn get(rosa_client: &RosaClient, name: &str) -> Result<Option<Live<Self>>, Fault> {
        let found = secrets::describe(&rosa_client.aws, name).await?;
        Ok(found.map(|live| {
            let (name, current) = (live.id.clone(), live.spec.current.clone());
            let version = current.as_deref().and_then(version_in).unwrap_or(0);
            live.map(|labels| Self {
                name,
                version,
                holder: PasswordOwner::default(),
                tags: labels.managed,
            })
            .with_output(VERSION_ID, current)
        }))
    }

    fn chosen_id(&self) -> Option<String> {
        Some(self.name.clone())
    }

    /// A version never goes down, so a higher one is no difference.
    fn managed_part(&self, found: Self) -> Self {
        Self { version: found.version.min(self.version), holder: self.holder.clone(), ..found }
    }

    fn effect_of(change: &FieldChange) -> Effect {
        match change.field.as_str() {
            "name" => Effect::Replaces,
            "version" => Effect::Renews(VERSION_ID),
            _ => Effect::InPlace,
        }
    }

    async fn create(&self, rosa_client: &RosaClient, _token: &str) -> Result<String, Fault> {
        let first = match derived(rosa_client, &self.holder).await? {
            Some(password) => stored_as(1, password),
            None => stored_as(self.version, random_password()?),
        };
        let description = format!(
            "A password that keelup generated for {}",
            rosa_client.aws.cluster_id.owner_tag()
        );
        secrets::create(&rosa_client.aws, &self.name, &description, &first, &self.tags).await
    }

    async fn update(
        &self,
        rosa_client: &RosaClient,
        live: &Live<Self>,
        changes: &FieldChanges,
        _token: &str,
    ) -> Result<Option<OperationId>, Fault> {
        if changes.touch("tags") {
            secrets::retag(&rosa_client.aws, &self.name, &live.spec.tags, &self.tags).await?;
        }
        if changes.touch("version") {
            // Save the old password, which identifies the copy that an older kubeconfig reads.
            if let Some(old) = secrets::current(&rosa_client.aws, live).await? {
                rosa_client.files.save(&self.holder.answer, &old.value)?;
            }
            secrets::put(
                &rosa_client.aws,
                &self.name,
                &stored_as(self.version, random_password()?),
            )
            .await?;
        }
        Ok(None)
    }

    async fn delete(rosa_client: &RosaClient, live: &Live<Self>) -> Result<(), Fault> {
        rosa_client
            .files
            .forget(|answer| Self::name_for(&rosa_client.aws.cluster_id, answer) == live.id);
        secrets::delete(&rosa_client.aws, &live.id).await
    }
}
