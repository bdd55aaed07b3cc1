//! What made a result, so that it can be made again.

use indexmap::IndexMap;
use xxhash_rust::xxh3::Xxh3;

use super::stored;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Provenance {
    /// Of priori.
    pub version: String,
    /// Of the session.
    pub seed: u64,
    /// What `--set` gave.
    pub arguments: IndexMap<String, String>,
    /// Each file that ran and each entry at the prompt, in order.
    pub scripts: Vec<Script>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Script {
    pub name: String,
    pub text: String,
}

stored!(Provenance { version, seed, arguments, scripts });
stored!(Script { name, text });

/// The 128-bit XXH3 hash of some text and then some numbers, in hexadecimal. It is the same on
/// every machine and in every release.
pub fn digest(text: &str, numbers: &[f64]) -> String {
    let mut hash = Xxh3::new();
    hash.update(text.as_bytes());
    numbers.iter().for_each(|x| hash.update(&x.to_le_bytes()));
    format!("{:032x}", hash.digest128())
}
