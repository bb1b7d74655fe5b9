//! The promises of a rollout, checked from what was stored and what really ran. It uses none of the engine's
//! own judgement.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;

use crate::fleet::pod::ContainerState;
use crate::fleet::{Pod, labels};
use crate::rollout::calendar::time_zone;
use crate::rollout::record::{Cause, Course, Entry, Method, Progress};
use crate::rollout::release::Outcome;
use crate::rollout::{Intent, Name, Record, Request, Target};
use crate::sim::World;

pub type Verdict = Result<(), String>;

macro_rules! promise {
    ($kept:expr, $($broken:tt)*) => {
        if !$kept {
            return Err(format!($($broken)*));
        }
    };
}

#[derive(Default)]
pub struct Oracle {
    pub record: Option<Record>,
    images: BTreeMap<String, u32>,
    /// What operators have asked for in the current release.
    asked_stage: usize,
    promoted: Timestamp,
    asked_stores: BTreeSet<String>,
    stores: BTreeMap<String, Ledger>,
    repairs: BTreeSet<Name>,
}

#[derive(Default)]
struct Ledger {
    /// By release, how many more pods may start: one for each admission.
    starts: BTreeMap<u32, usize>,
    /// Its link has been down during this release, so it may have an open admission and no slot.
    flaky: bool,
    /// Something other than rollwave stopped its pod, or an operator accepted a gap.
    may_be_dark: bool,
    /// Pods that stopped through no write of rollwave's, and so may start again; and creates that came late.
    spare_starts: usize,
    has_served: bool,
    harmed: bool,
    /// A good image was made to crash there.
    crashes: bool,
}

impl Oracle {
    pub fn link_failed(&mut self, store: &str) {
        self.ledger(store).flaky = true;
    }

    pub fn pod_harmed(&mut self, store: &str) {
        let ledger = self.ledger(store);
        (ledger.may_be_dark, ledger.harmed) = (true, true);
        ledger.spare_starts += 1;
    }

    pub fn made_to_crash(&mut self, store: &str) {
        self.pod_harmed(store);
        self.ledger(store).crashes = true;
    }

    /// Both pods of a surge may be lost, and a store that cannot start one gives up its slot.
    pub fn interrupted(&mut self, store: &str) {
        self.pod_harmed(store);
        self.pod_harmed(store);
        self.ledger(store).flaky = true;
    }

    /// A create can have no precondition, so a sleeper's lands even after its admission was taken back.
    pub fn created(&mut self, store: &str, serial: u32) {
        let order = self
            .record
            .as_ref()
            .and_then(|record| record.stores[record.position(store)?].order.as_ref());
        if order.is_some_and(|order| order.serial > serial) {
            self.ledger(store).spare_starts += 1;
        }
    }

    fn ledger(&mut self, store: &str) -> &mut Ledger {
        self.stores.entry(store.to_owned()).or_default()
    }

    /// A head has landed, written for an operator's `request` or else by a driver.
    pub fn stored(&mut self, new: Record, request: Option<&Request>) -> Verdict {
        let image = new.release.workload.template.images()[0].1.to_owned();
        self.images.insert(image, new.release.number);
        match request.map(|request| &request.intent) {
            Some(Intent::Start(_)) => (self.asked_stage, self.asked_stores) = Default::default(),
            Some(Intent::Promote {
                target: Target::Stage(to),
                ..
            }) => self.asked_stage = self.asked_stage.max(*to),
            Some(Intent::Promote {
                target: Target::Stores(names),
                ..
            }) => {
                self.asked_stores
                    .extend(names.iter().map(ToString::to_string));
            }
            _ => {}
        }
        let old = self.record.replace(new.clone());
        let stage = old
            .as_ref()
            .filter(|old| old.release.number == new.release.number)
            .map_or(0, |old| old.stage);
        if new.stage > stage {
            let since = new
                .written
                .duration_since(std::mem::replace(&mut self.promoted, new.written));
            let due = new.policy().every.is_some_and(|every| {
                new.stage == stage + 1 && (stage == 0 || since >= every.get())
            });
            promise!(
                new.stage <= self.asked_stage || due,
                "stage {} was neither asked for nor due",
                new.stage
            );
        }
        let Some(old) = old else { return Ok(()) };
        let mut advanced = false;
        for entry in &new.stores {
            let before = old.position(&entry.name).map(|at| &old.stores[at]);
            let serial = |entry: &Entry| entry.order.as_ref().map(|order| order.serial);
            if serial(entry) != before.and_then(serial) {
                advanced |= self.admitted(&old, before, &new, entry)?;
            }
            self.blames_no_accident(&new, entry)?;
        }
        // A repair does not wait for a slot.
        let is_open = |entry: &&Entry| {
            !self.repairs.contains(&entry.name)
                && entry
                    .order
                    .as_ref()
                    .is_some_and(|order| order.progress == Progress::Open)
        };
        let in_flight = new
            .stores
            .iter()
            .filter(is_open)
            .filter(|entry| {
                self.stores
                    .get(&*entry.name)
                    .is_none_or(|ledger| !ledger.flaky)
            })
            .count();
        let slots = new.settings().max_in_flight.get();
        promise!(
            in_flight <= slots,
            "{in_flight} stores update at once, in {slots} slots"
        );
        let over_budget =
            new.failed() > new.failures_allowed() && new.release.outcome != Outcome::RolledBack;
        promise!(
            !(advanced && over_budget),
            "stores were admitted over the failure budget"
        );
        Ok(())
    }

    fn blames_no_accident(&mut self, record: &Record, entry: &Entry) -> Verdict {
        let Some(failure) = entry
            .failure
            .as_ref()
            .filter(|failure| failure.cause == Cause::Crash)
        else {
            return Ok(());
        };
        let is_bad = record.release.workload.template.images()[0].1.contains('-');
        let has_added_up = failure.reason.starts_with("down for");
        let name = &entry.name;
        promise!(
            is_bad || has_added_up || self.ledger(name).crashes,
            "{name} is blamed for: {}",
            failure.reason
        );
        Ok(())
    }

    /// Returns whether it takes the release further, unlike a rollback or a retry.
    fn admitted(
        &mut self,
        old: &Record,
        before: Option<&Entry>,
        new: &Record,
        entry: &Entry,
    ) -> Result<bool, String> {
        let (name, order) = (
            &entry.name,
            entry.order.as_ref().ok_or("an admission was forgotten")?,
        );
        let retried = before.is_some_and(|e| {
            e.retried
                || e.order
                    .as_ref()
                    .is_some_and(|order| order.progress == Progress::Retry)
        });
        if entry.course == Course::Reverted {
            self.repairs.insert(name.clone())
        } else {
            self.repairs.remove(name)
        };
        if !order.recall && !new.policy().windows.is_empty() {
            let zone = time_zone(new.release.inventory.cell(name, "tz").unwrap()).unwrap();
            let hour = zone.to_datetime(new.written).hour();
            promise!(
                !(4..22).contains(&hour),
                "{name} was admitted outside its window, at {hour} o'clock"
            );
        }
        promise!(!entry.held, "{name} was admitted while held");
        if order.aim == Some(new.release.number) {
            let released = entry.wave <= new.stage || self.asked_stores.contains(&**name);
            promise!(
                released,
                "{name} of wave {} was admitted at stage {}",
                entry.wave,
                new.stage
            );
            promise!(
                new.release.outcome != Outcome::RolledBack,
                "{name} was admitted to a release that was rolled back"
            );
        }
        let reached = before
            .and_then(|before| before.order.as_ref())
            .map(|old| old.aim.max(old.previous));
        promise!(
            !order.recall || Some(order.aim) <= reached,
            "{name} was upgraded as if that were a rollback"
        );
        let advances = !order.recall && !retried;
        promise!(
            !advances || old.brake.is_none(),
            "{name} was admitted under a brake"
        );
        let ledger = self.ledger(name);
        order
            .aim
            .into_iter()
            .for_each(|aim| *ledger.starts.entry(aim).or_default() += 1);
        ledger.harmed |= order.aim.is_none();
        ledger.may_be_dark |= order.aim.is_none() || order.method == Method::KillFirst;
        Ok(advances)
    }

    /// After every step.
    pub fn watch(&mut self, world: &mut World) -> Verdict {
        for started in std::mem::take(&mut world.started) {
            let release = self.images[&started.image];
            let ledger = self.ledger(&started.store);
            let Some(left) = ledger.starts.get_mut(&release) else {
                return Err(format!(
                    "{} runs release {release}, to which it was never admitted",
                    started.store
                ));
            };
            let left = if *left > 0 {
                left
            } else {
                &mut ledger.spare_starts
            };
            promise!(
                *left > 0,
                "{} started release {release} once more than it was admitted",
                started.store
            );
            *left -= 1;
        }
        let selling: BTreeSet<&str> = world
            .fleet
            .pods
            .iter()
            .filter(|pod| sells(pod))
            .filter_map(store_of)
            .collect();
        for (store, ledger) in &mut self.stores {
            let sells = selling.contains(store.as_str());
            promise!(
                sells || !ledger.has_served || ledger.may_be_dark,
                "{store} lost its last working pod"
            );
            ledger.has_served |= sells;
        }
        Ok(())
    }

    /// Once the driver has come to rest. A store whose own pod was harmed is past rollwave's help.
    pub fn none_is_dark(&self, world: &World) -> Verdict {
        let selling: BTreeSet<&str> = world
            .fleet
            .pods
            .iter()
            .filter(|pod| sells(pod))
            .filter_map(store_of)
            .collect();
        let entries = self
            .record
            .iter()
            .flat_map(|record| &record.stores)
            .filter(|entry| !entry.held);
        for entry in entries.filter(|entry| {
            world
                .fleet
                .nodes
                .get(&entry.name)
                .is_some_and(|node| node.ready)
        }) {
            let counts = self
                .stores
                .get(&*entry.name)
                .is_some_and(|ledger| ledger.has_served && !ledger.harmed);
            promise!(
                !counts || selling.contains(&*entry.name),
                "{} is left dark",
                entry.name
            );
        }
        Ok(())
    }

    /// Once every fault is mended and a good release has gone everywhere.
    pub fn finished(&self, world: &World) -> Verdict {
        let record = self.record.as_ref().ok_or("there is no record")?;
        promise!(
            record.release.outcome == Outcome::Complete,
            "the last release is {}",
            record.release.outcome
        );
        let mut releases: BTreeMap<&str, Vec<u32>> = BTreeMap::new();
        for pod in world.fleet.pods.iter() {
            promise!(
                pod.is_serving(),
                "pod {} is left over, or not ready",
                pod.meta.name
            );
            releases
                .entry(store_of(pod).unwrap_or_default())
                .or_default()
                .push(self.images[&pod.containers[0].image]);
        }
        for node in world.fleet.nodes.iter() {
            let runs = releases.remove(node.name.as_str()).unwrap_or_default();
            promise!(
                runs == [record.release.number],
                "in the end {} runs the releases {runs:?}",
                node.name
            );
        }
        Ok(())
    }
}

fn store_of(pod: &Pod) -> Option<&str> {
    pod.meta.labels.get(labels::STORE)
}

/// A till keeps working while its store's link is down, whatever the cluster says of its readiness.
fn sells(pod: &Pod) -> bool {
    let works = |image: &str| !image.contains("unready");
    pod.is_live()
        && pod
            .containers
            .first()
            .is_some_and(|app| app.state == ContainerState::Running && works(&app.image))
}
