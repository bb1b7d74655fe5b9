//! Giving a new release its waves.

use std::collections::HashMap;
use std::sync::Arc;

use crate::fleet::{Fleet, text};
use crate::rollout::engine::waves::{self, Candidate};
use crate::rollout::engine::{Fitter, State, Survey};
use crate::rollout::health::Index;
use crate::rollout::intent::rejection::Rejection;
use crate::rollout::intent::request::{AskedBy, Start};
use crate::rollout::record::Record;
use crate::rollout::spec::{Members, NamedWave, Settings, Site, Stage, Traits};

/// The stores that the release cannot go onto, each with the cause unless every view can see that for itself.
type Obstacles<'a> = HashMap<&'a str, Option<String>>;

/// `before` is how the last release stood.
pub fn assign_waves(
    record: &mut Record,
    before: Option<&Survey>,
    sites: &[Site],
    fleet: &Fleet,
    start: &Start,
) -> Result<(), Rejection> {
    let inventory = Arc::clone(&record.release.spec.inventory);
    let traits = Traits::new(&inventory, record.sites(fleet));
    check_zone_label(record.settings(), sites)?;
    for key in &record.settings().cover {
        let known = traits.check_known(key);
        known.map_err(|cause| Rejection::Invalid(format!("--cover: {cause}")))?;
    }
    let obstacles = find_obstacles(record, sites, fleet);
    let last = before
        .filter(|before| !draws_afresh(start, &before.record))
        .map(|before| &before.record);
    let mut candidates = Vec::new();
    for site in sites {
        let store = site.store();
        let state = before
            .and_then(|before| before.store(store))
            .map(|store| store.state);
        let mut candidate = Candidate::new(&record.release.spec, site, &traits);
        candidate.fit =
            site.is_online() && state != Some(State::Held) && !obstacles.contains_key(store);
        candidate.failing = state == Some(State::Failing);
        candidate.early = last.and_then(|last| early_wave(last, store));
        candidates.push(candidate);
    }

    let stages = &record.settings().stages;
    let named =
        waves::resolve(&start.waves, &candidates, stages, &traits).map_err(Rejection::Invalid)?;
    let named_stores: Vec<_> = sites.iter().map(Site::store).zip(named.clone()).collect();
    let kept = last.filter(|last| {
        are_drawn_alike(last.settings(), record.settings())
            && names_agree(&candidates, &named, last.last_stage, &start.waves)
    });
    let assignment = match kept {
        Some(last) => {
            for candidate in &mut candidates {
                candidate.moved = last
                    .stores
                    .find(candidate.name)
                    .is_some_and(|entry| entry.moved);
            }
            waves::keep(
                &candidates,
                named,
                last.last_stage,
                &last.release.short_waves,
                stages,
            )
        }
        None => waves::assign(&candidates, named, stages),
    };
    let assignment = assignment.map_err(Rejection::Invalid)?;

    let wave_of: HashMap<&str, Stage> = sites
        .iter()
        .map(Site::store)
        .zip(assignment.waves)
        .collect();
    record.last_stage = wave_of.values().copied().max().unwrap_or(Stage::FIRST);
    record.release.short_waves = assignment.short;
    for entry in record.stores.iter_mut() {
        entry.wave = wave_of
            .get(&*entry.name)
            .copied()
            .unwrap_or(record.last_stage);
        entry.moved &= kept.is_some();
        // A view without other teams' pods must not take such a store for one that can fill a wave.
        if !record.release.short_waves.is_empty() {
            entry.blocked = obstacles.get(&*entry.name).cloned().flatten();
        }
    }
    record.release.spec.wave_flags = Arc::new(match kept {
        Some(last) if start.waves.is_empty() => last.wave_flags(&last.release),
        _ => start
            .waves
            .iter()
            .map(|flag| lasting_form(flag, &named_stores))
            .collect(),
    });
    Ok(())
}

/// A file inherits no wave that was named, but its canaries stay the same from one release to the next.
fn draws_afresh(start: &Start, last: &Record) -> bool {
    let drops_named_waves = start.asked_by != AskedBy::Flags
        && start.waves.is_empty()
        && !last.wave_flags(&last.release).is_empty();
    start.fresh_waves || drops_named_waves
}

/// The stores that fail today will not tomorrow, so those are kept by name.
fn lasting_form(flag: &NamedWave, named_stores: &[(&str, Option<Stage>)]) -> String {
    if flag.members != Members::Failing {
        return flag.to_string();
    }
    let members = named_stores
        .iter()
        .filter(|(_, wave)| *wave == Some(flag.wave));
    let members = Members::Stores(members.map(|(store, _)| (*store).to_owned()).collect());
    NamedWave {
        wave: flag.wave,
        members,
    }
    .to_string()
}

fn early_wave(record: &Record, store: &str) -> Option<Stage> {
    let wave = record.stores.find(store)?.wave;
    (wave < record.last_stage).then_some(wave)
}

fn find_obstacles<'a>(record: &Record, sites: &[Site<'a>], fleet: &Fleet) -> Obstacles<'a> {
    let index = Index::new(record, fleet);
    let fitter = Fitter::new(fleet);
    let mut obstacles = Obstacles::new();
    for site in sites {
        let fit = fitter.fit(&record.release.spec, site, &index.observe(site.store()));
        if fit.obstacle().is_some() {
            obstacles.insert(site.store(), fit.hidden_obstacle());
        }
    }
    obstacles
}

fn check_zone_label(settings: &Settings, sites: &[Site]) -> Result<(), Rejection> {
    let is_unknown = |key: &&String| sites.iter().all(|site| site.labels().get(key).is_none());
    let Some(unknown) = settings.zone_label.as_ref().filter(is_unknown) else {
        return Ok(());
    };
    let known = sites
        .iter()
        .take(1)
        .flat_map(|site| site.labels().iter())
        .map(|(key, _)| key);
    Err(Rejection::Invalid(format!(
        "--zone-label: no store has the label {unknown}{}",
        text::suggest(unknown, known)
    )))
}

fn are_drawn_alike(old: &Settings, new: &Settings) -> bool {
    old.stages == new.stages
        && old.cover == new.cover
        && old.fleet == new.fleet
        && old.zone_label == new.zone_label
}

/// Whether each wave that is named has the very stores that it had in the last release, which ended with `last`.
fn names_agree(
    candidates: &[Candidate],
    named: &[Option<Stage>],
    last: Stage,
    flags: &[NamedWave],
) -> bool {
    candidates.iter().zip(named).all(|(candidate, named)| {
        let kept = candidate.early.unwrap_or(last);
        match named {
            Some(wave) => *wave == kept,
            None => flags.iter().all(|flag| flag.wave != kept),
        }
    })
}
