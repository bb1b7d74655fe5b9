//! The release over time. What came before the console opened is read from the ages of pods and failures.

use std::collections::{HashMap, VecDeque};

use jiff::{SignedDuration, Timestamp};

use crate::fleet::ReleaseNumber;
use crate::rollout::engine::{Phase, State, Store};
use crate::rollout::spec::StoreId;
use crate::rollout::status::Status;

const POINTS_KEPT: usize = 4096;
const CHANGES_KEPT: usize = 200;
/// The rate is measured over this much of the latest work.
const LATELY: SignedDuration = SignedDuration::from_mins(5);

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Point {
    pub at: Timestamp,
    pub updated: usize,
    pub failing: usize,
    /// Updates and rollbacks that have finished. Unlike `updated`, it never falls.
    finished: usize,
}

pub struct Change {
    pub at: Timestamp,
    pub store: StoreId,
    pub state: State,
    pub reason: Option<String>,
}

pub struct Rate {
    pub since: Timestamp,
    pub per_minute: f64,
    pub busy: usize,
}

#[derive(Default)]
pub struct Trend {
    /// The id of the record and the number of the release that the points are of.
    subject: Option<(String, ReleaseNumber)>,
    phase: Option<Phase>,
    states: HashMap<StoreId, State>,
    /// Since when stores have been at work without a break.
    busy_since: Option<Timestamp>,
    pub points: Vec<Point>,
    /// The newest first.
    pub feed: VecDeque<Change>,
}

impl Trend {
    /// Returns whether the rollout has halted since the last look.
    pub fn observe(&mut self, status: &Status) -> bool {
        let subject = Some((status.record.id.clone(), status.record.release.number));
        if self.subject != subject {
            *self = Self {
                subject,
                ..Self::default()
            };
            self.fill_in_the_past(status);
        }
        let last = self.points.last().copied().unwrap_or_default();
        let at = status.at.max(last.at);
        let point = Point {
            at,
            updated: status.count(State::Updated),
            failing: status.failures().counted,
            finished: last.finished + self.note_changes(status, at),
        };
        let has_changed = point != Point { at, ..last };
        if has_changed || self.points.is_empty() {
            self.plot(point);
        }
        if busy(status) == 0 {
            self.busy_since = None;
        } else if self.busy_since.is_none() {
            self.busy_since = Some(at);
        }
        let phase_before = self.phase.replace(status.phase);
        let was_running = phase_before.is_some_and(|phase| phase != Phase::Halted);
        was_running && status.phase == Phase::Halted
    }

    /// Adds the stores whose state has changed to the feed, and returns how many of them have finished.
    fn note_changes(&mut self, status: &Status, at: Timestamp) -> usize {
        let mut finished = 0;
        for store in &status.stores {
            let before = self.states.insert(store.name.clone(), store.state);
            let has_changed = before.is_some_and(|state| state != store.state);
            // A promotion queues hundreds at once, which would bury the news.
            if !has_changed || matches!(store.state, State::Queued | State::Waiting) {
                continue;
            }
            if matches!(store.state, State::Updated | State::RolledBack) {
                finished += 1;
            }
            self.add_to_feed(at, store);
        }
        finished
    }

    /// Rebuilds what happened before the console opened.
    fn fill_in_the_past(&mut self, status: &Status) {
        let record = &status.record;
        let Some(&began) = record.promoted.iter().min() else {
            return;
        };
        let mut past = Vec::new();
        for store in &status.stores {
            let since = match store.state {
                State::Updated => store.up_since().unwrap_or(began),
                State::Failing if store.counted => store.since.unwrap_or(status.at),
                _ => continue,
            };
            past.push((since.min(status.at).max(began), store));
        }
        past.sort_by_key(|(at, _)| *at);
        let mut point = Point {
            at: began,
            ..Point::default()
        };
        self.plot(point);
        for (at, store) in past {
            point.at = at;
            if store.state == State::Failing {
                point.failing += 1;
            } else {
                point.updated += 1;
                point.finished += 1;
            }
            self.plot(point);
            self.add_to_feed(at, store);
        }
        self.busy_since = record.promoted.iter().max().copied();
    }

    fn add_to_feed(&mut self, at: Timestamp, store: &Store) {
        self.feed.push_front(Change {
            at,
            store: store.name.clone(),
            state: store.state,
            reason: store.reason.clone(),
        });
        self.feed.truncate(CHANGES_KEPT);
    }

    fn plot(&mut self, point: Point) {
        if self.points.len() >= POINTS_KEPT {
            self.points = self.points.iter().step_by(2).copied().collect();
        }
        self.points.push(point);
    }

    pub fn at(&self, time: Timestamp) -> Point {
        self.points[..self.points.partition_point(|point| point.at <= time)]
            .last()
            .copied()
            .unwrap_or_default()
    }

    /// `None` unless stores are at work and some have finished lately.
    pub fn rate(&self, status: &Status, now: Timestamp) -> Option<Rate> {
        let since = self.busy_since?.max(now.checked_sub(LATELY).ok()?);
        let finished = self
            .points
            .last()?
            .finished
            .saturating_sub(self.at(since).finished);
        if finished == 0 {
            return None;
        }
        let seconds = now.duration_since(since).as_secs_f64().max(1.0);
        Some(Rate {
            since,
            per_minute: finished as f64 * 60.0 / seconds,
            busy: busy(status),
        })
    }
}

/// Counts the stores at work. One that a brake or a closed window holds back is not.
fn busy(status: &Status) -> usize {
    let is_held_back = |store: &Store| status.record.brake.is_some() || store.until.is_some();
    let is_under_way =
        |store: &&Store| store.is_busy() && (store.returning || !is_held_back(store));
    status.stores.iter().filter(is_under_way).count()
}
