//! Topology spread constraints that must hold. Terminating pods do not count.

use std::collections::HashMap;

use super::census::Census;
use super::scene::Scene;
use super::{Reason, node_affinity, taints};
use crate::fleet::spec::{Policy, Spread, Strictness};
use crate::fleet::{Needs, Node, Pod};

#[derive(Clone)]
pub struct Skew<'a> {
    rule: Spread,
    census: Census<'a>,
    /// By domain, how many of its nodes are eligible.
    eligible: HashMap<&'a str, usize>,
    least: usize,
}

pub fn hard(needs: &Needs) -> impl Iterator<Item = &Spread> {
    needs
        .spec
        .topology_spread_constraints
        .iter()
        .filter(|rule| rule.when_unsatisfiable == Strictness::DoNotSchedule)
}

impl<'a> Skew<'a> {
    pub fn new(scene: &Scene<'a>, needs: &Needs, rule: &Spread) -> Self {
        let census = Census::new(&rule.topology_key);
        let mut skew = Self {
            rule: rule.clone(),
            census,
            eligible: HashMap::new(),
            least: 0,
        };
        for node in scene.fleet.nodes.iter() {
            if let Some(domain) = node
                .labels
                .get(&rule.topology_key)
                .filter(|_| skew.is_eligible(needs, node))
            {
                *skew.eligible.entry(domain).or_default() += 1;
                for pod in scene
                    .pods_on(node)
                    .iter()
                    .filter(|pod| counts(rule, needs, pod))
                {
                    skew.census.add(pod, node);
                }
            }
        }
        skew.recount();
        skew
    }

    fn is_eligible(&self, needs: &Needs, node: &Node) -> bool {
        hard(needs).all(|rule| node.labels.get(&rule.topology_key).is_some())
            && (self.rule.node_affinity_policy == Some(Policy::Ignore)
                || node_affinity::selects(needs, node))
            && (self.rule.node_taints_policy != Some(Policy::Honor)
                || taints::untolerated(needs, node).next().is_none())
    }

    fn recount(&mut self) {
        let counts = || {
            self.census
                .domains
                .values()
                .map(Vec::len)
                .filter(|count| *count > 0)
        };
        let enough = self.eligible.len() >= self.rule.min_domains.unwrap_or(1);
        // Only eligible domains have pods counted, so with fewer of those than there are, one is empty.
        let all_have_some = self.census.domains.len() >= self.eligible.len()
            && counts().count() >= self.eligible.len();
        self.least = if enough && all_have_some {
            counts().min().unwrap_or(0)
        } else {
            0
        };
    }

    pub fn add(&mut self, needs: &Needs, pod: &'a Pod, node: &'a Node) {
        if counts(&self.rule, needs, pod) && self.is_eligible(needs, node) {
            self.census.add(pod, node);
            self.recount();
        }
    }

    pub fn remove(&mut self, pod: &Pod, node: &Node) {
        self.census.remove(pod, node);
        self.recount();
    }

    /// A lost node is tainted, and its pods are evicted. Unless taints are honoured it still sets the minimum.
    pub fn lose(&mut self, needs: &Needs, lost: &[(&Node, Vec<&Pod>)]) {
        for (node, pods) in lost {
            pods.iter()
                .filter(|pod| counts(&self.rule, needs, pod))
                .for_each(|pod| self.census.remove(pod, node));
            let drops_out = self.rule.node_taints_policy == Some(Policy::Honor)
                && self.is_eligible(needs, node);
            if let Some(domain) = node.labels.get(&self.census.key).filter(|_| drops_out)
                && let Some(nodes) = self.eligible.get_mut(domain)
            {
                *nodes -= 1;
                if *nodes == 0 {
                    self.eligible.remove(domain);
                }
            }
        }
        self.recount();
    }

    /// With `pinned`, the pod's affinity allows this node alone.
    pub fn check(
        &self,
        needs: &Needs,
        node: &Node,
        leaving: &[&Pod],
        pinned: bool,
        reasons: &mut Vec<Reason>,
    ) {
        if node.labels.get(&self.census.key).is_none() {
            return reasons.push(Reason::NoDomain {
                rule: "topology spread",
                key: self.census.key.clone(),
            });
        }
        if let Some((would, least)) = self.excess(needs, node, leaving, pinned) {
            reasons.push(Reason::Skew {
                domain: self.census.domain(node),
                would,
                least,
                most: self.rule.max_skew,
            });
        }
    }

    /// How many pods the node's domain would have, and the least that any has, if that is too far apart.
    pub fn excess(
        &self,
        needs: &Needs,
        node: &Node,
        leaving: &[&Pod],
        pinned: bool,
    ) -> Option<(usize, usize)> {
        let alone = pinned && self.rule.node_affinity_policy != Some(Policy::Ignore);
        let here = match (alone, leaving) {
            (false, []) => self.census.size(node),
            _ => self
                .census
                .near(node, leaving)
                .filter(|pod| !alone || pod.node.as_ref() == Some(&node.name))
                .count(),
        };
        let least = match (alone, self.rule.min_domains) {
            (true, Some(2..)) => 0,
            (true, _) => here,
            (false, _) => self.least.min(here),
        };
        let itself = self
            .rule
            .label_selector
            .as_ref()
            .is_some_and(|selector| selector.matches(&needs.labels));
        let would = here + usize::from(itself);
        (would - least > self.rule.max_skew).then_some((would, least))
    }
}

/// An empty selector matches the new pod, yet counts no other.
pub fn counts(rule: &Spread, needs: &Needs, pod: &Pod) -> bool {
    let selector = rule
        .label_selector
        .as_ref()
        .filter(|selector| !selector.is_empty());
    !pod.meta.deleting
        && pod.meta.namespace == needs.namespace
        && selector.is_some_and(|selector| selector.matches(&pod.meta.labels))
}
