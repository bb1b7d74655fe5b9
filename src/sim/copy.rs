//! Making a world of a real fleet. The watches keep no templates, so those are rendered again from the record.

use std::sync::Arc;

use jiff::Timestamp;

use super::assumed::Assumed;
use super::replica_sets::owner;
use super::stack_api::full_name;
use super::world::{DeploymentState, Job, PodState, Purpose, ReplicaSetState, StackState, World};
use crate::fleet::stack::{Category, Live};
use crate::fleet::write::DeploymentSpec;
use crate::fleet::{Change, Event, Fleet, Look, NodeGroup, OnDemand, Pod, Stamp, Table, Template};
use crate::rollout::health::{Index, Observed};
use crate::rollout::record::{Entry, Record};
use crate::rollout::render::stack::Plan;
use crate::rollout::render::{self};
use crate::rollout::spec::{Method, Site, Spec, Variant, names};

/// It is above any resource version of a real cluster, so that each simulated change is later than all that was copied.
const FIRST_VERSION: u64 = 1 << 62;

impl World {
    /// The cluster that has the record, with the rollout's stores unless those are clusters of their own.
    pub fn copy_of(record: &Record, fleet: &Fleet, assumed: &Assumed, now: Timestamp) -> Self {
        let mut world = Self::bare_copy(fleet, assumed, now);
        world.namespace.clone_from(&record.namespace);
        world.adoption.clone_from(&record.adoption);
        if !record.has_clusters() {
            world.take_over_pods(fleet);
            let index = Index::new(record, fleet);
            for entry in &record.stores {
                world.copy_store(record, entry, &index.observe(&entry.name));
            }
        }
        world
    }

    /// One store's own cluster, as it was last seen.
    pub fn copy_of_cluster(
        record: &Record,
        entry: &Entry,
        observed: &Observed,
        assumed: &Assumed,
        now: Timestamp,
    ) -> Option<Self> {
        let look = observed.site.as_ref()?.look()?;
        let mut world = Self::bare_copy(&look.fleet, assumed, now);
        // No namespace of it is the record's.
        world.namespace.clear();
        world.cluster = Some(Arc::clone(&look.id));
        if !world.fleet.namespaces.answered() {
            world.fleet.namespaces = OnDemand::Loaded(Table::default());
        }
        for kind in record.stack_resources() {
            if world.fleet.stacks.table(&kind).is_none() {
                world
                    .fleet
                    .apply(Event::StackObject(kind, Change::Listed(Vec::new())));
            }
        }
        world.take_over_pods(&look.fleet);
        world.copy_store(record, entry, observed);
        for existing in look.existing.iter() {
            let others = Live {
                stamp: None,
                ..existing.clone()
            };
            world.fleet.apply(Event::StackObject(
                Arc::clone(&existing.resource),
                Change::Put(others),
            ));
            world.copy_stack_object(existing, None);
        }
        Some(world)
    }

    /// What a visit to this copy of a cluster finds, after the one that found `last`.
    pub fn look_after(&self, last: &Look) -> Look {
        let objects = self.fleet.stacks.objects();
        let existing = objects.filter(|live| live.stamp.is_none() && !live.is_claim());
        let nodes = self.fleet.nodes.shared().cloned().collect();
        Look {
            at: self.now,
            whole_at: self.now,
            fleet: Arc::new(self.fleet.clone()),
            nodes: Arc::new(NodeGroup::new(last.id.store.clone(), nodes)),
            existing: existing.cloned().collect(),
            ..last.clone()
        }
    }

    fn bare_copy(fleet: &Fleet, assumed: &Assumed, now: Timestamp) -> Self {
        let mut world = Self::holding(fleet.clone(), 0, now);
        world.assumed = Some(assumed.clone());
        world.fleet.stacks.trusts_the_unseen = true;
        world.counter = FIRST_VERSION;
        world
    }

    /// A simulated pod is in the table of own pods, and nowhere else that could outlast it.
    fn take_over_pods(&mut self, fleet: &Fleet) {
        for pod in fleet.own_pods() {
            self.fleet
                .apply(Event::Neighbour(Change::Gone(pod.clone())));
        }
        // A simulated stack's workloads own their pods directly.
        for set in fleet
            .stacks
            .objects()
            .filter(|live| live.category() == Category::ReplicaSet)
        {
            self.fleet.apply(Event::StackObject(
                Arc::clone(&set.resource),
                Change::Gone(set.clone()),
            ));
        }
        for pull_pod in fleet.own_pods().filter(|pod| pod.meta.owner.is_none()) {
            self.copy_pod(pull_pod.clone(), None, "");
        }
    }

    fn copy_store(&mut self, record: &Record, entry: &Entry, observed: &Observed) {
        let Some(site) = &observed.site else {
            return;
        };
        if site.lone_node().is_none() {
            let nodes = site.nodes().map(|node| node.name.clone()).collect();
            self.nodes_of_stores
                .insert(names::store_label(&entry.name), nodes);
        }
        let store = Copied {
            record,
            entry,
            site,
        };
        self.copy_deployment(store, observed);
        self.copy_stack(store, observed);
    }

    fn copy_deployment(&mut self, store: Copied, observed: &Observed) {
        let Some(deployment) = observed.deployment else {
            return;
        };
        let name = &deployment.meta.name;
        let mut sets = observed.sets.clone();
        sets.sort_by_key(|set| set.revision);
        let spec = store.deployment(deployment.stamp.as_ref());

        for set in &sets {
            let template = store
                .deployment(set.stamp.as_ref())
                .map(|spec| spec.template);
            // Of the ReplicaSets that render alike, as after an edit by hand, the controller has chosen one.
            let is_passed_over = template.as_ref() == spec.as_ref().map(|spec| &spec.template)
                && !observed.is_current(set);
            let state = ReplicaSetState {
                deployment: name.clone(),
                template: template.filter(|_| !is_passed_over).unwrap_or_default(),
                pods: observed
                    .pods_of(set)
                    .map(|pod| pod.meta.uid.clone())
                    .collect(),
            };
            self.sets.insert(set.meta.name.clone(), state);
            for pod in observed.pods_of(set) {
                self.copy_pod(pod.clone(), Some(&set.meta.name), &store.entry.name);
            }
        }

        let state = DeploymentState {
            spec,
            sets: sets.iter().map(|set| set.meta.name.clone()).collect(),
        };
        self.deployments.insert(name.clone(), state);
        if store.entry.is_in_flight() {
            self.soon(Job::Reconcile(name.clone()), 20..250);
        }
    }

    fn copy_stack(&mut self, store: Copied, observed: &Observed) {
        let objects = observed.stack.iter().flat_map(|objects| &objects.all);
        for live in objects.filter(|live| live.category() != Category::ReplicaSet) {
            // Only a workload that is under way will make a pod from the template that it has.
            let is_under_way = store.entry.is_in_flight() && live.category().has_pods();
            self.copy_stack_object(
                live,
                is_under_way.then(|| store.stack_template(live)).flatten(),
            );
            for pod in observed
                .pods
                .iter()
                .filter(|pod| names::is_labelled_for(pod, live))
            {
                let mut pod = Pod::clone(pod);
                pod.meta.owner = Some(owner(&live.resource.kind, &live.meta));
                if let Some(state) = self.stack_objects.get_mut(&live.meta.uid) {
                    state.pods.push(pod.meta.uid.clone());
                }
                self.copy_pod(pod, None, &store.entry.name);
            }
            if is_under_way && live.category().keeps_running() {
                self.soon(Job::Manage(live.meta.uid.clone()), 20..250);
            }
        }
    }

    fn copy_stack_object(&mut self, live: &Live, template: Option<(Template, bool)>) {
        let (template, surges) = template.unzip();
        let state = StackState {
            resource: Arc::clone(&live.resource),
            template,
            surges: surges.unwrap_or_default(),
            pods: Vec::new(),
        };
        let name = full_name(&live.resource, &live.meta.namespace, &live.meta.name);
        self.stack_names.insert(name, live.meta.uid.clone());
        self.stack_objects.insert(live.meta.uid.clone(), state);
    }

    /// `store` stands in for the node of a pod that has none yet.
    fn copy_pod(&mut self, pod: Pod, set: Option<&str>, store: &str) {
        let is_starting = !pod.worked && pod.containers.iter().all(|it| it.restarts == 0);
        let keeps_its_fault = !pod.worked && (pod.fault().is_some() || !is_starting);
        let nodes = self.nodes_of_stores.get(&names::store_label(store));
        let likely_node = nodes
            .and_then(|nodes| nodes.first())
            .map_or(store, String::as_str);
        let mut state = PodState {
            purpose: Purpose::of(&pod.meta),
            set: set.map(str::to_owned),
            node: pod.node.as_deref().unwrap_or(likely_node).to_owned(),
            // Its kubelet may not have reported them yet.
            images: vec![("app".to_owned(), String::new())],
            tolerations: Vec::new(),
            is_gated: pod.unschedulable.is_some(),
            forbidden_sysctl: None,
            has_started: true,
            release: self.release_of(&pod.meta),
            keeps_its_fault,
            up_since: None,
            due: self.now,
        };
        let tend = Job::Tend(pod.meta.uid.clone());
        match &self.assumed {
            Some(assumed) if is_starting => state.due = self.after(tend, assumed.start),
            // It may have a crash to come.
            Some(assumed) if assumed.fault.is_some() || pod.meta.deleting => {
                self.soon(tend, 1..50);
            }
            _ => {}
        }
        self.pods.insert(pod.meta.uid.clone(), state);
        self.emit(Event::Pod(Change::Put(pod)));
    }
}

/// A store, with what it takes to render its objects.
#[derive(Clone, Copy)]
struct Copied<'a> {
    record: &'a Record,
    entry: &'a Entry,
    site: &'a Site<'a>,
}

impl<'a> Copied<'a> {
    /// What an object with this stamp was rendered from.
    fn origin(&self, stamp: Option<&Stamp>) -> Option<(&'a Spec, Method, &'a Variant)> {
        let stamp = stamp.filter(|stamp| stamp.record == self.record.id)?;
        let admission = self.entry.admission.as_ref()?;
        let variant = if stamp.serial == admission.serial {
            &admission.variant
        } else {
            &admission.previous_variant
        };
        Some((
            &self.record.find_release(stamp.release)?.spec,
            admission.method,
            variant,
        ))
    }

    fn deployment(&self, stamp: Option<&Stamp>) -> Option<DeploymentSpec> {
        let (spec, method, variant) = self.origin(stamp)?;
        let objects =
            render::objects_of_variant(&self.record.name, spec, self.site, method, variant);
        Some(objects.ok()?.deployment.spec)
    }

    /// It comes with whether the workload surges.
    fn stack_template(&self, live: &Live) -> Option<(Template, bool)> {
        let (spec, method, variant) = self.origin(live.stamp.as_ref())?;
        let plan = Plan::new(&self.record.name, spec, self.site, variant)?;
        let position = plan
            .stack
            .components()
            .iter()
            .position(|it| it.describes(live))?;
        let rendered = plan.render(position, method).ok()?;
        Some((rendered.template?, rendered.object.surges(live.category())))
    }
}
