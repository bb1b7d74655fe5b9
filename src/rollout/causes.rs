//! What the failures have in common.
//!
//! Failed stores are grouped by reason. Each group is compared with the stores on which the same release works, by
//! Fisher's exact test with Bonferroni's correction, so that a trait is named only when chance is a poor explanation.

use std::collections::BTreeMap;
use std::fmt;

use serde::Serialize;

use super::record::{Cause, Entry, Fetch};
use super::{Name, State, Store, Survey};
use crate::fleet::{Fleet, text};

/// At most this share of looks at purely random failures gives a finding.
const FALSE_ALARMS: f64 = 0.01;
const MOST_FINDINGS: usize = 3;

/// The stores that failed for one reason.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Group {
    pub reason: String,
    pub stores: Vec<Name>,
    /// Each accounts for stores that those before it do not. Empty when there is no pattern.
    pub findings: Vec<Finding>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Finding {
    #[serde(rename = "trait")]
    pub shared: Trait<String>,
    /// Traits of exactly the same compared stores, which the evidence cannot tell from this one.
    pub alike: Vec<Trait<String>>,
    pub failed_with: usize,
    pub failed: usize,
    pub healthy_with: usize,
    pub healthy: usize,
    /// Corrected for every trait and group that was tried.
    pub p_value: f64,
    /// The stores with the trait that the release has yet to reach, held ones aside.
    pub waiting: Vec<Name>,
    pub waiting_by_wave: BTreeMap<usize, usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Trait<S> {
    pub kind: Kind,
    pub key: S,
    pub value: S,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    Zone,
    Version,
    Label,
    Inventory,
}

#[derive(Clone, Debug, PartialEq)]
enum Fate {
    /// A store that is failing on some other release is listed, but is no evidence about this one.
    Failed {
        reason: String,
        given: bool,
        fetching: bool,
    },
    Healthy,
    /// It has the images and has not been admitted, so it is evidence about pulls alone.
    Fetched,
    Waiting,
    Unknown,
}

type Borrowed<'a> = Trait<&'a str>;

struct Case<'a> {
    name: &'a Name,
    wave: usize,
    fate: Fate,
    traits: Vec<Borrowed<'a>>,
}

/// The largest group first.
pub fn find(survey: &Survey, fleet: &Fleet) -> Vec<Group> {
    let release = &survey.record.release;
    let cases = survey
        .record
        .stores
        .iter()
        .zip(&survey.stores)
        .map(|(entry, store)| {
            let of = |kind, (key, value)| Trait { kind, key, value };
            let mut traits = vec![of(Kind::Zone, ("zone", &*store.zone))];
            if let Some(node) = fleet.nodes.get(&store.name) {
                let zone_key = node.zone_key(release.settings.zone_label.as_deref());
                traits.extend(node.versions.iter().map(|pair| of(Kind::Version, pair)));
                traits.extend(
                    node.labels
                        .current()
                        .filter(|(key, _)| *key != zone_key)
                        .map(|pair| of(Kind::Label, pair)),
                );
            }
            let cells = release.inventory.columns.iter().zip(
                release
                    .inventory
                    .rows
                    .get(&*store.name)
                    .into_iter()
                    .flatten(),
            );
            let cells = cells.filter(|(_, cell)| !cell.is_empty());
            traits.extend(
                cells.map(|(column, cell)| of(Kind::Inventory, (column.as_str(), cell.as_str()))),
            );
            Case {
                name: &store.name,
                wave: store.wave,
                fate: fate(entry, store, release.number),
                traits,
            }
        });
    group(&cases.collect::<Vec<_>>())
}

fn fate(entry: &Entry, store: &Store, release: u32) -> Fate {
    // Holding or rolling back a store does not make it any less of a failure.
    let failing = store
        .reason
        .as_ref()
        .filter(|_| store.state == State::Failing);
    let fetching = entry
        .failure
        .as_ref()
        .is_some_and(|failure| failure.cause == Cause::Pull);
    let fetched = entry
        .pull
        .as_ref()
        .is_some_and(|pull| pull.release == release && pull.state == Fetch::Done);
    match (
        entry
            .failure
            .as_ref()
            .map(|failure| &failure.reason)
            .or(failing),
        store.state,
    ) {
        (_, State::Updated) => Fate::Healthy,
        (Some(reason), _) => Fate::Failed {
            reason: in_general(reason, &store.name),
            given: entry.admitted || fetching,
            fetching,
        },
        (_, State::Gone | State::Held | State::RolledBack) => Fate::Unknown,
        _ if entry.admitted => Fate::Unknown,
        _ if fetched => Fate::Fetched,
        _ => Fate::Waiting,
    }
}

/// A reason that names its store, or its store's pod, would make a group of one.
fn in_general(reason: &str, store: &str) -> String {
    let names_it = |word: &str| {
        word.match_indices(store).any(|(at, _)| {
            !word[..at].ends_with(char::is_alphanumeric)
                && !word[at + store.len()..].starts_with(char::is_alphanumeric)
        })
    };
    reason
        .split(' ')
        .map(|word| if names_it(word) { "..." } else { word })
        .collect::<Vec<_>>()
        .join(" ")
}

fn group(cases: &[Case]) -> Vec<Group> {
    let mut by_reason: BTreeMap<&str, Vec<&Case>> = BTreeMap::new();
    for case in cases {
        if let Fate::Failed { reason, .. } = &case.fate {
            by_reason.entry(reason).or_default().push(case);
        }
    }
    let tested = by_reason
        .values()
        .filter(|members| members.len() > 1)
        .count();
    let groups = by_reason.into_iter().map(|(reason, members)| Group {
        reason: reason.to_owned(),
        stores: members.iter().map(|case| case.name.clone()).collect(),
        findings: explain(members, cases, tested),
    });
    let mut groups: Vec<_> = groups.collect();
    groups.sort_by_key(|group| std::cmp::Reverse(group.stores.len()));
    groups
}

/// Takes the strongest trait, sets its stores aside and looks again, so that a bystander of one cause is not a second.
fn explain<'a>(
    mut failed: Vec<&'a Case<'a>>,
    cases: &'a [Case<'a>],
    groups: usize,
) -> Vec<Finding> {
    failed.retain(|case| matches!(case.fate, Fate::Failed { given: true, .. }));
    let pulls = failed
        .iter()
        .all(|case| matches!(case.fate, Fate::Failed { fetching: true, .. }));
    let is_healthy =
        |case: &&Case| case.fate == Fate::Healthy || (pulls && case.fate == Fate::Fetched);
    let is_ahead =
        |case: &&Case| case.fate == Fate::Waiting || (!pulls && case.fate == Fate::Fetched);
    let mut healthy: Vec<_> = cases.iter().filter(is_healthy).collect();
    let (all_failed, all_healthy) = (failed.clone(), healthy.clone());
    let mut findings = Vec::new();
    while findings.len() < MOST_FINDINGS
        && let Some((shared, alike, p_value)) = strongest(&failed, &healthy, groups)
    {
        let has = |case: &&Case| case.traits.contains(&shared);
        let waiting: Vec<_> = cases.iter().filter(is_ahead).filter(has).collect();
        let mut waiting_by_wave = BTreeMap::new();
        waiting
            .iter()
            .for_each(|case| *waiting_by_wave.entry(case.wave).or_default() += 1);
        findings.push(Finding {
            shared: shared.owned(),
            alike: alike.iter().map(Trait::owned).collect(),
            failed_with: all_failed.iter().copied().filter(has).count(),
            failed: all_failed.len(),
            healthy_with: all_healthy.iter().copied().filter(has).count(),
            healthy: all_healthy.len(),
            p_value,
            waiting: waiting.iter().map(|case| case.name.clone()).collect(),
            waiting_by_wave,
        });
        failed.retain(|case| !has(case));
        healthy.retain(|case| !has(case));
    }
    findings
}

/// The trait that chance explains worst, those that coincide with it, and its corrected p-value.
fn strongest<'a>(
    failed: &[&Case<'a>],
    healthy: &[&Case<'a>],
    groups: usize,
) -> Option<(Borrowed<'a>, Vec<Borrowed<'a>>, f64)> {
    if failed.len() < 2 {
        return None;
    }
    let all = failed.len() + healthy.len();
    let mut holders: BTreeMap<Trait<&str>, Vec<usize>> = BTreeMap::new();
    for (at, case) in failed.iter().chain(healthy).enumerate() {
        case.traits
            .iter()
            .for_each(|one| holders.entry(*one).or_default().push(at));
    }
    // What one store has, or all, is no pattern. This does not look at who failed, so the correction stays sound.
    holders.retain(|_, stores| (2..all).contains(&stores.len()));
    let fisher = Fisher::new(all);
    let tested = holders.iter().filter_map(|(one, stores)| {
        let hits = stores.partition_point(|at| *at < failed.len());
        (hits > 1).then(|| {
            (
                one,
                stores,
                fisher.at_least(hits, stores.len(), failed.len()),
            )
        })
    });
    let (shared, stores, p_value) = tested.min_by(|a, b| a.2.total_cmp(&b.2))?;
    let corrected = p_value * (holders.len() * groups) as f64;
    let alike = holders
        .iter()
        .filter(|(other, theirs)| *other != shared && *theirs == stores);
    (corrected <= FALSE_ALARMS)
        .then(|| (*shared, alike.map(|(other, _)| *other).collect(), corrected))
}

/// The logarithms of the factorials, up to the number of stores compared.
struct Fisher(Vec<f64>);

impl Fisher {
    fn new(stores: usize) -> Self {
        let sums = (0..=stores).scan(0.0, |sum, n| {
            *sum += (n.max(1) as f64).ln();
            Some(*sum)
        });
        Self(sums.collect())
    }

    /// The chance that this many of the holders of a trait fail, or more, if failures fall at random.
    fn at_least(&self, hits: usize, holders: usize, failed: usize) -> f64 {
        let (all, choose) = (self.0.len() - 1, |n: usize, k: usize| {
            self.0[n] - self.0[k] - self.0[n - k]
        });
        let exactly = |k| {
            (choose(holders, k) + choose(all - holders, failed - k) - choose(all, failed)).exp()
        };
        (hits..=holders.min(failed)).map(exactly).sum()
    }
}

impl Trait<&str> {
    fn owned(&self) -> Trait<String> {
        Trait {
            kind: self.kind,
            key: self.key.to_owned(),
            value: self.value.to_owned(),
        }
    }
}

impl fmt::Display for Trait<String> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { kind, key, value } = self;
        match kind {
            Kind::Zone | Kind::Version => write!(f, "{key} {value}"),
            Kind::Label => write!(f, "{key}={value}"),
            Kind::Inventory => write!(f, "{key}={value} in the inventory"),
        }
    }
}

impl fmt::Display for Group {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(
            f,
            "{}: {}",
            text::count(self.stores.len(), "store"),
            self.reason
        )
    }
}

/// Such as `all 14 have kubernetes.io/arch=arm64, and none of 80 healthy stores does; 6 more are in wave 4`.
impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.failed_with == self.failed {
            write!(f, "all {} have {}", self.failed, self.shared)?;
        } else {
            write!(
                f,
                "{} of {} have {}",
                self.failed_with, self.failed, self.shared
            )?;
        }
        if !self.alike.is_empty() {
            write!(
                f,
                " (and {})",
                text::some_of(
                    &self.alike.iter().map(Trait::to_string).collect::<Vec<_>>(),
                    3
                )
            )?;
        }
        let healthy = text::count(self.healthy, "healthy store");
        match self.healthy_with {
            0 => write!(f, ", and none of {healthy} does")?,
            some => write!(f, ", against {some} of {healthy}")?,
        }
        self.waiting_by_wave
            .iter()
            .enumerate()
            .try_for_each(|(at, (wave, stores))| match (at, stores) {
                (0, 1) => write!(f, "; 1 more is in wave {wave}"),
                (0, _) => write!(f, "; {stores} more are in wave {wave}"),
                _ => write!(f, ", {stores} in wave {wave}"),
            })
    }
}

#[cfg(test)]
mod tests;
