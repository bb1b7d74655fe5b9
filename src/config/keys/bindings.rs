//! What the keys do. One table gives the defaults, the footer, the help and the docs.

use serde::Deserialize;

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
    IgnoreWindow,
    CancelGoal,
    RollBack,
    RollBackRelease,
    Pause,
    Hold,
    HoldUntil,
    Restart,
    Set,
    Retry,
    Move,
    Start,
    Hotfix,
    Drive,
    Affinity,
    Causes,
    Details,
    Logs,
    Yaml,
    Events,
    Shell,
    Handover,
    Trend,
    Table,
    Sort,
    Reverse,
    Columns,
    Copy,
    History,
    StoreHistory,
    Stores,
    Color,
    Faster,
    Slower,
    Skip,
    Open,
    Help,
    Quit,
}

pub struct Binding {
    pub action: Action,
    pub(super) keys: &'static str,
    /// For the footer.
    pub label: &'static str,
    pub help: &'static str,
    /// Whether its default key goes to a config that uses that key for something else.
    pub(super) gives_way: bool,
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
        gives_way: false,
    }
}

/// For an action that came after the first release, whose key a user's config may already have taken.
const fn bind_if_free(
    action: Action,
    keys: &'static str,
    label: &'static str,
    help: &'static str,
) -> Binding {
    Binding {
        gives_way: true,
        ..bind(action, keys, label, help)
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
            bind_if_free(
                Action::IgnoreWindow,
                "P",
                "ignore window",
                "promote the marked stores or this one, ignoring the window",
            ),
            bind_if_free(
                Action::CancelGoal,
                "C",
                "cancel goal",
                "withdraw a promotion that has yet to reach its stage",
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
            bind_if_free(
                Action::HoldUntil,
                "X",
                "hold until",
                "hold the marked stores or this one until a time",
            ),
            bind_if_free(
                Action::Restart,
                "r",
                "restart",
                "restart the marked stores or this one, or call that off",
            ),
            bind_if_free(
                Action::Set,
                "=",
                "set",
                "change the details of the marked stores or this one",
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
            bind_if_free(
                Action::Hotfix,
                "F",
                "hotfix",
                "start a hotfix, first on the marked or else the failed stores",
            ),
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
                "filter by name, regex, state:STATE, KEY=VALUE or -l SELECTOR",
            ),
            bind(
                Action::Clear,
                "esc",
                "clear",
                "back one level; on the plain grid, clear the marks",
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
            bind(
                Action::Logs,
                "L",
                "logs",
                "the logs of the marked stores, or else this one's",
            ),
            bind_if_free(
                Action::Yaml,
                "y",
                "YAML",
                "this store's Deployment, pods and node as YAML",
            ),
            bind_if_free(Action::Events, "e", "events", "this store's Events"),
            bind_if_free(Action::Shell, "!", "shell", "a shell in this store's pod"),
            bind_if_free(
                Action::Handover,
                "W",
                "handover",
                "write the handover to a file and the clipboard",
            ),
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
            bind_if_free(
                Action::Columns,
                "|",
                "columns",
                "add labels or inventory columns to the table",
            ),
            bind(
                Action::Copy,
                "Y",
                "copy",
                "copy the marked names, or else this one",
            ),
            bind(Action::History, "H", "history", "the history"),
            bind_if_free(Action::StoreHistory, "i", "history", "this store's history"),
            bind_if_free(
                Action::Stores,
                "A",
                "stores",
                "every store against every rollout",
            ),
            bind(
                Action::Color,
                "v",
                "colour",
                "colour by wave, zone, health or version",
            ),
            bind_if_free(Action::Faster, ">", "faster", "in a rehearsal, play faster"),
            bind_if_free(
                Action::Slower,
                "<",
                "slower",
                "in a rehearsal, play slower, or stop",
            ),
            bind_if_free(
                Action::Skip,
                ".",
                "skip",
                "in a rehearsal, skip to what happens next",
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

pub(super) fn bindings() -> impl Iterator<Item = &'static Binding> {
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
        let mut name = String::new();
        for letter in format!("{self:?}").chars() {
            if letter.is_uppercase() && !name.is_empty() {
                name.push('-');
            }
            name.push(letter.to_ascii_lowercase());
        }
        name
    }
}
