//! Telling a record that is older than the cluster from a watch that lags for a moment.

use std::sync::Arc;

use futures::StreamExt;
use tokio::time::timeout;

use super::commit::CATCH_UP;
use super::{Error, Rollout, Session, Snapshot};
use crate::fleet::{Blob, Change, Event, Labels, labels};
use crate::port::Feed;
use crate::rollout::ahead::Freshness;
use crate::rollout::codec;

impl Session {
    /// The snapshot, or a later one, in which each record is either current or known to be outdated.
    pub async fn rule_out_lag(&self, mut snapshot: Arc<Snapshot>) -> Result<Arc<Snapshot>, Error> {
        loop {
            let in_doubt: Vec<&Rollout> = snapshot
                .rollouts
                .values()
                .flatten()
                .filter(|it| is_in_doubt(it))
                .collect();
            if in_doubt.is_empty() {
                return Ok(snapshot);
            }
            // These are read after the stamps were seen, so they hold every admission that led to one.
            let heads = self.read_heads().await?;
            let is_newest =
                |rollout: &&Rollout| heads.iter().any(|head| head.meta.seen() == rollout.head);
            if in_doubt.iter().all(is_newest) {
                let mut certain = Snapshot::clone(&snapshot);
                for rollout in certain.rollouts.values_mut().flatten() {
                    Arc::make_mut(&mut rollout.survey).rule_out_lag();
                }
                return Ok(Arc::new(certain));
            }
            let _ = timeout(
                CATCH_UP,
                self.until(|later| !later.fleet.records.same_as(&snapshot.fleet.records)),
            )
            .await;
            snapshot = self.ready().await?;
        }
    }

    async fn read_heads(&self) -> Result<Vec<Blob>, Error> {
        let is_head: Labels = [(labels::RECORD, codec::HEAD)].into_iter().collect();
        // A watch begins with a fresh list.
        match self
            .port
            .watch(Feed::Records(is_head.into()))
            .next()
            .await
            .transpose()?
        {
            Some(Event::Record(Change::Listed(heads))) => Ok(heads),
            _ => Err(Error::Stale(
                "the record could not be read again".to_owned(),
            )),
        }
    }
}

fn is_in_doubt(rollout: &Rollout) -> bool {
    matches!(rollout.survey.freshness, Freshness::InDoubt(_))
}
