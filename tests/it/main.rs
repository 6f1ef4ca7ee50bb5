#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod addons;
mod aks;
mod cli;
mod eks;
mod files;
mod import;
mod layers;
mod load;
mod presets;
mod released;
mod rosa;
mod rules;
mod sandbox;
mod support;
mod wizard;
