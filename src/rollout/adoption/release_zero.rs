//! The release that stands for a user's workload.

use std::sync::Arc;

use super::obstacle::Obstacle;
use crate::fleet::template::FieldError;
use crate::fleet::{PlainWorkload, ReleaseNumber};
use crate::rollout::record::{Outcome, Record, Release};
use crate::rollout::spec::{Components, Policy, Spec, Workload};

/// Puts a completed release 0 of these components on record, staged like the current release.
pub fn put(record: &mut Record, components: Components) {
    let current = &record.release;
    let mut settings = current.spec.settings.clone();
    settings.policy = Policy::default();
    let mut spec = Spec::new(Arc::new(components), settings);
    spec.inventory = Arc::clone(&current.spec.inventory);
    spec.facts = Arc::clone(&current.spec.facts);
    spec.named_waves.clone_from(&current.spec.named_waves);
    spec.may_preempt = current.spec.may_preempt;

    let mut zero = Release::new(ReleaseNumber::ADOPTED, spec, &current.by, current.started);
    zero.outcome = Outcome::Complete;
    record
        .earlier
        .retain(|earlier| earlier.number != zero.number);
    record.earlier.insert(0, zero);
}

/// What a store gets if it must go back to the object once that is gone.
pub fn components_of(object: &PlainWorkload, rollout: &str) -> Result<Components, Obstacle> {
    let unfit = |error: FieldError| Obstacle::Lasting(format!("{}: {error}", object.title()));
    let (mut workload, _) = Workload::read(object.document()).map_err(unfit)?;
    workload.prepare(rollout).map_err(unfit)?;
    Ok(workload.without_pressure_tolerations().into())
}
