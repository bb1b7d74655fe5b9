//! The command that an operator most likely needs next, and why.

use crate::fleet::text;
use crate::rollout::engine::{Gate, Phase, State, Store};
use crate::rollout::record::{BrakeKind, FailureOf};
use crate::rollout::spec::{Approver, Stage, StoreId};
use crate::rollout::status::rollout::Status;

/// A command stays readable with this many names. The next one has the rest.
const MOST_NAMES: usize = 20;
/// How the reason of a store that lacks a cell of the inventory begins.
const NO_DETAIL: &str = "no value for ${store.data.";

#[derive(Clone, Debug, PartialEq)]
pub struct NextStep {
    pub why: String,
    pub command: Command,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Command {
    Console,
    Eject {
        to: String,
    },
    Enroll,
    Promote(Stage),
    PromoteStores(Vec<StoreId>),
    Prune,
    Recover,
    Resume,
    Retry,
    RetryStores(Vec<StoreId>),
    Rollback,
    Run,
    RunOnce,
    StartImage,
    /// A release whose image cannot move, in place of the unfinished one.
    StartDigest,
    StartManifest {
        replace: bool,
    },
    Unhold(Vec<StoreId>),
}

fn step(why: impl Into<String>, command: Command) -> NextStep {
    NextStep {
        why: why.into(),
        command,
    }
}

impl NextStep {
    /// `driven` tells whether somebody holds the rollout's Lease.
    pub fn find(status: &Status, driven: bool) -> Self {
        let urgent = emergency(status)
            .or_else(|| waiting_work(status, driven))
            .or_else(|| brake(status));
        if let Some(step) = urgent {
            return step;
        }
        if matches!(status.phase, Phase::Rolling | Phase::RollingBack) {
            return step("to watch it", Command::Console);
        }
        if let Some(step) = store_to_mend(status) {
            return step;
        }
        match status.phase {
            Phase::Complete | Phase::RolledBack => after_the_release(status),
            _ => onward(status, driven),
        }
    }
}

fn emergency(status: &Status) -> Option<NextStep> {
    let record = &status.record;
    if status.ahead().is_some() {
        return Some(step(
            "to bring the record up to date, which restarts no store",
            Command::Recover,
        ));
    }
    if status.is_tampered_with {
        return Some(step(
            "to undo the release (or go on with resume --force --reason)",
            Command::Rollback,
        ));
    }
    if let Some(adoption) = record
        .adoption
        .as_ref()
        .filter(|adoption| adoption.ejecting)
    {
        return Some(step(
            "to finish leaving",
            Command::Eject {
                to: adoption.title(),
            },
        ));
    }
    if status.lost_release_in_use().is_some() {
        let why = "with the manifest and inventory that the stores now run, to record those without a restart";
        return Some(step(
            why,
            Command::StartManifest {
                replace: record.release.is_open(),
            },
        ));
    }
    let broken = record
        .broken_budget()
        .filter(|_| status.phase == Phase::Halted)?;
    let is_the_releases = |store: &StoreId| {
        let entry = record.stores.find(store);
        entry.is_some_and(|entry| {
            entry.has_failure_of(FailureOf::Release)
                && !entry.has_admission(|admission| admission.amends)
        })
    };
    let cannot_go_back = |store: &StoreId| {
        record
            .stores
            .find(store)
            .is_some_and(|entry| record.cannot_go_back(entry))
    };
    if broken.failed.iter().any(cannot_go_back) {
        let replace = record.release.is_open();
        return Some(step(
            "to go forward with a fix, as a one-way Job has run",
            Command::StartManifest { replace },
        ));
    }
    if !broken.failed.iter().any(is_the_releases) {
        let why = "once the cause of the failed restart or details is mended (`set` changes details back)";
        return Some(step(why, Command::Retry));
    }
    Some(step(
        "to undo the release (or mend the cause and retry)",
        Command::Rollback,
    ))
}

fn waiting_work(status: &Status, driven: bool) -> Option<NextStep> {
    if driven || !status.wants_driver() {
        return None;
    }
    // Under a brake, a visit that has no repair, rollback or retry to make would only end as stopped.
    let passes_the_brake = |store: &Store| store.returning || status.awaits_retry(store);
    if status.record.brake.is_some()
        && !status.is_mending()
        && !status.stores.iter().any(passes_the_brake)
    {
        return None;
    }
    let takes_long = status.scheduled().is_some() || status.record.policy().has_calendar();
    Some(step(
        "as work is waiting for a driver",
        if takes_long {
            Command::Run
        } else {
            Command::RunOnce
        },
    ))
}

fn brake(status: &Status) -> Option<NextStep> {
    Some(match status.record.brake.as_ref()?.kind {
        BrakeKind::Halted => step(
            "as the failures are within the budget again",
            Command::Resume,
        ),
        BrakeKind::Paused => step("to carry on", Command::Resume),
    })
}

/// Trouble that neither time nor the next stage will end.
fn store_to_mend(status: &Status) -> Option<NextStep> {
    let is_drifted = |store: &Store| store.state == State::Drifted && status.can_retry(store);
    let emptied = some_names(status, |store| is_drifted(store) && store.running.is_none());
    if !emptied.is_empty() {
        return Some(step(
            "to put back the workload that was removed by hand",
            Command::RetryStores(emptied),
        ));
    }
    // A store whose wave is still to come is overwritten then.
    let is_open = status.record.release.is_open();
    let edited = some_names(status, |store| {
        is_drifted(store) && (store.released || !is_open)
    });
    if !edited.is_empty() {
        return Some(step(
            "if the edits made by hand are to be overwritten",
            Command::RetryStores(edited),
        ));
    }
    let lacks_detail = |store: &Store| {
        store
            .reason
            .as_ref()
            .is_some_and(|reason| reason.contains(NO_DETAIL))
    };
    let unenrolled = status.names(|store| store.state == State::Blocked && lacks_detail(store));
    if !unenrolled.is_empty() {
        return Some(step(
            format!("to add the details of {}", text::some_of(&unenrolled, 3)),
            Command::Enroll,
        ));
    }
    None
}

fn after_the_release(status: &Status) -> NextStep {
    if status
        .stores
        .iter()
        .any(|store| store.state == State::Failing && status.can_retry(store))
    {
        return step("to try the failing stores again", Command::Retry);
    }
    let stores = || status.entries();
    let going_back =
        stores().filter(|(entry, store)| entry.rollback_due && store.state != State::Gone);
    let (held, stuck): (Vec<&Store>, Vec<&Store>) = going_back
        .map(|(_, store)| store)
        .partition(|store| store.state == State::Held);
    if !stuck.is_empty() {
        return once_within_reach(&stuck, "to finish the rollback");
    }
    if !held.is_empty() {
        return step(
            "to let the held stores go back too",
            Command::Unhold(names_of(&held)),
        );
    }
    if stores().any(|(entry, store)| store.state == State::Gone && !entry.is_held()) {
        return step("to forget the stores that are gone", Command::Prune);
    }
    step("for another release", Command::StartImage)
}

fn onward(status: &Status, driven: bool) -> NextStep {
    let record = &status.record;
    let is_last = record.is_at_last_stage();
    let gate = status.gate();
    match &gate {
        Some(Gate::Approval { stage }) => {
            let who = match record.policy().approver {
                Approver::Anyone => String::new(),
                Approver::Other => format!("for somebody other than {} ", record.release.by),
            };
            let why = format!("{who}to approve stage {stage}");
            return step(why, Command::Promote(*stage));
        }
        Some(Gate::TagMoved(_)) => {
            let why =
                "to give every store the same image (or accept both with promote --force --reason)";
            return step(why, Command::StartDigest);
        }
        Some(Gate::Unproven { .. } | Gate::ShortWave(_))
            if let Some(step) = to_prove(record.stage, status) =>
        {
            return step;
        }
        Some(Gate::Uptime { .. } | Gate::Unvisited { .. }) if is_last && !driven => {
            return step("to see the last wave stay up", Command::RunOnce);
        }
        _ => {}
    }
    let is_timed = status.scheduled().is_some() || matches!(gate, Some(Gate::Soaking { .. }));
    if is_timed && !driven {
        return step("to keep the schedule and watch the stores", Command::Run);
    }
    if status.scheduled().is_some() || (is_last && status.soak_ends().is_some()) {
        return step("to watch it", Command::Console);
    }
    match gate {
        Some(Gate::Unchecked | Gate::Uptime { .. } | Gate::Unvisited { .. }) | None if !is_last => {
            let stores = record.stores_up_to(record.stage.next());
            step(
                format!("to reach {}", text::count(stores, "store")),
                Command::Promote(record.stage.next()),
            )
        }
        Some(Gate::Unchecked | Gate::Uptime { .. } | Gate::Unvisited { .. }) | None => {
            step("to watch it", Command::Console)
        }
        Some(gate) => step(format!("as {gate}, to see why"), Command::Console),
    }
}

/// What gets one store of a wave updated.
fn to_prove(wave: Stage, status: &Status) -> Option<NextStep> {
    let why = format!("as no store of wave {wave} is updated");
    let stores = status.wave(wave);
    if stores.is_empty() {
        let why = format!(
            "as {}, to go on once it has a store",
            status.why_empty(wave)
        );
        return Some(step(why, Command::RunOnce));
    }
    let in_state = |state: State| -> Vec<&Store> {
        stores
            .iter()
            .copied()
            .filter(|it| it.state == state)
            .collect()
    };
    if in_state(State::Failing)
        .iter()
        .any(|store| status.can_retry(store))
    {
        return Some(step(
            format!("{why}, to try the failing ones again"),
            Command::Retry,
        ));
    }
    let held = in_state(State::Held);
    if !held.is_empty() {
        return Some(step(why, Command::Unhold(names_of(&held))));
    }
    let rolled_back = in_state(State::RolledBack);
    if !rolled_back.is_empty() {
        return Some(step(why, Command::PromoteStores(names_of(&rolled_back))));
    }
    let out_of_reach = [in_state(State::Blocked), in_state(State::Offline)].concat();
    (!out_of_reach.is_empty())
        .then(|| once_within_reach(&out_of_reach, &format!("to update wave {wave}")))
}

/// For an obstacle that only somebody outside rollwave can clear, such as a cordon.
fn once_within_reach(stores: &[&Store], purpose: &str) -> NextStep {
    step(
        format!(
            "{purpose}, once the way is clear to {}",
            Store::by_state(stores)
        ),
        Command::RunOnce,
    )
}

fn some_names(status: &Status, wanted: impl Fn(&Store) -> bool) -> Vec<StoreId> {
    let mut names = status.names(wanted);
    names.truncate(MOST_NAMES);
    names
}

fn names_of(stores: &[&Store]) -> Vec<StoreId> {
    stores
        .iter()
        .take(MOST_NAMES)
        .map(|store| store.name.clone())
        .collect()
}
