//! `set`: changes some stores' details now, without a release.

use std::collections::BTreeSet;

use super::edit::Edit;
use super::effect::Effect;
use super::rejection::Rejection;
use crate::fleet::text;
use crate::rollout::engine::{Selection, State};
use crate::rollout::record::{Entry, Record};
use crate::rollout::render;
use crate::rollout::spec::placeholder::Detail;
use crate::rollout::spec::{Assignment, Change, Site, Spec, StoreId, looks_secret};

/// The old cells stand in the head until their stores have come up with the new ones.
const MOST_OLD_BYTES: usize = 32 << 10;
const LONGEST_SHOWN: usize = 80;

pub fn set(
    edit: &mut Edit,
    names: &[StoreId],
    details: &[Assignment],
) -> Result<Effect, Rejection> {
    edit.check_not_ejecting()?;
    let record = edit.before;
    let spec = record.spec_in_force();
    check_columns(spec, details).map_err(Rejection::Invalid)?;
    let details = &hide_secrets(edit, spec, details)?;
    let differs = |store: &str, detail: &Assignment| {
        spec.inventory.cell(store, &detail.column) != Some(&detail.value)
    };
    let named = edit.named(names)?;
    let stores = named.only(|entry, _| details.iter().any(|detail| differs(&entry.name, detail)));
    if stores.is_empty() {
        return Ok(Effect::titled("Those stores already have those details"));
    }

    for store in stores.names() {
        for Assignment { column, value } in details {
            edit.next.set_detail(&store, column, value);
        }
        check_still_renders(edit, &store).map_err(Rejection::Invalid)?;
    }
    check_size(&edit.next).map_err(Rejection::Invalid)?;
    let next = &edit.next;
    let rewritten = stores.only(|entry, _| {
        next.stores
            .find(&entry.name)
            .is_some_and(Entry::has_old_details)
    });
    // As after a retry, a pause that came before the halt no longer keeps the failed stores back.
    if record.is_halted() && rewritten.iter().any(|(entry, _)| entry.failure.is_some()) {
        edit.next.retries_paused = false;
    }

    let columns: Vec<&str> = details.iter().map(|detail| &*detail.column).collect();
    let mut effect = Effect::on(&format!("Set {} on", columns.join(", ")), &stores, "");
    let changes = details.iter().map(|detail| change(spec, &stores, detail));
    effect.tell_of_changes(changes.collect());
    let untouched = stores.without(&rewritten).names();
    effect.note(&untouched, "with no pod to replace for it");
    describe(edit, &rewritten, &mut effect);
    for column in columns
        .iter()
        .filter(|column| spec.inventory.hidden.contains(**column))
    {
        effect.warnings.push(format!("{column} goes into a Secret; a database that has stored the old value goes on wanting that"));
    }
    Ok(effect)
}

fn hide_secrets(
    edit: &Edit,
    spec: &Spec,
    details: &[Assignment],
) -> Result<Vec<Assignment>, Rejection> {
    let mut details = details.to_vec();
    for Assignment { column, value } in &mut details {
        if spec.inventory.hidden.contains(column) {
            *value = edit.request.vault()?.hide(value.as_bytes());
        }
    }
    Ok(details)
}

fn check_columns(spec: &Spec, details: &[Assignment]) -> Result<(), String> {
    let mut known: BTreeSet<&str> = spec.inventory.columns.iter().map(String::as_str).collect();
    for detail in &spec.holes().used {
        if let Detail::Data(column) = detail {
            known.insert(column);
        }
    }
    let mut given = BTreeSet::new();
    for Assignment { column, .. } in details {
        if !given.insert(column) {
            return Err(format!("{column} is given twice"));
        }
        if spec.inventory.name_column() == Some(column) {
            return Err(format!(
                "{column} holds the stores' names, and cannot be set"
            ));
        }
        if spec.names_namespaces_by(column) {
            return Err(format!(
                "{column} names the store's namespace, and to change that would strand its claims"
            ));
        }
        if !known.contains(column.as_str()) || spec.settings.drop_columns.contains(column) {
            let suggestion = text::suggest(column, known);
            return Err(format!("the inventory has no column {column}{suggestion}"));
        }
    }
    Ok(())
}

/// Refuses details that would keep a store from a release that it runs or is to get, and could take until now.
fn check_still_renders(edit: &Edit, store: &str) -> Result<(), String> {
    let record = edit.before;
    let entry = record.stores.find(store);
    let Some((entry, site)) = entry.zip(record.sites(edit.fleet).of(store)) else {
        return Ok(());
    };
    let numbers = [
        entry.ran(),
        record.target(entry),
        Some(record.release.number),
    ];
    for number in numbers.into_iter().flatten().collect::<BTreeSet<_>>() {
        let check = |record: &Record| match record.find_release(number) {
            Some(release) => check_renders(&record.name, &release.spec, &site),
            None => Ok(()),
        };
        if let Err(cause) = check(&edit.next)
            && check(record).is_ok()
        {
            return Err(format!(
                "{store} could not run release {number} with that: {cause}"
            ));
        }
    }
    Ok(())
}

fn check_renders(rollout: &str, spec: &Spec, site: &Site) -> Result<(), String> {
    render::check(rollout, spec, site).map_err(|unfit| unfit.to_string())?;
    if !spec.covers(site) {
        return Err("the template would no longer select its node".to_owned());
    }
    Ok(())
}

fn check_size(record: &Record) -> Result<(), String> {
    let admissions = record
        .stores
        .iter()
        .filter_map(|entry| entry.admission.as_ref());
    let variants =
        admissions.flat_map(|admission| [&admission.variant, &admission.previous_variant]);
    let cells = variants.flat_map(|variant| variant.old_details.values());
    if cells.map(String::len).sum::<usize>() > MOST_OLD_BYTES {
        return Err(format!(
            "that changes too much at once; `start {} --inventory CSV` stages it as a release",
            record.name
        ));
    }
    Ok(())
}

/// The history is shown to anybody, and so keeps no value that looks secret.
fn change(spec: &Spec, stores: &Selection, Assignment { column, value }: &Assignment) -> Change {
    if looks_secret(column) || spec.inventory.hidden.contains(column) {
        return Change::new(column, "(hidden)", "(hidden)");
    }
    let cells = stores
        .iter()
        .map(|(entry, _)| spec.inventory.cell(&entry.name, column));
    let distinct: BTreeSet<&str> = cells.map(|cell| cell.unwrap_or("(none)")).collect();
    let before = text::some_of(&Vec::from_iter(distinct), 3);
    let shown = |cell: &str| text::shorten(cell, LONGEST_SHOWN);
    Change::new(column, shown(&before), shown(value))
}

fn describe(edit: &Edit, rewritten: &Selection, effect: &mut Effect) {
    let next = &edit.next;
    let holds_of = |fact: fn(&Record, &Entry) -> bool| {
        rewritten.only(|entry, _| {
            next.stores
                .find(&entry.name)
                .is_some_and(|entry| fact(next, entry))
        })
    };
    let held = rewritten.only(|_, store| store.state == State::Held);
    effect.note(&held.names(), "held, to get it once the hold is lifted");
    let going = holds_of(Record::lets_through).without(&held);
    let braked = rewritten.without(&going).without(&held);
    effect.note(&braked.names(), "to get it after a resume");
    let closed = edit.outside_their_window(&going);
    let waiting = closed.without(&holds_of(Record::ignores_window));
    effect.note(&waiting.names(), "in mid-update, to wait for the window");
    effect.warn(
        &closed.without(&waiting).names(),
        "outside the window or under a freeze, to be restarted NOW",
    );
    edit.tell_of_new_pods(&rewritten.without(&held), effect);
}
