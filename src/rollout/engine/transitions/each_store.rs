//! Takes each store through its transition.

use std::mem;

use jiff::Timestamp;

use super::{details, pulls, revert, verdicts};
use crate::fleet::text;
use crate::rollout::engine::fit::Fit;
use crate::rollout::engine::hours::Hours;
use crate::rollout::health::{FleetHealth, Judged, Observed};
use crate::rollout::record::{Action, Entry, ITSELF, Record};
use crate::rollout::spec::StoreId;

/// What the stores' transitions mean for the rollout as a whole.
#[derive(Default)]
pub struct Changes {
    reverted: Vec<StoreId>,
    /// Whether a wait has begun that runs only from when a driver stores it.
    pub begins_a_wait: bool,
    /// The times at which a store will change by time alone.
    pub due: Vec<Timestamp>,
}

pub fn apply(record: &mut Record, health: &FleetHealth, now: Timestamp) -> Changes {
    // The entries are taken out, so that each can be changed while the rest of the record is read.
    let mut entries = mem::take(&mut record.stores);
    let mut hours = Hours::new(&record.release.spec, now);
    let mut changes = Changes::default();
    let mut with_bad_details = Vec::new();
    for (position, judged) in health.stores.iter().enumerate() {
        let Judged {
            observed, verdict, ..
        } = judged;
        if !observed.sight.is_evidence() {
            continue;
        }
        // Most stores have no news, and their pages stay shared with the stored record.
        let entry = &mut entries[position].clone();
        let now = observed.time(now);
        let is_closed = entry.has_admission(|admission| !admission.is_done())
            && observed
                .site
                .as_ref()
                .is_some_and(|site| hours.closed(site).is_some());

        changes.begins_a_wait |= verdicts::begins_a_wait(record, entry, verdict);
        verdicts::note(record, entry, verdict, is_closed);
        verdicts::note_lateness(record, entry, observed);
        details::forget_proven(record, entry, observed, now);
        if details::must_be_taken_back(record, entry, judged) {
            with_bad_details.push(entry.name.clone());
        } else if revert::is_needed(record, entry, judged, is_closed) {
            revert::begin(record, entry);
            changes.reverted.push(entry.name.clone());
        }
        changes
            .due
            .extend(revert::retry_if_refused(record, entry, judged, now));
        changes
            .due
            .extend(pulls::follow(record, entry, observed, &health.index, now));
        if *entry != entries[position] {
            note_the_last_visit(entry, observed);
            mem::swap(entry, entries.at_mut(position));
        }
    }
    record.stores = entries;
    details::take_back(record, &with_bad_details, now);
    changes
}

/// An earlier visit, which another process may still hold, must not undo what this one has shown.
fn note_the_last_visit(entry: &mut Entry, observed: &Observed) {
    let visited = observed
        .site
        .as_ref()
        .and_then(|site| site.cluster()?.tried_at());
    if let Some((known, visited)) = entry.cluster.as_mut().zip(visited) {
        known.as_of = visited;
    }
}

impl Changes {
    pub fn has_reverts(&self) -> bool {
        !self.reverted.is_empty()
    }

    pub fn log_reverts(&self, record: &mut Record, now: Timestamp) {
        let Some(first) = self
            .reverted
            .first()
            .and_then(|name| record.stores.find(name))
        else {
            return;
        };
        let cause = first.failure.as_ref().map(|failure| failure.reason.clone());
        let text = format!(
            "Repair {}, back to its baseline: {}",
            text::count(self.reverted.len(), "store"),
            text::some_of(&self.reverted, 5)
        );
        let event = record.event(now, ITSELF, Action::Repair, text);
        record.log(event.because(cause.as_deref()).on(&self.reverted));
    }
}

/// Remembers what other teams' pods block, for the views that have not loaded those.
pub fn note_obstacles(record: &mut Record, fits: &[Option<Fit>], health: &FleetHealth) {
    for (position, (fit, judged)) in fits.iter().zip(&health.stores).enumerate() {
        let is_known = match &judged.observed.site {
            Some(site) if site.cluster().is_some() => {
                fit.is_none() || site.look().is_some_and(|look| look.trial.is_some())
            }
            _ => health.index.fleet.knows_surroundings(),
        };
        if !is_known {
            continue;
        }
        let obstacle = fit.as_ref().and_then(Fit::hidden_obstacle);
        // The first wording is kept, or every pod that came and went would rewrite the record.
        if obstacle.is_some() != record.stores[position].blocked.is_some() {
            record.stores.at_mut(position).blocked = obstacle;
        }
    }
}
