//! What the kubelets ran of one rollout. Unlike `status`, this does not take rollwave's word for anything.

use std::collections::BTreeSet;

use super::App;
use super::app::wait_for_eq;
use crate::{PodEvent, PodRun, store};

impl PodRun {
    /// The tag of the first container's image.
    pub fn tag(&self) -> &str {
        self.images[0].rsplit(':').next().unwrap()
    }
}

impl App<'_> {
    fn owns(&self, run: &PodRun) -> bool {
        run.pod.starts_with(&format!("{}-", self.name))
    }

    /// By store, and on a store the oldest first.
    pub fn running(&self) -> Vec<PodRun> {
        self.cluster
            .running()
            .into_iter()
            .filter(|run| self.owns(run))
            .collect()
    }

    /// The uids of the pods that run: the same list means the very same pods.
    pub fn pods(&self) -> Vec<String> {
        self.running().into_iter().map(|run| run.uid).collect()
    }

    /// Every pod that was ever started, in order.
    pub fn started(&self) -> Vec<PodRun> {
        self.cluster
            .started()
            .into_iter()
            .filter(|run| self.owns(run))
            .collect()
    }

    /// The stores that ever started this tag, sorted, and once for each start.
    pub fn started_on(&self, tag: &str) -> Vec<String> {
        let mut stores: Vec<_> = self
            .started()
            .into_iter()
            .filter(|run| run.tag() == tag)
            .map(|r| r.store)
            .collect();
        stores.sort();
        stores
    }

    /// One store's starts and stops by tag: a surge is `+1 +2 -1`, and a kill-first is `+1 -1 +2`.
    pub fn story(&self, number: usize) -> String {
        let step = |event| {
            let (sign, run) = match event {
                PodEvent::Start(run) => ('+', run),
                PodEvent::Stop(run) => ('-', run),
            };
            (self.owns(&run) && run.store == store(number)).then(|| format!("{sign}{}", run.tag()))
        };
        self.cluster
            .journal()
            .into_iter()
            .filter_map(step)
            .collect::<Vec<_>>()
            .join(" ")
    }

    /// Waits for the tags that run from store 1 on, such as `2 1+2 1 -`: two pods on the second, none on the fourth.
    #[track_caller]
    pub fn wait_for_tags(&self, wanted: &str) {
        wait_for_eq(wanted, || {
            let running = self.running();
            let tags = |number| {
                let tags: Vec<_> = running
                    .iter()
                    .filter(|run| run.store == store(number))
                    .map(PodRun::tag)
                    .collect();
                if tags.is_empty() {
                    "-".to_owned()
                } else {
                    tags.join("+")
                }
            };
            (1..=wanted.split(' ').count())
                .map(tags)
                .collect::<Vec<_>>()
                .join(" ")
        });
    }

    /// The most stores that were ever between the start of `tag` and the stop of the pod before it.
    pub fn most_surging_to(&self, tag: &str) -> usize {
        let mut surging = BTreeSet::new();
        let step = |event| {
            match event {
                PodEvent::Start(run) if self.owns(&run) && run.tag() == tag => {
                    surging.insert(run.store)
                }
                PodEvent::Stop(run) if self.owns(&run) => surging.remove(&run.store),
                _ => false,
            };
            surging.len()
        };
        self.cluster
            .journal()
            .into_iter()
            .map(step)
            .max()
            .unwrap_or(0)
    }
}
