//! Each simulated node as a whole cluster. Its namespaces are the world's own, with the store's name before each.

use std::sync::Arc;

use super::feeds;
use super::world::World;
use crate::fleet::stack::{ApiResource, Category, Live, StackWrite};
use crate::fleet::surroundings::Namespace;
use crate::fleet::{
    Change, ClusterId, Event, Findings, Fleet, Look, Meta, Pod, Report, Trouble, Write,
};
use crate::port::Feed;

pub const VERSION: &str = "v1.34.0+simulated";

/// The same write, as the world takes it.
pub fn in_the_world(write: &Write) -> Write {
    let (Write::Stack(write), Some(cluster)) = (write, write.cluster()) else {
        return write.clone();
    };
    let mut write = StackWrite {
        cluster: None,
        ..StackWrite::clone(write)
    };
    let named = match write.resource.category {
        Category::Namespace => &mut write.name,
        _ => &mut write.namespace,
    };
    named.insert_str(0, &prefix(&cluster.store));
    write.into()
}

fn prefix(store: &str) -> String {
    format!("{store}.")
}

/// It is `None` for an object of another store.
fn in_the_cluster(store: &str, meta: &Meta) -> Option<Meta> {
    let namespace = meta.namespace.strip_prefix(store)?.strip_prefix('.')?;
    Some(Meta {
        namespace: namespace.to_owned(),
        ..meta.clone()
    })
}

impl World {
    /// The uid of a store's cluster, while its link is up.
    pub fn cluster_uid(&self, store: &str) -> Result<String, Trouble> {
        match self.fleet.nodes.get(store) {
            Some(node) if node.ready => Ok(format!("uid-of-{store}")),
            _ => Err(Trouble::Unreachable("its link is down".to_owned())),
        }
    }

    pub fn list_in_cluster(&self, store: &str, feed: &Feed) -> Event {
        match feed {
            Feed::Nodes => Event::Node(Change::listed(self.fleet.nodes.get(store).cloned())),
            Feed::StackPods(_) => Event::StackPod(Change::listed(self.pods_in_cluster(store))),
            Feed::StackObjects(kind, _) => Event::StackObject(
                Arc::clone(kind),
                Change::listed(self.objects_in_cluster(store, kind)),
            ),
            Feed::Neighbours => {
                let here = self.fleet.neighbours.iter().filter(|pod| pod.is_on(store));
                Event::Neighbour(Change::listed(here.cloned()))
            }
            Feed::Namespaces => {
                let prefix = prefix(store);
                let names = self
                    .fleet
                    .namespaces
                    .iter()
                    .filter_map(|it| it.meta.name.strip_prefix(&prefix));
                let named = |name: &str| Namespace {
                    meta: Meta {
                        name: name.to_owned(),
                        ..Meta::default()
                    },
                };
                Event::Namespace(Change::listed(names.map(named)))
            }
            other => feeds::first_event(other, &self.fleet),
        }
    }

    /// What a visit would find, with no session and no waiting.
    pub fn visit(&self, store: &str) -> Report {
        let look = |uid| {
            let kinds = self.fleet.stacks.tables().map(|(kind, _)| kind);
            let found = Findings {
                nodes: Vec::from_iter(self.fleet.nodes.get(store).cloned()),
                pods: self.pods_in_cluster(store),
                objects: kinds
                    .map(|kind| (Arc::clone(kind), self.objects_in_cluster(store, kind)))
                    .collect(),
                existing: Vec::new(),
            };
            let mut fleet = Fleet::default();
            fleet.apply(self.list_in_cluster(store, &Feed::Namespaces));
            Look::new(
                ClusterId {
                    store: store.to_owned(),
                    uid,
                },
                self.now,
                VERSION.into(),
                found,
                fleet,
            )
        };
        Report {
            store: store.to_owned(),
            at: self.now,
            outcome: self.cluster_uid(store).map(look),
            expires: None,
        }
    }

    fn pods_in_cluster(&self, store: &str) -> Vec<Pod> {
        let own = |pod: &Pod| {
            Some(Pod {
                meta: in_the_cluster(store, &pod.meta)?,
                ..pod.clone()
            })
        };
        self.fleet.stacks.pods.iter().filter_map(own).collect()
    }

    fn objects_in_cluster(&self, store: &str, kind: &ApiResource) -> Vec<Live> {
        let start = format!("{} {}", kind.kind, prefix(store));
        let names = self
            .stack_names
            .range(start.clone()..)
            .take_while(|(name, _)| name.starts_with(&start));
        let own = |live: &Live| {
            Some(Live {
                meta: in_the_cluster(store, &live.meta)?,
                ..live.clone()
            })
        };
        names.filter_map(|(_, uid)| own(self.live(uid)?)).collect()
    }
}
