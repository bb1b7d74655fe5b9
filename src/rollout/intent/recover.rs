//! `recover`: brings a record that was restored from a backup up to what the stores run. No store is written.

use super::edit::Edit;
use super::effect::Effect;
use super::rejection::Rejection;
use crate::fleet::{ReleaseNumber, Stamp, text};
use crate::rollout::engine::{Fitter, Freshness, Store, Survey};
use crate::rollout::health::{Index, Observed};
use crate::rollout::record::{Admission, Brake, BrakeKind, Course, Entry, Record, Transition};
use crate::rollout::spec::{Method, StoreId};

/// Refuses to act on a record that is older than the cluster.
pub fn check_not_ahead(survey: &Survey) -> Result<(), Rejection> {
    let Some(ahead) = survey.ahead() else {
        return Ok(());
    };
    let name = &survey.record.name;
    Err(Rejection::Stopped(format!(
        "{ahead}; nothing is written until `recover {name}`, which restarts no store"
    )))
}

pub fn recover(edit: &mut Edit) -> Effect {
    let record = edit.before;
    // If this view of the record merely lags, the write fails on the head's version.
    let (Freshness::InDoubt(ahead) | Freshness::Outdated(ahead)) = &edit.survey.freshness else {
        return Effect::titled(format!(
            "The record of {} is not behind the cluster",
            record.name
        ));
    };
    let index = Index::new(record, edit.fleet);
    let unrecorded = take_stores_as_they_are(edit, &ahead.stores, &index);
    note_lost_release(&mut edit.next, ahead.release);
    pause(edit);
    let called_off = call_off_pending_work(&mut edit.next, &index);

    let title = format!(
        "Recover the record of {} from {}",
        record.name,
        text::count(ahead.stores.len(), "store")
    );
    let mut effect = Effect::new(title, ahead.stores.clone());
    effect
        .notes
        .push("every store keeps what it runs, and the rollout is paused".to_owned());
    if let Some(lost) = ahead.release {
        effect
            .notes
            .push(format!("the next release will be number {}", lost.next()));
    }
    effect.note(
        &called_off,
        "whose unfinished update or rollback is called off",
    );
    effect.warn(
        &unrecorded,
        "on a release that is not on record, which no rollback can bring back",
    );
    effect
        .warnings
        .push("holds, rollbacks and settings from after the backup are lost".to_owned());
    effect
}

/// Returns the stores that run a release which is not on record.
fn take_stores_as_they_are(edit: &mut Edit, names: &[StoreId], index: &Index) -> Vec<StoreId> {
    let record = edit.before;
    let fitter = Fitter::new(edit.fleet);
    let mut unrecorded = Vec::new();
    for (entry, store) in edit.named(names).unwrap_or_default().iter() {
        let observed = index.observe(&entry.name);
        let recovered = match observed.stamp {
            None => with_the_adopted_workload(entry),
            Some(stamp) if record.find_release(stamp.release).is_none() => {
                note_lost_release(&mut edit.next, Some(stamp.release));
                unrecorded.push(entry.name.clone());
                on_a_lost_release(entry)
            }
            Some(stamp) => {
                let method = likely_method(record, stamp, &observed, &fitter).unwrap_or_default();
                as_stamped(record, entry, admission_of(record, store, stamp, method))
            }
        };
        if let Some(entry) = edit.next.stores.find_mut(&store.name) {
            *entry = recovered;
        }
    }
    unrecorded
}

fn likely_method(
    record: &Record,
    stamp: &Stamp,
    observed: &Observed,
    fitter: &Fitter,
) -> Option<Method> {
    let spec = &record.find_release(stamp.release)?.spec;
    Some(fitter.fit(spec, observed.site.as_ref()?, observed).method())
}

/// The admission that a store's stamp tells of.
fn admission_of(record: &Record, store: &Store, stamp: &Stamp, method: Method) -> Admission {
    let mut admission = Admission::new(Some(stamp.release), stamp.serial, record.stage, method);
    admission.previous = store
        .running
        .filter(|number| record.find_release(*number).is_some());
    if store.running == Some(stamp.release) {
        admission.advance(Transition::Running);
    }
    admission
}

fn as_stamped(record: &Record, before: &Entry, admission: Admission) -> Entry {
    let is_on_the_current_release = admission.release == Some(record.release.number);
    let course = match is_on_the_current_release {
        true if before.wave <= record.stage => Course::WithWave,
        true => Course::ByName,
        // It was written again and is not on the current release, so somebody took it back.
        false if before.admitted || record.is_released(before) => Course::RolledBack,
        false => before.course,
    };
    Entry {
        course,
        fallback: admission.release,
        baseline: record.baseline(before),
        admitted: before.admitted || is_on_the_current_release,
        inherited: before.inherited,
        admission: Some(admission),
        ..blank(before)
    }
}

fn with_the_adopted_workload(before: &Entry) -> Entry {
    let mut entry = Entry {
        course: Course::RolledBack,
        admitted: before.admitted,
        baseline: Some(ReleaseNumber::ADOPTED),
        ..blank(before)
    };
    entry.note_adopted_pod();
    entry
}

/// Like a store from an earlier record, it has no admission and no baseline, and nothing is due on it.
fn on_a_lost_release(before: &Entry) -> Entry {
    Entry {
        course: Course::RolledBack,
        inherited: true,
        ..blank(before)
    }
}

/// What stays true of a store, whatever it runs.
fn blank(entry: &Entry) -> Entry {
    Entry {
        name: entry.name.clone(),
        zone: entry.zone.clone(),
        wave: entry.wave,
        moved: entry.moved,
        hold: entry.hold.clone(),
        runs: entry.runs.clone(),
        floor: entry.floor,
        ..Entry::default()
    }
}

fn note_lost_release(record: &mut Record, lost: Option<ReleaseNumber>) {
    record.history.lost_release = record.history.lost_release.max(lost);
}

/// What the backup was about to do may have been overruled since.
fn pause(edit: &mut Edit) {
    let reason = Some("the record was recovered from a backup".to_owned());
    edit.next.brake = Some(Brake::new(
        BrakeKind::Paused,
        edit.now,
        &edit.request.by,
        reason,
    ));
    edit.next.retries_paused = true;
    edit.next.goal = None;
}

/// A pause stops neither an admission that is yet to be written nor a rollback. Returns the stores that had one.
fn call_off_pending_work(record: &mut Record, index: &Index) -> Vec<StoreId> {
    let mut called_off = Vec::new();
    for entry in record.stores.iter_mut() {
        let Some(admission) = &mut entry.admission else {
            continue;
        };
        let is_written = match index.observe(&entry.name).stamp {
            Some(stamp) => stamp.serial == admission.serial,
            None => admission.release.is_none(),
        };
        let is_unwritten = admission.is_in_flight() && !is_written;
        if is_unwritten || entry.rollback_due {
            called_off.push(entry.name.clone());
        }
        if is_unwritten {
            admission.advance(Transition::Overtaken);
            admission.is_rollback = false;
        }
        if entry.rollback_due {
            entry.fallback = admission.release;
            entry.rollback_due = false;
        }
    }
    called_off
}
