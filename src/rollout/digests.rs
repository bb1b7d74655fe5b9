//! A tag that is pushed again in mid-release, so that later stores get something that the earlier ones never proved.

use std::collections::{BTreeMap, HashSet};
use std::fmt;

use super::Name;
use super::record::Record;
use super::release::Outcome;
use crate::fleet::{Fleet, Node, Pod, labels};

/// An image for which this release's stores have fetched different things.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MovedTag {
    pub image: String,
    /// Each digest with the first store that got it, in that order.
    pub digests: Vec<(String, Name)>,
}

impl fmt::Display for MovedTag {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let digests: Vec<_> = self
            .digests
            .iter()
            .map(|(digest, store)| format!("{digest} on {store}"))
            .collect();
        write!(
            f,
            "{} was pushed again: it is {}",
            self.image,
            digests.join(", and ")
        )
    }
}

/// The tags that have moved, unless an operator has accepted all their digests.
pub fn find(record: &Record, fleet: &Fleet) -> Vec<MovedTag> {
    let release = &record.release;
    if release.outcome != Outcome::Open {
        return Vec::new();
    }
    let mut pods = pods_of_the_release(record, fleet);
    pods.sort_by_key(|pod| (pod.meta.created, &pod.meta.name));
    let mut seen: BTreeMap<(&str, Platform), Vec<(&str, &str)>> = BTreeMap::new();
    for pod in pods {
        let Some(node) = pod.node.as_deref().and_then(|name| fleet.nodes.get(name)) else {
            continue;
        };
        for container in &pod.containers {
            let Some(digest) = container
                .digest()
                .filter(|_| !container.image.contains('@'))
            else {
                continue;
            };
            let digests = seen
                .entry((&container.image, Platform::of(node)))
                .or_default();
            if digests.iter().all(|(known, _)| *known != digest) {
                digests.push((digest, &node.name));
            }
        }
    }
    seen.retain(|(image, _), digests| {
        let is_accepted = digests
            .iter()
            .all(|(digest, _)| release.accepted_digests.contains(*digest));
        digests.len() > 1 && !is_accepted && is_fetched_for_the_release(record, image)
    });
    let moved = seen.into_iter().map(|((image, _), digests)| MovedTag {
        image: image.to_owned(),
        digests: digests
            .into_iter()
            .map(|(digest, store)| (digest.to_owned(), store.into()))
            .collect(),
    });
    moved.collect()
}

/// Some runtimes report the digest of an image's index, and some that of the one architecture, so only like compares.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Platform<'a> {
    architecture: Option<&'a str>,
    runtime: Option<&'a str>,
}

impl<'a> Platform<'a> {
    fn of(node: &'a Node) -> Self {
        let runtime = node
            .versions
            .get("runtime")
            .and_then(|version| version.split(':').next());
        Self {
            architecture: node.labels.get(labels::ARCH),
            runtime,
        }
    }
}

/// The pods that were made for the current release, those that fetch its images too.
fn pods_of_the_release<'a>(record: &Record, fleet: &'a Fleet) -> Vec<&'a Pod> {
    let release = &record.release;
    let sets = fleet.replica_sets.iter().filter(|set| {
        set.stamp
            .as_ref()
            .is_some_and(|stamp| stamp.release == release.number && stamp.record == record.id)
    });
    let sets: HashSet<&str> = sets.map(|set| set.meta.uid.as_str()).collect();
    let fetches = |pod: &Pod| {
        let entry = pod
            .node
            .as_deref()
            .and_then(|node| record.position(node))
            .map(|at| &record.stores[at]);
        let is_for_it = entry
            .and_then(|entry| entry.pull.as_ref())
            .is_some_and(|pull| pull.release == release.number);
        is_for_it && pod.meta.labels.get(labels::ROLLOUT) == Some(&record.name)
    };
    let belongs = |pod: &&Pod| match &pod.meta.owner {
        Some(owner) => sets.contains(owner.uid.as_str()),
        None => fetches(pod),
    };
    // A pod's time is cut to a whole second.
    let is_new = |pod: &&Pod| pod.meta.created.as_second() >= release.started.as_second();
    fleet
        .pods
        .iter()
        .filter(|pod| !pod.meta.deleting)
        .filter(is_new)
        .filter(belongs)
        .collect()
}

/// Stores may have fetched an image that the last release had too at any time, and no push in this one is to blame.
fn is_fetched_for_the_release(record: &Record, image: &str) -> bool {
    let is_new = record
        .predecessor()
        .is_none_or(|before| !before.workload.template.all_images().contains(&image));
    is_new
        || record
            .release
            .workload
            .template
            .always_pulled()
            .contains(&image)
}
