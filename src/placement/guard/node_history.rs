//! How long each node has been ready or not, without trusting its clock.

use std::collections::HashMap;

use jiff::Timestamp;

use crate::fleet::node::UNREACHABLE;
use crate::fleet::{Fleet, Node};

/// What an unbroken watch of the nodes has seen, by the API server's clock.
#[derive(Debug)]
pub struct NodeHistory {
    pub began: Timestamp,
    nodes: HashMap<String, Readiness>,
}

#[derive(Debug)]
struct Readiness {
    ready: bool,
    /// The node's own time of the change, which only tells one change from the next.
    reported: Option<Timestamp>,
    first_seen: Timestamp,
}

impl Readiness {
    fn still_describes(&self, node: &Node) -> bool {
        node.ready == self.ready && node.since == self.reported
    }
}

impl NodeHistory {
    pub fn new(now: Timestamp) -> Self {
        Self {
            began: now,
            nodes: HashMap::new(),
        }
    }

    pub fn look(&mut self, fleet: &Fleet, now: Timestamp) {
        self.nodes.retain(|name, known| {
            let node = fleet.nodes.get(name);
            node.is_some_and(|node| known.still_describes(node))
        });
        for node in fleet.nodes.iter() {
            if !self.nodes.contains_key(&node.name) {
                let readiness = Readiness {
                    ready: node.ready,
                    reported: node.since,
                    first_seen: now,
                };
                self.nodes.insert(node.name.clone(), readiness);
            }
        }
    }

    /// Since when a node has been as ready as it is now.
    pub fn since(&self, node: &Node) -> Option<Timestamp> {
        // For a silent node it is the control plane that writes the time.
        let is_silent = !node.ready && node.taints.iter().any(|taint| taint.key == UNREACHABLE);
        if is_silent {
            node.since
        } else {
            self.nodes.get(&node.name).map(|known| known.first_seen)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fleet::node::{Effect, Taint};

    fn at(second: i64) -> Timestamp {
        Timestamp::from_second(second).unwrap()
    }

    #[test]
    fn only_the_control_planes_times_are_believed() {
        let mut history = NodeHistory::new(at(10_000));
        let mut look = |ready: bool, reported: i64, taints: Vec<Taint>, now: i64| {
            let node = Node {
                name: "a".into(),
                ready,
                since: Some(at(reported)),
                taints,
                ..Node::default()
            };
            history.look(
                &Fleet {
                    nodes: [node.clone()].into_iter().collect(),
                    ..Fleet::default()
                },
                at(now),
            );
            history.since(&node).unwrap().as_second()
        };
        assert_eq!(look(true, 99_000, Vec::new(), 10_000), 10_000);
        assert_eq!(look(true, 99_000, Vec::new(), 10_005), 10_000);
        assert_eq!(
            look(true, 99_007, Vec::new(), 10_010),
            10_010,
            "it was down between two looks"
        );
        assert_eq!(look(false, 1, Vec::new(), 10_020), 10_020);
        let silent = Taint {
            key: UNREACHABLE.into(),
            value: String::new(),
            effect: Effect::NoSchedule,
        };
        assert_eq!(look(false, 10_025, vec![silent], 10_030), 10_025);
    }
}
