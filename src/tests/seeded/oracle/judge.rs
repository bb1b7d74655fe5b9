//! Keeps the oracle's books, and has each promise checked.

use std::collections::{BTreeMap, BTreeSet};

use jiff::{SignedDuration, Timestamp};

use super::admissions::{self, Admitted};
use super::budget::Budget;
use super::ledger::{Ledger, Ledgers};
use super::promise::{Verdict, promise};
use super::stages::{Answer, Stages};
use super::steps::Steps;
use super::{calendar, slots};
use crate::fleet::Pod;
use crate::fleet::pod::ContainerState;
use crate::fleet::stack::{Edit, StackWrite};
use crate::sim::World;
use crate::tests::daemon_set::{ADOPTED_TAG, DaemonSet};
use crate::tests::seeded::ask::{Ask, TILL};
use crate::tests::seeded::coverage::{Coverage, Seen};
use crate::tests::seeded::stored::{
    Cause, Course, FailureOf, Head, Method, Outcome, Progress, Settings, Store,
};

const ADOPTED: u32 = 0;

#[derive(Clone)]
pub struct Author {
    pub process: usize,
    /// A driver has none.
    pub ask: Option<Ask>,
}

#[derive(Default)]
pub struct Oracle {
    pub head: Option<Head>,
    pub budget: Budget,
    pub stages: Stages,
    /// Only a stack has any.
    pub steps: Option<Steps>,
    /// How long a store that is a cluster can be well again before a visit finds that.
    pub until_a_visit: SignedDuration,
    pub coverage: Coverage,
    /// Makes it expect a rule that the engine was never given, to show that it notices.
    pub tighten: Option<fn(&mut Settings)>,
    /// The tag of each release's image.
    tags: BTreeMap<u32, String>,
    ledgers: Ledgers,
}

impl Oracle {
    pub fn ledger(&mut self, store: &str) -> &mut Ledger {
        self.ledgers.entry(store.to_owned()).or_default()
    }

    pub fn note_answer(&mut self, process: usize, at: Timestamp, passes: bool) {
        self.stages.answers.push(Answer {
            at,
            process,
            passes,
        });
    }

    pub fn check_head(&mut self, mut new: Head, author: &Author) -> Verdict {
        if let Some(tighten) = self.tighten {
            tighten(&mut new.release.settings);
        }
        let ask = author.ask.as_ref();
        let old = self.head.replace(new.clone());
        if old
            .as_ref()
            .is_none_or(|old| old.release.number != new.release.number)
        {
            let Some(Ask::Start { tag, .. }) = ask else {
                return Err("a release began that nobody started".to_owned());
            };
            self.tags.insert(new.release.number, tag.clone());
            self.budget = Budget::default();
            self.stages = Stages::default();
        }
        self.note_details(&new, ask);
        if let Some(steps) = &mut self.steps {
            steps.note_head(&new);
        }
        self.coverage.note_head(&new);
        self.stages
            .check(&new, author.process, ask, &mut self.coverage)?;
        self.budget.note_waivers(&new, ask)?;
        let Some(old) = old else {
            return Ok(());
        };
        let is_brake_lifted = old.brake.is_some() && new.brake.is_none();
        promise!(
            !is_brake_lifted || ask.is_some() || new.release.outcome == Outcome::RolledBack,
            "a driver lifted a brake"
        );
        for store in &new.stores {
            self.check_progress(&new, old.store(&store.name), store)?;
            self.check_blame(&new, store)?;
        }
        self.check_admissions(&old, &new)
    }

    /// Details that were taken back may be any that the store had before.
    fn note_details(&mut self, head: &Head, ask: Option<&Ask>) {
        for store in &head.stores {
            // A `start` that takes details back clears that failure at once, so only the way back shows it.
            let goes_back_in_its_release = store.admission.as_ref().is_some_and(|it| {
                it.is_rollback && it.previous == it.release && it.progress == Progress::Open
            });
            if store.has_failure_of(FailureOf::RevertedDetails) || goes_back_in_its_release {
                self.ledger(&store.name).till = None;
            }
        }
        if let Some(Ask::Set { stores, till }) = ask {
            for store in stores {
                self.ledger(store).till = Some(till.clone());
            }
        }
    }

    fn check_admissions(&mut self, old: &Head, new: &Head) -> Verdict {
        let batch = admissions::find(old, new)?;
        if batch.iter().any(Admitted::advances) {
            self.budget.check_may_go_on(new)?;
            let has_failures = self.budget.failed(new) > 0;
            self.coverage
                .note_if(has_failures, Seen::FailureWithinBudget);
        }
        slots::check(new, &batch, &self.ledgers, &mut self.coverage)?;
        for admitted in &batch {
            let steps = self.steps.as_ref();
            let has_a_floor = steps.is_some_and(|steps| steps.has_a_floor(&admitted.store.name));
            admitted.check(old, new, &self.stages, has_a_floor)?;
            self.book(new, admitted);
        }
        Ok(())
    }

    fn book(&mut self, head: &Head, admitted: &Admitted) {
        let Admitted {
            store,
            admission,
            before,
        } = admitted;
        if admission.release == Some(head.release.number) && !admission.is_rollback {
            self.budget.admitted.insert(store.name.clone());
        }
        let dies_later = |release: Option<u32>| {
            let tag = release.and_then(|number| self.tags.get(&number));
            tag.is_some_and(|tag| tag.contains("late"))
        };
        let has_doomed_pod = dies_later(admission.release) || dies_later(admission.previous);
        let ledger = self.ledger(&store.name);
        let was_well = before.is_some_and(|before| {
            let is_running = before
                .runs()
                .is_some_and(|it| ledger.seemed_to_run(it, head.written));
            before.is_at(&Progress::Done) && is_running && ledger.is_calm(head.written)
        });
        // Whatever befell it earlier excuses nothing in this update.
        if was_well {
            ledger.may_be_down = false;
            ledger.harmed = None;
        }
        ledger.may_be_down |= admission.method == Method::KillFirst;
        if has_doomed_pod || admission.release.is_none() {
            ledger.harm(0, head.written);
        }
        if let Some(release) = admission.release {
            *ledger.starts.entry(release).or_default() += 1;
        } else if let Some(starts) = ledger.starts.get_mut(&ADOPTED) {
            // A DaemonSet takes a store that is emptied, though it joined too late to be recorded as its.
            *starts += 1;
        }
    }

    /// An update that has ended gives up its slot, so the record must be right about that.
    fn check_progress(&mut self, head: &Head, before: Option<&Store>, store: &Store) -> Verdict {
        let name = &store.name;
        let ledger = self.ledger(name);
        let Some(admission) = &store.admission else {
            return Ok(());
        };
        let last = before.and_then(|before| before.admission.as_ref());
        let was_open =
            last.is_some_and(|it| it.serial == admission.serial && it.progress == Progress::Open);
        if !was_open {
            return Ok(());
        }
        match (&admission.progress, admission.release) {
            (Progress::Done, Some(release)) => {
                promise!(
                    ledger.seemed_to_run(release, head.written),
                    "{name} counts as updated, but does not run release {release}"
                );
            }
            (Progress::Failed, Some(release)) if release == head.release.number => {
                let is_over = head.release.outcome == Outcome::RolledBack;
                promise!(
                    store.failure.is_some() || store.retried || ledger.is_edited || is_over,
                    "{name} failed, and is not counted"
                );
            }
            // The adopted pod may have left already, to make room for a write that never came.
            (Progress::Void | Progress::Refused(_), _) if admission.previous == Some(ADOPTED) => {
                *ledger.starts.entry(ADOPTED).or_default() += 1;
            }
            _ => {}
        }
        Ok(())
    }

    /// No accident of a store's may pass for a crash of a good release.
    fn check_blame(&mut self, head: &Head, store: &Store) -> Verdict {
        let Some(failure) = store.failure.as_ref().filter(|it| it.cause == Cause::Crash) else {
            return Ok(());
        };
        let mut suspects = vec![head.release.number];
        if let Some(amended) = store
            .admission
            .as_ref()
            .filter(|_| failure.of != FailureOf::Release)
        {
            suspects.extend(amended.release.into_iter().chain(amended.previous));
        }
        let is_flawed = suspects
            .iter()
            .filter_map(|release| self.tags.get(release))
            .any(|tag| tag.contains('-'));
        let has_added_up = ["down for", "went offline"]
            .iter()
            .any(|words| failure.reason.contains(words));
        promise!(
            is_flawed || has_added_up || self.ledger(&store.name).crashes,
            "{} is blamed for: {}",
            store.name,
            failure.reason
        );
        Ok(())
    }

    /// A store's Deployment has been created, for the admission with this serial.
    pub fn check_create(
        &mut self,
        store: &str,
        serial: u32,
        daemon_set: Option<&DaemonSet>,
    ) -> Verdict {
        let stored = self.head.as_ref().and_then(|head| head.store(store));
        let Some(admission) = stored.and_then(|it| it.admission.clone()) else {
            return Err(format!("{store} was written before it was admitted"));
        };
        promise!(
            serial <= admission.serial,
            "{store} was written before its admission was stored"
        );
        // A create can have no precondition, so a sleeper's lands even after its admission was taken back.
        if serial < admission.serial || admission.progress != Progress::Open {
            self.ledger(store).spare_starts += 1;
            return Ok(());
        }
        let has_old_pod = daemon_set.is_some_and(|it| it.pods.contains_key(store));
        promise!(
            !has_old_pod || admission.method == Method::Surge,
            "{store} was to kill first, and still has its adopted pod"
        );
        Ok(())
    }

    pub fn check_stack_write(&mut self, world: &World, write: &StackWrite) -> Verdict {
        let steps = self
            .steps
            .as_mut()
            .ok_or("a stack's object was written, with no stack")?;
        steps.check_write(world, write, &self.tags, &mut self.coverage)?;
        let Some(live) = world.find_live(&write.resource, &write.namespace, &write.name) else {
            return Ok(());
        };
        // Nothing may take such a store back to where it worked.
        if write.edit == Edit::Start && steps.has_a_floor(&live.store) {
            self.ledger(&live.store).harmed = Some(world.now);
        }
        Ok(())
    }

    fn release_of(&self, image: &str) -> u32 {
        let tag = image.trim_start_matches("pos:");
        if tag == ADOPTED_TAG {
            return ADOPTED;
        }
        let found = self.tags.iter().find(|(_, known)| *known == tag);
        *found.expect("a pod runs an image of no release").0
    }

    /// Looks at what runs. It is called before each write, and at least twice in a second.
    pub fn check_pods(
        &mut self,
        world: &mut World,
        mut daemon_set: Option<&mut DaemonSet>,
    ) -> Verdict {
        if let Some(steps) = &mut self.steps {
            steps.check_pods(world)?;
        }
        for started in std::mem::take(&mut world.started)
            .into_iter()
            .filter(|it| is_the_app(&it.image))
        {
            self.check_start(&started.store, self.release_of(&started.image))?;
        }
        if let Some(daemon_set) = &mut daemon_set {
            for store in std::mem::take(&mut daemon_set.started) {
                self.check_start(&store, ADOPTED)?;
            }
        }
        let mut serving = BTreeSet::new();
        for (store, image) in working_pods(world, daemon_set.as_deref()) {
            let release = self.release_of(image);
            self.ledger(store).worked.insert(release, world.now);
            serving.insert(store);
        }
        for (store, ledger) in &self.ledgers {
            let must_serve = !ledger.worked.is_empty() && !ledger.may_be_down;
            promise!(
                !must_serve || serving.contains(store.as_str()),
                "{store} lost its last working pod"
            );
        }
        Ok(())
    }

    fn check_start(&mut self, store: &str, release: u32) -> Verdict {
        let ledger = self.ledger(store);
        let left = ledger.starts.get(&release).copied();
        // Every store has the right to a pod of the adopted workload.
        promise!(
            left.is_some() || release == ADOPTED,
            "{store} runs release {release}, to which it was never admitted"
        );
        if let Some(left @ 1..) = left {
            ledger.starts.insert(release, left - 1);
            return Ok(());
        }
        promise!(
            ledger.spare_starts > 0,
            "{store} started release {release} once more than it was admitted"
        );
        ledger.spare_starts -= 1;
        Ok(())
    }

    /// Notes what a driver waits for that has nothing to do.
    pub fn note_rest(&mut self, now: Timestamp) {
        let is_running =
            |head: &&Head| head.brake.is_none() && head.release.outcome == Outcome::Open;
        let Some(head) = self.head.as_ref().filter(is_running) else {
            return;
        };
        self.coverage.note_if(
            self.stages.awaits_approval(head, now),
            Seen::WaitedForApproval,
        );
        for store in &head.stores {
            let is_released =
                store.wave <= head.stage && store.course == Course::WithWave && !store.held;
            let is_calm = self
                .ledgers
                .get(&store.name)
                .is_some_and(|it| it.is_calm(now));
            if !is_released || !is_calm || self.budget.admitted.contains(&store.name) {
                continue;
            }
            let is_in_window = calendar::is_in_window(head.policy(), &store.name, now);
            let is_frozen = calendar::is_frozen(head.policy(), &store.name, now);
            self.coverage
                .note_if(is_frozen && is_in_window, Seen::WaitedForAFreeze);
            self.coverage
                .note_if(!is_frozen && !is_in_window, Seen::WaitedForAWindow);
        }
    }

    /// For when the driver has come to rest. A store whose own pod was harmed is past rollwave's help.
    pub fn check_none_is_down(&self, world: &World, daemon_set: Option<&DaemonSet>) -> Verdict {
        let serving: BTreeSet<&str> = working_pods(world, daemon_set)
            .map(|(store, _)| store)
            .collect();
        for store in self.head.iter().flat_map(|head| &head.stores) {
            let name = store.name.as_str();
            let is_online = world.fleet.nodes.get(name).is_some_and(|node| node.ready);
            let ledger = self.ledgers.get(name);
            let has_served = ledger.is_some_and(|it| !it.worked.is_empty() && it.harmed.is_none());
            let must_serve = is_online && has_served && !store.held;
            promise!(
                !must_serve || serving.contains(name),
                "{name} is left with no working pod"
            );
        }
        Ok(())
    }

    /// For when every fault is mended and a good release has gone everywhere.
    pub fn check_finished(&self, world: &World, daemon_set: Option<&DaemonSet>) -> Verdict {
        let release = &self.head.as_ref().ok_or("there is no record")?.release;
        promise!(
            release.outcome == Outcome::Complete,
            "the last release is {:?}",
            release.outcome
        );
        if let Some(steps) = &self.steps {
            steps.check_finished(world, &self.tags[&release.number])?;
        }
        let mut releases: BTreeMap<&str, Vec<u32>> = BTreeMap::new();
        for pod in all_pods(world, daemon_set) {
            promise!(
                pod.is_serving(),
                "pod {} is left over, or not ready",
                pod.meta.name
            );
            let store = pod.node.as_deref().unwrap();
            let till = self.ledgers.get(store).and_then(|it| it.till.as_deref());
            promise!(
                till.is_none() || till == pod.meta.labels.get(TILL),
                "in the end {store} lacks the detail that it was last given"
            );
            releases
                .entry(store)
                .or_default()
                .push(self.release_of(&pod.containers[0].image));
        }
        for node in world.fleet.nodes.iter() {
            let runs = releases.remove(node.name.as_str()).unwrap_or_default();
            promise!(
                runs == [release.number],
                "in the end {} runs the releases {runs:?}",
                node.name
            );
        }
        Ok(())
    }
}

fn all_pods<'a>(
    world: &'a World,
    daemon_set: Option<&'a DaemonSet>,
) -> impl Iterator<Item = &'a Pod> {
    let adopted = daemon_set.into_iter().flat_map(|it| it.pods.values());
    let is_of_another_component = |pod: &Pod| {
        pod.meta.owner.is_some()
            && pod
                .containers
                .first()
                .is_some_and(|it| !is_the_app(&it.image))
    };
    let pods = world.fleet.pods.iter();
    pods.filter(move |pod| !is_of_another_component(pod))
        .chain(adopted)
}

/// The other images of a stack are for `Steps` to follow.
fn is_the_app(image: &str) -> bool {
    image.starts_with("pos:")
}

/// Each with its store and its image. A till keeps working while its link is down, though it is not ready then.
fn working_pods<'a>(
    world: &'a World,
    daemon_set: Option<&'a DaemonSet>,
) -> impl Iterator<Item = (&'a str, &'a str)> {
    all_pods(world, daemon_set).filter_map(|pod| {
        let app = pod.containers.first()?;
        let works =
            pod.is_live() && app.state == ContainerState::Running && !app.image.contains("unready");
        works.then_some((pod.node.as_deref()?, app.image.as_str()))
    })
}
