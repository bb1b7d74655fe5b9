//! What changes on a store between releases: its details, or only its pod.
//!
//! `set` changes the inventory of every release at once. The admission of each store keeps the old cells that it was
//! made with, and a store whose admission has any is due for a new one.

use std::iter;
use std::sync::Arc;

use serde::Serialize;

use super::entry::Entry;
use super::rollout::Record;
use crate::fleet::ReleaseNumber;
use crate::rollout::spec::Variant;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Amendment {
    Details,
    Restart,
}

impl Amendment {
    /// The one that a store is yet to be written for. New details replace the pod anyway.
    pub fn awaited_by(entry: &Entry) -> Option<Self> {
        if entry.has_old_details() {
            return Some(Self::Details);
        }
        entry.restart_due.then_some(Self::Restart)
    }
}

impl Record {
    /// Changes one cell in every release, so that neither a rollback nor `--from-release` brings the old one back.
    pub fn set_detail(&mut self, store: &str, column: &str, cell: &str) {
        self.keep_old_detail(store, column, cell);
        let running = self.stores.find(store).and_then(Entry::ran);
        let current = self.release.number;
        let is_hidden = self.spec_in_force().inventory.hidden.contains(column);
        for release in iter::once(&mut self.release).chain(&mut self.earlier) {
            let spec = &mut release.spec;
            // Half a row in a release that never knew the store would keep `enroll` from adding a whole one.
            let knows_the_store = spec.inventory.rows.contains_key(store)
                || release.number == current
                || Some(release.number) == running;
            let knows_the_column =
                spec.inventory.column(column).is_some() || spec.uses_column(column);
            // What stands for a hidden value is of no use to a release that wants the value itself, nor the other way round.
            let is_alike = spec.inventory.hidden.contains(column) == is_hidden || cell.is_empty();
            if knows_the_store && knows_the_column && is_alike {
                Arc::make_mut(&mut spec.inventory).set(store, column, cell);
                Arc::make_mut(&mut spec.set_cells).insert((store.to_owned(), column.to_owned()));
            }
        }
    }

    /// Has a store's admission remember a cell that is about to change.
    fn keep_old_detail(&mut self, store: &str, column: &str, cell: &str) {
        let Some(admission) = self.stores.find(store).and_then(|it| it.admission.as_ref()) else {
            return;
        };
        let written = self.cell_in_use(admission.release, store, column);
        let unfinished = admission.previous.filter(|_| !admission.is_done());
        let before = self.cell_in_use(unfinished, store, column);
        if let Some(admission) = self
            .stores
            .find_mut(store)
            .and_then(|it| it.admission.as_mut())
        {
            keep(&mut admission.variant, column, written, cell);
            keep(&mut admission.previous_variant, column, before, cell);
        }
    }

    /// It is `None` if the release makes no use of the column, and empty if the store has no value.
    fn cell_in_use(
        &self,
        release: Option<ReleaseNumber>,
        store: &str,
        column: &str,
    ) -> Option<String> {
        let spec = &self.find_release(release?)?.spec;
        let cell = spec.inventory.cell(store, column).unwrap_or_default();
        spec.uses_column(column).then(|| cell.to_owned())
    }

    /// Whether a store's next admission only brings new details to the release that it runs. Those do not wait for
    /// the store's window, and so must not bring another release along.
    pub fn is_changing_details(&self, entry: &Entry) -> bool {
        let Some(admission) = &entry.admission else {
            return false;
        };
        let tries_them_again = admission.progress().needs_a_new_admission()
            && admission.ran_variant().has_old_details();
        (entry.has_old_details() || tries_them_again)
            && admission.release == admission.ran()
            && !self.is_returning(entry)
    }

    /// What a store's next admission is to, unless it must first withdraw a surge.
    pub fn next_release(&self, entry: &Entry) -> Option<ReleaseNumber> {
        if self.is_changing_details(entry) {
            entry.ran()
        } else {
            self.target(entry)
        }
    }

    /// Whether a store's next admission need not wait for its window.
    pub fn ignores_window(&self, entry: &Entry) -> bool {
        entry.ignores_window_until.is_some() || self.is_changing_details(entry)
    }
}

/// The first old cell stays, until the new one is that again.
fn keep(variant: &mut Variant, column: &str, old: Option<String>, new: &str) {
    if let Some(old) = old {
        variant.old_details.entry(column.to_owned()).or_insert(old);
    }
    if variant
        .old_details
        .get(column)
        .is_some_and(|old| old == new)
    {
        variant.old_details.remove(column);
    }
}
