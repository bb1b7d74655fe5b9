//! What a rollout file asks of a rollout that exists.

use super::draft::{gives_stores_the_same, have_same_components};
use crate::rollout::intent::rejection::Rejection;
use crate::rollout::intent::request::Start;
use crate::rollout::record::{Record, Release};
use crate::rollout::spec::{NamedWave, Spec};

/// Whether the file asks for the release that stands, whatever its policy.
pub fn is_the_standing_release(record: &Record, new: &Spec, start: &Start) -> bool {
    let Some(release) = record.standing_release() else {
        return false;
    };
    let old = &release.spec;
    let wave_flags: Vec<String> = start.waves.iter().map(NamedWave::to_string).collect();
    let has_same_waves = wave_flags == record.wave_flags(release)
        || (!wave_flags.is_empty() && new.named_waves == old.named_waves);
    has_same_waves
        && old.settings.with_policy_of(&new.settings) == new.settings
        && gives_stores_the_same(release, new, &start.origin)
}

/// A pipeline applies its file at every run, and must not undo the rollback that somebody made at night.
pub fn check_not_rolled_back(record: &Record, new: &Spec) -> Result<(), Rejection> {
    let is_like_it = |release: &&Release| is_same_for_known_stores(&release.spec, new);
    if record.standing_release().filter(is_like_it).is_some() {
        return Ok(());
    }
    match record.releases().find(is_like_it) {
        Some(release) if release.is_rolled_back() => Err(Rejection::Stopped(format!(
            "this is release {} again, which was rolled back: change or revert the files, or pass --again",
            release.number
        ))),
        _ => Ok(()),
    }
}

/// A new row, a column that nothing uses, or a cell that `set` has changed since, mends nothing in a release.
fn is_same_for_known_stores(old: &Spec, new: &Spec) -> bool {
    let columns = old.inventory.columns.iter().chain(&new.inventory.columns);
    let used: Vec<&String> = columns.filter(|column| new.uses_column(column)).collect();
    let is_same = |store: &String, column: &String| {
        old.inventory.cell(store, column) == new.inventory.cell(store, column)
            || old.set_cells.contains(&(store.clone(), column.clone()))
    };
    let stores = old.inventory.rows.keys();
    let mut known = stores.filter(|store| new.inventory.rows.contains_key(*store));
    have_same_components(old, new)
        && known.all(|store| used.iter().all(|column| is_same(store, column)))
}
