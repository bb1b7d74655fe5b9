//! Whether a store's Deployment is as its admission wants it.

use super::adopted::Adopted;
use super::observed::Observed;
use crate::fleet::{Deployment, Stamp};
use crate::rollout::record::{Admission, Observations, Written};
use crate::rollout::spec::Method;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Delivery {
    #[default]
    Written,
    Unwritten,
    /// It bears a later admission than the record shows: this view of the record is behind.
    Ahead,
    /// Somebody has changed what it runs. Annotations and labels are no such change, so neither is a restart.
    Edited,
    Deleted,
}

pub fn judge(admission: &Admission, observed: &Observed, seen: &mut Observations) -> Delivery {
    if observed
        .stamp
        .is_some_and(|stamp| stamp.serial > admission.serial)
    {
        return Delivery::Ahead;
    }
    if let Some(adopted) = observed.handed_back(admission) {
        return judge_hand_back(admission, observed, adopted);
    }
    let has_landed = admission.progress().has_landed();
    let Some(deployment) = observed.deployment else {
        return match admission.release {
            None => Delivery::Written,
            Some(_) if has_landed => Delivery::Deleted,
            Some(_) => Delivery::Unwritten,
        };
    };
    if let Some(stamp) = observed.stamp {
        if stamp.serial == admission.serial {
            return judge_stamped(deployment, stamp, observed, seen);
        }
        // A new object with an old stamp is a sleeping driver's late create.
        if deployment.generation == 1 {
            return Delivery::Unwritten;
        }
    }
    if has_landed {
        Delivery::Edited
    } else {
        Delivery::Unwritten
    }
}

/// The API server fills a template in, so what was written is learnt from the live object, while that is unedited.
fn judge_stamped(
    deployment: &Deployment,
    stamp: &Stamp,
    observed: &Observed,
    seen: &mut Observations,
) -> Delivery {
    let live = Written {
        generation: stamp.generation,
        spec: deployment.pod_spec,
    };
    if deployment.generation == stamp.generation {
        seen.written = Some(live);
        return Delivery::Written;
    }
    if deployment.replicas != 1 {
        return Delivery::Edited;
    }
    if let Some(written) = seen
        .written
        .filter(|written| written.generation == stamp.generation)
    {
        return if written == live {
            Delivery::Written
        } else {
            Delivery::Edited
        };
    }
    // Somebody changed it before a driver looked. The controller gives each template its own ReplicaSet, with the stamp.
    let stamped: Vec<_> = observed
        .sets
        .iter()
        .filter(|set| set.stamp.as_ref() == Some(stamp))
        .collect();
    match stamped.as_slice() {
        [] => Delivery::Written,
        [only] => {
            let is_settled =
                deployment.observed_generation >= deployment.generation && only.replicas > 0;
            if is_settled && observed.old_sets().next().is_none() {
                seen.written = Some(live);
            }
            Delivery::Written
        }
        _ => Delivery::Edited,
    }
}

/// Here the write is the deletion of the store's own Deployment, which under surge waits for the other pod.
fn judge_hand_back(admission: &Admission, observed: &Observed, adopted: &Adopted) -> Delivery {
    let kills_first = admission.method == Method::KillFirst && !adopted.is_tampered_with;
    let other_pod_works =
        adopted.is_allowed && adopted.pods.iter().any(|pod| pod.is_live() && pod.worked);
    // Somebody else's change has made every earlier write fail, just as a fence does.
    let is_fenced = adopted.is_tampered_with || adopted.fenced_for == Some(admission.serial);
    let other_pod_stays = other_pod_works && is_fenced && adopted.is_observed;
    let may_go = kills_first || !observed.own_pod_works() || other_pod_stays;
    if observed.deployment.is_some() && may_go {
        Delivery::Unwritten
    } else {
        Delivery::Written
    }
}

#[cfg(test)]
mod tests {
    use jiff::Timestamp;

    use super::*;
    use crate::fleet::{ReleaseNumber, ReplicaSet, Serial};
    use crate::rollout::record::Transition;

    fn stamp(serial: u32) -> Stamp {
        Stamp {
            record: String::new(),
            release: ReleaseNumber(1),
            serial: Serial(serial),
            generation: 1,
            at: Timestamp::UNIX_EPOCH,
        }
    }

    /// How a finished admission with the serial 2 is judged, by a driver that has never looked before.
    fn first_look(stamp: &Stamp, generation: i64, stamped_sets: usize) -> Delivery {
        let mut admission = Admission::default();
        admission.serial = Serial(2);
        admission.advance(Transition::Healthy);
        let deployment = Deployment {
            generation,
            replicas: 1,
            ..Deployment::default()
        };
        let set = ReplicaSet {
            stamp: Some(stamp.clone()),
            ..ReplicaSet::default()
        };
        let observed = Observed {
            deployment: Some(&deployment),
            stamp: Some(stamp),
            sets: vec![&set; stamped_sets],
            ..Observed::default()
        };
        judge(&admission, &observed, &mut Observations::default())
    }

    #[test]
    fn a_change_before_the_first_look_is_an_edit_only_if_it_made_a_second_replica_set() {
        assert_eq!(first_look(&stamp(2), 1, 2), Delivery::Written);
        assert_eq!(first_look(&stamp(2), 2, 0), Delivery::Written);
        assert_eq!(first_look(&stamp(2), 2, 1), Delivery::Written);
        assert_eq!(first_look(&stamp(2), 2, 2), Delivery::Edited);
    }

    #[test]
    fn an_old_stamp_is_a_late_create_on_a_new_object_and_an_edit_on_any_other() {
        assert_eq!(first_look(&stamp(1), 1, 1), Delivery::Unwritten);
        assert_eq!(first_look(&stamp(1), 3, 1), Delivery::Edited);
        assert_eq!(first_look(&stamp(3), 3, 1), Delivery::Ahead);
    }
}
