//! Where a live workload's pods are.

use std::collections::HashMap;

use crate::fleet::{Fleet, PlainWorkload, Pod};

#[derive(Debug, Default)]
pub struct Occupancy {
    by_node: HashMap<String, Vec<Pod>>,
    /// The pods that have no node.
    pub pending: Vec<Pod>,
    /// The newest first.
    pub versions: Vec<Version>,
}

#[derive(Debug)]
pub struct Version {
    revision: String,
    pub image: String,
    pub pods: usize,
}

impl Occupancy {
    pub fn of(workload: &PlainWorkload, fleet: &Fleet) -> Self {
        let mut own: Vec<&Pod> = fleet
            .plain_pods
            .iter()
            .filter(|pod| pod.is_live() && workload.owns(pod))
            .collect();
        own.sort_by_key(|pod| std::cmp::Reverse(pod.meta.created));
        let mut occupancy = Self::default();
        for pod in own {
            occupancy.count_version(pod);
            let pods = match &pod.node {
                Some(node) => occupancy.by_node.entry(node.to_string()).or_default(),
                None => &mut occupancy.pending,
            };
            pods.push(pod.clone());
        }
        occupancy
    }

    fn count_version(&mut self, pod: &Pod) {
        let found = self.find_version(pod);
        let at = found.unwrap_or(self.versions.len());
        if found.is_none() {
            // The revision stands in for the image until a pod reports its containers.
            self.versions.push(Version {
                revision: pod.revision().to_owned(),
                image: pod.revision().to_owned(),
                pods: 0,
            });
        }
        let version = &mut self.versions[at];
        version.pods += 1;
        if let Some(container) = pod.containers.first()
            && let Some(image) = container.image.rsplit('/').next()
        {
            image.clone_into(&mut version.image);
        }
    }

    fn find_version(&self, pod: &Pod) -> Option<usize> {
        let mut versions = self.versions.iter();
        versions.position(|version| version.revision == pod.revision())
    }

    /// The newest first.
    pub fn on(&self, node: &str) -> &[Pod] {
        self.by_node.get(node).map_or(&[], Vec::as_slice)
    }

    /// A position in `versions`.
    pub fn version(&self, pod: &Pod) -> usize {
        self.find_version(pod).unwrap_or(0)
    }

    pub fn ready(&self) -> usize {
        self.by_node
            .values()
            .flatten()
            .filter(|pod| pod.ready)
            .count()
    }

    pub fn pods(&self) -> usize {
        self.versions.iter().map(|version| version.pods).sum()
    }
}
