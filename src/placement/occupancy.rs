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
            let versions = &mut occupancy.versions;
            let at = versions
                .iter()
                .position(|known| known.revision == pod.revision())
                .unwrap_or_else(|| {
                    versions.push(Version {
                        revision: pod.revision().to_owned(),
                        image: pod.revision().to_owned(),
                        pods: 0,
                    });
                    versions.len() - 1
                });
            versions[at].pods += 1;
            if let Some(image) = pod
                .containers
                .first()
                .and_then(|app| app.image.rsplit('/').next())
            {
                image.clone_into(&mut versions[at].image);
            }
            match &pod.node {
                Some(node) => occupancy
                    .by_node
                    .entry(node.clone())
                    .or_default()
                    .push(pod.clone()),
                None => occupancy.pending.push(pod.clone()),
            }
        }
        occupancy
    }

    /// The newest first.
    pub fn on(&self, node: &str) -> &[Pod] {
        self.by_node.get(node).map_or(&[], Vec::as_slice)
    }

    /// A position in `versions`.
    pub fn version(&self, pod: &Pod) -> usize {
        self.versions
            .iter()
            .position(|known| known.revision == pod.revision())
            .unwrap_or(0)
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
