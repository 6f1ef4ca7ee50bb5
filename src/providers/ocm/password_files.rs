//! This machine's copies of generated passwords, which kubeconfigs and the summary point at.

use std::fs;
use std::path::{Path, PathBuf};

use secrecy::{ExposeSecret, SecretString};

use crate::engine::{Fault, StateFolder};
use crate::files::write_atomically;

const FOLDER: &str = "secrets";
const SEED_FILE: &str = "seed";

pub struct PasswordFiles {
    own: StateFolder,
    /// Where all accounts' copies used to be, and where older kubeconfigs still look.
    shared: StateFolder,
    /// Whether the cluster is known here in no other account, which could own the shared copies.
    is_only_account: bool,
}

impl PasswordFiles {
    pub(super) fn new(cluster_folder: &StateFolder, account: &str) -> Self {
        Self {
            own: cluster_folder.child(account).child(FOLDER),
            shared: cluster_folder.child(FOLDER),
            is_only_account: cluster_folder.accounts().iter().all(|it| it == account),
        }
    }

    /// The copy of the password for `answer`, if this machine has one.
    pub fn find(&self, answer: &str) -> Option<PathBuf> {
        self.folders().map(|folder| folder.file(answer)).find(|path| path.is_file())
    }

    pub fn save(&self, answer: &str, password: &SecretString) -> Result<PathBuf, Fault> {
        let (path, older) = (self.own.create()?.join(answer), self.shared.file(answer));
        let saved = fs::read_to_string(&path).ok();
        if saved.as_deref() == Some(password.expose_secret()) {
            return Ok(path);
        }
        // Only one that held the same password is known to be this cluster's.
        if self.is_only_account && saved.is_some() && fs::read_to_string(&older).ok() == saved {
            write(&older, password)?;
        }
        write(&path, password).map(|()| path)
    }

    /// Deletes the copies for the answers that `is_meant` picks.
    pub(super) fn forget(&self, is_meant: impl Fn(&str) -> bool) {
        let listings = self.folders().filter_map(|folder| fs::read_dir(folder.file("")).ok());
        for file in listings.flatten().flatten() {
            if is_meant(&file.file_name().to_string_lossy()) {
                fs::remove_file(file.path()).ok();
            }
        }
    }

    /// Nothing reads this machine's copy of a seed, whichever account it is from.
    pub fn forget_seed(&self) {
        fs::remove_file(self.shared.file(SEED_FILE)).ok();
    }

    fn folders(&self) -> impl Iterator<Item = &StateFolder> {
        [&self.own].into_iter().chain(self.is_only_account.then_some(&self.shared))
    }
}

fn write(path: &Path, password: &SecretString) -> Result<(), Fault> {
    write_atomically(path, password.expose_secret()).map_err(|error| {
        Fault::permanent(format!("{} could not be written: {error}", path.display()))
            .advise("set KEELUP_STATE_DIR to a folder that you can write to")
    })
}
