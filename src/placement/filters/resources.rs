//! Requests, and the number of pods that a node takes.

use super::attempt::Attempt;
use crate::fleet::{Needs, Node, Pod};
use crate::placement::reason::Reason;

pub fn check(attempt: &Attempt, reasons: &mut Vec<Reason>) {
    let Attempt {
        node, residents, ..
    } = *attempt;
    reasons.extend(lack(
        node,
        residents,
        1,
        attempt.needs.footprint.requests.iter(),
    ));
}

/// What a node lacks for so many more pods, with these requests in all.
pub fn lack<'a>(
    node: &Node,
    residents: &[&Pod],
    pods: i64,
    requests: impl Iterator<Item = (&'a str, i64)>,
) -> Vec<Reason> {
    let mut reasons = Vec::new();
    if residents.len() as i64 + pods > node.max_pods {
        reasons.push(Reason::TooManyPods {
            most: node.max_pods,
        });
    }
    for (resource, needed) in requests {
        let free = free(node, residents, resource);
        if needed > free {
            reasons.push(Reason::NotEnough {
                resource: resource.to_owned(),
                needed,
                free,
            });
        }
    }
    reasons
}

/// How many of the pods a node has the resources and the host ports for.
pub fn room(needs: &Needs, node: &Node, residents: &[&Pod]) -> i64 {
    let mut room = node.max_pods - residents.len() as i64;
    for (resource, needed) in needs.footprint.requests.iter() {
        room = room.min(free(node, residents, resource) / needed);
    }
    if !needs.footprint.ports.is_empty() {
        room = room.min(1);
    }
    room
}

fn free(node: &Node, residents: &[&Pod], resource: &str) -> i64 {
    let mut free = node.allocatable.get(resource);
    for pod in residents {
        free = free.saturating_sub(pod.footprint.requests.get(resource));
    }
    free
}
