//! The popups: what each holds and says.

use std::path::PathBuf;
use std::sync::Arc;

use ratatui::layout::Constraint::Length;
use ratatui::layout::{Margin, Rect};
use ratatui::style::Style;
use ratatui::text::Line;
use secrecy::SecretString;

use super::confirmation::{Confirmation, Consenting};
use super::search::Search;
use super::suggestions::Suggestions;
use crate::answers::{Answers, KeyPath};
use crate::engine::Purpose;
use crate::form::{DraftCopy, IndexedOption, Question};
use crate::run::UpgradeStep;
use crate::ui::Exit;
use crate::ui::text;
use crate::ui::widgets::{
    Canvas, Cursor, Editor, Hint, cells, key_name, line, padded, span, wrap_hanging,
};

const WIDTH: u16 = 76;

const KEYS_EVERYWHERE: [Hint; 2] =
    [("Ctrl-Z", "suspend; `fg` resumes"), ("Mouse", "click or scroll; hold Shift to select text")];

pub enum Popup {
    Help,
    Search(Search),
    Prompt(Prompt),
    Remove(KeyPath),
    Discard(Box<DraftCopy>),
    Overwrite(PathBuf, AfterSaving),
    Unsaved(Leaving),
    Upgrade(Vec<UpgradeStep>, Cursor),
    Consent(Consenting),
    /// Every run from the wizard starts here, or from [`Asking::ClusterName`].
    Confirm(Confirmation),
}

/// Asks for one line of text.
pub struct Prompt {
    pub asking: Asking,
    pub editor: Editor,
    /// Why the last reply was refused.
    pub advice: Option<String>,
    pub suggestions: Suggestions,
}

pub enum Asking {
    /// A new entry for this collection, and the option to jump to afterwards, if any.
    Entry(Box<Question>, Option<IndexedOption>),
    Name(KeyPath),
    AnswersFile(AfterSaving),
    PrivateFile(KeyPath, SecretString),
    Kubeconfig(Arc<Answers>),
    /// It starts a destroy, or a run that needed consent.
    ClusterName(Confirmation),
}

/// Where the user goes from the questions.
#[derive(Clone)]
pub enum Leaving {
    Home,
    Exit(Exit),
}

#[derive(Clone)]
pub enum AfterSaving {
    Stay,
    Run,
    Leave(Leaving),
}

impl Popup {
    pub fn hints(&self) -> &'static [Hint] {
        match self {
            Self::Help => &[("Esc", "close")],
            Self::Search(search) if search.selected().is_none() => &[("Esc", "cancel")],
            Self::Search(_) => &[("Enter", "go there"), ("↑↓", "select"), ("Esc", "cancel")],
            Self::Prompt(prompt) => match prompt.asking {
                Asking::Entry(_, None)
                    if prompt.editor.is_blank() && !prompt.suggestions.is_pointing() =>
                {
                    &[("Enter", "go on without"), ("Esc", "cancel")]
                }
                Asking::Entry(..) => &[("Enter", "add"), ("Esc", "cancel")],
                Asking::ClusterName(Confirmation { purpose: Purpose::Destroy, .. }) => {
                    &[("Enter", "destroy"), ("Esc", "go back")]
                }
                Asking::ClusterName(_) => &[("Enter", "start the run"), ("Esc", "go back")],
                Asking::Kubeconfig(_) => &[("Enter", "add"), ("Esc", "cancel")],
                Asking::Name(_) => &[("Enter", "rename"), ("Esc", "cancel")],
                Asking::AnswersFile(_) | Asking::PrivateFile(..) => {
                    &[("Enter", "save"), ("Esc", "cancel")]
                }
            },
            Self::Remove(_) => &[("y", "remove"), ("n", "keep")],
            Self::Discard(_) => &[("y", "discard"), ("n", "keep")],
            Self::Overwrite(..) => &[("y", "overwrite"), ("n", "choose another name")],
            Self::Unsaved(_) => {
                &[("s", "save"), ("k", "keep the draft"), ("d", "discard"), ("Esc", "stay")]
            }
            Self::Upgrade(..) => &[("Enter", "preview"), ("↑↓", "select"), ("Esc", "cancel")],
            Self::Consent(_) => &[("y", "yes"), ("n", "no"), ("Esc", "decide later")],
            Self::Confirm(_) => &[("y", "start the run"), ("n", "go back")],
        }
    }

    /// Whether a reply to it can change a cluster.
    pub fn is_binding(&self) -> bool {
        matches!(
            self,
            Self::Confirm(_)
                | Self::Consent(_)
                | Self::Prompt(Prompt { asking: Asking::ClusterName(_), .. })
        )
    }

    /// `keys` are those of the screen beneath, for the help.
    pub fn draw(&mut self, canvas: &mut Canvas, bounds: Rect, keys: &[Hint]) {
        if let Self::Search(search) = self {
            return search.draw(canvas, bounds);
        }
        let (theme, outer_width) = (canvas.theme, WIDTH.min(bounds.width));
        let width = usize::from(outer_width.saturating_sub(4));
        let (title, lines) = self.wording(keys, canvas);
        let hang = match self {
            Self::Consent(_) => 2,
            Self::Help => 10,
            _ if self.is_binding() => 10,
            _ => 0,
        };
        let mut lines = wrap_hanging(lines, width, hang);
        let room = usize::from(bounds.height.saturating_sub(2));
        if matches!(self, Self::Consent(_)) && lines.len() > room {
            lines.truncate(room.saturating_sub(1));
            lines.push(line("… The preview has the rest.", theme.warning));
        }
        let typed_row = lines.len() + 1;
        if let Self::Prompt(prompt) = self {
            lines.extend([Line::default(), Line::default()]);
            lines.extend(prompt.suggestions.lines(prompt.editor.text(), theme));
            let advice = prompt.advice.iter().map(|advice| line(format!("✗ {advice}"), theme.bad));
            lines.extend(wrap_hanging(advice, width, 2));
        }

        let margin = u16::from(cells(lines.len() + 4) <= bounds.height);
        let area =
            bounds.centered(Length(outer_width), Length(cells(lines.len() + 2) + 2 * margin));
        let inner = canvas.overlay(area, &title).inner(Margin::new(0, margin));
        canvas.lines(inner, lines);
        if let Self::Prompt(prompt) = self {
            canvas.input(inner, typed_row, "> ", &prompt.editor);
        }
        if let Self::Upgrade(_, cursor) = self {
            canvas.select(
                Rect { y: inner.y + cells(cursor.at), height: 1, ..inner }.intersection(inner),
            );
        }
        let hint = |(key, action): &Hint| {
            [span(format!(" {key}"), theme.lead()), span(format!(" {action} "), theme.muted)]
        };
        canvas.bottom_right(area, self.hints().iter().flat_map(hint).collect());
    }

    fn wording(&self, keys: &[Hint], canvas: &Canvas) -> (String, Vec<Line<'static>>) {
        let said = |title: &str, words: &str| {
            (title.to_owned(), vec![line(text::with_program(words), Style::new())])
        };
        match self {
            Self::Help | Self::Search(_) => {
                let row = |(key, action): &Hint| {
                    Line::from(vec![
                        padded(key_name(key, canvas.ascii), 19, canvas.theme.lead()),
                        span(action, Style::new()),
                    ])
                };
                ("Keys".to_owned(), keys.iter().chain(&KEYS_EVERYWHERE).map(row).collect())
            }
            Self::Prompt(prompt) => match &prompt.asking {
                Asking::Entry(collection, _) => {
                    let ask = format!("{}:", collection.entry_prompt());
                    let lines = vec![
                        line(&collection.help, canvas.theme.muted),
                        Line::default(),
                        line(ask, Style::new()),
                    ];
                    (format!("{}: add", collection.label), lines)
                }
                Asking::ClusterName(confirmation) => {
                    let (title, mut lines) = confirmation.wording(canvas.theme);
                    lines.push(line(
                        format!("To go ahead, type {}:", confirmation.place.cluster),
                        Style::new(),
                    ));
                    (title, lines)
                }
                Asking::Kubeconfig(_) => said(
                    "Get a kubeconfig",
                    "The cluster is added to this file, and its other entries stay.",
                ),
                Asking::Name(entry) => said(
                    "Rename",
                    &format!(
                        "A new name for {entry}. If it already exists, the next run creates it again."
                    ),
                ),
                Asking::AnswersFile(AfterSaving::Run) => said(
                    "Save the answers first",
                    "With the file you can resume the run, or keep the answers in version control.",
                ),
                Asking::AnswersFile(_) => said(
                    "Save the answers",
                    "`keelup edit` reopens the file, and `--answers` replays it.",
                ),
                Asking::PrivateFile(..) => said(
                    "Save it to a file",
                    "This goes into a new file that only you can read, and the answers hold only its path. Keep secret files out of version control.",
                ),
            },
            Self::Remove(entry) => said("Remove", &format!("Remove {entry} from the answers?")),
            Self::Discard(copy) => said(
                "Discard",
                &format!("Discard the draft {}?", copy.name().unwrap_or("that has no name")),
            ),
            Self::Overwrite(path, _) => said(
                "Overwrite",
                &format!("{} has other contents. Replace it, and keep a backup?", path.display()),
            ),
            Self::Unsaved(_) => said(
                "Unsaved answers",
                "Your latest answers are not saved. If you keep the draft, you can resume it at the next start. Ctrl-C also keeps it.",
            ),
            Self::Upgrade(steps, _) => (
                "Upgrade".to_owned(),
                steps.iter().map(|it| line(it.label(), Style::new())).collect(),
            ),
            Self::Consent(consenting) => consenting.wording(canvas.theme),
            Self::Confirm(confirmation) => confirmation.wording(canvas.theme),
        }
    }
}
