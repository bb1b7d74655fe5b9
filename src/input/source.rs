//! Turns a file's bytes into text with `\n` line ends.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

use super::InputError;

/// Charts that bundle their CRDs render to under 10 MiB.
const MAX_FILE_BYTES: usize = 32 << 20;

/// Files that people take for text, by their first bytes.
const NOT_TEXT: [(&[u8], &str); 6] = [
    (
        b"PK\x03\x04",
        "is a spreadsheet (.xlsx, .ods) or a zip archive, not text; save the sheet as CSV",
    ),
    (
        b"\xD0\xCF\x11\xE0",
        "is an Excel workbook (.xls, or a protected .xlsx), not text; save the sheet as CSV",
    ),
    (b"\x1F\x8B", "is compressed with gzip; unpack it first"),
    (b"%PDF-", "is a PDF, not text"),
    (b"\xFF\xFE\0\0", "is UTF-32; save it as UTF-8"),
    (b"\0\0\xFE\xFF", "is UTF-32; save it as UTF-8"),
];

/// A file's text, and the name that errors call it by.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Source {
    pub name: String,
    pub text: String,
}

impl Source {
    /// Reads and decodes a file, or standard input if the path is `-`.
    pub fn read(path: &Path) -> Result<Source, InputError> {
        let (name, bytes) = if path == Path::new("-") {
            (
                "standard input".to_owned(),
                read_bounded(io::stdin().lock()),
            )
        } else {
            (
                path.display().to_string(),
                File::open(path).and_then(read_bounded),
            )
        };
        let bytes = bytes.map_err(|error| InputError::new(&name, None, describe(&error)))?;
        Self::decode(&name, &bytes)
    }

    /// Decodes UTF-8, UTF-16 or Windows-1252, and refuses what is not text.
    pub fn decode(name: &str, bytes: &[u8]) -> Result<Source, InputError> {
        let refuse = |cause: &str| InputError::new(name, None, cause);
        if bytes.len() > MAX_FILE_BYTES {
            return Err(refuse(&format!(
                "is larger than the limit of {} MiB",
                MAX_FILE_BYTES >> 20
            )));
        }
        if let Some((_, cause)) = NOT_TEXT.iter().find(|(magic, _)| bytes.starts_with(magic)) {
            return Err(refuse(cause));
        }

        let encoding = encoding_of(bytes);
        let (text, malformed) = encoding.decode_with_bom_removal(bytes);
        let text = tidy(&text);
        let refuse_at = |offset: usize, cause: String| {
            InputError::new(name, Some(1 + text[..offset].matches('\n').count()), cause)
        };
        if text.contains('\0') {
            return Err(refuse("is a binary file, not text"));
        }
        if malformed {
            let offset = text.find(char::REPLACEMENT_CHARACTER).unwrap_or(0);
            return Err(refuse_at(
                offset,
                format!(
                    "is not valid {} here; save the file as UTF-8",
                    encoding.name()
                ),
            ));
        }
        if encoding == WINDOWS_1252
            && let Some(other) = other_script(bytes)
        {
            return Err(refuse(&format!(
                "is in a legacy encoding, perhaps {}; save it as UTF-8",
                other.name()
            )));
        }
        if let Some((offset, c)) = text
            .char_indices()
            .find(|(_, c)| c.is_ascii_control() && !c.is_whitespace())
        {
            return Err(refuse_at(
                offset,
                format!(
                    "holds the control character U+{:04X}; remove it",
                    u32::from(c)
                ),
            ));
        }
        Ok(Source {
            name: name.to_owned(),
            text,
        })
    }
}

/// Stops one byte past the limit, so that an endless pipe is refused too.
fn read_bounded(reader: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reader
        .take(MAX_FILE_BYTES as u64 + 1)
        .read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn describe(error: &io::Error) -> String {
    match error.kind() {
        io::ErrorKind::NotFound => "no such file".to_owned(),
        io::ErrorKind::IsADirectory => "is a directory; name a file".to_owned(),
        io::ErrorKind::PermissionDenied => "permission denied".to_owned(),
        _ => format!("cannot be read: {error}"),
    }
}

fn encoding_of(bytes: &[u8]) -> &'static Encoding {
    if let Some((encoding, _)) = Encoding::for_bom(bytes) {
        return encoding;
    }
    // These files are largely ASCII, which UTF-16 pairs with a zero byte.
    let mostly_zero = |side: usize| {
        bytes.chunks_exact(2).filter(|pair| pair[side] == 0).count() > bytes.len() / 8
    };
    match (mostly_zero(0), mostly_zero(1)) {
        (true, false) => return UTF_16BE,
        (false, true) => return UTF_16LE,
        _ => {}
    }
    // UTF-8 with a few stray bytes is damaged UTF-8: reading it as Windows-1252 would garble the rest.
    let (mut valid, mut invalid) = (0, 0);
    for chunk in bytes.utf8_chunks() {
        valid += chunk.valid().chars().filter(|c| !c.is_ascii()).count();
        invalid += usize::from(!chunk.invalid().is_empty());
    }
    if valid >= invalid {
        UTF_8
    } else {
        WINDOWS_1252
    }
}

/// The detector errs on short Western text, so it is asked only when whole words are not ASCII.
fn other_script(bytes: &[u8]) -> Option<&'static Encoding> {
    if !bytes
        .windows(4)
        .any(|run| run.iter().all(|byte| !byte.is_ascii()))
    {
        return None;
    }
    let mut detector = chardetng::EncodingDetector::new();
    detector.feed(bytes, true);
    Some(detector.guess(None, false)).filter(|guess| *guess != WINDOWS_1252)
}

/// Also drops DOS's end-of-file mark, and the byte-order marks that `cat` leaves between files.
fn tidy(text: &str) -> String {
    text.trim_start_matches('\u{feff}')
        .trim_end_matches('\u{1a}')
        .replace("\r\r\n", "\n")
        .replace("\r\n", "\n")
        .replace('\r', "\n")
        .replace("\n\u{feff}", "\n")
}

#[cfg(test)]
impl Source {
    pub(super) fn of(text: &str) -> Source {
        Source {
            name: "f".to_owned(),
            text: text.to_owned(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEXT: &str = "node,city\ns1,Zürich €\n";

    fn decode(bytes: &[u8]) -> String {
        Source::decode("f", bytes).map_or_else(|error| error.to_string(), |source| source.text)
    }

    #[test]
    fn every_encoding_gives_the_same_text() {
        for text in [TEXT.to_owned(), format!("\u{feff}{TEXT}")] {
            assert_eq!(decode(text.as_bytes()), TEXT);
            assert_eq!(
                decode(
                    &text
                        .encode_utf16()
                        .flat_map(u16::to_le_bytes)
                        .collect::<Vec<_>>()
                ),
                TEXT
            );
            assert_eq!(
                decode(
                    &text
                        .encode_utf16()
                        .flat_map(u16::to_be_bytes)
                        .collect::<Vec<_>>()
                ),
                TEXT
            );
        }
        assert_eq!(decode(b"node,city\ns1,Z\xFCrich \x80\n"), TEXT);
    }

    #[test]
    fn every_line_end_becomes_one_newline() {
        assert_eq!(
            decode("a\r\nb\rc\r\r\n\u{feff}d\n\u{1a}".as_bytes()),
            "a\nb\nc\nd\n"
        );
    }

    #[test]
    fn what_is_not_text_is_named() {
        assert!(decode(b"PK\x03\x04\x14\0").contains(".xlsx"));
        assert_eq!(
            decode(b"\x7FELF\x02\x01\x01\0\0\0\0\0"),
            "f: is a binary file, not text"
        );
        assert_eq!(
            decode(b"a\n\x1B[31mb"),
            "f:2: holds the control character U+001B; remove it"
        );
    }

    #[test]
    fn other_encodings_are_refused_rather_than_garbled() {
        let cyrillic = encoding_rs::WINDOWS_1251
            .encode("node,city\ns1,Москва\ns2,Новосибирск\n")
            .0;
        assert!(decode(&cyrillic).contains("windows-1251"));
        assert_eq!(
            decode(b"Z\xC3\xBCrich\nK\xF6ln\n"),
            "f:2: is not valid UTF-8 here; save the file as UTF-8"
        );
    }

    #[test]
    fn endless_input_is_refused_at_the_limit() {
        assert_eq!(
            decode(&read_bounded(io::repeat(b'a')).unwrap()),
            "f: is larger than the limit of 32 MiB"
        );
    }

    #[test]
    fn a_missing_file_and_a_directory_are_told_apart() {
        let dir = tempfile::tempdir().unwrap();
        assert_eq!(
            Source::read(&dir.path().join("gone")).unwrap_err().cause,
            "no such file"
        );
        assert_eq!(
            Source::read(dir.path()).unwrap_err().cause,
            "is a directory; name a file"
        );
    }
}
