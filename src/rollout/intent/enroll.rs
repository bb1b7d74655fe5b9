//! `enroll`: adds the details of new stores to the releases that they may get.

use std::collections::BTreeSet;
use std::iter;
use std::sync::Arc;

use super::edit::Edit;
use super::effect::{Effect, list};
use super::rejection::Rejection;
use super::start::secret_warnings;
use crate::fleet::text;
use crate::rollout::record::{Record, Release};
use crate::rollout::spec::{Inventory, StoreId};

const MOST_WARNINGS: usize = 5;

pub fn enroll(edit: &mut Edit, given: &Inventory) -> Result<Effect, Rejection> {
    let record = edit.before;
    let mut given = given.clone();
    for column in &record.settings().drop_columns {
        given.drop_column(column);
    }
    for column in &record.release.spec.inventory.hidden {
        given
            .hide_column(column, edit.request.vault()?)
            .map_err(Rejection::Invalid)?;
    }
    let given = &given;
    let added = add_rows(edit, given);
    let mut effect = if added.is_empty() {
        Effect::titled("Every store there is enrolled already")
    } else {
        Effect::new(
            format!("Enroll {}", text::count(added.len(), "store")),
            added.clone(),
        )
    };
    if !added.is_empty() {
        effect.warnings = secret_warnings(given, &record.release.spec);
    }
    let sites = record.sites(edit.fleet);
    let absent: Vec<StoreId> = added
        .iter()
        .filter(|store| sites.of(store).is_none())
        .cloned()
        .collect();
    effect.note(&absent, "with no node yet");

    let unchanged = differing_rows(&record.release, given)
        .filter(|store| is_fixed(record, &record.release, store));
    let unchanged: Vec<StoreId> = unchanged.map(StoreId::from).collect();
    if added.is_empty() && !unchanged.is_empty() {
        effect.fall_short(Rejection::Stopped(format!(
            "the details of {} differ and stay; `start {} --inventory CSV` changes them, as a new release",
            list(&unchanged),
            record.name
        )));
    } else {
        effect.warn(
            &unchanged,
            "whose details differ and stay, as only a new release changes them",
        );
    }
    tell_of_missing_details(edit, given, &mut effect);
    Ok(effect)
}

/// Returns the stores that got a row.
fn add_rows(edit: &mut Edit, given: &Inventory) -> Vec<StoreId> {
    let record = edit.before;
    let mut added = BTreeSet::new();
    // A store gets the release before while it waits for its wave, and after a rollback.
    for release in iter::once(&record.release).chain(record.predecessor()) {
        let Some(next) = edit.next.find_release_mut(release.number) else {
            continue;
        };
        for store in
            differing_rows(release, given).filter(|store| !is_fixed(record, release, store))
        {
            Arc::make_mut(&mut next.spec.inventory).take_row(store, given);
            added.insert(StoreId::from(store));
        }
    }
    added.into_iter().collect()
}

fn differing_rows<'a>(release: &Release, given: &'a Inventory) -> impl Iterator<Item = &'a str> {
    let stores = given.rows.keys().map(String::as_str);
    stores.filter(|store| !release.spec.inventory.agrees(store, given))
}

/// A store that has been admitted keeps its details, or a rollback would not bring back what it ran.
fn is_fixed(record: &Record, release: &Release, store: &str) -> bool {
    let was_admitted = record
        .stores
        .find(store)
        .is_some_and(|entry| entry.admission.is_some());
    was_admitted && release.spec.inventory.rows.contains_key(store)
}

fn tell_of_missing_details(edit: &Edit, given: &Inventory, effect: &mut Effect) {
    let Some(release) = edit.next.release_in_force() else {
        return;
    };
    let sites = edit.next.sites(edit.fleet);
    let stores = given
        .rows
        .keys()
        .filter(|store| edit.next.stores.has(store));
    let mut blocked = Vec::new();
    for site in stores.filter_map(|store| sites.of(store)) {
        let Err(why) = release.spec.needs(&site) else {
            continue;
        };
        if blocked.len() < MOST_WARNINGS {
            effect
                .warnings
                .push(format!("{} is still blocked: {why}", site.store()));
        }
        blocked.push(StoreId::from(&site));
    }
    if !blocked.is_empty() {
        effect.shortfall = Some(Rejection::NotYet(format!(
            "the details are not enough for {}",
            list(&blocked)
        )));
    }
}
