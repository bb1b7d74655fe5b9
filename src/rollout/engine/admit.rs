//! What the record holds of a store once it is admitted, or begins to pull its images.

use jiff::Timestamp;

use super::survey::Store;
use crate::fleet::stack::Digest;
use crate::fleet::{ReleaseNumber, Serial};
use crate::rollout::health::{self, Observed};
use crate::rollout::record::{
    Admission, Entry, FailureOf, KnownCluster, Progress, Pull, PullState, Record, RunState,
};
use crate::rollout::spec::{Method, Site, Spec};

pub fn begin_pull(record: &mut Record, store: &Store, observed: &Observed, now: Timestamp) {
    let sequence = record.storage.sequence;
    if let Some(entry) = record.stores.find_mut(&store.name) {
        await_a_visit(entry, observed, now);
        entry.pull = store.target.map(|release| Pull {
            release,
            sequence,
            since: now,
            error_since: None,
            state: PullState::Running,
        });
    }
}

pub fn admit(record: &mut Record, store: &Store, observed: &Observed, now: Timestamp) {
    let Some(entry) = record.stores.find(&store.name) else {
        return;
    };
    let admission = next_admission(record, entry, store, observed, now);
    let baseline = record.baseline(entry);
    let leaves_its_target_for_later = record.next_release(entry) != record.target(entry);
    let adopts = adopts(record, &admission, observed);
    let passes_its_floor = record.is_below_floor(entry, admission.release);
    let is_to_the_current_release = admission.release == Some(record.release.number);
    if let Some(release) = admission
        .release
        .and_then(|number| record.find_release_mut(number))
        && let Some(site) = &observed.site
    {
        release.spec.fix_facts(site);
    }

    let Some(entry) = record.stores.find_mut(&store.name) else {
        return;
    };
    entry.inherited |= entry.admission.is_none() && observed.has_a_workload();
    entry.adopted |= adopts;
    await_a_visit(entry, observed, now);
    if passes_its_floor {
        // An operator has forced it, so the old code is what the store now has.
        entry.floor = None;
    }
    if !admission.is_rollback {
        forget_failed_runs(entry);
    }
    if !admission.is_rollback {
        entry.baseline = baseline;
        entry.admitted |= is_to_the_current_release;
        entry.fallback = admission.release;
    }
    // The failure of details that are being taken back stays, as it is what tells of that.
    if !entry.rollback_due {
        // As after a retry, only a new failure counts against a store that was waived.
        let is_amended = entry.awaits_amendment();
        entry
            .failure
            .take_if(|failure| failure.of != FailureOf::Release || (failure.waived && is_amended));
    }
    if admission.variant.restart == Some(admission.serial) {
        entry.restart_due = false;
    }
    if !leaves_its_target_for_later {
        entry.retry_due = false;
        entry.ignores_window_until = None;
    }
    entry.admission = Some(admission);
    entry.rollback_due = false;
    entry.blocked = None;
}

/// Nothing is written to a cluster on the strength of a look from before the decision, nor ever to another cluster.
fn await_a_visit(entry: &mut Entry, observed: &Observed, now: Timestamp) {
    let seen = observed
        .site
        .as_ref()
        .and_then(Site::look)
        .map(|look| Digest::of(&look.id.uid));
    let uid = entry.cluster.map(|known| known.uid).or(seen);
    entry.cluster = uid.map(|uid| KnownCluster { uid, as_of: now });
}

fn adopts(record: &Record, admission: &Admission, observed: &Observed) -> bool {
    let spec = admission
        .release
        .and_then(|number| record.find_release(number))
        .map(|release| &release.spec);
    let stack = spec
        .filter(|spec| spec.settings.adopt_existing)
        .and_then(Spec::stack);
    stack
        .zip(observed.stack.as_ref())
        .is_some_and(|(stack, objects)| !objects.in_the_way(stack).is_empty())
}

/// A Job that failed runs again with any new try. One that vanished may have done its work, which only a person can say.
fn forget_failed_runs(entry: &mut Entry) {
    let is_retried = entry.awaits_retry();
    let only_goes_on =
        entry.has_admission(|admission| *admission.progress() == Progress::CalledOff);
    entry.runs.retain(|run| match run.state {
        RunState::Failed(_) => only_goes_on,
        RunState::Vanished => !is_retried,
        RunState::Started { .. } | RunState::Succeeded => true,
    });
}

fn next_admission(
    record: &Record,
    entry: &Entry,
    store: &Store,
    observed: &Observed,
    now: Timestamp,
) -> Admission {
    let release = entry.detour().or(record.next_release(entry));
    let method = store.admissible.unwrap_or(Method::Surge);
    let mut admission = Admission::new(release, next_serial(entry, observed), record.stage, method);
    admission.previous = entry.ran();
    admission.is_rollback = store.returning;
    admission.ignores_window = record.ignores_window(entry);
    if let Some(last) = &entry.admission {
        carry_over_variant(last, &mut admission, entry.restart_due);
    }
    admission.observations = Some(health::fresh_observations(record, observed, release).into());
    if entry.is_admitted_to(release) && entry.has_admission(Admission::is_retry_asked) {
        admission.replaces_pod = unready_pod(observed);
    }
    if let Some(stack) = &store.verdict.stack {
        let is_unfinished = entry.admission.is_some() && stack.has_writes_left;
        admission.interrupts = is_unfinished || !stack.chores.is_empty();
        admission.at = entry
            .has_admission(Admission::is_retry_asked)
            .then_some(now);
    }
    if release == Some(ReleaseNumber::ADOPTED) {
        admission.at = Some(now);
    }
    admission
}

/// Gives `next` the store's details as they are now, and a restart if one is due.
fn carry_over_variant(last: &Admission, next: &mut Admission, is_restart_due: bool) {
    next.previous_variant = last.ran_variant().clone();
    let stays_on_its_release = next.release == next.previous;
    // An update is withdrawn with the very template that the old pod has. What that lacks follows later.
    if next.is_rollback && stays_on_its_release && !last.is_done() {
        next.variant = last.previous_variant.clone();
        return;
    }
    next.variant.restart = if is_restart_due {
        Some(next.serial)
    } else {
        last.variant.restart
    };
    let is_an_amendment = last.amends || next.variant != next.previous_variant;
    next.amends = is_an_amendment && stays_on_its_release && !next.is_rollback;
}

/// After a recovery a store's stamp can be ahead of its entry.
fn next_serial(entry: &Entry, observed: &Observed) -> Serial {
    let recorded = entry.admission.as_ref().map(|admission| admission.serial);
    let stamped = observed.stamp.map(|stamp| stamp.serial);
    recorded.max(stamped).unwrap_or_default().next()
}

/// The uid of the current template's pod, if that is not ready.
fn unready_pod(observed: &Observed) -> Option<String> {
    let pod = observed
        .live_pods_of(observed.current_set?)
        .find(|pod| !pod.ready)?;
    Some(pod.meta.uid.clone())
}
