//! The pods that one rule counts, by topology domain.

use std::collections::HashMap;

use crate::fleet::{Node, Pod};

#[derive(Clone)]
pub struct Census<'a> {
    pub key: String,
    pub domains: HashMap<&'a str, Vec<&'a Pod>>,
}

impl<'a> Census<'a> {
    pub fn new(key: &str) -> Self {
        Self {
            key: key.to_owned(),
            domains: HashMap::new(),
        }
    }

    pub fn add(&mut self, pod: &'a Pod, node: &'a Node) {
        if let Some(domain) = node.labels.get(&self.key) {
            self.domains.entry(domain).or_default().push(pod);
        }
    }

    /// One value may stand for many replicas, so only one entry goes.
    pub fn remove(&mut self, pod: &Pod, node: &Node) {
        if let Some(pods) = node
            .labels
            .get(&self.key)
            .and_then(|domain| self.domains.get_mut(domain))
        {
            forget(pods, pod);
        }
    }

    /// Those in a node's domain, less the ones that are `leaving`.
    pub fn near(&self, node: &Node, leaving: &[&Pod]) -> impl Iterator<Item = &'a Pod> {
        let pods = node
            .labels
            .get(&self.key)
            .and_then(|domain| self.domains.get(domain));
        pods.into_iter()
            .flatten()
            .copied()
            .filter(|pod| stays(pod, leaving))
    }

    pub fn size(&self, node: &Node) -> usize {
        node.labels
            .get(&self.key)
            .and_then(|domain| self.domains.get(domain))
            .map_or(0, Vec::len)
    }

    /// Such as `kubernetes.io/hostname=store-0007`.
    pub fn domain(&self, node: &Node) -> String {
        format!(
            "{}={}",
            self.key,
            node.labels.get(&self.key).unwrap_or_default()
        )
    }
}

pub fn stays(pod: &Pod, leaving: &[&Pod]) -> bool {
    leaving.iter().all(|gone| gone.meta.uid != pod.meta.uid)
}

pub fn forget(pods: &mut Vec<&Pod>, pod: &Pod) {
    pods.iter()
        .rposition(|other| std::ptr::eq(*other, pod))
        .map(|at| pods.swap_remove(at));
}
