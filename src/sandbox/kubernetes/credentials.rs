//! The certificates, keys and tokens of one cluster.

use std::sync::Arc;

use base64::{Engine, engine::general_purpose::STANDARD};
use rcgen::{
    BasicConstraints, Certificate, CertificateParams, CertifiedIssuer, DnType,
    ExtendedKeyUsagePurpose, IsCa, KeyPair, KeyUsagePurpose,
};
use rustls::{
    ClientConfig, RootCertStore, ServerConfig, crypto::aws_lc_rs::default_provider,
    pki_types::PrivatePkcs8KeyDer, server::WebPkiClientVerifier,
};
use serde_json::{Value, json};
use tokio_rustls::{TlsAcceptor, TlsConnector};

use super::clients::ClientCertificate;

/// The user that the controllers and emulators act as, which the audit log leaves out.
pub const SYSTEM_USER: &str = "system:sandbox";

pub struct Credentials {
    pub authority: CertifiedIssuer<'static, KeyPair>,
    pub server: Certificate,
    pub server_key: KeyPair,
    pub service_account_key: KeyPair,
    pub admin_token: String,
    pub system_token: String,
}

impl Credentials {
    pub fn generate() -> anyhow::Result<Self> {
        let mut authority = CertificateParams::default();
        let name = &mut authority.distinguished_name;
        name.push(DnType::CommonName, "kubernetes");
        authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        authority.key_usages = vec![KeyUsagePurpose::KeyCertSign];
        let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate()?)?;

        let mut server = CertificateParams::new(["127.0.0.1".into(), "localhost".into()])?;
        server.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
        server.use_authority_key_identifier_extension = true;
        let server_key = KeyPair::generate()?;
        Ok(Self {
            server: server.signed_by(&server_key, &authority)?,
            authority,
            server_key,
            service_account_key: KeyPair::generate()?,
            admin_token: uuid::Uuid::new_v4().to_string(),
            system_token: uuid::Uuid::new_v4().to_string(),
        })
    }

    pub fn authority_data(&self) -> String {
        STANDARD.encode(self.authority.pem())
    }

    pub fn token_file(&self) -> String {
        format!(
            "{},sandbox-admin,sandbox-admin,system:masters\n{},{SYSTEM_USER},{SYSTEM_USER},system:masters\n",
            self.admin_token, self.system_token
        )
    }

    pub fn kubeconfig(&self, server: &str, token: &str) -> String {
        let cluster =
            json!({"server": server, "certificate-authority-data": self.authority_data()});
        kubeconfig(&cluster, &json!({"token": token}))
    }

    /// Presents the certificate of `server`, and accepts client certificates from this CA.
    pub fn acceptor(&self, server: &Self) -> anyhow::Result<TlsAcceptor> {
        let provider = Arc::new(default_provider());
        let clients =
            WebPkiClientVerifier::builder_with_provider(self.roots()?.into(), provider.clone());
        let key = PrivatePkcs8KeyDer::from(server.server_key.serialize_der());
        let config = ServerConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()?
            .with_client_cert_verifier(clients.allow_unauthenticated().build()?)
            .with_single_cert(vec![server.server.der().clone()], key.into())?;
        Ok(Arc::new(config).into())
    }

    pub(super) fn connector(
        &self,
        client: Option<&ClientCertificate>,
    ) -> anyhow::Result<TlsConnector> {
        let config = ClientConfig::builder_with_provider(Arc::new(default_provider()))
            .with_safe_default_protocol_versions()?
            .with_root_certificates(self.roots()?);
        let config = match client {
            Some(ClientCertificate { certificate, key }) => {
                let key = PrivatePkcs8KeyDer::from(key.serialize_der());
                config.with_client_auth_cert(vec![certificate.der().clone()], key.into())?
            }
            None => config.with_no_client_auth(),
        };
        Ok(Arc::new(config).into())
    }

    fn roots(&self) -> anyhow::Result<RootCertStore> {
        let mut roots = RootCertStore::empty();
        roots.add(self.authority.der().clone())?;
        Ok(roots)
    }
}

pub fn kubeconfig(cluster: &Value, user: &Value) -> String {
    let config = json!({
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": "sandbox",
        "contexts": [{"name": "sandbox", "context": {"cluster": "sandbox", "user": "sandbox"}}],
        "clusters": [{"name": "sandbox", "cluster": cluster}],
        "users": [{"name": "sandbox", "user": user}],
    });
    format!("{config:#}\n")
}
