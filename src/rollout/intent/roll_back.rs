//! Returning the release, or some stores, to their baselines.

use std::collections::BTreeMap;

use super::{Edit, Effect, Rejection, list};
use crate::fleet::text;
use crate::rollout::record::{Course, Entry, Method, Record};
use crate::rollout::release::Outcome;
use crate::rollout::{Name, State, Survey};

/// What a rollback does about a held store.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Held {
    GoesBackWhenLifted,
    IsSkipped,
}

impl Survey {
    /// Set when the current release has reached no store, and so stands in front of one that could be rolled back.
    /// It says which release the stores run, and how to take them off it.
    pub fn hidden_release(&self) -> Option<String> {
        let record = &self.record;
        let was_reached = |entry: &Entry| entry.admitted || entry.course == Course::ByName;
        if record.stage > 0 || record.stores.iter().any(was_reached) {
            return None;
        }
        let mut earlier = record
            .earlier
            .iter()
            .rev()
            .filter(|release| release.outcome != Outcome::RolledBack);
        let live = earlier.find(|release| {
            record
                .stores
                .iter()
                .any(|entry| entry.ran() == Some(release.number))
        })?;
        let before = earlier.find(|release| release.outcome == Outcome::Complete)?;
        let replace = if record.release.outcome == Outcome::Open {
            " --replace"
        } else {
            ""
        };
        Some(format!(
            "release {planned} has reached no store, and they still run release {live}; to go back to release {before}, \
             run `start {name} --from-release {before}{replace}` and promote that",
            planned = record.release.number,
            live = live.number,
            before = before.number,
            name = record.name,
        ))
    }
}

impl Edit<'_> {
    pub(super) fn roll_back_release(&mut self) -> Effect {
        let admitted = self.all(|entry, _| entry.admitted);
        let mut effect = if self.survey.record.release.outcome == Outcome::RolledBack {
            self.roll_back_again()
        } else {
            self.end_release(&admitted)
        };
        self.admit_to_skipping(&admitted, &mut effect);
        // The live release is never rolled back in its place: a pipeline that undoes its own failed step means its own.
        if let Some(hidden) = Survey::take(&self.next, self.fleet, self.now).hidden_release() {
            effect.fall_short(Rejection::Stopped(format!(
                "no store is rolled back: {hidden}"
            )));
        }
        effect
    }

    fn end_release(&mut self, admitted: &[usize]) -> Effect {
        let record = &self.survey.record;
        let number = record.release.number;
        self.next.release.outcome = Outcome::RolledBack;
        self.next.goal = None;
        self.next.brake = None;
        let mut effect = self.send_back(admitted, Held::GoesBackWhenLifted);
        effect.title = format!("Roll back release {number}");

        // A store that was yet to catch up with this release now catches up with the one before.
        let fallback = self.next.newest_complete().cloned();
        for entry in self
            .next
            .stores
            .iter_mut()
            .filter(|entry| !entry.admitted && entry.standing == Some(number))
        {
            let covering = |node| {
                fallback
                    .as_ref()
                    .filter(|release| release.covers(node, &record.namespace))
            };
            let newest = self
                .fleet
                .nodes
                .get(&entry.name)
                .and_then(covering)
                .map(|release| release.number);
            entry.standing = entry.order.as_ref().map_or(newest, |order| order.aim);
        }
        let is_superseded = |entry: &Entry| {
            let standing = entry
                .standing
                .and_then(|number| record.find_release(number));
            standing.is_some_and(|release| release.outcome == Outcome::Superseded)
        };
        let stranded = self.all(|entry, _| !entry.admitted && is_superseded(entry));
        effect.note(
            &self.names(&stranded, |_| true),
            "left on a superseded release, to roll back with --nodes",
        );
        effect
    }

    /// Gives refused rollbacks another try, and a workload to a store that was emptied though it has a baseline.
    fn roll_back_again(&mut self) -> Effect {
        for entry in self
            .next
            .stores
            .iter_mut()
            .filter(|entry| entry.course == Course::RolledBack)
        {
            let baseline = entry.baseline.filter(|_| entry.admitted);
            entry.recall(entry.standing.or(baseline));
        }
        let recalled = self.next.stores.iter().filter(|entry| entry.recalled);
        let unfinished: Vec<Name> = recalled.map(|entry| entry.name.clone()).collect();
        let mut effect = Effect::new(
            format!(
                "Release {} is already rolled back",
                self.next.release.number
            ),
            Vec::new(),
        );
        effect.note(&unfinished, "yet to go back");
        effect
    }

    pub(super) fn roll_back_stores(&mut self, names: &[Name]) -> Result<Effect, Rejection> {
        let record = &self.survey.record;
        let chosen = self.among(names, |_, _| true)?;
        self.check_some_can_go_back(names, &chosen)?;
        let mut effect = self.send_back(&chosen, Held::IsSkipped);
        effect.title = format!("Roll back {}", text::count(effect.stores.len(), "store"));
        if !effect.stores.is_empty() && record.release.outcome != Outcome::RolledBack {
            effect.notes.push(format!(
                "they stay off release {} until they are promoted by name",
                record.release.number
            ));
        }
        self.admit_to_skipping(&chosen, &mut effect);
        Ok(effect)
    }

    fn check_some_can_go_back(&self, names: &[Name], chosen: &[usize]) -> Result<(), Rejection> {
        let record = &self.survey.record;
        let stores = list(&self.names(chosen, |_| true));
        let refuse = |why: String| {
            Err(Rejection::Stopped(format!(
                "nothing was rolled back: {why}"
            )))
        };
        if self.among(names, |entry, _| !entry.held)?.is_empty() {
            return refuse(format!(
                "{stores} must first be let go with `unhold {}`",
                record.name
            ));
        }
        if self
            .among(names, |entry, store| {
                !entry.held && store.state != State::Gone
            })?
            .is_empty()
        {
            return refuse(format!("each of {stores} is gone or held"));
        }
        if self
            .among(names, |entry, _| has_something_to_undo(record, entry))?
            .is_empty()
        {
            let number = record.release.number;
            let untouched =
                format!("release {number} has not reached {stores}; `hold` keeps a store off it");
            return refuse(self.survey.hidden_release().unwrap_or(untouched));
        }
        Ok(())
    }

    /// A store that ran something from before the record stays as it is, so the rollback is not whole.
    fn admit_to_skipping(&self, chosen: &[usize], effect: &mut Effect) {
        let record = &self.survey.record;
        let skipped = chosen
            .iter()
            .map(|at| &record.stores[*at])
            .filter(|entry| has_unknown_past(record, entry));
        let skipped: Vec<Name> = skipped.map(|entry| entry.name.clone()).collect();
        if !skipped.is_empty() {
            effect.fall_short(Rejection::Stopped(format!(
                "{} skipped, as what ran there before is not on record: {}; `start {} -f FILE` stages that version",
                text::count(skipped.len(), "store"),
                list(&skipped),
                record.name
            )));
        }
    }

    fn send_back(&mut self, chosen: &[usize], held: Held) -> Effect {
        let record = &self.survey.record;
        let mut sent = Vec::new();
        let mut on_hold = Vec::new();
        for &at in chosen {
            let entry = &mut self.next.stores[at];
            if has_unknown_past(record, entry) {
                continue;
            }
            if entry.held {
                on_hold.push(entry.name.clone());
            } else {
                sent.push(at);
            }
            if !entry.held || held == Held::GoesBackWhenLifted {
                entry.recall(destination(record, entry));
                entry.course = Course::RolledBack;
            }
        }
        let mut effect = self.describe_way_back(&sent);
        match held {
            Held::GoesBackWhenLifted => {
                effect.note(&on_hold, "held, and so skipped until the hold is lifted")
            }
            Held::IsSkipped => effect.note(&on_hold, "held, and so skipped"),
        }
        effect.note(
            &self.names(&sent, |store| !store.online),
            "offline, to finish on return",
        );
        effect
    }

    fn describe_way_back(&self, sent: &[usize]) -> Effect {
        let record = &self.survey.record;
        let mut going_to: BTreeMap<u32, usize> = BTreeMap::new();
        let mut removed = Vec::new();
        let mut with_a_gap = Vec::new();
        for &at in sent.iter().filter(|at| self.next.stores[**at].recalled) {
            let entry = &self.next.stores[at];
            let Some(number) = entry.standing else {
                removed.push(entry.name.clone());
                continue;
            };
            *going_to.entry(number).or_default() += 1;
            let kills_first = entry
                .order
                .as_ref()
                .is_some_and(|order| order.method == Method::KillFirst);
            if kills_first && self.survey.stores[at].running.is_some() {
                with_a_gap.push(entry.name.clone());
            }
        }
        let mut effect = Effect::new(String::new(), self.names(sent, |_| true));
        for (number, stores) in going_to {
            let Some(release) = record.find_release(number) else {
                continue;
            };
            let image = release.image_against(Some(&record.release));
            effect.notes.push(format!(
                "{} back to release {number}, {image}",
                text::count(stores, "store")
            ));
        }
        effect.warn(
            &removed,
            "with no baseline, where this REMOVES the workload",
        );
        effect.warn(&with_a_gap, "with a gap, as the new pod must stop first");
        effect
    }
}

fn has_unknown_past(record: &Record, entry: &Entry) -> bool {
    entry.inherited && record.baseline(entry).is_none()
}

/// Whether the current release has reached the store or is about to, or a rollback would move it all the same.
fn has_something_to_undo(record: &Record, entry: &Entry) -> bool {
    let is_concerned = entry.admitted || record.is_released(entry) || !entry.course.is_onward();
    let aim = entry.order.as_ref().map(|order| order.aim);
    is_concerned || entry.recalled || aim.is_some_and(|aim| aim != destination(record, entry))
}

/// Where a rollback takes a store. One that is catching up with a completed release carries on to that.
fn destination(record: &Record, entry: &Entry) -> Option<u32> {
    let is_complete = |number: &u32| {
        record
            .find_release(*number)
            .is_some_and(|it| it.outcome == Outcome::Complete)
    };
    let catching_up = match &entry.order {
        Some(_) if entry.admitted => None,
        Some(order) => order.aim.filter(is_complete),
        None => entry
            .standing
            .filter(|number| *number != record.release.number),
    };
    catching_up.or(record.baseline(entry))
}
