//! The commands that repeat a run without the wizard.

use crate::form::{Draft, apply_command};
use crate::ui::request::{Goal, record_of};

/// Each with a description.
pub struct Commands(Vec<(&'static str, String)>);

impl Commands {
    pub fn of(goal: &Goal, draft: Option<&Draft>) -> Self {
        const FROM_RECORD: &str = "From the cluster's record";
        Self(match (goal, draft) {
            (Goal::Upgrade(cluster, step), _) => {
                vec![(FROM_RECORD, record_of(cluster).command("upgrade", &[&step.flag()]))]
            }
            (Goal::Destroy(cluster), _) => {
                vec![(FROM_RECORD, record_of(cluster).command("destroy", &[]))]
            }
            (_, None) => Vec::new(),
            (_, Some(draft)) => {
                let file = match draft.is_saved() {
                    true => "From the saved answers",
                    false => "From the answers, once Ctrl-S has saved them",
                };
                vec![
                    (file, apply_command(&draft.usual_file(), &[])),
                    ("Without a file, with every answer spelt out", draft.spelt_out_command()),
                ]
            }
        })
    }

    pub(super) fn len(&self) -> usize {
        self.0.len()
    }

    pub(super) fn with(&self, flags: &[String]) -> Vec<(&'static str, String)> {
        let flags = String::from_iter(flags.iter().map(|flag| format!(" {flag}")));
        self.0.iter().map(|(way, command)| (*way, format!("{command}{flags} --yes"))).collect()
    }
}
