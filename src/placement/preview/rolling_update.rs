//! Plays a rolling update through as the Deployment controller would, to see whether it gets stuck.

use std::collections::HashMap;

use super::placer::{Placer, take_turns};
use crate::fleet::{Node, Pace, Pod};

/// Whether the controller would get stuck replacing the `old` pods with the placer's replicas. Old replicas beyond
/// those are taken to be Pending.
pub fn deadlocks<'a>(
    placer: Placer<'a>,
    old: Vec<(&'a Pod, &'a Node)>,
    replicas: usize,
    pace: Pace,
) -> bool {
    let Pace::Rolling { surge, unavailable } = pace else {
        return false;
    };
    let mut update = Update::new(placer, old, replicas);
    loop {
        let before = update.progress();
        update.scale_up(replicas + surge);
        update.scale_down(replicas.saturating_sub(unavailable));
        if update.old.is_empty() {
            return false;
        }
        if update.progress() == before {
            return true;
        }
    }
}

struct Update<'a> {
    placer: Placer<'a>,
    /// By name, each node's position in the placer.
    positions: HashMap<&'a str, usize>,
    replicas: usize,
    /// The old pods that run. The last is the first to go.
    old: Vec<(&'a Pod, &'a Node)>,
    old_pending: usize,
    /// How many new pods there are, with a node or without.
    created: usize,
}

impl<'a> Update<'a> {
    fn new(placer: Placer<'a>, old: Vec<(&'a Pod, &'a Node)>, replicas: usize) -> Self {
        // The controller removes pods from doubled-up nodes first.
        let mut old = take_turns(old, |(_, node)| node.name.as_str());
        old.truncate(replicas);
        let names = placer.nodes.iter().map(|node| node.name.as_str());
        let mut update = Self {
            positions: names.zip(0..).collect(),
            placer,
            replicas,
            old: Vec::with_capacity(old.len()),
            old_pending: replicas - old.len(),
            created: 0,
        };
        for (pod, node) in old {
            update.placer.probe.add(pod, node);
            update.change_load(node, 1);
            update.old.push((pod, node));
        }
        update
    }

    /// The numbers that change while the update moves.
    fn progress(&self) -> [usize; 4] {
        let placed = self.placer.placed.len();
        [self.old.len(), self.old_pending, self.created, placed]
    }

    fn scale_up(&mut self, most_pods: usize) {
        let allowed = most_pods.saturating_sub(self.old.len() + self.old_pending);
        self.created = self.created.max(allowed.min(self.replicas));
        let new_pending = self.created - self.placer.placed.len();
        self.placer.place(new_pending);
    }

    fn scale_down(&mut self, least_available: usize) {
        let available = self.old.len() + self.placer.placed.len();
        let pending_to_remove = (available + self.old_pending).saturating_sub(least_available);
        self.old_pending = self.old_pending.saturating_sub(pending_to_remove);

        let running_to_remove = available.saturating_sub(least_available);
        let kept = self.old.len().saturating_sub(running_to_remove);
        for (pod, node) in self.old.split_off(kept) {
            self.placer.probe.remove(pod, node);
            self.change_load(node, -1);
        }
    }

    /// An old pod may be on a node that the new template does not allow.
    fn change_load(&mut self, node: &Node, change: isize) {
        if let Some(at) = self.positions.get(node.name.as_str()) {
            self.placer.change_load(*at, change);
        }
    }
}
