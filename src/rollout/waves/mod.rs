//! Which stores go in which wave.

mod fill;
mod named;
mod sampler;

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

pub use self::fill::{fill_short_waves, shortfall};
pub use self::named::{NamedWave, resolve};
use self::sampler::Sampler;
use super::release::Release;
use super::settings::Stages;
use crate::fleet::{Node, labels, text};

pub struct Candidate<'a> {
    pub node: &'a Node,
    /// Its zone, its architecture and its value of each label to cover.
    pub traits: Vec<&'a str>,
    /// Whether it could prove anything now: online, and neither blocked nor held.
    pub fit: bool,
    pub failing: bool,
    /// Its wave in the last release, if that was an early one.
    pub early: Option<usize>,
    /// Whether an operator moved it to its wave, so that it is not drawn into another.
    pub moved: bool,
}

impl<'a> Candidate<'a> {
    /// It is not fit until the caller says so.
    pub fn new(release: &Release, node: &'a Node) -> Self {
        let covered =
            std::iter::once(labels::ARCH).chain(release.settings.cover.iter().map(String::as_str));
        let values = covered.map(|key| node.labels.get(key).unwrap_or_default());
        let traits = std::iter::once(release.zone(node)).chain(values).collect();
        Self {
            node,
            traits,
            fit: false,
            failing: false,
            early: None,
            moved: false,
        }
    }
}

/// The waves that had too few fit stores to draw from. Each keeps its ordinal, and is filled when it can be.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ShortWaves {
    /// For each of them, the size of its stage, which counts the waves before it too.
    stage_sizes: BTreeMap<usize, usize>,
    /// The wave that takes the rest of the fleet. Any after it was named.
    draw_from: usize,
}

impl ShortWaves {
    pub fn is_empty(&self) -> bool {
        self.stage_sizes.is_empty()
    }

    fn contains(&self, wave: usize) -> bool {
        self.stage_sizes.contains_key(&wave)
    }
}

pub struct Assignment {
    /// Each candidate's wave, counted from 1. Only a short wave can be empty.
    pub waves: Vec<usize>,
    pub short: ShortWaves,
}

impl Assignment {
    /// Renumbers the waves, leaving out the stages that would add no store however fit the fleet.
    fn without_gaps(waves: &[usize], short: &ShortWaves) -> Self {
        let used: BTreeSet<usize> = waves
            .iter()
            .chain(short.stage_sizes.keys())
            .copied()
            .collect();
        let ordinal = |wave: usize| used.range(..=wave).count();
        let stage_sizes = short
            .stage_sizes
            .iter()
            .map(|(wave, size)| (ordinal(*wave), *size))
            .collect();
        let draw_from = if short.is_empty() {
            0
        } else {
            ordinal(short.draw_from)
        };
        Self {
            waves: waves.iter().copied().map(ordinal).collect(),
            short: ShortWaves {
                stage_sizes,
                draw_from,
            },
        }
    }
}

/// Draws the waves. `named` has the wave that an operator named for each candidate, if any.
pub fn assign(
    candidates: &[Candidate],
    named: Vec<Option<usize>>,
    stages: &Stages,
) -> Result<Assignment, String> {
    let closed = named.iter().flatten().copied().collect();
    draw(candidates, named, &closed, stages)
}

/// Completes `waves`. One that is `closed` gets no more stores than it has.
fn draw(
    candidates: &[Candidate],
    mut waves: Vec<Option<usize>>,
    closed: &BTreeSet<usize>,
    stages: &Stages,
) -> Result<Assignment, String> {
    let mut sampler = Sampler::new(candidates, &waves);
    let mut short = ShortWaves::default();
    let mut unplaced = waves.iter().filter(|slot| slot.is_none()).count();
    // An empty place counts as taken, so that the stages are the same whichever stores are fit today.
    let mut places = 0;
    for (wave, size) in (1..).zip(stages.sizes()) {
        let size = size.rounded_up(candidates.len());
        for at in (0..candidates.len()).filter(|at| waves[*at] == Some(wave)) {
            sampler.note(at);
            places += 1;
        }
        if closed.contains(&wave) || unplaced == 0 {
            continue;
        }
        let wanted = size.saturating_sub(places);
        if wanted >= unplaced {
            waves
                .iter_mut()
                .for_each(|slot| *slot = slot.or(Some(wave)));
            short.draw_from = wave;
            unplaced = 0;
            continue;
        }
        let picked: Vec<usize> = std::iter::from_fn(|| sampler.pick()).take(wanted).collect();
        if picked.len() < wanted {
            short.stage_sizes.insert(wave, size);
        }
        picked.into_iter().for_each(|at| waves[at] = Some(wave));
        places += wanted;
        unplaced -= wanted;
    }
    if unplaced > 0 {
        let last = stages.sizes().len();
        return Err(format!(
            "--wave names the last wave, {last}, which leaves {} in none: put a stage of 100% before `all`",
            text::count(unplaced, "store")
        ));
    }
    Ok(Assignment::without_gaps(
        &waves.into_iter().flatten().collect::<Vec<_>>(),
        &short,
    ))
}

/// The waves of the last release, which had `last` of them. One that was `short` or has lost all its stores is filled
/// again, and a fleet that has grown gets the stages that it was too small for. Or a stage's ordinal would reach more
/// stores than its author meant.
pub fn keep(
    candidates: &[Candidate],
    named: Vec<Option<usize>>,
    last: usize,
    short: &ShortWaves,
    stages: &Stages,
) -> Result<Assignment, String> {
    let kept: Vec<_> = candidates
        .iter()
        .map(|candidate| candidate.early.unwrap_or(last))
        .collect();
    let early = kept.iter().filter(|wave| **wave < last).count();
    let has_emptied = (1..last).any(|wave| !kept.contains(&wave));
    if short.is_empty()
        && !has_emptied
        && missing_stages(stages, last, early, kept.len()).is_empty()
    {
        return Ok(Assignment::without_gaps(&kept, short));
    }
    // Stores are drawn from the wave that takes the rest. Any after it was named.
    let takes_all = stages
        .sizes()
        .iter()
        .position(|size| size.rounded_up(kept.len()) >= kept.len());
    let rest = takes_all.map_or(last, |at| last.min(at + 1));
    let waves: Vec<_> = kept
        .iter()
        .zip(&named)
        .map(|(wave, named)| named.or((*wave != rest).then_some(*wave)))
        .collect();
    let full = waves
        .iter()
        .flatten()
        .filter(|wave| !short.contains(**wave));
    let closed = full.chain(named.iter().flatten()).copied().collect();
    draw(candidates, waves, &closed, stages)
}

/// The sizes of the stages that the `last` wave has swallowed, when `early` of `all` stores come before it.
fn missing_stages(stages: &Stages, last: usize, early: usize, all: usize) -> BTreeSet<usize> {
    let sizes = stages
        .sizes()
        .iter()
        .skip(last.saturating_sub(1))
        .map(|size| size.rounded_up(all));
    sizes.filter(|size| early < *size && *size < all).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const ZONES: [&str; 5] = ["central", "east", "north", "south", "west"];

    fn is_arm(number: usize) -> bool {
        number.is_multiple_of(50)
    }

    fn waves(
        count: usize,
        stages: &str,
        named: &[&str],
        fit: fn(usize) -> bool,
    ) -> Result<Vec<usize>, String> {
        let nodes: Vec<_> = (0..count)
            .map(|n| Node {
                name: format!("s{n}"),
                ..Node::default()
            })
            .collect();
        let traits = |n: usize| vec![ZONES[n % 5], if is_arm(n) { "arm64" } else { "amd64" }];
        let candidates: Vec<_> = nodes
            .iter()
            .enumerate()
            .map(|(n, node)| Candidate {
                node,
                traits: traits(n),
                fit: fit(n),
                failing: n == 3,
                early: None,
                moved: false,
            })
            .collect();
        let (named, stages): (Vec<_>, _) = (
            named.iter().map(|flag| flag.parse().unwrap()).collect(),
            stages.parse().unwrap(),
        );
        assign(&candidates, resolve(&named, &candidates, &stages)?, &stages)
            .map(|assignment| assignment.waves)
    }

    fn sizes(waves: &[usize]) -> Vec<usize> {
        (1..=*waves.iter().max().unwrap())
            .map(|wave| waves.iter().filter(|w| **w == wave).count())
            .collect()
    }

    #[test]
    fn early_waves_are_a_fair_sample() {
        let waves = waves(1000, "1,5,100,all", &[], |_| true).unwrap();
        assert_eq!(sizes(&waves), [1, 4, 95, 900]);
        let up_to = |stage: usize| (0..1000).filter(|n| waves[*n] <= stage).collect::<Vec<_>>();
        assert_eq!(
            up_to(2)
                .iter()
                .map(|n| n % 5)
                .collect::<BTreeSet<_>>()
                .len(),
            5
        );
        assert_eq!(up_to(2).into_iter().filter(|n| is_arm(*n)).count(), 1);
        assert_eq!(
            [0, 1, 2, 3, 4].map(|zone| up_to(3).iter().filter(|n| *n % 5 == zone).count()),
            [20; 5]
        );
        assert_eq!(up_to(3).into_iter().filter(|n| is_arm(*n)).count(), 2);
    }

    #[test]
    fn a_store_that_can_prove_nothing_waits_for_the_last_wave() {
        let waves = waves(20, "1,15,all", &[], |n| n < 10).unwrap();
        assert_eq!(
            (sizes(&waves), &waves[10..]),
            (vec![1, 9, 10], &[3; 10][..])
        );
    }

    #[test]
    fn a_named_wave_is_exactly_those_stores_and_an_empty_wave_is_dropped() {
        let named = waves(100, "1,10,50,all", &["1=zone:east", "3=S6,s7"], |_| true).unwrap();
        assert_eq!((sizes(&named), named[6]), (vec![19, 2, 79], 2));
        assert_eq!(
            sizes(&waves(5, "1,10,100,all", &["1=state:failing"], |_| true).unwrap()),
            [1, 4]
        );
        assert_eq!(
            sizes(&waves(9, "1,100%,all", &["3=s2"], |_| true).unwrap()),
            [1, 7, 1]
        );
    }

    #[test]
    fn a_bad_wave_names_the_cause() {
        let error = |named: &[&str]| waves(10, "1,5,all", named, |_| true).unwrap_err();
        assert_eq!(
            error(&["1=zone:eest"]),
            "--wave 1=zone:eest: the fleet has no zone eest; did you mean east?"
        );
        assert_eq!(
            error(&["1=s1", "2=s1"]),
            "--wave 2=s1: s1 is named for wave 1 too"
        );
        assert!(error(&["4=s1"]).ends_with("make only 3 waves"));
        assert!(error(&["1=label:a=b"]).contains("matches no store"));
        assert!(error(&["3=s1"]).contains("leaves 4 stores in none"));
    }
}
