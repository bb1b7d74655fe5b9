//! What each store of a stack has in the cluster, found by its labels.

use std::collections::HashMap;

use crate::fleet::stack::{Category, Live};
use crate::fleet::{Fleet, Look, Pod, Stamp, labels};
use crate::rollout::render::stack::Plan;
use crate::rollout::spec::stack::Component;
use crate::rollout::spec::{Site, Stack, names};

pub struct StackIndex<'a> {
    rollout: String,
    /// These two are under their store's label.
    objects: HashMap<&'a str, Vec<&'a Live>>,
    pods: HashMap<&'a str, Vec<&'a Pod>>,
    /// They are under their namespace, as a claim may be one that somebody else has made.
    claims: HashMap<&'a str, Vec<&'a Live>>,
}

/// One store's objects. Those that a controller has made are left out, except for ReplicaSets and claims.
#[derive(Clone, Default)]
pub struct StackObjects<'a> {
    pub all: Vec<&'a Live>,
    /// In a store that is a cluster, those that have the name of one of the stack's and are somebody else's.
    pub existing: &'a [Live],
}

impl<'a> StackIndex<'a> {
    pub fn new(rollout: &str, fleet: &'a Fleet) -> Self {
        let mut index = Self {
            rollout: rollout.to_owned(),
            objects: HashMap::new(),
            pods: HashMap::new(),
            claims: HashMap::new(),
        };
        for live in fleet.stacks.objects() {
            if live.category() == Category::Claim {
                index
                    .claims
                    .entry(&live.meta.namespace)
                    .or_default()
                    .push(live);
            } else if is_written_by(rollout, live) || is_replica_set_of(rollout, live) {
                index.objects.entry(&live.store).or_default().push(live);
            }
        }
        for pod in fleet.stacks.pods.iter() {
            let own = &pod.meta.labels;
            if own.get(labels::ROLLOUT) == Some(rollout) && own.get(labels::PULL).is_none() {
                let store = own.get(labels::STORE).unwrap_or_default();
                index.pods.entry(store).or_default().push(pod);
            }
        }
        index
    }

    /// For a store that is gone, and so has no site, they are those of any namespace.
    pub fn on(&self, store: &str, site: Option<&Site<'a>>) -> (StackObjects<'a>, Vec<&'a Pod>) {
        if let Some(look) = site.and_then(Site::look) {
            return StackObjects::in_cluster(self.rollout.as_str(), look);
        }
        let label = names::store_label(store);
        let mut all = self
            .objects
            .get(label.as_str())
            .cloned()
            .unwrap_or_default();
        let mut pods = self.pods.get(label.as_str()).cloned().unwrap_or_default();
        if let Some(site) = site {
            all.retain(|live| live.meta.namespace == site.namespace());
            pods.retain(|pod| pod.meta.namespace == site.namespace());
        }
        let first: Option<&'a Live> = all.first().copied();
        let namespace = site
            .map(Site::namespace)
            .or(first.map(|live| live.meta.namespace.as_str()));
        all.extend(
            namespace
                .and_then(|namespace| self.claims.get(namespace))
                .into_iter()
                .flatten(),
        );
        (StackObjects { all, existing: &[] }, pods)
    }

    /// The label of each store that has an object.
    pub fn stores(&self) -> impl Iterator<Item = &'a str> {
        self.objects.keys().copied()
    }
}

/// Controllers copy labels and annotations to what they make, which then has an owner.
fn is_written_by(rollout: &str, live: &Live) -> bool {
    *live.rollout == *rollout && live.stamp.is_some() && live.meta.owner.is_none()
}

fn is_replica_set_of(rollout: &str, live: &Live) -> bool {
    *live.rollout == *rollout && live.category() == Category::ReplicaSet
}

impl<'a> StackObjects<'a> {
    /// A visit brings only what is this rollout's and this store's, and the claims.
    pub fn in_cluster(rollout: &str, look: &'a Look) -> (Self, Vec<&'a Pod>) {
        let stacks = &look.fleet.stacks;
        let is_its_own = |live: &&Live| {
            live.is_claim() || is_written_by(rollout, live) || is_replica_set_of(rollout, live)
        };
        let objects = Self {
            all: stacks.objects().filter(is_its_own).collect(),
            existing: &look.existing,
        };
        let pods = stacks
            .pods
            .iter()
            .filter(|pod| pod.meta.labels.get(labels::PULL).is_none());
        (objects, pods.collect())
    }

    pub fn find(&self, component: &Component) -> Option<&'a Live> {
        let mut all = self.all.iter().copied();
        all.find(|live| component.describes(live) && !live.is_copy)
    }

    pub fn find_existing(&self, component: &Component) -> Option<&'a Live> {
        self.existing.iter().find(|live| component.describes(live))
    }

    /// Those that a release could only get by adopting them. A namespace is used as it is.
    pub fn in_the_way(&self, stack: &Stack) -> Vec<&'a Live> {
        let found = stack
            .components()
            .iter()
            .filter_map(|component| self.find_existing(component));
        found
            .filter(|live| live.category() != Category::Namespace)
            .collect()
    }

    pub fn has_copy(&self, plan: &Plan, position: usize) -> bool {
        let is_it = |live: &&Live| {
            live.marks.object == plan.copy(position)
                && live.meta.namespace == plan.namespace(position)
        };
        self.all.iter().any(|live| live.is_copy && is_it(live))
    }

    pub fn of(&self, category: Category) -> impl Iterator<Item = &'a Live> {
        self.all
            .iter()
            .copied()
            .filter(move |live| live.category() == category)
    }

    /// Each is as `NAMESPACE/NAME`.
    pub fn claims(&self) -> Vec<String> {
        let claims = self.of(Category::Claim).map(|claim| &claim.meta);
        claims
            .map(|claim| format!("{}/{}", claim.namespace, claim.name))
            .collect()
    }

    /// Those that rollwave has written and may delete: no claim, and nothing that is on its way out.
    pub fn written(&self) -> impl Iterator<Item = &'a Live> {
        let all = self.all.iter().copied();
        all.filter(|live| {
            !matches!(live.category(), Category::Claim | Category::ReplicaSet)
                && !live.meta.deleting
        })
    }

    /// All of those but the ones that are to stay, with the copies that their pods use.
    pub fn unkept(&self) -> impl Iterator<Item = &'a Live> {
        let is_needed = |copy: &Live| {
            self.written()
                .any(|live| live.stays() && live.copies.contains(&copy.marks.object))
        };
        self.written()
            .filter(move |live| !(live.stays() || live.is_copy && is_needed(live)))
    }

    /// The stamp of the latest admission that this record has written.
    pub fn newest_stamp(&self, record_id: &str) -> Option<&'a Stamp> {
        let stamps = self.all.iter().filter_map(|live| live.stamp.as_ref());
        stamps
            .filter(|stamp| stamp.record == record_id)
            .max_by_key(|stamp| (stamp.serial, stamp.at))
    }

    /// What a removal leaves behind does not count.
    pub fn has_a_workload(&self) -> bool {
        self.written()
            .any(|live| live.category().has_pods() && !live.is_kept)
    }
}
