//! A log file for each command that talks to a cloud.
//!
//! Only keelup's own lines are logged. They name calls, request ids and events, and never hold a
//! request, a reply or a credential, whereas the libraries' lines may.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::SubscriberExt;
use tracing_subscriber::util::SubscriberInitExt;

use crate::engine::StateFolder;

const FILES_KEPT: usize = 100;

/// Opened at the first line, so that merely opening the wizard leaves no log file.
static LOG: OnceLock<Option<(PathBuf, File)>> = OnceLock::new();

pub fn start() {
    let lines = tracing_subscriber::fmt::layer().with_target(false).with_writer(|| Writer);
    let own = Targets::new().with_target(env!("CARGO_CRATE_NAME"), Level::INFO);
    tracing_subscriber::registry().with(lines).with(own).try_init().ok();
}

pub fn path() -> Option<&'static Path> {
    LOG.get()?.as_ref().map(|(path, _)| path.as_path())
}

struct Writer;

impl Write for Writer {
    /// Errors are ignored: a logging failure must not fail a run.
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        if let Some((_, file)) = LOG.get_or_init(open) {
            (&*file).write_all(line).ok();
        }
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn open() -> Option<(PathBuf, File)> {
    let folder = StateFolder::root().ok()?.child("logs");
    let mut earlier: Vec<PathBuf> =
        fs::read_dir(folder.create().ok()?).ok()?.flatten().map(|it| it.path()).collect();
    earlier.retain(|path| path.extension().is_some_and(|extension| extension == "log"));
    earlier.sort();
    for path in earlier.iter().rev().skip(FILES_KEPT - 1) {
        fs::remove_file(path).ok();
    }
    let time = jiff::Timestamp::now().strftime("%Y%m%dT%H%M%S%.3fZ");
    let path = folder.file(&format!("{time}-{}.log", std::process::id()));
    let file = File::options().append(true).create(true).open(&path).ok()?;
    Some((path, file))
}
