//! A pod's place, state and containers.

use jiff::Timestamp;

use super::container::{Cause, ContainerStatus};
use crate::fleet::labels;
use crate::fleet::needs::Footprint;
use crate::fleet::objects::Meta;
use crate::fleet::spec::PodTerm;
use crate::fleet::table::Keyed;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Pod {
    pub meta: Meta,
    pub node: Option<Arc<str>>,
    /// Succeeded or Failed: it holds nothing on its node any more.
    pub ended: bool,
    /// Why its kubelet rejected, evicted or stopped it.
    pub end_cause: Option<Box<Cause>>,
    /// When it was given its node. This only puts pods in order, since a kubelet may have written it.
    pub scheduled: Option<Timestamp>,
    pub ready: bool,
    /// Whether its kubelet last said that every container was ready. Unlike `ready`, this outlasts a lost link.
    pub worked: bool,
    /// When `ready` last changed, by its node's clock.
    pub since: Option<Timestamp>,
    /// What the scheduler said, while it finds no node.
    pub unschedulable: Option<Box<str>>,
    pub containers: Box<[ContainerStatus]>,
    #[serde(skip)]
    pub footprint: Arc<Footprint>,
    /// Its required anti-affinity, which keeps other pods away too.
    #[serde(skip)]
    pub repels: Box<[PodTerm]>,
    /// The claims that it mounts.
    pub claims: Box<[String]>,
}

impl Pod {
    pub fn is_live(&self) -> bool {
        !self.ended && !self.meta.deleting
    }

    pub fn is_on(&self, node: &str) -> bool {
        self.node.as_deref() == Some(node)
    }

    pub fn is_owned_by(&self, owner: &Meta) -> bool {
        self.meta
            .owner
            .as_ref()
            .is_some_and(|own| own.uid == owner.uid)
    }

    pub fn is_serving(&self) -> bool {
        self.is_live() && self.ready
    }

    /// A crash loop, or an image or config error, and the container that has it. The release may not be to blame.
    pub fn fault(&self) -> Option<(&str, &ContainerStatus)> {
        self.containers
            .iter()
            .find_map(|container| Some((container.error()?, container)))
    }

    /// What tells the pods of a Deployment's or a DaemonSet's templates apart.
    pub fn revision(&self) -> &str {
        self.meta
            .labels
            .get(labels::TEMPLATE_HASH)
            .or(self.meta.labels.get(labels::REVISION_HASH))
            .unwrap_or_default()
    }

    /// In a stack, what it belongs to, such as `Job/migrate`.
    pub fn component(&self) -> Option<String> {
        Some(
            self.meta
                .labels
                .get(labels::COMPONENT)?
                .replacen('.', "/", 1),
        )
    }

    pub fn has_its_images(&self) -> bool {
        !self.containers.is_empty() && self.containers.iter().all(ContainerStatus::has_its_image)
    }

    /// Why it is not ready, in a few words.
    pub fn holdup(&self) -> &str {
        if let Some(why) = &self.unschedulable {
            return why;
        }
        if let Some(cause) = self.containers.iter().find_map(ContainerStatus::waiting) {
            return &cause.reason;
        }
        if self.node.is_some() {
            "not ready"
        } else {
            "Pending"
        }
    }
}

impl Keyed for Pod {
    fn key(&self) -> &str {
        &self.meta.uid
    }
}
