//! Making sure that a store which is being handed back is not taken from the adopted workload at the last moment.
//!
//! Another driver may have sent the write that takes the store just before the rollback was stored. Any later write to
//! the same object makes that one fail. So a store keeps its own pod until the object's [`FENCE`] names its admission.

use crate::fleet::{PlainWorkload, Serial};
use crate::rollout::health::{FleetHealth, Judged};
use crate::rollout::record::{Admission, FENCE, Record, read_fence, write_fence};
use crate::rollout::spec::Method;

/// The stores and the admissions that the annotation must name now.
pub struct Fence<'a>(Vec<(&'a str, Serial)>);

impl<'a> Fence<'a> {
    pub fn needed(record: &'a Record, health: &FleetHealth) -> Self {
        let mut entries = Vec::new();
        for (entry, judged) in record.stores.iter().zip(&health.stores) {
            if let Some(admission) = &entry.admission
                && waits_for_it(admission, judged)
            {
                entries.push((&*entry.name, admission.serial));
            }
        }
        Self(entries)
    }

    /// Entries that are no longer needed stay until none is, which saves a write for each store.
    pub fn is_on(&self, pod_owner: &PlainWorkload) -> bool {
        if self.0.is_empty() {
            return pod_owner.annotation(FENCE).is_none();
        }
        let present = read_fence(pod_owner);
        self.0
            .iter()
            .all(|(store, serial)| present.get(store) == Some(serial))
    }

    pub fn put_on(&self, pod_owner: &mut PlainWorkload) {
        write_fence(pod_owner, &self.0);
    }
}

/// No driver takes a store by surge until its own pod works.
fn waits_for_it(admission: &Admission, judged: &Judged) -> bool {
    let observed = &judged.observed;
    observed.handed_back(admission).is_some()
        && admission.method == Method::Surge
        && observed.own_pod_works()
}
