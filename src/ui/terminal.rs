//! Takes over the terminal, and gives it back however the program ends.

use std::io::{self, IsTerminal, Write};
use std::mem::ManuallyDrop;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{LazyLock, Once};

use anyhow::{Context, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use crossterm::event::{DisableBracketedPaste, DisableMouseCapture, EnableBracketedPaste};
use crossterm::style::Print;
use crossterm::terminal::{
    BeginSynchronizedUpdate, Clear, ClearType, EndSynchronizedUpdate, EnterAlternateScreen,
    LeaveAlternateScreen,
};
use crossterm::{cursor, execute, queue};
use ratatui::Frame;
use ratatui::backend::CrosstermBackend;
use regex_lite::{Captures, Regex};
use rustix::process::{Signal, kill_current_process_group};

use super::Appearance;

/// Buttons and the wheel. Crossterm's own command also asks for every movement, and would wake us.
const REPORT_CLICKS: &str = "\x1b[?1000h\x1b[?1006h";

static TAKEN: AtomicBool = AtomicBool::new(false);

pub struct FullScreen {
    /// Its own `Drop` prints to stderr when the terminal has hung up, which panics.
    terminal: ManuallyDrop<ratatui::Terminal<CrosstermBackend<Output>>>,
    mouse: bool,
}

impl FullScreen {
    pub fn enter(appearance: &Appearance) -> anyhow::Result<Self> {
        ensure!(io::stdout().is_terminal(), "the full screen needs a terminal");
        restore_before_panics();
        let output =
            Output { frame: Vec::new(), has_only_16_colours: appearance.has_only_16_colours };
        let terminal = ratatui::Terminal::new(CrosstermBackend::new(output));
        let terminal = ManuallyDrop::new(terminal.context("cannot measure the terminal")?);
        let mut screen = Self { terminal, mouse: appearance.mouse };
        screen.take()?;
        Ok(screen)
    }

    /// Also after a shell has had the terminal, and left it in modes of its own.
    pub fn take(&mut self) -> anyhow::Result<()> {
        TAKEN.store(true, Ordering::SeqCst);
        let clicks = Print(if self.mouse { REPORT_CLICKS } else { "" });
        let take = || {
            crossterm::terminal::disable_raw_mode()?;
            crossterm::terminal::enable_raw_mode()?;
            let clear = Clear(ClearType::All);
            execute!(io::stdout(), EnterAlternateScreen, clear, EnableBracketedPaste, clicks)
        };
        take().context("cannot take over the terminal")?;
        // Forgets the last frame, so that the next is drawn in full.
        self.terminal.swap_buffers();
        Ok(())
    }

    /// Does what Ctrl-Z does outside raw mode, and returns once the shell has resumed the job.
    pub fn suspend(&mut self) -> anyhow::Result<()> {
        restore();
        kill_current_process_group(Signal::TSTP).ok();
        self.take()
    }

    pub fn ring_bell(&self) {
        execute!(io::stdout(), Print('\x07')).ok();
    }

    /// Through the terminal, so that it works over SSH too.
    pub fn copy(&self, text: &str) {
        let request = format!("\x1b]52;c;{}\x07", BASE64_STANDARD.encode(text));
        execute!(io::stdout(), Print(request)).ok();
    }

    pub fn draw(&mut self, render: impl FnOnce(&mut Frame)) -> anyhow::Result<()> {
        // A panic in another task has given the terminal back, and its message is on show.
        ensure!(TAKEN.load(Ordering::SeqCst), "stopped after an internal error");
        let frame = || {
            queue!(self.terminal.backend_mut(), BeginSynchronizedUpdate)?;
            self.terminal.draw(render)?;
            execute!(self.terminal.backend_mut(), EndSynchronizedUpdate)
        };
        frame().context("cannot draw on the terminal")
    }
}

impl Drop for FullScreen {
    fn drop(&mut self) {
        restore();
    }
}

/// Gathers a frame, so that it reaches the terminal in one piece.
struct Output {
    frame: Vec<u8>,
    has_only_16_colours: bool,
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.frame.extend_from_slice(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        let mut frame = std::mem::take(&mut self.frame);
        if self.has_only_16_colours {
            frame = with_basic_codes(&String::from_utf8_lossy(&frame)).into_bytes();
        }
        io::stdout().write_all(&frame)?;
        io::stdout().flush()
    }
}

/// Crossterm writes even the first 16 colours as 256-colour codes, which 16-colour terminals lack.
fn with_basic_codes(frame: &str) -> String {
    static COLOUR: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(r"([34])8;5;(\d+)").ok());
    let basic = |found: &Captures| {
        let ground = if &found[1] == "3" { 30 } else { 40 };
        match found[2].parse::<u8>() {
            Ok(index @ ..8) => (ground + index).to_string(),
            Ok(bright @ 8..16) => (ground + 52 + bright).to_string(),
            _ => found[0].to_owned(),
        }
    };
    let sequence = |part: &str| {
        let is_parameter = |c: char| c == '[' || c == ';' || c.is_ascii_digit();
        let (codes, rest) = part.split_at(part.find(|c| !is_parameter(c)).unwrap_or(0));
        match COLOUR.as_ref().filter(|_| rest.starts_with('m') && codes.contains("8;5;")) {
            Some(colour) => colour.replace_all(codes, basic).into_owned() + rest,
            None => part.to_owned(),
        }
    };
    frame.split_inclusive('\x1b').map(sequence).collect()
}

/// Errors are dropped: they mean that there is no terminal left to restore.
fn restore() {
    if TAKEN.swap(false, Ordering::SeqCst) {
        crossterm::terminal::disable_raw_mode().ok();
        let mut out = io::stdout();
        execute!(
            out,
            EndSynchronizedUpdate,
            DisableMouseCapture,
            DisableBracketedPaste,
            LeaveAlternateScreen,
            cursor::Show
        )
        .ok();
    }
}

/// Unwinding would restore the terminal too, but only after the message was lost with the screen.
fn restore_before_panics() {
    static INSTALLED: Once = Once::new();
    INSTALLED.call_once(|| {
        let report = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            restore();
            report(panic);
        }));
    });
}

#[cfg(test)]
#[path = "../../tests/it/support/pty.rs"]
mod pty;

#[cfg(test)]
mod tests {
    use portable_pty::CommandBuilder;

    use super::pty::Pty;
    use super::*;

    const IN_PTY: &str = "KEELUP_TEST_IN_PTY";

    #[test]
    fn sixteen_colours_are_asked_for_by_their_own_codes() {
        let frame = "\x1b[38;5;1;48;5;15m38;5;1m\x1b[38;5;1H";
        assert_eq!(with_basic_codes(frame), "\x1b[31;107m38;5;1m\x1b[38;5;1H");
    }

    /// Runs itself again in a pseudo-terminal, where it panics with the screen taken.
    #[test]
    fn a_panic_restores_the_terminal_and_stays_readable() {
        if std::env::var_os(IN_PTY).is_some() {
            let mut screen = FullScreen::enter(&Appearance::default()).unwrap();
            screen.draw(|frame| frame.render_widget("on the full screen", frame.area())).unwrap();
            screen.draw(|_| panic!("a planted fault")).unwrap();
        }
        let mut command = CommandBuilder::new(std::env::current_exe().unwrap());
        command.args(["a_panic_restores_the_terminal", "--nocapture"]);
        command.env(IN_PTY, "1");
        command.env("RUST_BACKTRACE", "0");
        let mut pty = Pty::spawn(command, 200, 50);
        assert_eq!(pty.wait_for_exit(), 101);
        pty.assert_restored();
        assert!(pty.screen().contains("a planted fault"), "{}", pty.screen());
        assert!(!pty.screen().contains("on the full screen"));
    }
}
