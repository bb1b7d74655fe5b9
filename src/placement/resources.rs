//! Requests, and the number of pods that a node takes.

use super::Reason;
use crate::fleet::{Needs, Node, Pod};

pub fn check(needs: &Needs, node: &Node, residents: &[&Pod], reasons: &mut Vec<Reason>) {
    if residents.len() as i64 >= node.max_pods {
        reasons.push(Reason::Full {
            pods: node.max_pods,
        });
    }
    for (resource, needed) in needs.footprint.requests.iter() {
        let free = free(node, residents, resource);
        if needed > free {
            reasons.push(Reason::Short {
                resource: resource.to_owned(),
                needed,
                free,
            });
        }
    }
}

/// How many of the pods a node has the resources and the host ports for.
pub fn room(needs: &Needs, node: &Node, residents: &[&Pod]) -> i64 {
    let by_resource = needs
        .footprint
        .requests
        .iter()
        .map(|(resource, needed)| free(node, residents, resource) / needed);
    let by_port = (!needs.footprint.ports.is_empty()).then_some(1);
    by_resource
        .chain(by_port)
        .fold(node.max_pods - residents.len() as i64, i64::min)
}

fn free(node: &Node, residents: &[&Pod], resource: &str) -> i64 {
    let taken = residents
        .iter()
        .map(|pod| pod.footprint.requests.get(resource));
    taken.fold(node.allocatable.get(resource), i64::saturating_sub)
}
