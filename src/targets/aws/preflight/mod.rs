//! The checks that hold for any cluster on AWS. One that cannot run is a warning.

pub mod account_plan;
pub mod permissions;
pub mod quotas;
pub mod references;
pub mod subnets;
