//! An object of a stack as the cluster has it, cut down to what judges it.

use std::sync::Arc;

use jiff::Timestamp;

use super::marks::{Digest, Marks};
use super::resource::{ApiResource, Category};
use crate::fleet::labels::{self, Labels};
use crate::fleet::numbers::Serial;
use crate::fleet::objects::{CONFIGS, Meta, Restraint, Stamp, listed};
use crate::fleet::pod::Pod;
use crate::fleet::table::Keyed;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Live {
    #[serde(skip)]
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
    /// Whether it was there before the rollout, which has taken it over.
    pub is_adopted: bool,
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

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum LiveState {
    /// It has no status that says anything.
    #[default]
    Silent,
    Ready,
    NotReady(Box<str>),
    /// A Deployment, a StatefulSet, a DaemonSet or a ReplicaSet.
    Workload {
        replicas: u32,
        /// How many of its pods are ready, whatever their labels.
        ready: u32,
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

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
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
            is_adopted: !label(labels::ADOPTED).is_empty(),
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

    pub fn ready_replicas(&self) -> u32 {
        match self.state {
            LiveState::Workload { ready, .. } => ready,
            _ => 0,
        }
    }

    /// Whether rollwave never deletes it: it is marked so, was adopted, or belongs to no namespace.
    pub fn stays(&self) -> bool {
        self.is_kept || self.is_adopted || self.meta.namespace.is_empty()
    }

    /// What tells it from the store's other objects of its kind. Only a whole cluster has several namespaces.
    pub fn key_in_its_store(&self) -> String {
        match self.meta.cluster {
            Some(_) => format!("{}/{}", self.meta.namespace, self.meta.name),
            None => self.meta.name.clone(),
        }
    }

    /// Whether it is the workload that has made the pod. A Deployment does so through a ReplicaSet that it names.
    pub fn has_made(&self, pod: &Pod) -> bool {
        let set = pod
            .meta
            .labels
            .get(labels::TEMPLATE_HASH)
            .map(|hash| format!("{}-{hash}", self.meta.name));
        let is_of_its_set = self.category() == Category::Deployment
            && self.meta.namespace == pod.meta.namespace
            && pod
                .meta
                .owner
                .as_ref()
                .is_some_and(|owner| Some(&owner.name) == set.as_ref());
        is_of_its_set || pod.is_owned_by(&self.meta)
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
