//! Fetching a release's images onto a store before its old pod is touched.
//!
//! The pod that does it is pinned, never restarts, and has a command that does not exist. The kubelet pulls an image
//! before it creates a container, so a container that exists, or could not be created, has its image.

use jiff::Timestamp;

use super::exam::later;
use super::record::{Cause, Entry, Failure, Fetch, Pull, Record};
use super::site::{Site, Sites};
use super::{names, survey};
use crate::fleet::write::{Kind, PodBody};
use crate::fleet::{Fleet, Write, labels, text};

/// Notes how a fetch is going, and returns when it will be overdue.
pub fn observe(record: &Record, entry: &mut Entry, sites: &Sites, site: &Site, now: Timestamp) -> Option<Timestamp> {
    let pull = entry.pull.clone().filter(|pull| pull.state == Fetch::Running)?;
    let wanted = record.target(entry) == Some(pull.release) && !entry.held && survey::may_admit(record, entry);
    if !wanted || !site.is_online() {
        entry.pull = None;
        return None;
    }
    let (pod, deadline) = (sites.pull_pod(&pod_name(record, entry, &pull)), record.settings().deadline);
    let due = later(pull.since, deadline.get());
    let state = match pod {
        Some(pod) if pod.has_its_images() => Fetch::Done,
        Some(pod) if let Some((reason, container)) = pod.pull_fault() => {
            Fetch::Failed(format!("{reason} for {}", container.image))
        }
        Some(pod) if pod.ended => Fetch::Failed("its pod ended first".to_owned()),
        _ if now >= due => {
            Fetch::Failed(format!("not within {deadline}: {}", pod.map_or("no pod", |pod| pod.holdup())))
        }
        _ => return Some(due),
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
    let (release, node) = (record.find_release(pull.release)?, fleet.nodes.get(&entry.name)?);
    let app = release.render(&record.name, &record.namespace, node, super::record::Method::Surge).ok()?.spec.template;
    // None of the app's labels, or its Services would select it.
    let mut labels = names::owned(&record.name);
    labels.set(labels::PULL, &names::store_label(&entry.name));
    let has_defaults = fleet.limit_ranges.iter().next().is_some();
    let pod = app.puller(&labels, record.settings().deadline.get().as_secs(), has_defaults);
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
