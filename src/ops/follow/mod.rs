//! The work that a command waits for: when it is over, whether it was done, and what to do next.

pub mod next_step;
mod outcome;
mod waiting;

use crate::rollout::gate::Gate;
use crate::rollout::release::Outcome;
use crate::rollout::{Intent, Name, Rejection, Store, Survey, Target};

/// The work that follows from an intent.
#[derive(Clone, Debug, PartialEq)]
pub enum Awaited {
    Stage(usize),
    Stores(Chosen),
    /// With no stores, of the whole release.
    Rollback(Option<Chosen>),
    Retry(Chosen),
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
    /// Sorted.
    stores: Vec<Name>,
    picked: Picked,
}

impl Chosen {
    fn new(stores: &[Name], picked: Picked) -> Self {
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

/// Where a wait stands.
enum Progress {
    UnderWay,
    /// Nothing more will happen, which does not yet say that the work was done.
    Settled,
    Ended(Rejection),
}

impl Awaited {
    /// `None` for an intent that sets nothing going. `stores` are those that it acted on.
    pub fn after(intent: &Intent, stores: &[Name]) -> Option<Self> {
        Some(match intent {
            Intent::Promote {
                target: Target::Stage(stage),
                ..
            } => Self::Stage(*stage),
            Intent::Promote {
                target: Target::Stores(names),
                ..
            } => Self::Stores(Chosen::new(names, Picked::ByName)),
            Intent::RollBackRelease => Self::Rollback(None),
            Intent::RollBack(names) => Self::Rollback(Some(Chosen::new(names, Picked::ByName))),
            Intent::Retry(names) => {
                let both = [stores, names.as_deref().unwrap_or_default()].concat();
                Self::Retry(Chosen::new(&both, Picked::ByName))
            }
            Intent::Resume { .. } => Self::Everything,
            _ => return None,
        })
    }

    /// As [`Self::after`], for an intent whose stores are whole zones.
    pub fn after_zones(intent: &Intent, stores: &[Name]) -> Option<Self> {
        let by_zone = |chosen: Chosen| Chosen {
            picked: Picked::ByZone,
            ..chosen
        };
        Some(match Self::after(intent, stores)? {
            Self::Stores(chosen) => Self::Stores(by_zone(chosen)),
            Self::Rollback(chosen) => Self::Rollback(chosen.map(by_zone)),
            Self::Retry(_) => Self::Retry(Chosen::new(stores, Picked::ByZone)),
            other => other,
        })
    }

    pub fn concerns(&self, store: &Store) -> bool {
        match self {
            Self::Stage(stage) => store.wave <= *stage,
            Self::Stores(chosen) | Self::Retry(chosen) | Self::Rollback(Some(chosen)) => {
                chosen.stores.binary_search(&store.name).is_ok()
            }
            Self::Rollback(None) => store.returning || store.taken_back,
            Self::Everything => store.released || store.is_busy(),
        }
    }

    pub fn headway(&self, survey: &Survey) -> Headway {
        let mut headway = Headway::default();
        for store in survey.stores.iter().filter(|store| self.concerns(store)) {
            let busy = match self {
                Self::Rollback(_) => store.returning,
                Self::Stage(_) => {
                    store.is_busy() || store.wave > survey.record.stage && !store.released
                }
                // What waits for its window is not due.
                Self::Everything => store.is_busy() && (store.until.is_none() || store.is_fetching),
                Self::Stores(_) | Self::Retry(_) => store.is_busy(),
            };
            headway.stores += 1;
            headway.busy += usize::from(busy);
            headway.failing += usize::from(store.counted);
        }
        headway
    }

    /// `None` while there is more to wait for, and `Ok` only if the work was done.
    pub fn verdict(&self, survey: &Survey, release: u32) -> Option<Result<(), Rejection>> {
        match self.progress(survey, release) {
            Progress::UnderWay => None,
            Progress::Settled => Some(self.outcome(survey)),
            Progress::Ended(why) => Some(Err(why)),
        }
    }

    fn progress(&self, survey: &Survey, release: u32) -> Progress {
        let record = &survey.record;
        if let Err(ahead) = survey.check_not_ahead() {
            return Progress::Ended(ahead);
        }
        if !survey.is_record_current() {
            return Progress::UnderWay;
        }
        if record.release.number != release {
            return stopped(format!(
                "release {release} was replaced by release {}",
                record.release.number
            ));
        }
        if survey.is_mending() {
            return Progress::UnderWay;
        }
        let is_promotion = matches!(self, Self::Stage(_) | Self::Stores(_));
        if is_promotion && record.release.outcome == Outcome::RolledBack {
            return stopped(format!("release {release} was rolled back"));
        }

        let is_busy = self.headway(survey).busy > 0;
        if let Some(brake) = &record.brake
            && self.is_stopped_by_the_brake(survey, is_busy)
        {
            return stopped(format!("{} is {brake}", record.name));
        }
        match self {
            Self::Stage(stage) => towards_stage(*stage, survey, is_busy),
            Self::Everything if record.brake.is_some() => Progress::UnderWay,
            Self::Everything => towards_stage(due_stage(survey, is_busy), survey, is_busy),
            _ if is_busy => Progress::UnderWay,
            _ => Progress::Settled,
        }
    }

    fn is_stopped_by_the_brake(&self, survey: &Survey, is_busy: bool) -> bool {
        if survey.is_barred() && is_busy {
            return true;
        }
        match self {
            Self::Stage(_) | Self::Stores(_) => true,
            Self::Rollback(_) => false,
            Self::Retry(_) => is_busy && !survey.record.lets_retries_through(),
            Self::Everything => !survey.stores.iter().any(|store| store.returning),
        }
    }
}

fn stopped(why: String) -> Progress {
    Progress::Ended(Rejection::Stopped(why))
}

/// The stage that a goal or the schedule asks for, unless a soak or a window puts that off.
fn due_stage(survey: &Survey, is_busy: bool) -> usize {
    let record = &survey.record;
    let is_settled = survey.unsettled() == 0;
    if is_settled && survey.is_stage_due() && survey.wants_driver() {
        return record.stage + 1;
    }
    match &record.goal {
        Some(goal) if survey.soak_ends().is_none() && (is_busy || is_settled) => goal.stage,
        _ => record.stage,
    }
}

fn towards_stage(goal: usize, survey: &Survey, is_busy: bool) -> Progress {
    let record = &survey.record;
    if record.stage < goal {
        return match survey.gate() {
            Some(gate) if !gate.opens_by_itself() => {
                Progress::Ended(Rejection::NotYet(survey.explain(&gate)))
            }
            _ => Progress::UnderWay,
        };
    }
    if is_busy {
        return Progress::UnderWay;
    }
    if goal < record.waves {
        return Progress::Settled;
    }
    // After the last stage, the gate stands before the release's completion.
    match survey.gate() {
        Some(Gate::Unchecked | Gate::Uptime { .. }) => Progress::UnderWay,
        // A soak is left to a driver, unless it is so short that it ends within the minimum uptime.
        Some(Gate::Soaking { until, .. }) if survey.uptime_ends() >= Some(until) => {
            Progress::UnderWay
        }
        Some(gate) if !gate.opens_by_itself() => {
            Progress::Ended(Rejection::NotYet(survey.explain(&gate)))
        }
        _ => Progress::Settled,
    }
}
