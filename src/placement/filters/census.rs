//! The pods that one rule counts, by topology domain. A domain is the nodes that share a value of the rule's label.

use std::collections::HashMap;

use super::attempt::stays;
use crate::fleet::{Node, Pod};

#[derive(Clone)]
pub struct Census<'a> {
    /// The rule's `topologyKey`.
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

    pub fn domain_of<'n>(&self, node: &'n Node) -> Option<&'n str> {
        node.labels.get(&self.key)
    }

    pub fn add(&mut self, pod: &'a Pod, node: &'a Node) {
        if let Some(domain) = self.domain_of(node) {
            self.domains.entry(domain).or_default().push(pod);
        }
    }

    pub fn remove(&mut self, pod: &Pod, node: &Node) {
        if let Some(domain) = self.domain_of(node)
            && let Some(pods) = self.domains.get_mut(domain)
        {
            remove_one(pods, pod);
        }
    }

    /// The pods in a node's domain.
    pub fn near(&self, node: &Node) -> &[&'a Pod] {
        let Some(domain) = self.domain_of(node) else {
            return &[];
        };
        self.domains.get(domain).map_or(&[], Vec::as_slice)
    }

    /// The same, without those that are `leaving`.
    pub fn staying_near(&self, node: &Node, leaving: &[&Pod]) -> impl Iterator<Item = &'a Pod> {
        let pods = self.near(node).iter().copied();
        pods.filter(|pod| stays(pod, leaving))
    }

    /// Names a node's domain, such as `kubernetes.io/hostname=store-0007`.
    pub fn describe_domain(&self, node: &Node) -> String {
        format!("{}={}", self.key, self.domain_of(node).unwrap_or_default())
    }
}

/// One `Pod` may stand for many replicas, so only one entry goes.
pub fn remove_one(pods: &mut Vec<&Pod>, pod: &Pod) {
    if let Some(at) = pods.iter().rposition(|other| std::ptr::eq(*other, pod)) {
        pods.swap_remove(at);
    }
}
