//! What befalls the stores, the drivers and Prometheus, and what operators do, at random.

use std::time::Duration;

use jiff::SignedDuration;

use super::ask::Ask;
use super::coverage::Seen;
use super::link::Life;
use super::oracle::Trouble;
use super::scene::{Prometheus, State};
use super::stack;
use super::stored::{Progress, Store};
use super::trial::Trial;
use crate::demo::ROLLOUT;
use crate::fleet::Pod;
use crate::fleet::stack::Category;
use crate::sim::World;

pub const FLAWS: [&str; 5] = ["crash", "late", "nopull", "unready", "sysctl"];
const TROUBLES: [Trouble; 4] = [
    Trouble::Offline,
    Trouble::Pressure,
    Trouble::NoRoom,
    Trouble::Drained,
];
const ZONES: usize = 5;
/// The inventory has no rows for more.
const MOST_OPENINGS: usize = 5;

fn set_trouble(state: &mut State, world: &mut World, store: &str, trouble: Trouble, has_it: bool) {
    let seen = world.now + state.oracle.until_a_visit;
    let ledger = state.oracle.ledger(store);
    if ledger.has(trouble) == has_it {
        return;
    }
    ledger.set_trouble(trouble, has_it, seen);
    if has_it && matches!(trouble, Trouble::Pressure | Trouble::Drained) {
        // Both pods of a surge may be lost.
        ledger.harm(2, world.now);
    }
    if has_it && trouble == Trouble::NoRoom {
        // A store that has killed its pod cannot start another.
        ledger.harmed = Some(world.now);
    }
    match trouble {
        Trouble::Offline => world.set_online(store, !has_it),
        Trouble::Pressure => world.set_disk_pressure(store, has_it),
        Trouble::NoRoom => world.set_squatter(store, has_it),
        Trouble::Drained => world.set_drained(store, has_it),
    }
    let change = if has_it { "begins" } else { "ends" };
    state.tell(world.now, format_args!("{trouble:?} {change} on {store}"));
}

impl Trial {
    pub fn one_in(&mut self, chances: u32) -> bool {
        self.random.u32(..chances) == 0
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())]
    }

    fn stores(&self) -> Vec<String> {
        let count = self.scene.sim.with(|world| world.fleet.nodes.len());
        (1..=count).map(World::store_name).collect()
    }

    fn any_store(&mut self) -> String {
        let stores = self.stores();
        self.random.choice(stores).unwrap()
    }

    /// An accident matters most to a store that is updating, and few are at any time.
    fn victim(&mut self) -> String {
        let is_updating = |store: &Store| store.is_at(&Progress::Open);
        let updating: Vec<Store> = self.head().stores.into_iter().filter(is_updating).collect();
        match self.random.choice(updating) {
            Some(store) if !self.one_in(4) => store.name,
            _ => self.any_store(),
        }
    }

    pub fn set_trouble(&self, store: &str, trouble: Trouble, has_it: bool) {
        self.scene
            .with(|state, world| set_trouble(state, world, store, trouble, has_it));
    }

    pub fn set_zone_offline(&mut self, is_offline: bool) {
        let zone = self.random.usize(..ZONES);
        for store in self.stores().iter().skip(zone).step_by(ZONES) {
            self.set_trouble(store, Trouble::Offline, is_offline);
        }
    }

    pub fn set_crashing(&self, store: &str, is_crashing: bool) {
        let tag = self.newest_tag();
        self.scene
            .tell(format_args!("pos:{tag} crashes on {store}: {is_crashing}"));
        self.scene.with(|state, world| {
            let ledger = state.oracle.ledger(store);
            ledger.harm(1, world.now);
            ledger.crashes = true;
            world.set_crashing(store, &tag, is_crashing);
        });
    }

    fn set_prometheus(&self, prometheus: Prometheus) {
        self.scene.tell(format_args!("Prometheus: {prometheus:?}"));
        self.scene.state().prometheus = prometheus;
    }

    pub fn mend_all(&mut self) {
        self.scene.tell("every trouble is mended");
        self.scene.state().prometheus = Prometheus::Passes;
        self.scene.sim.with(|world| world.set_registry_down(false));
        for store in self.stores() {
            for trouble in TROUBLES {
                self.set_trouble(&store, trouble, false);
            }
        }
    }

    pub fn any_accident(&mut self) {
        let store = self.victim();
        match self.random.u8(..28) {
            0..8 => self.mend_all(),
            8..11 => self.set_trouble(&store, Trouble::Offline, true),
            11..15 => {
                let trouble = self.pick(&TROUBLES[1..]);
                self.set_trouble(&store, trouble, true);
            }
            15 | 16 => self.cut_power(&store),
            17 => self.evict(&store),
            18 => self.set_crashing(&store, true),
            19 | 20 => self.meddle(&store),
            21 => self.open_store(),
            22 => {
                self.scene.tell("the registry is down");
                self.scene.sim.with(|world| world.set_registry_down(true));
            }
            23 => self.push_again(),
            24 => self.set_prometheus(Prometheus::Fails),
            25 => self.set_prometheus(Prometheus::Names(store)),
            26 => self.set_prometheus(Prometheus::Down),
            _ => self.set_clock(&store),
        }
    }

    fn cut_power(&self, store: &str) {
        self.scene.tell(format_args!("{store} has a power cut"));
        self.scene.with(|state, world| {
            state.oracle.ledger(store).harm(0, world.now);
            world.cut_power(store);
        });
    }

    fn evict(&self, store: &str) {
        self.scene.tell(format_args!("{store} has a pod evicted"));
        self.scene.with(|state, world| {
            state.oracle.ledger(store).harm(1, world.now);
            let is_here = |pod: &&Pod| pod.is_on(store);
            let own = world.fleet.pods.iter().find(is_here);
            if let Some(uid) = own.map(|pod| pod.meta.uid.clone()) {
                world.stop_pod(&uid);
                state.oracle.coverage.note(Seen::Eviction);
            } else if let Some(daemon_set) = &mut state.daemon_set {
                daemon_set.evict(store);
            }
        });
    }

    fn note_if_updating(&self, store: &str, seen: Seen) {
        let head = self.head();
        let is_updating = head
            .store(store)
            .is_some_and(|it| it.is_at(&Progress::Open));
        self.scene
            .state()
            .oracle
            .coverage
            .note_if(is_updating, seen);
    }

    /// Somebody else changes a store's Deployment.
    fn meddle(&mut self, store: &str) {
        if self.is_of_stacks() {
            return self.delete_the_job(store);
        }
        if self.random.bool() {
            self.scene.tell(format_args!("{store} is annotated"));
            self.note_if_updating(store, Seen::Annotation);
            self.scene.sim.with(|world| world.annotate(ROLLOUT, store));
            return;
        }
        self.scene.tell(format_args!("{store} is edited by hand"));
        self.note_if_updating(store, Seen::EditByHand);
        self.scene.with(|state, world| {
            state.oracle.ledger(store).is_edited = true;
            world.edit_by_hand(ROLLOUT, store);
        });
    }

    fn delete_the_job(&self, store: &str) {
        self.scene
            .tell(format_args!("{store} has its Job deleted by hand"));
        self.scene.with(|state, world| {
            state.check_pods(world);
            let job = world.find_live(
                &Category::Job.resource(),
                &format!("{ROLLOUT}-{store}"),
                "migrate",
            );
            if let (Some(job), Some(steps)) = (job, &mut state.oracle.steps) {
                steps.note_lost_job(store);
                world.delete_live(&job.meta.uid.clone());
            }
        });
    }

    fn set_clock(&mut self, store: &str) {
        let skew = SignedDuration::from_hours(self.pick(&[-2, 2]));
        self.scene
            .tell(format_args!("{store} has a clock that is off by {skew:#}"));
        self.note_if_updating(store, Seen::WrongClock);
        self.scene
            .sim
            .with(|world| world.set_clock_skew(store, skew));
    }

    fn push_again(&self) {
        let image = format!("pos:{}", self.newest_tag());
        self.scene.tell(format_args!("{image} is pushed again"));
        self.scene.with(|state, world| {
            let runs_it = |pod: &Pod| pod.containers.iter().any(|it| it.image == image);
            let is_in_use = world.fleet.pods.iter().any(runs_it);
            state
                .oracle
                .coverage
                .note_if(is_in_use, Seen::TagPushedAgain);
            world.push_again(&image);
        });
    }

    fn open_store(&mut self) {
        if self.openings == MOST_OPENINGS {
            return;
        }
        self.openings += 1;
        let number = self.stores().len() + 1;
        let store = World::store_name(number);
        self.scene.tell(format_args!("{store} opens"));
        self.scene.with(|state, world| {
            // A DaemonSet gives a new node its pod without being asked.
            if state.daemon_set.is_some() {
                let ledger = state.oracle.ledger(&store);
                ledger.starts.insert(0, 1);
                // A driver that has yet to see that pod keeps the DaemonSet off the new store.
                ledger.may_be_down = true;
            }
            world.open_store(number);
        });
    }

    /// Kills and suspensions in the middle of a write are the link's. These come at any other time.
    pub fn upset_a_driver(&mut self) {
        let Some(process) = self.random.choice(&self.drivers) else {
            return;
        };
        let link = process.link.clone();
        if link.life() == Life::Suspended {
            return link.set_life(Life::Running);
        }
        if link.ignores_lease || self.drivers.len() > 2 {
            return link.set_life(Life::Killed);
        }
        match self.random.u8(..4) {
            0 => link.set_life(Life::Killed),
            1 => link.set_life(Life::Suspended),
            _ => self.start_driver(true),
        }
    }

    pub fn wake_drivers(&self) {
        for process in &self.drivers {
            if process.link.life() == Life::Suspended {
                process.link.set_life(Life::Running);
            }
        }
    }

    pub fn any_request(&mut self) {
        let ask = self.any_ask();
        let pause = Duration::from_millis(self.random.u64(..3000));
        self.ask(ask, pause);
    }

    /// A restart or new details, for a few stores or for all.
    pub fn any_amendment(&mut self) {
        let count = self.random.usize(1..4);
        let stores: Vec<String> = (0..count).map(|_| self.any_store()).collect();
        let ask = match self.random.u8(..6) {
            0 => Ask::Restart(None),
            1 | 2 => Ask::Restart(Some(stores)),
            _ => Ask::Set {
                stores,
                till: self.random.u8(..3).to_string(),
            },
        };
        let pause = Duration::from_millis(self.random.u64(..3000));
        self.ask(ask, pause);
    }

    fn any_ask(&mut self) -> Ask {
        let head = self.head();
        let count = self.random.usize(1..4);
        let stores: Vec<String> = (0..count).map(|_| self.any_store()).collect();
        let force = self.one_in(5);
        if head.brake.is_some() && self.random.bool() {
            return Ask::Resume {
                force: self.random.bool(),
            };
        }
        match self.random.u8(..22) {
            0..9 => Ask::PromoteTo {
                stage: head.waves.min(head.stage + self.random.usize(1..3)),
                force,
            },
            9 => Ask::PromoteStores { stores, force },
            10 => Ask::RollBackRelease,
            11 | 12 => Ask::RollBack(stores),
            13 | 14 => Ask::Retry,
            15 => Ask::Hold(stores),
            16 => Ask::Unhold,
            17 => Ask::Pause,
            18 => Ask::Move {
                stores,
                wave: self.random.usize(1..=head.waves),
            },
            _ => {
                let flaw = self.any_flaw();
                self.next_release(flaw, "")
            }
        }
    }

    /// Half of all releases are good.
    pub fn any_flaw(&mut self) -> &'static str {
        if self.random.bool() {
            ""
        } else if self.is_of_stacks() && self.random.bool() {
            self.pick(&stack::FLAWS)
        } else {
            self.pick(&FLAWS)
        }
    }
}
