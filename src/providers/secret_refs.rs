//! Resolves secret references at the moment they are sent, and generates passwords.

use secrecy::SecretString;
use serde::{Deserialize, Serialize};

use crate::answers::Secret;
use crate::engine::Fault;
use crate::files::read_text;

const WITHHELD: &str = "whose name is not repeated in case it is the secret itself";
const MAX_FILE_MIB: u64 = 1;

/// A reference to a secret, and the key of the answer that holds it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SecretRef {
    pub answer: String,
    pub from: Secret,
}

impl SecretRef {
    pub fn is_generated(&self) -> bool {
        self.from == Secret::Generate
    }
}

/// Reads a variable or a file, without the line ending that editors and `echo` add.
pub fn read(secret: &Secret) -> Result<SecretString, Fault> {
    let (text, place, fix) = match secret {
        Secret::Env(name) => (
            std::env::var(name).map_err(|_| "is not set".to_owned()),
            match is_surely_a_name(name) {
                true => format!("the environment variable {name}"),
                false => format!("its environment variable, {WITHHELD},"),
            },
            "export it, and run the same command",
        ),
        Secret::File(path) => (
            read_text(path.as_ref(), MAX_FILE_MIB).map_err(|error| error.to_string()),
            match path.contains(['.', '/']) {
                true => format!("the file {path}"),
                false => format!("its file, {WITHHELD},"),
            },
            "check the path",
        ),
        Secret::Generate => {
            return Err(Fault::permanent("a generated secret belongs to a cluster"));
        }
    };
    let problem = match text.as_deref().map(|text| text.trim_end_matches(['\r', '\n'])) {
        Ok("") => "is empty",
        Ok(text) => return Ok(text.into()),
        Err(problem) => problem,
    };
    Err(Fault::permanent(format!("{place} {problem}")).advise(fix))
}

/// `env:$NAME` is an easy slip for `env:NAME`, and puts the secret where its name belongs. Names
/// are words in capitals, which may end in a number.
fn is_surely_a_name(name: &str) -> bool {
    const LONGEST_WORD: usize = 15;
    name.split('_').all(|word| {
        let letters = word.trim_end_matches(|c: char| c.is_ascii_digit());
        word.len() <= LONGEST_WORD && letters.chars().all(|c| c.is_ascii_uppercase())
    })
}

/// A random password, not derived from any key.
pub fn random_password() -> Result<SecretString, Fault> {
    Ok(password(&random_bytes()?))
}

pub fn random_bytes() -> Result<[u8; 32], Fault> {
    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes)
        .map_err(|error| Fault::permanent(format!("there is no source of randomness: {error}")))?;
    Ok(bytes)
}

/// Four groups of five, sure to have both cases and a digit, without characters that look alike.
pub fn password(random: &[u8]) -> SecretString {
    const KINDS: [&str; 3] = ["ABCDEFGHJKLMNPQRSTUVWXYZ", "abcdefghijkmnpqrstuvwxyz", "23456789"];
    let any = KINDS.concat();
    let pick = |(index, byte): (usize, &u8)| {
        let choices = KINDS.get(index).copied().unwrap_or(&any).as_bytes();
        char::from(choices[usize::from(*byte) % choices.len()])
    };
    let characters: Vec<char> = random.iter().take(20).enumerate().map(pick).collect();
    characters.chunks(5).map(String::from_iter).collect::<Vec<_>>().join("-").into()
}
