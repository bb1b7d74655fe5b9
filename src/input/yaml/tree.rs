//! A file's values and their lines, packed into one buffer.
//!
//! As `serde_json::Value`s a manifest takes up to fifty times its size, so only what is staged becomes one.

use std::fmt;

use serde::de::{self, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_saphyr::Spanned;

/// Each value is its kind (1 byte), its line (4), the length of its content (4), and then its content.
const HEADER_BYTES: usize = 9;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Null,
    /// A number or a boolean, whose content is JSON.
    Literal,
    Text,
    /// The key `<<`, unquoted.
    Merge,
    /// Its content is its items.
    List,
    /// Its content is keys and values in turn, as they were written.
    Map,
}

const KINDS: [Kind; 6] = [
    Kind::Null,
    Kind::Literal,
    Kind::Text,
    Kind::Merge,
    Kind::List,
    Kind::Map,
];

/// Values that follow one another.
#[derive(Debug, Default)]
pub struct Tree(Vec<u8>);

/// What the tree holds about one value.
pub struct Header {
    pub kind: Kind,
    pub line: usize,
    /// The offsets of its content. The next value starts at their end.
    pub content: std::ops::Range<usize>,
}

impl Tree {
    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn header(&self, offset: usize) -> Header {
        let number = |at: usize| {
            let bytes = self.0[at..].first_chunk().copied().unwrap_or_default();
            u32::from_le_bytes(bytes) as usize
        };
        let start = offset + HEADER_BYTES;
        Header {
            kind: KINDS[usize::from(self.0[offset])],
            line: number(offset + 1),
            content: start..start + number(offset + 5),
        }
    }

    /// The content of a scalar.
    pub fn text(&self, offset: usize) -> &str {
        str::from_utf8(&self.0[self.header(offset).content]).unwrap_or_default()
    }

    /// Copies the shorter into the longer, so that a huge value is never held twice.
    pub fn append(&mut self, mut next: Tree) {
        if next.len() > self.len() {
            next.0.splice(..0, self.0.drain(..));
            *self = next;
        } else {
            self.0.append(&mut next.0);
        }
    }

    /// Adds to the line of every value.
    pub fn move_down(&mut self, lines: usize) {
        let mut offset = 0;
        while offset < self.len() {
            let header = self.header(offset);
            let line = (header.line + lines) as u32;
            self.0[offset + 1..offset + 5].copy_from_slice(&line.to_le_bytes());
            offset = match header.kind {
                Kind::List | Kind::Map => header.content.start,
                _ => header.content.end,
            };
        }
    }

    fn of(value: Spanned<Content>) -> Tree {
        let Content { kind, bytes } = value.value;
        // The limits on a file and on its aliases keep both numbers far below 2^32.
        let line = value.referenced.line() as u32;
        let length = bytes.len() as u32;
        let mut tree = Tree(Vec::with_capacity(HEADER_BYTES));
        tree.0.push(kind as u8);
        tree.0.extend(line.to_le_bytes());
        tree.0.extend(length.to_le_bytes());
        tree.append(bytes);
        tree
    }
}

impl<'de> Deserialize<'de> for Tree {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Spanned::deserialize(deserializer).map(Tree::of)
    }
}

impl Extend<Tree> for Tree {
    fn extend<I: IntoIterator<Item = Tree>>(&mut self, trees: I) {
        for tree in trees {
            self.append(tree);
        }
    }
}

/// A value that has no header yet.
struct Content {
    kind: Kind,
    bytes: Tree,
}

impl Content {
    fn scalar(kind: Kind, text: impl ToString) -> Self {
        let bytes = Tree(text.to_string().into_bytes());
        Self { kind, bytes }
    }
}

impl<'de> Deserialize<'de> for Content {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Packer)
    }
}

struct Packer;

impl<'de> Visitor<'de> for Packer {
    type Value = Content;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a value that JSON can hold")
    }

    fn visit_unit<E: de::Error>(self) -> Result<Content, E> {
        Ok(Content::scalar(Kind::Null, ""))
    }

    fn visit_bool<E: de::Error>(self, value: bool) -> Result<Content, E> {
        Ok(Content::scalar(Kind::Literal, value))
    }

    fn visit_i64<E: de::Error>(self, value: i64) -> Result<Content, E> {
        Ok(Content::scalar(Kind::Literal, value))
    }

    fn visit_u64<E: de::Error>(self, value: u64) -> Result<Content, E> {
        Ok(Content::scalar(Kind::Literal, value))
    }

    fn visit_f64<E: de::Error>(self, value: f64) -> Result<Content, E> {
        /// Up to here, a float holds every whole number.
        const EXACT: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;
        // kubectl sends `2.0` as `2`, so it is good where a whole number is needed.
        if value.fract() == 0.0 && value.abs() <= EXACT {
            return self.visit_i64(value as i64);
        }
        Ok(Content::scalar(
            Kind::Literal,
            serde_json::Value::from(value),
        ))
    }

    fn visit_str<E: de::Error>(self, value: &str) -> Result<Content, E> {
        Ok(Content::scalar(Kind::Text, value))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Content, A::Error> {
        let mut bytes = Tree::default();
        while let Some(item) = items.next_element()? {
            bytes.append(item);
        }
        Ok(Content {
            kind: Kind::List,
            bytes,
        })
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Content, A::Error> {
        let mut bytes = Tree::default();
        while let Some(mut key) = entries.next_key::<Spanned<Content>>()? {
            // Quotes would make the key's span longer than its text.
            if key.value.bytes.0 == b"<<" && key.defined.span().len() == 2 {
                key.value.kind = Kind::Merge;
            }
            bytes.append(Tree::of(key));
            bytes.append(entries.next_value()?);
        }
        Ok(Content {
            kind: Kind::Map,
            bytes,
        })
    }
}
