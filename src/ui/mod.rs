//! The front ends. They show plans and fold events, and hold no provisioning logic.
//!
//! ```text
//! keys, replies, reports ──Input──▶ App ──Effect──▶ event loop ──▶ work ──▶ targets
//!                                    └──draw──▶ screens, popups
//! ```
//!
//! Only the event loop touches the terminal or a cloud, so tests drive the `App` with plain values.

mod app;
mod event_loop;
mod follow;
mod look;
mod plain;
#[cfg(test)]
mod samples;
mod screens;
mod terminal;
pub mod text;
mod theme;
mod widgets;
mod work;

use std::path::PathBuf;

pub use follow::{Progress, follow};
pub use look::{Look, Wishes, banner};
pub use plain::{Asked, ask_line_by_line};

use crate::answers::Shape;
use crate::engine::{Outcome, Purpose, StateFolder};
use crate::form::{Draft, DraftKeeper, Places};
use crate::run::Prepared;
use crate::targets::lookups::usual_aws_region;
use app::App;
use work::Work;

/// How the wizard was left.
#[derive(Debug)]
pub struct Ending {
    pub exit: Exit,
    /// The file that holds the answers as they were at the end, if one does.
    pub saved_to: Option<PathBuf>,
    pub is_draft_kept: bool,
    /// What saving had to say, which must not vanish with the screen.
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

pub fn places() -> Places {
    let drafts = StateFolder::root().ok().map(|state| state.file("drafts"));
    Places { answers: Some(".".into()), drafts, aws_region: usual_aws_region() }
}

/// Asks the questions, then previews and runs. Without a `draft` it asks what to start from.
pub async fn wizard(draft: Option<Draft>, look: Look) -> anyhow::Result<Ending> {
    // The first screen needs no schema, so that is worked out behind it.
    std::thread::spawn(Shape::root);
    let places = places();
    let drafts = DraftKeeper::start(places.drafts.clone());
    let app = match draft {
        Some(draft) => App::asking(draft, look),
        None => App::starting(places, look),
    };
    event_loop::run(app, Work::default(), drafts).await
}

/// Carries out a plan that is already confirmed, showing the dashboard and then the summary.
pub async fn dashboard(prepared: Prepared, look: Look) -> anyhow::Result<Ending> {
    let app = App::running(prepared.plan(), look);
    event_loop::run(app, Work::confirmed(prepared), DraftKeeper::start(None)).await
}
