//! Places replicas one by one, as the scheduler most likely would: on preferred nodes first, and there evenly.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use super::soft_rules;
use crate::fleet::{Needs, Node, Pod};
use crate::placement::filters::{resources, topology_spread};
use crate::placement::probe::Probe;

/// A node is known by its position in `nodes`.
#[derive(Clone)]
pub struct Placer<'a> {
    pub probe: Probe<'a>,
    pub replica: &'a Pod,
    /// The nodes that no label or taint rules out, with zones taking turns.
    pub nodes: Rc<[&'a Node]>,
    /// The node of each replica that has found one.
    pub placed: Vec<&'a Node>,
    scores: Rc<[i64]>,
    /// For each node, the position of the first one that no spread can tell from it.
    spread_groups: Rc<[usize]>,
    /// For each node, how many of the Deployment's pods it has.
    loads: Vec<usize>,
    queue: BTreeSet<Candidate>,
}

/// The order of the fields is the order in which nodes are tried.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Candidate {
    score: Reverse<i64>,
    load: usize,
    at: usize,
}

impl<'a> Placer<'a> {
    pub fn new(probe: Probe<'a>, replica: &'a Pod, zone_label: Option<&str>) -> Self {
        let nodes = take_turns(probe.allowed_nodes(), |node| node.zone(zone_label));
        let mut placer = Self {
            scores: soft_rules::scores(&probe, &nodes).into(),
            spread_groups: spread_groups(&probe.needs, &nodes).into(),
            loads: vec![0; nodes.len()],
            nodes: nodes.into(),
            probe,
            replica,
            placed: Vec::new(),
            queue: BTreeSet::new(),
        };
        let positions = 0..placer.nodes.len();
        placer.queue = positions.map(|at| placer.candidate(at)).collect();
        placer
    }

    /// For each node, how many more replicas it has the resources for.
    pub fn room(&self) -> Vec<i64> {
        let probe = &self.probe;
        let room = |node: &Node| resources::room(&probe.needs, node, &probe.residents(node, &[]));
        self.nodes.iter().copied().map(room).collect()
    }

    /// Returns how many found no node.
    pub fn place(&mut self, replicas: usize) -> usize {
        // For each spread group, the last replica that was turned down there. It spares asking of each of its nodes.
        let mut turned_down = vec![None; self.nodes.len()];
        for replica in 0..replicas {
            let Some(at) = self.best_node(replica, &mut turned_down) else {
                return replicas - replica;
            };
            self.probe.add(self.replica, self.nodes[at]);
            self.change_load(at, 1);
            self.placed.push(self.nodes[at]);
        }
        0
    }

    fn best_node(&self, replica: usize, turned_down: &mut [Option<usize>]) -> Option<usize> {
        for &Candidate { at, .. } in &self.queue {
            let group = self.spread_groups[at];
            if turned_down[group] == Some(replica) {
                continue;
            }
            if self.probe.is_skewed(self.nodes[at]) {
                turned_down[group] = Some(replica);
            } else if self.probe.fits(self.nodes[at]) {
                return Some(at);
            }
        }
        None
    }

    fn candidate(&self, at: usize) -> Candidate {
        Candidate {
            score: Reverse(self.scores[at]),
            load: self.loads[at],
            at,
        }
    }

    pub fn change_load(&mut self, at: usize, change: isize) {
        self.queue.remove(&self.candidate(at));
        self.loads[at] = self.loads[at].saturating_add_signed(change);
        self.queue.insert(self.candidate(at));
    }

    pub fn has_replica(&self, at: usize) -> bool {
        self.loads[at] > 0
    }

    /// Whether every replica on these nodes would find another, if they were lost.
    pub fn survives_loss_of(&self, lost: &[usize]) -> bool {
        let displaced: usize = lost.iter().map(|at| self.loads[*at]).sum();
        if displaced == 0 {
            return true;
        }
        let mut is_lost = vec![false; self.nodes.len()];
        for at in lost {
            is_lost[*at] = true;
        }
        let lost_nodes: Vec<&Node> = lost.iter().map(|at| self.nodes[*at]).collect();
        let mut after = self.clone();
        after.queue.retain(|candidate| !is_lost[candidate.at]);
        after.probe.lose(&lost_nodes);
        after.place(displaced) == 0
    }
}

/// Orders the items so that the first of each group comes before the second of any.
pub fn take_turns<'a, T>(items: Vec<T>, group_of: impl Fn(&T) -> &'a str) -> Vec<T> {
    let mut turns_taken: HashMap<&str, usize> = HashMap::new();
    let mut numbered = Vec::with_capacity(items.len());
    for item in items {
        let turn = turns_taken.entry(group_of(&item)).or_default();
        *turn += 1;
        numbered.push((*turn, item));
    }
    numbered.sort_by_key(|(turn, _)| *turn);
    numbered.into_iter().map(|(_, item)| item).collect()
}

fn spread_groups(needs: &Needs, nodes: &[&Node]) -> Vec<usize> {
    let mut first_by_domains: HashMap<Vec<Option<&str>>, usize> = HashMap::new();
    let mut groups = Vec::with_capacity(nodes.len());
    for (at, node) in nodes.iter().enumerate() {
        let rules = topology_spread::hard_rules(needs);
        let domains = rules.map(|rule| node.labels.get(&rule.topology_key));
        let first = first_by_domains.entry(domains.collect()).or_insert(at);
        groups.push(*first);
    }
    groups
}
