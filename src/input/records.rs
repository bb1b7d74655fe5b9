//! Splits delimited text into cells.
//!
//! The `csv` crate accepts any input by design: it lets an unclosed quote swallow the rows below, and splits
//! a quoted cell that follows a space. Either would give a store the wrong details without a word.

use super::error::Fault;

/// A row that has something in it.
#[derive(Debug)]
pub(super) struct Record {
    pub line: usize,
    pub cells: Vec<String>,
}

impl Record {
    pub fn filled(&self) -> impl Iterator<Item = &str> {
        self.cells
            .iter()
            .map(String::as_str)
            .filter(|cell| !cell.is_empty())
    }

    pub fn cell(&self, index: usize) -> &str {
        self.cells.get(index).map_or("", String::as_str)
    }
}

/// The records of `text`, which starts on `line`, up to the first bad quote.
pub(super) fn split(
    mut text: &str,
    separator: char,
    mut line: usize,
) -> (Vec<Record>, Option<Fault>) {
    let mut records = Vec::new();
    while !text.is_empty() {
        let mut record = Record {
            line,
            cells: Vec::new(),
        };
        loop {
            let (cell, rest) = match take_cell(text, separator) {
                Ok(taken) => taken,
                Err(cause) => return (records, Some(Fault::new(line, cause))),
            };
            line += cell.matches('\n').count();
            record.cells.push(trim(&cell).to_owned());
            let mut rest = rest.chars();
            let more = rest.next() == Some(separator);
            text = rest.as_str();
            if !more {
                break;
            }
        }
        line += 1;
        if record.filled().next().is_some() {
            records.push(record);
        }
    }
    (records, None)
}

/// The first cell, and the text from the separator or line end after it.
fn take_cell(text: &str, separator: char) -> Result<(String, &str), &'static str> {
    let ends = |c: char| c == separator || c == '\n';
    let padding = |c: char| is_blank(c) && !ends(c);
    let Some(mut rest) = text.trim_start_matches(padding).strip_prefix('"') else {
        let (cell, rest) = text.split_at(text.find(ends).unwrap_or(text.len()));
        return Ok((cell.to_owned(), rest));
    };
    let mut cell = String::new();
    loop {
        let (part, after) = rest.split_once('"').ok_or(UNCLOSED)?;
        cell.push_str(part);
        if let Some(after) = after.strip_prefix('"') {
            cell.push('"');
            rest = after;
            continue;
        }
        let after = after.trim_start_matches(padding);
        return match after.chars().next() {
            // The quote that seemed to close this cell opens one further down.
            Some(c) if !ends(c) && cell.contains('\n') => Err(UNCLOSED),
            Some(c) if !ends(c) => {
                Err("text follows a closing quote; quote the whole cell, and double its quotes")
            }
            _ => Ok((cell, after)),
        };
    }
}

const UNCLOSED: &str = "a quote opens here and is not closed";

/// Trims spaces, and the invisible characters that come along when text is pasted from a web page.
pub(super) fn trim(text: &str) -> &str {
    text.trim_matches(is_blank)
}

fn is_blank(c: char) -> bool {
    c.is_whitespace()
        || matches!(
            c,
            '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{2060}' | '\u{feff}'
        )
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn lines_are_counted_through_empty_rows_and_cells_of_several_lines() {
        let (records, _) = split("a,\"b\nc\"\n\n,\nd,12\" screen", ',', 1);
        assert_eq!(
            records.iter().map(|record| record.line).collect::<Vec<_>>(),
            [1, 5]
        );
        assert_eq!(records[1].cells, ["d", "12\" screen"]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn any_quoted_cell_comes_back_as_written(cells in prop::collection::vec("x[a,;\t\"\n é]{0,6}y", 1..5)) {
            for separator in [",", ";", "\t"] {
                let quoted: Vec<_> = cells.iter().map(|cell| format!(" \"{}\" ", cell.replace('"', "\"\""))).collect();
                let (records, fault) = split(&quoted.join(separator), separator.parse().unwrap(), 1);
                prop_assert!(fault.is_none());
                prop_assert_eq!(&records[0].cells, &cells);
            }
        }
    }
}
