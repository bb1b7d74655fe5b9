//! Requests, and the number of pods that a node takes.

use super::Reason;
use crate::fleet::{Needs, Node, Pod};

pub fn check(needs: &Needs, node: &Node, residents: &[&Pod], reasons: &mut Vec<Reason>) {
    if residents.len() as i64 >= node.max_pods {
        reasons.push(Reason::Full { pods: node.max_pods });
    }
    for (resource, needed) in needs.footprint.requests.iter() {
        let taken = residents.iter().map(|pod| pod.footprint.requests.get(resource));
        let free = taken.fold(node.allocatable.get(resource), i64::saturating_sub);
        if needed > free {
            reasons.push(Reason::Short { resource: resource.to_owned(), needed, free });
        }
    }
}
