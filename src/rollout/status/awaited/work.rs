//! What a command waits for.

use crate::rollout::engine::{Store, Work};
use crate::rollout::intent::{Intent, Target};
use crate::rollout::spec::{Stage, StoreId};
use crate::rollout::status::rollout::Status;

/// The work that follows from an intent.
#[derive(Clone, Debug, PartialEq)]
pub enum Awaited {
    Stage(Stage),
    Stores(Chosen),
    /// With no stores, of the whole release.
    Rollback(Option<Chosen>),
    Retry(Chosen),
    /// A restart, or new details.
    Amendment(Chosen),
    /// Whatever is due.
    Everything,
}

/// How the operator picked the stores of an intent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Picked {
    /// The work is done only when it is done on each of them.
    ByName,
    /// Like a wave, a zone may leave some of its stores behind.
    ByZone,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Chosen {
    /// They are sorted.
    stores: Vec<StoreId>,
    pub(super) picked: Picked,
}

impl Chosen {
    fn new(stores: &[StoreId], picked: Picked) -> Self {
        let mut stores = stores.to_vec();
        stores.sort();
        Self { stores, picked }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Headway {
    pub stores: usize,
    pub busy: usize,
    pub failing: usize,
}

impl Awaited {
    /// `None` for an intent that sets nothing going. `stores` are those that it acted on.
    pub fn after(intent: &Intent, stores: &[StoreId]) -> Option<Self> {
        Some(match intent {
            Intent::Promote {
                target: Target::Stage(stage),
                ..
            } => Self::Stage(*stage),
            Intent::Promote {
                target: Target::Stores(names),
                ..
            }
            | Intent::IgnoreWindow { stores: names, .. } => {
                Self::Stores(Chosen::new(names, Picked::ByName))
            }
            Intent::RollBackRelease | Intent::ForceRollBack(None) => Self::Rollback(None),
            Intent::RollBack(names) | Intent::ForceRollBack(Some(names)) => {
                Self::Rollback(Some(Chosen::new(names, Picked::ByName)))
            }
            Intent::Retry(names) => {
                let both = [stores, names.as_deref().unwrap_or_default()].concat();
                Self::Retry(Chosen::new(&both, Picked::ByName))
            }
            Intent::Set { stores: names, .. } | Intent::Restart(Some(names)) => {
                Self::Amendment(Chosen::new(names, Picked::ByName))
            }
            Intent::Restart(None) => Self::Amendment(Chosen::new(stores, Picked::ByZone)),
            Intent::Resume { .. } => Self::Everything,
            _ => return None,
        })
    }

    /// As [`Self::after`], for an intent whose stores are whole zones.
    pub fn after_zones(intent: &Intent, stores: &[StoreId]) -> Option<Self> {
        let by_zone = |chosen: Chosen| Chosen {
            picked: Picked::ByZone,
            ..chosen
        };
        Some(match Self::after(intent, stores)? {
            Self::Stores(chosen) => Self::Stores(by_zone(chosen)),
            Self::Rollback(chosen) => Self::Rollback(chosen.map(by_zone)),
            Self::Retry(_) => Self::Retry(Chosen::new(stores, Picked::ByZone)),
            Self::Amendment(chosen) => Self::Amendment(by_zone(chosen)),
            other => other,
        })
    }

    pub fn concerns(&self, store: &Store) -> bool {
        match self {
            Self::Stage(stage) => store.wave <= *stage,
            Self::Stores(chosen)
            | Self::Retry(chosen)
            | Self::Amendment(chosen)
            | Self::Rollback(Some(chosen)) => chosen.stores.binary_search(&store.name).is_ok(),
            Self::Rollback(None) => store.returning || store.taken_back,
            Self::Everything => store.released || store.is_busy(),
        }
    }

    pub fn headway(&self, status: &Status) -> Headway {
        let mut headway = Headway::default();
        for store in status.stores.iter().filter(|store| self.concerns(store)) {
            let busy = match self {
                Self::Rollback(_) => store.returning,
                Self::Stage(_) => {
                    store.is_busy() || store.wave > status.record.stage && !store.released
                }
                // What waits for its window is not due.
                Self::Everything => {
                    store.is_busy() && (store.until.is_none() || store.awaits_images())
                }
                Self::Stores(_) | Self::Retry(_) => store.is_busy(),
                Self::Amendment(_) => status.is_being_amended(store),
            };
            headway.stores += 1;
            headway.busy += usize::from(busy);
            headway.failing += usize::from(store.counted);
        }
        headway
    }
}

impl Status {
    /// Whether a driver is, or would be, at work on a store's restart or new details. A release that it also queues
    /// for is not the command's to wait for.
    fn is_being_amended(&self, store: &Store) -> bool {
        let entry = self.record.stores.find(&store.name);
        entry.is_some_and(|entry| match store.work {
            Work::Idle => false,
            Work::Updating => true,
            Work::Queued => {
                let is_ours = store.returning || entry.has_yet_to_be_amended();
                is_ours && self.record.lets_through(entry)
            }
        })
    }
}
