//! Bringing a record that was restored from a backup up to what the stores run. No store is written.

use super::{Applied, Edit, Effect, Rejection};
use crate::fleet::{Stamp, text};
use crate::rollout::ahead::{self, Freshness};
use crate::rollout::fit::Fitter;
use crate::rollout::record::{Brake, BrakeKind, Course, Entry, Method, Order, Progress};
use crate::rollout::site::Sites;
use crate::rollout::{Name, Origin, Start, Survey, adoption};

impl Survey {
    /// Refuses to act on a record that is older than the cluster.
    pub fn check_not_ahead(&self) -> Result<(), Rejection> {
        let Some(ahead) = self.ahead() else {
            return Ok(());
        };
        let name = &self.record.name;
        Err(Rejection::Stopped(format!(
            "{ahead}; nothing is written until `recover {name}`, which restarts no store"
        )))
    }

    /// The highest lost release, while stores run one and no new release has been started since.
    pub fn lost_release_in_use(&self) -> Option<u32> {
        let lost = self
            .record
            .history
            .lost_release
            .filter(|lost| *lost > self.record.release.number);
        lost.filter(|_| !self.on_lost_releases().is_empty())
    }
}

/// A release builds on the record, which after a recovery is older than what the stores run.
pub(super) fn qualify_start(
    survey: &Survey,
    start: &Start,
    applied: &mut Applied,
) -> Result<(), Rejection> {
    let Some(lost) = survey.lost_release_in_use() else {
        return Ok(());
    };
    let known = survey.record.release.number;
    if applied.next.is_none() {
        let stores = super::list(&survey.on_lost_releases());
        return Err(Rejection::Stopped(format!(
            "release {known} is already this, but {stores} run a later one; `resume` and `promote --nodes` take them back"
        )));
    }
    if start.origin == Origin::Latest || start.inventory.is_none() {
        applied.effect.warnings.push(format!(
            "the record lost the releases up to {lost}, so whatever you did not give comes from release {known}"
        ));
    }
    Ok(())
}

impl Edit<'_> {
    pub(super) fn recover(&mut self) -> Effect {
        let record = &self.survey.record;
        // If this view of the record merely lags, the write fails on the head's version.
        let (Freshness::InDoubt(ahead) | Freshness::Outdated(ahead)) = &self.survey.freshness
        else {
            return Effect::new(
                format!("The record of {} is not behind the cluster", record.name),
                Vec::new(),
            );
        };
        let sites = Sites::new(record, self.fleet);
        let fitter = Fitter::new(self.fleet, &record.namespace);
        let mut unrecorded: Vec<Name> = Vec::new();
        for name in &ahead.stores {
            let Some(at) = record.position(name) else {
                continue;
            };
            let Some(stamp) = ahead::stamp_on(name, record, self.fleet) else {
                self.leave_with_adopted_workload(at);
                continue;
            };
            let site = sites.of(record, name);
            match record.find_release(stamp.release) {
                Some(release) => {
                    let method = site
                        .node
                        .map(|node| fitter.judge(release, node, &site).method());
                    self.take_admission(at, stamp, method.unwrap_or(Method::Surge));
                }
                None => {
                    self.leave_on_lost_release(at, stamp);
                    unrecorded.push(name.clone());
                }
            }
        }
        self.next.history.lost_release = self.next.history.lost_release.max(ahead.release);
        let called_off = self.call_off_pending_work();

        let title = format!(
            "Recover the record of {} from {}",
            record.name,
            text::count(ahead.stores.len(), "store")
        );
        let mut effect = Effect::new(title, ahead.stores.clone());
        effect
            .notes
            .push("every store keeps what it runs, and the rollout is paused".to_owned());
        if let Some(lost) = ahead.release {
            effect
                .notes
                .push(format!("the next release will be number {}", lost + 1));
        }
        effect.note(
            &called_off,
            "whose unfinished update or rollback is called off",
        );
        effect.warn(
            &unrecorded,
            "on a release that is not on record, which no rollback can bring back",
        );
        effect
            .warnings
            .push("holds, rollbacks and settings from after the backup are lost".to_owned());
        effect
    }

    /// Puts on record the admission that a store's stamp tells of.
    fn take_admission(&mut self, at: usize, stamp: &Stamp, method: Method) {
        let record = &self.survey.record;
        let before = &record.stores[at];
        let is_current = stamp.release == record.release.number;
        let has_arrived = self.survey.stores[at].running == Some(stamp.release);
        let order = Order {
            aim: Some(stamp.release),
            previous: self.survey.stores[at]
                .running
                .filter(|number| record.find_release(*number).is_some()),
            serial: stamp.serial,
            stage: record.stage,
            method,
            progress: if has_arrived {
                Progress::Done
            } else {
                Progress::Open
            },
            ..Order::default()
        };
        let course = match (is_current, before.wave <= record.stage) {
            (true, true) => Course::WithWave,
            (true, false) => Course::ByName,
            // It was written again and is not on the current release, so somebody took it back.
            (false, _) if before.admitted || record.is_released(before) => Course::RolledBack,
            (false, _) => before.course,
        };
        self.next.stores[at] = Entry {
            course,
            standing: Some(stamp.release),
            admitted: before.admitted || is_current,
            inherited: before.inherited,
            baseline: record.baseline(before),
            order: Some(order),
            ..blank(before)
        };
    }

    fn leave_with_adopted_workload(&mut self, at: usize) {
        let entry = &mut self.next.stores[at];
        let baseline = Some(adoption::RELEASE);
        *entry = Entry {
            course: Course::RolledBack,
            admitted: entry.admitted,
            baseline,
            ..blank(entry)
        };
        adoption::lend(entry);
    }

    /// Like a store from an earlier record, it has no admission and no baseline, and nothing is due on it.
    fn leave_on_lost_release(&mut self, at: usize, stamp: &Stamp) {
        self.next.stores[at] = Entry {
            course: Course::RolledBack,
            inherited: true,
            ..blank(&self.next.stores[at])
        };
        self.next.history.lost_release = self.next.history.lost_release.max(Some(stamp.release));
    }

    /// What the backup was about to do may have been overruled since. Returns the stores that this concerns.
    fn call_off_pending_work(&mut self) -> Vec<Name> {
        let reason = Some("the record was recovered from a backup".to_owned());
        self.next.brake = Some(Brake::new(
            BrakeKind::Paused,
            self.now,
            &self.request.by,
            reason,
        ));
        self.next.retries_paused = true;
        self.next.goal = None;

        // A pause stops neither an admission that is yet to be written nor a rollback.
        let mut called_off = Vec::new();
        for entry in &mut self.next.stores {
            let stamp = ahead::stamp_on(&entry.name, &self.survey.record, self.fleet);
            let Some(order) = &mut entry.order else {
                continue;
            };
            let is_written = match stamp {
                Some(stamp) => stamp.serial == order.serial,
                None => order.aim.is_none(),
            };
            let is_unwritten = order.progress == Progress::Open && !is_written;
            if is_unwritten {
                order.progress = Progress::Void;
                order.recall = false;
            }
            if entry.recalled {
                entry.standing = order.aim;
            }
            if is_unwritten || entry.recalled {
                called_off.push(entry.name.clone());
            }
            entry.recalled = false;
        }
        called_off
    }
}

/// What stays true of a store, whatever it runs.
fn blank(entry: &Entry) -> Entry {
    let Entry {
        name,
        zone,
        wave,
        moved,
        held,
        ..
    } = entry.clone();
    Entry {
        name,
        zone,
        wave,
        moved,
        held,
        ..Entry::default()
    }
}
