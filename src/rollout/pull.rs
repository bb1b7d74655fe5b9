//! Fetching a release's images onto a store before its old pod is touched.
//!
//! The pod that does it is pinned, never restarts, and has a command that does not exist. The kubelet pulls an image
//! before it creates a container (`startContainer` in `pkg/kubelet/kuberuntime/kuberuntime_container.go`), so a
//! container that exists, or could not be created, has its image.

use jiff::Timestamp;

use super::exam::later;
use super::fit::{Fit, Fitter};
use super::policy::PrePull;
use super::record::{Cause, Entry, Failure, Fetch, Method, Pull, Record};
use super::release::Release;
use super::site::{Site, Sites};
use super::{names, survey};
use crate::fleet::write::{Kind, PodBody};
use crate::fleet::{Fleet, Node, Write, labels, text};

/// The part of the deadline for which the kubelet may try again, as after a registry's 429 or a dropped connection.
const RETRY_PART: i32 = 5;
const HOPELESS: [&str; 2] = ["InvalidImageName", "ErrImageNeverPull"];

/// Notes how a fetch is going, and returns when it will be overdue.
pub fn observe(record: &Record, entry: &mut Entry, sites: &Sites, site: &Site, now: Timestamp) -> Option<Timestamp> {
    let pull = entry.pull.clone().filter(|pull| pull.state == Fetch::Running)?;
    let wanted = record.target(entry) == Some(pull.release) && !entry.held && survey::may_admit(record, entry);
    if !wanted || !site.is_online() {
        entry.pull = None;
        return None;
    }
    // With no pod, nothing has been tried: its driver died before it could create one.
    let (pod, deadline) = (sites.pull_pod(&pod_name(record, entry, &pull))?, record.settings().deadline);
    let due = later(pull.since.max(pod.meta.created), deadline.get());
    let state = match pod.pull_fault() {
        _ if pod.has_its_images() => Fetch::Done,
        Some((reason, container)) => {
            let faulted = *entry.pull.as_mut()?.faulted.get_or_insert(now);
            let due = due.min(later(faulted, deadline.get() / RETRY_PART));
            if now < due && !pod.ended && !HOPELESS.contains(&reason) {
                return Some(due);
            }
            Fetch::Failed(format!("{reason} for {}", container.image))
        }
        None if pod.ended => Fetch::Failed("its pod ended first".to_owned()),
        None if now >= due => Fetch::Failed(format!("not within {deadline}: {}", pod.holdup())),
        None => return Some(due),
    };
    settle(entry, state, record.release.number, now);
    None
}

pub fn settle(entry: &mut Entry, state: Fetch, current: u32, now: Timestamp) {
    let Some(pull) = &mut entry.pull else { return };
    pull.state = match state {
        Fetch::Failed(cause) => Fetch::Failed(format!("its images were not fetched: {}", text::shorten(&cause, 250))),
        other => other,
    };
    match &pull.state {
        Fetch::Failed(reason) if pull.release == current => {
            (entry.failure, entry.retried) = (Some(Failure::new(Cause::Pull, reason, now)), false);
        }
        _ => {}
    }
}

pub fn pod_name(record: &Record, entry: &Entry, pull: &Pull) -> String {
    names::deployment(&record.name, &format!("{}-pull-{}", entry.name, pull.serial))
}

/// The pod that a running fetch lacks.
pub fn create(record: &Record, entry: &Entry, sites: &Sites, fleet: &Fleet) -> Option<Write> {
    let pull = entry.pull.as_ref().filter(|pull| pull.state == Fetch::Running)?;
    let name = Some(pod_name(record, entry, pull)).filter(|name| sites.pull_pod(name).is_none())?;
    pod(record, record.find_release(pull.release)?, fleet.nodes.get(&entry.name)?, name, fleet)
}

/// A pod like those that the release will need, if it needs any, for the API server to check.
pub fn sample(record: &Record, fleet: &Fleet) -> Option<Write> {
    let (sites, fitter) = (Sites::new(record, fleet), Fitter::new(fleet, &record.namespace));
    let needs_one = |node: &&Node| {
        let site = sites.of(record, &node.name);
        is_needed(record, &fitter.judge(&record.release, node, &site), &site)
    };
    let node = record.stores.iter().filter_map(|entry| fleet.nodes.get(&entry.name)).find(needs_one)?;
    pod(record, &record.release, node, names::deployment(&record.name, &format!("{}-pull", node.name)), fleet)
}

/// A pod that is not ready is at stake too: after a reboot or a lost link it is about to be.
pub fn is_needed(record: &Record, fit: &Fit, site: &Site) -> bool {
    let at_stake = || site.pods.iter().any(|pod| pod.is_live() && pod.node.is_some() && pod.fault().is_none());
    fit.brings_images
        && match record.policy().pre_pull {
            PrePull::Auto => fit.method() == Method::KillFirst && at_stake(),
            PrePull::Always => true,
            PrePull::Never => false,
        }
}

fn pod(record: &Record, release: &Release, node: &Node, name: String, fleet: &Fleet) -> Option<Write> {
    let app = release.render(&record.name, &record.namespace, node, Method::Surge).ok()?.spec.template;
    // None of the app's labels, or its Services would select it.
    let mut labels = names::owned(&record.name);
    labels.set(labels::PULL, &names::store_label(&node.name));
    let has_floor = fleet.limit_ranges.iter().any(|range| range.has_floor);
    let pod = app.puller(&labels, record.settings().deadline.get().as_secs(), has_floor);
    Some(Write::Pod(Box::new(PodBody { name, pod })))
}

/// Deletes the pods of the fetches that `stored` no longer has running.
pub fn litter(stored: &Record, fleet: &Fleet) -> Vec<Write> {
    let running =
        |entry| Some(pod_name(stored, entry, entry.pull.as_ref().filter(|pull| pull.state == Fetch::Running)?));
    let wanted: Vec<String> = stored.stores.iter().filter_map(running).collect();
    let own =
        fleet.pods.iter().map(|pod| &pod.meta).filter(|meta| meta.labels.get(labels::PULL).is_some() && !meta.deleting);
    let own = own.filter(|meta| meta.labels.get(labels::ROLLOUT) == Some(&stored.name));
    own.filter(|meta| !wanted.contains(&meta.name)).map(|meta| Write::delete(Kind::Pod, meta)).collect()
}
