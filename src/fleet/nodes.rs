//! A cluster's nodes, and the groups that a label makes of them.

use std::collections::BTreeMap;
use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use super::node::Node;
use super::node_group::NodeGroup;
use super::table::{Change, Table};

#[derive(Clone, Debug, Default)]
pub struct Nodes {
    table: Table<Node>,
    /// Each is worked out when it is first asked for, and holds until a node changes.
    groupings: Arc<OnceLock<Grouping>>,
}

/// A list that only grows, so that what it has lent out stays where it is.
#[derive(Debug)]
struct Grouping {
    key: String,
    groups: Table<NodeGroup>,
    next: Box<OnceLock<Grouping>>,
}

impl Deref for Nodes {
    type Target = Table<Node>;

    fn deref(&self) -> &Table<Node> {
        &self.table
    }
}

impl FromIterator<Node> for Nodes {
    fn from_iter<I: IntoIterator<Item = Node>>(nodes: I) -> Self {
        Self {
            table: nodes.into_iter().collect(),
            groupings: Arc::default(),
        }
    }
}

impl Nodes {
    pub fn apply(&mut self, change: Change<Node>) {
        self.table.apply(change);
        self.groupings = Arc::default();
    }

    pub fn put(&mut self, node: Arc<Node>) {
        self.table.put(node);
        self.groupings = Arc::default();
    }

    /// There is a group for each value of the label, which in lower case is its name.
    pub fn grouped_by(&self, key: &str) -> &Table<NodeGroup> {
        let mut place = &*self.groupings;
        loop {
            let grouping = place.get_or_init(|| self.group_by(key));
            if grouping.key == key {
                return &grouping.groups;
            }
            place = &grouping.next;
        }
    }

    /// The nodes that are in no group.
    pub fn without<'a>(&'a self, key: &str) -> impl Iterator<Item = &'a Node> {
        self.iter().filter(move |node| node.group(key).is_none())
    }

    fn group_by(&self, key: &str) -> Grouping {
        let mut members: BTreeMap<String, Vec<Arc<Node>>> = BTreeMap::new();
        for node in self.shared() {
            if let Some(name) = node.group(key) {
                members.entry(name).or_default().push(Arc::clone(node));
            }
        }
        let groups = members
            .into_iter()
            .map(|(name, nodes)| NodeGroup::new(name, nodes));
        Grouping {
            key: key.to_owned(),
            groups: groups.collect(),
            next: Box::default(),
        }
    }
}
