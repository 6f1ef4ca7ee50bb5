//! The commands that repeat a run without the wizard.

use crate::form::{Draft, apply_command, program};
use crate::ui::request::Goal;

/// Each with a description.
pub struct Commands(Vec<(&'static str, String)>);

impl Commands {
    pub fn of(goal: &Goal, draft: Option<&Draft>) -> Self {
        const FROM_RECORD: &str = "From the cluster's record";
        let name = goal.cluster().map(|it| it.place.full_name()).unwrap_or_default();
        let cluster = format!("--cluster {}", shlex::try_quote(&name).unwrap_or_default());
        Self(match (goal, draft) {
            (Goal::Upgrade(_, step), _) => {
                vec![(FROM_RECORD, format!("{} upgrade {cluster} {}", program(), step.flag()))]
            }
            (Goal::Destroy(_), _) => {
                vec![(FROM_RECORD, format!("{} destroy {cluster}", program()))]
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
