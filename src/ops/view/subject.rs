//! Which collections a view watches.

use crate::fleet::selector::{Operator, Requirement};
use crate::fleet::stack::{ApiResource, Category};
use crate::fleet::{Selector, labels};
use crate::port::Feed;
use crate::rollout::spec::names;
use std::sync::Arc;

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
        let mut owned = self.owned();
        // In a store's namespace, a stack's objects are no rollout's of that namespace.
        owned.match_expressions.push(Requirement::new::<&str>(
            labels::HOME,
            Operator::DoesNotExist,
            [],
        ));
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

    /// The feeds for stacks with these kinds, whose records are in `home`.
    pub(super) fn stack_feeds(&self, home: &str, kinds: &[Arc<ApiResource>]) -> Vec<Feed> {
        let mut owned = self.owned();
        owned.match_labels.set(labels::HOME, home);
        let of_kind = |kind: &Arc<ApiResource>| {
            // A store's claim may have been made by an operator, or by a person.
            let selector = if kind.category == Category::Claim {
                Selector::default()
            } else {
                owned.clone()
            };
            Feed::StackObjects(Arc::clone(kind), selector)
        };
        let mut feeds: Vec<Feed> = kinds.iter().map(of_kind).collect();
        feeds.extend([Feed::StackPods(owned), Feed::StorageClasses]);
        feeds
    }

    fn owned(&self) -> Selector {
        match self {
            Self::Rollout(name) => names::owned(name).into(),
            Self::All | Self::Nodes => Selector {
                match_expressions: vec![having(labels::ROLLOUT)],
                ..Selector::default()
            },
        }
    }
}

fn having(label: &str) -> Requirement {
    Requirement::new::<&str>(label, Operator::Exists, [])
}
