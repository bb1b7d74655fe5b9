//! How the next release that each store is to get would fit it.

use super::fitter::Fitter;
use super::outcome::Fit;
use crate::fleet::ReleaseNumber;
use crate::rollout::health::{FleetHealth, Observed};
use crate::rollout::record::{Course, Entry, Record};

/// They are in the order of the record's stores. A store that has nothing coming has none.
pub fn prospects(record: &Record, health: &FleetHealth) -> Vec<Option<Fit>> {
    let fitter = Fitter::new(health.index.fleet);
    let prospect = |entry: &Entry, observed: &Observed| {
        let release = record.find_release(next_release(record, entry)?)?;
        let site = observed.site.as_ref()?;
        if record.is_below_floor(entry, Some(release.number)) && !release.ignores_floors {
            return Some(Fit {
                unfit: entry.why_floor(),
                ..Fit::default()
            });
        }
        if record.is_returning(entry) {
            return Some(fitter.fit_rollback(&release.spec, site, observed));
        }
        Some(
            fitter
                .fit(&release.spec, site, observed)
                .after_trial(release.number, site),
        )
    };
    let stores = record.stores.iter().zip(&health.stores);
    stores
        .map(|(entry, judged)| prospect(entry, &judged.observed))
        .collect()
}

fn next_release(record: &Record, entry: &Entry) -> Option<ReleaseNumber> {
    if record.needs_an_admission(entry) {
        return record.next_release(entry);
    }
    let awaits_its_wave =
        record.release.is_open() && entry.course == Course::WithWave && !entry.admitted;
    awaits_its_wave.then_some(record.release.number)
}
