//! The screens. Each keeps its own state, lists its own keys, and asks the app for the rest.

mod cluster;
mod cluster_list;
mod form;
mod preview;
mod run;
mod start;

use crossterm::event::KeyEvent;
use ratatui::layout::Rect;
use secrecy::SecretString;

pub use cluster::{ClusterAction, ClusterPage};
pub use cluster_list::ClusterList;
pub use form::Form;
pub use preview::{Commands, Preview};
pub use run::Run;
pub use start::Start;

use super::text::TonedText;
use super::widgets::{Canvas, Hint, Hit};
use crate::answers::KeyPath;
use crate::form::{Draft, DraftCopy, Question};

/// From this many columns on there is room for more panes side by side.
const WIDE: u16 = 120;

pub trait Screen {
    /// Every key, for the help.
    fn keys(&self) -> &'static [Hint];

    /// The keys that work just now, the most useful first.
    fn hints(&self) -> Vec<Hint>;

    /// Whether `?` and `/` would be part of what is being typed.
    fn is_mid_text(&self) -> bool {
        false
    }

    fn press(&mut self, key: KeyEvent) -> Option<Intent>;

    fn paste(&mut self, _text: &str) -> Option<Intent> {
        None
    }

    fn click(&mut self, hit: Hit) -> Option<Intent>;

    /// The wheel was turned over the screen's document, as far as `key` moves.
    fn scroll_document(&mut self, key: KeyEvent);

    fn draw(&mut self, canvas: &mut Canvas, area: Rect);
}

/// What a screen asks of the app.
pub enum Intent {
    Open(Box<Draft>),
    Discard(Box<DraftCopy>),
    BackToStart,
    /// Show the page of the selected cluster.
    OpenCluster,
    Manage(ClusterAction),
    /// Search for clusters, and read those on the screen, again.
    Refresh,
    Search,
    /// Ask for a new entry of this collection. The text is what has been typed of it so far.
    AddTo(Box<Question>, String),
    Rename(KeyPath),
    Remove(KeyPath),
    /// Put this text into a private file, and make the file the answer.
    KeepInFile(KeyPath, SecretString),
    Preview,
    /// Go back to the questions, and to this one if it is given.
    Edit(Option<KeyPath>),
    Copy(String),
    Run,
    /// Forget every consent that was given for the preview.
    Withdraw,
    Retry(Vec<usize>),
    /// End a run that waits for a retry.
    GiveUp,
    Notify(TonedText),
    Quit,
}
