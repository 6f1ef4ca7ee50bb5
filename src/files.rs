//! Reading files as people save them, and writing so that a crash leaves the old contents or the new.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

/// No shell expands a `~` in a file or after `--flag=`, but people write it as if one would.
pub fn with_home(path: impl AsRef<Path>) -> PathBuf {
    match (path.as_ref().strip_prefix("~"), std::env::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => path.as_ref().to_owned(),
    }
}

/// A new file is readable by its owner only. An existing one keeps its permissions, and a symbolic
/// link keeps pointing at it.
pub fn write_atomically(path: &Path, contents: &str) -> io::Result<()> {
    let target = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    let folder = target.parent().unwrap_or(Path::new("/"));
    let mut draft = tempfile::NamedTempFile::new_in(folder)?;
    draft.write_all(contents.as_bytes())?;
    if let Ok(existing) = fs::metadata(&target) {
        draft.as_file().set_permissions(existing.permissions())?;
    }
    draft.as_file().sync_all()?;
    draft.persist(&target)?;
    File::open(folder)?.sync_all()
}

/// Writes a file for its owner's eyes only, and fails rather than replace one.
pub fn write_new(path: &Path, contents: &[u8]) -> io::Result<()> {
    let mut file = File::options().write(true).create_new(true).mode(0o600).open(path)?;
    file.write_all(contents)?;
    file.sync_all()
}

#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    #[error("cannot be read: {0}")]
    Io(#[from] io::Error),
    #[error("is larger than {0} MiB")]
    TooLarge(u64),
    #[error("is not in a text encoding that keelup reads")]
    NotText,
}

/// Stops reading at the limit, so that a device or a huge file is refused quickly.
pub fn read_bytes(path: &Path, limit_mib: u64) -> Result<Vec<u8>, ReadError> {
    let (mut bytes, limit) = (Vec::new(), limit_mib << 20);
    let length = File::open(path)?.take(limit + 1).read_to_end(&mut bytes)?;
    if length as u64 > limit { Err(ReadError::TooLarge(limit_mib)) } else { Ok(bytes) }
}

pub fn read_text(path: &Path, limit_mib: u64) -> Result<String, ReadError> {
    decode(&read_bytes(path, limit_mib)?)
}

/// UTF-8, or UTF-16 if a byte order mark says so.
pub fn decode(bytes: &[u8]) -> Result<String, ReadError> {
    match encoding_rs::UTF_8.decode(bytes) {
        (text, _, false) if !text.contains('\0') => Ok(text.into_owned()),
        _ => Err(ReadError::NotText),
    }
}
