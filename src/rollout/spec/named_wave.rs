//! Waves whose stores an operator names.

use std::fmt;
use std::str::FromStr;

use super::ids::Stage;
use super::names;
use super::traits::Condition;
use crate::fleet::Selector;

const USAGE: &str = "expected K=NODE,NODE or K=zone:ZONE or K=label:SELECTOR or K=data:COLUMN=VALUE or \
    K=state:failing, with K from 1";

/// `--wave K=…`
#[derive(Clone, Debug, PartialEq)]
pub struct NamedWave {
    pub wave: Stage,
    pub members: Members,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Members {
    Stores(Vec<String>),
    Zones(Vec<String>),
    /// Its keys are of labels or of columns.
    Label(Selector),
    Data(Condition),
    Failing,
}

impl NamedWave {
    /// What a record keeps of a `--wave` flag, to know it again.
    pub fn digest(flag: &str) -> String {
        names::digest(flag.as_bytes(), 16)
    }
}

impl Members {
    /// `usage` is the error for a text of no known form.
    pub fn read(text: &str, usage: &str) -> Result<Self, String> {
        Ok(match text.split_once(':') {
            None => Self::Stores(list(&text.to_lowercase()).ok_or(usage)?),
            Some(("zone", zones)) => Self::Zones(list(zones).ok_or(usage)?),
            Some(("label", selector)) if !selector.trim().is_empty() => {
                Self::Label(selector.parse()?)
            }
            Some(("data", condition)) => Self::Data(condition.parse()?),
            Some(("state", "failing")) => Self::Failing,
            Some(_) => return Err(usage.to_owned()),
        })
    }
}

impl FromStr for NamedWave {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (wave, members) = text.split_once('=').ok_or(USAGE)?;
        let members = Members::read(members, USAGE)?;
        match wave.trim().parse() {
            Ok(Stage::NONE) | Err(_) => Err(USAGE.to_owned()),
            Ok(wave) => Ok(Self { wave, members }),
        }
    }
}

fn list(text: &str) -> Option<Vec<String>> {
    let names: Vec<String> = text
        .split(',')
        .map(str::trim)
        .filter(|name| !name.is_empty())
        .map(str::to_owned)
        .collect();
    (!names.is_empty()).then_some(names)
}

impl fmt::Display for NamedWave {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}={}", self.wave, self.members)
    }
}

impl fmt::Display for Members {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Stores(names) => f.write_str(&names.join(",")),
            Self::Zones(zones) => write!(f, "zone:{}", zones.join(",")),
            Self::Label(selector) => write!(f, "label:{selector}"),
            Self::Data(condition) => write!(f, "data:{condition}"),
            Self::Failing => f.write_str("state:failing"),
        }
    }
}
