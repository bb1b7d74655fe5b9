//! What every filter is given.

use crate::fleet::{Needs, Node, Pod};
use crate::placement::scene::Scene;

/// One pod, tried against one node.
pub struct Attempt<'a> {
    pub scene: &'a Scene<'a>,
    pub needs: &'a Needs,
    pub node: &'a Node,
    /// The pods that would share the node with it.
    pub residents: &'a [&'a Pod],
    /// Pods of this node that are taken to be gone. They are not among the `residents`.
    pub leaving: &'a [&'a Pod],
    /// Whether the pod's affinity allows this node alone.
    pub is_pinned: bool,
}

pub fn stays(pod: &Pod, leaving: &[&Pod]) -> bool {
    leaving.iter().all(|gone| gone.meta.uid != pod.meta.uid)
}
