//! The addresses that every target uses. They are stored in ownership tags, so they must not
//! change.

pub use crate::addons::addresses::*;

pub fn pool(name: &str) -> String {
    format!("nodes.{name}")
}
