//! The one judge of a store: whether it serves, whether it runs its target, and whose fault it is if not.
//!
//! [`judge`] reads the record and the cluster and changes neither. What it wants remembered is in the verdict.

mod delivery;
pub mod errors;
mod exits;
mod interruptions;
mod pod;
mod verdict;
mod workload;

use jiff::{SignedDuration, Timestamp};

pub use self::delivery::Delivery;
use self::pod::Terms;
pub use self::verdict::{Fault, Health, Verdict};
use super::record::{Cause, Entry, Order, Progress, Record};
use super::release::Outcome;
use super::site::Site;
use super::watch::{Crash, Watch};
use crate::fleet::objects::Fingerprint;
use crate::fleet::pod::ContainerStatus;
use crate::fleet::{Fleet, Node, Pod};

/// A store with its latest admission, at one moment.
#[derive(Clone, Copy)]
struct Case<'a> {
    record: &'a Record,
    entry: &'a Entry,
    order: &'a Order,
    site: &'a Site<'a>,
    node: &'a Node,
    fleet: &'a Fleet,
    now: Timestamp,
}

pub fn judge(
    record: &Record,
    entry: &Entry,
    site: &Site,
    fleet: &Fleet,
    now: Timestamp,
) -> Verdict {
    let serving = site.serving().is_some();
    let (Some(order), Some(node)) = (&entry.order, site.node) else {
        return Verdict {
            serving,
            ..Verdict::default()
        };
    };
    let case = Case {
        record,
        entry,
        order,
        site,
        node,
        fleet,
        now,
    };
    let mut watch = order.watch.clone().unwrap_or_else(|| case.first_watch());
    let delivery = delivery::judge(order, site, &mut watch);
    let verdict = case.judge(delivery, &mut watch);
    Verdict {
        serving,
        delivery,
        watch: Some(watch),
        ..verdict
    }
}

/// How a store stands as it is admitted to `aim`. What its pod did before says nothing of this admission.
pub fn watch_from_now(record: &Record, site: &Site, aim: Option<u32>) -> Watch {
    let live = || site.pods.iter().copied().filter(|pod| pod.is_live());
    let of_the_aim = live().find(|pod| aim.is_some() && site.release_of(pod, record) == aim);
    watch_of(site.node, of_the_aim.or(site.serving()).or(live().next()))
}

/// The container whose last lines are likeliest to say why a pod failed.
pub fn culprit(pod: &Pod) -> Option<&ContainerStatus> {
    exits::culprit(pod)
        .or(pod.fault().map(|(_, container)| container))
        .or(pod.containers.first())
}

fn watch_of(node: Option<&Node>, pod: Option<&Pod>) -> Watch {
    Watch {
        boot: node.and_then(interruptions::boot_of),
        link: node.map(|node| Fingerprint::of_time(node.since)),
        pod: pod.map(|pod| Fingerprint::of(&pod.meta.uid)),
        exits: pod.map(exits::count).unwrap_or_default(),
        ..Watch::default()
    }
}

impl Case<'_> {
    fn judge(&self, delivery: Delivery, watch: &mut Watch) -> Verdict {
        if let (Progress::Refused(reason), Delivery::Unwritten) = (&self.order.progress, delivery) {
            return Verdict::failing(reason, self.order.refused.unwrap_or(self.now));
        }
        if !self.node.ready {
            return self.judge_offline(delivery, watch);
        }
        if let Some(lent) = self.site.handed_back(self.order) {
            return workload::judge_adopted(self, lent, watch);
        }
        match (delivery, self.site.deployment) {
            (Delivery::Unwritten | Delivery::Ahead, _) => {
                *watch = Watch {
                    written: watch.written,
                    ..watch_from_now(self.record, self.site, self.order.aim)
                };
                Verdict::starting("admitted")
            }
            (Delivery::Deleted, _) => Verdict::starting("no Deployment"),
            (_, None) => Verdict::arrived(),
            (_, Some(deployment)) => workload::judge_own(self, deployment, delivery, watch),
        }
    }

    /// A store that goes offline while it has the release to prove may have been cut off by it.
    fn judge_offline(&self, delivery: Delivery, watch: &mut Watch) -> Verdict {
        interruptions::note_offline(watch, self.now);
        let since = watch.offline_since.unwrap_or(self.now);
        if !self.terms().is_proving || delivery == Delivery::Unwritten {
            return Verdict::of(Health::Offline);
        }
        let due = later(since, self.record.settings().offline_grace.get());
        if self.now < due {
            return Verdict::of(Health::OfflineInGrace).until(due);
        }
        Verdict::failing("went offline after its admission", since)
    }

    fn terms(&self) -> Terms {
        let (record, settings) = (self.record, self.record.settings());
        let is_waived = self
            .entry
            .failure
            .as_ref()
            .is_some_and(|failure| failure.waived);
        let is_proving = record.is_proving(self.order) && !is_waived;
        let is_open_release = record.release.outcome == Outcome::Open
            && self.order.aim == Some(record.release.number);
        Terms {
            deadline: settings.deadline,
            grace: settings.offline_grace,
            is_proving,
            is_waived,
            must_stay_ready: is_open_release && record.is_soaking(),
        }
    }

    /// For an admission that a rollwave without this memory made, or last wrote.
    fn first_watch(&self) -> Watch {
        let mut watch = watch_from_now(self.record, self.site, self.order.aim);
        watch.waiting_since = Some(self.now);
        if let Some(vitals) = self.order.vitals {
            watch.exits.crashed = watch.exits.crashed.min(vitals.restarts);
        }
        let is_for_this_release = self.order.aim == Some(self.record.release.number);
        let failure = self
            .entry
            .failure
            .as_ref()
            .filter(|failure| failure.cause == Cause::Crash && is_for_this_release);
        watch.crash = failure.map(|failure| Crash::new(&failure.reason, failure.since));
        watch
    }
}

pub fn later(time: Timestamp, span: SignedDuration) -> Timestamp {
    time.checked_add(span).unwrap_or(Timestamp::MAX)
}
