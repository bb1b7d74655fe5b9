//! Fetching a release's images onto a store before its old pod is touched.
//!
//! The pod that does it is pinned, never restarts, and has a command that does not exist. The kubelet pulls an image
//! before it creates a container (`startContainer` in `pkg/kubelet/kuberuntime/kuberuntime_container.go`), so a
//! container that exists, or could not be created, has its image. The pod stays until the store has started the
//! release, because the kubelet may collect an image that no container refers to.

use std::collections::HashSet;

use jiff::Timestamp;

use super::fit::{Fit, Fitter};
use super::health::errors::{self, Ending};
use super::health::later;
use super::policy::PrePull;
use super::record::{Cause, Entry, Failure, Fetch, Method, Order, Progress, Pull, Record};
use super::release::Release;
use super::site::{Site, Sites};
use super::{names, survey};
use crate::fleet::write::{Kind, PodBody};
use crate::fleet::{Fleet, Node, Pod, Write, labels, text};

/// Notes how a fetch is going, and returns when it will be overdue.
pub fn observe(
    record: &Record,
    entry: &mut Entry,
    sites: &Sites,
    site: &Site,
    now: Timestamp,
) -> Option<Timestamp> {
    if is_spent(record, entry, sites, site) {
        entry.pull = None;
    }
    let pull = entry
        .pull
        .clone()
        .filter(|pull| pull.state == Fetch::Running)?;
    let wanted = record.target(entry) == Some(pull.release)
        && !entry.held
        && survey::may_admit(record, entry);
    let is_cut_short = sites
        .pull_pod(&pod_name(record, entry, &pull))
        .is_some_and(|pod| is_hindered(pod, site));
    if !wanted || !site.is_online() || is_cut_short {
        entry.pull = None;
        return None;
    }
    // With no pod, nothing has been tried: its driver died before it could create one.
    let (pod, deadline) = (
        sites.pull_pod(&pod_name(record, entry, &pull))?,
        record.settings().deadline,
    );
    let due = later(pull.since.max(pod.meta.created), deadline.get());
    let failed_pulls = pod
        .containers
        .iter()
        .filter_map(|container| Some((errors::of_pull(container)?, container)));
    let state = match failed_pulls.min_by_key(|(error, _)| error.may_pass) {
        _ if pod.has_its_images() => Fetch::Done,
        Some((error, container)) => {
            let faulted = *entry.pull.as_mut()?.faulted.get_or_insert(now);
            let due = due.min(later(faulted, errors::patience(deadline)));
            if now < due && !pod.ended && error.may_pass {
                return Some(due);
            }
            Fetch::Failed(format!("{} for {}", error.reason, container.image))
        }
        None if pod.ended => Fetch::Failed("its pod ended first".to_owned()),
        None if now >= due => Fetch::Failed(format!("not within {deadline}: {}", pod.holdup())),
        None => return Some(due),
    };
    settle(entry, state, record.release.number, now);
    None
}

/// Whether the store or a person keeps a fetch from finishing. It is then made again once the store can take it.
fn is_hindered(pod: &Pod, site: &Site) -> bool {
    let is_evicted = matches!(errors::ending(pod), Some(Ending::ByTheStore(_)));
    let is_shut_out =
        |node: &Node| node.pressure.is_some() || (node.cordoned && pod.unschedulable.is_some());
    !pod.has_its_images() && (is_evicted || site.node.is_some_and(is_shut_out))
}

/// Whether a finished fetch has served its purpose, or no longer vouches for the images.
fn is_spent(record: &Record, entry: &Entry, sites: &Sites, site: &Site) -> bool {
    let Some(pull) = entry.pull.as_ref().filter(|pull| pull.state == Fetch::Done) else {
        return false;
    };
    let has_started =
        |pod: &&Pod| pod.has_its_images() && site.release_of(pod, record) == Some(pull.release);
    let is_gone = sites.pull_pod(&pod_name(record, entry, pull)).is_none();
    let has_failed =
        |order: &Order| order.aim == Some(pull.release) && order.progress == Progress::Failed;
    let is_over = entry.order.as_ref().is_some_and(has_failed) && !entry.awaits_retry();
    is_gone
        || is_over
        || record.target(entry) != Some(pull.release)
        || site.pods.iter().any(has_started)
}

pub fn settle(entry: &mut Entry, state: Fetch, current: u32, now: Timestamp) {
    let Some(pull) = &mut entry.pull else { return };
    pull.state = match state {
        Fetch::Failed(cause) => Fetch::Failed(format!(
            "its images were not fetched: {}",
            text::shorten(&cause, 250)
        )),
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
    names::deployment(
        &record.name,
        &format!("{}-pull-{}", entry.name, pull.serial),
    )
}

/// The pod that a running fetch lacks.
pub fn create(record: &Record, entry: &Entry, sites: &Sites, fleet: &Fleet) -> Option<Write> {
    let pull = entry
        .pull
        .as_ref()
        .filter(|pull| pull.state == Fetch::Running)?;
    let name = Some(pod_name(record, entry, pull)).filter(|name| sites.pull_pod(name).is_none())?;
    pod(
        record,
        record.find_release(pull.release)?,
        fleet.nodes.get(&entry.name)?,
        name,
        fleet,
    )
}

/// A pod like those that the release will need, if it needs any, for the API server to check.
pub fn sample(record: &Record, fleet: &Fleet) -> Option<Write> {
    let (sites, fitter) = (
        Sites::new(record, fleet),
        Fitter::new(fleet, &record.namespace),
    );
    let needs_one = |node: &&Node| {
        let site = sites.of(record, &node.name);
        is_needed(record, &fitter.judge(&record.release, node, &site), &site)
    };
    let node = record
        .stores
        .iter()
        .filter_map(|entry| fleet.nodes.get(&entry.name))
        .find(needs_one)?;
    pod(
        record,
        &record.release,
        node,
        names::deployment(&record.name, &format!("{}-pull", node.name)),
        fleet,
    )
}

/// A pod that is not ready is at stake too: after a reboot or a lost link it is about to be.
pub fn is_needed(record: &Record, fit: &Fit, site: &Site) -> bool {
    let at_stake = || {
        site.pods
            .iter()
            .any(|pod| pod.is_live() && pod.node.is_some() && pod.fault().is_none())
    };
    fit.brings_images
        && match record.policy().pre_pull {
            PrePull::Auto => fit.method() == Method::KillFirst && at_stake(),
            PrePull::Always => true,
            PrePull::Never => false,
        }
}

fn pod(
    record: &Record,
    release: &Release,
    node: &Node,
    name: String,
    fleet: &Fleet,
) -> Option<Write> {
    let app = release
        .render(&record.name, &record.namespace, node, Method::Surge)
        .ok()?
        .spec
        .template;
    // None of the app's labels, or its Services would select it.
    let mut labels = names::owned(&record.name);
    labels.set(labels::PULL, &names::store_label(&node.name));
    let has_floor = fleet.limit_ranges.iter().any(|range| range.has_floor);
    let pod = app.puller(
        &labels,
        record.settings().deadline.get().as_secs(),
        has_floor,
    );
    Some(Write::Pod(Box::new(PodBody { name, pod })))
}

/// Deletes the pods of the fetches that `stored` no longer needs.
pub fn litter(stored: &Record, fleet: &Fleet) -> Vec<Write> {
    let is_needed = |pull: &&Pull| matches!(pull.state, Fetch::Running | Fetch::Done);
    let needed = |entry| {
        Some(pod_name(
            stored,
            entry,
            entry.pull.as_ref().filter(is_needed)?,
        ))
    };
    let wanted: HashSet<String> = stored.stores.iter().filter_map(needed).collect();
    let own = fleet
        .pods
        .iter()
        .map(|pod| &pod.meta)
        .filter(|meta| meta.labels.get(labels::PULL).is_some() && !meta.deleting);
    let own = own.filter(|meta| meta.labels.get(labels::ROLLOUT) == Some(&stored.name));
    own.filter(|meta| !wanted.contains(&meta.name))
        .map(|meta| Write::delete(Kind::Pod, meta))
        .collect()
}
