//! Keeping the inventory's columns that Secrets use out of the record.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::rollout::intent::rejection::Rejection;
use crate::rollout::intent::request::Request;
use crate::rollout::record::Record;
use crate::rollout::spec::placeholder::{Detail, Holes};
use crate::rollout::spec::{Inventory, Spec, Stack, looks_secret, vault};

/// A column that `base` has hidden stays so while nothing needs it in the open. Returns warnings.
pub fn hide_columns(
    inventory: &mut Inventory,
    spec: &Spec,
    base: Option<&Spec>,
    request: &Request,
) -> Result<Vec<String>, Rejection> {
    let Some(stack) = spec.stack() else {
        return Ok(Vec::new());
    };
    let mut columns: BTreeSet<String> = inventory.columns.iter().cloned().collect();
    // One that only has a default so far may be given by `set`.
    columns.extend(columns_in(spec.holes()));
    let mut warnings = Vec::new();
    for column in &columns {
        let secret = stack.secret_that_uses(column).map(|secret| secret.title());
        let was_hidden = base.is_some_and(|base| base.inventory.hidden.contains(column));
        match (who_shows(column, stack, spec, inventory), secret) {
            (None, None) if !was_hidden => {}
            (None, _) => inventory
                .hide_column(column, request.vault()?)
                .map_err(Rejection::Invalid)?,
            (Some(shower), secret) => {
                check_may_be_shown(inventory, column, &shower, secret.as_deref())?;
                inventory.hidden.remove(column);
                warnings.extend(secret.map(|secret| {
                    format!("{secret} uses the column {column}, which is NOT hidden, as {shower} uses it too")
                }));
            }
        }
    }
    Ok(warnings)
}

fn columns_in(holes: &Holes) -> impl Iterator<Item = String> {
    holes.used.iter().filter_map(|detail| match detail {
        Detail::Data(column) => Some(column.clone()),
        _ => None,
    })
}

/// What needs a column's cells as they are.
fn who_shows(column: &str, stack: &Stack, spec: &Spec, inventory: &Inventory) -> Option<String> {
    if let Some(component) = stack.shows(column) {
        return Some(component.title());
    }
    let mut in_time_zone = Holes::default();
    in_time_zone.scan(None, spec.settings.policy.time_zone_name());
    let others = [
        ("--store-namespace", spec.names_namespaces_by(column)),
        (
            "--time-zone",
            columns_in(&in_time_zone).any(|used| used == column),
        ),
        (
            "the list of stores",
            inventory.name_column() == Some(column),
        ),
    ];
    let (user, _) = others.into_iter().find(|(_, uses_it)| *uses_it)?;
    Some(user.to_owned())
}

fn check_may_be_shown(
    inventory: &Inventory,
    column: &str,
    shower: &str,
    secret: Option<&str>,
) -> Result<(), Rejection> {
    if let Some(secret) = secret.filter(|_| looks_secret(column)) {
        return Err(Rejection::Invalid(format!(
            "{secret} uses the column {column}, and so does {shower}, where anybody can read it: have that take it \
             from the Secret"
        )));
    }
    let mut cells = inventory
        .rows
        .keys()
        .filter_map(|store| inventory.cell(store, column));
    if cells.any(|cell| vault::digest_of(cell).is_some()) {
        return Err(Rejection::Invalid(format!(
            "{shower} uses the column {column}, which is hidden: give its values again with --inventory"
        )));
    }
    Ok(())
}

/// Hides the same columns in the earlier releases. Returns a warning for each that one of those has in the open.
pub fn hide_in_earlier_releases(
    record: &mut Record,
    request: &Request,
) -> Result<Vec<String>, Rejection> {
    let mut warnings = Vec::new();
    for column in &record.release.spec.inventory.hidden {
        for release in &mut record.earlier {
            let spec = &mut release.spec;
            if spec.inventory.column(column).is_none() || spec.inventory.hidden.contains(column) {
                continue;
            }
            if spec.uses_column(column) {
                let number = release.number;
                warnings.push(format!(
                    "{column} stays readable in release {number}, which uses it outside a Secret"
                ));
                continue;
            }
            let inventory = Arc::make_mut(&mut spec.inventory);
            inventory
                .hide_column(column, request.vault()?)
                .map_err(Rejection::Invalid)?;
        }
    }
    Ok(warnings)
}
