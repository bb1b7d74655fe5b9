//! The simulated cluster's objects and its clock.

use std::collections::{BTreeMap, BTreeSet};

use jiff::{SignedDuration, Timestamp};

use super::assumed::Assumed;
use super::registry::Registry;
use crate::fleet::node::Toleration;
use crate::fleet::stack::{ApiResource, StorageClass};
use crate::fleet::write::DeploymentSpec;
use crate::fleet::{
    Change, ClusterId, Event, Fleet, Labels, Meta, OnDemand, ReleaseNumber, Table, Template, labels,
};
use crate::port::StoredSecret;
use crate::rollout::record::Adoption;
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
    /// The controller of the adopted workload looks at it.
    Adopted,
}

/// What a Deployment has that the slim types leave out.
#[derive(Clone, Debug)]
pub(super) struct DeploymentState {
    /// It is `None` for a copy of one that no release on record has made. That stays as it is until it is written.
    pub spec: Option<DeploymentSpec>,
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

impl Purpose {
    pub fn of(pod: &Meta) -> Self {
        match &pod.owner {
            None => Self::Pull,
            Some(owner) if owner.kind == "Job" => Self::RunOnce,
            Some(_) => Self::Serve,
        }
    }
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
    /// The release under which it was made.
    pub release: Option<ReleaseNumber>,
    /// These two are for a copy of a real fleet. A pod that had a fault there keeps it.
    pub keeps_its_fault: bool,
    pub up_since: Option<Timestamp>,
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
    /// In a copy of a real fleet, this says what pods do, and the words in their tags mean nothing.
    pub(super) assumed: Option<Assumed>,
    /// The nodes of each store that has several, under the store's label.
    pub(super) nodes_of_stores: BTreeMap<String, Vec<String>>,
    pub(super) adoption: Option<Adoption>,
    /// It is set where the world is one store's cluster.
    pub(super) cluster: Option<Arc<ClusterId>>,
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
    pub(super) counter: u64,
    random: fastrand::Rng,
}

impl World {
    pub fn new(stores: usize, seed: u64, now: Timestamp) -> Self {
        let fleet = Fleet {
            neighbours: OnDemand::Loaded(Table::default()),
            namespaces: OnDemand::Loaded(Table::default()),
            limit_ranges: OnDemand::Loaded(Table::default()),
            claims: OnDemand::Loaded(Table::default()),
            disks: OnDemand::Loaded(Table::default()),
            priority_classes: OnDemand::Loaded(Table::default()),
            ..Fleet::default()
        };
        let mut world = Self::holding(fleet, seed, now);
        world.load_stack_tables();
        for number in 1..=stores {
            world.open_store(number);
        }
        world
    }

    pub(super) fn holding(fleet: Fleet, seed: u64, now: Timestamp) -> Self {
        Self {
            fleet,
            now,
            assumed: None,
            nodes_of_stores: BTreeMap::new(),
            adoption: None,
            cluster: None,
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
        }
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
            .apply(Event::StorageClass(Change::listed([class])));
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
                Job::Adopted => self.run_adopted_workload(),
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

    pub fn emit(&mut self, event: Event) {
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
            cluster: self.cluster.clone(),
            ..Meta::default()
        }
    }
}
