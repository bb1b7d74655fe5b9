//! An object of a stack as the cluster has it, cut down to what judges it.

use std::sync::Arc;

use jiff::Timestamp;

use super::marks::{Digest, Marks};
use super::resource::{ApiResource, Category};
use crate::fleet::labels::{self, Labels};
use crate::fleet::numbers::Serial;
use crate::fleet::objects::{CONFIGS, Meta, Restraint, Stamp, listed};
use crate::fleet::table::Keyed;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Live {
    pub resource: Arc<ApiResource>,
    /// It has no labels: a fleet has tens of thousands of these objects.
    pub meta: Meta,
    /// The rollout that it belongs to. It is empty for a claim of somebody else's.
    pub rollout: Box<str>,
    /// The value of its store's label.
    pub store: Box<str>,
    pub stamp: Option<Stamp>,
    pub marks: Marks,
    /// Whether it is the immutable copy of a ConfigMap or a Secret.
    pub is_copy: bool,
    /// Whether it stays when no release has it any more.
    pub is_kept: bool,
    /// Whether somebody else has changed what it does.
    pub is_edited: bool,
    /// Whether a driver has kept its pods from being scheduled, as the kubelet rejects them.
    pub is_gated: bool,
    /// Whether its controller has yet to see its last change.
    pub is_unobserved: bool,
    /// The last admission that has touched it only to make late writes fail.
    pub fence: Option<Serial>,
    /// The copies that its pods use.
    pub copies: Box<[Digest]>,
    pub state: LiveState,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum LiveState {
    /// It has no status that says anything.
    #[default]
    Silent,
    Ready,
    NotReady(Box<str>),
    /// A Deployment, a StatefulSet, a DaemonSet or a ReplicaSet.
    Workload {
        replicas: u32,
        /// Why the API server refuses its pods.
        refusal: Option<Box<str>>,
        /// Whether deleting it would delete its claims.
        deletes_claims: bool,
    },
    Job(JobState),
    Service {
        selector: Digest,
    },
    Claim {
        /// It is `None` until the claim is bound.
        volume: Option<Box<str>>,
        is_lost: bool,
        /// The uids of the objects with which the garbage collector would delete it.
        owners: Box<[Box<str>]>,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub enum JobState {
    Suspended,
    /// It has been let go since then, if its controller has said so yet.
    Active(Option<Timestamp>),
    Succeeded,
    Failed(Box<str>),
}

impl Live {
    /// Reads what rollwave has left in an object's labels and annotations.
    pub fn new(mut meta: Meta, annotations: &Labels, state: LiveState) -> Self {
        let own_labels = std::mem::take(&mut meta.labels);
        let label = |key| own_labels.get(key).unwrap_or_default();
        let copies = listed(annotations, CONFIGS);
        Self {
            rollout: label(labels::ROLLOUT).into(),
            store: label(labels::STORE).into(),
            stamp: Stamp::read(annotations),
            marks: Marks::read(annotations).unwrap_or_default(),
            is_copy: !label(labels::COPY).is_empty(),
            is_kept: super::marks::is_kept(annotations),
            is_gated: Restraint::read(annotations).is_some(),
            fence: label(labels::FENCE).parse().ok(),
            copies: copies
                .iter()
                .filter_map(|digest| digest.parse().ok())
                .collect(),
            meta,
            state,
            ..Self::default()
        }
    }

    pub fn category(&self) -> Category {
        self.resource.category
    }

    pub fn is_claim(&self) -> bool {
        self.category() == Category::Claim
    }

    /// Such as `Service/db`.
    pub fn title(&self) -> String {
        format!("{}/{}", self.resource.kind, self.meta.name)
    }

    /// How many pods a workload wants.
    pub fn replicas(&self) -> u32 {
        match self.state {
            LiveState::Workload { replicas, .. } => replicas,
            _ => 0,
        }
    }

    pub fn job(&self) -> Option<&JobState> {
        match &self.state {
            LiveState::Job(state) => Some(state),
            _ => None,
        }
    }

    /// Whether it is a claim that the garbage collector would delete with that object.
    pub fn is_claim_of(&self, owner: &Self) -> bool {
        matches!(&self.state, LiveState::Claim { owners, .. } if owners.iter().any(|uid| **uid == *owner.meta.uid))
    }
}

impl Keyed for Live {
    fn key(&self) -> &str {
        &self.meta.uid
    }
}
