//! Several nodes that make one store.

use std::sync::Arc;

use super::labels::Labels;
use super::node::Node;
use super::table::Keyed;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct NodeGroup {
    pub name: String,
    /// These three hold the pairs on which all its nodes agree.
    pub labels: Labels,
    pub annotations: Labels,
    pub versions: Labels,
    pub nodes: Vec<Arc<Node>>,
}

impl NodeGroup {
    pub fn new(name: String, nodes: Vec<Arc<Node>>) -> Self {
        Self {
            name,
            labels: agreed(&nodes, |node| &node.labels),
            annotations: agreed(&nodes, |node| &node.annotations),
            versions: agreed(&nodes, |node| &node.versions),
            nodes,
        }
    }
}

impl Keyed for NodeGroup {
    fn key(&self) -> &str {
        &self.name
    }
}

fn agreed(nodes: &[Arc<Node>], pairs_of: fn(&Node) -> &Labels) -> Labels {
    let Some((first, others)) = nodes.split_first() else {
        return Labels::default();
    };
    let mut pairs = pairs_of(first).clone();
    pairs.retain(|key| {
        let value = pairs_of(first).get(key);
        others.iter().all(|other| pairs_of(other).get(key) == value)
    });
    pairs
}
