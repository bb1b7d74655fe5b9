//! The large values of a record, which change seldom and so stay out of its head.
//!
//! A chunk's name holds the digest of its bytes and the sequence number of the head that first names it. Only
//! that head and its descendants can name the chunk, so once a head with that number or a later one does not,
//! none ever will, and the chunk can be deleted without racing any writer.

use std::collections::BTreeSet;
use std::io::{Read, Write as _};
use std::sync::Arc;

use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::error::{Unreadable, damaged};
use crate::fleet::{Blob, Meta, Table, labels};
use crate::rollout::record::rollout::Record;
use crate::rollout::record::storage::StoredPart;
use crate::rollout::spec::names;

/// The role of a chunk among a rollout's ConfigMaps.
const CHUNK: &str = "chunk";
/// This is well under the 1 MiB that a ConfigMap holds.
const CHUNK_BYTES: usize = 512 << 10;
const MOST_UNPACKED_BYTES: u64 = 512 << 20;
const DIGEST_DIGITS: usize = 16;

/// The chunks that hold one value, in order.
pub type ChunkNames = Arc<[String]>;

/// A value that is stored in chunks.
pub trait Part: PartialEq + Send + Sync + 'static {
    type Stored: Serialize + DeserializeOwned;

    fn to_stored(&self) -> Self::Stored;
    fn from_stored(stored: Self::Stored) -> Self;
}

/// Makes parts of types whose own JSON is the stored one.
macro_rules! stored_as_it_is {
    ($($kind:ty),*) => {$(
        impl Part for $kind {
            type Stored = Self;

            fn to_stored(&self) -> Self {
                self.clone()
            }

            fn from_stored(stored: Self) -> Self {
                stored
            }
        }
    )*};
}

pub(super) use stored_as_it_is;

/// Makes the chunks that the next head needs and the last one did not have.
pub struct ChunkWriter<'a> {
    rollout: &'a str,
    sequence: u64,
    known: Vec<StoredPart>,
    pub new_chunks: Vec<Blob>,
}

impl<'a> ChunkWriter<'a> {
    /// `sequence` is the next head's.
    pub fn new(record: &'a Record, sequence: u64) -> Self {
        Self {
            rollout: &record.name,
            sequence,
            known: record.storage.parts.clone(),
            new_chunks: Vec::new(),
        }
    }

    pub fn write<T: Part>(&mut self, value: &Arc<T>) -> Result<ChunkNames, Unreadable> {
        if let Some(known) = self.find(value) {
            return Ok(Arc::clone(&known.chunks));
        }
        let mut chunks = Vec::new();
        for bytes in pack(&value.to_stored())?.chunks(CHUNK_BYTES) {
            let digest = names::digest(bytes, DIGEST_DIGITS);
            let name = format!("{}.{}.{digest}", names::head(self.rollout), self.sequence);
            chunks.push(name.clone());
            self.new_chunks
                .push(blob(self.rollout, name, CHUNK, "", bytes));
        }
        let chunks = ChunkNames::from(chunks);
        self.known.push(StoredPart {
            chunks: Arc::clone(&chunks),
            value: value.clone(),
        });
        Ok(chunks)
    }

    /// For a value that most records lack, and that then takes no chunk.
    pub fn write_unless_empty<T: Part + Default>(
        &mut self,
        value: &Arc<T>,
    ) -> Result<Option<ChunkNames>, Unreadable> {
        if **value == T::default() {
            return Ok(None);
        }
        self.write(value).map(Some)
    }

    fn find<T: Part>(&self, value: &Arc<T>) -> Option<&StoredPart> {
        let is_this_one =
            |part: &&StoredPart| std::ptr::addr_eq(Arc::as_ptr(&part.value), Arc::as_ptr(value));
        let is_equal = |part: &&StoredPart| part.value.downcast_ref::<T>() == Some(value);
        // A large inventory is slow to compare, and is nearly always the very one that was read.
        let same = self.known.iter().find(is_this_one);
        same.or_else(|| self.known.iter().find(is_equal))
    }
}

/// Unpacks the values that a head names, unless an earlier read has them.
pub struct ChunkReader<'a> {
    blobs: &'a Table<Blob>,
    earlier: &'a [StoredPart],
    pub parts: Vec<StoredPart>,
}

impl<'a> ChunkReader<'a> {
    pub fn new(blobs: &'a Table<Blob>, earlier: Option<&'a Record>) -> Self {
        Self {
            blobs,
            earlier: earlier.map_or(&[], |record| &record.storage.parts),
            parts: Vec::new(),
        }
    }

    pub fn read<T: Part>(&mut self, chunks: ChunkNames) -> Result<Arc<T>, Unreadable> {
        let value = match self.find(&chunks) {
            Some(known) => known,
            None => Arc::new(T::from_stored(unpack(&self.join(&chunks)?)?)),
        };
        self.parts.push(StoredPart {
            chunks,
            value: value.clone(),
        });
        Ok(value)
    }

    pub fn read_or_empty<T: Part + Default>(
        &mut self,
        chunks: Option<ChunkNames>,
    ) -> Result<Arc<T>, Unreadable> {
        chunks.map_or_else(|| Ok(Arc::default()), |chunks| self.read(chunks))
    }

    fn find<T: Part>(&self, chunks: &ChunkNames) -> Option<Arc<T>> {
        let known = self.earlier.iter().chain(&self.parts);
        known
            .filter(|part| part.chunks == *chunks)
            .find_map(|part| Arc::clone(&part.value).downcast().ok())
    }

    fn join(&self, chunks: &[String]) -> Result<Vec<u8>, Unreadable> {
        let mut bytes = Vec::new();
        for name in chunks {
            let Some(chunk) = self.blobs.get(name) else {
                return Err(damaged(format!("ConfigMap {name} is missing")));
            };
            if !name.ends_with(&names::digest(&chunk.bytes, DIGEST_DIGITS)) {
                return Err(damaged(format!("ConfigMap {name} was altered")));
            }
            bytes.extend_from_slice(&chunk.bytes);
        }
        Ok(bytes)
    }
}

/// The chunks that no head will ever name again.
pub fn unused_chunks<'a>(stored: &Record, blobs: &'a Table<Blob>) -> Vec<&'a Blob> {
    let prefix = format!("{}.", names::head(&stored.name));
    let first_head = |blob: &Blob| {
        let sequence = blob.meta.name.strip_prefix(&prefix)?.split('.').next()?;
        sequence.parse::<u64>().ok()
    };
    let parts = stored.storage.parts.iter();
    let named: BTreeSet<&String> = parts.flat_map(|part| part.chunks.iter()).collect();
    let is_unused = |blob: &&Blob| {
        let has_had_its_chance =
            first_head(blob).is_some_and(|first| first <= stored.storage.sequence);
        has_had_its_chance && !named.contains(&blob.meta.name)
    };
    blobs.starting_with(&prefix).filter(is_unused).collect()
}

pub fn blob(rollout: &str, name: String, role: &str, text: &str, bytes: &[u8]) -> Blob {
    let mut labels = names::owned(rollout);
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
}

pub fn pack(value: &impl Serialize) -> Result<Vec<u8>, Unreadable> {
    let json = serde_json::to_vec(value).map_err(damaged)?;
    let mut packer = GzEncoder::new(Vec::new(), Compression::default());
    packer.write_all(&json).map_err(damaged)?;
    packer.finish().map_err(damaged)
}

pub fn unpack<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Unreadable> {
    let mut json = Vec::new();
    let mut unpacker = GzDecoder::new(bytes).take(MOST_UNPACKED_BYTES);
    unpacker.read_to_end(&mut json).map_err(damaged)?;
    serde_json::from_slice(&json).map_err(damaged)
}
