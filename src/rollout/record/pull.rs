//! The pull of a release's images onto a store, ahead of its admission.

use jiff::Timestamp;

use crate::fleet::{Node, ReleaseNumber};
use crate::rollout::spec::{Site, Spec, names};

/// Like an admission, it is stored before its pod is created.
#[derive(Clone, Debug, PartialEq)]
pub struct Pull {
    pub release: ReleaseNumber,
    /// The record's sequence number when it began, which gives each try's pod a name of its own.
    pub sequence: u64,
    pub since: Timestamp,
    /// When its pod first reported an error after which the kubelet tries again.
    pub error_since: Option<Timestamp>,
    pub state: PullState,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum PullState {
    Running,
    Done,
    Failed(String),
}

impl Pull {
    pub fn pod_name(&self, rollout: &str, store: &str) -> String {
        names::deployment(rollout, &format!("{store}-pull-{}", self.sequence))
    }

    /// The name of each of its pods, with the node that it is for.
    pub fn pods<'a>(&self, rollout: &str, spec: &Spec, site: &Site<'a>) -> Vec<(String, &'a Node)> {
        if let Some(node) = site.lone_node() {
            return vec![(self.pod_name(rollout, site.store()), node)];
        }
        let name_on =
            |node: &Node| self.pod_name(rollout, &format!("{}-{}", site.store(), node.name));
        let nodes = spec.nodes_to_pull_on(site).into_iter();
        nodes.map(|(node, _)| (name_on(node), node)).collect()
    }

    pub fn is_running(&self) -> bool {
        self.state == PullState::Running
    }

    pub fn is_done(&self) -> bool {
        self.state == PullState::Done
    }

    pub fn failure(&self) -> Option<&str> {
        match &self.state {
            PullState::Failed(reason) => Some(reason),
            PullState::Running | PullState::Done => None,
        }
    }
}
