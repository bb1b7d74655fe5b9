//! The driver of a rehearsal. It jumps from each moment at which something happens to the next.

use jiff::{SignedDuration, Timestamp};

use super::clusters::Clusters;
use super::log::Log;
use super::operator;
use super::plot::Plot;
use crate::fleet::{Report, Write};
use crate::rollout::engine::{self, Evidence, Inputs, Survey, Task, Tracker};
use crate::rollout::record::Record;
use crate::rollout::spec::{later, names};
use crate::sim::World;

/// All that happens within this is taken in one step, as a driver's view would.
const TICK: SignedDuration = SignedDuration::from_secs(1);
/// A store needs a few steps in a row, such as a visit, an admission and its writes. More are left to the next tick.
const STEPS_IN_A_TICK: usize = 12;
/// A rollout that still waits then never ends.
const HORIZON: SignedDuration = SignedDuration::from_hours(2 * 366 * 24);

pub struct Run {
    /// The record as it is stored.
    pub record: Record,
    /// How it stood at the last step.
    pub survey: Survey,
    pub log: Log,
    /// What the visits to clusters have found, for whoever watches.
    pub reports: Option<Vec<Report>>,
    clusters: Clusters,
    tracker: Tracker,
    wake: Option<Timestamp>,
    horizon: Timestamp,
}

impl Run {
    /// The world is the cluster that has the record. It is kept apart, so that a console can watch it.
    pub fn begin(plot: &Plot) -> (Self, World) {
        let Plot {
            record,
            fleet,
            begins,
            ..
        } = plot;
        let mut world = World::copy_of(record, fleet, &plot.assumed(), *begins);
        let mut clusters = Clusters::copy(plot);
        let sites = record.sites(fleet);
        for store in &plot.mishaps.offline {
            if record.has_clusters() {
                clusters.cut_off(store);
            } else {
                for node in sites.of(store).iter().flat_map(|site| site.nodes()) {
                    world.set_online(&node.name, false);
                }
            }
        }
        let survey = engine::catch_up(record, fleet, &Evidence::default(), *begins);
        let run = Self {
            record: record.clone(),
            log: Log::new(&survey),
            survey,
            reports: None,
            clusters,
            tracker: Tracker::default(),
            wake: Some(*begins),
            horizon: later(*begins, HORIZON),
        };
        (run, world)
    }

    pub fn to_the_end(plot: &Plot) -> Self {
        let (mut run, mut world) = Self::begin(plot);
        while let Some(time) = run.next_moment(&world) {
            run.play(&mut world, time);
            world.events.clear();
        }
        run
    }

    /// It is `None` once nothing more will happen.
    pub fn next_moment(&self, world: &World) -> Option<Timestamp> {
        let job = world
            .next_job()
            .into_iter()
            .chain(self.clusters.next_job())
            .min();
        let job = job.map(|job| job.max(later(self.survey.at, TICK)));
        // Under a halt, windows go on opening for the stores that queue.
        let is_stopped = self.record.brake.is_some() && !self.survey.wants_driver();
        let wake = self.wake.filter(|_| !is_stopped || !self.log.has_begun());
        job.into_iter()
            .chain(wake)
            .min()
            .filter(|time| *time < self.horizon)
    }

    pub fn play(&mut self, world: &mut World, time: Timestamp) {
        world.advance_to(time);
        self.clusters.advance_to(time);
        for _ in 0..STEPS_IN_A_TICK {
            if !self.step(world) {
                return;
            }
        }
        self.wake = Some(later(time, TICK));
    }

    /// Returns whether anything has changed.
    fn step(&mut self, world: &mut World) -> bool {
        let now = world.now;
        self.visit_clusters(world);
        let evidence = Evidence::of_checks(operator::passed_checks(&self.record, now));
        let (survey, step) = self.tracker.survey_and_step(Inputs {
            stored: &self.record,
            fleet: &world.fleet,
            evidence: &evidence,
            now,
        });
        self.survey = survey;
        self.wake = step.wake;
        // Nothing is concluded from a look that is known to be out of date.
        self.clusters.take_errands(&self.survey, &world.fleet);
        if self.visit_clusters(world) {
            return true;
        }
        self.log.note(&self.survey);

        let mut has_written = false;
        for task in step.writes {
            has_written |= self.write(world, &task);
        }
        // A driver may ask for a write of the record only to keep a log.
        let next = step.next.filter(|next| *next != self.record);
        let Some(mut next) =
            next.or_else(|| operator::act(&self.survey, &self.record, &world.fleet))
        else {
            return has_written;
        };
        next.storage.note_write(now);
        self.log.note_record(&self.record, &next, now);
        self.record = next;
        true
    }

    fn visit_clusters(&mut self, world: &mut World) -> bool {
        let reports = self
            .clusters
            .visit(&self.record.name, &world.fleet, world.now);
        let has_news = !reports.is_empty();
        if let Some(kept) = &mut self.reports {
            kept.extend(reports.iter().cloned());
        }
        for report in reports {
            world.fleet.take_report(&self.record.name, report);
        }
        has_news
    }

    fn write(&mut self, world: &mut World, Task { write, .. }: &Task) -> bool {
        match (write, write.cluster()) {
            (Write::Stack(write), Some(cluster)) => self.clusters.write(&cluster.store, write),
            // The record is kept here, and its chunks in the world are not this run's to delete.
            (Write::Delete { name, .. }, _) if name.starts_with(names::RECORD_PREFIX) => false,
            _ => world.write(write).is_ok(),
        }
    }
}
