//! Records each write before it is sent, so a rerun can reuse its token or wait for its result.
//!
//! The journal is optional, since ownership is read from the cloud. One that is missing, truncated
//! or unwritable never stops a run.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::{Address, READ_LAG};

/// After this long, whatever a request created is visible. Reusing its token could then only return
/// a resource that has since been deleted.
const TOKEN_LIFE: Duration = Duration::from_mins(2);

/// One line of the file, in JSON. Lines that do not parse are ignored.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(tag = "entry", rename_all = "snake_case")]
enum Line {
    Opened { format: u32 },
    Intent(Intent),
    Settled { address: Address },
}

/// A write that was about to be sent, with its idempotency token.
#[derive(Debug, Clone, Serialize, Deserialize)]
struct Intent {
    address: Address,
    /// A digest of the request, since a token may be reused only with the same input.
    input: String,
    token: String,
    time: Timestamp,
}

impl Intent {
    fn age(&self) -> Duration {
        Timestamp::now().duration_since(self.time).try_into().unwrap_or_default()
    }
}

/// A write-ahead log of the requests whose outcome is not yet known.
pub struct Journal {
    path: PathBuf,
    open: Mutex<HashMap<Address, Intent>>,
}

impl Journal {
    /// Reads the journal. Nothing is written until the first intent.
    pub fn load(path: &Path) -> Self {
        let bytes = fs::read(path).unwrap_or_default();
        let mut open = HashMap::new();
        for line in bytes.split(|byte| *byte == b'\n') {
            match serde_json::from_slice(line) {
                Ok(Line::Intent(intent)) => open.insert(intent.address.clone(), intent),
                Ok(Line::Settled { address }) => open.remove(&address),
                Ok(Line::Opened { .. }) | Err(_) => None,
            };
        }
        open.retain(|_, intent| intent.age() < TOKEN_LIFE);
        Self { path: path.to_owned(), open: Mutex::new(open) }
    }

    /// Rewrites the file with the open intents, which also repairs a truncated last line.
    pub fn begin(&self) {
        let open = self.open();
        let intents = open.values().cloned().map(Line::Intent);
        let text: String =
            [Line::Opened { format: 1 }].into_iter().chain(intents).map(text_of).collect();
        warn_unless_written(fs::write(&self.path, text));
    }

    /// Deletes the file, once the cluster is gone.
    pub fn discard(&self) {
        fs::remove_file(&self.path).ok();
    }

    /// How much longer any unanswered request may take to show up in reads.
    pub fn unconfirmed_for(&self) -> Duration {
        let youngest = self.open().values().map(Intent::age).min();
        youngest.map_or(Duration::ZERO, |age| READ_LAG.saturating_sub(age))
    }

    pub(super) fn unconfirmed_at(&self, address: &Address) -> Duration {
        self.open()
            .get(address)
            .map_or(Duration::ZERO, |intent| READ_LAG.saturating_sub(intent.age()))
    }

    /// Records that `request` is about to be sent, and returns its idempotency token.
    pub(super) fn intend(&self, address: &Address, request: &Value) -> String {
        let input = hex::encode(Sha256::digest(request.to_string()));
        let mut open = self.open();
        let earlier = open.get(address).filter(|it| it.input == input && it.age() < TOKEN_LIFE);
        // Hyphenated, because EKS wants at least 33 characters.
        let token = earlier.map_or_else(|| uuid::Uuid::new_v4().to_string(), |it| it.token.clone());
        let time = Timestamp::now();
        let intent = Intent { address: address.clone(), input, token: token.clone(), time };
        open.insert(address.clone(), intent.clone());
        self.append(Line::Intent(intent));
        token
    }

    /// Records that no request for `address` is outstanding.
    pub(super) fn settle(&self, address: &Address) {
        if self.open().remove(address).is_some() {
            self.append(Line::Settled { address: address.clone() });
        }
    }

    fn append(&self, line: Line) {
        let file = File::options().append(true).create(true).open(&self.path);
        warn_unless_written(file.and_then(|mut file| file.write_all(text_of(line).as_bytes())));
    }

    fn open(&self) -> MutexGuard<'_, HashMap<Address, Intent>> {
        self.open.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn text_of(line: Line) -> String {
    format!("{}\n", serde_json::json!(line))
}

fn warn_unless_written(result: io::Result<()>) {
    if let Err(error) = result {
        tracing::warn!("the journal could not be written: {error}");
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::sample::Index;
    use proptest::test_runner::{Config, RngSeed};
    use serde_json::json;

    use super::*;

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn damage_loses_no_line_before_it_and_none_written_after(
            steps in vec((0..4_u8, any::<bool>()), 1..12),
            cut in any::<Index>(),
            noise in vec(any::<u8>(), 0..40),
        ) {
            let folder = tempfile::tempdir().unwrap();
            let path = folder.path().join("journal");
            let journal = Journal::load(&path);
            let tokens = |journal: &Journal| -> HashMap<Address, String> {
                journal.open().iter().map(|(at, it)| (at.clone(), it.token.clone())).collect()
            };
            journal.begin();
            let mut moments = vec![(0, HashMap::new())];
            for (number, settles) in steps {
                let address = Address::new(format!("nodes.{number}"));
                if settles {
                    journal.settle(&address);
                } else {
                    journal.intend(&address, &json!({}));
                }
                moments.push((fs::read(&path).unwrap().len(), tokens(&journal)));
            }
            let bytes = fs::read(&path).unwrap();
            let kept = &bytes[..cut.index(bytes.len() + 1)];
            fs::write(&path, [kept, b"\xff", &noise].concat()).unwrap();

            let mut expected = moments.into_iter().rfind(|it| it.0 <= kept.len()).unwrap().1;
            let journal = Journal::load(&path);
            prop_assert_eq!(&tokens(&journal), &expected);
            journal.begin();
            let later = Address::new("cluster");
            expected.insert(later.clone(), journal.intend(&later, &json!({})));
            prop_assert_eq!(tokens(&Journal::load(&path)), expected);
        }

        #[test]
        fn no_time_in_the_file_makes_a_run_wait_longer_than_reads_lag(
            time in "(-00)?[0-9]{4}-(0[1-9]|1[0-3])-[0-3][0-9]T[0-2][0-9]:00:[0-6]0(Z|[+-]23:59)",
        ) {
            let file = tempfile::NamedTempFile::new().unwrap();
            let line = json!({"entry": "intent", "address": "a", "input": "", "token": "", "time": time});
            fs::write(&file, line.to_string()).unwrap();
            let journal = Journal::load(file.path());
            journal.begin();
            prop_assert!(journal.unconfirmed_for() <= READ_LAG);
        }
    }

    #[test]
    fn a_token_outlives_the_process_until_its_request_is_settled_or_changed() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("journal");
        let (nat, request) = (Address::new("network.nat-1"), json!({"subnet": "a"}));
        let token = Journal::load(&path).intend(&nat, &request);

        let mut torn = fs::read(&path).unwrap();
        torn.extend(b"\xff\x00\n{\"entry\":\"inte");
        fs::write(&path, torn).unwrap();
        let journal = Journal::load(&path);
        journal.begin();
        assert!(journal.unconfirmed_at(&nat) > Duration::ZERO);
        assert_eq!(journal.intend(&nat, &request), token);
        assert_ne!(journal.intend(&nat, &json!({"subnet": "b"})), token);

        journal.settle(&nat);
        assert_eq!(Journal::load(&path).unconfirmed_for(), Duration::ZERO);
    }
}
