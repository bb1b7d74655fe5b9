//! What an operator can ask for, and the record that results.

use jiff::Timestamp;

use super::history::Action;
use super::record::{Brake, BrakeKind, Course, Entry, Goal, Progress, Record};
use super::release::Outcome;
use super::start::{self, Start};
use super::survey::{Gate, State, Store, Survey};
use super::{Name, codec, observe};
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
    /// Forgets gone stores, whose Deployments have been deleted.
    Prune(Vec<Name>),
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
        Self { title, stores, ..Self::default() }
    }

    pub fn note(&mut self, stores: &[Name], what: &str) {
        self.notes.extend(naming(stores, what));
    }

    pub fn warn(&mut self, stores: &[Name], what: &str) {
        self.warnings.extend(naming(stores, what));
    }
}

fn naming(stores: &[Name], what: &str) -> Option<String> {
    (!stores.is_empty())
        .then(|| format!("{} {what}: {}", text::count(stores.len(), "store"), text::some_of(stores, NAMES_SHOWN)))
}

pub fn apply(stored: Option<&Record>, fleet: &Fleet, request: &Request, now: Timestamp) -> Result<Applied, Rejection> {
    stored.map(codec::check_writable).transpose()?;
    let survey = stored.map(|record| Survey::take(record, fleet, now));
    if let Intent::Start(start) = &request.intent {
        return start::apply(survey.as_ref(), fleet, start, request, now);
    }
    let survey = survey.ok_or_else(|| Rejection::Stopped(format!("the rollout {} is gone", request.rollout)))?;
    check_release(&survey.record, request)?;
    let mut edit = Edit { next: survey.record.clone(), survey: &survey, fleet, request, now };
    let (action, effect) = edit.carry_out()?;
    let mut next = edit.next;
    if next == survey.record {
        return Ok(Applied { next: None, effect });
    }
    let names = Some(text::some_of(&effect.stores, NAMES_SHOWN)).filter(|names| !names.is_empty());
    let text = names.map_or_else(|| effect.title.clone(), |names| format!("{}: {names}", effect.title));
    next.log(now, &request.by, action, text, request.reason.as_deref());
    observe::halt_if_over_budget(&mut next, now);
    Ok(Applied { next: Some(next), effect })
}

pub(super) fn check_release(record: &Record, request: &Request) -> Result<(), Rejection> {
    let current = record.release.number;
    match request.release {
        Some(seen) if seen == current => Ok(()),
        Some(seen) if seen > current => {
            Err(Rejection::Invalid(format!("{} has no release {seen}; its newest is {current}", record.name)))
        }
        Some(seen) => {
            Err(Rejection::Stopped(format!("release {seen} of {} was replaced by release {current}", record.name)))
        }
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
        Ok(match &self.request.intent {
            Intent::Start(_) => (Action::Start, Effect::default()),
            Intent::Promote { target: Target::Stage(to), force } => (Action::Promote, self.promote_stage(*to, *force)?),
            Intent::Promote { target: Target::Stores(names), force } => {
                (Action::Promote, self.promote_stores(names, *force)?)
            }
            Intent::RollBackRelease => (Action::Rollback, self.roll_back_release()),
            Intent::RollBack(names) => (Action::Rollback, self.roll_back_stores(names)?),
            Intent::Retry(names) => (Action::Retry, self.retry(names.as_deref())?),
            Intent::Hold(names) => (Action::Hold, self.hold(names, true)?),
            Intent::Unhold(Some(names)) => (Action::Unhold, self.hold(names, false)?),
            Intent::Unhold(None) => (Action::Unhold, self.hold(&self.survey.names(|_| true), false)?),
            Intent::Pause => (Action::Pause, self.pause()),
            Intent::Resume { force } => (Action::Resume, self.resume(*force)?),
            Intent::Move { stores, wave } => (Action::Move, self.move_stores(stores, *wave)?),
            Intent::Prune(names) => (Action::Prune, self.prune(names)?),
        })
    }

    /// The positions of the named stores for which `wanted` holds.
    fn among(&self, names: &[Name], wanted: impl Fn(&Entry, &Store) -> bool) -> Result<Vec<usize>, Rejection> {
        let record = &self.survey.record;
        let find = |name: &Name| {
            record.position(name).ok_or_else(|| Rejection::Invalid(format!("{} has no store {name}", record.name)))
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
        Effect::new(format!("{verb} {}{rest}", text::count(positions.len(), "store")), self.names(positions, |_| true))
    }

    fn check_may_release(&self, force: bool) -> Result<(), Rejection> {
        self.check_reason(force)?;
        let record = &self.survey.record;
        match &record.brake {
            _ if record.release.outcome == Outcome::RolledBack => {
                Err(Rejection::Stopped(format!("release {} was rolled back", record.release.number)))
            }
            Some(brake) => Err(Rejection::Stopped(format!("{} is {brake}", record.name))),
            None => Ok(()),
        }
    }

    fn check_reason(&self, force: bool) -> Result<(), Rejection> {
        let given = self.request.reason.as_ref().is_some_and(|reason| !reason.trim().is_empty());
        if force && !given {
            Err(Rejection::Invalid("--force needs a --reason, for the record".to_owned()))
        } else {
            Ok(())
        }
    }

    fn promote_stage(&mut self, to: usize, force: bool) -> Result<Effect, Rejection> {
        let record = &self.survey.record;
        if !(1..=record.waves).contains(&to) {
            return Err(Rejection::Invalid(format!(
                "there is no stage {to}: --to takes a stage's ordinal, from 1 to {}, or `all`",
                record.waves
            )));
        }
        self.check_may_release(force)?;
        if to <= record.stage {
            return Ok(Effect::new(
                format!("Stage {to} of release {} is already promoted", record.release.number),
                Vec::new(),
            ));
        }
        let added = self.all(|entry, store| entry.course == Course::WithWave && !store.released && store.wave <= to);
        let forced = if force { ", by force" } else { "" };
        let mut effect = Effect::new(
            format!("Promote release {} to stage {to} of {}{forced}", record.release.number, record.waves),
            self.names(&added, |_| true),
        );
        match (force, self.survey.gate()) {
            (true, gate) => {
                effect.warnings.extend(gate.map(|gate| format!("it passes a closed gate: {gate}")));
                effect.warnings.extend(
                    (to > record.stage + 1)
                        .then(|| format!("stages {} to {to} are released together", record.stage + 1)),
                );
                self.next.stage = to;
            }
            (false, Some(gate @ Gate::Unproven { .. })) => return Err(Rejection::NotYet(gate.to_string())),
            (false, Some(gate)) => effect.notes.push(format!("it waits, because {gate}")),
            (false, None) => self.next.stage += 1,
        }
        if to > self.next.stage + usize::from(self.next.stage == record.stage) {
            effect.notes.push("each stage follows once the one before has settled".to_owned());
        }
        if record.goal.as_ref().is_none_or(|goal| goal.stage < to) {
            self.next.goal = Some(Goal { stage: to, by: self.request.by.clone() });
        }
        self.next.goal.take_if(|goal| goal.stage <= self.next.stage);
        self.foretell(&added, &mut effect);
        Ok(effect)
    }

    fn promote_stores(&mut self, names: &[Name], force: bool) -> Result<Effect, Rejection> {
        let added = self.among(names, |_, store| !store.released)?;
        self.check_may_release(force)?;
        let release = self.survey.record.release.number;
        if added.is_empty() {
            return Ok(Effect::new(format!("Those stores already have release {release}"), Vec::new()));
        }
        let mut effect =
            self.effect("Promote", &added, &format!(" to release {release}{}", if force { ", by force" } else { "" }));
        match self.survey.gate() {
            Some(gate @ Gate::Unsettled { .. }) if force => {
                effect.warnings.push(format!("it passes a closed gate: {gate}"))
            }
            Some(gate @ Gate::Unsettled { .. }) => return Err(Rejection::NotYet(gate.to_string())),
            _ => {}
        }
        for at in &added {
            let entry = &mut self.next.stores[*at];
            entry.course = Course::ByName;
            // A rollback that has not begun is simply called off.
            entry.recalled &= entry.order.as_ref().is_none_or(|order| order.aim != Some(release));
        }
        self.foretell(&added, &mut effect);
        Ok(effect)
    }

    /// Says what will keep stores from the release, and which will go without a pod for a moment.
    fn foretell(&self, added: &[usize], effect: &mut Effect) {
        for (state, what) in [
            (State::Offline, "offline, to catch up on return"),
            (State::Blocked, "blocked"),
            (State::Held, "held, to be left alone"),
        ] {
            effect.note(&self.names(added, |store| store.state == state), what);
        }
        effect.warn(&self.names(added, |store| store.state == State::Drifted), "edited by hand, to be overwritten");
        let preview = super::preview::of(&self.survey.record, self.fleet);
        let has_gap = |store: &Store| preview.verdict(&store.name).is_some_and(|verdict| verdict.gap.is_some());
        effect.warn(&self.names(added, has_gap), "with a gap, as the old pod must stop first");
    }

    fn roll_back_release(&mut self) -> Effect {
        let number = self.survey.record.release.number;
        if self.survey.record.release.outcome == Outcome::RolledBack {
            // Asking again gives refused rollbacks another try.
            self.next
                .stores
                .iter_mut()
                .filter(|entry| entry.course == Course::RolledBack)
                .for_each(|entry| entry.recall(entry.standing));
            return Effect::new(format!("Release {number} is already rolled back"), Vec::new());
        }
        (self.next.release.outcome, self.next.goal, self.next.brake) = (Outcome::RolledBack, None, None);
        let mut effect = self.send_back(&self.all(|entry, _| entry.admitted), true);
        effect.title = format!("Roll back release {number}");
        let fallback = self.next.newest_complete().cloned();
        for entry in self.next.stores.iter_mut().filter(|entry| !entry.admitted && entry.standing == Some(number)) {
            let covered =
                |node| fallback.as_ref().filter(|release| release.covers(node, &self.survey.record.namespace));
            let newest = self.fleet.nodes.get(&entry.name).and_then(covered).map(|release| release.number);
            entry.standing = entry.order.as_ref().map_or(newest, |order| order.aim);
        }
        let superseded = |entry: &Entry| {
            entry.standing.and_then(|n| self.next.find_release(n)).is_some_and(|r| r.outcome == Outcome::Superseded)
        };
        let stranded = self.all(|entry, _| !entry.admitted && superseded(entry));
        effect.note(&self.names(&stranded, |_| true), "left on a superseded release, to roll back by name");
        effect
    }

    fn roll_back_stores(&mut self, names: &[Name]) -> Result<Effect, Rejection> {
        let chosen = self.among(names, |_, _| true)?;
        let mut effect = self.send_back(&chosen, false);
        effect.title = format!("Roll back {}", text::count(effect.stores.len(), "store"));
        effect
            .notes
            .push(format!("they stay off release {} until they are promoted by name", self.next.release.number));
        Ok(effect)
    }

    /// When the whole release goes, a held store is skipped only until its hold is lifted.
    fn send_back(&mut self, chosen: &[usize], whole: bool) -> Effect {
        let record = &self.survey.record;
        let (mut sent, mut held, mut unknown, mut removed, mut gap) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for &at in chosen {
            let (entry, name) = (&mut self.next.stores[at], record.stores[at].name.clone());
            let baseline = record.baseline(entry);
            let on_its_way = entry.order.as_ref().and_then(|order| order.aim).filter(|aim| {
                !entry.admitted && record.find_release(*aim).is_some_and(|release| release.outcome == Outcome::Complete)
            });
            if entry.inherited && baseline.is_none() {
                unknown.push(name);
                continue;
            }
            if entry.held {
                held.push(name.clone());
            }
            if entry.held && !whole {
                continue;
            }
            let untouched =
                entry.order.is_none().then_some(entry.standing).flatten().filter(|n| *n != record.release.number);
            entry.course = Course::RolledBack;
            entry.recall(on_its_way.or(untouched).or(baseline));
            if !entry.held {
                let kills = entry.order.as_ref().is_some_and(|order| order.method == super::record::Method::KillFirst);
                match (entry.recalled, entry.standing) {
                    (true, None) => removed.push(name.clone()),
                    (true, Some(_)) if kills && self.survey.stores[at].running.is_some() => gap.push(name.clone()),
                    _ => {}
                }
                sent.push(at);
            }
        }
        let mut effect = Effect::new(String::new(), self.names(&sent, |_| true));
        let baselines: std::collections::BTreeSet<_> =
            sent.iter().map(|at| &self.next.stores[*at]).filter(|e| e.recalled).filter_map(|e| e.standing).collect();
        for release in baselines.into_iter().filter_map(|number| record.find_release(number)) {
            let going = sent
                .iter()
                .map(|at| &self.next.stores[*at])
                .filter(|e| e.recalled && e.standing == Some(release.number))
                .count();
            let image = release.image_against(Some(&record.release));
            effect.notes.push(format!("{} back to release {}, {image}", text::count(going, "store"), release.number));
        }
        effect.warn(&removed, "with no baseline, where this REMOVES the workload");
        effect.warn(&gap, "with a gap, as the new pod must stop first");
        effect.warn(&unknown, "skipped, as what ran there before is not on record");
        effect.note(&held, "held, and so skipped");
        effect.note(&self.names(&sent, |store| !store.online), "offline, to finish on return");
        effect
    }

    fn retry(&mut self, names: Option<&[Name]>) -> Result<Effect, Rejection> {
        if let Some(brake) = self.survey.record.brake.as_ref().filter(|brake| brake.kind == BrakeKind::Paused) {
            return Err(Rejection::Stopped(format!("{} is {brake}", self.next.name)));
        }
        let record = &self.survey.record;
        let at_target = |entry: &Entry| entry.order.as_ref().is_some_and(|order| order.aim == record.target(entry));
        let chosen = match names {
            Some(names) => self.among(names, |entry, store| {
                at_target(entry) && matches!(store.state, State::Failing | State::Drifted)
            })?,
            None => self.all(|entry, store| at_target(entry) && store.state == State::Failing),
        };
        for at in &chosen {
            let entry = &mut self.next.stores[*at];
            let ran = entry.ran();
            entry.order.iter_mut().for_each(|order| (order.previous, order.progress) = (ran, Progress::Retry));
            entry.failure.iter_mut().for_each(|failure| failure.waived = false);
        }
        let mut effect = self.effect("Retry", &chosen, "");
        if chosen.is_empty() {
            effect.title = "No store there is failing".to_owned();
        } else if record.brake.is_some() {
            effect.notes.push("the halt stays on for all other stores, until a resume".to_owned());
        }
        effect.warn(&self.names(&chosen, |store| store.exam.drift().is_some()), "edited by hand, to be overwritten");
        Ok(effect)
    }

    fn hold(&mut self, names: &[Name], held: bool) -> Result<Effect, Rejection> {
        let changed = self.among(names, |entry, _| entry.held != held)?;
        changed.iter().for_each(|at| self.next.stores[*at].held = held);
        let mut effect = self.effect(if held { "Hold" } else { "Lift the hold on" }, &changed, "");
        let record = &self.survey.record;
        let moves = |store: &Store| {
            record.position(&store.name).is_some_and(|at| record.target(&record.stores[at]) != store.target)
        };
        match (changed.is_empty(), held) {
            (true, true) => effect.title = "Those stores are already held".to_owned(),
            (true, false) => effect.title = "No store there is held".to_owned(),
            (false, true) => effect.note(
                &self.names(&changed, |store| store.state == State::Updating),
                "already updating, which a hold does not undo",
            ),
            (false, false) => effect.note(&self.names(&changed, moves), "behind, to be updated now"),
        }
        Ok(effect)
    }

    fn pause(&mut self) -> Effect {
        if let Some(brake) = &self.next.brake {
            return Effect::new(format!("{} is already {brake}", self.next.name), Vec::new());
        }
        let Request { by, reason, .. } = self.request.clone();
        self.next.brake = Some(Brake { kind: BrakeKind::Paused, at: self.now, by, reason });
        let mut effect = Effect::new(format!("Pause release {}", self.next.release.number), Vec::new());
        effect.note(&self.survey.names(|store| store.state == State::Updating), "already updating, to finish");
        effect
    }

    fn resume(&mut self, force: bool) -> Result<Effect, Rejection> {
        self.check_reason(force)?;
        let record = &self.survey.record;
        let (failed, allowed) = (record.failed(), record.failures_allowed());
        if self.next.brake.take().is_none() {
            return Ok(Effect::new(format!("{} is neither paused nor halted", record.name), Vec::new()));
        }
        if failed > allowed && !force && record.release.outcome != Outcome::RolledBack {
            let count = text::count(failed, "store");
            return Err(Rejection::Stopped(format!(
                "{count} failed, {allowed} allowed: retry or roll back, or waive them with --force --reason"
            )));
        }
        let waived = self.all(|entry, _| force && entry.counts_as_failed());
        waived.iter().for_each(|at| self.next.stores[*at].failure.iter_mut().for_each(|failure| failure.waived = true));
        let waiver = if waived.is_empty() {
            String::new()
        } else {
            format!(", waiving {}", text::count(waived.len(), "failure"))
        };
        let mut effect =
            Effect::new(format!("Resume release {}{waiver}", record.release.number), self.names(&waived, |_| true));
        effect.note(&self.survey.names(|store| store.state == State::Queued), "queued, to be updated now");
        effect.warnings.extend(
            record.goal.as_ref().map(|goal| format!("it then goes on to stage {}, as {} asked", goal.stage, goal.by)),
        );
        Ok(effect)
    }

    fn move_stores(&mut self, names: &[Name], wave: usize) -> Result<Effect, Rejection> {
        let record = &self.survey.record;
        let invalid = |cause: String| Err(Rejection::Invalid(cause));
        if !(1..=record.waves).contains(&wave) {
            return invalid(format!("there is no wave {wave}, only 1 to {}", record.waves));
        }
        let moved = self.among(names, |entry, _| entry.wave != wave)?;
        let released = self.names(&moved, |store| store.released || store.wave <= record.stage);
        if wave <= record.stage {
            return invalid(format!("wave {wave} is already released; promote the stores by name instead"));
        }
        if let Some(released) = naming(&released, "already released") {
            return invalid(released);
        }
        moved.iter().for_each(|at| self.next.stores[*at].wave = wave);
        let emptied = moved
            .iter()
            .map(|at| record.stores[*at].wave)
            .find(|left| self.next.stores.iter().all(|entry| entry.wave != *left));
        if let Some(left) = emptied {
            return invalid(format!("that would leave wave {left} empty; move another store into it first"));
        }
        let mut effect = self.effect("Move", &moved, &format!(" to wave {wave}"));
        if moved.is_empty() {
            effect.title = format!("Those stores are already in wave {wave}");
        }
        Ok(effect)
    }

    fn prune(&mut self, names: &[Name]) -> Result<Effect, Rejection> {
        let known: Vec<_> = names.iter().filter(|name| self.next.position(name).is_some()).cloned().collect();
        let gone = self.among(&known, |_, store| store.state == State::Gone)?;
        gone.iter().rev().for_each(|at| drop(self.next.stores.remove(*at)));
        Ok(self.effect("Prune", &gone, ""))
    }
}
