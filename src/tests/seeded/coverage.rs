//! What the runs have really been through. A promise that no run puts to the test holds for nothing.

use std::collections::BTreeMap;

use super::stored::{BrakeKind, Cause, Course, Head, Method, Progress, Store};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Seen {
    KilledBeforeAWrite,
    KilledAfterAWrite,
    ReplyLost,
    WriteRefused,
    /// A suspended driver woke after another had taken over, and sent what it had in hand.
    SleepersWrite,
    /// A driver that ignores the Lease stored a head while another drove.
    TwoDriversAtOnce,
    TakenOverBySurge,
    TakenOverByKillFirst,
    HandedBack,
    WaitedForAWindow,
    WaitedForAFreeze,
    WaitedForApproval,
    PassedAnApproval,
    CheckFailed,
    CheckNamedAStore,
    PassedTheChecks,
    SlotsFull,
    /// The slots were counted while a store that had been in trouble held one.
    TroubledStoreHeldASlot,
    FailureWithinBudget,
    Halt,
    Repair,
    Rollback,
    Amended,
    AmendmentFailed,
    SurgeWithdrawnWithOldDetails,
    Crash,
    PodRejected,
    ImageNotFound,
    DeadlinePassed,
    RegistryError,
    Offline,
    Reboot,
    Pressure,
    RoomTaken,
    Drain,
    Eviction,
    WrongClock,
    Annotation,
    EditByHand,
    TagPushedAgain,

    MigrationFailed,
    JobVanished,
    OneWayJob,
    LastStepRolledBack,
}

#[derive(Debug, Default)]
pub struct Coverage(BTreeMap<Seen, usize>);

impl Coverage {
    pub fn note(&mut self, seen: Seen) {
        self.0.insert(seen, 1);
    }

    pub fn note_if(&mut self, condition: bool, seen: Seen) {
        if condition {
            self.note(seen);
        }
    }

    /// Counts the runs that have seen each thing.
    pub fn add(&mut self, run: &Self) {
        for seen in run.0.keys() {
            *self.0.entry(*seen).or_default() += 1;
        }
    }

    #[track_caller]
    pub fn assert_has(&self, wanted: &[Seen]) {
        let is_missing = |seen: &&Seen| !self.0.contains_key(seen);
        let missing: Vec<_> = wanted.iter().filter(is_missing).collect();
        assert!(missing.is_empty(), "no run has seen {missing:?}");
    }

    /// An accident counts only once the record shows that it has met a store's update.
    pub fn note_head(&mut self, head: &Head) {
        let brake = head.brake.as_ref().map(|brake| brake.kind);
        self.note_if(brake == Some(BrakeKind::Halted), Seen::Halt);
        let checked = head.checked.as_ref();
        self.note_if(
            checked.is_some_and(|it| it.failure.is_some()),
            Seen::CheckFailed,
        );
        for store in &head.stores {
            self.note_admission(store);
            self.note_failure(store);
        }
    }

    fn note_admission(&mut self, store: &Store) {
        let Some(admission) = store.admission.as_ref().filter(|it| it.serial > 0) else {
            return;
        };
        if admission.progress == Progress::Done {
            if admission.release == Some(0) {
                self.note_if(admission.previous > Some(0), Seen::HandedBack);
            } else if admission.previous == Some(0) {
                self.note(match admission.method {
                    Method::Surge => Seen::TakenOverBySurge,
                    Method::KillFirst => Seen::TakenOverByKillFirst,
                });
            }
            if store.course == Course::Reverted {
                self.note(Seen::Repair);
            } else if admission.is_rollback {
                self.note(Seen::Rollback);
            }
        }
        if admission.amends {
            self.note_if(admission.progress == Progress::Done, Seen::Amended);
            self.note_if(store.failure.is_some(), Seen::AmendmentFailed);
        }
        self.note_if(
            admission.is_rollback && store.has_old_details(),
            Seen::SurgeWithdrawnWithOldDetails,
        );
        let is_refused = matches!(admission.progress, Progress::Refused(_));
        self.note_if(is_refused, Seen::WriteRefused);
        let watch = &admission.watch;
        self.note_if(watch.offline_since.is_some(), Seen::Offline);
        self.note_if(watch.error_since.is_some(), Seen::RegistryError);
        self.note_if(watch.drained, Seen::Drain);
        if let Some(interruption) = &watch.interruption {
            self.note_if(interruption.reason.contains("reboot"), Seen::Reboot);
            self.note_if(interruption.reason.contains("pressure"), Seen::Pressure);
            self.note_if(interruption.reason.contains("room"), Seen::RoomTaken);
        }
    }

    fn note_failure(&mut self, store: &Store) {
        let Some(failure) = &store.failure else {
            return;
        };
        self.note_if(failure.cause == Cause::Check, Seen::CheckNamedAStore);
        for (words, seen) in [
            ("exit code 1", Seen::Crash),
            ("sysctl", Seen::PodRejected),
            ("Job/migrate: exit 1", Seen::MigrationFailed),
            ("before its outcome was seen", Seen::JobVanished),
            ("not found", Seen::ImageNotFound),
            ("not updated within", Seen::DeadlinePassed),
        ] {
            self.note_if(failure.reason.contains(words), seen);
        }
    }
}
