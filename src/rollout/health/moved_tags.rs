//! A tag that is pushed again in mid-release, so that later stores get something that the earlier ones never proved.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fmt;

use crate::fleet::{Fleet, Node, Pod, Stamp, labels};
use crate::rollout::record::{Entry, Record};
use crate::rollout::spec::StoreId;

/// An image for which this release's stores have pulled different things.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MovedTag {
    pub image: String,
    /// Each digest with the first store that got it, in that order.
    pub digests: Vec<(String, StoreId)>,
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

/// What the stores have pulled for the release.
#[derive(Default)]
pub struct Tags {
    /// Those that have moved, unless an operator has accepted all their digests.
    pub moved: Vec<MovedTag>,
    pub pulled: BTreeSet<Pulled>,
}

/// What an image was on some store.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Pulled {
    image: String,
    architecture: Option<String>,
    runtime: Option<String>,
    digest: String,
}

pub fn find(record: &Record, fleet: &Fleet) -> Tags {
    let mut tags = Tags::default();
    if !record.release.is_open() {
        return tags;
    }
    for ((image, platform), digests) in digests_by_image(record, fleet) {
        tags.pulled.extend(digests.iter().map(|(digest, _)| Pulled {
            image: image.to_owned(),
            architecture: platform.architecture.map(str::to_owned),
            runtime: platform.runtime.map(str::to_owned),
            digest: digest.clone(),
        }));
        let accepted = &record.release.accepted_digests;
        let is_accepted = digests.iter().all(|(digest, _)| accepted.contains(digest));
        if digests.len() > 1 && !is_accepted && is_pulled_for_the_release(record, image) {
            tags.moved.push(MovedTag {
                image: image.to_owned(),
                digests,
            });
        }
    }
    tags
}

type Digests = Vec<(String, StoreId)>;

fn digests_by_image<'a>(
    record: &Record,
    fleet: &'a Fleet,
) -> BTreeMap<(&'a str, Platform<'a>), Digests> {
    let sites = record.sites(fleet);
    let mut pods = pods_of_the_release(record, fleet);
    pods.sort_by_key(|pod| (pod.meta.created, &pod.meta.name));
    let mut seen: BTreeMap<_, Digests> = BTreeMap::new();
    for pod in pods {
        let Some(site) = sites.of_pod(pod) else {
            continue;
        };
        let Some(node) = site.node_of(Some(pod)) else {
            continue;
        };
        for container in &pod.containers {
            let is_by_tag = !container.image.contains('@');
            let Some(digest) = container.digest().filter(|_| is_by_tag) else {
                continue;
            };
            let digests = seen
                .entry((&*container.image, Platform::of(node)))
                .or_default();
            if digests.iter().all(|(known, _)| known != digest) {
                digests.push((digest.to_owned(), StoreId::from(&site)));
            }
        }
    }
    seen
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

/// The pods that were made for the current release, those that pull its images too.
fn pods_of_the_release<'a>(record: &Record, fleet: &'a Fleet) -> Vec<&'a Pod> {
    let release = &record.release;
    let is_its_stamp = |stamp: &Stamp| stamp.release == release.number && stamp.record == record.id;
    let sets: HashSet<&str> = fleet
        .replica_sets
        .iter()
        .filter(|set| set.stamp.as_ref().is_some_and(is_its_stamp))
        .map(|set| set.meta.uid.as_str())
        .collect();
    let sites = record.sites(fleet);
    let entry_of = |pod: &Pod| record.stores.find(sites.of_pod(pod)?.store());
    let belongs = |pod: &&Pod| match &pod.meta.owner {
        Some(_) if record.is_stack() => is_of_an_admitted_store(record, entry_of(pod), pod),
        Some(owner) => sets.contains(owner.uid.as_str()),
        None => pulls_for_the_release(record, entry_of(pod), pod),
    };
    // A pod's time is cut to a whole second.
    let is_new = |pod: &&Pod| pod.meta.created.as_second() >= release.started.as_second();
    let pods = fleet
        .with_clusters_of(&record.name)
        .flat_map(Fleet::own_pods)
        .filter(|pod| !pod.meta.deleting);
    pods.filter(is_new).filter(belongs).collect()
}

fn is_of_an_admitted_store(record: &Record, entry: Option<&Entry>, pod: &Pod) -> bool {
    let is_own = pod.meta.labels.get(labels::ROLLOUT) == Some(&record.name);
    is_own && entry.is_some_and(|entry| entry.is_admitted_to(Some(record.release.number)))
}

fn pulls_for_the_release(record: &Record, entry: Option<&Entry>, pod: &Pod) -> bool {
    if pod.meta.labels.get(labels::ROLLOUT) != Some(&record.name) {
        return false;
    }
    let pull = entry.and_then(|entry| entry.pull.as_ref());
    pull.is_some_and(|pull| pull.release == record.release.number)
}

/// Stores may have pulled an image that the last release had too at any time, and no push in this one is to blame.
fn is_pulled_for_the_release(record: &Record, image: &str) -> bool {
    let Some(before) = record.predecessor() else {
        return true;
    };
    let earlier = before.spec.components().templates();
    let current = record.release.spec.components().templates();
    let is_new = earlier
        .iter()
        .all(|template| !template.all_images().contains(&image));
    is_new
        || current
            .iter()
            .any(|template| template.always_pulled().contains(&image))
}
