//! Where a scenario runs, and what can happen there.

use std::ops::RangeInclusive;
use std::sync::Arc;

use harness::{Outage, User, store};
use jiff::{SignedDuration, Timestamp};

use crate::cluster::Cluster;
use crate::port::{Access, Ports};
use crate::sim::{Sim, World};

pub struct Ground<'a> {
    /// Nothing else happens on these meanwhile.
    pub stores: Vec<String>,
    kubelets: Kubelets<'a>,
}

enum Kubelets<'a> {
    Simulated(Arc<Sim>),
    /// Real ones or stand-ins, on a real control plane.
    Of(&'a harness::Cluster),
}

impl<'a> Ground<'a> {
    /// The first store's clock is ahead by `offset`.
    pub fn simulated(count: usize, offset: SignedDuration) -> Self {
        let mut world = World::new(
            count,
            1,
            Timestamp::UNIX_EPOCH + SignedDuration::from_hours(24),
        );
        world.set_clock_skew(&store(1), offset);
        Self {
            stores: (1..=count).map(store).collect(),
            kubelets: Kubelets::Simulated(Sim::start(world, false)),
        }
    }

    /// Adds these stores to the cluster. The first one's clock is ahead by `offset`.
    pub fn in_cluster(
        cluster: &'a harness::Cluster,
        numbers: RangeInclusive<usize>,
        offset: SignedDuration,
    ) -> Self {
        cluster.add_store_with_wrong_clock(*numbers.start(), offset);
        cluster.add_stores(numbers.clone().skip(1));
        Self {
            stores: numbers.map(store).collect(),
            kubelets: Kubelets::Of(cluster),
        }
    }

    pub async fn connect(&self) -> Ports {
        match &self.kubelets {
            Kubelets::Simulated(sim) => sim.clone().into(),
            Kubelets::Of(cluster) => {
                let kubeconfig = cluster.kubeconfig(User::Admin);
                let access = Access {
                    kubeconfig: Some(&kubeconfig),
                    context: None,
                    namespace: None,
                    impersonation: &Default::default(),
                    read_only: Arc::new(|_| false),
                    clusters_from: None,
                    may_prompt: false,
                };
                Cluster::connect(&access).await.unwrap()
            }
        }
    }

    /// The selector for its stores, where the cluster has others too.
    pub fn fleet(&self) -> Option<String> {
        match self.kubelets {
            Kubelets::Simulated(_) => None,
            Kubelets::Of(_) => Some(format!(
                "kubernetes.io/hostname in ({})",
                self.stores.join(",")
            )),
        }
    }

    /// The images that a store has ever started, in order.
    pub fn started_on(&self, store: &str) -> Vec<String> {
        match &self.kubelets {
            Kubelets::Simulated(sim) => sim.with(|world| {
                world
                    .started
                    .iter()
                    .filter(|start| start.store == store)
                    .map(|start| start.image.clone())
                    .collect()
            }),
            Kubelets::Of(cluster) => cluster
                .started()
                .into_iter()
                .filter(|run| run.store == store)
                .map(|run| run.images[0].clone())
                .collect(),
        }
    }

    pub fn set_online(&self, store: &str, is_online: bool) {
        match &self.kubelets {
            Kubelets::Simulated(sim) => sim.with(|world| world.set_online(store, is_online)),
            Kubelets::Of(cluster) if is_online => cluster.online(&[store]),
            Kubelets::Of(cluster) => cluster.offline(&[store]),
        }
    }

    pub fn cut_power(&self, store: &str) {
        match &self.kubelets {
            Kubelets::Simulated(sim) => sim.with(|world| world.cut_power(store)),
            Kubelets::Of(cluster) => cluster.cut_power(store),
        }
    }

    pub fn set_disk_pressure(&self, store: &str, is_short: bool) {
        match &self.kubelets {
            Kubelets::Simulated(sim) => sim.with(|world| world.set_disk_pressure(store, is_short)),
            Kubelets::Of(cluster) if is_short => cluster.fill_disk(store),
            Kubelets::Of(cluster) => cluster.free_disk(store),
        }
    }

    pub fn set_drained(&self, store: &str, is_drained: bool) {
        match &self.kubelets {
            Kubelets::Simulated(sim) => sim.with(|world| world.set_drained(store, is_drained)),
            Kubelets::Of(cluster) if is_drained => cluster.drain(store),
            Kubelets::Of(cluster) => cluster.uncordon(store),
        }
    }

    /// While it is down it answers 503.
    pub fn set_registry_down(&self, repository: &str, is_down: bool) {
        match &self.kubelets {
            Kubelets::Simulated(sim) => sim.with(|world| world.set_registry_down(is_down)),
            Kubelets::Of(cluster) if is_down => {
                cluster.registry.fail(repository, Outage::Status(503))
            }
            Kubelets::Of(cluster) => cluster.registry.mend(repository),
        }
    }

    pub fn push_again(&self, image: &str) {
        match &self.kubelets {
            Kubelets::Simulated(sim) => sim.with(|world| world.push_again(image)),
            Kubelets::Of(cluster) => cluster.registry.push_again(image),
        }
    }
}
