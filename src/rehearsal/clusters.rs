//! The stores that are whole clusters. Each is a world of its own, and is visited as a driver would visit it.

use std::collections::BTreeMap;

use jiff::Timestamp;

use super::plot::Plot;
use crate::fleet::stack::StackWrite;
use crate::fleet::{Fleet, Look, Report, StoreCluster, Trial, Trouble};
use crate::rollout::engine::{Haste, Purpose, Survey};
use crate::rollout::health::Index;
use crate::rollout::spec::StoreId;
use crate::sim::World;

#[derive(Default)]
pub struct Clusters {
    /// Those that are in reach.
    worlds: BTreeMap<StoreId, World>,
    /// Why the others are not.
    troubles: BTreeMap<StoreId, Trouble>,
    /// Those that have changed since their last visit, or are awaited.
    unvisited: BTreeMap<StoreId, Purpose>,
}

impl Clusters {
    pub fn copy(plot: &Plot) -> Self {
        let Plot {
            record,
            fleet,
            begins,
            ..
        } = plot;
        let mut clusters = Self::default();
        if !record.has_clusters() {
            return clusters;
        }
        let index = Index::new(record, fleet);
        let assumed = plot.assumed();
        for entry in &record.stores {
            let name = entry.name.clone();
            clusters.unvisited.insert(name.clone(), Purpose::Look);
            let trouble = fleet
                .cluster(&record.name, &name)
                .and_then(StoreCluster::trouble);
            if let Some(trouble) = trouble {
                clusters.troubles.insert(name, trouble.clone());
                continue;
            }
            match World::copy_of_cluster(record, entry, &index.observe(&name), &assumed, *begins) {
                Some(world) => drop(clusters.worlds.insert(name, world)),
                None => drop(clusters.troubles.insert(name, Trouble::NoKubeconfig)),
            }
        }
        clusters
    }

    pub fn cut_off(&mut self, store: &StoreId) {
        self.worlds.remove(store);
        let trouble = Trouble::Unreachable("its link is cut".to_owned());
        self.troubles.insert(store.clone(), trouble);
    }

    pub fn next_job(&self) -> Option<Timestamp> {
        self.worlds.values().filter_map(World::next_job).min()
    }

    pub fn advance_to(&mut self, time: Timestamp) {
        for (store, world) in &mut self.worlds {
            world.advance_to(time);
            if !std::mem::take(&mut world.events).is_empty() {
                self.unvisited.insert(store.clone(), Purpose::Look);
            }
        }
    }

    /// Returns whether it has landed.
    pub fn write(&mut self, store: &str, write: &StackWrite) -> bool {
        let store = StoreId::from(store);
        let Some(world) = self.worlds.get_mut(&store) else {
            return false;
        };
        self.unvisited.insert(store, Purpose::Look);
        world.write(&write.clone().into()).is_ok()
    }

    /// Notes those that the rollout waits to hear from.
    pub fn take_errands(&mut self, survey: &Survey, fleet: &Fleet) {
        let record = &survey.record;
        if !record.has_clusters() {
            return;
        }
        for errand in survey.errands(survey.at) {
            let is_awaited = errand.haste != Haste::InTurn || errand.purpose == Purpose::Look;
            let is_done = || {
                let known = fleet.cluster(&record.name, &errand.store);
                known.is_some_and(|known| {
                    has_just_been_visited_for(errand.purpose, known, survey.at)
                })
            };
            if is_awaited && !is_done() {
                self.unvisited.insert(errand.store, errand.purpose);
            }
        }
    }

    pub fn visit(&mut self, rollout: &str, fleet: &Fleet, now: Timestamp) -> Vec<Report> {
        let stores = std::mem::take(&mut self.unvisited);
        let report = |(store, purpose): (StoreId, Purpose)| {
            let last = fleet
                .cluster(rollout, &store)
                .and_then(|known| known.look.as_ref());
            self.report(&store, last, purpose, now)
        };
        stores.into_iter().filter_map(report).collect()
    }

    fn report(
        &self,
        store: &StoreId,
        last: Option<&Look>,
        purpose: Purpose,
        now: Timestamp,
    ) -> Option<Report> {
        let outcome = match self.worlds.get(store) {
            None => Err(self.troubles.get(store)?.clone()),
            Some(world) => {
                let mut look = world.look_after(last?);
                look.trial = match purpose {
                    Purpose::Try(release) => Some(Trial {
                        release,
                        at: now,
                        obstacle: None,
                    }),
                    Purpose::Glance | Purpose::Look => None,
                };
                Ok(look)
            }
        };
        Some(Report {
            store: store.to_string(),
            at: now,
            outcome,
            expires: None,
        })
    }
}

fn has_just_been_visited_for(purpose: Purpose, cluster: &StoreCluster, now: Timestamp) -> bool {
    let trial = cluster.look.as_ref().and_then(|look| look.trial.as_ref());
    let has_served = match purpose {
        Purpose::Try(release) => trial.is_some_and(|trial| trial.release == release),
        Purpose::Glance | Purpose::Look => true,
    };
    cluster.tried_at() == Some(now) && (has_served || cluster.trouble().is_some())
}
