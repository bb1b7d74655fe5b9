//! Secret values, and what a record holds in their place.
//!
//! In a release each value is replaced by a keyed digest of it. So a record can be read, compared and shown like any
//! other, and only the write of a Secret needs the values. Those, and the key, are kept in Secrets.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use ring::hmac;

use super::placeholder::{self, Piece};

const OPEN: &str = "(hidden:";
const CLOSE: &str = ")";
const DIGEST_BYTES: usize = 12;

/// Its clones share the values. Hiding one only adds to what can be looked up, so it counts as no change.
#[derive(Clone)]
pub struct Vault {
    key: Arc<[u8]>,
    /// They are under their digests.
    values: Arc<Mutex<BTreeMap<String, Vec<u8>>>>,
}

impl Vault {
    pub fn new(key: &[u8], values: BTreeMap<String, Vec<u8>>) -> Self {
        Self {
            key: key.into(),
            values: Arc::new(Mutex::new(values)),
        }
    }

    pub fn key(&self) -> &[u8] {
        &self.key
    }

    /// What stands for the value in a record.
    pub fn hide(&self, value: &[u8]) -> String {
        let signature = hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, &self.key), value);
        let bytes = signature.as_ref().iter().take(DIGEST_BYTES);
        let digest: String = bytes.map(|byte| format!("{byte:02x}")).collect();
        let hidden = format!("{OPEN}{digest}{CLOSE}");
        self.lock().insert(digest, value.to_vec());
        hidden
    }

    /// The same for a text that may be hidden already, as one from `export` is. It fails if that one is not known.
    pub fn hide_text(&self, text: &str) -> Result<String, &'static str> {
        if digest_of(text).is_none() {
            return Ok(self.hide(text.as_bytes()));
        }
        match self.reveal(text) {
            Some(_) => Ok(text.to_owned()),
            None => Err(
                "it stands for a value that this rollout does not have: put the real one in its place",
            ),
        }
    }

    /// Hides all of a text but its store details.
    pub fn hide_around_details(&self, text: &str) -> Result<String, &'static str> {
        let mut hidden = String::new();
        let mut stretch = String::new();
        for piece in placeholder::pieces(text) {
            match piece {
                Piece::Text(text) | Piece::Lookalike(text) => stretch += text,
                Piece::Hole { detail, default } => {
                    hidden += &self.hide_unless_empty(&std::mem::take(&mut stretch))?;
                    hidden += &match default {
                        None => format!("${{store.{detail}}}"),
                        Some(default) => {
                            format!("${{store.{detail}:-{}}}", self.hide_unless_empty(default)?)
                        }
                    };
                }
            }
        }
        // The end is hidden even if it is empty, so that every value shows that it has been.
        Ok(hidden + &self.hide_text(&stretch)?)
    }

    fn hide_unless_empty(&self, text: &str) -> Result<String, &'static str> {
        if text.is_empty() {
            return Ok(String::new());
        }
        self.hide_text(text)
    }

    pub fn reveal(&self, hidden: &str) -> Option<Vec<u8>> {
        self.lock().get(digest_of(hidden)?).cloned()
    }

    fn lock(&self) -> MutexGuard<'_, BTreeMap<String, Vec<u8>>> {
        self.values.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// It is `None` unless the text is exactly one hidden value.
pub fn digest_of(hidden: &str) -> Option<&str> {
    let digest = hidden.strip_prefix(OPEN)?.strip_suffix(CLOSE)?;
    let is_a_digest =
        digest.len() == 2 * DIGEST_BYTES && digest.bytes().all(|byte| byte.is_ascii_hexdigit());
    is_a_digest.then_some(digest)
}

/// Each hidden value in a text.
pub fn hidden_in(text: &str) -> impl Iterator<Item = &str> {
    let length = OPEN.len() + 2 * DIGEST_BYTES + CLOSE.len();
    let starts = text.match_indices(OPEN);
    starts
        .filter_map(move |(start, _)| text.get(start..start + length))
        .filter(|hidden| digest_of(hidden).is_some())
}

impl PartialEq for Vault {
    fn eq(&self, other: &Self) -> bool {
        self.key == other.key
    }
}

impl fmt::Debug for Vault {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("(hidden)")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn vault(key: &str) -> Vault {
        Vault::new(key.as_bytes(), BTreeMap::new())
    }

    #[test]
    fn a_digest_cannot_be_made_without_the_key() {
        assert_eq!(vault("one").hide(b"1234"), vault("one").hide(b"1234"));
        assert_ne!(vault("one").hide(b"1234"), vault("other").hide(b"1234"));
    }

    #[test]
    fn all_but_the_store_details_is_hidden_and_hiding_it_again_changes_nothing() {
        let vault = vault("key");
        let hidden = vault
            .hide_around_details("db://app:${store.data.pw:-tea}@db")
            .unwrap();
        let values: Vec<_> = hidden_in(&hidden)
            .map(|it| vault.reveal(it).unwrap())
            .collect();
        assert_eq!(values, [&b"db://app:"[..], b"tea", b"@db"]);
        assert!(hidden.contains("${store.data.pw:-(hidden:") && !hidden.contains("tea"));
        assert_eq!(vault.hide_around_details(&hidden).unwrap(), hidden);
    }

    #[test]
    fn a_value_that_another_rollout_has_hidden_is_refused() {
        assert!(
            vault("one")
                .hide_text(&vault("other").hide(b"1234"))
                .is_err()
        );
    }
}
