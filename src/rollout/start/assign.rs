//! Giving a new release its waves.

use std::collections::BTreeMap;

use super::{Start, invalid};
use crate::fleet::{Fleet, Node, text};
use crate::rollout::fit::Fitter;
use crate::rollout::settings::Settings;
use crate::rollout::site::Sites;
use crate::rollout::waves::{self, Candidate};
use crate::rollout::{Record, Rejection, State, Survey};

/// `before` is how the last release stood.
pub fn assign_waves(
    record: &mut Record,
    before: Option<&Survey>,
    nodes: &[&Node],
    fleet: &Fleet,
    sites: &Sites,
    start: &Start,
) -> Result<(), Rejection> {
    check_labels(record.settings(), nodes)?;
    let obstacles = find_obstacles(record, nodes, fleet, sites);
    let last_waves = before
        .filter(|_| !start.fresh_waves)
        .map(|survey| &survey.record);
    let candidate = |node| {
        let mut candidate = Candidate::new(&record.release, node);
        let state = before
            .and_then(|survey| survey.store(&node.name))
            .map(|store| store.state);
        candidate.fit =
            node.ready && state != Some(State::Held) && !obstacles.contains_key(node.name.as_str());
        candidate.failing = state == Some(State::Failing);
        if let Some(old) = last_waves
            && let Some(at) = old.position(&node.name)
        {
            candidate.early = Some(old.stores[at].wave).filter(|wave| *wave < old.waves);
            candidate.moved = old.stores[at].moved;
        }
        candidate
    };
    let mut candidates: Vec<_> = nodes.iter().copied().map(candidate).collect();

    let stages = &record.settings().stages;
    let named = waves::resolve(&start.waves, &candidates, stages).map_err(Rejection::Invalid)?;
    let kept = last_waves.filter(|old| {
        has_same_shape(old.settings(), record.settings())
            && names_agree(&candidates, &named, old.waves, start)
    });
    let assignment = match kept {
        Some(old) => waves::keep(
            &candidates,
            named,
            old.waves,
            &old.release.short_waves,
            stages,
        ),
        None => {
            candidates
                .iter_mut()
                .for_each(|candidate| candidate.moved = false);
            waves::assign(&candidates, named, stages)
        }
    };
    let assignment = assignment.map_err(Rejection::Invalid)?;

    let by_name: BTreeMap<&str, usize> = nodes
        .iter()
        .map(|node| node.name.as_str())
        .zip(assignment.waves)
        .collect();
    record.waves = by_name.values().copied().max().unwrap_or(1);
    record.release.short_waves = assignment.short;
    for entry in &mut record.stores {
        entry.wave = by_name.get(&*entry.name).copied().unwrap_or(record.waves);
        entry.moved &= kept.is_some();
        // A view without other teams' pods must not take such a store for one that can fill a wave.
        if !record.release.short_waves.is_empty() {
            entry.blocked = obstacles.get(&*entry.name).cloned().flatten();
        }
    }
    Ok(())
}

/// The stores that the release cannot go onto, each with the cause unless every view can see that for itself.
fn find_obstacles<'a>(
    record: &Record,
    nodes: &[&'a Node],
    fleet: &Fleet,
    sites: &Sites,
) -> BTreeMap<&'a str, Option<String>> {
    let fitter = Fitter::new(fleet, &record.namespace);
    let mut obstacles = BTreeMap::new();
    for node in nodes {
        let fit = fitter.judge(&record.release, node, &sites.of(record, &node.name));
        if let Some(obstacle) = fit.obstacle() {
            obstacles.insert(
                node.name.as_str(),
                (!fit.is_plain_to_see()).then_some(obstacle),
            );
        }
    }
    obstacles
}

fn check_labels(settings: &Settings, nodes: &[&Node]) -> Result<(), Rejection> {
    let mut keys = settings.cover.iter().chain(&settings.zone_label);
    let Some(unknown) = keys.find(|key| nodes.iter().all(|node| node.labels.get(key).is_none()))
    else {
        return Ok(());
    };
    let known = nodes[0].labels.iter().map(|(key, _)| key);
    invalid(format!(
        "no store has the label {unknown}{}",
        text::suggest(unknown, known)
    ))
}

/// Whether the settings that waves are drawn by are the same.
fn has_same_shape(old: &Settings, new: &Settings) -> bool {
    old.stages == new.stages
        && old.cover == new.cover
        && old.fleet == new.fleet
        && old.zone_label == new.zone_label
}

/// Whether each wave that is named has the very stores that it had in the last release, which had `last` waves.
fn names_agree(
    candidates: &[Candidate],
    named: &[Option<usize>],
    last: usize,
    start: &Start,
) -> bool {
    candidates.iter().zip(named).all(|(candidate, named)| {
        let kept = candidate.early.unwrap_or(last);
        match named {
            Some(wave) => *wave == kept,
            None => start.waves.iter().all(|flag| flag.wave != kept),
        }
    })
}
