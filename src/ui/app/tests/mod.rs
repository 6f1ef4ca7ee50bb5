//! Drives the app the way the event loop does, on a terminal in memory.

mod answering;
mod benchmark;
mod home;
mod monkey;
mod pictures;
mod running;

use std::path::PathBuf;
use std::time::Duration;

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers, MouseButton, MouseEvent, MouseEventKind};
use ratatui::Terminal;
use ratatui::backend::TestBackend;
use termprofile::TermProfile;

use super::{App, Appearance, Effect, Input};
use crate::answers::{Answers, KeyPath};
use crate::engine::{Plan, TimedEvent};
use crate::form::WizardEnv;
use crate::targets::ClusterSource;
use crate::targets::lookups::Offer;
use crate::ui::known_cluster::{Found, KnownCluster};
use crate::ui::request::RunRequest;
use crate::ui::samples;
use crate::ui::theme::Theme;

struct Driver {
    app: App,
    terminal: Terminal<TestBackend>,
    /// Those that the user's keys asked for, without the look-ups and drafts beside them.
    effects: Vec<Effect>,
    asides: Vec<Effect>,
    folder: tempfile::TempDir,
}

fn appearance() -> Appearance {
    Appearance {
        theme: Theme::built_in("dark", TermProfile::TrueColor).unwrap(),
        ..Appearance::default()
    }
}

impl Driver {
    fn of(app: App) -> Self {
        let terminal = Terminal::new(TestBackend::new(80, 24)).unwrap();
        let folder = tempfile::tempdir().unwrap();
        let mut driver = Self { app, terminal, effects: Vec::new(), asides: Vec::new(), folder };
        driver.app.take_effects();
        driver.draw();
        driver
    }

    fn starting() -> Self {
        Self::of(App::starting(WizardEnv::default(), appearance()))
    }

    fn at_home(clusters: Vec<KnownCluster>) -> Self {
        let mut driver = Self::starting();
        driver.find_clusters(clusters);
        driver
    }

    /// On the page of `shop`, once it has been read.
    fn on_page() -> Self {
        let mut driver = Self::at_home(vec![samples::cluster("shop")]);
        driver.read_clusters().press(KeyCode::Tab).keys("\n");
        driver
    }

    fn find_clusters(&mut self, clusters: Vec<KnownCluster>) -> &mut Self {
        self.send(Input::Clusters(ClusterSource::Aws, Found { clusters, failures: Vec::new() }))
    }

    /// Answers every reading so far.
    fn read_clusters(&mut self) -> &mut Self {
        for aside in std::mem::take(&mut self.asides) {
            if let Effect::Read(place, _) = aside {
                self.send(Input::Overview(place, Ok(samples::overview().into())));
            }
        }
        self
    }

    fn blank() -> Self {
        let mut driver = Self::starting();
        driver.keys("\n");
        driver
    }

    fn named() -> Self {
        let mut driver = Self::blank();
        driver.paste("shop");
        driver
    }

    /// At the preview of `plan`, with the account's reply in.
    fn previewing(plan: Plan) -> Self {
        let mut driver = Self::named();
        driver.control('r').send(Input::Verified(Ok(plan)));
        driver
    }

    fn running(reports: Vec<TimedEvent>) -> Self {
        let mut driver = Self::of(App::running(&samples::verified_plan(), appearance()));
        driver.send(Input::Progress(reports, Duration::from_secs(75)));
        driver
    }

    fn send(&mut self, input: Input) -> &mut Self {
        self.app.update(input);
        for effect in self.app.take_effects() {
            if matches!(&effect, Effect::Preview(request) if request.goal.cluster().is_none()) {
                self.app.update(Input::Sketched(samples::offline_plan()));
            }
            match effect {
                Effect::Keep(_) | Effect::LookUp(_) | Effect::Search(_) | Effect::Read(..) => {
                    self.asides.push(effect)
                }
                _ => self.effects.push(effect),
            }
        }
        self.draw()
    }

    /// Answers every look-up so far with these values and details.
    fn offer(&mut self, offers: &[(&str, &str)]) -> &mut Self {
        let offers: Vec<Offer> =
            offers.iter().map(|(value, detail)| Offer::new(*value, *detail)).collect();
        for aside in std::mem::take(&mut self.asides) {
            if let Effect::LookUp(lookup) = aside {
                self.send(Input::Offers(lookup, Ok(offers.clone())));
            }
        }
        self
    }

    fn draw(&mut self) -> &mut Self {
        self.terminal.draw(|frame| self.app.draw(frame)).unwrap();
        self
    }

    fn resize(&mut self, columns: u16, rows: u16) -> &mut Self {
        self.terminal.backend_mut().resize(columns, rows);
        self.draw()
    }

    fn press(&mut self, code: KeyCode) -> &mut Self {
        self.send(Input::Key(code.into()))
    }

    fn control(&mut self, letter: char) -> &mut Self {
        self.send(Input::Key(KeyEvent::new(KeyCode::Char(letter), KeyModifiers::CONTROL)))
    }

    fn step(&mut self, digit: char) -> &mut Self {
        self.send(Input::Key(KeyEvent::new(KeyCode::Char(digit), KeyModifiers::ALT)))
    }

    /// Types `text`, with Enter for each line break.
    fn keys(&mut self, text: &str) -> &mut Self {
        for c in text.chars() {
            self.press(if c == '\n' { KeyCode::Enter } else { KeyCode::Char(c) });
        }
        self
    }

    fn paste(&mut self, text: &str) -> &mut Self {
        self.send(Input::Paste(text.to_owned()))
    }

    fn find(&mut self, words: &str) -> &mut Self {
        self.control('f').paste(words).keys("\n")
    }

    fn mouse(&mut self, kind: MouseEventKind, column: u16, row: u16) -> &mut Self {
        self.send(Input::Mouse(MouseEvent { kind, column, row, modifiers: KeyModifiers::NONE }))
    }

    /// On the last place that shows `text`.
    #[track_caller]
    fn click(&mut self, text: &str) -> &mut Self {
        let screen = self.shows(text).screen();
        let (row, line) =
            screen.lines().enumerate().filter(|(_, it)| it.contains(text)).last().unwrap();
        // Each line starts with a quote.
        let column = line.split(text).next().unwrap().chars().count() - 1;
        self.mouse(MouseEventKind::Down(MouseButton::Left), column as u16, row as u16)
    }

    fn file(&self) -> PathBuf {
        self.folder.path().join("shop.yaml")
    }

    /// Answers the open prompt with a file in the test's own folder.
    fn name_file(&mut self) -> &mut Self {
        let path = self.file().display().to_string();
        self.control('u').paste(&path).keys("\n")
    }

    fn screen(&self) -> String {
        self.terminal.backend().to_string()
    }

    #[track_caller]
    fn shows(&mut self, text: &str) -> &mut Self {
        assert!(self.screen().contains(text), "no `{text}` on:\n{}", self.screen());
        self
    }

    #[track_caller]
    fn hides(&mut self, text: &str) -> &mut Self {
        assert!(!self.screen().contains(text), "`{text}` is on:\n{}", self.screen());
        self
    }

    #[track_caller]
    fn answered(&mut self, path: &str, text: &str) -> &mut Self {
        let given = self.app.draft().unwrap().get(&KeyPath::dotted(path));
        assert_eq!(given, Some(&text.into()), "on:\n{}", self.screen());
        self
    }

    #[track_caller]
    fn previewed(&self) -> &Answers {
        &self.requested().answers
    }

    #[track_caller]
    fn requested(&self) -> &RunRequest {
        match self.effects.last() {
            Some(Effect::Preview(request)) => request,
            other => panic!("{other:?} on:\n{}", self.screen()),
        }
    }

    fn has_run(&self) -> bool {
        self.effects.iter().any(|effect| matches!(effect, Effect::Run))
    }
}
