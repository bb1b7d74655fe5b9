//! A new release's inventory: the one given or the last, with what `set` gave, and without the dropped columns.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::fleet::text;
use crate::rollout::intent::effect::NAMES_SHOWN;
use crate::rollout::record::Record;
use crate::rollout::spec::{Inventory, SetCells, Settings, Spec, looks_secret};

pub struct Details {
    pub inventory: Inventory,
    pub set_cells: SetCells,
    pub warnings: Vec<String>,
}

/// `base` is the release that the new one builds on. The `current` one may have cells from `set` that it lacks.
pub fn details(given: Option<&Inventory>, base: Option<&Spec>, current: Option<&Spec>) -> Details {
    let inherited = base.map(|base| &*base.inventory);
    let mut details = Details {
        inventory: given.or(inherited).cloned().unwrap_or_default(),
        set_cells: SetCells::new(),
        warnings: Vec::new(),
    };
    let mut set_cells = BTreeMap::new();
    for spec in base.into_iter().chain(current) {
        for (store, column) in spec.set_cells.iter() {
            let cell = spec.inventory.cell(store, column).unwrap_or_default();
            set_cells.insert((store, column), cell);
        }
    }
    let mut overwritten = Vec::new();
    for ((store, column), set) in set_cells {
        match given.and_then(|given| given.cell(store, column)) {
            Some(cell) if cell == set => {}
            Some(_) => overwritten.push(format!("{column} of {store}")),
            None => {
                details.inventory.set(store, column, set);
                details.set_cells.insert((store.clone(), column.clone()));
            }
        }
    }
    if !overwritten.is_empty() {
        details.warnings.push(format!(
            "the inventory OVERWRITES {} that `set` gave: {}",
            text::count(overwritten.len(), "detail"),
            text::some_of(&overwritten, NAMES_SHOWN)
        ));
    }
    details
}

impl Details {
    /// A column that is newly named must be there, or a slip would leave the passwords in.
    pub fn drop_columns(&mut self, settings: &Settings, last: &Settings) -> Result<(), String> {
        for column in &settings.drop_columns {
            if self.inventory.name_column() == Some(column) {
                return Err(format!(
                    "--drop-column {column}: it holds the stores' names"
                ));
            }
            if self.inventory.column(column).is_none() && !last.drop_columns.contains(column) {
                let columns = self.inventory.columns.iter().map(String::as_str);
                let suggestion = text::suggest(column, columns);
                return Err(format!(
                    "--drop-column {column}: the inventory has no such column{suggestion}"
                ));
            }
        }
        for column in &settings.drop_columns {
            self.inventory.drop_column(column);
            self.set_cells.retain(|(_, set)| set != column);
        }
        Ok(())
    }
}

pub fn check_none_is_used(spec: &Spec) -> Result<(), String> {
    let mut dropped = spec.settings.drop_columns.iter();
    match dropped.find(|column| spec.uses_column(column)) {
        Some(column) => Err(format!(
            "--drop-column {column}: the release uses ${{store.data.{column}}}"
        )),
        None => Ok(()),
    }
}

/// Takes the dropped columns out of the earlier releases too. Returns a warning for each that one of those still needs.
pub fn drop_from_earlier_releases(record: &mut Record) -> Vec<String> {
    let mut warnings = Vec::new();
    for column in &record.release.spec.settings.drop_columns {
        for release in &mut record.earlier {
            let spec = &mut release.spec;
            if spec.inventory.column(column).is_none() {
                continue;
            }
            if spec.uses_column(column) {
                let number = release.number;
                warnings.push(format!(
                    "{column} stays on record in release {number}, which uses it"
                ));
                continue;
            }
            Arc::make_mut(&mut spec.inventory).drop_column(column);
            Arc::make_mut(&mut spec.set_cells).retain(|(_, set)| set != column);
        }
    }
    warnings
}

/// A warning for each column whose name looks secret.
pub fn secret_warnings(inventory: &Inventory, spec: &Spec) -> Vec<String> {
    let warning = |column: &String| {
        let way_out = if spec.uses_column(column) {
            "give the pod a Secret instead".to_owned()
        } else {
            format!(
                "`--drop-column '{column}'` leaves it out, as does `dropColumn` in a rollout file"
            )
        };
        format!(
            "the column {column} looks secret, and goes into a ConfigMap that any viewer can read; {way_out}"
        )
    };
    let columns = inventory.columns.iter();
    columns
        .filter(|column| looks_secret(column) && !inventory.hidden.contains(*column))
        .map(warning)
        .collect()
}
