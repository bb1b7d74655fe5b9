//! `[keys]`: the default keys, with the user's in their place.

use std::collections::BTreeMap;

use crossterm::event::KeyEvent;
use serde::{Deserialize, Deserializer};
use toml::Spanned;

use super::bindings::{Action, Binding, bindings};
use super::key::{Key, Keys};

/// The place in the file of a key that the file does not set.
const DEFAULT: usize = 0;

#[derive(Clone, Debug, PartialEq)]
pub struct Keymap(BTreeMap<Action, Spanned<Keys>>);

impl Default for Keymap {
    fn default() -> Self {
        let keys = |binding: &Binding| Keys(binding.keys.split(' ').flat_map(str::parse).collect());
        Self(
            bindings()
                .map(|binding| {
                    (
                        binding.action,
                        Spanned::new(DEFAULT..DEFAULT, keys(binding)),
                    )
                })
                .collect(),
        )
    }
}

impl<'de> Deserialize<'de> for Keymap {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut keymap = Self::default();
        keymap.0.append(&mut BTreeMap::deserialize(deserializer)?);
        Ok(keymap)
    }
}

/// One key of one action.
#[derive(Clone, Copy)]
struct Bound<'a> {
    action: Action,
    key: &'a Key,
    /// Where the file sets it.
    offset: usize,
}

/// A key with two meanings.
pub struct Clash {
    /// Where in the file it got the second.
    pub offset: usize,
    pub cause: String,
}

impl Keymap {
    pub fn action(&self, event: KeyEvent) -> Option<Action> {
        let bound = self.all().find(|bound| bound.key.is(event))?;
        Some(bound.action)
    }

    pub fn names(&self, action: Action) -> impl Iterator<Item = &str> {
        self.all()
            .filter(move |bound| bound.action == action)
            .map(|bound| bound.key.name.as_str())
    }

    pub fn is_bound(&self, action: Action) -> bool {
        self.names(action).next().is_some()
    }

    /// The key to show for an action.
    pub fn name(&self, action: Action) -> &str {
        self.names(action).next().unwrap_or("(no key)")
    }

    /// Takes from the newer actions each default key that the file uses, here or among `others`.
    pub(in crate::config) fn give_way<'a>(&mut self, others: impl Iterator<Item = &'a Key>) {
        let mut taken: Vec<_> = others.map(|key| key.chord).collect();
        let chosen = self.all().filter(|bound| bound.offset != DEFAULT);
        taken.extend(chosen.map(|bound| bound.key.chord));
        for binding in bindings().filter(|binding| binding.gives_way) {
            if let Some(keys) = self.0.get_mut(&binding.action)
                && keys.span().start == DEFAULT
            {
                keys.get_mut().0.retain(|key| !taken.contains(&key.chord));
            }
        }
    }

    pub(in crate::config) fn action_of(&self, key: &Key) -> Option<Action> {
        let (code, modifiers) = key.chord;
        self.action(KeyEvent::new(code, modifiers))
    }

    pub(in crate::config) fn clash(&self) -> Option<Clash> {
        self.all().find_map(|later| {
            let earlier = self.all().find(|other| {
                other.key.chord == later.key.chord
                    && other.action != later.action
                    && other.offset <= later.offset
            })?;
            let cause = format!(
                "`{}` is the key of both {} and {}; give one another key",
                later.key.name,
                later.action.name(),
                earlier.action.name()
            );
            Some(Clash {
                offset: later.offset,
                cause,
            })
        })
    }

    fn all(&self) -> impl Iterator<Item = Bound<'_>> {
        self.0.iter().flat_map(|(&action, keys)| {
            let offset = keys.span().start;
            keys.get_ref().0.iter().map(move |key| Bound {
                action,
                key,
                offset,
            })
        })
    }
}
