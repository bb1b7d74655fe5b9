//! Groups the failures, and looks in each group for traits that chance does not explain.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::cases::{self, Case, FailedAt, Fate};
use super::findings::{Finding, Group, Trait};
use super::fisher::Fisher;
use crate::fleet::Fleet;
use crate::rollout::status::Status;

/// At most this share of looks at purely random failures gives a finding.
const FALSE_ALARMS: f64 = 0.01;
const MOST_FINDINGS: usize = 3;

/// The stores that one group is judged by.
#[derive(Clone)]
struct Comparison<'a> {
    failed: Vec<&'a Case<'a>>,
    healthy: Vec<&'a Case<'a>>,
}

struct Suspect<'a> {
    shared: Trait<&'a str>,
    alike: Vec<Trait<&'a str>>,
    p_value: f64,
}

/// The largest group comes first.
pub fn find_causes(status: &Status, fleet: &Fleet) -> Vec<Group> {
    group(&cases::of(status, fleet))
}

fn group(cases: &[Case]) -> Vec<Group> {
    let mut by_reason: BTreeMap<&str, Vec<&Case>> = BTreeMap::new();
    for case in cases {
        if let Fate::Failed { reason, .. } = &case.fate {
            by_reason.entry(reason).or_default().push(case);
        }
    }
    let groups_tested = by_reason
        .values()
        .filter(|members| members.len() > 1)
        .count();
    let mut groups = Vec::new();
    for (reason, members) in by_reason {
        groups.push(Group {
            reason: reason.to_owned(),
            stores: members.iter().map(|case| case.name.clone()).collect(),
            findings: explain(members, cases, groups_tested),
        });
    }
    groups.sort_by_key(|group| Reverse(group.stores.len()));
    groups
}

/// Takes the strongest trait, sets its stores aside and looks again, so that a bystander of one cause is not a second.
fn explain<'a>(
    mut failed: Vec<&'a Case<'a>>,
    cases: &'a [Case<'a>],
    groups_tested: usize,
) -> Vec<Finding> {
    let has_failed_at =
        |case: &Case, step: FailedAt| matches!(case.fate, Fate::Failed { at, .. } if at == step);
    failed.retain(|case| !has_failed_at(case, FailedAt::AnotherRelease));
    let is_about_pulls = failed
        .iter()
        .all(|case| has_failed_at(case, FailedAt::Pull));
    let mut healthy = Vec::new();
    let mut waiting = Vec::new();
    for case in cases {
        match case.fate {
            Fate::Healthy => healthy.push(case),
            Fate::Pulled if is_about_pulls => healthy.push(case),
            Fate::Pulled | Fate::Waiting => waiting.push(case),
            Fate::Failed { .. } | Fate::Unknown => {}
        }
    }

    let all = Comparison { failed, healthy };
    let mut unexplained = all.clone();
    let mut findings = Vec::new();
    while findings.len() < MOST_FINDINGS
        && let Some(suspect) = strongest(&unexplained, groups_tested)
    {
        unexplained
            .failed
            .retain(|case| !case.traits.contains(&suspect.shared));
        unexplained
            .healthy
            .retain(|case| !case.traits.contains(&suspect.shared));
        findings.push(finding(&suspect, &all, &waiting));
    }
    findings
}

fn finding(suspect: &Suspect, all: &Comparison, waiting: &[&Case]) -> Finding {
    let has_it = |case: &&&Case| case.traits.contains(&suspect.shared);
    let mut waiting_by_wave = BTreeMap::new();
    for case in waiting.iter().filter(has_it) {
        *waiting_by_wave.entry(case.wave).or_default() += 1;
    }
    Finding {
        shared: suspect.shared.owned(),
        alike: suspect.alike.iter().map(Trait::owned).collect(),
        failed_with: all.failed.iter().filter(has_it).count(),
        failed: all.failed.len(),
        healthy_with: all.healthy.iter().filter(has_it).count(),
        healthy: all.healthy.len(),
        p_value: suspect.p_value,
        waiting: waiting
            .iter()
            .filter(has_it)
            .map(|case| case.name.clone())
            .collect(),
        waiting_by_wave,
    }
}

/// The trait that chance explains worst, if it is bad enough.
fn strongest<'a>(comparison: &Comparison<'a>, groups_tested: usize) -> Option<Suspect<'a>> {
    let failed = comparison.failed.len();
    if failed < 2 {
        return None;
    }
    let all = failed + comparison.healthy.len();
    // The stores are numbered with the failed ones first.
    let mut holders: BTreeMap<Trait<&str>, Vec<usize>> = BTreeMap::new();
    for (number, case) in comparison
        .failed
        .iter()
        .chain(&comparison.healthy)
        .enumerate()
    {
        for one in &case.traits {
            holders.entry(*one).or_default().push(number);
        }
    }
    // What one store has, or all, is no pattern. This does not look at who failed, so the correction stays sound.
    holders.retain(|_, stores| (2..all).contains(&stores.len()));

    let fisher = Fisher::new(all);
    let chance_of = |stores: &[usize]| {
        let hits = stores.partition_point(|number| *number < failed);
        (hits > 1).then(|| fisher.at_least(hits, stores.len(), failed))
    };
    let tested = holders
        .iter()
        .filter_map(|(one, stores)| Some((*one, chance_of(stores)?)));
    let (shared, chance) = tested.min_by(|(_, a), (_, b)| a.total_cmp(b))?;
    let p_value = chance * (holders.len() * groups_tested) as f64;
    if p_value > FALSE_ALARMS {
        return None;
    }
    let its_holders = holders.remove(&shared)?;
    holders.retain(|_, stores| *stores == its_holders);
    Some(Suspect {
        shared,
        alike: holders.into_keys().collect(),
        p_value,
    })
}

#[cfg(test)]
mod tests;
