//! The wizard's questions, derived from the answers' schema, and the draft that they edit.
//!
//! Nothing here knows a terminal, and nothing lists options: a new one in the answer types is
//! asked without further work.

mod adding;
mod draft;
mod fuzzy;
mod index;
mod needed;
mod question;
mod questionnaire;
mod recorded;
mod recovery;
mod replay;
mod retarget;
mod saving;
mod start;
mod steps;
#[cfg(test)]
mod tests;
mod zones;

pub use adding::EntryStart;
pub use draft::Draft;
pub use fuzzy::{best_first, best_offers};
pub use index::{IndexedOption, JumpResult, indexed_options};
pub use question::{Alternative, Ask, Question};
pub use questionnaire::{QuestionFilter, questions};
pub use recovery::{DraftCopy, DraftKeeper};
pub use replay::{AnswersSource, apply_command, program, quoted};
pub use saving::{Saved, is_pem};
pub use start::{StartingPoint, WizardEnv};
pub use steps::STEPS;
pub use zones::ZoneStanding;
