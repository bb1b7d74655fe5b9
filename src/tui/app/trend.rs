//! The release over time. What came before the console opened is read from the ages of pods and failures.

use std::collections::{HashMap, VecDeque};

use jiff::{SignedDuration, Timestamp};

use crate::rollout::{Name, Phase, State, Store, Survey};

const POINTS_KEPT: usize = 4096;
const CHANGES_KEPT: usize = 200;
/// The rate is that of this much of the latest work.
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
    pub store: Name,
    pub state: State,
    pub reason: Option<String>,
}

pub struct Pace {
    pub since: Timestamp,
    pub per_minute: f64,
    pub busy: usize,
}

#[derive(Default)]
pub struct Trend {
    /// The record and its release.
    subject: Option<(String, u32)>,
    phase: Option<Phase>,
    states: HashMap<Name, State>,
    /// Since when stores have been at work without a break.
    busy_since: Option<Timestamp>,
    pub points: Vec<Point>,
    /// The newest first.
    pub feed: VecDeque<Change>,
}

impl Trend {
    /// Returns whether the rollout has halted since the last look.
    pub fn observe(&mut self, survey: &Survey) -> bool {
        let subject = Some((survey.record.id.clone(), survey.record.release.number));
        if self.subject != subject {
            *self = Self {
                subject,
                ..Self::default()
            };
            self.recall(survey);
        }
        let last = self.points.last().copied().unwrap_or_default();
        let (at, mut finished) = (survey.at.max(last.at), last.finished);
        for store in &survey.stores {
            let changed = self
                .states
                .insert(store.name.clone(), store.state)
                .is_some_and(|was| was != store.state);
            // A promotion queues hundreds at once, which would bury the news.
            if changed && !matches!(store.state, State::Queued | State::Waiting) {
                finished += usize::from(matches!(store.state, State::Updated | State::RolledBack));
                self.tell(at, store);
            }
        }
        let point = Point {
            at,
            updated: survey.count(State::Updated),
            failing: survey.failures().counted,
            finished,
        };
        if self.points.is_empty() || (Point { at, ..last }) != point {
            self.plot(point);
        }
        self.busy_since = (busy(survey) > 0).then(|| self.busy_since.unwrap_or(at));
        self.phase
            .replace(survey.phase)
            .is_some_and(|was| was != Phase::Halted)
            && survey.phase == Phase::Halted
    }

    fn recall(&mut self, survey: &Survey) {
        let record = &survey.record;
        let Some(&began) = record.promoted.iter().min() else {
            return;
        };
        let since = |store: &Store| match store.state {
            State::Updated => Some(store.up_since().unwrap_or(began)),
            State::Failing if store.counted => Some(store.since.unwrap_or(survey.at)),
            _ => None,
        };
        let mut past: Vec<_> = survey
            .stores
            .iter()
            .filter_map(|store| Some((since(store)?.min(survey.at).max(began), store)))
            .collect();
        past.sort_by_key(|(at, _)| *at);
        let mut point = Point {
            at: began,
            ..Point::default()
        };
        self.plot(point);
        for (at, store) in past {
            *if store.state == State::Failing {
                &mut point.failing
            } else {
                &mut point.updated
            } += 1;
            self.plot(Point {
                at,
                finished: point.updated,
                ..point
            });
            self.tell(at, store);
        }
        self.busy_since = record.promoted.iter().max().copied();
    }

    fn tell(&mut self, at: Timestamp, store: &Store) {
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
    pub fn pace(&self, survey: &Survey, now: Timestamp) -> Option<Pace> {
        let since = self.busy_since?.max(now.checked_sub(LATELY).ok()?);
        let finished = self
            .points
            .last()?
            .finished
            .saturating_sub(self.at(since).finished);
        let per_minute = finished as f64 * 60.0 / now.duration_since(since).as_secs_f64().max(1.0);
        (finished > 0).then(|| Pace {
            since,
            per_minute,
            busy: busy(survey),
        })
    }
}

/// What a brake or a closed window holds back is not under way.
fn busy(survey: &Survey) -> usize {
    let moves =
        |store: &&Store| store.returning || survey.record.brake.is_none() && store.until.is_none();
    survey
        .stores
        .iter()
        .filter(|store| store.is_busy())
        .filter(moves)
        .count()
}
