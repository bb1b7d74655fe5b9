//! The simulated cluster's objects and its clock.

use std::collections::{BTreeMap, BTreeSet};

use jiff::{SignedDuration, Timestamp};

use super::registry::Registry;
use crate::fleet::node::Toleration;
use crate::fleet::stack::{ApiResource, StorageClass};
use crate::fleet::write::DeploymentSpec;
use crate::fleet::{Change, Event, Fleet, Labels, Meta, OnDemand, Table, Template, labels};
use crate::port::StoredSecret;
use std::sync::Arc;

/// Something that happens a little later, as it would on a cluster.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Job {
    /// The controllers look at a Deployment.
    Reconcile(String),
    /// A controller looks at a stack's workload or Job, which has this uid.
    Manage(String),
    /// The scheduler and the kubelet look at a pod.
    Tend(String),
}

/// What a Deployment has that the slim types leave out.
#[derive(Clone, Debug)]
pub(super) struct DeploymentState {
    pub spec: DeploymentSpec,
    /// The names of its ReplicaSets, the oldest first.
    pub sets: Vec<String>,
}

/// The same for a ReplicaSet.
#[derive(Clone, Debug)]
pub(super) struct ReplicaSetState {
    pub deployment: String,
    pub template: Template,
    /// The uids of its pods.
    pub pods: Vec<String>,
}

/// The same for an object of a stack.
#[derive(Clone, Debug)]
pub(super) struct StackState {
    pub resource: Arc<ApiResource>,
    pub template: Option<Template>,
    pub surges: bool,
    /// The uids of its pods.
    pub pods: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Purpose {
    Serve,
    RunOnce,
    /// It only fetches images, and ends.
    Pull,
}

/// The same for a pod.
#[derive(Clone, Debug)]
pub(super) struct PodState {
    pub purpose: Purpose,
    /// The name of its ReplicaSet.
    pub set: Option<String>,
    /// The node that it is pinned to.
    pub node: String,
    /// Each container's name and image.
    pub images: Vec<(String, String)>,
    pub tolerations: Vec<Toleration>,
    pub is_gated: bool,
    pub forbidden_sysctl: Option<String>,
    pub has_started: bool,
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
    /// What has changed since the events were last taken.
    pub events: Vec<Event>,
    pub started: Vec<Started>,
    /// Stores, each with a tag that crashes there.
    pub(super) crashes: BTreeSet<(String, String)>,
    /// How far each store's clock is ahead.
    pub(super) skews: BTreeMap<String, SignedDuration>,
    pub(super) registry: Registry,
    pub(super) deployments: BTreeMap<String, DeploymentState>,
    pub(super) sets: BTreeMap<String, ReplicaSetState>,
    /// By uid.
    pub(super) pods: BTreeMap<String, PodState>,
    /// By uid, and the uids by kind, namespace and name.
    pub(super) stack_objects: BTreeMap<String, StackState>,
    pub(super) stack_names: BTreeMap<String, String>,
    pub(super) secrets: BTreeMap<String, StoredSecret>,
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
            deployments: BTreeMap::new(),
            sets: BTreeMap::new(),
            pods: BTreeMap::new(),
            stack_objects: BTreeMap::new(),
            stack_names: BTreeMap::new(),
            secrets: BTreeMap::new(),
            jobs: BTreeSet::new(),
            counter: 0,
            random: fastrand::Rng::with_seed(seed),
        };
        world.load_stack_tables();
        for number in 1..=stores {
            world.open_store(number);
        }
        world
    }

    fn load_stack_tables(&mut self) {
        let class = StorageClass {
            meta: Meta {
                name: "local".to_owned(),
                ..Meta::default()
            },
            is_default: true,
            provisions: true,
            waits_for_a_pod: true,
            allowed_nodes: None,
        };
        self.fleet
            .apply(Event::StorageClass(Change::Listed(vec![class])));
        self.fleet
            .apply(Event::StackPod(Change::Listed(Vec::new())));
        for resource in ApiResource::usual() {
            self.fleet
                .apply(Event::StackObject(resource, Change::Listed(Vec::new())));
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
                Job::Manage(uid) => self.manage(&uid),
                Job::Tend(uid) => self.tend(&uid),
            }
        }
        self.now = self.now.max(time);
    }

    /// Queues a job after a random delay, and returns when it will be done.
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
        if let Event::Pod(change @ (Change::Put(pod) | Change::Gone(pod))) = &event
            && pod.meta.labels.get(labels::HOME).is_some()
        {
            self.emit(Event::StackPod(change.clone()));
        }
        self.events.push(event.clone());
        self.fleet.apply(event);
    }

    pub(super) fn serial(&mut self) -> String {
        self.counter += 1;
        self.counter.to_string()
    }

    pub(super) fn new_meta(&mut self, name: &str, labels: Labels) -> Meta {
        let version = self.serial();
        Meta {
            name: name.to_owned(),
            namespace: self.namespace.clone(),
            uid: format!("uid-{version}"),
            version,
            labels,
            created: self.now,
            ..Meta::default()
        }
    }
}
