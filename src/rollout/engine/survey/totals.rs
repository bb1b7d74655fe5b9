//! What the stores add up to. The gates and the phase read this, so that one store's change is not a walk over all.

use imbl::OrdSet;
use jiff::Timestamp;

use super::store::{Images, State, Store, Work};
use crate::rollout::health::{Delivery, Health};
use crate::rollout::record::{Entry, Pull, Record};
use crate::rollout::spec::{OnFailure, Stage};

/// The stores that are counted.
#[derive(Clone, Copy)]
pub enum Counted {
    Updated,
    Released,
    /// They are released, and queued or updating.
    Unsettled,
    Returning,
    /// rollwave itself is taking them back.
    SentBackUnasked,
    /// These four are about the wave of the stage that is promoted.
    InTheWave,
    OfflineInTheWave,
    UpdatedInTheWave,
    UpdatedFromTheWaveOn,
    /// A driver has something to do there.
    WithWork,
    /// No brake stops their update, and one with no pod may yet need a revert.
    ToSeeThrough,
    /// They are in flight, and online.
    BeingWritten,
    HoldingASlot,
    /// They had come up, and are on their way up again.
    Relapsed,
    Admissible,
    /// They queue after they have missed their turn.
    Late,
    ToPull,
    Pulling,
    WithALog,
}

impl Counted {
    const ALL: [Self; 19] = [
        Self::Updated,
        Self::Released,
        Self::Unsettled,
        Self::Returning,
        Self::SentBackUnasked,
        Self::InTheWave,
        Self::OfflineInTheWave,
        Self::UpdatedInTheWave,
        Self::UpdatedFromTheWaveOn,
        Self::WithWork,
        Self::ToSeeThrough,
        Self::BeingWritten,
        Self::HoldingASlot,
        Self::Relapsed,
        Self::Admissible,
        Self::Late,
        Self::ToPull,
        Self::Pulling,
        Self::WithALog,
    ];

    fn includes(self, record: &Record, entry: &Entry, store: &Store) -> bool {
        let is_updated = store.state == State::Updated;
        let is_in_the_wave = store.wave == record.stage && store.state != State::Gone;
        match self {
            Self::Updated => is_updated,
            Self::Released => store.released,
            Self::Unsettled => store.released && store.is_busy(),
            Self::Returning => store.returning,
            Self::SentBackUnasked => is_sent_back_unasked(record, store),
            Self::InTheWave => is_in_the_wave,
            Self::OfflineInTheWave => is_in_the_wave && !store.online,
            Self::UpdatedInTheWave => is_in_the_wave && is_updated,
            Self::UpdatedFromTheWaveOn => store.wave >= record.stage && is_updated,
            Self::WithWork => has_work(record, entry, store),
            Self::ToSeeThrough => must_be_seen_through(record, entry, store),
            Self::BeingWritten => entry.is_in_flight() && store.online,
            Self::HoldingASlot => holds_slot(entry, store),
            Self::Relapsed => store.work == Work::Updating && !entry.is_in_flight(),
            Self::Admissible => store.admissible.is_some(),
            Self::Late => entry.late && store.work == Work::Queued && store.until.is_none(),
            Self::ToPull => store.images == Images::ToPull,
            Self::Pulling => entry.pull.as_ref().is_some_and(Pull::is_running),
            Self::WithALog => !store.log.is_empty(),
        }
    }
}

/// Stores in the order of some key, each as its position in the record.
type Ranking<Key> = OrdSet<(Key, usize)>;

/// Rollbacks go first, the failing among them foremost, and then the stores wave by wave.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Turn {
    goes_forward: bool,
    state: State,
    wave: Stage,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Totals {
    counts: [usize; Counted::ALL.len()],
    /// By when time alone changes them.
    dues: Ranking<Timestamp>,
    /// Those that the next stage rests on, by when they came up.
    proving: Ranking<Timestamp>,
    /// Those of them that had been interrupted, or had their pod replaced.
    come_back: Ranking<Timestamp>,
    /// These two have only the stores that the brakes let through.
    to_admit: Ranking<Turn>,
    /// By when their window opens, and their wave.
    to_pull: Ranking<(Option<Timestamp>, Stage)>,
}

#[derive(Clone, Copy)]
pub enum Change {
    Add,
    Remove,
}

impl Change {
    fn rank<Key: Ord + Clone>(self, ranking: &mut Ranking<Key>, key: Option<Key>, position: usize) {
        let Some(key) = key else {
            return;
        };
        match self {
            Self::Add => ranking.insert((key, position)),
            Self::Remove => ranking.remove(&(key, position)),
        };
    }
}

impl Totals {
    /// Counts the store at this position of the record in, or out again.
    pub fn note(&mut self, change: Change, record: &Record, position: usize, store: &Store) {
        let entry = &record.stores[position];
        for counted in Counted::ALL {
            let step = usize::from(counted.includes(record, entry, store));
            match change {
                Change::Add => self.counts[counted as usize] += step,
                Change::Remove => self.counts[counted as usize] -= step,
            }
        }

        for due in [
            store.verdict.due,
            store.until,
            entry.held_until(),
            entry.ignores_window_until,
        ] {
            change.rank(&mut self.dues, due, position);
        }

        let up_since = store.up_since().filter(|_| is_proving(record, entry));
        let comeback = up_since.filter(|_| store.verdict.went_down());
        change.rank(&mut self.proving, up_since, position);
        change.rank(&mut self.come_back, comeback, position);

        if store.work == Work::Queued && record.lets_through(entry) {
            let turn = Turn {
                goes_forward: !store.returning,
                state: store.state,
                wave: store.wave,
            };
            change.rank(&mut self.to_admit, store.admissible.map(|_| turn), position);
            let pulls = (store.images == Images::ToPull).then_some((store.until, store.wave));
            change.rank(&mut self.to_pull, pulls, position);
        }
    }

    pub fn count(&self, counted: Counted) -> usize {
        self.counts[counted as usize]
    }

    pub fn has(&self, counted: Counted) -> bool {
        self.count(counted) > 0
    }

    /// The earliest comes first.
    pub fn dues(&self) -> impl Iterator<Item = (Timestamp, usize)> {
        self.dues.iter().copied()
    }

    /// When the last of the stores that the next stage rests on came up.
    pub fn last_up(&self) -> Option<Timestamp> {
        self.proving.get_max().map(|(time, _)| *time)
    }

    pub fn last_comeback(&self) -> Option<Timestamp> {
        self.come_back.get_max().map(|(time, _)| *time)
    }

    /// These two give positions, in the order of the stores' turns.
    pub fn to_admit(&self) -> impl Iterator<Item = usize> {
        self.to_admit.iter().map(|(_, position)| *position)
    }

    pub fn to_pull(&self) -> impl Iterator<Item = usize> {
        self.to_pull.iter().map(|(_, position)| *position)
    }
}

/// A store that went offline keeps its slot, so that a release which cuts stores off cannot run through a wave before
/// the first of them counts as failed.
pub fn holds_slot(entry: &Entry, store: &Store) -> bool {
    let verdict = &store.verdict;
    entry.is_in_flight() && (verdict.is_undecided() || verdict.health == Health::OfflineInGrace)
}

fn is_proving(record: &Record, entry: &Entry) -> bool {
    let is_admitted = entry.has_admission(|admission| record.is_proving(admission));
    is_admitted && entry.failure.is_none() && !entry.is_held()
}

fn is_sent_back_unasked(record: &Record, store: &Store) -> bool {
    let rolls_back_by_itself = record.policy().on_failure == OnFailure::Rollback;
    store.returning && !store.cannot_be_handed_back && (store.reverted || rolls_back_by_itself)
}

fn has_work(record: &Record, entry: &Entry, store: &Store) -> bool {
    match store.work {
        Work::Idle => false,
        Work::Queued => record.lets_through(entry),
        Work::Updating => store.verdict.delivery == Delivery::Unwritten || entry.is_in_flight(),
    }
}

fn must_be_seen_through(record: &Record, entry: &Entry, store: &Store) -> bool {
    let reverts = record.policy().on_failure != OnFailure::Keep;
    let may_need_a_revert =
        reverts && !store.serving && (store.baseline.is_some() || entry.adopted);
    store.work == Work::Updating
        && store.state != State::Held
        && (may_need_a_revert || store.verdict.has_writes_left())
}
