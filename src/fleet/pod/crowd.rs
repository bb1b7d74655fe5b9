//! Other teams' pods, of which a cluster can have 150,000. They are kept only as far as they are in the way.

use std::collections::HashSet;
use std::hash::Hash;
use std::sync::Arc;

use super::object::Pod;
use crate::fleet::labels::Labels;
use crate::fleet::needs::Footprint;
use crate::fleet::objects::Owner;

/// A pool is emptied at this size, or the pods that come and go would fill it without end. It has room for
/// all the nodes that a cluster can have.
const MOST_IN_A_POOL: usize = 8192;

/// What pods have in common, so that it is kept once.
#[derive(Default)]
pub struct Crowd {
    nodes: HashSet<Arc<str>>,
    labels: HashSet<Labels>,
    owners: HashSet<Arc<Owner>>,
    footprints: HashSet<Arc<Footprint>>,
}

impl Crowd {
    /// Drops all that its kubelet reports, so that a pod which only restarts or turns ready stays equal.
    pub fn cut_down(&mut self, pod: &mut Pod) {
        pod.meta.version = String::new();
        pod.containers = Box::default();
        pod.ready = false;
        pod.worked = false;
        pod.since = None;

        share(&mut self.labels, &mut pod.meta.labels);
        share(&mut self.footprints, &mut pod.footprint);
        if let Some(node) = &mut pod.node {
            share(&mut self.nodes, node);
        }
        if let Some(owner) = &mut pod.meta.owner {
            share(&mut self.owners, owner);
        }
    }
}

fn share<T: Clone + Eq + Hash>(pool: &mut HashSet<T>, value: &mut T) {
    if let Some(known) = pool.get(value) {
        return value.clone_from(known);
    }
    if pool.len() >= MOST_IN_A_POOL {
        pool.clear();
    }
    pool.insert(value.clone());
}
