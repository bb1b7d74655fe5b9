//! Which stores go in which wave.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::str::FromStr;

use super::names;
use super::settings::Stages;
use crate::fleet::{Node, Selector, text};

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
        let usage =
            || "expected K=NODE,NODE or K=zone:ZONE or K=label:SELECTOR or K=state:failing, with K from 1".to_owned();
        let (wave, rest) = text.split_once('=').ok_or_else(usage)?;
        let list = |text: &str| {
            let names: Vec<_> =
                text.split(',').map(str::trim).filter(|name| !name.is_empty()).map(str::to_owned).collect();
            if names.is_empty() { Err(usage()) } else { Ok(names) }
        };
        let members = match rest.split_once(':') {
            None => Members::Nodes(list(&rest.to_lowercase())?),
            Some(("zone", zones)) => Members::Zones(list(zones)?),
            Some(("label", selector)) if !selector.trim().is_empty() => Members::Label(selector.parse()?),
            Some(("state", "failing")) => Members::Failing,
            Some(_) => return Err(usage()),
        };
        Ok(Self { wave: wave.trim().parse().ok().filter(|wave| *wave > 0).ok_or_else(usage)?, members })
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

pub struct Candidate<'a> {
    pub node: &'a Node,
    /// Its zone, its architecture and its value of each label to cover.
    pub traits: Vec<&'a str>,
    /// Whether it could prove anything now: online, and neither blocked nor held.
    pub fit: bool,
    pub failing: bool,
    /// Its wave in the last release, if that was an early one.
    pub early: Option<usize>,
}

/// For each candidate, the wave that an operator named for it. A name beats a zone, a label or a state; between
/// two of those the earlier wave wins.
pub fn resolve(named: &[NamedWave], candidates: &[Candidate], stages: &Stages) -> Result<Vec<Option<usize>>, String> {
    let mut waves = vec![None; candidates.len()];
    let mut named: Vec<_> = named.iter().collect();
    named.sort_by_key(|flag| (!matches!(flag.members, Members::Nodes(_)), flag.wave));
    for flag in named {
        let bad = |cause: String| format!("--wave {}: {cause}", text::shorten(&flag.to_string(), 60));
        if flag.wave > stages.sizes().len() {
            return Err(bad(format!("the stages {stages} make only {}", text::count(stages.sizes().len(), "wave"))));
        }
        let check = |kind: &str, names: &[String], of: for<'a> fn(&'a Candidate<'a>) -> &'a str| {
            let unknown = names.iter().find(|name| !candidates.iter().any(|candidate| of(candidate) == *name));
            unknown.map_or(Ok(()), |name| {
                Err(bad(format!("the fleet has no {kind} {name}{}", text::suggest(name, candidates.iter().map(of)))))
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
        for (candidate, wave) in candidates.iter().zip(&mut waves).filter(|(candidate, _)| is_member(candidate)) {
            let first = *wave.get_or_insert(flag.wave);
            if first != flag.wave && matches!(flag.members, Members::Nodes(_)) {
                return Err(bad(format!("{} is named for wave {first} too", candidate.node.name)));
            }
        }
        if !waves.contains(&Some(flag.wave)) {
            return Err(bad("it matches no store that is not in another named wave".to_owned()));
        }
    }
    Ok(waves)
}

/// Each candidate's wave, counted from 1 with none left empty.
pub fn assign(candidates: &[Candidate], mut waves: Vec<Option<usize>>, stages: &Stages) -> Result<Vec<usize>, String> {
    let named: BTreeSet<usize> = waves.iter().flatten().copied().collect();
    let mut sampler = Sampler::new(candidates, &waves);
    let mut placed = 0;
    for (wave, size) in (1..).zip(stages.sizes()) {
        let size = size.rounded_up(candidates.len());
        if named.contains(&wave) {
            (0..candidates.len()).filter(|at| waves[*at] == Some(wave)).for_each(|at| sampler.note(at));
        } else if size >= candidates.len() {
            waves.iter_mut().for_each(|slot| *slot = slot.or(Some(wave)));
        } else {
            std::iter::from_fn(|| sampler.pick())
                .take(size.saturating_sub(placed))
                .for_each(|at| waves[at] = Some(wave));
        }
        sampler.forget(|at| waves[at].is_some());
        placed += waves.iter().filter(|slot| **slot == Some(wave)).count();
    }
    let left = waves.iter().filter(|slot| slot.is_none()).count();
    if left > 0 {
        let last = stages.sizes().len();
        return Err(format!(
            "--wave names the last wave, {last}, which leaves {} in none: put a stage of 100% before `all`",
            text::count(left, "store")
        ));
    }
    Ok(close_gaps(&waves.into_iter().flatten().collect::<Vec<_>>()))
}

/// The waves of the last release, which had `last` of them. One that has lost all its stores is filled again, and a
/// fleet that has grown gets the stages that it was too small for. Or a stage's ordinal would reach more stores than
/// its author meant.
pub fn keep(
    candidates: &[Candidate],
    named: Vec<Option<usize>>,
    last: usize,
    stages: &Stages,
) -> Result<Vec<usize>, String> {
    let kept: Vec<_> = candidates.iter().map(|candidate| candidate.early.unwrap_or(last)).collect();
    let (placed, all) = (kept.iter().filter(|wave| **wave < last).count(), kept.len());
    let sizes = || stages.sizes().iter().map(|size| size.rounded_up(all));
    let has_emptied = (1..last).any(|wave| !kept.contains(&wave));
    if !has_emptied && !sizes().skip(last - 1).any(|size| placed < size && size < all) {
        return Ok(close_gaps(&kept));
    }
    // Stores are drawn from the wave that takes the rest. Any after it was named.
    let rest = sizes().position(|size| size >= all).map_or(last, |at| last.min(at + 1));
    assign(
        candidates,
        kept.iter().zip(named).map(|(wave, named)| named.or((*wave != rest).then_some(*wave))).collect(),
        stages,
    )
}

/// Renumbers waves so that none is empty.
fn close_gaps(waves: &[usize]) -> Vec<usize> {
    let used: BTreeSet<_> = waves.iter().collect();
    waves.iter().map(|wave| used.range::<&usize, _>(..=wave).count()).collect()
}

/// Picks stores so that every trait appears as early as it can, and after that in proportion.
struct Sampler<'a> {
    candidates: &'a [Candidate<'a>],
    /// Stores with the same traits, the next to pick last.
    groups: BTreeMap<&'a [&'a str], Vec<usize>>,
    /// For each trait's position and value: how many stores have it, and how many of them are picked.
    shares: BTreeMap<(usize, &'a str), (usize, usize)>,
}

impl<'a> Sampler<'a> {
    fn new(candidates: &'a [Candidate<'a>], taken: &[Option<usize>]) -> Self {
        let mut sampler = Self { candidates, groups: BTreeMap::new(), shares: BTreeMap::new() };
        for (at, candidate) in candidates.iter().enumerate() {
            candidate.traits.iter().copied().enumerate().for_each(|key| sampler.shares.entry(key).or_default().0 += 1);
            if candidate.fit && taken[at].is_none() {
                sampler.groups.entry(&candidate.traits).or_default().push(at);
            }
        }
        for group in sampler.groups.values_mut() {
            // By digest, since names in a row tend to be stores that opened together.
            let rank = |at: &usize| {
                (candidates[*at].early.unwrap_or(usize::MAX), names::digest(candidates[*at].node.name.as_bytes(), 16))
            };
            group.sort_by_cached_key(|at| Reverse(rank(at)));
        }
        sampler
    }

    fn note(&mut self, at: usize) {
        self.candidates[at]
            .traits
            .iter()
            .copied()
            .enumerate()
            .for_each(|key| self.shares.entry(key).or_default().1 += 1);
    }

    fn forget(&mut self, placed: impl Fn(usize) -> bool) {
        self.groups.values_mut().for_each(|group| group.retain(|at| !placed(*at)));
    }

    fn pick(&mut self) -> Option<usize> {
        let rank = |traits: &'a [&'a str], next: usize| {
            let shares = || traits.iter().copied().enumerate().map(|key| self.shares[&key]);
            let unseen = shares().filter(|(_, picked)| *picked == 0).count();
            let crowding: usize = shares().map(|(all, picked)| (2 * picked + 1) * 1_000_000 / all).sum();
            // A zone that also has a rare kind of store is better covered by that one.
            let shared = || self.groups.keys().filter(|other| other[0] == traits[0]).count();
            (
                Reverse(unseen),
                self.candidates[next].early.unwrap_or(usize::MAX),
                crowding,
                if unseen > 1 { shared() } else { 0 },
            )
        };
        let (_, traits) =
            self.groups.iter().filter_map(|(traits, group)| Some((rank(traits, *group.last()?), *traits))).min()?;
        let at = self.groups.get_mut(traits)?.pop()?;
        self.note(at);
        Some(at)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const ZONES: [&str; 5] = ["central", "east", "north", "south", "west"];

    fn is_arm(number: usize) -> bool {
        number.is_multiple_of(50)
    }

    fn waves(count: usize, stages: &str, named: &[&str], fit: fn(usize) -> bool) -> Result<Vec<usize>, String> {
        let nodes: Vec<_> = (0..count).map(|n| Node { name: format!("s{n}"), ..Node::default() }).collect();
        let traits = |n: usize| vec![ZONES[n % 5], if is_arm(n) { "arm64" } else { "amd64" }];
        let candidates: Vec<_> = nodes
            .iter()
            .enumerate()
            .map(|(n, node)| Candidate { node, traits: traits(n), fit: fit(n), failing: n == 3, early: None })
            .collect();
        let (named, stages): (Vec<_>, _) =
            (named.iter().map(|flag| flag.parse().unwrap()).collect(), stages.parse().unwrap());
        assign(&candidates, resolve(&named, &candidates, &stages)?, &stages)
    }

    fn sizes(waves: &[usize]) -> Vec<usize> {
        (1..=*waves.iter().max().unwrap()).map(|wave| waves.iter().filter(|w| **w == wave).count()).collect()
    }

    #[test]
    fn early_waves_are_a_fair_sample() {
        let waves = waves(1000, "1,5,100,all", &[], |_| true).unwrap();
        assert_eq!(sizes(&waves), [1, 4, 95, 900]);
        let up_to = |stage: usize| (0..1000).filter(|n| waves[*n] <= stage).collect::<Vec<_>>();
        assert_eq!(up_to(2).iter().map(|n| n % 5).collect::<BTreeSet<_>>().len(), 5);
        assert_eq!(up_to(2).into_iter().filter(|n| is_arm(*n)).count(), 1);
        assert_eq!([0, 1, 2, 3, 4].map(|zone| up_to(3).iter().filter(|n| *n % 5 == zone).count()), [20; 5]);
        assert_eq!(up_to(3).into_iter().filter(|n| is_arm(*n)).count(), 2);
    }

    #[test]
    fn a_store_that_can_prove_nothing_waits_for_the_last_wave() {
        let waves = waves(20, "1,15,all", &[], |n| n < 10).unwrap();
        assert_eq!((sizes(&waves), &waves[10..]), (vec![1, 9, 10], &[3; 10][..]));
    }

    #[test]
    fn a_named_wave_is_exactly_those_stores_and_an_empty_wave_is_dropped() {
        let named = waves(100, "1,10,50,all", &["1=zone:east", "3=S6,s7"], |_| true).unwrap();
        assert_eq!((sizes(&named), named[6]), (vec![19, 2, 79], 2));
        assert_eq!(sizes(&waves(5, "1,10,100,all", &["1=state:failing"], |_| true).unwrap()), [1, 4]);
        assert_eq!(sizes(&waves(9, "1,100%,all", &["3=s2"], |_| true).unwrap()), [1, 7, 1]);
    }

    #[test]
    fn a_bad_wave_names_the_cause() {
        let error = |named: &[&str]| waves(10, "1,5,all", named, |_| true).unwrap_err();
        assert_eq!(error(&["1=zone:eest"]), "--wave 1=zone:eest: the fleet has no zone eest; did you mean east?");
        assert_eq!(error(&["1=s1", "2=s1"]), "--wave 2=s1: s1 is named for wave 1 too");
        assert!(error(&["4=s1"]).ends_with("make only 3 waves"));
        assert!(error(&["1=label:a=b"]).contains("matches no store"));
        assert!(error(&["3=s1"]).contains("leaves 4 stores in none"));
    }
}
