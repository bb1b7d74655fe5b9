//! Which stores the adopted workload keeps, and which the rollout has taken.

use crate::fleet::{Pod, ReleaseNumber};
use crate::rollout::health::{Adopted, FleetHealth, Judged};
use crate::rollout::record::{Admission, Entry, Record};
use crate::rollout::spec::Method;

#[derive(Default)]
pub struct Division<'a> {
    pub kept: Vec<&'a str>,
    pub taken: Vec<&'a str>,
    /// The adopted workload's live pods on stores that its template no longer allows.
    pub leftover_pods: Vec<&'a Pod>,
}

enum Side {
    Kept,
    Taken,
}

impl<'a> Division<'a> {
    pub fn of(record: &'a Record, health: &FleetHealth<'a>) -> Self {
        let mut division = Self::default();
        for (entry, judged) in record.stores.iter().zip(&health.stores) {
            match side_of(entry, judged) {
                Some(Side::Kept) => division.kept.push(&entry.name),
                Some(Side::Taken) => division.taken.push(&entry.name),
                None => {}
            }
            if let Some(adopted) = judged
                .observed
                .adopted
                .as_ref()
                .filter(|adopted| !adopted.is_allowed)
            {
                division
                    .leftover_pods
                    .extend(adopted.pods.iter().filter(|pod| pod.is_live()));
            }
        }
        division
    }
}

/// It is `None` for a store that is neither's.
fn side_of(entry: &Entry, judged: &Judged) -> Option<Side> {
    let observed = &judged.observed;
    if entry.is_on_a_lost_release() && observed.deployment.is_some() {
        return Some(Side::Taken);
    }
    let admission = entry.admission.as_ref()?;
    let adopted = observed.adopted.as_ref()?;
    let has_own = observed.deployment.is_some() || adopted.has_own_pods;
    if admission.release? == ReleaseNumber::ADOPTED {
        let own_must_stop_first =
            admission.method == Method::KillFirst && !admission.is_done() && has_own;
        // Once it is handed back, a late report of its own pod must not take it again.
        return Some(if own_must_stop_first && !adopted.is_allowed {
            Side::Taken
        } else {
            Side::Kept
        });
    }
    if admission.was_never_written() && !has_own {
        return (admission.previous == Some(ReleaseNumber::ADOPTED)).then_some(Side::Kept);
    }
    let stays = stays_during_an_update(entry, admission, adopted, judged.verdict.up);
    Some(if stays { Side::Kept } else { Side::Taken })
}

/// Whether the adopted pod stays on a store that is admitted to a release of the rollout's own.
fn stays_during_an_update(
    entry: &Entry,
    admission: &Admission,
    adopted: &Adopted,
    own_pod_is_up: bool,
) -> bool {
    // A store that it never had must not be given to it.
    let never_had_it =
        admission.previous != Some(ReleaseNumber::ADOPTED) && adopted.pods.is_empty();
    if admission.is_done() || never_had_it || !adopted.is_allowed {
        return false;
    }
    if entry.is_held() || entry.rollback_due {
        return true;
    }
    admission.method == Method::Surge && !own_pod_is_up
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rollout::record::Transition;

    /// A store that ran the adopted workload, and is admitted to release 1.
    #[derive(Default)]
    struct Case {
        entry: Entry,
        admission: Admission,
        adopted: Adopted<'static>,
        own_pod_is_up: bool,
    }

    fn stays(change: fn(&mut Case)) -> bool {
        let mut case = Case::default();
        case.admission.previous = Some(ReleaseNumber::ADOPTED);
        case.admission.method = Method::Surge;
        case.adopted.is_allowed = true;
        change(&mut case);
        stays_during_an_update(
            &case.entry,
            &case.admission,
            &case.adopted,
            case.own_pod_is_up,
        )
    }

    #[test]
    fn the_adopted_pod_stays_until_a_surge_is_up_and_under_a_hold_or_a_rollback() {
        assert!(stays(|_| ()));
        assert!(!stays(|case| case.own_pod_is_up = true));
        assert!(!stays(|case| case.admission.method = Method::KillFirst));
        assert!(stays(
            |case| (case.own_pod_is_up, case.entry.hold) = (true, Some(Default::default()))
        ));
        assert!(stays(|case| (
            case.own_pod_is_up,
            case.entry.rollback_due
        ) = (true, true)));
    }

    #[test]
    fn it_is_not_given_a_store_that_it_has_lost_or_never_had() {
        assert!(!stays(|case| case.admission.advance(Transition::Healthy)));
        assert!(!stays(|case| case.adopted.is_allowed = false));
        assert!(!stays(|case| case.admission.previous = None));
    }
}
