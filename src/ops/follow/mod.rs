//! When the work that a command waits for is over.

mod waiting;

use crate::rollout::gate::Gate;
use crate::rollout::release::Outcome;
use crate::rollout::{Intent, Name, Rejection, State, Store, Survey, Target};

/// The work that follows from an intent.
#[derive(Clone, Debug, PartialEq)]
pub enum Awaited {
    Stage(usize),
    Stores(Vec<Name>),
    Rollback(Option<Vec<Name>>),
    Retry(Vec<Name>),
    /// Whatever is due.
    Everything,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Headway {
    pub stores: usize,
    pub busy: usize,
    pub failing: usize,
}

impl Awaited {
    /// `None` for an intent that sets nothing going. `stores` are those that it acted on.
    pub fn after(intent: &Intent, stores: &[Name]) -> Option<Self> {
        match intent {
            Intent::Promote { target: Target::Stage(stage), .. } => Some(Self::Stage(*stage)),
            Intent::Promote { target: Target::Stores(names), .. } => Some(Self::Stores(sorted(names))),
            Intent::RollBackRelease => Some(Self::Rollback(None)),
            Intent::RollBack(names) => Some(Self::Rollback(Some(sorted(names)))),
            Intent::Retry(_) => Some(Self::Retry(sorted(stores))),
            Intent::Resume { .. } => Some(Self::Everything),
            _ => None,
        }
    }

    pub fn concerns(&self, store: &Store) -> bool {
        match self {
            Self::Stage(stage) => store.wave <= *stage,
            Self::Stores(names) | Self::Retry(names) | Self::Rollback(Some(names)) => {
                names.binary_search(&store.name).is_ok()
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
                Self::Stage(_) => store.is_busy() || store.wave > survey.record.stage && !store.released,
                // What waits for its window is not due.
                Self::Everything => store.is_busy() && (store.until.is_none() || store.is_fetching),
                _ => store.is_busy(),
            };
            headway.stores += 1;
            headway.busy += usize::from(busy);
            headway.failing += usize::from(store.state == State::Failing);
        }
        headway
    }

    /// `None` while there is more to wait for.
    pub fn verdict(&self, survey: &Survey, release: u32) -> Option<Result<(), Rejection>> {
        let (record, Headway { busy, failing, .. }) = (&survey.record, self.headway(survey));
        let stopped = |why: String| Some(Err(Rejection::Stopped(why)));
        let brake = record.brake.as_ref().map(|brake| format!("{} is {brake}", record.name));
        if record.release.number != release {
            return stopped(format!("release {release} was replaced by release {}", record.release.number));
        }
        let goal = match self {
            Self::Stage(stage) => *stage,
            Self::Everything if survey.wants_driver() && survey.is_stage_due() && survey.unsettled() == 0 => {
                record.stage + 1
            }
            Self::Everything if survey.soak_ends().is_none() && (busy > 0 || survey.unsettled() == 0) => {
                record.goal.as_ref().map_or(0, |goal| goal.stage)
            }
            _ => 0,
        };
        let completing = record.stage >= record.waves && matches!(self, Self::Stage(_) | Self::Everything) && busy == 0;
        match (self, brake) {
            _ if survey.is_mending() => None,
            (_, Some(why)) if survey.is_barred() && busy > 0 => stopped(why),
            (Self::Stage(_) | Self::Stores(_), _) if record.release.outcome == Outcome::RolledBack => {
                stopped(format!("release {release} was rolled back"))
            }
            (Self::Rollback(_), _) if busy > 0 => None,
            (Self::Retry(_), _) if busy > 0 && record.lets_retries_through() => None,
            (Self::Everything, Some(_)) if survey.stores.iter().any(|store| store.returning) => None,
            (Self::Rollback(_), _) if failing > 0 => stopped("the rollback has not come up everywhere".to_owned()),
            (Self::Retry(_), _) if failing > 0 && busy == 0 => stopped("the retry failed".to_owned()),
            (Self::Rollback(_) | Self::Retry(_), _) if busy == 0 => Some(Ok(())),
            (_, Some(why)) => stopped(why),
            _ if completing && survey.gate() == Some(Gate::Unchecked) => None,
            _ if completing && let Some(gate @ Gate::Check(_)) = survey.gate() => {
                Some(Err(Rejection::NotYet(gate.to_string())))
            }
            _ if record.stage >= goal => (busy == 0).then_some(Ok(())),
            _ => survey
                .gate()
                .filter(|gate| !gate.opens_by_itself())
                .map(|gate| Err(Rejection::NotYet(gate.to_string()))),
        }
    }
}

fn sorted(names: &[Name]) -> Vec<Name> {
    let mut names = names.to_vec();
    names.sort();
    names
}
