//! Taking in what visits to stores' clusters have found.

use std::sync::Arc;

use jiff::Timestamp;

use super::cache::{Event, Fleet, Look, StoreCluster};
use super::contact::{Contact, Trouble};
use super::node::Node;
use super::node_group::NodeGroup;
use super::objects::ClusterId;
use super::pod::Pod;
use super::stack::{ApiResource, Live};
use super::table::{Change, Keyed};

/// The outcome of one visit.
#[derive(Clone, Debug)]
pub struct Report {
    pub store: String,
    pub at: Timestamp,
    pub outcome: Result<Look, Trouble>,
    /// When the client certificate expires.
    pub expires: Option<Timestamp>,
}

/// What a rollout has in one cluster.
#[derive(Default)]
pub struct Findings {
    pub nodes: Vec<Node>,
    pub pods: Vec<Pod>,
    pub objects: Vec<(Arc<ApiResource>, Vec<Live>)>,
    pub existing: Vec<Live>,
}

impl Look {
    /// `fleet` holds whatever else was read.
    pub fn new(
        id: ClusterId,
        at: Timestamp,
        version: Arc<str>,
        mut found: Findings,
        mut fleet: Fleet,
    ) -> Self {
        let id = Arc::new(id);
        let objects = found
            .objects
            .iter_mut()
            .flat_map(|(_, all)| all)
            .chain(&mut found.existing);
        let of_pods = found.pods.iter_mut().map(|pod| &mut pod.meta);
        for meta in objects.map(|live| &mut live.meta).chain(of_pods) {
            meta.cluster = Some(Arc::clone(&id));
        }
        fleet
            .limit_ranges
            .deny("they are not read in a store's cluster".to_owned());
        fleet.apply(Event::Node(Change::listed(found.nodes)));
        fleet.apply(Event::StackPod(Change::listed(found.pods)));
        for (resource, all) in found.objects {
            fleet.apply(Event::StackObject(resource, Change::listed(all)));
        }
        let nodes = NodeGroup::new(id.store.clone(), fleet.nodes.shared().cloned().collect());
        Self {
            id,
            at,
            whole_at: at,
            version,
            fleet: Arc::new(fleet),
            nodes: Arc::new(nodes),
            existing: found.existing.into(),
            trial: None,
        }
    }

    /// Whether any pod or object of the rollout's has changed between the two.
    pub fn differs_from(&self, other: &Self) -> bool {
        !self.versions().eq(other.versions())
    }

    fn versions(&self) -> impl Iterator<Item = &str> {
        let stacks = &self.fleet.stacks;
        let all = stacks
            .pods
            .iter()
            .map(|pod| &pod.meta)
            .chain(stacks.objects().map(|live| &live.meta));
        all.map(|meta| meta.version.as_str())
    }
}

impl Keyed for StoreCluster {
    fn key(&self) -> &str {
        &self.name
    }
}

impl StoreCluster {
    pub fn trouble(&self) -> Option<&Trouble> {
        self.contact.as_ref()?.trouble.as_ref()
    }

    /// When somebody last tried to reach it.
    pub fn tried_at(&self) -> Option<Timestamp> {
        Some(self.contact.as_ref()?.at)
    }

    fn after(&self, report: Report) -> Self {
        let Report {
            at,
            outcome,
            expires,
            ..
        } = report;
        let trouble = outcome.as_ref().err().cloned();
        let unchanged = self
            .contact
            .as_ref()
            .filter(|last| last.trouble.is_some() == trouble.is_some());
        let since = unchanged.map_or(at, |last| last.since);
        Self {
            name: self.name.clone(),
            contact: Some(Contact {
                at,
                trouble,
                since,
                expires,
            }),
            look: outcome.ok().or_else(|| self.look.clone()),
            is_unstored: true,
        }
    }
}

impl Fleet {
    pub fn cluster(&self, rollout: &str, store: &str) -> Option<&StoreCluster> {
        self.clusters.get(rollout)?.get(store)
    }

    pub fn clusters_of<'a>(
        &'a self,
        rollout: &str,
    ) -> impl Iterator<Item = &'a StoreCluster> + use<'a> {
        self.clusters
            .get(rollout)
            .into_iter()
            .flat_map(|all| all.iter())
    }

    /// This cluster, and what is known of each of a rollout's own.
    pub fn with_clusters_of<'a>(
        &'a self,
        rollout: &str,
    ) -> impl Iterator<Item = &'a Self> + use<'a> {
        let looks = self.clusters_of(rollout).flat_map(|cluster| &cluster.look);
        std::iter::once(self).chain(looks.map(|look| &*look.fleet))
    }

    /// Makes sure that a store has a row, so that having no news of it never passes for its being gone.
    pub fn expect_cluster(&mut self, rollout: &str, store: &str) {
        if self.cluster(rollout, store).is_none() {
            let name = store.to_owned();
            self.put_cluster(
                rollout,
                StoreCluster {
                    name,
                    ..StoreCluster::default()
                },
            );
        }
    }

    /// A visit that began before the last one is no news.
    pub fn take_report(&mut self, rollout: &str, report: Report) {
        self.expect_cluster(rollout, &report.store);
        let known = self.cluster(rollout, &report.store);
        if let Some(known) = known.filter(|known| known.tried_at() <= Some(report.at)) {
            self.put_cluster(rollout, known.after(report));
        }
    }

    /// Takes what some driver has stored, and returns whether that is news.
    pub fn take_stored(&mut self, rollout: &str, mut stored: StoreCluster) -> bool {
        let Some(known) = self.cluster(rollout, &stored.name) else {
            self.put_cluster(rollout, stored);
            return true;
        };
        if known.tried_at() > stored.tried_at() {
            return false;
        }
        let is_news = known.tried_at() < stored.tried_at();
        // A look of one's own holds more than is stored of it.
        let at = |cluster: &StoreCluster| cluster.look.as_ref().map(|look| look.at);
        if at(known) >= at(&stored) {
            stored.look.clone_from(&known.look);
        }
        self.put_cluster(rollout, stored);
        is_news
    }

    fn put_cluster(&mut self, rollout: &str, cluster: StoreCluster) {
        let all = self.clusters.entry(rollout.to_owned()).or_default();
        all.apply(Change::Put(cluster));
    }
}
