//! Stores a rollout's record, by compare-and-swap on its head.

use std::time::Duration;

use futures::future::join_all;

use super::announce::{Announcer, NewEvents};
use super::error::Error;
use super::snapshot::Rollout;
use super::view::{CATCH_UP, View};
use crate::fleet::{Blob, Write};
use crate::port::{Clock, PortError, Writer};
use crate::rollout::record::{Record, format};

const RETRY_AFTER: Duration = Duration::from_millis(500);
const TRIES: usize = 3;

pub struct RecordStore<'a> {
    pub writer: &'a dyn Writer,
    pub clock: &'a dyn Clock,
    pub view: &'a View,
    pub announcer: &'a Announcer,
}

impl RecordStore<'_> {
    /// Writes the chunks and then the head, over the head that `next` was made from.
    pub async fn store(&self, mut next: Record, over: Option<&Rollout>) -> Result<(), Error> {
        if let Some(found) = over {
            next.keep_steps_since(&found.stored, self.clock.now());
        }
        let added = NewEvents::new(&next, over);
        let encoded = format::encode(&next, self.clock.now())?;
        let chunks = encoded
            .chunks
            .into_iter()
            .map(|chunk| self.write_chunk(chunk));
        for written in join_all(chunks).await {
            written?;
        }
        let tell_landed = self.announcer.announce_on_landing(added, self.view);
        let head = Write::Head {
            blob: encoded.head,
            over: over.map(|found| found.head.clone()),
        };
        let written = self.writer.write(&head).await;
        if !written.as_ref().is_err_and(may_have_landed) {
            let _ = tell_landed.send(written.is_ok());
        }
        Ok(written?)
    }

    async fn write_chunk(&self, chunk: Blob) -> Result<(), PortError> {
        match self.writer.write(&Write::Chunk(chunk)).await {
            // A chunk that exists already has these very bytes: its name says so.
            Err(PortError::Conflict(_)) => Ok(()),
            written => written,
        }
    }

    /// Stores what the cluster has to add to the record, so that a command's last word outlives it.
    pub async fn store_observations(&self, name: &str) -> Result<(), Error> {
        for attempt in 1..=TRIES {
            let snapshot = self.view.snapshot();
            let Ok(found) = snapshot.rollout(name) else {
                break;
            };
            let is_trusted = snapshot.is_live() && found.status.is_record_current();
            if !is_trusted || found.status.record == *found.stored {
                break;
            }
            let pause = match self.store(found.status.record.clone(), Some(found)).await {
                Err(Error::Port(PortError::Conflict(_))) => CATCH_UP,
                Err(Error::Port(PortError::Failed(_) | PortError::Unreachable(_)))
                    if attempt < TRIES =>
                {
                    RETRY_AFTER
                }
                stored => return stored,
            };
            self.view
                .wait_up_to(pause, |later| later.has_replaced(found))
                .await;
        }
        Ok(())
    }
}

/// A conflict can be with this very write, if it was sent again after a gateway's timeout.
pub fn may_have_landed(error: &PortError) -> bool {
    matches!(
        error,
        PortError::Unreachable(_) | PortError::Failed(_) | PortError::Conflict(_)
    )
}
