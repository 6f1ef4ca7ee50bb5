//! The checks for any cluster on AWS. A check that cannot run gives a warning.

pub mod account_plan;
pub mod permissions;
pub mod quotas;
pub mod references;
pub mod subnets;
