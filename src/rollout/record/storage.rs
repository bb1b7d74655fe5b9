//! What a record remembers of the head that it was read from.

use std::any::Any;
use std::collections::BTreeSet;
use std::sync::Arc;

use jiff::Timestamp;

#[derive(Clone, Debug)]
pub struct Storage {
    pub(super) format: u32,
    /// The features without which a binary must not write.
    pub requires: BTreeSet<String>,
    /// It counts the writes of the head.
    pub sequence: u64,
    pub written: Timestamp,
    /// The large values that the head names, which need not be written or unpacked again.
    pub(super) parts: Vec<StoredPart>,
}

#[derive(Clone, Debug)]
pub(super) struct StoredPart {
    pub chunks: Arc<[String]>,
    pub value: Arc<dyn Any + Send + Sync>,
}

impl Storage {
    /// The newest format that this binary reads, and the one that it writes.
    pub const FORMAT: u32 = 1;

    /// What storing the record does to it, for whoever only pretends to.
    pub fn note_write(&mut self, now: Timestamp) {
        self.sequence += 1;
        self.written = now;
    }

    pub(super) fn unwritten(now: Timestamp) -> Self {
        Self {
            format: Self::FORMAT,
            requires: BTreeSet::new(),
            sequence: 0,
            written: now,
            parts: Vec::new(),
        }
    }
}

/// The parts follow from the rest of the record.
impl PartialEq for Storage {
    fn eq(&self, other: &Self) -> bool {
        self.sequence == other.sequence && self.written == other.written
    }
}
