//! The answers: their types, and how files and flags become checked values.
//!
//! ```text
//! presets, files, --set ──merge──▶ Document ──conform──▶ typed values ──rules──▶ Answers
//! ```
//!
//! Each option is written once, in [`types`]. Everything else here works from the schema that
//! those types derive.

pub mod calendar;
pub mod comments;
mod conform;
mod default_pool;
mod derived;
mod document;
mod explain;
mod extends;
pub mod file_paths;
mod file_schema;
mod format;
mod layer;
mod machine;
mod merge;
mod own_layer;
pub mod own_presets;
mod patch;
mod path;
mod portable;
pub mod presets;
mod problem;
#[cfg(test)]
mod properties;
#[cfg(test)]
mod reference;
mod rules;
mod secret;
mod shape;
mod source;
mod target_kind;
mod targeted;
pub mod text;
mod types;
mod version;
pub mod withheld;
pub mod yaml;
mod yaml_faults;

pub use default_pool::{DEFAULT_POOL, default_pool_path};
pub use document::{Checked, Document};
pub use explain::explain;
pub use file_schema::schema;
pub use format::Format;
pub use layer::{LayerSource, is_aside, is_extends};
pub use machine::{Accelerator, Architecture, Machine};
pub use own_layer::OwnLayer;
pub use patch::Patch;
pub use path::KeyPath;
pub use portable::*;
pub use problem::{Origin, Problem, Problems};
pub use rules::{
    INGRESS_PRIORITY, PODS_PRIORITY, POOL_VERSION_LAG, RETENTION_DAYS, address_shortage,
    cluster_ranges, overlap, range_problems, version_floors,
};
pub use secret::Secret;
pub use shape::{Choice, Field, Shape};
pub use source::{Source, merge_settings};
pub use target_kind::{TargetKind, TargetSet};
pub use types::*;
pub use version::{Channel, Version, version_numbers};

/// The word that stands for `choice` in an answers file.
pub fn word(choice: &impl serde::Serialize) -> String {
    serde_json::to_value(choice).map(|value| shape::as_typed(&value)).unwrap_or_default()
}
