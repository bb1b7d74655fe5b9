//! Waves whose stores an operator names.

use std::fmt;
use std::str::FromStr;

use super::Candidate;
use crate::fleet::{Selector, text};
use crate::rollout::settings::Stages;

/// `--wave K=…`
#[derive(Clone, Debug, PartialEq)]
pub struct NamedWave {
    pub wave: usize,
    pub members: Members,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Members {
    Nodes(Vec<String>),
    Zones(Vec<String>),
    Label(Selector),
    Failing,
}

impl FromStr for NamedWave {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let usage = || {
            "expected K=NODE,NODE or K=zone:ZONE or K=label:SELECTOR or K=state:failing, with K from 1".to_owned()
        };
        let (wave, rest) = text.split_once('=').ok_or_else(usage)?;
        let list = |text: &str| {
            let names: Vec<_> = text
                .split(',')
                .map(str::trim)
                .filter(|name| !name.is_empty())
                .map(str::to_owned)
                .collect();
            if names.is_empty() {
                Err(usage())
            } else {
                Ok(names)
            }
        };
        let members = match rest.split_once(':') {
            None => Members::Nodes(list(&rest.to_lowercase())?),
            Some(("zone", zones)) => Members::Zones(list(zones)?),
            Some(("label", selector)) if !selector.trim().is_empty() => {
                Members::Label(selector.parse()?)
            }
            Some(("state", "failing")) => Members::Failing,
            Some(_) => return Err(usage()),
        };
        Ok(Self {
            wave: wave
                .trim()
                .parse()
                .ok()
                .filter(|wave| *wave > 0)
                .ok_or_else(usage)?,
            members,
        })
    }
}

impl fmt::Display for NamedWave {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.members {
            Members::Nodes(names) => write!(f, "{}={}", self.wave, names.join(",")),
            Members::Zones(zones) => write!(f, "{}=zone:{}", self.wave, zones.join(",")),
            Members::Label(selector) => write!(f, "{}=label:{selector}", self.wave),
            Members::Failing => write!(f, "{}=state:failing", self.wave),
        }
    }
}

/// For each candidate, the wave that an operator named for it. A name beats a zone, a label or a state; between
/// two of those the earlier wave wins.
pub fn resolve(
    named: &[NamedWave],
    candidates: &[Candidate],
    stages: &Stages,
) -> Result<Vec<Option<usize>>, String> {
    let mut waves = vec![None; candidates.len()];
    let mut named: Vec<_> = named.iter().collect();
    named.sort_by_key(|flag| (!matches!(flag.members, Members::Nodes(_)), flag.wave));
    for flag in named {
        let bad =
            |cause: String| format!("--wave {}: {cause}", text::shorten(&flag.to_string(), 60));
        if flag.wave > stages.sizes().len() {
            return Err(bad(format!(
                "the stages {stages} make only {}",
                text::count(stages.sizes().len(), "wave")
            )));
        }
        let check = |kind: &str, names: &[String], of: for<'a> fn(&'a Candidate<'a>) -> &'a str| {
            let unknown = names
                .iter()
                .find(|name| !candidates.iter().any(|candidate| of(candidate) == *name));
            unknown.map_or(Ok(()), |name| {
                Err(bad(format!(
                    "the fleet has no {kind} {name}{}",
                    text::suggest(name, candidates.iter().map(of))
                )))
            })
        };
        match &flag.members {
            Members::Nodes(names) => check("store", names, |candidate| &candidate.node.name)?,
            Members::Zones(zones) => check("zone", zones, |candidate| candidate.traits[0])?,
            Members::Label(_) | Members::Failing => {}
        }
        let is_member = |candidate: &Candidate| match &flag.members {
            Members::Nodes(names) => names.contains(&candidate.node.name),
            Members::Zones(zones) => zones.iter().any(|zone| zone == candidate.traits[0]),
            Members::Label(selector) => selector.matches(&candidate.node.labels),
            Members::Failing => candidate.failing,
        };
        for (candidate, wave) in candidates
            .iter()
            .zip(&mut waves)
            .filter(|(candidate, _)| is_member(candidate))
        {
            let first = *wave.get_or_insert(flag.wave);
            if first != flag.wave && matches!(flag.members, Members::Nodes(_)) {
                return Err(bad(format!(
                    "{} is named for wave {first} too",
                    candidate.node.name
                )));
            }
        }
        if !waves.contains(&Some(flag.wave)) {
            return Err(bad(
                "it matches no store that is not in another named wave".to_owned()
            ));
        }
    }
    Ok(waves)
}
