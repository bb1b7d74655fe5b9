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

impl FromStr for NamedWave {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (wave, members) = text.split_once('=').ok_or(USAGE)?;
        let members = match members.split_once(':') {
            None => Members::Stores(list(&members.to_lowercase())?),
            Some(("zone", zones)) => Members::Zones(list(zones)?),
            Some(("label", selector)) if !selector.trim().is_empty() => {
                Members::Label(selector.parse()?)
            }
            Some(("data", condition)) => Members::Data(condition.parse()?),
            Some(("state", "failing")) => Members::Failing,
            Some(_) => return Err(USAGE.to_owned()),
        };
        match wave.trim().parse() {
            Ok(Stage::NONE) | Err(_) => Err(USAGE.to_owned()),
            Ok(wave) => Ok(Self { wave, members }),
        }
    }
}

fn list(text: &str) -> Result<Vec<String>, &'static str> {
    let names: Vec<String> = text
        .split(',')
        .map(str::trim)
        .filter(|name| !name.is_empty())
        .map(str::to_owned)
        .collect();
    if names.is_empty() {
        return Err(USAGE);
    }
    Ok(names)
}

impl fmt::Display for NamedWave {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.members {
            Members::Stores(names) => write!(f, "{}={}", self.wave, names.join(",")),
            Members::Zones(zones) => write!(f, "{}=zone:{}", self.wave, zones.join(",")),
            Members::Label(selector) => write!(f, "{}=label:{selector}", self.wave),
            Members::Data(condition) => write!(f, "{}=data:{condition}", self.wave),
            Members::Failing => write!(f, "{}=state:failing", self.wave),
        }
    }
}
