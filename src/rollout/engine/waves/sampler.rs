//! Drawing a fair sample of the stores.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::candidate::Candidate;
use crate::rollout::spec::{Stage, names};

/// It keeps a division of whole numbers fine enough to compare.
const SCALE: usize = 1_000_000;

type Traits<'a> = &'a [&'a str];

/// Picks stores so that every trait appears as early as it can, and after that in proportion. It knows each store by
/// its index among the candidates.
pub struct Sampler<'a> {
    candidates: &'a [Candidate<'a>],
    /// The stores that can still be picked, by their traits. The next to pick comes last.
    groups: BTreeMap<Traits<'a>, Vec<usize>>,
    /// They are under each trait's position and value.
    counts: BTreeMap<(usize, &'a str), Count>,
}

/// The stores with one trait.
#[derive(Clone, Copy, Default)]
struct Count {
    all: usize,
    picked: usize,
}

/// The group that ranks lowest is picked from. Each field decides only where those before it are equal.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    new_traits: Reverse<usize>,
    last_wave: Stage,
    /// How far its traits would be ahead of their shares.
    crowding: usize,
    /// A zone that also has a rare kind of store is better covered by that one.
    groups_in_its_zone: usize,
}

impl<'a> Sampler<'a> {
    /// `is_placed` tells which candidates have a wave already.
    pub fn new(candidates: &'a [Candidate<'a>], is_placed: impl Fn(usize) -> bool) -> Self {
        let mut groups: BTreeMap<Traits, Vec<usize>> = BTreeMap::new();
        let mut counts: BTreeMap<_, Count> = BTreeMap::new();
        for (index, candidate) in candidates.iter().enumerate() {
            for key in keys(&candidate.traits) {
                counts.entry(key).or_default().all += 1;
            }
            if candidate.fit && !candidate.moved && !is_placed(index) {
                groups.entry(&candidate.traits).or_default().push(index);
            }
        }
        for group in groups.values_mut() {
            group.sort_by_cached_key(|index| {
                let candidate = &candidates[*index];
                // Names in a row tend to be stores that opened together, so a digest shuffles them.
                Reverse((
                    last_wave(candidate),
                    names::digest(candidate.name.as_bytes(), 16),
                ))
            });
        }
        Self {
            candidates,
            groups,
            counts,
        }
    }

    /// Counts a store as part of the sample.
    pub fn note(&mut self, index: usize) {
        for key in keys(&self.candidates[index].traits) {
            self.counts.entry(key).or_default().picked += 1;
        }
    }

    pub fn pick(&mut self) -> Option<usize> {
        let ranked = self.groups.iter().filter_map(|(traits, group)| {
            let next = &self.candidates[*group.last()?];
            Some((self.rank(next), *traits))
        });
        let (_, traits) = ranked.min()?;
        let index = self.groups.get_mut(traits)?.pop()?;
        self.note(index);
        Some(index)
    }

    fn rank(&self, candidate: &'a Candidate<'a>) -> Rank {
        let mut new_traits = 0;
        let mut crowding = 0;
        for key in keys(&candidate.traits) {
            let Count { all, picked } = self.counts[&key];
            new_traits += usize::from(picked == 0);
            crowding += (2 * picked + 1) * SCALE / all;
        }
        let in_its_zone = self
            .groups
            .keys()
            .filter(|traits| traits.first() == Some(&candidate.zone()));
        Rank {
            new_traits: Reverse(new_traits),
            last_wave: last_wave(candidate),
            crowding,
            groups_in_its_zone: if new_traits > 1 {
                in_its_zone.count()
            } else {
                0
            },
        }
    }
}

fn keys<'a>(traits: Traits<'a>) -> impl Iterator<Item = (usize, &'a str)> {
    traits.iter().copied().enumerate()
}

/// The stores that went early in the last release go early again.
fn last_wave(candidate: &Candidate) -> Stage {
    candidate.early.unwrap_or(Stage(usize::MAX))
}
