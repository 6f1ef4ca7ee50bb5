//! Flux, and the Git repository that it deploys from.

mod flux;
mod repository;

pub(super) use flux::{Flux, find_flux};
pub use repository::{KUSTOMIZATION, REPOSITORY};
pub(super) use repository::{install, notice};
