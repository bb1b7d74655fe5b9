//! Topology spread constraints that must hold. Terminating pods do not count.

use std::collections::HashMap;

use super::attempt::Attempt;
use super::census::Census;
use super::{node_affinity, taints};
use crate::fleet::spec::{Policy, Spread, Strictness};
use crate::fleet::{Needs, Node, Pod};
use crate::placement::reason::Reason;
use crate::placement::scene::Scene;

#[derive(Clone)]
pub struct TopologySpread<'a> {
    constraints: Vec<Constraint<'a>>,
}

impl<'a> TopologySpread<'a> {
    pub fn new(scene: &Scene<'a>, needs: &Needs) -> Self {
        let constraints = hard_rules(needs).map(|rule| Constraint::new(scene, needs, rule));
        Self {
            constraints: constraints.collect(),
        }
    }

    pub fn check(&self, attempt: &Attempt, reasons: &mut Vec<Reason>) {
        for constraint in &self.constraints {
            reasons.extend(constraint.check(attempt));
        }
    }

    /// Whether one more pod would be too many here, and so on every node in the same domains.
    pub fn is_skewed(&self, needs: &Needs, node: &Node) -> bool {
        self.constraints.iter().any(|constraint| {
            let here = constraint.census.near(node).len();
            let least = constraint.least.min(here);
            constraint.with_new_pod(needs, here) - least > constraint.rule.max_skew
        })
    }

    pub fn is_empty(&self) -> bool {
        self.constraints.is_empty()
    }

    pub fn add(&mut self, needs: &Needs, pod: &'a Pod, node: &'a Node) {
        for constraint in &mut self.constraints {
            if counts(&constraint.rule, needs, pod) && constraint.is_eligible(needs, node) {
                constraint.census.add(pod, node);
                constraint.recount();
            }
        }
    }

    pub fn remove(&mut self, pod: &Pod, node: &Node) {
        for constraint in &mut self.constraints {
            constraint.census.remove(pod, node);
            constraint.recount();
        }
    }

    /// Takes each node to be lost, with the pods that are on it.
    pub fn lose(&mut self, needs: &Needs, lost: &[(&Node, Vec<&Pod>)]) {
        for constraint in &mut self.constraints {
            for (node, pods) in lost {
                constraint.lose(needs, node, pods);
            }
            constraint.recount();
        }
    }
}

/// One rule, and the pods that it counts.
#[derive(Clone)]
struct Constraint<'a> {
    rule: Spread,
    census: Census<'a>,
    /// By domain, how many of its nodes are eligible.
    eligible: HashMap<&'a str, usize>,
    /// The fewest pods that an eligible domain has.
    least: usize,
}

impl<'a> Constraint<'a> {
    fn new(scene: &Scene<'a>, needs: &Needs, rule: &Spread) -> Self {
        let mut constraint = Self {
            rule: rule.clone(),
            census: Census::new(&rule.topology_key),
            eligible: HashMap::new(),
            least: 0,
        };
        for node in scene.fleet.nodes.iter() {
            let Some(domain) = constraint.census.domain_of(node) else {
                continue;
            };
            if !constraint.is_eligible(needs, node) {
                continue;
            }
            *constraint.eligible.entry(domain).or_default() += 1;
            for pod in scene.pods_on(node) {
                if counts(rule, needs, pod) {
                    constraint.census.add(pod, node);
                }
            }
        }
        constraint.recount();
        constraint
    }

    fn check(&self, attempt: &Attempt) -> Option<Reason> {
        if self.census.domain_of(attempt.node).is_none() {
            return Some(Reason::NoTopologyLabel {
                rule: "topology spread",
                key: self.census.key.clone(),
            });
        }
        let (here, least) = self.here_and_least(attempt);
        let would_have = self.with_new_pod(attempt.needs, here);
        if would_have - least <= self.rule.max_skew {
            return None;
        }
        Some(Reason::Skew {
            domain: self.census.describe_domain(attempt.node),
            would_have,
            least,
            max_skew: self.rule.max_skew,
        })
    }

    /// How many pods the node's domain has, and the fewest that any has.
    fn here_and_least(&self, attempt: &Attempt) -> (usize, usize) {
        let Attempt { node, leaving, .. } = *attempt;
        let is_only_eligible_node = attempt.is_pinned && self.honours_node_affinity();
        if is_only_eligible_node {
            let staying = self.census.staying_near(node, leaving);
            let on_the_node = staying.filter(|pod| pod.is_on(&node.name));
            let here = on_the_node.count();
            let least = if self.min_domains() > 1 { 0 } else { here };
            return (here, least);
        }
        let here = if leaving.is_empty() {
            self.census.near(node).len()
        } else {
            self.census.staying_near(node, leaving).count()
        };
        (here, self.least.min(here))
    }

    /// The new pod adds to its domain only if the rule selects it.
    fn with_new_pod(&self, needs: &Needs, here: usize) -> usize {
        let selector = self.rule.label_selector.as_ref();
        let selects_itself = selector.is_some_and(|selector| selector.matches(&needs.labels));
        here + usize::from(selects_itself)
    }

    fn is_eligible(&self, needs: &Needs, node: &Node) -> bool {
        if hard_rules(needs).any(|rule| node.labels.get(&rule.topology_key).is_none()) {
            return false;
        }
        if self.honours_node_affinity() && !node_affinity::selects(needs, node) {
            return false;
        }
        !self.honours_taints() || taints::allow(needs, node)
    }

    fn honours_node_affinity(&self) -> bool {
        self.rule.node_affinity_policy != Some(Policy::Ignore)
    }

    fn honours_taints(&self) -> bool {
        self.rule.node_taints_policy == Some(Policy::Honor)
    }

    fn min_domains(&self) -> usize {
        self.rule.min_domains.unwrap_or(1)
    }

    fn recount(&mut self) {
        self.least = self.fewest_pods();
    }

    fn fewest_pods(&self) -> usize {
        let eligible = self.eligible.len();
        // Only eligible domains have pods counted, so if fewer than that have any, one is empty.
        if eligible < self.min_domains() || self.census.domains.len() < eligible {
            return 0;
        }
        let sizes = self.census.domains.values().map(Vec::len);
        let occupied = sizes.filter(|size| *size > 0);
        if occupied.clone().count() < eligible {
            return 0;
        }
        occupied.min().unwrap_or(0)
    }

    /// A lost node is tainted, and its pods are evicted. Unless taints are honoured it still sets the minimum.
    fn lose(&mut self, needs: &Needs, node: &Node, pods: &[&Pod]) {
        for pod in pods {
            if counts(&self.rule, needs, pod) {
                self.census.remove(pod, node);
            }
        }
        let drops_out = self.honours_taints() && self.is_eligible(needs, node);
        if drops_out
            && let Some(domain) = self.census.domain_of(node)
            && let Some(nodes) = self.eligible.get_mut(domain)
        {
            *nodes -= 1;
            if *nodes == 0 {
                self.eligible.remove(domain);
            }
        }
    }
}

pub fn hard_rules(needs: &Needs) -> impl Iterator<Item = &Spread> {
    let rules = needs.spec.topology_spread_constraints.iter();
    rules.filter(|rule| rule.when_unsatisfiable == Strictness::DoNotSchedule)
}

/// Whether a rule of the new pod counts another pod. An empty selector matches the new pod, yet counts no other.
pub fn counts(rule: &Spread, needs: &Needs, pod: &Pod) -> bool {
    let Some(selector) = &rule.label_selector else {
        return false;
    };
    !selector.is_empty()
        && !pod.meta.deleting
        && pod.meta.namespace == needs.namespace
        && selector.matches(&pod.meta.labels)
}
