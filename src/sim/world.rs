//! The simulated cluster's objects and its clock.

use std::collections::{BTreeMap, BTreeSet};

use jiff::{SignedDuration, Timestamp};

use super::registry::Registry;
use crate::fleet::node::{Effect, Taint, Toleration, UNREACHABLE};
use crate::fleet::resources::Quantities;
use crate::fleet::write::DeploymentSpec;
use crate::fleet::{Change, Event, Fleet, Labels, Meta, Node, OnDemand, Table, Template, labels};

const ZONES: [&str; 5] = ["central", "east", "north", "south", "west"];
pub(super) const HARDWARE: &str = "example.com/hardware";

/// Something that happens a little later, as it would on a cluster.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Job {
    /// The controllers look at a Deployment.
    Reconcile(String),
    /// The scheduler and the kubelet look at a pod.
    Tend(String),
}

/// What a Deployment has that the slim types leave out.
#[derive(Clone, Debug)]
pub(super) struct App {
    pub spec: DeploymentSpec,
    pub sets: Vec<String>,
}

#[derive(Clone, Debug)]
pub(super) struct Set {
    pub deployment: String,
    pub template: Template,
    pub pods: Vec<String>,
}

#[derive(Clone, Debug)]
pub(super) struct Run {
    pub set: String,
    pub node: String,
    pub images: Vec<(String, String)>,
    pub tolerations: Vec<Toleration>,
    pub is_gated: bool,
    pub forbidden_sysctl: Option<String>,
    pub started: bool,
    /// When its containers next change by themselves.
    pub due: Timestamp,
}

/// A pod that a kubelet began to run.
#[derive(Clone, Debug, PartialEq)]
pub struct Started {
    pub store: String,
    pub image: String,
}

#[derive(Clone, Debug)]
pub struct World {
    pub fleet: Fleet,
    pub now: Timestamp,
    pub namespace: String,
    /// Since they were last taken.
    pub events: Vec<Event>,
    pub started: Vec<Started>,
    /// Stores, each with a tag that crashes there.
    pub(super) crashes: BTreeSet<(String, String)>,
    /// How far each store's clock is ahead.
    pub(super) skews: BTreeMap<String, SignedDuration>,
    pub(super) registry: Registry,
    pub(super) apps: BTreeMap<String, App>,
    pub(super) sets: BTreeMap<String, Set>,
    pub(super) runs: BTreeMap<String, Run>,
    jobs: BTreeSet<(Timestamp, Job)>,
    counter: u64,
    random: fastrand::Rng,
}

impl World {
    pub fn new(stores: usize, seed: u64, now: Timestamp) -> Self {
        let mut world = Self {
            fleet: Fleet {
                neighbours: OnDemand::Loaded(Table::default()),
                namespaces: OnDemand::Loaded(Table::default()),
                limit_ranges: OnDemand::Loaded(Table::default()),
                claims: OnDemand::Loaded(Table::default()),
                disks: OnDemand::Loaded(Table::default()),
                priority_classes: OnDemand::Loaded(Table::default()),
                ..Fleet::default()
            },
            now,
            namespace: "retail".to_owned(),
            events: Vec::new(),
            started: Vec::new(),
            crashes: BTreeSet::new(),
            skews: BTreeMap::new(),
            registry: Registry::default(),
            apps: BTreeMap::new(),
            sets: BTreeMap::new(),
            runs: BTreeMap::new(),
            jobs: BTreeSet::new(),
            counter: 0,
            random: fastrand::Rng::with_seed(seed),
        };
        (1..=stores).for_each(|number| world.open_store(number));
        world
    }

    pub fn store_name(number: usize) -> String {
        format!("store-{number:04}")
    }

    pub fn open_store(&mut self, number: usize) {
        let name = Self::store_name(number);
        let arch = if number.is_multiple_of(50) {
            "arm64"
        } else {
            "amd64"
        };
        let hardware = (HARDWARE, if number % 7 == 3 { "mk2" } else { "mk3" });
        let labels = [
            (labels::HOSTNAME, name.as_str()),
            (labels::ARCH, arch),
            (labels::ZONE, ZONES[number % ZONES.len()]),
            hardware,
        ]
        .into_iter()
        .collect();
        let room: Quantities = [("cpu", "4"), ("memory", "16Gi")]
            .into_iter()
            .filter_map(|(name, amount)| Some((name.to_owned(), amount.parse().ok()?)))
            .collect();
        let node = Node {
            name,
            labels,
            ready: true,
            since: Some(self.now),
            boot_id: format!("boot-{number}").into(),
            allocatable: (&room).into(),
            max_pods: 110,
            ..Node::default()
        };
        self.emit(Event::Node(Change::Put(node)));
    }

    pub fn edit_node(&mut self, store: &str, edit: impl FnOnce(&mut Node)) {
        let Some(mut node) = self.fleet.nodes.get(store).cloned() else {
            return;
        };
        edit(&mut node);
        self.emit(Event::Node(Change::Put(node)));
        self.wake_pods(store);
    }

    pub fn set_online(&mut self, store: &str, online: bool) {
        // The control plane notes a silence, and the kubelet its own return.
        let now = if online {
            self.time_on(store)
        } else {
            self.now
        };
        if self
            .fleet
            .nodes
            .get(store)
            .is_some_and(|node| node.ready != online)
        {
            self.edit_node(store, |node| {
                (node.ready, node.since) = (online, Some(now));
                node.taints.retain(|taint| !taint.follows_link());
                node.taints.extend((!online).then(|| Taint {
                    key: UNREACHABLE.to_owned(),
                    value: String::new(),
                    effect: Effect::NoSchedule,
                }));
            });
        }
    }

    pub(super) fn wake_pods(&mut self, store: &str) {
        let pods: Vec<_> = self
            .runs
            .iter()
            .filter(|(_, run)| run.node == store)
            .map(|(uid, _)| uid.clone())
            .collect();
        for uid in pods {
            self.soon(Job::Tend(uid), 1..50);
        }
    }

    /// When the cluster next does something by itself.
    pub fn next_job(&self) -> Option<Timestamp> {
        self.jobs.first().map(|(at, _)| *at)
    }

    pub fn advance_to(&mut self, time: Timestamp) {
        while self.next_job().is_some_and(|at| at <= time)
            && let Some((at, job)) = self.jobs.pop_first()
        {
            self.now = self.now.max(at);
            match job {
                Job::Reconcile(name) => self.reconcile(&name),
                Job::Tend(uid) => self.tend(&uid),
            }
        }
        self.now = self.now.max(time);
    }

    /// Returns when it will be done.
    pub(super) fn soon(&mut self, job: Job, millis: std::ops::Range<i64>) -> Timestamp {
        let delay = SignedDuration::from_millis(self.random.i64(millis));
        self.after(job, delay)
    }

    pub(super) fn after(&mut self, job: Job, delay: SignedDuration) -> Timestamp {
        let at = self.now.checked_add(delay).unwrap_or(Timestamp::MAX);
        self.jobs.insert((at, job));
        at
    }

    pub(super) fn emit(&mut self, event: Event) {
        self.events.push(event.clone());
        self.fleet.apply(event);
    }

    pub(super) fn serial(&mut self) -> String {
        self.counter += 1;
        self.counter.to_string()
    }

    pub(super) fn new_meta(&mut self, name: &str, labels: Labels) -> Meta {
        let (namespace, version) = (self.namespace.clone(), self.serial());
        Meta {
            name: name.to_owned(),
            namespace,
            uid: format!("uid-{version}"),
            version,
            labels,
            created: self.now,
            ..Meta::default()
        }
    }
}
