//! Places replicas one by one, as the scheduler most likely would: on preferred nodes first, and there evenly.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use super::{Probe, soft, spread};
use crate::fleet::Pace;
use crate::fleet::{Node, Pod};

#[derive(Clone)]
pub struct Placer<'a> {
    pub probe: Probe<'a>,
    replica: &'a Pod,
    /// The nodes that no label or taint rules out, with zones taking turns.
    pub nodes: Rc<[&'a Node]>,
    scores: Rc<[i64]>,
    /// For each node, the position of the first one that no spread can tell from it.
    peers: Rc<[usize]>,
    loads: Vec<usize>,
    queue: BTreeSet<(Reverse<i64>, usize, usize)>,
    /// Positions in `nodes`.
    pub placed: Vec<usize>,
}

impl<'a> Placer<'a> {
    pub fn new(probe: Probe<'a>, replica: &'a Pod, zone_label: Option<&str>) -> Self {
        let mut turns: HashMap<&str, usize> = HashMap::new();
        let open = probe
            .scene
            .fleet
            .nodes
            .iter()
            .filter(|node| probe.is_open(node));
        let mut nodes: Vec<_> = open
            .map(|node| {
                (
                    *turns
                        .entry(node.zone(zone_label))
                        .and_modify(|turn| *turn += 1)
                        .or_default(),
                    node,
                )
            })
            .collect();
        nodes.sort_by_key(|(turn, _)| *turn);
        let nodes: Rc<[&Node]> = nodes.into_iter().map(|(_, node)| node).collect();
        let scores: Rc<[i64]> = soft::scores(&probe, &nodes).into();
        let queue = scores
            .iter()
            .enumerate()
            .map(|(at, score)| (Reverse(*score), 0, at))
            .collect();
        let mut firsts: HashMap<Vec<Option<&str>>, usize> = HashMap::new();
        let domains = |node: &'a Node| {
            spread::hard(&probe.needs).map(|rule| node.labels.get(&rule.topology_key))
        };
        let peers = nodes
            .iter()
            .zip(0..)
            .map(|(node, at)| *firsts.entry(domains(node).collect()).or_insert(at));
        let peers = peers.collect();
        Self {
            probe,
            replica,
            loads: vec![0; nodes.len()],
            nodes,
            scores,
            peers,
            queue,
            placed: Vec::new(),
        }
    }

    /// Returns how many found no node.
    pub fn place(&mut self, replicas: usize) -> usize {
        // By peer, the replica that a spread last turned down there.
        let mut skewed = vec![0; self.nodes.len()];
        for left in (1..=replicas).rev() {
            let fits = |at: &usize| {
                let (node, skewed) = (self.nodes[*at], &mut skewed[self.peers[*at]]);
                if *skewed != left && self.probe.is_skewed(node) {
                    *skewed = left;
                }
                *skewed != left && self.probe.fits(node)
            };
            let Some(at) = self.queue.iter().map(|(.., at)| *at).find(fits) else {
                return left;
            };
            self.probe.add(self.replica, self.nodes[at]);
            self.weigh(at, 1);
            self.placed.push(at);
        }
        0
    }

    fn weigh(&mut self, at: usize, change: isize) {
        let score = Reverse(self.scores[at]);
        self.queue.remove(&(score, self.loads[at], at));
        self.loads[at] = self.loads[at].saturating_add_signed(change);
        self.queue.insert((score, self.loads[at], at));
    }

    pub fn hosts(&self, at: usize) -> bool {
        self.loads[at] > 0
    }

    /// How many replicas would find no node if these nodes were lost.
    pub fn stranded_by(&self, lost: &[usize]) -> usize {
        let displaced: usize = lost.iter().map(|at| self.loads[*at]).sum();
        if displaced == 0 {
            return 0;
        }
        let (mut after, mut is_lost) = (self.clone(), vec![false; self.nodes.len()]);
        lost.iter().for_each(|at| is_lost[*at] = true);
        after.queue.retain(|(.., at)| !is_lost[*at]);
        after
            .probe
            .lose(&lost.iter().map(|at| self.nodes[*at]).collect::<Vec<_>>());
        after.place(displaced)
    }

    /// Whether the Deployment controller would get stuck replacing the `old` pods with this placer's replicas.
    /// Old replicas beyond those are taken to be Pending.
    pub fn deadlocks(
        mut self,
        mut old: Vec<(&'a Pod, &'a Node)>,
        replicas: usize,
        pace: Pace,
    ) -> bool {
        let Pace::Rolling { surge, unavailable } = pace else {
            return false;
        };
        let positions: HashMap<&str, usize> = self
            .nodes
            .iter()
            .zip(0..)
            .map(|(node, at)| (node.name.as_str(), at))
            .collect();
        let shift = |placer: &mut Self, node: &Node, change| {
            positions
                .get(node.name.as_str())
                .into_iter()
                .for_each(|at| placer.weigh(*at, change));
        };
        // The controller removes pods from doubled-up nodes first.
        let mut seen: HashMap<&str, usize> = HashMap::new();
        old.sort_by_cached_key(|(_, node)| {
            *seen
                .entry(&node.name)
                .and_modify(|rank| *rank += 1)
                .or_default()
        });
        old.truncate(replicas);
        for (pod, node) in &old {
            self.probe.add(pod, node);
            shift(&mut self, node, 1);
        }
        let (least, mut old_pending, mut created) = (
            replicas.saturating_sub(unavailable),
            replicas - old.len(),
            0,
        );
        loop {
            let before = (old.len(), old_pending, created, self.placed.len());
            created = created.max(
                (replicas + surge)
                    .saturating_sub(old.len() + old_pending)
                    .min(replicas),
            );
            self.place(created - self.placed.len());
            let available = old.len() + self.placed.len();
            old_pending -= (available + old_pending)
                .saturating_sub(least)
                .min(old_pending);
            for (pod, node) in
                old.split_off(old.len().saturating_sub(available.saturating_sub(least)))
            {
                self.probe.remove(pod, node);
                shift(&mut self, node, -1);
            }
            if old.is_empty() || before == (old.len(), old_pending, created, self.placed.len()) {
                return !old.is_empty();
            }
        }
    }
}
