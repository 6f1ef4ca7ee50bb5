//! Compares a blueprint with what exists, and carries out the difference. It knows no cloud.
//!
//! ```text
//! Catalog ──list──▶ Inventory ─┐
//!                              ├─▶ ChangeSet ──▶ Plan (to show), Job (to run) ──▶ Events
//!                  Blueprint ──┘
//! ```

mod address;
mod approval;
mod assessment;
mod blueprint;
mod catalog;
mod changes;
mod comparison;
mod confirmation;
mod connections;
mod consent;
mod converge;
mod decisions;
mod delays;
mod delete;
mod deletion;
mod deletion_guard;
mod deletion_plan;
mod dependencies;
mod diff;
mod drain;
mod driver;
mod events;
mod fault;
mod forecast;
mod held_back;
mod history;
mod holder;
mod inventory;
mod job;
mod journal;
mod kind;
mod live;
mod lookups;
mod mention;
mod plan;
mod planning;
mod polling;
mod pool_replacement;
mod progress;
mod pruning;
mod reference;
mod retry;
mod risk;
mod scheduler;
mod shared_reads;
mod state_folder;
mod stop;
#[cfg(test)]
mod tests;
mod wait;
mod worker;

pub use address::Address;
pub use blueprint::{AnyHandle, Blueprint, Handle, NodeBuilder, WaitPolicy};
pub use catalog::{Catalog, CatalogEntryBuilder};
pub use changes::{ChangeSet, PlanContext};
pub use connections::{Connections, Service};
pub use consent::{Consent, Selection};
pub use decisions::{ConsentRequest, Decisions};
pub use delays::{PendingReply, reporting_delays};
pub use deletion_guard::{InUse, Neighbours};
pub use diff::{FieldChange, FieldChanges};
pub use drain::Drain;

pub use events::{
    Event, Events, Failure, Item, Outcome, Output, Status, StepInfo, StepUpdate, TimedEvent,
};
pub use fault::{Fault, FaultClass, OrAbsent, Reply};
pub use forecast::Forecast;
pub use history::{AnswerChange, LastRun};
pub use holder::Holder;
pub use inventory::Inventory;
pub use job::Job;
pub use journal::Journal;
pub use kind::{
    Effect, Kind, KindId, KindInfo, LAST_OPERATION, OperationId, Permissions, Repeat, Replacement,
    Search, Syntax,
};
pub use live::{Health, Live, Owner};
pub use plan::{
    Action, Cause, ClusterLocation, Entry, Finding, Hold, Plan, Purpose, RecordPlan, Severity,
};
pub use polling::READ_LAG;
pub use progress::{LogLine, RunState, StepProgress, StepState};
pub use reference::{Outputs, is_plain_text, with_names};
pub use retry::{READ_ATTEMPTS, READ_DEADLINE, jittered, retry_after, retry_read};
pub use risk::{Field, Risk, RiskKind, Transition};
pub use scheduler::RetryRequests;
pub use shared_reads::{ReadCutoff, SharedReads, recently};
pub use state_folder::{RunLock, StateFolder};
pub use stop::may_write;
pub use wait::{Readiness, Wait};
