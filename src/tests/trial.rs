//! One seeded run: drivers, operators and mishaps take turns on the simulator, and the oracle watches.

use std::fmt::Write as _;

use fastrand::Rng;
use jiff::{SignedDuration, Timestamp};

use super::actor::{Actor, Past};
use super::oracle::{Oracle, Verdict};
use crate::demo::ROLLOUT;
use crate::fleet::Write;
use crate::rollout::plan::Ticket;
use crate::rollout::settings::{Overrides, Settings};
use crate::rollout::{Intent, Name, Record, Refusal, Request, Start, Target, Task, codec};
use crate::sim::World;

pub struct Trial {
    pub world: World,
    pub random: Rng,
    pub oracle: Oracle,
    past: Past,
    /// The first is the one that holds the Lease. The others were suspended, and may still write.
    drivers: Vec<Actor>,
    operators: Vec<(Actor, Request)>,
    images: usize,
    pub story: String,
    pub sabotage: Option<fn(&mut Settings)>,
    /// When the driver next wants to look, if it has nothing to write.
    resting: Option<Timestamp>,
}

impl Trial {
    pub fn new(seed: u64, stores: usize) -> Self {
        let world = World::new(stores, seed, "2027-03-26T09:00:00Z".parse().unwrap());
        let mut past = Past::default();
        past.push(&world.fleet);
        let (random, oracle, drivers) = (
            Rng::with_seed(seed),
            Oracle::default(),
            vec![Actor::default()],
        );
        Self {
            world,
            random,
            oracle,
            past,
            drivers,
            operators: Vec::new(),
            images: 0,
            story: String::new(),
            sabotage: None,
            resting: None,
        }
    }

    fn tell(&mut self, what: impl std::fmt::Display) {
        writeln!(self.story, "{:.1} {what}", self.world.now).unwrap();
    }

    pub fn any_store(&mut self) -> String {
        World::store_name(self.random.usize(1..=self.world.fleet.nodes.len()))
    }

    pub fn new_release(&mut self, flaw: &str, overrides: Overrides) -> Intent {
        self.images += 1;
        Intent::Start(Box::new(Start {
            namespace: self.world.namespace.clone(),
            images: vec![format!("pos:{}{flaw}", self.images)],
            overrides,
            replace: true,
            ..Start::default()
        }))
    }

    /// An operator looks and decides. The write is still on its way.
    pub fn ask(&mut self, intent: impl FnOnce(&mut Self, Option<&Record>) -> Intent) {
        let mut operator = Actor::default();
        let (view, seen) = operator.look(&self.past, &mut self.random);
        let (intent, release) = (
            intent(self, seen.as_ref()),
            seen.map(|record| record.release.number),
        );
        let request = Request {
            rollout: ROLLOUT.into(),
            release,
            intent,
            reason: Some("why".into()),
            by: "sre".into(),
            findings: None,
        };
        if operator.ask(&view, &request, self.world.now) {
            self.operators.push((operator, request));
        }
    }

    /// Asks with an up-to-date view, and has it stored.
    pub fn insist(&mut self, intent: impl FnOnce(&mut Self, Option<&Record>) -> Intent) -> Verdict {
        self.past.settle(&self.world.fleet);
        self.ask(intent);
        self.operators
            .pop()
            .map_or(Ok(()), |(mut operator, request)| {
                self.land_record(&mut operator, Some(&request))
            })
    }

    pub fn any_intent(&mut self, seen: Option<&Record>) -> Intent {
        let (stage, waves) = seen.map_or((0, 1), |record| (record.stage, record.waves));
        let some: Vec<Name> = (0..self.random.usize(1..4))
            .map(|_| self.any_store().into())
            .collect();
        let force = self.random.u8(..5) == 0;
        match self.random.u8(..24) {
            0..7 => Intent::Promote {
                target: Target::Stage(waves.min(stage + self.random.usize(1..3))),
                force,
            },
            7 => Intent::Promote {
                target: Target::Stores(some),
                force,
            },
            8 => Intent::RollBackRelease,
            9 | 10 => Intent::RollBack(some),
            11 | 12 => Intent::Retry(None),
            13 => Intent::Hold(some),
            14 | 15 => Intent::Unhold(None),
            16 => Intent::Pause,
            17..21 => Intent::Resume { force },
            21 => Intent::Move {
                stores: some,
                wave: self.random.usize(1..=waves),
            },
            _ => {
                let flaw = ["", "", "", "-crash", "-nopull", "-unready"][self.random.usize(..6)];
                self.new_release(flaw, Overrides::default())
            }
        }
    }

    pub fn set_online(&mut self, store: &str, online: bool) {
        self.tell(format_args!("{store} online: {online}"));
        self.oracle.link_failed(store);
        self.world.set_online(store, online);
    }

    pub fn mishap(&mut self) {
        let store = self.any_store();
        match self.random.u8(..16) {
            12.. => self.accident(&store),
            0..3 => self.set_online(&store, false),
            3..6 => {
                let dark: Vec<_> = self
                    .world
                    .fleet
                    .nodes
                    .iter()
                    .filter(|node| !node.ready)
                    .map(|n| n.name.clone())
                    .collect();
                self.random
                    .choice(dark)
                    .into_iter()
                    .for_each(|store| self.set_online(&store, true));
            }
            6 => {
                let pod = self
                    .world
                    .fleet
                    .pods
                    .iter()
                    .find(|pod| pod.node.as_ref() == Some(&store));
                if let Some(uid) = pod.map(|pod| pod.meta.uid.clone()) {
                    self.tell(format_args!("{store} has a pod evicted"));
                    self.oracle.pod_harmed(&store);
                    self.world.stop_pod(&uid);
                }
            }
            7 => {
                self.tell(format_args!("{store} crashes on the newest image"));
                self.oracle.made_to_crash(&store);
                self.world
                    .set_crashing(&store, &self.images.to_string(), true);
            }
            8 => {
                self.tell("a store opens");
                self.world.open_store(self.world.fleet.nodes.len() + 1);
            }
            9 => {
                self.tell("the driver is killed");
                self.drivers[0] = Actor::default();
            }
            _ => {
                self.tell("the driver is suspended");
                self.drivers[0].asleep_until =
                    self.world.now + SignedDuration::from_secs(self.random.i64(1..40));
                self.drivers.insert(0, Actor::default());
            }
        }
    }

    /// Something that is no release's fault begins, or all that has begun ends.
    fn accident(&mut self, store: &str) {
        let kind = self.random.u8(..10);
        let names = [
            "a power cut",
            "disk pressure",
            "a drain",
            "an annotation",
            "a wrong clock",
            "no registry",
        ];
        let Some(name) = names.get(usize::from(kind)) else {
            return self.mend_accidents();
        };
        self.tell(format_args!("{store} has {name}"));
        if kind < 3 {
            self.oracle.interrupted(store);
        }
        match kind {
            0 => self.world.cut_power(store),
            1 => self.world.set_disk_pressure(store, true),
            2 => self.world.set_drained(store, true),
            3 => self.world.annotate(ROLLOUT, store),
            4 => self
                .world
                .set_clock_skew(store, SignedDuration::from_hours(self.random.i64(-2..=2))),
            _ => self.world.set_registry_down(true),
        }
    }

    pub fn mend_accidents(&mut self) {
        self.tell("every accident is mended");
        self.world.set_registry_down(false);
        let troubled = self
            .world
            .fleet
            .nodes
            .iter()
            .filter(|node| node.cordoned || node.pressure.is_some());
        for store in troubled.map(|node| node.name.clone()).collect::<Vec<_>>() {
            self.world.set_disk_pressure(&store, false);
            self.world.set_drained(&store, false);
        }
    }

    /// Some of what is on its way lands, and the driver plans if it has nothing else to do.
    pub fn work(&mut self) -> Verdict {
        for (mut operator, request) in std::mem::take(&mut self.operators) {
            if self.random.bool() {
                self.land_record(&mut operator, Some(&request))?;
            } else {
                self.operators.push((operator, request));
            }
        }
        let mut drivers = std::mem::take(&mut self.drivers);
        let now = self.world.now;
        for driver in drivers
            .iter_mut()
            .filter(|driver| driver.asleep_until <= now)
        {
            self.random.shuffle(&mut driver.tasks);
            let landing = if self.random.bool() {
                0
            } else {
                self.random.usize(..=driver.tasks.len())
            };
            self.land_tasks(driver, landing, true);
            if self.random.u8(..4) > 0 {
                self.land_record(driver, None)?;
            }
        }
        self.resting = None;
        if drivers[0].is_idle() {
            drivers[0].sabotage = self.sabotage;
            let wake = drivers[0].drive(&self.past, &mut self.random, now);
            self.resting = drivers[0].is_idle().then(|| wake.unwrap_or(Timestamp::MAX));
        }
        let sleepers = drivers
            .split_off(1)
            .into_iter()
            .filter(|driver| !driver.is_idle());
        self.drivers = drivers.into_iter().chain(sleepers).collect();
        Ok(())
    }

    /// How long nothing will happen for, unless a mishap does.
    pub fn lull(&self) -> SignedDuration {
        let quiet = self.world.next_job().is_none() && self.operators.is_empty();
        self.resting
            .filter(|_| quiet)
            .map_or(SignedDuration::ZERO, |wake| {
                wake.duration_since(self.world.now)
            })
    }

    pub fn set_zone_online(&mut self, zone: usize, online: bool) {
        for number in (1..=self.world.fleet.nodes.len()).filter(|number| number % 5 == zone) {
            self.set_online(&World::store_name(number), online);
        }
    }

    fn land_tasks(&mut self, driver: &mut Actor, from: usize, fallible: bool) {
        for task in driver.tasks.split_off(from) {
            match (
                self.random.u8(..if fallible { 100 } else { 1 }),
                task.admission.clone(),
            ) {
                (1..4, _) => {}
                (4, Some((store, ticket))) => driver.refusals.push(Refusal {
                    store,
                    ticket,
                    reason: "denied".into(),
                }),
                _ => self.land(&task),
            }
        }
    }

    pub fn land(&mut self, Task { write, admission }: &Task) {
        if self.world.write(write).is_err() {
            return;
        }
        let verb = match (write, admission) {
            (Write::Deployment { over: None, .. }, Some((store, Ticket::Order(serial)))) => {
                self.oracle.created(store, *serial);
                "created"
            }
            (Write::Delete { .. }, _) => "deleted",
            _ => "wrote",
        };
        self.tell(format_args!(
            "{verb} {:?} for {admission:?}",
            write.target()
        ));
    }

    /// Lets the driver go on until it has a write for a store in hand, and returns that unsent.
    pub fn intercept(&mut self) -> Result<Task, String> {
        let mut driver = Actor::default();
        for _ in 0..10 {
            self.past.settle(&self.world.fleet);
            driver.drive(&self.past, &mut self.random, self.world.now);
            if let Some(task) = driver.tasks.pop() {
                return Ok(task);
            }
            self.land_record(&mut driver, None)?;
        }
        Err("the driver has nothing to write".to_owned())
    }

    /// Drives until a write that takes a store back is in hand, and stores the API server's refusal of it.
    pub fn refuse_a_recall(&mut self) -> Verdict {
        let mut driver = Actor::default();
        for _ in 0..100 {
            self.past.settle(&self.world.fleet);
            driver.drive(&self.past, &mut self.random, self.world.now);
            let record = self.oracle.record.as_ref().ok_or("there is no record")?;
            let is_recalled = |store: &Name| {
                record
                    .position(store)
                    .and_then(|at| record.stores[at].order.as_ref())
                    .is_some_and(|it| it.recall)
            };
            let recall = driver
                .tasks
                .iter()
                .filter_map(|task| task.admission.clone())
                .find(|it| is_recalled(&it.0));
            if let Some((store, ticket)) = recall {
                driver.refusals.push(Refusal {
                    store,
                    ticket,
                    reason: "denied".into(),
                });
                driver.drive(&self.past, &mut self.random, self.world.now);
                return self.land_record(&mut driver, None);
            }
            self.land_tasks(&mut driver, 0, false);
            self.land_record(&mut driver, None)?;
            self.pass(SignedDuration::from_secs(4))?;
        }
        Err("no store is taken back".to_owned())
    }

    fn land_record(&mut self, actor: &mut Actor, request: Option<&Request>) -> Verdict {
        for write in std::mem::take(&mut actor.record_writes) {
            if let (Ok(()), Write::Head { blob, .. }) = (self.world.write(&write), &write) {
                let record =
                    codec::decode(blob, &self.world.fleet.records, self.oracle.record.as_ref());
                let record = record.map_err(|error| error.to_string())?;
                if let Some(event) = request.and(record.history.iter().next_back()) {
                    self.tell(&event.text);
                }
                self.oracle.stored(record, request)?;
            }
        }
        Ok(())
    }

    pub fn pass(&mut self, span: SignedDuration) -> Verdict {
        self.world.advance_to(self.world.now + span);
        self.world.events.clear();
        // A watch that lags by more than this is reported stale, and nobody acts on it.
        if span > SignedDuration::from_secs(15) {
            self.past.settle(&self.world.fleet);
        }
        self.past.push(&self.world.fleet);
        self.oracle.watch(&mut self.world)
    }

    /// Drives without a fault until nothing is left to do before `until`, skipping the time in which nothing happens.
    pub fn calm(&mut self, until: Timestamp) -> Verdict {
        let mut driver = Actor::default();
        driver.sabotage = self.sabotage;
        for _ in 0..5000 {
            self.past.settle(&self.world.fleet);
            let wake = driver.drive(&self.past, &mut self.random, self.world.now);
            let busy = !driver.is_idle() || self.world.next_job().is_some();
            self.land_tasks(&mut driver, 0, false);
            self.land_record(&mut driver, None)?;
            match wake.filter(|wake| *wake <= until) {
                _ if busy => self.pass(SignedDuration::from_secs(4))?,
                Some(wake) => self.pass(
                    wake.duration_since(self.world.now)
                        .max(SignedDuration::from_millis(1)),
                )?,
                None => return Ok(()),
            }
        }
        Err("the driver never comes to rest".to_owned())
    }

    /// Lets every sleeper's late writes land.
    pub fn wake_all(&mut self) -> Verdict {
        self.operators.clear();
        for mut driver in std::mem::replace(&mut self.drivers, vec![Actor::default()]) {
            self.land_tasks(&mut driver, 0, false);
            self.land_record(&mut driver, None)?;
        }
        Ok(())
    }
}
