//! What an operator can ask for, and the record that results.

mod brakes;
mod eject;
mod enroll;
mod promote;
mod reasons;
mod recover;
mod roll_back;
mod stores;

use jiff::Timestamp;

use super::checks::{self, Findings};
use super::history::Action;
use super::inventory::Inventory;
use super::record::{Entry, ITSELF, Record};
use super::start::{self, Start};
use super::survey::{Store, Survey};
use super::{Name, codec, failures, features, tampering};
use crate::fleet::template::FieldError;
use crate::fleet::{Fleet, text};

const NAMES_SHOWN: usize = 6;

#[derive(Clone, Debug, PartialEq)]
pub enum Intent {
    Start(Box<Start>),
    Promote {
        target: Target,
        force: bool,
    },
    RollBackRelease,
    RollBack(Vec<Name>),
    /// With no names, every failing store.
    Retry(Option<Vec<Name>>),
    Hold(Vec<Name>),
    /// With no names, every held store.
    Unhold(Option<Vec<Name>>),
    Pause,
    Resume {
        force: bool,
    },
    Move {
        stores: Vec<Name>,
        wave: usize,
    },
    Enroll(Inventory),
    /// Hands every store to the DaemonSet of this name.
    Eject(String),
    /// Forgets gone stores, whose Deployments have been deleted.
    Prune(Vec<Name>),
    /// Brings a record that is older than the cluster up to date.
    Recover,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Target {
    Stage(usize),
    Stores(Vec<Name>),
}

/// An intent with the release that its author saw, so that it cannot land on another.
#[derive(Clone, Debug, PartialEq)]
pub struct Request {
    pub rollout: String,
    pub release: Option<u32>,
    pub intent: Intent,
    pub reason: Option<String>,
    pub by: String,
    /// What the checks said as it was made.
    pub findings: Option<Findings>,
}

/// What a request does, in words. A dry run, a dialog and the real thing all show this.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Effect {
    pub title: String,
    /// The stores that it acts on.
    pub stores: Vec<Name>,
    pub notes: Vec<String>,
    /// What could leave a store without a serving pod, or passes a safeguard.
    pub warnings: Vec<String>,
    /// For a new release, how its workload differs from the last.
    pub diff: Vec<String>,
    /// The part of the request that cannot be done, though the rest is recorded. A command ends with this.
    pub shortfall: Option<Rejection>,
}

#[derive(Clone, Debug)]
pub struct Applied {
    /// `None` when things already are as asked.
    pub next: Option<Record>,
    pub effect: Effect,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Rejection {
    #[error("{0}")]
    Invalid(String),
    /// A fault in the manifest, whose field the caller can turn into a line.
    #[error("{0}")]
    Manifest(FieldError),
    #[error("{0}")]
    Stopped(String),
    #[error("{0}")]
    NotYet(String),
    #[error(transparent)]
    Unreadable(#[from] codec::Unreadable),
}

impl Effect {
    pub fn new(title: String, stores: Vec<Name>) -> Self {
        Self {
            title,
            stores,
            ..Self::default()
        }
    }

    pub fn note(&mut self, stores: &[Name], what: &str) {
        self.notes.extend(naming(stores, what));
    }

    pub fn warn(&mut self, stores: &[Name], what: &str) {
        self.warnings.extend(naming(stores, what));
    }

    fn fall_short(&mut self, why: Rejection) {
        self.warnings.push(why.to_string());
        self.shortfall = Some(why);
    }
}

fn list(stores: &[Name]) -> String {
    text::some_of(stores, NAMES_SHOWN)
}

fn naming(stores: &[Name], what: &str) -> Option<String> {
    (!stores.is_empty()).then(|| {
        format!(
            "{} {what}: {}",
            text::count(stores.len(), "store"),
            list(stores)
        )
    })
}

pub fn apply(
    stored: Option<&Record>,
    fleet: &Fleet,
    request: &Request,
    now: Timestamp,
) -> Result<Applied, Rejection> {
    stored.map(codec::check_writable).transpose()?;
    let survey = stored.map(|record| {
        let mut survey = Survey::take(record, fleet, now);
        if request.findings.is_some() {
            checks::absorb(&mut survey.record, request.findings.as_ref(), now);
            survey = Survey::take(&survey.record, fleet, now);
        }
        survey
    });
    if let Some(survey) = &survey
        && request.intent != Intent::Recover
    {
        survey.check_not_ahead()?;
    }
    let mut applied = match (&request.intent, &survey) {
        (Intent::Start(start), _) => {
            let mut applied = start::apply(survey.as_ref(), fleet, start, request, now)?;
            if let Some(survey) = &survey {
                recover::qualify_start(survey, start, &mut applied)?;
            }
            applied
        }
        (_, Some(survey)) => change(survey, fleet, request, now)?,
        (_, None) => {
            return Err(Rejection::Stopped(format!(
                "the rollout {} is gone",
                request.rollout
            )));
        }
    };
    if let Some(next) = &applied.next {
        applied
            .effect
            .warnings
            .extend(features::warning(next, fleet, now));
    }
    Ok(applied)
}

/// Applies any intent but a start.
fn change(
    survey: &Survey,
    fleet: &Fleet,
    request: &Request,
    now: Timestamp,
) -> Result<Applied, Rejection> {
    check_release(&survey.record, request)?;
    let mut edit = Edit {
        next: survey.record.clone(),
        survey,
        fleet,
        request,
        now,
    };
    let (action, effect) = edit.carry_out()?;
    let mut next = edit.next;
    if next == survey.record {
        return Ok(Applied { next: None, effect });
    }
    let names = Some(text::some_of(&effect.stores, NAMES_SHOWN)).filter(|names| !names.is_empty());
    let text = names.map_or_else(
        || effect.title.clone(),
        |names| format!("{}: {names}", effect.title),
    );
    next.log(now, &request.by, action, text, request.reason.as_deref());
    failures::halt_if_over_budget(&mut next, now);
    Ok(Applied {
        next: Some(next),
        effect,
    })
}

/// The rollback that `--on-failure rollback` asks for.
pub(super) fn roll_back_by_itself(survey: &Survey, fleet: &Fleet) -> Record {
    let (record, now) = (&survey.record, survey.at);
    let (rollout, reason) = (
        record.name.clone(),
        record.brake.as_ref().map(ToString::to_string),
    );
    let request = Request {
        rollout,
        release: None,
        intent: Intent::RollBackRelease,
        reason,
        by: ITSELF.to_owned(),
        findings: None,
    };
    let mut edit = Edit {
        next: record.clone(),
        survey,
        fleet,
        request: &request,
        now,
    };
    let title = edit.roll_back_release().title;
    edit.next.log(
        now,
        ITSELF,
        Action::Rollback,
        title,
        request.reason.as_deref(),
    );
    edit.next
}

pub(super) fn check_release(record: &Record, request: &Request) -> Result<(), Rejection> {
    let current = record.release.number;
    match request.release {
        Some(seen) if seen == current => Ok(()),
        Some(seen) if seen > current => Err(Rejection::Invalid(format!(
            "{} has no release {seen}; its newest is {current}",
            record.name
        ))),
        Some(seen) => Err(Rejection::Stopped(format!(
            "release {seen} of {} was replaced by release {current}",
            record.name
        ))),
        None => Err(Rejection::Stopped(format!(
            "{} started release {current} of {} meanwhile",
            record.release.by, record.name
        ))),
    }
}

struct Edit<'a> {
    survey: &'a Survey,
    fleet: &'a Fleet,
    request: &'a Request,
    now: Timestamp,
    next: Record,
}

impl Edit<'_> {
    fn carry_out(&mut self) -> Result<(Action, Effect), Rejection> {
        let (intent, mut accepted) = (&self.request.intent, None);
        if matches!(
            intent,
            Intent::Resume { force: true } | Intent::RollBackRelease | Intent::RollBack(_)
        ) {
            accepted = tampering::accept(&mut self.next, self.fleet)?;
        }
        let (action, mut effect) = match intent {
            Intent::RollBackRelease | Intent::RollBack(_) | Intent::Promote { .. }
                if self.next.is_ejecting() =>
            {
                return Err(Rejection::Stopped(format!(
                    "{} is being ejected",
                    self.next.name
                )));
            }
            Intent::Eject(name) => (Action::Eject, self.eject(name)?),
            Intent::Start(_) => (Action::Start, Effect::default()),
            Intent::Promote {
                target: Target::Stage(to),
                force,
            } => (Action::Promote, self.promote_stage(*to, *force)?),
            Intent::Promote {
                target: Target::Stores(names),
                force,
            } => (Action::Promote, self.promote_stores(names, *force)?),
            Intent::RollBackRelease => (Action::Rollback, self.roll_back_release()),
            Intent::RollBack(names) => (Action::Rollback, self.roll_back_stores(names)?),
            Intent::Retry(names) => (Action::Retry, self.retry(names.as_deref())?),
            Intent::Hold(names) => (Action::Hold, self.hold(names, true)?),
            Intent::Unhold(Some(names)) => (Action::Unhold, self.hold(names, false)?),
            Intent::Unhold(None) => (
                Action::Unhold,
                self.hold(&self.survey.names(|_| true), false)?,
            ),
            Intent::Pause => (Action::Pause, self.pause()),
            Intent::Resume { force } => (Action::Resume, self.resume(*force)?),
            Intent::Move { stores, wave } => (Action::Move, self.move_stores(stores, *wave)?),
            Intent::Enroll(inventory) => (Action::Enroll, self.enroll(inventory)),
            Intent::Prune(names) => (Action::Prune, self.prune(names)?),
            Intent::Recover => (Action::Recover, self.recover()),
        };
        effect.warnings.extend(accepted);
        Ok((action, effect))
    }

    /// The positions of the named stores for which `wanted` holds.
    fn among(
        &self,
        names: &[Name],
        wanted: impl Fn(&Entry, &Store) -> bool,
    ) -> Result<Vec<usize>, Rejection> {
        let record = &self.survey.record;
        let find = |name: &Name| {
            record
                .position(name)
                .ok_or_else(|| Rejection::Invalid(format!("{} has no store {name}", record.name)))
        };
        let mut found = names.iter().map(find).collect::<Result<Vec<_>, _>>()?;
        found.sort_unstable();
        found.dedup();
        found.retain(|at| wanted(&record.stores[*at], &self.survey.stores[*at]));
        Ok(found)
    }

    fn all(&self, wanted: impl Fn(&Entry, &Store) -> bool) -> Vec<usize> {
        (0..self.survey.stores.len())
            .filter(|at| wanted(&self.survey.record.stores[*at], &self.survey.stores[*at]))
            .collect()
    }

    fn names(&self, positions: &[usize], wanted: impl Fn(&Store) -> bool) -> Vec<Name> {
        positions
            .iter()
            .map(|at| &self.survey.stores[*at])
            .filter(|store| wanted(store))
            .map(|store| store.name.clone())
            .collect()
    }

    /// An effect on some stores, titled as `verb` and their number.
    fn effect(&self, verb: &str, positions: &[usize], rest: &str) -> Effect {
        Effect::new(
            format!("{verb} {}{rest}", text::count(positions.len(), "store")),
            self.names(positions, |_| true),
        )
    }

    fn check_reason(&self, force: bool) -> Result<(), Rejection> {
        let given = self
            .request
            .reason
            .as_ref()
            .is_some_and(|reason| !reason.trim().is_empty());
        if force && !given {
            Err(Rejection::Invalid(
                "--force needs a --reason, for the record".to_owned(),
            ))
        } else {
            Ok(())
        }
    }
}
