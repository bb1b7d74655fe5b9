//! Whether a store's Deployment is as its admission wants it.

use crate::fleet::{Deployment, Stamp};
use crate::rollout::adoption::Lent;
use crate::rollout::record::{Method, Order, Progress};
use crate::rollout::site::Site;
use crate::rollout::watch::{Watch, Written};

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

pub fn judge(order: &Order, site: &Site, watch: &mut Watch) -> Delivery {
    if site.stamp.is_some_and(|stamp| stamp.serial > order.serial) {
        return Delivery::Ahead;
    }
    if let Some(lent) = site.handed_back(order) {
        return judge_hand_back(order, site, lent);
    }
    let has_landed = matches!(order.progress, Progress::Done | Progress::Failed);
    let Some(deployment) = site.deployment else {
        return match order.aim {
            None => Delivery::Written,
            Some(_) if has_landed => Delivery::Deleted,
            Some(_) => Delivery::Unwritten,
        };
    };
    match site.stamp {
        Some(stamp) if stamp.serial == order.serial => {
            judge_stamped(deployment, stamp, site, watch)
        }
        // A new object with an old stamp is a sleeping driver's late create.
        Some(_) if deployment.generation == 1 => Delivery::Unwritten,
        _ if has_landed => Delivery::Edited,
        _ => Delivery::Unwritten,
    }
}

/// The API server fills a template in, so what was written is learnt from the live object, while that is unedited.
fn judge_stamped(
    deployment: &Deployment,
    stamp: &Stamp,
    site: &Site,
    watch: &mut Watch,
) -> Delivery {
    let live = Written {
        generation: stamp.generation,
        spec: deployment.pod_spec,
    };
    if deployment.generation == stamp.generation {
        watch.written = Some(live);
        return Delivery::Written;
    }
    if deployment.replicas != 1 {
        return Delivery::Edited;
    }
    if let Some(written) = watch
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
    let stamped: Vec<_> = site
        .sets
        .iter()
        .filter(|set| set.stamp.as_ref() == Some(stamp))
        .collect();
    match stamped.as_slice() {
        [] => Delivery::Written,
        [only] => {
            let is_settled =
                deployment.observed_generation >= deployment.generation && only.replicas > 0;
            if is_settled && site.others().next().is_none() {
                watch.written = Some(live);
            }
            Delivery::Written
        }
        _ => Delivery::Edited,
    }
}

/// Here the write is the deletion of the store's own Deployment, which under surge waits for the other pod.
fn judge_hand_back(order: &Order, site: &Site, lent: &Lent) -> Delivery {
    let kills_first = order.method == Method::KillFirst && !lent.barred;
    let other_pod_works = lent.allowed && lent.pods.iter().any(|pod| pod.is_live() && pod.worked);
    let may_go = kills_first || !site.own_works() || other_pod_works;
    if site.deployment.is_some() && may_go {
        Delivery::Unwritten
    } else {
        Delivery::Written
    }
}
