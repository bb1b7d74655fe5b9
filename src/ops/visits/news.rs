//! Storing what visits have found, so that every other process has it at once.

use std::collections::BTreeMap;

use futures::{StreamExt, stream};

use crate::fleet::{Fleet, StoreCluster, Write};
use crate::ops::error::Error;
use crate::ops::session::Session;
use crate::ops::snapshot::Snapshot;
use crate::port::PortError;
use crate::rollout::record::Record;
use crate::rollout::record::format::{Unreadable, news};

const WRITES_AT_ONCE: usize = 8;

pub fn is_unstored(snapshot: &Snapshot, rollout: &str) -> bool {
    snapshot
        .fleet
        .clusters_of(rollout)
        .any(|cluster| cluster.is_unstored)
}

/// A page that somebody else has written meanwhile is left for the next time, when it has been merged in.
pub async fn store(session: &Session, rollout: &str) -> Result<(), Error> {
    let snapshot = session.view.snapshot();
    let Some(found) = snapshot.find(rollout)?.filter(|_| snapshot.is_live()) else {
        return Ok(());
    };
    let writes = writes(&found.stored, &snapshot.fleet)?;
    let sent =
        stream::iter(writes).map(|write| async move { session.ports.writer.write(&write).await });
    let results: Vec<_> = sent.buffer_unordered(WRITES_AT_ONCE).collect().await;
    let mut errors = results.into_iter().filter_map(Result::err);
    match errors.find(|error| !matches!(error, PortError::Conflict(_))) {
        Some(error) => Err(error.into()),
        None => Ok(()),
    }
}

/// One for each page with news that is not stored yet.
pub fn writes(record: &Record, fleet: &Fleet) -> Result<Vec<Write>, Unreadable> {
    let Some(pattern) = &record.settings().clusters else {
        return Ok(Vec::new());
    };
    let mut pages: BTreeMap<u32, Vec<&StoreCluster>> = BTreeMap::new();
    for cluster in fleet.clusters_of(&record.name) {
        if record.stores.has(&cluster.name) || pattern.matches(&cluster.name) {
            pages
                .entry(news::page_of(&cluster.name))
                .or_default()
                .push(cluster);
        }
    }
    pages.retain(|_, clusters| clusters.iter().any(|cluster| cluster.is_unstored));
    let mut writes = Vec::new();
    for (page, clusters) in pages {
        let blob = news::encode(&record.name, page, &clusters)?;
        let over = fleet
            .records
            .get(&blob.meta.name)
            .map(|old| old.meta.seen());
        writes.push(Write::News { blob, over });
    }
    Ok(writes)
}
