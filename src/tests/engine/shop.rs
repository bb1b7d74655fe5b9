//! A few stores, an operator, and a driver that looks up to four times a second.

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use crate::demo::{self, ROLLOUT};
use crate::fleet::{Change, Event, OnDemand, Pod, Table, Template, Write};
use crate::rollout::engine::{self, Evidence, Phase, Refusal, State, Store};
use crate::rollout::intent::{self, Applied, Intent, Origin, Rejection, Request, Start, Target};
use crate::rollout::record::Record;
use crate::rollout::spec::{Inventory, Stage, StoreId, Strategy, Workload};
use crate::rollout::status::{Awaited, Status};
use crate::sim::World;
use crate::tests::daemon_set::DaemonSet;

pub const CANARY: &str = "store-0001";
pub const SECOND: &str = "store-0002";
pub const THIRD: &str = "store-0003";
pub const TICK: SignedDuration = SignedDuration::from_millis(250);
/// The canary, the second store, and the rest.
pub const WAVES: &str = "--stages 1,2,all --wave 1=store-0001 --wave 2=store-0002";

pub struct Shop {
    pub world: World,
    pub daemon_set: Option<DaemonSet>,
    /// Who the operator is.
    pub user: &'static str,
    /// What the driver and the operator know beyond their watches.
    pub evidence: Evidence,
    /// The writes that the cluster turns down.
    pub refuses: fn(&Write) -> bool,
}

/// A pod that takes one of its store's four cores.
pub fn template(image: &str, mut spec: Value) -> Template {
    spec["containers"] =
        json!([{"name": "pos", "image": image, "resources": {"requests": {"cpu": "1"}}}]);
    json!({"metadata": {"labels": {"app": "pos"}}, "spec": spec}).into()
}

pub fn plain(image: &str) -> Template {
    template(image, json!({}))
}

/// A start with these settings and waves. Each flag has a value, and no value has a space.
pub fn start_with(flags: &str) -> Start {
    let mut start = Start {
        namespace: "retail".into(),
        replace: true,
        ..Start::default()
    };
    let words: Vec<&str> = flags.split_whitespace().collect();
    for pair in words.chunks(2) {
        let (name, value) = (pair[0].trim_start_matches('-'), pair[1]);
        if name == "wave" {
            start.waves.push(value.parse().unwrap());
        } else {
            start.settings.read(name, value).unwrap();
        }
    }
    start
}

pub fn start_of(template: Template, flags: &str) -> Start {
    let workload = Workload {
        template,
        ..Workload::default()
    };
    Start {
        origin: Origin::Manifest(workload.into()),
        ..start_with(flags)
    }
}

impl From<Start> for Intent {
    fn from(start: Start) -> Self {
        Self::Start(Box::new(start))
    }
}

pub fn to_stage(stage: usize, force: bool) -> Intent {
    let target = Target::Stage(Stage(stage));
    Intent::Promote { target, force }
}

pub fn by_name(store: &str) -> Intent {
    Intent::Promote {
        target: Target::Stores(only(store)),
        force: false,
    }
}

pub fn only(store: &str) -> Vec<StoreId> {
    vec![store.into()]
}

/// An inventory with the column `node` and these, and a row for each of the first stores.
pub fn sheet(columns: &str, rows: &[&str]) -> Inventory {
    let mut inventory = Inventory::default();
    for (row, number) in rows.iter().zip(1..) {
        for (column, cell) in columns.split(',').zip(row.split(',')) {
            inventory.set(&World::store_name(number), column, cell);
        }
    }
    inventory
}

#[track_caller]
pub fn assert_says(text: &str, words: &str) {
    assert!(text.contains(words), "`{words}` is not in:\n{text}");
}

/// How a test begins.
impl Shop {
    /// It is 09:00 UTC, and there is no rollout.
    pub fn empty(stores: usize) -> Self {
        let mut world = World::new(stores, 1, "2027-03-01T09:00:00Z".parse().unwrap());
        world.fleet.daemon_sets = OnDemand::Loaded(Table::default());
        world.fleet.plain_deployments = OnDemand::Loaded(Table::default());
        world.fleet.plain_sets = OnDemand::Loaded(Table::default());
        world.fleet.plain_pods = OnDemand::Loaded(Table::default());
        Self {
            world,
            daemon_set: None,
            user: "sre",
            evidence: Evidence::default(),
            refuses: |_| false,
        }
    }

    /// Three stores, which run release 1.
    pub fn installed(strategy: Strategy) -> Self {
        Self::running(3, plain("pos:1"), &format!("--strategy {strategy}"))
    }

    pub fn running(stores: usize, template: Template, flags: &str) -> Self {
        let mut shop = Self::empty(stores);
        shop.release_of(template, &format!("{WAVES} {flags}"));
        shop.complete();
        shop
    }
}

/// What the operator does.
impl Shop {
    pub fn request(&self, intent: impl Into<Intent>) -> Request {
        let stored = demo::record(&self.world).unwrap();
        Request {
            rollout: ROLLOUT.to_owned(),
            release: stored.map(|record| record.release.number),
            intent: intent.into(),
            reason: Some("why".to_owned()),
            by: self.user.to_owned(),
            check_results: self.evidence.check_results.clone(),
            vault: Some(demo::VAULT.clone()),
        }
    }

    pub fn dry_run(&self, request: &Request) -> Result<Applied, Rejection> {
        let stored = demo::record(&self.world).unwrap();
        intent::apply(stored.as_ref(), &self.world.fleet, request, self.world.now)
    }

    /// Returns the title, the notes and the warnings, a line each.
    #[track_caller]
    pub fn ask(&mut self, intent: impl Into<Intent>) -> String {
        let Applied { next, effect } = self.dry_run(&self.request(intent)).unwrap();
        if let Some(next) = next {
            demo::store(&mut self.world, next).unwrap();
        }
        [vec![effect.title], effect.notes, effect.warnings]
            .concat()
            .join("\n")
    }

    /// Asks, and drives until the command would end. Returns how it ends.
    #[track_caller]
    pub fn command(&mut self, intent: Intent) -> Result<(), Rejection> {
        let effect = self.dry_run(&self.request(intent.clone()))?.effect;
        let awaited = Awaited::after(&intent, &effect.stores).unwrap();
        self.ask(intent);
        let release = self.stored().release.number;
        let verdict = |shop: &Self| awaited.verdict(&shop.status(), release);
        self.drive_until(900, |shop| verdict(shop).is_some());
        verdict(self).expect("the command ends")
    }

    #[track_caller]
    pub fn is_refused(&self, intent: impl Into<Intent>, words: &str) {
        let outcome = self.dry_run(&self.request(intent));
        let why = outcome.map(|applied| applied.effect).unwrap_err();
        assert_says(&why.to_string(), words);
    }

    #[track_caller]
    pub fn start(&mut self, template: Template, flags: &str) -> String {
        self.ask(start_of(template, flags))
    }

    #[track_caller]
    pub fn promote(&mut self, stage: usize) -> String {
        self.ask(to_stage(stage, false))
    }

    /// Starts a release of this image, and asks for it everywhere.
    #[track_caller]
    pub fn release(&mut self, image: &str, flags: &str) {
        self.release_of(plain(image), flags);
    }

    #[track_caller]
    pub fn release_of(&mut self, template: Template, flags: &str) {
        self.start(template, flags);
        self.promote(self.stored().last_stage.0);
    }
}

/// How time passes.
impl Shop {
    pub fn drive(&mut self, seconds: i64) {
        self.drive_until(seconds, |_| false);
    }

    /// Returns whether it came true in time.
    pub fn drive_until(&mut self, seconds: i64, wanted: impl Fn(&Self) -> bool) -> bool {
        let end = self.world.now + SignedDuration::from_secs(seconds);
        while self.world.now < end && !wanted(self) {
            let wake = self.step().unwrap_or(end);
            let news = self.world.next_job().map_or(wake, |job| job.min(wake));
            self.world
                .advance_to(news.min(end).max(self.world.now + TICK));
        }
        wanted(self)
    }

    /// Carries out one step, and returns when to take the next.
    pub fn step(&mut self) -> Option<Timestamp> {
        let (stored, now) = (self.stored(), self.world.now);
        let step = engine::step(&stored, &self.world.fleet, &self.evidence, now);
        let mut is_busy = step.next.is_some() || !step.writes.is_empty();
        for task in step.writes {
            if !(self.refuses)(&task.write) {
                self.write(&task.write);
            } else if let Some((store, ticket)) = task.ticket {
                let reason = "denied".to_owned();
                self.evidence.refusals.push(Refusal {
                    store,
                    ticket,
                    reason,
                });
            }
        }
        if let Some(next) = step.next {
            demo::store(&mut self.world, next).unwrap();
        }
        if let Some(daemon_set) = &mut self.daemon_set {
            is_busy |= daemon_set.take_turn(&self.world);
            daemon_set.show_in(&mut self.world.fleet);
        }
        if is_busy { Some(now) } else { step.wake }
    }

    /// A write that meets a conflict is planned again by a later step.
    fn write(&mut self, write: &Write) {
        let daemon_set = self.daemon_set.as_mut();
        if daemon_set.and_then(|it| it.write(write)).is_none() {
            let _ = self.world.write(write);
        }
    }

    /// Time passes with no driver.
    pub fn wait(&mut self, seconds: i64) {
        self.world
            .advance_to(self.world.now + SignedDuration::from_secs(seconds));
    }

    #[track_caller]
    pub fn until(&mut self, store: &str, state: State) {
        let came_true = self.drive_until(200, |shop| shop.store(store).state == state);
        assert!(came_true, "{:#?}", self.store(store));
    }

    /// The record then knows it too.
    #[track_caller]
    pub fn until_updated(&mut self) {
        self.until(CANARY, State::Updated);
        self.drive(4);
    }

    /// Stops when the store's admission is stored, and nothing is written yet.
    #[track_caller]
    pub fn until_admitted(&mut self, store: &str) {
        let is_admitted = |shop: &Self| shop.stored().stores.find(store).unwrap().is_in_flight();
        assert!(
            self.drive_until(200, is_admitted),
            "{:#?}",
            self.store(store)
        );
    }

    #[track_caller]
    pub fn complete(&mut self) {
        self.drive(200);
        assert_eq!(self.status().phase, Phase::Complete, "{}", self.states());
    }
}

/// What can be seen, and meddled with.
impl Shop {
    pub fn stored(&self) -> Record {
        demo::record(&self.world).unwrap().unwrap()
    }

    pub fn status(&self) -> Status {
        Status::of(&self.stored(), &self.world.fleet, self.world.now)
    }

    pub fn store(&self, name: &str) -> Store {
        self.status().store(name).unwrap().clone()
    }

    pub fn canary(&self) -> Store {
        self.store(CANARY)
    }

    pub fn reason(&self) -> String {
        self.canary().reason.unwrap_or_default()
    }

    pub fn states(&self) -> String {
        self.each_store(|store| store.state.to_string())
    }

    /// The release that serves each store, such as `2 1 -`.
    pub fn releases(&self) -> String {
        self.each_store(|store| store.running.map_or("-".to_owned(), |it| it.to_string()))
    }

    pub fn each_store(&self, word: fn(&Store) -> String) -> String {
        let words: Vec<String> = self.status().stores.iter().map(word).collect();
        words.join(" ")
    }

    pub fn stage(&self) -> usize {
        self.stored().stage.0
    }

    pub fn failed(&self) -> usize {
        self.status().failures().counted
    }

    pub fn last_event(&self) -> String {
        self.stored()
            .history
            .iter()
            .next_back()
            .unwrap()
            .to_string()
    }

    /// What the next step would write to the cluster.
    pub fn writes(&self) -> Vec<Write> {
        let step = engine::step(
            &self.stored(),
            &self.world.fleet,
            &self.evidence,
            self.world.now,
        );
        step.writes.into_iter().map(|task| task.write).collect()
    }

    /// The pods of the store's Deployment.
    pub fn pods_on(&self, store: &str) -> Vec<Pod> {
        let is_there = |pod: &&Pod| pod.meta.owner.is_some() && pod.meta.name.contains(store);
        self.world
            .fleet
            .pods
            .iter()
            .filter(is_there)
            .cloned()
            .collect()
    }

    pub fn newest_pod(&self, store: &str) -> Pod {
        let pods = self.pods_on(store).into_iter();
        pods.max_by_key(|pod| pod.meta.created).unwrap()
    }

    /// The uid of each store's newest pod.
    pub fn pod_uids(&self) -> Vec<String> {
        let stores = self.stored().stores.names(|_| true);
        stores
            .iter()
            .map(|store| self.newest_pod(store).meta.uid)
            .collect()
    }

    /// For each store, whether its newest pod is another than in `before`.
    pub fn replaced_since(&self, before: &[String]) -> Vec<bool> {
        let now = self.pod_uids();
        now.iter()
            .zip(before)
            .map(|(now, before)| now != before)
            .collect()
    }

    /// The features that the stored record requires.
    pub fn requires(&self) -> Vec<String> {
        self.stored().storage.requires.into_iter().collect()
    }

    pub fn pull_pods(&self) -> Vec<Pod> {
        let pods = self.world.fleet.pods.iter();
        pods.filter(|pod| pod.meta.owner.is_none())
            .cloned()
            .collect()
    }

    /// The store's kubelet reports something of its newest pod. That stands until the simulator next looks at it.
    pub fn report(&mut self, store: &str, edit: impl FnOnce(&mut Pod)) {
        let mut pod = self.newest_pod(store);
        edit(&mut pod);
        self.world.fleet.apply(Event::Pod(Change::Put(pod)));
    }

    pub fn set_ready(&mut self, store: &str, is_ready: bool) {
        let now = self.world.now;
        self.report(store, |pod| {
            pod.ready = is_ready;
            pod.worked = is_ready;
            pod.since = Some(now);
        });
    }

    pub fn remove_node(&mut self, store: &str) {
        let node = self.world.fleet.nodes.get(store).unwrap().clone();
        self.world.fleet.apply(Event::Node(Change::Gone(node)));
    }
}
