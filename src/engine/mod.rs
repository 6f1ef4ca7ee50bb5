//! Compares a blueprint with what exists, and carries out the difference. It knows no cloud.
//!
//! ```text
//! Catalog ──list──▶ Survey ─┐
//!                           ├─▶ ChangeSet ──▶ Plan (to show), Job (to run) ──▶ Events
//!               Blueprint ──┘
//! ```

mod approval;
mod blueprint;
mod catalog;
mod changes;
mod comparison;
mod consent;
mod converge;
mod delays;
mod diff;
mod doubt;
mod drain;
mod driver;
mod events;
mod fault;
mod forecast;
mod held_back;
mod job;
mod journal;
mod kind;
mod mention;
mod plan;
mod polling;
mod progress;
mod pruning;
mod reference;
mod removals;
mod remove;
mod retry;
mod risk;
mod scheduler;
mod shared_reads;
mod state_folder;
mod stop;
mod succession;
mod survey;
mod survivors;
#[cfg(test)]
mod tests;
mod worker;

pub use blueprint::{Address, Blueprint, Handle, Patience, Placed};
pub use catalog::Catalog;
pub use changes::{ChangeSet, Context};
pub use consent::Consent;
pub use converge::LAST_OPERATION;
pub use delays::{PendingReply, reporting_delays};
pub use diff::{Changes, FieldChange};
pub use doubt::{InUse, Neighbours};
pub use drain::Drain;
pub use driver::Clouds;
pub use events::{
    Event, Events, Failure, Item, Outcome, Output, Report, Status, StepInfo, StepNews,
};
pub use fault::{Class, Fault, OrAbsent, Reply};
pub use forecast::Forecast;
pub use job::Job;
pub use journal::Journal;
pub use kind::{
    Effect, Health, Kind, KindInfo, Live, Owner, Permissions, Repeat, Replacement, Service, Syntax,
    Ticket,
};
pub use plan::{Action, Cause, Entry, Finding, Place, Plan, Purpose, Severity};
pub use progress::{LogLine, RunState, StepProgress, StepState};
pub use reference::{Outputs, with_names};
pub use retry::{READ_ATTEMPTS, READ_DEADLINE, persist, retry_after};
pub use risk::{Field, Risk, RiskKind, Transition};
pub use scheduler::Retries;
pub use shared_reads::{Horizon, SharedReads, recently};
pub use state_folder::{RunLock, StateFolder};
pub use stop::may_write;
pub use survey::{Search, Survey};
pub use worker::READ_LAG;
