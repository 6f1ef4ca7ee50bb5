//! The popups: what each holds and says.

use std::path::PathBuf;

use ratatui::layout::Constraint::Length;
use ratatui::layout::{Margin, Rect};
use ratatui::style::Style;
use ratatui::text::Line;
use secrecy::SecretString;

use super::search::Search;
use super::suggestions::Suggestions;
use crate::answers::KeyPath;
use crate::engine::ClusterLocation;
use crate::form::{DraftCopy, IndexedOption, Question};
use crate::ui::Exit;
use crate::ui::screens::Preview;
use crate::ui::text::{self, Subject, TonedText};
use crate::ui::theme::Theme;
use crate::ui::widgets::{
    Canvas, Editor, Hint, cells, key_name, line, padded, span, toned, wrap_hanging,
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
    Unsaved(Exit),
    /// Every run from the wizard starts here.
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
    /// The cluster's name, which accepts these risks and starts the run.
    Consent {
        cluster: String,
        risks: Vec<TonedText>,
    },
}

#[derive(Clone)]
pub enum AfterSaving {
    Stay,
    Run,
    Leave(Exit),
}

pub struct Confirmation {
    place: ClusterLocation,
    counts: String,
    cost: Option<String>,
    warnings: usize,
}

impl Confirmation {
    /// None unless the preview can be run.
    pub fn of(preview: &Preview) -> Option<Self> {
        let plan = preview.runnable()?;
        let (cost, warnings) = (preview.estimate().map(text::total), preview.warning_count());
        Some(Self { place: plan.place.clone(), counts: text::counts(plan), cost, warnings })
    }

    fn lines(&self, theme: &Theme) -> Vec<Line<'static>> {
        let Self { place, counts, cost, warnings } = self;
        let subject = Subject::of(place);
        let [name, account, region] = subject.labels();
        let facts = [
            (account, place.account.clone()),
            (region, Some(place.region.clone())),
            (name, Some(format!("{} ({})", place.cluster, place.target))),
            ("As", place.caller.clone()),
            ("Changes", Some(counts.trim_end_matches('.').to_owned())),
            ("Cost", cost.clone()),
        ];
        let row = |(name, value): (&str, Option<String>)| {
            Some(Line::from(vec![padded(name, 10, theme.muted), span(value?, theme.strong)]))
        };
        let mut lines: Vec<Line> = facts.into_iter().filter_map(row).collect();
        let billing = match subject {
            Subject::Cluster => "! These resources are billed until you destroy them.",
            Subject::Addons => "! The cluster's provider may bill for a load balancer.",
        };
        lines.extend([Line::default(), line(billing, theme.warning)]);
        let unread =
            format!("! The preview has {}, under Checks.", text::counted(*warnings, "warning"));
        lines.extend((*warnings > 0).then(|| line(unread, theme.warning)));
        lines
    }
}

impl Popup {
    pub fn hints(&self) -> &'static [Hint] {
        match self {
            Self::Help => &[("Esc", "close")],
            Self::Search(_) => &[("Enter", "go there"), ("↑↓", "select"), ("Esc", "cancel")],
            Self::Prompt(prompt) => match prompt.asking {
                Asking::Entry(..) => &[("Enter", "add"), ("Esc", "cancel")],
                Asking::Consent { .. } => &[("Enter", "start the run"), ("Esc", "go back")],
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
            Self::Confirm(_) => &[("y", "start the run"), ("n", "go back")],
        }
    }

    /// `keys` are those of the screen beneath, for the help.
    pub fn draw(&mut self, canvas: &mut Canvas, bounds: Rect, keys: &[Hint]) {
        if let Self::Search(search) = self {
            return search.draw(canvas, bounds);
        }
        let (theme, outer_width) = (canvas.theme, WIDTH.min(bounds.width));
        let width = usize::from(outer_width.saturating_sub(4));
        let (title, lines) = self.wording(keys, canvas);
        let hang = if matches!(self, Self::Help | Self::Confirm(_)) { 10 } else { 0 };
        let mut lines = wrap_hanging(lines, width, hang);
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
        let hint = |(key, action): &Hint| {
            [span(format!(" {key}"), theme.lead()), span(format!(" {action} "), theme.muted)]
        };
        canvas.bottom_right(area, self.hints().iter().flat_map(hint).collect());
    }

    fn wording(&self, keys: &[Hint], canvas: &Canvas) -> (String, Vec<Line<'static>>) {
        let said = |title: &str, words: &str| (title.to_owned(), vec![line(words, Style::new())]);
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
                    let ask = if collection.is_list() {
                        "The new item:"
                    } else {
                        "A name for the new entry:"
                    };
                    let lines = vec![
                        line(&collection.help, canvas.theme.muted),
                        Line::default(),
                        line(ask, Style::new()),
                    ];
                    (format!("{}: add", collection.label), lines)
                }
                Asking::Consent { cluster, risks } => {
                    const SHOWN: usize = 6;
                    let mut lines =
                        toned(Vec::from_iter(risks.iter().take(SHOWN).cloned()), canvas.theme);
                    let more =
                        format!("  and {} more, in the preview", risks.len().saturating_sub(SHOWN));
                    lines.extend((risks.len() > SHOWN).then(|| line(more, canvas.theme.warning)));
                    lines.extend([
                        Line::default(),
                        line(format!("To accept these, type {cluster}:"), Style::new()),
                    ]);
                    ("Risks".to_owned(), lines)
                }
                Asking::Name(entry) => said(
                    "Rename",
                    &format!(
                        "A new name for {entry}. If it already exists, the next run creates it again."
                    ),
                ),
                Asking::AnswersFile(AfterSaving::Run) => said(
                    "Save the answers first",
                    "You need the file to resume the run, and later to change or remove what it creates.",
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
            Self::Confirm(confirmation) => {
                ("Start the run?".to_owned(), confirmation.lines(canvas.theme))
            }
        }
    }
}
