//! Storing a record in the world, with no session and no waiting.

use anyhow::Result;

use super::world::World;
use crate::fleet::Write;
use crate::rollout::record::{Record, format};
use crate::rollout::spec::names;

impl World {
    /// `stored` is the record that it replaces, if its stores' steps since then are to be kept. Returns it as
    /// it reads afterwards.
    pub fn store_record(&mut self, mut next: Record, stored: Option<&Record>) -> Result<Record> {
        if let Some(stored) = stored {
            next.keep_steps_since(stored, self.now);
        }
        let head = self.fleet.records.get(&names::head(&next.name));
        let over = head.map(|head| head.meta.seen());
        let encoded = format::encode(&next, self.now)?;
        for chunk in encoded.chunks {
            // A chunk that exists already has these very bytes.
            let _ = self.write(&Write::Chunk(chunk));
        }
        let blob = encoded.head.clone();
        self.write(&Write::Head { blob, over })?;
        Ok(format::decode(
            &encoded.head,
            &self.fleet.records,
            Some(&next),
        )?)
    }
}
