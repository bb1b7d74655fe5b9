//! `[commands.NAME]`: keys of the user's own, each of which runs a program for a store.

use std::collections::BTreeMap;

use crossterm::event::KeyEvent;
use serde::Deserialize;
use toml::Spanned;

use super::keys::{Clash, Key, Keymap};

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
pub struct Commands(BTreeMap<String, UserCommand>);

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case", expecting = "a table")]
pub struct UserCommand {
    key: Spanned<Key>,
    pub run: Words,
    /// Its author's word that it changes nothing. It then runs without a question, and in a read-only context.
    #[serde(default)]
    pub read_only: bool,
    /// Whether its output stays on the screen until a key is pressed, even if it succeeds.
    #[serde(default = "yes")]
    pub wait: bool,
}

fn yes() -> bool {
    true
}

/// A program and its arguments. No shell reads them, and nothing is put into them.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(try_from = "toml::Value")]
pub struct Words {
    pub program: String,
    pub arguments: Vec<String>,
}

impl TryFrom<toml::Value> for Words {
    type Error = &'static str;

    fn try_from(value: toml::Value) -> Result<Self, Self::Error> {
        const USAGE: &str = r#"write a program and its arguments as a list, such as ["sh", "-c", 'ping "$ROLLWAVE_STORE"']"#;
        let words: Vec<String> = value.try_into().map_err(|_| USAGE)?;
        match words.split_first() {
            Some((program, arguments)) if !program.is_empty() => Ok(Self {
                program: program.clone(),
                arguments: arguments.to_vec(),
            }),
            _ => Err(USAGE),
        }
    }
}

impl UserCommand {
    pub fn key(&self) -> &Key {
        self.key.get_ref()
    }
}

impl Commands {
    /// Each with its name.
    pub fn iter(&self) -> impl Iterator<Item = (&String, &UserCommand)> {
        self.0.iter()
    }

    pub fn find(&self, event: KeyEvent) -> Option<(&String, &UserCommand)> {
        self.iter().find(|(_, command)| command.key().is(event))
    }

    pub(super) fn keys(&self) -> impl Iterator<Item = &Key> {
        self.0.values().map(UserCommand::key)
    }

    /// The first command whose key is also an action's, or another command's.
    pub(super) fn clash(&self, keymap: &Keymap) -> Option<Clash> {
        self.iter().find_map(|(name, command)| {
            let key = command.key();
            let twin = self
                .iter()
                .find(|(other, twin)| *other != name && twin.key().chord == key.chord);
            let rival = match keymap.action_of(key) {
                Some(action) => action.name(),
                None => format!("the command {}", twin?.0),
            };
            Some(Clash {
                offset: command.key.span().start,
                cause: format!(
                    "`{}` is the key of both the command {name} and {rival}; give one another key",
                    key.name
                ),
            })
        })
    }
}
