//! Cuts a list in protobuf into its fields as the bytes arrive, as `items` does for one in JSON.

use prost::DecodeError;
use prost::encoding::{WireType, check_wire_type, decode_key, decode_varint};

use crate::cluster::wire::protobuf::MAGIC;

/// The envelope's field that holds the whole list.
const CONTENT: u32 = 2;
/// A key and a length are never longer than this together.
const LONGEST_HEAD: usize = 15;

pub const LIST_META: u32 = 1;
pub const ITEM: u32 = 2;

#[derive(Default)]
pub struct Cutter {
    unread: Vec<u8>,
    place: Place,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Place {
    #[default]
    Start,
    Envelope,
    /// So many of its bytes are left.
    Content(usize),
}

impl Cutter {
    /// Hands over each of the list's fields with its tag.
    pub fn feed<E: From<DecodeError>>(
        &mut self,
        bytes: &[u8],
        mut found: impl FnMut(u32, &[u8]) -> Result<(), E>,
    ) -> Result<(), E> {
        self.unread.extend_from_slice(bytes);
        let mut rest = self.unread.as_slice();
        if self.place == Place::Start
            && let Some(envelope) = rest.strip_prefix(MAGIC)
        {
            rest = envelope;
            self.place = Place::Envelope;
        }
        while self.place != Place::Start && !self.is_whole() {
            let Some((Head { tag, length }, after_head)) = head(rest)? else {
                break;
            };
            if self.place == Place::Envelope && tag == CONTENT {
                self.place = Place::Content(length);
                rest = after_head;
                continue;
            }
            let Some((value, after)) = after_head.split_at_checked(length) else {
                break;
            };
            if let Place::Content(left) = &mut self.place {
                *left = left.saturating_sub(rest.len() - after.len());
                found(tag, value)?;
            }
            rest = after;
        }
        let read = self.unread.len() - rest.len();
        self.unread.drain(..read);
        Ok(())
    }

    /// A list that was cut short must not pass for a shorter one.
    pub fn is_whole(&self) -> bool {
        self.place == Place::Content(0)
    }
}

struct Head {
    tag: u32,
    length: usize,
}

/// The next field's head, and what follows that. It is `None` until the head has arrived.
fn head(bytes: &[u8]) -> Result<Option<(Head, &[u8])>, DecodeError> {
    let mut rest = bytes;
    let read = decode_key(&mut rest).and_then(|(tag, kind)| {
        check_wire_type(WireType::LengthDelimited, kind)?;
        let length = decode_varint(&mut rest)? as usize;
        Ok(Head { tag, length })
    });
    match read {
        Ok(head) => Ok(Some((head, rest))),
        Err(_) if bytes.len() < LONGEST_HEAD => Ok(None),
        Err(error) => Err(error),
    }
}

#[cfg(test)]
mod tests {
    use prost::encoding::bytes::encode;

    use super::*;

    fn message(fields: &[(u32, Vec<u8>)]) -> Vec<u8> {
        let mut bytes = Vec::new();
        fields
            .iter()
            .for_each(|(tag, value)| encode(*tag, value, &mut bytes));
        bytes
    }

    fn cut(bytes: &[u8], size: usize) -> (Vec<(u32, Vec<u8>)>, bool) {
        let (mut cutter, mut found) = (Cutter::default(), Vec::new());
        for piece in bytes.chunks(size) {
            let keep = |tag, value: &[u8]| {
                found.push((tag, value.to_vec()));
                Ok::<_, DecodeError>(())
            };
            cutter.feed(piece, keep).unwrap();
        }
        (found, cutter.is_whole())
    }

    #[test]
    fn a_list_gives_the_same_fields_however_it_arrives_and_is_whole_only_with_its_last() {
        let fields = vec![
            (LIST_META, b"meta".to_vec()),
            (ITEM, vec![0x12; 300]),
            (ITEM, Vec::new()),
            (ITEM, b"last".to_vec()),
        ];
        let envelope = message(&[
            (1, b"kind".to_vec()),
            (CONTENT, message(&fields)),
            (3, Vec::new()),
        ]);
        let bytes = [b"k8s\0".as_slice(), &envelope].concat();

        for size in 1..=bytes.len() {
            assert_eq!(cut(&bytes, size), (fields.clone(), true));
        }
        for end in 0..bytes.len() - 2 {
            assert!(!cut(&bytes[..end], 7).1);
        }
    }
}
