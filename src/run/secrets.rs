//! The passwords that keelup has generated for a cluster, from its cloud's secret store.

use secrecy::SecretString;

use super::session::Session;
use crate::answers::Answers;
use crate::engine::Fault;
use crate::targets::GeneratedSecret;

/// Reads a cluster's generated passwords.
pub struct Secrets(Session);

impl Secrets {
    pub async fn of(answers: &Answers) -> Result<Self, Fault> {
        Session::open(answers).await.map(Self)
    }

    pub fn all(&self) -> Vec<GeneratedSecret> {
        self.0.target.secrets()
    }

    pub async fn fetch(&self, key: &str) -> Result<SecretString, Fault> {
        self.0.target.secret(key).await
    }
}
