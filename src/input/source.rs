//! Turns a file's bytes into text with `\n` line ends.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

use super::error::InputError;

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
        if path == Path::new("-") {
            return Self::read_from("standard input", io::stdin().lock());
        }
        let name = path.display().to_string();
        let file = File::open(path).map_err(|error| unreadable(&name, &error))?;
        Self::read_from(&name, file)
    }

    fn read_from(name: &str, reader: impl Read) -> Result<Source, InputError> {
        let bytes = read_bounded(reader).map_err(|error| unreadable(name, &error))?;
        Self::decode(name, &bytes)
    }

    /// Decodes UTF-8, UTF-16 or Windows-1252, and refuses what is not text.
    pub fn decode(name: &str, bytes: &[u8]) -> Result<Source, InputError> {
        let refuse = |cause: &str| InputError::new(name, None, cause);
        if bytes.len() > MAX_FILE_BYTES {
            let limit = MAX_FILE_BYTES >> 20;
            return Err(refuse(&format!("is larger than the limit of {limit} MiB")));
        }
        if let Some((_, cause)) = NOT_TEXT.iter().find(|(magic, _)| bytes.starts_with(magic)) {
            return Err(refuse(cause));
        }

        let (text, encoding, is_malformed) = encoding_without_mark(bytes).decode(bytes);
        let source = Source {
            name: name.to_owned(),
            text: tidy(&text),
        };
        if source.text.contains('\0') {
            return Err(refuse("is a binary file, not text"));
        }
        if is_malformed {
            let offset = source.text.find(char::REPLACEMENT_CHARACTER).unwrap_or(0);
            let cause = format!(
                "is not valid {} here; save the file as UTF-8",
                encoding.name()
            );
            return Err(source.error_at(offset, cause));
        }
        let is_control = |byte: u8| byte.is_ascii_control() && !char::from(byte).is_whitespace();
        if let Some(offset) = source.text.bytes().position(is_control) {
            let code = source.text.as_bytes()[offset];
            let cause = format!("holds the control character U+{code:04X}; remove it");
            return Err(source.error_at(offset, cause));
        }
        Ok(source)
    }

    /// The line that holds the byte at `offset`.
    pub fn line_at(&self, offset: usize) -> Option<usize> {
        let above = self.text.get(..offset)?;
        Some(1 + above.matches('\n').count())
    }

    fn error_at(&self, offset: usize, cause: String) -> InputError {
        InputError::new(&self.name, self.line_at(offset), cause)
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

fn unreadable(name: &str, error: &io::Error) -> InputError {
    let cause = match error.kind() {
        io::ErrorKind::NotFound => "no such file".to_owned(),
        io::ErrorKind::IsADirectory => "is a directory; name a file".to_owned(),
        io::ErrorKind::PermissionDenied => "permission denied".to_owned(),
        _ => format!("cannot be read: {error}"),
    };
    InputError::new(name, None, cause)
}

/// The decoder follows a byte-order mark by itself, but has to be told what a file without one is.
fn encoding_without_mark(bytes: &[u8]) -> &'static Encoding {
    // These files are largely ASCII, which UTF-16 pairs with a zero byte.
    let is_mostly_zero = |side: usize| {
        bytes.chunks_exact(2).filter(|pair| pair[side] == 0).count() > bytes.len() / 8
    };
    match (is_mostly_zero(0), is_mostly_zero(1)) {
        (true, false) => UTF_16BE,
        (false, true) => UTF_16LE,
        _ => utf_8_or_windows_1252(bytes),
    }
}

/// UTF-8 with a few stray bytes is damaged UTF-8: reading it as Windows-1252 would garble the rest.
fn utf_8_or_windows_1252(bytes: &[u8]) -> &'static Encoding {
    let letters = bytes.utf8_chunks().flat_map(|chunk| chunk.valid().chars());
    let valid = letters.filter(|c| !c.is_ascii()).count();
    let stray = bytes
        .utf8_chunks()
        .filter(|chunk| !chunk.invalid().is_empty());
    if valid >= stray.count() {
        UTF_8
    } else {
        WINDOWS_1252
    }
}

/// Also drops DOS's end-of-file mark, and the byte-order marks that `cat` leaves between files.
fn tidy(text: &str) -> String {
    let mut text = text
        .trim_start_matches('\u{feff}')
        .trim_end_matches('\u{1a}')
        .to_owned();
    for line_end in ["\r\r\n", "\r\n", "\r", "\n\u{feff}"] {
        if text.contains(line_end) {
            text = text.replace(line_end, "\n");
        }
    }
    text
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
    fn damaged_utf_8_is_refused_rather_than_garbled() {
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
