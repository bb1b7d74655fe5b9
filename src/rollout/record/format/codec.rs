//! From a record to its ConfigMaps, and back.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde::Deserialize;

use super::chunks::{self, ChunkReader, ChunkWriter};
use super::error::{Unreadable, damaged};
use super::features;
use super::stored_entry::StoredEntry;
use super::stored_head::StoredHead;
use crate::fleet::{Blob, Table};
use crate::rollout::record::rollout::Record;
use crate::rollout::record::storage::Storage;
use crate::rollout::spec::names;

/// The role of the head among a rollout's ConfigMaps.
pub const HEAD: &str = "head";

/// The next version of a record. The chunks must be written first.
pub struct Encoded {
    pub chunks: Vec<Blob>,
    pub head: Blob,
}

pub fn encode(record: &Record, now: Timestamp) -> Result<Encoded, Unreadable> {
    check_writable(record)?;
    let sequence = record.storage.sequence.saturating_add(1);
    let mut writer = ChunkWriter::new(record, sequence);
    let head = StoredHead::write(record, sequence, now, &mut writer)?;
    let text = serde_json::to_string(&head).map_err(damaged)?;
    let entries: Vec<StoredEntry> = record.stores.iter().map(StoredEntry::from).collect();
    let bytes = chunks::pack(&entries)?;
    Ok(Encoded {
        chunks: writer.new_chunks,
        head: chunks::blob(&record.name, names::head(&record.name), HEAD, &text, &bytes),
    })
}

/// Reads a head. What `earlier`, a record read before, already holds is not unpacked again.
pub fn decode(
    head: &Blob,
    blobs: &Table<Blob>,
    earlier: Option<&Record>,
) -> Result<Record, Unreadable> {
    let mut record = match read(head, ChunkReader::new(blobs, earlier)) {
        Ok(record) => record,
        Err(damage) => {
            // What a newer version wrote only looks damaged.
            check_head(head)?;
            return Err(damage);
        }
    };
    for known in earlier.into_iter().flat_map(Record::releases) {
        if let Some(same) = record.find_release_mut(known.number) {
            same.spec.reuse_memo(&known.spec);
        }
    }
    Ok(record)
}

fn read(head: &Blob, reader: ChunkReader) -> Result<Record, Unreadable> {
    let stored: StoredHead = serde_json::from_str(&head.text).map_err(damaged)?;
    let entries = chunks::unpack(&head.bytes)?;
    stored.read(&head.meta.namespace, entries, reader)
}

/// What every version of the head begins with.
#[derive(Deserialize)]
struct Preamble {
    format: u32,
    #[serde(default)]
    requires: BTreeSet<String>,
}

/// Refuses a head that this binary must not change. A damaged one says nothing either way.
pub fn check_head(head: &Blob) -> Result<(), Unreadable> {
    match serde_json::from_str(&head.text) {
        Ok(Preamble { format, requires }) => check_known(format, &requires),
        Err(_) => Ok(()),
    }
}

pub fn check_writable(record: &Record) -> Result<(), Unreadable> {
    check_known(record.storage.format, &record.storage.requires)
}

fn check_known(format: u32, requires: &BTreeSet<String>) -> Result<(), Unreadable> {
    if format > Storage::FORMAT {
        return Err(Unreadable::Newer(format!("format {format}")));
    }
    let known = features::known();
    let required = requires.iter().map(String::as_str);
    let unknown: Vec<&str> = required
        .filter(|feature| !known.contains(feature))
        .collect();
    if !unknown.is_empty() {
        return Err(Unreadable::Newer(unknown.join(", ")));
    }
    Ok(())
}
