//! Which of the stores that are clusters may be written to now.
//!
//! A cluster gets all that one look asks for, and then nothing until a later look shows what came of it. So one that
//! does not answer holds up no write to any other.

use std::collections::HashMap;
use std::sync::Arc;

use jiff::Timestamp;
use tokio::sync::Semaphore;

use crate::fleet::StoreCluster;

const CLUSTERS_AT_ONCE: usize = 64;
const WRITES_AT_ONCE: usize = 3;

#[derive(Default)]
pub struct ClusterWrites(HashMap<String, Progress>);

enum Progress {
    /// So many writes have yet to end.
    Writing(usize),
    Ended(Timestamp),
}

impl ClusterWrites {
    pub fn is_open(&self, cluster: &StoreCluster) -> bool {
        let writing = self
            .0
            .values()
            .filter(|it| matches!(it, Progress::Writing(_)));
        let seen = cluster.look.as_ref().map(|look| look.at);
        let is_seen_since = match self.0.get(&cluster.name) {
            Some(Progress::Writing(_)) => false,
            Some(Progress::Ended(at)) => seen >= Some(*at),
            None => true,
        };
        is_seen_since && writing.count() < CLUSTERS_AT_ONCE
    }

    /// Returns the turns that its writes share.
    pub fn begin(&mut self, store: &str, writes: usize) -> Arc<Semaphore> {
        if writes > 0 {
            self.0.insert(store.to_owned(), Progress::Writing(writes));
        }
        Arc::new(Semaphore::new(WRITES_AT_ONCE))
    }

    /// Notes that one write has ended, and returns whether it was the store's last.
    pub fn end(&mut self, store: &str, now: Timestamp) -> bool {
        match self.0.get_mut(store) {
            Some(Progress::Writing(left)) if *left > 1 => {
                *left -= 1;
                false
            }
            _ => {
                self.0.insert(store.to_owned(), Progress::Ended(now));
                true
            }
        }
    }
}
