//! The trait of the fleet on which a fault would be found last.
//!
//! Until a store with the trait gets the release, a faulty run is the same as a sound one. So the sound run tells the
//! stage for every trait, and only the worst is played again.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use serde::Serialize;

use super::plot::{Mishaps, Plot};
use super::run::Run;
use crate::rollout::analysis::{self, Kind, Trait};
use crate::rollout::engine::State;
use crate::rollout::engine::waves::{self, Candidate};
use crate::rollout::spec::{NamedWave, Stage, StoreId, Traits};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct BlindSpot {
    #[serde(rename = "trait")]
    pub shared: Trait<String>,
    /// The first stage that has a store with it, and how many it has.
    pub stage: Stage,
    pub stores: usize,
    /// How many fail before the release halts or ends, if it crashes on all that have the trait.
    pub failed: usize,
    pub halts: bool,
    /// It is set if `--cover` would bring such a store into an earlier stage.
    pub cover: Option<Cover>,
}

#[derive(Serialize)]
pub struct Cover {
    pub key: String,
    pub stage: Stage,
}

/// The stores with one trait, under the stage at which each gets the release.
type Reach<'a> = BTreeMap<Stage, Vec<&'a StoreId>>;

/// It is `None` if the first stage has every trait.
pub fn worst(plot: &Plot, sound: &Run) -> Option<BlindSpot> {
    let reaches = reaches(plot, sound);
    let firsts = reaches.iter().filter_map(|(shared, reach)| {
        let (stage, stores) = reach.first_key_value()?;
        Some((*stage, stores.len(), Reverse(*shared)))
    });
    let (stage, stores, Reverse(shared)) = firsts
        .max()
        .filter(|(stage, ..)| *stage > Stage::FIRST.max(plot.record.stage))?;

    let failing: Vec<StoreId> = reaches[&shared]
        .values()
        .flatten()
        .copied()
        .cloned()
        .collect();
    let cover = cover(plot, sound, &shared, &failing).filter(|cover| cover.stage < stage);
    let mishaps = Mishaps {
        failing,
        ..Mishaps::default()
    };
    let faulty = Run::to_the_end(&Plot {
        mishaps,
        ..plot.clone()
    });
    Some(BlindSpot {
        shared: shared.owned(),
        stage,
        stores,
        failed: faulty.log.failures.len(),
        halts: faulty.log.halt.is_some(),
        cover,
    })
}

fn reaches<'a>(plot: &'a Plot, sound: &'a Run) -> BTreeMap<Trait<&'a str>, Reach<'a>> {
    let sites = plot.record.sites(&plot.fleet);
    let mut reaches: BTreeMap<Trait<&str>, Reach> = BTreeMap::new();
    let mut given = 0;
    for (stage, log) in &sound.log.stages {
        for store in log
            .admitted
            .iter()
            .filter_map(|name| sound.survey.store(name))
        {
            given += 1;
            for shared in analysis::traits(store, sites.of(&store.name), &plot.record.release.spec)
            {
                let reach = reaches.entry(shared).or_default();
                reach.entry(*stage).or_default().push(&store.name);
            }
        }
    }

    // A key with another value for most stores, such as a host name or an address, only tells them apart.
    let mut values: BTreeMap<(Kind, &str), usize> = BTreeMap::new();
    for shared in reaches.keys() {
        *values.entry((shared.kind, shared.key)).or_default() += 1;
    }
    reaches.retain(|shared, _| values[&(shared.kind, shared.key)] <= (given / 2).max(1));
    reaches
}

/// Draws the waves as `start` would with `--cover` for the trait's key too. Zones are covered unasked.
fn cover(plot: &Plot, sound: &Run, shared: &Trait<&str>, stores: &[StoreId]) -> Option<Cover> {
    let record = &plot.record;
    let sites = record.sites(&plot.fleet);
    let traits = Traits::new(&record.release.spec.inventory, sites.clone());
    let key = match shared.kind {
        Kind::Zone => return None,
        Kind::Inventory => traits.key_of_column(shared.key),
        Kind::Label | Kind::Version => shared.key.to_owned(),
    };
    let mut spec = record.release.spec.clone();
    spec.settings.cover.push(key.clone());

    let mut candidates = Vec::new();
    for store in &sound.survey.stores {
        candidates.extend(sites.of(&store.name).map(|site| Candidate {
            fit: store.state == State::Updated,
            ..Candidate::new(&spec, &site, &traits)
        }));
    }
    let flags = record.wave_flags(&record.release);
    let named: Vec<NamedWave> = flags.iter().flat_map(|flag| flag.parse()).collect();
    let named = waves::resolve(&named, &candidates, &spec.settings.stages, &traits).ok()?;
    let drawn = waves::assign(&candidates, named, &spec.settings.stages).ok()?;

    let wave_of: HashMap<&str, Stage> = candidates
        .iter()
        .map(|it| it.name)
        .zip(drawn.waves)
        .collect();
    let stage = stores
        .iter()
        .filter_map(|store| wave_of.get(&**store))
        .min()?;
    Some(Cover { key, stage: *stage })
}
