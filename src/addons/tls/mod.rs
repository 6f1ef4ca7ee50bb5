//! cert-manager, an issuer for Let's Encrypt, and the ingress's default certificate.

mod cert_manager;
mod certificate;
mod checks;
mod identity;
mod install;
mod installation;
mod issuer;
mod release;

pub(super) use cert_manager::{CertManager, find_cert_manager};
pub use certificate::CERTIFICATE;
pub(super) use checks::check;
pub(super) use identity::Solvers;
pub(super) use install::{CertificateSlot, install};
use installation::Installation;
