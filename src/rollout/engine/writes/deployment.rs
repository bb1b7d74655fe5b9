//! The writes to a store's Deployment and its ReplicaSets.

use crate::fleet::objects::REVISION;
use crate::fleet::write::DeploymentBody;
use crate::fleet::{ReplicaSet, Stamp, Write};
use crate::rollout::health::Observed;

/// The write of a store's Deployment. The stamp gets the generation that the write will give it.
pub fn stamped(mut body: DeploymentBody, mut stamp: Stamp, observed: &Observed) -> Write {
    let live = observed.deployment;
    // The new stamp changes an annotation, and for a Deployment that alone raises the generation by one.
    stamp.generation = live.map_or(0, |live| live.generation) + 1;
    stamp.write(&mut body.metadata.annotations);
    if let Some(live) = live {
        body.metadata.finalizers.clone_from(&live.finalizers);
        if let Some(revision) = live.revision {
            body.metadata
                .annotations
                .set(REVISION, &revision.to_string());
        }
    }
    Write::Deployment {
        body: Box::new(body),
        over: live.map(|live| live.meta.seen()),
    }
}

pub fn scale_to_zero(set: &ReplicaSet) -> Write {
    Write::ScaleToZero {
        replica_set: set.meta.name.clone(),
        over: set.meta.seen(),
    }
}
