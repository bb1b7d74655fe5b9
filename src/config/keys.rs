//! The console's keys. One table gives the defaults, the footer, the help and the docs.

use std::collections::BTreeMap;
use std::str::FromStr;

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use serde::de::Error;
use serde::{Deserialize, Deserializer};
use toml::Spanned;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(field_identifier, rename_all = "kebab-case")]
pub enum Action {
    Left,
    Down,
    Up,
    Right,
    PageDown,
    PageUp,
    First,
    Last,
    NextZone,
    PreviousZone,
    NextTrouble,
    PreviousTrouble,
    Mark,
    MarkRange,
    MarkZone,
    MarkWave,
    MarkMatches,
    Filter,
    Clear,
    Promote,
    RollBack,
    RollBackRelease,
    Pause,
    Hold,
    Retry,
    Move,
    Start,
    Drive,
    Affinity,
    Causes,
    Details,
    Logs,
    Trend,
    Table,
    Sort,
    Reverse,
    Copy,
    History,
    Color,
    Open,
    Help,
    Quit,
}

pub struct Binding {
    pub action: Action,
    keys: &'static str,
    /// For the footer.
    pub label: &'static str,
    pub help: &'static str,
}

const fn bind(
    action: Action,
    keys: &'static str,
    label: &'static str,
    help: &'static str,
) -> Binding {
    Binding {
        action,
        keys,
        label,
        help,
    }
}

pub const GROUPS: [(&str, &[Binding]); 4] = [
    (
        "Change",
        &[
            bind(
                Action::Promote,
                "p",
                "promote",
                "promote the marked stores, or else the next stage",
            ),
            bind(
                Action::RollBack,
                "u",
                "roll back",
                "roll back the marked stores, or else this one",
            ),
            bind(
                Action::RollBackRelease,
                "U",
                "roll back",
                "roll back the release",
            ),
            bind(Action::Pause, "b", "pause", "pause, or resume"),
            bind(
                Action::Hold,
                "x",
                "hold",
                "hold the marked stores or this one, or lift the hold",
            ),
            bind(
                Action::Retry,
                "R",
                "retry",
                "retry the marked stores, or else all that are failing",
            ),
            bind(
                Action::Move,
                "m",
                "move",
                "move the marked stores or this one to a wave",
            ),
            bind(Action::Start, "s", "start", "start a release"),
            bind(Action::Drive, "D", "drive", "become the driver"),
        ],
    ),
    (
        "Mark",
        &[
            bind(
                Action::Mark,
                "space",
                "mark",
                "mark this store, or unmark it",
            ),
            bind(Action::MarkRange, "V", "range", "begin a range, or mark it"),
            bind(Action::MarkZone, "z", "zone", "mark its zone"),
            bind(Action::MarkWave, "w", "wave", "mark its wave"),
            bind(
                Action::MarkMatches,
                "*",
                "mark matches",
                "mark all that match the filter",
            ),
            bind(
                Action::Filter,
                "/",
                "filter",
                "filter by name, regex, state:STATE or -l SELECTOR",
            ),
            bind(
                Action::Clear,
                "esc",
                "clear",
                "clear the marks, then the filter",
            ),
        ],
    ),
    (
        "Look",
        &[
            bind(
                Action::Affinity,
                "a",
                "affinity",
                "preview where the pod fits, and the marks' affinity",
            ),
            bind(
                Action::Causes,
                "c",
                "causes",
                "what the failures have in common",
            ),
            bind(Action::Details, "enter", "details", "this store's details"),
            bind(Action::Logs, "L", "logs", "this store's logs"),
            bind(
                Action::Trend,
                "T",
                "trend",
                "the chart, the rate and the latest changes",
            ),
            bind(
                Action::Table,
                "t",
                "table",
                "the table of stores, or the grid",
            ),
            bind(
                Action::Sort,
                "S",
                "sort",
                "sort the table by its next column",
            ),
            bind(Action::Reverse, "I", "reverse", "reverse the table's order"),
            bind(
                Action::Copy,
                "Y",
                "copy",
                "copy the marked names, or else this one",
            ),
            bind(Action::History, "H", "history", "the history"),
            bind(
                Action::Color,
                "v",
                "colour",
                "colour by wave, zone, health or version",
            ),
            bind(
                Action::Open,
                "o",
                "open",
                "open a rollout, workload, namespace or context",
            ),
            bind(Action::Help, "?", "help", "help"),
            bind(Action::Quit, "q", "quit", "back, or quit"),
        ],
    ),
    (
        "Move",
        &[
            bind(Action::Left, "h left", "left", "left"),
            bind(Action::Down, "j down", "down", "down"),
            bind(Action::Up, "k up", "up", "up"),
            bind(Action::Right, "l right", "right", "right"),
            bind(Action::PageDown, "pagedown", "page down", "a page down"),
            bind(Action::PageUp, "pageup", "page up", "a page up"),
            bind(Action::First, "g home", "first", "to the first store"),
            bind(Action::Last, "G end", "last", "to the last store"),
            bind(Action::NextZone, "tab", "next zone", "to the next zone"),
            bind(
                Action::PreviousZone,
                "backtab",
                "previous zone",
                "to the previous zone",
            ),
            bind(
                Action::NextTrouble,
                "n",
                "next trouble",
                "to the next store in trouble, failing ones first",
            ),
            bind(
                Action::PreviousTrouble,
                "N",
                "previous trouble",
                "to the previous store in trouble",
            ),
        ],
    ),
];

fn bindings() -> impl Iterator<Item = &'static Binding> {
    GROUPS.iter().flat_map(|(_, bindings)| *bindings)
}

impl Action {
    pub fn label(self) -> &'static str {
        bindings()
            .find(|binding| binding.action == self)
            .map_or("", |binding| binding.label)
    }

    /// As the config file spells it.
    pub fn name(self) -> String {
        let dashed = |c: char| {
            c.is_uppercase()
                .then_some('-')
                .into_iter()
                .chain(c.to_lowercase())
        };
        format!("{self:?}")
            .chars()
            .flat_map(dashed)
            .skip(1)
            .collect()
    }
}

#[derive(Clone, Debug, PartialEq)]
struct Key {
    name: String,
    chord: Chord,
}

type Chord = (KeyCode, KeyModifiers);

/// Terminals disagree on whether a capital or a back-tab comes with shift.
fn chord(
    KeyEvent {
        code, modifiers, ..
    }: KeyEvent,
) -> Chord {
    match code {
        KeyCode::Tab if modifiers.contains(KeyModifiers::SHIFT) => {
            (KeyCode::BackTab, modifiers - KeyModifiers::SHIFT)
        }
        KeyCode::Char(_) | KeyCode::BackTab => (code, modifiers - KeyModifiers::SHIFT),
        _ => (code, modifiers),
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
struct Keys(Vec<Key>);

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

#[derive(Clone, Debug, PartialEq)]
pub struct Keymap(BTreeMap<Action, Spanned<Keys>>);

impl Default for Keymap {
    fn default() -> Self {
        let keys = |binding: &Binding| Keys(binding.keys.split(' ').flat_map(str::parse).collect());
        Self(
            bindings()
                .map(|binding| (binding.action, Spanned::new(0..0, keys(binding))))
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

impl Keymap {
    pub fn action(&self, event: KeyEvent) -> Option<Action> {
        self.all()
            .find(|(_, key, _)| key.chord == chord(event))
            .map(|(action, ..)| action)
    }

    pub fn names(&self, action: Action) -> impl Iterator<Item = &str> {
        self.all()
            .filter(move |(bound, ..)| *bound == action)
            .map(|(_, key, _)| key.name.as_str())
    }

    /// The key to show for an action.
    pub fn name(&self, action: Action) -> &str {
        self.names(action).next().unwrap_or("(no key)")
    }

    /// A key with two meanings, and where in the file it got the second.
    pub(super) fn clash(&self) -> Option<(usize, String)> {
        self.all().find_map(|(action, key, offset)| {
            let earlier = |(other, theirs, at): &(Action, &Key, usize)| {
                *other != action && theirs.chord == key.chord && *at <= offset
            };
            let other = self.all().find(earlier)?.0.name();
            let cause = format!(
                "`{}` is the key of both {} and {other}; give one another key",
                key.name,
                action.name()
            );
            Some((offset, cause))
        })
    }

    fn all(&self) -> impl Iterator<Item = (Action, &Key, usize)> {
        self.0.iter().flat_map(|(action, keys)| {
            keys.get_ref()
                .0
                .iter()
                .map(|key| (*action, key, keys.span().start))
        })
    }
}
