//! A key as the config file spells it.

use std::str::FromStr;

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use serde::de::Error;
use serde::{Deserialize, Deserializer};

#[derive(Clone, Debug, PartialEq)]
pub struct Key {
    pub name: String,
    pub chord: Chord,
}

type Chord = (KeyCode, KeyModifiers);

/// Terminals disagree on whether a capital or a back-tab comes with shift.
fn chord(event: KeyEvent) -> Chord {
    let KeyEvent {
        code, modifiers, ..
    } = event;
    match code {
        KeyCode::Tab if modifiers.contains(KeyModifiers::SHIFT) => {
            (KeyCode::BackTab, modifiers - KeyModifiers::SHIFT)
        }
        KeyCode::Char(_) | KeyCode::BackTab => (code, modifiers - KeyModifiers::SHIFT),
        _ => (code, modifiers),
    }
}

impl Key {
    pub fn is(&self, event: KeyEvent) -> bool {
        self.chord == chord(event)
    }
}

impl<'de> Deserialize<'de> for Key {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let name = String::deserialize(deserializer)?;
        name.parse().map_err(D::Error::custom)
    }
}

impl FromStr for Key {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let event = match name.parse() {
            Ok(single) => Some(KeyCode::Char(single).into()),
            Err(_) => crokey::parse(&name.replace('+', "-"))
                .ok()
                .filter(|key| key.is_ansi_compatible())
                .map(Into::into),
        };
        match event.map(chord) {
            None => Err(format!(
                "`{name}` is not a key such as p, P, space, f5 or ctrl-p"
            )),
            Some((KeyCode::Char('c' | 'z'), KeyModifiers::CONTROL)) => {
                Err("ctrl-c always quits, and ctrl-z always suspends".to_owned())
            }
            Some(chord) => Ok(Self {
                name: name.to_owned(),
                chord,
            }),
        }
    }
}

/// One key, or a list that may be empty.
#[derive(Clone, Debug, PartialEq)]
pub struct Keys(pub Vec<Key>);

impl<'de> Deserialize<'de> for Keys {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let listed = match toml::Value::deserialize(deserializer)? {
            toml::Value::Array(listed) => listed,
            single => vec![single],
        };
        let key = |value: &toml::Value| {
            value
                .as_str()
                .ok_or("write a key in quotes, or a list of them")?
                .parse()
        };
        listed
            .iter()
            .map(key)
            .collect::<Result<_, String>>()
            .map(Self)
            .map_err(D::Error::custom)
    }
}
