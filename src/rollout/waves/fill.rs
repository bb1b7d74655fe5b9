//! Filling the waves that were left short, as stores become fit for them.

use super::sampler::Sampler;
use super::{Candidate, ShortWaves, missing_stages};
use crate::fleet::{Fleet, text};
use crate::rollout::fit::Fitter;
use crate::rollout::record::{Course, Entry, Record};
use crate::rollout::release::Outcome;
use crate::rollout::site::Sites;

/// Moves fit stores into the short waves, and no stage grows past its size by that.
pub fn fill_short_waves(record: &mut Record, fleet: &Fleet) {
    if record.release.outcome != Outcome::Open {
        return;
    }
    restore_missing_stages(record);
    // Once the rest of the fleet is released, there is nothing left to stage.
    if record.release.short_waves.is_empty() || record.stage >= record.release.short_waves.draw_from
    {
        return;
    }
    draw_fit_stores(record, fleet);
    if empty_places(record).is_empty() {
        record.release.short_waves = ShortWaves::default();
    }
}

/// What a wave waits for, if it is short.
pub fn shortfall(record: &Record, wave: usize) -> Option<String> {
    let lacking = empty_places(record)
        .into_iter()
        .filter(|place| *place == wave)
        .count();
    let stores = text::count(lacking, "store");
    (lacking > 0).then(|| {
        format!(
            "wave {wave} is {stores} short, and is filled once more stores can take the release"
        )
    })
}

/// A fleet may have grown since `start`, and version 0.1.0 dropped the waves that it could not fill. Either way the
/// last wave is larger than its stage. Once a stage is promoted the ordinals are in use, and stay as they are.
fn restore_missing_stages(record: &mut Record) {
    let is_planned = record.stage == 0 && record.goal.is_none();
    if !is_planned
        || !record.release.named_waves.is_empty()
        || !record.release.short_waves.is_empty()
    {
        return;
    }
    let last = record.waves;
    let early = stores_up_to(record, last.saturating_sub(1));
    let missing = missing_stages(&record.settings().stages, last, early, record.stores.len());
    if missing.is_empty() {
        return;
    }
    record.waves += missing.len();
    for entry in record.stores.iter_mut().filter(|entry| entry.wave == last) {
        entry.wave = record.waves;
    }
    record.release.short_waves = ShortWaves {
        stage_sizes: (last..).zip(missing).collect(),
        draw_from: record.waves,
    };
}

/// The wave of each place that is still to be filled, the earliest first.
fn empty_places(record: &Record) -> Vec<usize> {
    let stage_sizes = &record.release.short_waves.stage_sizes;
    let mut places = Vec::new();
    for wave in stage_sizes.keys().copied() {
        // A store of this wave counts towards every later stage too.
        let rooms = stage_sizes
            .range(wave..)
            .map(|(stage, size)| size.saturating_sub(stores_up_to(record, *stage)));
        let room = rooms.min().unwrap_or(0).saturating_sub(places.len());
        // Moves by hand can use up a stage's room, but with no store in its own wave its gate would never open.
        let least = usize::from(stores_in(record, wave) == 0);
        places.extend(std::iter::repeat_n(wave, room.max(least)));
    }
    places
}

fn stores_in(record: &Record, wave: usize) -> usize {
    record
        .stores
        .iter()
        .filter(|entry| entry.wave == wave)
        .count()
}

fn stores_up_to(record: &Record, stage: usize) -> usize {
    record
        .stores
        .iter()
        .filter(|entry| entry.wave <= stage)
        .count()
}

fn draw_fit_stores(record: &mut Record, fleet: &Fleet) {
    let draw_from = record.release.short_waves.draw_from;
    let (positions, candidates) = candidates(record, fleet);
    let mut sampler = Sampler::new(&candidates, &vec![None; candidates.len()]);
    for (candidate, at) in positions.iter().enumerate() {
        if record.stores[*at].wave < draw_from {
            sampler.note(candidate);
        }
    }
    // The wave that is drawn from keeps a store, or its own stage would have nothing to prove.
    let spare = stores_in(record, draw_from).saturating_sub(1);
    let mut places = empty_places(record);
    // The gate waits for a store of the promoted wave, so that wave gets one before the earlier ones are full.
    if stores_in(record, record.stage) == 0
        && let Some(first) = places.iter().position(|wave| *wave == record.stage)
    {
        places[..=first].rotate_right(1);
    }
    for wave in places.into_iter().take(spare) {
        let Some(candidate) = sampler.pick() else {
            break;
        };
        record.stores[positions[candidate]].wave = wave;
    }
}

/// The stores that have a node, and the position of each in the record. Only those that may be drawn are fit.
fn candidates<'a>(record: &Record, fleet: &'a Fleet) -> (Vec<usize>, Vec<Candidate<'a>>) {
    let release = &record.release;
    let (sites, fitter) = (
        Sites::new(record, fleet),
        Fitter::new(fleet, &record.namespace),
    );
    let may_be_drawn = |entry: &Entry| {
        let waits_with_the_rest =
            entry.wave == release.short_waves.draw_from && entry.course == Course::WithWave;
        // Without other teams' pods, the last word on what they block is the driver's.
        let is_known_blocked = entry.blocked.is_some() && !fleet.knows_surroundings();
        waits_with_the_rest && !entry.held && !entry.moved && !is_known_blocked
    };
    let candidate = |(at, entry): (usize, &Entry)| {
        let node = fleet.nodes.get(&entry.name)?;
        let mut candidate = Candidate::new(release, node);
        candidate.fit = may_be_drawn(entry)
            && node.ready
            && release.covers(node, &record.namespace)
            && fitter
                .judge(release, node, &sites.of(record, &entry.name))
                .obstacle()
                .is_none();
        Some((at, candidate))
    };
    record
        .stores
        .iter()
        .enumerate()
        .filter_map(candidate)
        .unzip()
}

#[cfg(test)]
mod tests;
