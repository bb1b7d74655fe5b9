//! What has been fetched about the store whose page is open.

use crate::fleet::{Pod, ReplicaSet};
use crate::ops::inspect::Inspection;
use crate::port::inspect::About;
use crate::rollout::spec::{Site, StoreId};

pub struct Inspected {
    pub fetched_for: StoreState,
    /// `None` until the first answer has come.
    pub found: Option<Inspection>,
}

/// When any of this changes, there are likely to be new Events.
#[derive(PartialEq)]
pub struct StoreState {
    pub store: StoreId,
    pub lone_node: Option<String>,
    /// The objects whose Events are wanted.
    pub objects: Vec<About>,
    online: bool,
    pods: Vec<PodState>,
}

#[derive(PartialEq)]
struct PodState {
    ready: bool,
    holdup: String,
    restarts: u32,
}

impl StoreState {
    pub fn new(
        site: &Site,
        owners: Vec<About>,
        pods: &[&Pod],
        replica_set: Option<&ReplicaSet>,
    ) -> Self {
        let mut objects = owners;
        objects.extend(pods.iter().map(|pod| About::of("Pod", &pod.meta)));
        // A pod that a quota or a policy refuses never exists, and only its ReplicaSet says why.
        if let Some(replica_set) = replica_set {
            objects.push(About::new("ReplicaSet", &replica_set.meta.name));
        }
        objects.extend(site.nodes().map(|node| About {
            cluster: site.cluster_id(),
            ..About::new("Node", &node.name)
        }));
        Self {
            store: site.into(),
            lone_node: site.lone_node().map(|node| node.name.clone()),
            objects,
            online: site.is_online(),
            pods: pods.iter().map(|pod| PodState::of(pod)).collect(),
        }
    }
}

impl PodState {
    fn of(pod: &Pod) -> Self {
        Self {
            ready: pod.ready,
            holdup: pod.holdup().to_owned(),
            restarts: pod
                .containers
                .iter()
                .map(|container| container.restarts)
                .sum(),
        }
    }
}
