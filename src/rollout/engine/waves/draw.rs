//! Drawing a new release's waves, or keeping those of the last.

use std::collections::BTreeSet;
use std::iter;

use super::candidate::Candidate;
use super::sampler::Sampler;
use crate::fleet::text;
use crate::rollout::record::ShortWaves;
use crate::rollout::spec::{Stage, Stages};

pub struct Assignment {
    /// Each candidate's wave. Only a short wave can be empty.
    pub waves: Vec<Stage>,
    pub short: ShortWaves,
}

/// Draws the waves. `named` has the wave that an operator named for each candidate, if any.
pub fn assign(
    candidates: &[Candidate],
    named: Vec<Option<Stage>>,
    stages: &Stages,
) -> Result<Assignment, String> {
    let closed = named.iter().flatten().copied().collect();
    draw(candidates, named, &closed, stages)
}

/// Keeps the waves of the last release, which ended with the wave `last`. One that was `short` or has lost all its
/// stores is filled again, and a fleet that has grown gets the stages that it was too small for. Or a stage's ordinal
/// would reach more stores than its author meant.
pub fn keep(
    candidates: &[Candidate],
    named: Vec<Option<Stage>>,
    last: Stage,
    short: &ShortWaves,
    stages: &Stages,
) -> Result<Assignment, String> {
    let kept: Vec<Stage> = candidates
        .iter()
        .map(|candidate| candidate.early.unwrap_or(last))
        .collect();
    let early = kept.iter().filter(|wave| **wave < last).count();
    let one_has_emptied = Stage::FIRST
        .through(last.previous())
        .any(|wave| !kept.contains(&wave));
    if short.is_empty()
        && !one_has_emptied
        && missing_stages(stages, last, early, kept.len()).is_empty()
    {
        return Ok(without_gaps(&kept, short));
    }

    // Stores are drawn from the wave that takes the rest. Any after it was named.
    let takes_all = sizes(stages, kept.len()).find(|(_, size)| *size >= kept.len());
    let rest = takes_all.map_or(last, |(wave, _)| wave.min(last));
    let mut waves = named.clone();
    for (wave, kept) in waves.iter_mut().zip(kept) {
        if wave.is_none() && kept != rest {
            *wave = Some(kept);
        }
    }
    let full = waves
        .iter()
        .flatten()
        .filter(|wave| !short.contains(**wave));
    let closed = full.chain(named.iter().flatten()).copied().collect();
    draw(candidates, waves, &closed, stages)
}

/// The sizes of the stages that the `last` wave has swallowed, when `early` of `all` stores come before it.
pub fn missing_stages(stages: &Stages, last: Stage, early: usize, all: usize) -> BTreeSet<usize> {
    let swallowed =
        sizes(stages, all).filter(|(wave, size)| *wave >= last && early < *size && *size < all);
    swallowed.map(|(_, size)| size).collect()
}

/// Completes `waves`. One that is `closed` gets no more stores than it has.
fn draw(
    candidates: &[Candidate],
    mut waves: Vec<Option<Stage>>,
    closed: &BTreeSet<Stage>,
    stages: &Stages,
) -> Result<Assignment, String> {
    let mut sampler = Sampler::new(candidates, |index| waves[index].is_some());
    let mut short = ShortWaves::default();
    let mut unplaced = waves.iter().filter(|wave| wave.is_none()).count();
    // An empty place counts as taken, so that the stages are the same whichever stores are fit today.
    let mut places = 0;
    for (wave, size) in sizes(stages, candidates.len()) {
        for index in (0..candidates.len()).filter(|index| waves[*index] == Some(wave)) {
            sampler.note(index);
            places += 1;
        }
        if closed.contains(&wave) || unplaced == 0 {
            continue;
        }
        let wanted = size.saturating_sub(places);
        if wanted >= unplaced {
            for rest in &mut waves {
                rest.get_or_insert(wave);
            }
            short.draw_from = wave;
            unplaced = 0;
            continue;
        }
        let picked: Vec<usize> = iter::from_fn(|| sampler.pick()).take(wanted).collect();
        if picked.len() < wanted {
            short.stage_sizes.insert(wave, size);
        }
        for index in picked {
            waves[index] = Some(wave);
        }
        places += wanted;
        unplaced -= wanted;
    }
    if unplaced > 0 {
        return Err(format!(
            "--wave names the last wave, {}, which leaves {} in none: put a stage of 100% before `all`",
            stages.sizes().len(),
            text::count(unplaced, "store")
        ));
    }
    let waves: Vec<Stage> = waves.into_iter().flatten().collect();
    Ok(without_gaps(&waves, &short))
}

/// Each stage with its size in a fleet of this many stores.
fn sizes(stages: &Stages, stores: usize) -> impl Iterator<Item = (Stage, usize)> {
    let sizes = stages
        .sizes()
        .iter()
        .map(move |size| size.rounded_up(stores));
    (1..).map(Stage).zip(sizes)
}

/// Renumbers the waves, leaving out the stages that would add no store however fit the fleet.
fn without_gaps(waves: &[Stage], short: &ShortWaves) -> Assignment {
    let used: BTreeSet<Stage> = waves
        .iter()
        .chain(short.stage_sizes.keys())
        .copied()
        .collect();
    let renumber = |wave: Stage| Stage(used.range(..=wave).count());
    let mut renumbered = ShortWaves::default();
    for (wave, size) in &short.stage_sizes {
        renumbered.stage_sizes.insert(renumber(*wave), *size);
        renumbered.draw_from = renumber(short.draw_from);
    }
    Assignment {
        waves: waves.iter().copied().map(renumber).collect(),
        short: renumbered,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fleet::Fleet;
    use crate::rollout::engine::waves::named::resolve;
    use crate::rollout::spec::{Inventory, Sites, Traits};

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
        let names: Vec<_> = (0..count).map(|n| format!("s{n}")).collect();
        let (fleet, inventory) = (Fleet::default(), Inventory::default());
        let known = Traits::new(&inventory, Sites::new(&fleet, "retail"));
        let traits = |n: usize| vec![ZONES[n % 5], if is_arm(n) { "arm64" } else { "amd64" }];
        let candidates: Vec<_> = names
            .iter()
            .enumerate()
            .map(|(n, name)| Candidate {
                name,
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
        assign(
            &candidates,
            resolve(&named, &candidates, &stages, &known)?,
            &stages,
        )
        .map(|assignment| assignment.waves.iter().map(|wave| wave.0).collect())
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
