//! The htpasswd identity providers, their users and the generated passwords.

use serde_json::json;

use super::Builder;
use crate::answers::{Admin, Mapping, Secret};
use crate::engine::Handle;
use crate::providers::ocm::{
    Cluster, Document, HtpasswdUser, IdentityProviders, Password, Source, escaped,
};
use crate::providers::secret_refs::SecretRef;
use crate::targets::rosa::names::Account;

impl Builder<'_> {
    /// Returns the users.
    pub(super) fn htpasswd(
        &mut self,
        (address, name): (&str, &str),
        mapping: Mapping,
        accounts: &[Account],
        cluster: &Handle<Cluster>,
    ) -> Vec<Handle<HtpasswdUser>> {
        let secret_ref: Vec<SecretRef> = accounts.iter().map(Account::secret_ref).collect();
        let under_seed = self.fingerprints.and_then(|it| it.under_seed(by_pointer(&secret_ref)));
        let mut users = Vec::new();
        for account in accounts {
            let own = format!("{address}.users.{}", escaped(&account.holder.username));
            let fingerprint = match account.from {
                Secret::Generate => {
                    // The admin keeps the password under a new name.
                    let of = if name == Admin::PROVIDER { address } else { &own };
                    Some(self.password(&format!("{of}.password"), account, cluster))
                }
                _ => self.fingerprints.and_then(|it| it.current([&account.secret_ref()])),
            };
            let source = Source {
                secret_ref: account.secret_ref(),
                version: account.version,
                under_seed: under_seed.clone(),
            };
            let user =
                HtpasswdUser::new(&own, (name, &account.holder.username), source, fingerprint);
            users.push((own, user));
        }
        let fields =
            json!({ "name": name, "type": "HTPasswdIdentityProvider", "mapping_method": mapping });
        let document = Document {
            users: users.iter().map(|(_, user)| user.clone()).collect(),
            ..Document::new(fields)
        };
        let provider = self.add_part::<IdentityProviders>(address, document, cluster).handle();
        let add =
            |(address, user)| self.aws.blueprint.add(address, user).inside(&provider).handle();
        let users: Vec<Handle<HtpasswdUser>> = users.into_iter().map(add).collect();
        self.seeded.extend(users.iter().map(Handle::any));
        users
    }

    /// Returns the password's fingerprint. A new cluster gets a new password.
    fn password(&mut self, address: &str, account: &Account, cluster: &Handle<Cluster>) -> String {
        let name = Password::name_for(&self.aws.cluster_id, &account.holder.answer);
        let (version, holder) = (account.version, account.holder.clone());
        let password = self.aws.add(address, |tags| Password { name, version, holder, tags });
        let password = password.inside(cluster).handle();
        self.seeded.push(password.any());
        HtpasswdUser::stored(&password.version_id())
    }
}

/// The seed's fingerprints took the passwords in the order of their JSON pointers, as texts.
fn by_pointer(passwords: &[SecretRef]) -> Vec<&SecretRef> {
    let mut numbered: Vec<(usize, &SecretRef)> = passwords.iter().enumerate().collect();
    numbered.sort_by_key(|(index, _)| index.to_string());
    numbered.into_iter().map(|(_, password)| password).collect()
}
