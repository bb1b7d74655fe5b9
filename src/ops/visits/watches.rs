//! Watching the pods of the stores that are followed, only to know when to visit them.

use std::collections::BTreeMap;
use std::sync::Arc;

use futures::StreamExt;
use tokio::sync::mpsc::UnboundedSender;
use tokio::task::JoinSet;

use super::brief::Brief;
use crate::fleet::{ClusterId, Fleet};
use crate::ops::session::Session;
use crate::port::Feed;
use crate::rollout::engine::{Errand, Haste};

const MOST_WATCHES: usize = 64;

pub struct Watches {
    session: Session,
    /// It takes the name of a store in which a pod has changed.
    nudges: UnboundedSender<String>,
    /// By store. Each ends when it is dropped.
    tasks: BTreeMap<String, JoinSet<()>>,
}

impl Watches {
    pub fn new(session: &Session, nudges: UnboundedSender<String>) -> Self {
        Self {
            session: session.clone(),
            nudges,
            tasks: BTreeMap::new(),
        }
    }

    /// Begins the watches that these errands want, and ends the others.
    pub fn follow(&mut self, fleet: &Fleet, brief: &Brief, errands: &[Errand]) {
        let followed = errands
            .iter()
            .filter(|errand| errand.haste == Haste::Follow);
        let clusters = followed.filter_map(|errand| fleet.cluster(&brief.rollout, &errand.store));
        let in_reach = clusters
            .filter(|cluster| cluster.trouble().is_none())
            .flat_map(|cluster| &cluster.look);
        let wanted: Vec<&Arc<ClusterId>> =
            in_reach.map(|look| &look.id).take(MOST_WATCHES).collect();
        self.tasks
            .retain(|store, _| wanted.iter().any(|cluster| cluster.store == *store));
        for cluster in wanted {
            self.tasks.entry(cluster.store.clone()).or_insert_with(|| {
                let feed = Feed::StackPods(brief.own(&cluster.store));
                JoinSet::from_iter([watch(
                    self.session.clone(),
                    Arc::clone(cluster),
                    feed,
                    self.nudges.clone(),
                )])
            });
        }
    }
}

/// Without it, as when it cannot connect, the store is still visited every few seconds.
async fn watch(
    session: Session,
    cluster: Arc<ClusterId>,
    feed: Feed,
    nudges: UnboundedSender<String>,
) {
    let Ok(api) = session.connections.to(&cluster).await else {
        return;
    };
    let mut changes = api.watch(feed).skip(1);
    while changes.next().await.is_some() && nudges.send(cluster.store.clone()).is_ok() {}
}
