//! Which of the fleet's objects are at which store.

use std::collections::{BTreeSet, HashMap};

use crate::fleet::{Difference, Fleet, Meta, Node, Piece, Pod, StoreCluster, labels};
use crate::rollout::record::Record;
use crate::rollout::render::config_map;
use crate::rollout::spec::{StoreKind, names};
use std::sync::Arc;

/// An index of one fleet, which follows its changes.
pub struct Places {
    fleet: Fleet,
    rollout: String,
    kind: StoreKind,
    /// What bears a store's label, and the nodes of a group.
    by_store: Shelves,
    /// The pods of every team.
    by_node: Shelves,
    /// A stack's claims, which need bear no label.
    by_namespace: Shelves,
    /// The pods whose anti-affinity reaches beyond their node, and so may bear on any store.
    far_reaching: Vec<Piece>,
}

#[derive(Default)]
struct Shelves(HashMap<Box<str>, Vec<Piece>>);

impl Shelves {
    fn get(&self, key: &str) -> &[Piece] {
        self.0.get(key).map_or(&[], Vec::as_slice)
    }

    fn add(&mut self, key: &str, piece: &Piece) {
        match self.0.get_mut(key) {
            Some(pieces) => pieces.push(piece.clone()),
            None => drop(self.0.insert(key.into(), vec![piece.clone()])),
        }
    }

    fn remove(&mut self, key: &str, piece: &Piece) {
        if let Some(pieces) = self.0.get_mut(key) {
            pieces.retain(|other| !other.is(piece));
        }
        if self.get(key).is_empty() {
            self.0.remove(key);
        }
    }
}

/// Whom the changes of a fleet concern.
#[derive(Default)]
pub struct Touched {
    /// They are positions in the record.
    pub stores: BTreeSet<usize>,
    /// Whether one is no single store's.
    pub everyone: bool,
    /// Whether one may have left a copy of a ConfigMap unused.
    pub copies: bool,
}

impl Places {
    pub fn new(record: &Record, fleet: &Fleet) -> Self {
        let mut places = Self {
            fleet: fleet.clone(),
            rollout: record.name.clone(),
            kind: record.settings().store_kind(),
            by_store: Shelves::default(),
            by_node: Shelves::default(),
            by_namespace: Shelves::default(),
            far_reaching: Vec::new(),
        };
        fleet.each_changed_piece(&Fleet::default(), |change| places.file(&change));
        places
    }

    pub fn is_for(&self, record: &Record) -> bool {
        self.rollout == record.name && self.kind == record.settings().store_kind()
    }

    /// Takes in a later version of the fleet.
    pub fn follow(&mut self, record: &Record, fleet: &Fleet) -> Touched {
        let earlier = std::mem::replace(&mut self.fleet, fleet.clone());
        let mut touched = Touched {
            everyone: !fleet.has_the_surroundings_of(&earlier),
            ..Touched::default()
        };
        fleet.each_changed_piece(&earlier, |change| {
            self.file(&change);
            touched.copies |= may_free_a_copy(&change);
            for piece in change.versions() {
                self.touch(piece, record, &mut touched);
            }
        });
        for change in fleet.records.differences(&earlier.records) {
            let mut blobs = change.versions();
            if blobs.any(|blob| config_map::is_a_copy(&blob.meta)) {
                touched.copies = true;
                // Any store may need it.
                touched.everyone |= change.after.is_none();
            }
        }
        let namespaces = fleet.namespaces.table().zip(earlier.namespaces.table());
        for change in namespaces
            .iter()
            .flat_map(|(now, before)| now.differences(before))
        {
            for namespace in change.versions() {
                touched.note(record, self.store_of(&namespace.meta).unwrap_or_default());
            }
        }
        self.touch_clusters(&earlier, record, &mut touched);
        touched
    }

    fn touch_clusters(&self, earlier: &Fleet, record: &Record, touched: &mut Touched) {
        let Some(clusters) = self.fleet.clusters.get(&self.rollout) else {
            return;
        };
        let before = earlier
            .clusters
            .get(&self.rollout)
            .cloned()
            .unwrap_or_default();
        let uid =
            |cluster: Option<&Arc<StoreCluster>>| Some(Arc::clone(&cluster?.look.as_ref()?.id));
        for change in clusters.differences(&before) {
            // It may now have the uid of another.
            touched.everyone |= uid(change.before) != uid(change.after);
            for cluster in change.versions() {
                touched.note(record, &cluster.name);
            }
        }
    }

    /// A fleet with only what it takes to judge these stores.
    pub fn around(&self, stores: &Record) -> Fleet {
        let mut part = self.fleet.without_pieces();
        for piece in &self.far_reaching {
            self.add_with_its_node(piece, &mut part);
        }
        for entry in &stores.stores {
            self.add_store(&entry.name, &mut part);
        }
        let sites = stores.sites(&part);
        let homes = stores
            .stores
            .iter()
            .filter_map(|entry| sites.of(&entry.name));
        let mut namespaces: BTreeSet<String> =
            homes.map(|site| site.namespace().to_owned()).collect();
        namespaces.extend(
            part.stacks
                .objects()
                .map(|live| live.meta.namespace.clone()),
        );
        for claim in namespaces
            .iter()
            .flat_map(|name| self.by_namespace.get(name))
        {
            part.add_piece(claim.clone());
        }
        part
    }

    fn add_store(&self, store: &str, part: &mut Fleet) {
        let name = names::deployment(&self.rollout, store);
        if let Some(deployment) = self.fleet.deployments.get_shared(&name) {
            part.deployments.put(deployment.clone());
        }
        let clusters = self.fleet.clusters.get(&self.rollout);
        if let Some(cluster) = clusters.and_then(|all| all.get_shared(store)) {
            part.clusters
                .entry(self.rollout.clone())
                .or_default()
                .put(Arc::clone(cluster));
        }
        if self.kind == StoreKind::Node {
            self.add_node(store, part);
        }
        for piece in self.by_store.get(&names::store_label(store)) {
            self.add_with_its_node(piece, part);
        }
    }

    fn add_with_its_node(&self, piece: &Piece, part: &mut Fleet) {
        match piece {
            Piece::Node(node) => self.add_node(&node.name, part),
            _ => part.add_piece(piece.clone()),
        }
        if let Some(node) = piece.pod().and_then(|pod| pod.node.as_ref()) {
            self.add_node(node, part);
        }
    }

    fn add_node(&self, name: &str, part: &mut Fleet) {
        if part.nodes.get(name).is_some() {
            return;
        }
        if let Some(node) = self.fleet.nodes.get_shared(name) {
            part.nodes.put(node.clone());
        }
        for pod in self.by_node.get(name) {
            part.add_piece(pod.clone());
        }
    }

    fn file(&mut self, change: &Difference<Piece>) {
        if let Some(piece) = &change.before {
            self.shelve(piece, Shelves::remove);
            self.far_reaching.retain(|other| !other.is(piece));
        }
        if let Some(piece) = &change.after {
            self.shelve(piece, Shelves::add);
            if piece.pod().is_some_and(reaches_far) {
                self.far_reaching.push(piece.clone());
            }
        }
    }

    fn shelve(&mut self, piece: &Piece, act: fn(&mut Shelves, &str, &Piece)) {
        if let Some(node) = piece.pod().and_then(|pod| pod.node.as_ref()) {
            act(&mut self.by_node, node, piece);
        }
        match (piece, &self.kind) {
            (Piece::Node(node), StoreKind::Group(key)) => {
                if let Some(group) = node.group(key) {
                    act(&mut self.by_store, &names::store_label(&group), piece);
                }
            }
            (Piece::StackObject(live), _) if live.is_claim() => {
                act(&mut self.by_namespace, &live.meta.namespace, piece);
            }
            // It is found by its name.
            (Piece::Deployment(_), _) => {}
            _ => {
                if let Some(store) = self.label_of(piece) {
                    act(&mut self.by_store, store, piece);
                }
            }
        }
    }

    fn touch(&self, piece: &Piece, record: &Record, touched: &mut Touched) {
        if let Some(store) = self.label_of(piece) {
            touched.note(record, store);
        }
        match piece {
            Piece::Node(node) => {
                touched.everyone |= self.is_a_joiner(node, record);
                self.touch_node(node, record, touched);
                for pod in self.by_node.get(&node.name) {
                    self.touch(pod, record, touched);
                }
            }
            Piece::StackObject(live) => touched.everyone |= live.is_claim(),
            _ => {}
        }
        if let Some(pod) = piece.pod() {
            touched.everyone |= reaches_far(pod);
            if let Some(node) = pod
                .node
                .as_ref()
                .and_then(|name| self.fleet.nodes.get(name))
            {
                self.touch_node(node, record, touched);
            }
        }
    }

    fn touch_node(&self, node: &Node, record: &Record, touched: &mut Touched) {
        let store = self.store_at(node);
        touched
            .stores
            .extend(store.and_then(|store| record.stores.position(&store)));
    }

    fn is_a_joiner(&self, node: &Node, record: &Record) -> bool {
        let unknown = self
            .store_at(node)
            .filter(|store| !record.stores.has(store));
        let site = unknown.and_then(|store| record.sites(&self.fleet).of(&store));
        site.is_some_and(|site| record.release.spec.covers(&site))
    }

    fn store_at(&self, node: &Node) -> Option<String> {
        match &self.kind {
            StoreKind::Group(key) => node.group(key),
            StoreKind::Node => Some(node.name.clone()),
            StoreKind::Cluster => None,
        }
    }

    /// The value of its store's label, if it is the rollout's. It is empty where somebody has removed that label.
    fn label_of<'a>(&self, piece: &'a Piece) -> Option<&'a str> {
        match piece {
            Piece::Node(_) | Piece::Neighbour(_) => None,
            Piece::Deployment(deployment) => self.store_of(&deployment.meta),
            Piece::ReplicaSet(set) => self.store_of(&set.meta),
            Piece::Pod(pod) | Piece::StackPod(pod) => self.store_of(&pod.meta),
            Piece::StackObject(live) => (*live.rollout == *self.rollout).then_some(&live.store),
        }
    }

    fn store_of<'a>(&self, meta: &'a Meta) -> Option<&'a str> {
        let is_own = meta.labels.get(labels::ROLLOUT) == Some(&self.rollout);
        is_own.then(|| names::store_in(&meta.labels).unwrap_or_default())
    }
}

impl Touched {
    fn note(&mut self, record: &Record, label: &str) {
        match record.stores.position(label) {
            Some(position) => drop(self.stores.insert(position)),
            None => self.everyone = true,
        }
    }
}

fn reaches_far(pod: &Pod) -> bool {
    pod.repels
        .iter()
        .any(|term| term.topology_key != labels::HOSTNAME)
}

fn may_free_a_copy(change: &Difference<Piece>) -> bool {
    match (&change.before, &change.after) {
        (Some(Piece::Deployment(before)), Some(Piece::Deployment(after))) => {
            before.configs != after.configs
        }
        (Some(Piece::ReplicaSet(before)), Some(Piece::ReplicaSet(after))) => {
            before.configs != after.configs || after.replicas < before.replicas
        }
        (Some(Piece::Pod(before)), Some(Piece::Pod(after))) => {
            before.is_live() != after.is_live() || before.meta.owner != after.meta.owner
        }
        (Some(Piece::Deployment(_) | Piece::ReplicaSet(_) | Piece::Pod(_)), None) => true,
        _ => false,
    }
}
