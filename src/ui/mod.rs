//! The front ends. They show plans and run events, and hold no provisioning logic.
//!
//! ```text
//! keys, replies, reports ──Input──▶ App ──Effect──▶ event loop ──▶ work ──▶ targets
//!                                    └──draw──▶ screens, popups
//! ```
//!
//! Only the event loop touches the terminal or a cloud, so tests drive the `App` with plain values.

mod app;
mod appearance;
mod event_loop;
mod follow;
mod known_cluster;
mod plain;
mod request;
#[cfg(test)]
mod samples;
mod screens;
mod terminal;
pub mod text;
mod theme;
mod widgets;
mod work;

pub use appearance::{Appearance, AppearanceOptions, banner};
pub use follow::{Progress, follow};
pub use plain::{PlainOutcome, ask_line_by_line};

use crate::answers::{Shape, own_presets};
use crate::engine::{Outcome, Purpose, StateFolder};
use crate::form::{AnswersSource, Draft, DraftKeeper, WizardEnv};
use crate::run::Prepared;
use crate::targets::lookups::usual_aws_region;
use app::App;
use work::Work;

/// How the wizard ended.
#[derive(Debug)]
pub struct WizardOutcome {
    pub exit: Exit,
    /// Where the answers are, as they were at the end.
    pub source: Option<AnswersSource>,
    pub is_draft_kept: bool,
    /// Warnings from saving, printed after the full screen closes.
    pub remarks: Vec<String>,
}

#[derive(Debug, Clone)]
pub enum Exit {
    /// Left without a run.
    Quit,
    /// Left without a run, by Ctrl-C or a signal.
    Interrupted,
    /// A run was started. If it was cut short, the outcome's status says so.
    Ran(Purpose, text::Subject, Outcome),
}

pub fn wizard_env() -> WizardEnv {
    let drafts = StateFolder::root().ok().map(|state| state.file("drafts"));
    let presets = own_presets::folders();
    WizardEnv { answers: Some(".".into()), presets, drafts, aws_region: usual_aws_region() }
}

/// Asks the questions, then previews and runs. Without a `draft` it asks what to start from.
pub async fn wizard(draft: Option<Draft>, appearance: Appearance) -> anyhow::Result<WizardOutcome> {
    // The first screen needs no schema, so the schema is built in the background.
    std::thread::spawn(Shape::root);
    let wizard_env = wizard_env();
    let drafts = DraftKeeper::start(wizard_env.drafts.clone());
    let app = match draft {
        Some(draft) => App::asking(draft, appearance),
        None => App::starting(wizard_env, appearance),
    };
    event_loop::run(app, Work::default(), drafts).await
}

/// Carries out a plan that is already confirmed, showing the dashboard and then the summary.
pub async fn dashboard(
    prepared: Prepared,
    appearance: Appearance,
) -> anyhow::Result<WizardOutcome> {
    let app = App::running(prepared.plan(), appearance);
    event_loop::run(app, Work::confirmed(prepared), DraftKeeper::start(None)).await
}
