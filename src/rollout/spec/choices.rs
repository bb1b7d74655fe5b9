//! The settings that are one of a few words.

use std::fmt;
use std::str::FromStr;

use super::flags::Single;
use super::period::Period;
use super::text_form::stored_as_text;

stored_as_text!(Approver, Strategy, OnFailure, MinUptime, PrePull);

/// Whether a store's new pod starts beside the old one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strategy {
    /// It surges wherever both pods fit.
    Auto,
    Surge,
    KillFirst,
}

impl Single for Strategy {}

impl FromStr for Strategy {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text {
            "auto" => Ok(Self::Auto),
            "surge" => Ok(Self::Surge),
            "kill-first" => Ok(Self::KillFirst),
            _ => Err(format!("`{text}` is not auto, surge or kill-first")),
        }
    }
}

impl fmt::Display for Strategy {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Auto => "auto",
            Self::Surge => "surge",
            Self::KillFirst => "kill-first",
        })
    }
}

/// How one store is updated, once the strategy has been applied to it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Method {
    /// The old pod serves until the new one is ready.
    #[default]
    Surge,
    /// The old pod stops first, which leaves a gap.
    KillFirst,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OnFailure {
    /// A failing store that is left with no pod goes back to its baseline.
    Revert,
    /// A halt also rolls the whole release back.
    Rollback,
    Keep,
}

impl Single for OnFailure {}

impl FromStr for OnFailure {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text {
            "revert" => Ok(Self::Revert),
            "rollback" => Ok(Self::Rollback),
            "keep" => Ok(Self::Keep),
            _ => Err(format!("`{text}` is not revert, rollback or keep")),
        }
    }
}

impl fmt::Display for OnFailure {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Revert => "revert",
            Self::Rollback => "rollback",
            Self::Keep => "keep",
        })
    }
}

/// How long each store of a stage must have been up before the next stage.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MinUptime {
    /// It is a short while, in an upgrade that has no other way to tell that its pod works.
    Auto,
    Off,
    For(Period),
}

impl Single for MinUptime {}

impl MinUptime {
    pub fn is_auto(&self) -> bool {
        *self == Self::Auto
    }
}

impl FromStr for MinUptime {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text {
            "auto" => Ok(Self::Auto),
            "off" | "0" | "0s" => Ok(Self::Off),
            _ => match text.parse() {
                Ok(uptime) => Ok(Self::For(uptime)),
                Err(cause) => Err(format!("{cause}, nor auto or off")),
            },
        }
    }
}

impl fmt::Display for MinUptime {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Auto => f.write_str("auto"),
            Self::Off => f.write_str("off"),
            Self::For(uptime) => uptime.fmt(f),
        }
    }
}

/// Which stores pull their images before they are admitted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PrePull {
    /// Those do whose old pod must stop first.
    Auto,
    Always,
    Never,
}

impl Single for PrePull {}

impl FromStr for PrePull {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text {
            "auto" | "off" => Ok(Self::Auto),
            "always" => Ok(Self::Always),
            "never" => Ok(Self::Never),
            _ => Err(format!("`{text}` is not always, auto or never")),
        }
    }
}

impl fmt::Display for PrePull {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Auto => "auto",
            Self::Always => "always",
            Self::Never => "never",
        })
    }
}

/// Who may pass a stage that waits for approval.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Approver {
    Anyone,
    /// Anyone but the user who started the release.
    Other,
}

impl Single for Approver {}

impl Approver {
    pub fn is_anyone(&self) -> bool {
        *self == Self::Anyone
    }
}

impl FromStr for Approver {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text {
            "anyone" | "any" | "off" => Ok(Self::Anyone),
            "other" => Ok(Self::Other),
            _ => Err(format!("`{text}` is not anyone or other")),
        }
    }
}

impl fmt::Display for Approver {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Anyone => "anyone",
            Self::Other => "other",
        })
    }
}
