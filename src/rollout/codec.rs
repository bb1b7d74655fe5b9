//! A record as ConfigMaps: one small head, and immutable chunks that it names.
//!
//! A chunk's name holds the digest of its bytes and the sequence number of the head that first names it. Only
//! that head and its descendants can name the chunk, so once a head with that number or a later one does not,
//! none ever will, and the chunk can be deleted without racing any writer.

use std::collections::BTreeSet;
use std::io::{Read, Write as _};
use std::ops::Deref;
use std::sync::Arc;

use flate2::{Compression, read::GzDecoder, write::GzEncoder};
use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::record::{Entry, Record};
use super::{features, names};
use crate::fleet::{Blob, Meta, Table, labels};

pub const FORMAT: u32 = 1;
pub const HEAD: &str = "head";
const CHUNK: &str = "chunk";
/// Well under the 1 MiB that a ConfigMap holds.
const CHUNK_BYTES: usize = 512 << 10;
const MOST_UNPACKED_BYTES: u64 = 512 << 20;
const DIGEST_DIGITS: usize = 16;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unreadable {
    #[error("the record was written by a newer rollwave and needs {0}: upgrade this copy")]
    Newer(String),
    #[error("the record is damaged: {0}")]
    Damaged(String),
}

/// A value that the head stores by the names of its chunks. It has none until it is first written.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(transparent, bound = "T: Default")]
pub struct Chunked<T> {
    names: Vec<String>,
    #[serde(skip)]
    value: Arc<T>,
}

impl<T: Clone> Chunked<T> {
    pub fn new(value: T) -> Self {
        Self {
            names: Vec::new(),
            value: Arc::new(value),
        }
    }

    pub fn edit(&mut self) -> &mut T {
        self.names.clear();
        Arc::make_mut(&mut self.value)
    }
}

impl<T> Deref for Chunked<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T: PartialEq> PartialEq for Chunked<T> {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.value, &other.value) || self.value == other.value
    }
}

trait Part {
    fn names(&mut self) -> &mut Vec<String>;
    fn pack(&self) -> Result<Vec<u8>, Unreadable>;
    fn unpack(&mut self, bytes: &[u8]) -> Result<(), Unreadable>;
    fn value(&self) -> Arc<dyn std::any::Any + Send + Sync>;
    /// Takes a value that was unpacked before, if it is of this type.
    fn reuse(&mut self, value: Arc<dyn std::any::Any + Send + Sync>) -> bool;
}

impl<T: Serialize + DeserializeOwned + Send + Sync + 'static> Part for Chunked<T> {
    fn names(&mut self) -> &mut Vec<String> {
        &mut self.names
    }

    fn pack(&self) -> Result<Vec<u8>, Unreadable> {
        pack(&self.value)
    }

    fn unpack(&mut self, bytes: &[u8]) -> Result<(), Unreadable> {
        unpack(bytes).map(|value| self.value = value)
    }

    fn value(&self) -> Arc<dyn std::any::Any + Send + Sync> {
        self.value.clone()
    }

    fn reuse(&mut self, value: Arc<dyn std::any::Any + Send + Sync>) -> bool {
        value.downcast().map(|value| self.value = value).is_ok()
    }
}

fn parts(record: &mut Record) -> Vec<&mut dyn Part> {
    let mut parts: Vec<&mut dyn Part> = vec![&mut record.roster];
    for release in std::iter::once(&mut record.release).chain(&mut record.earlier) {
        parts.extend([
            &mut release.workload as &mut dyn Part,
            &mut release.inventory,
            &mut release.facts,
        ]);
    }
    parts.extend(
        record
            .adoption
            .iter_mut()
            .map(|adoption| &mut adoption.original as &mut dyn Part),
    );
    parts.extend(
        record
            .history
            .pages
            .iter_mut()
            .map(|page| page as &mut dyn Part),
    );
    parts
}

fn damaged(cause: impl ToString) -> Unreadable {
    Unreadable::Damaged(cause.to_string())
}

fn pack(value: &impl Serialize) -> Result<Vec<u8>, Unreadable> {
    let mut packer = GzEncoder::new(Vec::new(), Compression::default());
    packer
        .write_all(&serde_json::to_vec(value).map_err(damaged)?)
        .map_err(damaged)?;
    packer.finish().map_err(damaged)
}

fn unpack<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Unreadable> {
    let mut json = Vec::new();
    GzDecoder::new(bytes)
        .take(MOST_UNPACKED_BYTES)
        .read_to_end(&mut json)
        .map_err(damaged)?;
    serde_json::from_slice(&json).map_err(damaged)
}

/// What every version of the head begins with.
#[derive(Deserialize)]
struct Preamble {
    format: u32,
    #[serde(default)]
    requires: BTreeSet<String>,
}

fn check_known(format: u32, requires: &BTreeSet<String>) -> Result<(), Unreadable> {
    let unknown: Vec<_> = requires
        .iter()
        .map(String::as_str)
        .filter(|feature| !features::KNOWN.contains(feature))
        .collect();
    match (format > FORMAT, unknown.is_empty()) {
        (true, _) => Err(Unreadable::Newer(format!("format {format}"))),
        (_, false) => Err(Unreadable::Newer(unknown.join(", "))),
        _ => Ok(()),
    }
}

/// Refuses a head that this binary must not change. A damaged one says nothing either way.
pub fn check_head(head: &Blob) -> Result<(), Unreadable> {
    serde_json::from_str(&head.text).map_or(Ok(()), |Preamble { format, requires }| {
        check_known(format, &requires)
    })
}

pub fn check_writable(record: &Record) -> Result<(), Unreadable> {
    check_known(record.format, &record.requires)
}

/// The next version of a record. The chunks must be written first.
pub struct Encoded {
    pub chunks: Vec<Blob>,
    pub head: Blob,
}

pub fn encode(mut record: Record, now: Timestamp) -> Result<Encoded, Unreadable> {
    check_writable(&record)?;
    record.requires = features::used_by(&record);
    record.sequence += 1;
    record.written = now;
    let roster: Vec<_> = record
        .stores
        .iter()
        .map(|entry| (entry.name.clone(), entry.zone.clone()))
        .collect();
    if *record.roster != roster {
        record.roster = Chunked::new(roster);
    }
    let (rollout, sequence) = (record.name.clone(), record.sequence);
    let blob = |name: String, role: &str, text: String, bytes: &[u8]| {
        let mut labels = names::owned(&rollout);
        labels.set(labels::RECORD, role);
        Blob {
            meta: Meta {
                name,
                labels,
                ..Meta::default()
            },
            text: text.into(),
            bytes: bytes.into(),
        }
    };
    let mut chunks = Vec::new();
    for part in parts(&mut record) {
        if part.names().is_empty() {
            for bytes in part.pack()?.chunks(CHUNK_BYTES) {
                let name = format!(
                    "{}.{sequence}.{}",
                    names::head(&rollout),
                    names::digest(bytes, DIGEST_DIGITS)
                );
                part.names().push(name.clone());
                chunks.push(blob(name, CHUNK, String::new(), bytes));
            }
        }
    }
    let head = blob(
        names::head(&rollout),
        HEAD,
        serde_json::to_string(&record).map_err(damaged)?,
        &pack(&record.stores)?,
    );
    Ok(Encoded { chunks, head })
}

/// Reads a head. What `earlier`, a record read before, already holds is not unpacked again.
pub fn decode(
    head: &Blob,
    blobs: &Table<Blob>,
    earlier: Option<&Record>,
) -> Result<Record, Unreadable> {
    read(head, blobs, earlier).map_err(|error| check_head(head).err().unwrap_or(error))
}

fn read(head: &Blob, blobs: &Table<Blob>, earlier: Option<&Record>) -> Result<Record, Unreadable> {
    let mut record: Record = serde_json::from_str(&head.text).map_err(damaged)?;
    record.namespace.clone_from(&head.meta.namespace);
    let mut earlier = earlier.cloned();
    let mut known: Vec<_> = earlier
        .iter_mut()
        .flat_map(parts)
        .map(|part| (part.names().clone(), part.value()))
        .collect();
    for part in parts(&mut record) {
        let names = part.names().clone();
        if !known
            .iter()
            .any(|(same, value)| *same == names && part.reuse(Arc::clone(value)))
        {
            part.unpack(&gather(&names, blobs)?)?;
            known.push((names, part.value()));
        }
    }
    for old in earlier.iter().flat_map(Record::releases) {
        if let Some(same) = record
            .release_mut(old.number)
            .filter(|new| new.workload.names == old.workload.names)
        {
            same.memo = old.memo.clone();
        }
    }
    record.stores = unpack::<Vec<Entry>>(&head.bytes)?;
    if record.stores.len() != record.roster.len() {
        return Err(damaged("its list of stores does not match their states"));
    }
    for (entry, (name, zone)) in record.stores.iter_mut().zip(record.roster.iter()) {
        (entry.name, entry.zone) = (name.clone(), zone.clone());
    }
    Ok(record)
}

fn gather(names: &[String], blobs: &Table<Blob>) -> Result<Vec<u8>, Unreadable> {
    let mut bytes = Vec::new();
    for name in names {
        let chunk = blobs
            .get(name)
            .ok_or_else(|| damaged(format!("ConfigMap {name} is missing")))?;
        if !name.ends_with(&names::digest(&chunk.bytes, DIGEST_DIGITS)) {
            return Err(damaged(format!("ConfigMap {name} was altered")));
        }
        bytes.extend_from_slice(&chunk.bytes);
    }
    Ok(bytes)
}

/// The chunks that no head will ever name again.
pub fn garbage<'a>(record: &Record, blobs: &'a Table<Blob>) -> Vec<&'a Blob> {
    let prefix = format!("{}.", names::head(&record.name));
    let born = |blob: &Blob| {
        blob.meta
            .name
            .strip_prefix(&prefix)?
            .split('.')
            .next()?
            .parse::<u64>()
            .ok()
    };
    let named: BTreeSet<String> = parts(&mut record.clone())
        .into_iter()
        .flat_map(|part| part.names().clone())
        .collect();
    blobs
        .iter()
        .filter(|blob| {
            born(blob).is_some_and(|born| born <= record.sequence)
                && !named.contains(&blob.meta.name)
        })
        .collect()
}
