//! Which collections a view watches.

use crate::fleet::selector::{Operator, Requirement};
use crate::fleet::{Selector, labels};
use crate::port::Feed;
use crate::rollout::spec::names;

/// The pods of all namespaces, and all else that bears on placement.
pub const NEIGHBOURS: &[Feed] = &[
    Feed::Neighbours,
    Feed::Namespaces,
    Feed::LimitRanges,
    Feed::Claims,
    Feed::Disks,
    Feed::PriorityClasses,
];

/// The namespace's workloads that are no rollout's.
pub const WORKLOADS: &[Feed] = &[
    Feed::PlainDeployments,
    Feed::DaemonSets,
    Feed::PlainSets,
    Feed::PlainPods,
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Subject {
    Rollout(String),
    /// Every rollout in the namespace.
    All,
    /// The nodes, and who drives.
    Nodes,
}

impl Subject {
    /// The feeds that must be listed before the view is live.
    pub(super) fn feeds(&self) -> Vec<Feed> {
        let owned = match self {
            Self::Rollout(name) => names::owned(name).into(),
            Self::All | Self::Nodes => Selector {
                match_expressions: vec![having(labels::ROLLOUT)],
                ..Selector::default()
            },
        };
        let mut feeds = vec![Feed::Nodes, Feed::Leases(owned.clone())];
        if *self != Self::Nodes {
            let mut records = owned.clone();
            records.match_expressions.push(having(labels::RECORD));
            feeds.extend([
                Feed::Deployments(owned.clone()),
                Feed::ReplicaSets(owned.clone()),
                Feed::Pods(owned),
                Feed::Records(records),
            ]);
        }
        feeds
    }
}

fn having(label: &str) -> Requirement {
    Requirement::new::<&str>(label, Operator::Exists, [])
}
