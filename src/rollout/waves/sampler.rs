//! Drawing a fair sample of the stores.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::Candidate;
use crate::rollout::names;

/// Picks stores so that every trait appears as early as it can, and after that in proportion.
pub struct Sampler<'a> {
    candidates: &'a [Candidate<'a>],
    /// Stores with the same traits, the next to pick last.
    groups: BTreeMap<&'a [&'a str], Vec<usize>>,
    /// For each trait's position and value: how many stores have it, and how many of them are picked.
    shares: BTreeMap<(usize, &'a str), (usize, usize)>,
}

impl<'a> Sampler<'a> {
    pub fn new(candidates: &'a [Candidate<'a>], taken: &[Option<usize>]) -> Self {
        let mut sampler = Self {
            candidates,
            groups: BTreeMap::new(),
            shares: BTreeMap::new(),
        };
        for (at, candidate) in candidates.iter().enumerate() {
            candidate
                .traits
                .iter()
                .copied()
                .enumerate()
                .for_each(|key| sampler.shares.entry(key).or_default().0 += 1);
            if candidate.fit && !candidate.moved && taken[at].is_none() {
                sampler
                    .groups
                    .entry(&candidate.traits)
                    .or_default()
                    .push(at);
            }
        }
        for group in sampler.groups.values_mut() {
            // By digest, since names in a row tend to be stores that opened together.
            let rank = |at: &usize| {
                (
                    candidates[*at].early.unwrap_or(usize::MAX),
                    names::digest(candidates[*at].node.name.as_bytes(), 16),
                )
            };
            group.sort_by_cached_key(|at| Reverse(rank(at)));
        }
        sampler
    }

    pub fn note(&mut self, at: usize) {
        self.candidates[at]
            .traits
            .iter()
            .copied()
            .enumerate()
            .for_each(|key| self.shares.entry(key).or_default().1 += 1);
    }

    pub fn pick(&mut self) -> Option<usize> {
        let rank = |traits: &'a [&'a str], next: usize| {
            let shares = || {
                traits
                    .iter()
                    .copied()
                    .enumerate()
                    .map(|key| self.shares[&key])
            };
            let unseen = shares().filter(|(_, picked)| *picked == 0).count();
            let crowding: usize = shares()
                .map(|(all, picked)| (2 * picked + 1) * 1_000_000 / all)
                .sum();
            // A zone that also has a rare kind of store is better covered by that one.
            let shared = || {
                self.groups
                    .keys()
                    .filter(|other| other[0] == traits[0])
                    .count()
            };
            (
                Reverse(unseen),
                self.candidates[next].early.unwrap_or(usize::MAX),
                crowding,
                if unseen > 1 { shared() } else { 0 },
            )
        };
        let (_, traits) = self
            .groups
            .iter()
            .filter_map(|(traits, group)| Some((rank(traits, *group.last()?), *traits)))
            .min()?;
        let at = self.groups.get_mut(traits)?.pop()?;
        self.note(at);
        Some(at)
    }
}
