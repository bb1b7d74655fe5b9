//! What each store has in the cluster, found by ownership.

use std::collections::HashMap;

use jiff::SignedDuration;

use super::adopted::{Adopted, AdoptedIndex};
use super::sight::{Identities, Sight};
use super::stack_objects::{StackIndex, StackObjects};
use crate::fleet::stack::Live;
use crate::fleet::{Deployment, Fleet, Meta, Node, Pod, ReleaseNumber, ReplicaSet, Stamp};
use crate::rollout::record::{Admission, Entry, Record};
use crate::rollout::spec::{Method, Site, Sites, names};
use jiff::Timestamp;

/// A watch that lags for longer than this has made the view stale.
pub(super) const LONGEST_LAG: SignedDuration = SignedDuration::from_secs(30);

/// A rollout's objects, arranged so that each store's are quick to find.
pub struct Index<'a> {
    pub fleet: &'a Fleet,
    pub sites: Sites<'a>,
    rollout: String,
    record_id: String,
    /// They are under the uid of their Deployment.
    sets: HashMap<&'a str, Vec<&'a ReplicaSet>>,
    /// They are under the uid of their ReplicaSet.
    pods: HashMap<&'a str, Vec<&'a Pod>>,
    /// The pods that pull images have no owner, and are under their names.
    pull_pods: HashMap<&'a str, &'a Pod>,
    adopted: Option<AdoptedIndex<'a>>,
    stack: Option<StackIndex<'a>>,
    identities: Identities<'a>,
}

/// A store's site, its Deployment, and the Deployment's ReplicaSets with their pods.
#[derive(Clone, Default)]
pub struct Observed<'a> {
    /// It is `None` for a store that is gone.
    pub site: Option<Site<'a>>,
    pub sight: Sight,
    pub deployment: Option<&'a Deployment>,
    /// The Deployment's stamp, if it is this record's.
    pub stamp: Option<&'a Stamp>,
    pub sets: Vec<&'a ReplicaSet>,
    pub pods: Vec<&'a Pod>,
    /// The ReplicaSet that the controller chose for the last stamped write, once it has.
    pub current_set: Option<&'a ReplicaSet>,
    /// It is set while the rollout has an adopted workload, whose pods are among `pods` too.
    pub adopted: Option<Adopted<'a>>,
    /// A stack has these in place of a Deployment, and the newest of their stamps.
    pub stack: Option<StackObjects<'a>>,
}

impl<'a> Index<'a> {
    pub fn new(record: &Record, fleet: &'a Fleet) -> Self {
        let all = fleet
            .with_clusters_of(&record.name)
            .flat_map(Fleet::own_pods);
        let unowned = all.filter(|pod| pod.meta.owner.is_none());
        Self {
            fleet,
            sites: record.sites(fleet),
            rollout: record.name.clone(),
            record_id: record.id.clone(),
            sets: by_owner(fleet.replica_sets.iter(), |set| &set.meta),
            pods: by_owner(fleet.pods.iter(), |pod| &pod.meta),
            pull_pods: unowned.map(|pod| (pod.meta.name.as_str(), pod)).collect(),
            adopted: AdoptedIndex::new(record, fleet),
            identities: Identities::new(record, fleet),
            stack: record
                .is_stack()
                .then(|| StackIndex::new(&record.name, fleet)),
        }
    }

    pub fn pull_pod(&self, name: &str) -> Option<&'a Pod> {
        self.pull_pods.get(name).copied()
    }

    /// The same as `observe`, with whether that will do to judge the store.
    pub fn observe_entry(&self, entry: &Entry) -> Observed<'a> {
        let mut observed = self.observe(&entry.name);
        if let Some(site) = &observed.site {
            observed.sight = self.identities.sight(entry, site);
        }
        if observed.sight.shows_another_cluster() {
            observed.stack = Some(StackObjects::default());
            observed.stamp = None;
            observed.pods.clear();
        }
        observed
    }

    pub fn observe(&self, store: &str) -> Observed<'a> {
        let mut observed = Observed {
            site: self.sites.of(store),
            adopted: self.adopted.as_ref().map(|adopted| adopted.on(store)),
            ..Observed::default()
        };
        if let Some(stack) = &self.stack {
            let (objects, pods) = stack.on(store, observed.site.as_ref());
            observed.stamp = objects.newest_stamp(&self.record_id);
            observed.stack = Some(objects);
            observed.pods = pods;
            return observed;
        }
        if let Some(adopted) = &observed.adopted {
            observed.pods.clone_from(&adopted.pods);
        }
        let name = names::deployment(&self.rollout, store);
        if let Some(deployment) = self.fleet.deployments.get(&name)
            && !deployment.meta.deleting
        {
            self.add_deployment(deployment, &mut observed);
        }
        observed
    }

    fn add_deployment(&self, deployment: &'a Deployment, observed: &mut Observed<'a>) {
        observed.deployment = Some(deployment);
        observed.stamp = deployment
            .stamp
            .as_ref()
            .filter(|stamp| stamp.record == self.record_id);
        if let Some(sets) = self.sets.get(deployment.meta.uid.as_str()) {
            observed.sets.clone_from(sets);
        }
        for set in &observed.sets {
            if let Some(pods) = self.pods.get(set.meta.uid.as_str()) {
                observed.pods.extend(pods);
            }
        }
        let stamped = observed
            .sets
            .iter()
            .filter(|set| set.stamp == deployment.stamp);
        observed.current_set = stamped.max_by_key(|set| set.revision).copied();
    }
}

impl<'a> Observed<'a> {
    /// For one store. Looking at many this way would index the fleet each time.
    pub fn of(record: &Record, fleet: &'a Fleet, store: &str) -> Self {
        Index::new(record, fleet).observe(store)
    }

    /// The node that is the store, where stores are nodes.
    pub fn node(&self) -> Option<&'a Node> {
        self.site.as_ref()?.lone_node()
    }

    /// The time to judge it at. No deadline passes for a cluster until a visit has seen it pass.
    pub fn time(&self, now: Timestamp) -> Timestamp {
        match (&self.site, &self.sight) {
            (Some(site), Sight::Clear) => site.seen_at(now),
            _ => now,
        }
    }

    pub fn is_online(&self) -> bool {
        self.site.as_ref().is_some_and(Site::is_online)
    }

    /// The adopted workload's side of the store, if an admission sends it there.
    pub fn handed_back(&self, admission: &Admission) -> Option<&Adopted<'a>> {
        let goes_there = admission.release == Some(ReleaseNumber::ADOPTED);
        self.adopted.as_ref().filter(|_| goes_there)
    }

    /// Whether a pod of this ReplicaSet works, as far as its kubelet last said.
    pub fn has_a_working_pod(&self, set: &ReplicaSet) -> bool {
        self.live_pods_of(set).any(|pod| pod.worked)
    }

    /// The same for a workload of a stack.
    pub fn has_a_working_pod_of(&self, workload: &Live) -> bool {
        let mut working = self.pods.iter().filter(|pod| pod.is_live() && pod.worked);
        working.any(|pod| names::is_labelled_for(pod, workload))
    }

    /// A stack's claims, each as `NAMESPACE/NAME`.
    pub fn claims(&self) -> Vec<String> {
        self.stack.iter().flat_map(StackObjects::claims).collect()
    }

    /// Whether the rollout has a workload there, by this record or by an earlier one.
    pub fn has_a_workload(&self) -> bool {
        self.deployment.is_some()
            || self
                .stack
                .as_ref()
                .is_some_and(StackObjects::has_a_workload)
    }

    /// The same for the store's own Deployment.
    pub fn own_pod_works(&self) -> bool {
        self.sets.iter().any(|set| self.has_a_working_pod(set))
    }

    /// Whether it must keep its own pod, because the adopted workload cannot take it back.
    pub fn cannot_be_handed_back(&self) -> bool {
        let is_tampered_with = self
            .adopted
            .as_ref()
            .is_some_and(|adopted| adopted.is_tampered_with);
        is_tampered_with && self.own_pod_works()
    }

    pub fn has_pod(&self, pod: &Pod) -> bool {
        self.pods.iter().any(|own| own.meta.uid == pod.meta.uid)
    }

    pub fn pods_of(&self, set: &ReplicaSet) -> impl Iterator<Item = &'a Pod> {
        self.pods
            .iter()
            .copied()
            .filter(|pod| pod.is_owned_by(&set.meta))
    }

    pub fn live_pods_of(&self, set: &ReplicaSet) -> impl Iterator<Item = &'a Pod> {
        self.pods_of(set).filter(|pod| pod.is_live())
    }

    pub fn is_current(&self, set: &ReplicaSet) -> bool {
        self.current_set
            .is_some_and(|current| current.meta.uid == set.meta.uid)
    }

    /// The ReplicaSets of other templates that have, or still want, a pod.
    pub fn old_sets(&self) -> impl Iterator<Item = &'a ReplicaSet> {
        let is_in_use =
            |set: &ReplicaSet| set.replicas > 0 || self.live_pods_of(set).next().is_some();
        self.sets
            .iter()
            .copied()
            .filter(move |set| !self.is_current(set) && is_in_use(set))
    }

    /// Once a rollback's template is written: the ReplicaSets of the withdrawn version, which must be scaled to zero by
    /// hand. The controller would leave them until the old pod is ready, and on a store that is offline that starts the
    /// withdrawn version on reconnection.
    pub fn withdrawn_sets(&self, admission: &Admission) -> Vec<&'a ReplicaSet> {
        let withdraws_a_surge = admission.is_rollback
            && admission.method == Method::Surge
            && self.handed_back(admission).is_none();
        let Some(current) = self.current_set.filter(|_| withdraws_a_surge) else {
            return Vec::new();
        };
        if self.is_online() && !self.is_seen_to_be_down(current) {
            return Vec::new();
        }
        let is_covered_offline = self.has_a_working_pod(current) && !self.is_online();
        let is_withdrawn = |set: &&ReplicaSet| {
            set.replicas > 0 && (is_covered_offline || !self.has_a_working_pod(set))
        };
        self.old_sets().filter(is_withdrawn).collect()
    }

    /// Where it has a ready pod, the controller withdraws the other. Where it has none at all, the watch of pods may
    /// lag behind that of ReplicaSets, and so not show either that the withdrawn pod has come up and serves alone.
    fn is_seen_to_be_down(&self, set: &ReplicaSet) -> bool {
        let mut pods = self.live_pods_of(set).peekable();
        let has_tried = pods.peek().is_some() || set.refused.is_some();
        has_tried && pods.all(|pod| !pod.ready)
    }

    /// The release that a pod belongs to, if this record gave it.
    pub fn release_of(&self, pod: &Pod, record: &Record) -> Option<ReleaseNumber> {
        let mut adopted_pods = self.adopted.iter().flat_map(|adopted| &adopted.pods);
        if adopted_pods.any(|adopted| adopted.meta.uid == pod.meta.uid) {
            return Some(ReleaseNumber::ADOPTED);
        }
        let set = self.sets.iter().find(|set| pod.is_owned_by(&set.meta))?;
        let stamp = set.stamp.as_ref()?;
        (stamp.record == record.id).then_some(stamp.release)
    }

    /// The newest pod that serves the store.
    pub fn serving(&self) -> Option<&'a Pod> {
        self.pods
            .iter()
            .copied()
            .filter(|pod| self.is_served_by(pod))
            .max_by_key(|pod| pod.meta.created)
    }

    /// While the store's link is down, a pod serves if it was last known to work.
    pub fn is_served_by(&self, pod: &Pod) -> bool {
        if self.is_online() {
            let node = self.site.as_ref().and_then(|site| site.node_of(Some(pod)));
            pod.is_serving() && node.is_none_or(|node| node.ready)
        } else {
            !pod.ended && pod.worked
        }
    }
}

fn by_owner<'a, T>(
    items: impl Iterator<Item = &'a T>,
    meta: fn(&T) -> &Meta,
) -> HashMap<&'a str, Vec<&'a T>> {
    let mut owned: HashMap<_, Vec<_>> = HashMap::new();
    for item in items {
        if let Some(owner) = &meta(item).owner {
            owned.entry(owner.uid.as_str()).or_default().push(item);
        }
    }
    owned
}
