//! Filling the waves that were left short, as stores become fit for them.

use std::iter;

use super::candidate::Candidate;
use super::draw::missing_stages;
use super::sampler::Sampler;
use crate::fleet::{Fleet, text};
use crate::rollout::engine::fit::Fitter;
use crate::rollout::health::Index;
use crate::rollout::record::{Course, Entry, Record, ShortWaves};
use crate::rollout::spec::{Spec, Stage, Traits};

/// Moves fit stores into the short waves, and no stage grows past its size by that.
pub fn fill_short_waves(record: &mut Record, fleet: &Fleet) {
    if !record.release.is_open() {
        return;
    }
    restore_missing_stages(record);
    let short = &record.release.short_waves;
    // Once the rest of the fleet is released, there is nothing left to stage.
    if short.is_empty() || record.stage >= short.draw_from {
        return;
    }
    draw_fit_stores(record, fleet);
    if empty_places(record).is_empty() {
        record.release.short_waves = ShortWaves::default();
    }
}

/// What a wave waits for, if it is short.
pub fn shortfall(record: &Record, wave: Stage) -> Option<String> {
    let lacking = empty_places(record)
        .into_iter()
        .filter(|place| *place == wave)
        .count();
    if lacking == 0 {
        return None;
    }
    let stores = text::count(lacking, "store");
    Some(format!(
        "wave {wave} is {stores} short, and is filled once more stores can take the release"
    ))
}

/// A fleet may have grown since `start`, and version 0.1.0 dropped the waves that it could not fill. Either way the
/// last wave is larger than its stage. Once a stage is promoted the ordinals are in use, and stay as they are.
fn restore_missing_stages(record: &mut Record) {
    let is_planned = record.stage == Stage::NONE && record.goal.is_none();
    if !is_planned
        || !record.release.spec.named_waves.is_empty()
        || !record.release.short_waves.is_empty()
    {
        return;
    }
    let old_last = record.last_stage;
    let early = record.stores_up_to(old_last.previous());
    let missing = missing_stages(
        &record.settings().stages,
        old_last,
        early,
        record.stores.len(),
    );
    if missing.is_empty() {
        return;
    }
    let new_last = Stage(old_last.0 + missing.len());
    for entry in record
        .stores
        .iter_mut()
        .filter(|entry| entry.wave == old_last)
    {
        entry.wave = new_last;
    }
    record.last_stage = new_last;
    record.release.short_waves = ShortWaves {
        stage_sizes: old_last.through(new_last).zip(missing).collect(),
        draw_from: new_last,
    };
}

/// The wave of each place that is still to be filled, the earliest first.
fn empty_places(record: &Record) -> Vec<Stage> {
    let stage_sizes = &record.release.short_waves.stage_sizes;
    let mut places = Vec::new();
    for wave in stage_sizes.keys().copied() {
        // A store of this wave counts towards every later stage too.
        let rooms = stage_sizes
            .range(wave..)
            .map(|(stage, size)| size.saturating_sub(record.stores_up_to(*stage)));
        let room = rooms.min().unwrap_or(0).saturating_sub(places.len());
        // Moves by hand can use up a stage's room, but with no store in its own wave its gate would never open.
        let least = usize::from(record.stores_in(wave) == 0);
        places.extend(iter::repeat_n(wave, room.max(least)));
    }
    places
}

fn draw_fit_stores(record: &mut Record, fleet: &Fleet) {
    let draw_from = record.release.short_waves.draw_from;
    let spec = record.release.spec.clone();
    let traits = Traits::new(&spec.inventory, record.sites(fleet));
    let candidates = candidates(record, &spec, &traits, fleet);
    let mut sampler = Sampler::new(&candidates, |_| false);
    for (index, candidate) in candidates.iter().enumerate() {
        if record
            .stores
            .find(candidate.name)
            .is_some_and(|entry| entry.wave < draw_from)
        {
            sampler.note(index);
        }
    }
    let mut places = empty_places(record);
    // The gate waits for a store of the promoted wave, so that wave gets one before the earlier ones are full.
    if record.stores_in(record.stage) == 0
        && let Some(first) = places.iter().position(|wave| *wave == record.stage)
    {
        places[..=first].rotate_right(1);
    }
    // The wave that is drawn from keeps a store, or its own stage would have nothing to prove.
    places.truncate(record.stores_in(draw_from).saturating_sub(1));
    for wave in places {
        let Some(index) = sampler.pick() else {
            break;
        };
        if let Some(entry) = record.stores.find_mut(candidates[index].name) {
            entry.wave = wave;
        }
    }
}

/// The stores that are not gone. Only those that may be drawn are fit.
fn candidates<'a>(
    record: &Record,
    spec: &'a Spec,
    traits: &Traits<'a>,
    fleet: &'a Fleet,
) -> Vec<Candidate<'a>> {
    let index = Index::new(record, fleet);
    let fitter = Fitter::new(fleet);
    let mut candidates = Vec::new();
    for entry in &record.stores {
        let Some(site) = index.sites.of(&entry.name) else {
            continue;
        };
        let mut candidate = Candidate::new(spec, &site, traits);
        if may_be_drawn(record, entry, fleet) && site.is_online() && spec.covers(&site) {
            let fit = fitter.fit(spec, &site, &index.observe(&entry.name));
            candidate.fit = fit.obstacle().is_none();
        }
        candidates.push(candidate);
    }
    candidates
}

fn may_be_drawn(record: &Record, entry: &Entry, fleet: &Fleet) -> bool {
    let waits_with_the_rest =
        entry.wave == record.release.short_waves.draw_from && entry.course == Course::WithWave;
    // Without other teams' pods, the last word on what they block is the driver's.
    let is_known_blocked =
        entry.blocked.is_some() && (record.has_clusters() || !fleet.knows_surroundings());
    waits_with_the_rest && !entry.is_held() && !entry.moved && !is_known_blocked
}
