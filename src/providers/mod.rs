//! Resource kinds and discovery, one module for each API that keelup calls.

pub mod aws;
pub mod azure;
pub mod dns_host;
pub mod download;
pub mod kubernetes;
pub mod ocm;
pub mod offer;
pub mod openid;
pub mod protection;
pub mod record_store;
pub mod resolver;
pub mod risks;
pub mod secret_refs;
pub mod txt_registry;
