//! Each store as evidence: how the release did there, and what is true of it.

use super::findings::{Kind, Trait};
use crate::fleet::{Fleet, ReleaseNumber, node};
use crate::rollout::engine::{State, Store};
use crate::rollout::record::{Cause, Entry};
use crate::rollout::spec::{Site, Spec, Stage, StoreId};
use crate::rollout::status::Status;

pub struct Case<'a> {
    pub name: &'a StoreId,
    pub wave: Stage,
    pub fate: Fate,
    pub traits: Vec<Trait<&'a str>>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Fate {
    Failed {
        reason: String,
        at: FailedAt,
    },
    Healthy,
    /// It has the images and has not been admitted, so it is evidence about pulls alone.
    Pulled,
    Waiting,
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FailedAt {
    Pull,
    Update,
    /// Such a store is listed, but is no evidence about this release.
    AnotherRelease,
}

pub fn of<'a>(status: &'a Status, fleet: &'a Fleet) -> Vec<Case<'a>> {
    let release = &status.record.release;
    let sites = status.record.sites(fleet);
    let case = |(entry, store): (&'a Entry, &'a Store)| Case {
        name: &store.name,
        wave: store.wave,
        fate: fate(entry, store, release.number),
        traits: traits(store, sites.of(&store.name), &release.spec),
    };
    status.entries().map(case).collect()
}

pub fn traits<'a>(store: &'a Store, site: Option<Site<'a>>, spec: &'a Spec) -> Vec<Trait<&'a str>> {
    let mut traits = Vec::new();
    let mut add = |kind, key, value| traits.push(Trait { kind, key, value });
    add(Kind::Zone, "zone", &*store.zone);
    if let Some(site) = site {
        for (key, value) in site.versions().iter() {
            add(Kind::Version, key, value);
        }
        let zone_key = node::zone_key(site.labels(), spec.settings.zone_label.as_deref());
        for (key, value) in site.labels().current().filter(|(key, _)| *key != zone_key) {
            add(Kind::Label, key, value);
        }
    }
    let row = spec
        .inventory
        .rows
        .get(&*store.name)
        .map_or(&[][..], Vec::as_slice);
    for (column, cell) in spec.inventory.columns.iter().zip(row) {
        if !cell.is_empty() {
            add(Kind::Inventory, column, cell);
        }
    }
    traits
}

fn fate(entry: &Entry, store: &Store, release: ReleaseNumber) -> Fate {
    if store.state == State::Updated {
        return Fate::Healthy;
    }
    // Holding or rolling back a store does not make it any less of a failure.
    let reason = match &entry.failure {
        Some(failure) => Some(&failure.reason),
        None => store
            .reason
            .as_ref()
            .filter(|_| store.state == State::Failing),
    };
    if let Some(reason) = reason {
        return Fate::Failed {
            reason: in_general(reason, &store.name),
            at: failed_at(entry),
        };
    }
    if entry.admitted || matches!(store.state, State::Gone | State::Held | State::RolledBack) {
        return Fate::Unknown;
    }
    let has_pulled = entry
        .pull
        .as_ref()
        .is_some_and(|pull| pull.release == release && pull.is_done());
    if has_pulled {
        Fate::Pulled
    } else {
        Fate::Waiting
    }
}

fn failed_at(entry: &Entry) -> FailedAt {
    if entry.has_failure(Cause::Pull) {
        FailedAt::Pull
    } else if entry.admitted {
        FailedAt::Update
    } else {
        FailedAt::AnotherRelease
    }
}

/// A reason that names its store, or its store's pod, would make a group of one.
fn in_general(reason: &str, store: &str) -> String {
    let names_it = |word: &str| {
        word.match_indices(store).any(|(start, _)| {
            let before = &word[..start];
            let after = &word[start + store.len()..];
            !before.ends_with(char::is_alphanumeric) && !after.starts_with(char::is_alphanumeric)
        })
    };
    let words: Vec<&str> = reason
        .split(' ')
        .map(|word| if names_it(word) { "..." } else { word })
        .collect();
    words.join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reasons_that_differ_only_by_their_store_are_one() {
        assert_eq!(
            in_general("pods \"pos-a-x7k\" is forbidden: a quota", "a-x7k"),
            "pods ... is forbidden: a quota"
        );
        assert_eq!(in_general("CrashLoopBackOff", "a"), "CrashLoopBackOff");
    }
}
