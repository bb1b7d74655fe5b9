//! Splits delimited text into rows of trimmed cells, one row at a time.

use csv::StringRecord;

use super::quotes;
use crate::input::blank::trim;
use crate::input::error::Fault;

/// `csv` splits at one byte, so this stands in for a longer separator. No source holds a control character.
const STAND_IN: &str = "\x1f";

/// Text that is ready to be split at one separator.
pub struct Records {
    text: String,
    separator: char,
    /// The first bad quote. The records end above it.
    pub fault: Option<Fault>,
}

/// A row that has something in it.
#[derive(Clone, Debug)]
pub struct Record {
    pub line: usize,
    pub cells: StringRecord,
}

impl Records {
    pub fn new(text: &str, separator: char) -> Self {
        let (mut text, fault) = quotes::tidy(text, separator);
        if !separator.is_ascii() {
            text = text.replace(separator, STAND_IN);
        }
        Self {
            text,
            separator,
            fault,
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = Record> {
        let delimiter = if self.separator.is_ascii() {
            self.separator as u8
        } else {
            STAND_IN.as_bytes()[0]
        };
        csv::ReaderBuilder::new()
            .delimiter(delimiter)
            .has_headers(false)
            .flexible(true)
            .from_reader(self.text.as_bytes())
            .into_records()
            // A flexible reader fails only on I/O or bad UTF-8, and a string has neither.
            .map_while(Result::ok)
            .map(|cells| self.record(&cells))
            .filter(|record| record.filled().next().is_some())
    }

    fn record(&self, written: &StringRecord) -> Record {
        let mut cells = StringRecord::new();
        for cell in written {
            if self.separator.is_ascii() {
                cells.push_field(trim(cell));
            } else {
                cells.push_field(trim(&cell.replace(STAND_IN, &self.separator.to_string())));
            }
        }
        let line = written
            .position()
            .map_or(1, |position| self.line_at(position));
        Record { line, cells }
    }

    /// `csv` places a record before the empty lines above it.
    fn line_at(&self, position: &csv::Position) -> usize {
        let below = &self.text.as_bytes()[position.byte() as usize..];
        let empty_lines = below.iter().take_while(|byte| **byte == b'\n').count();
        position.line() as usize + empty_lines
    }
}

impl Record {
    pub fn filled(&self) -> impl Iterator<Item = &str> {
        self.cells.iter().filter(|cell| !cell.is_empty())
    }

    pub fn cell(&self, index: usize) -> &str {
        self.cells.get(index).unwrap_or_default()
    }

    /// The column that this row, as a header, calls `node`.
    pub fn named_node_column(&self) -> Option<usize> {
        self.cells
            .iter()
            .position(|cell| cell.eq_ignore_ascii_case("node"))
    }

    pub fn names_node(&self) -> bool {
        self.named_node_column().is_some()
    }

    /// The column of node names: the one called `node`, else the first with a name.
    pub fn node_column(&self) -> usize {
        let first_named = self.cells.iter().position(|cell| !cell.is_empty());
        self.named_node_column().or(first_named).unwrap_or(0)
    }

    pub fn is_comment(&self) -> bool {
        self.cell(0).starts_with("# ") && !self.names_node()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn lines_are_counted_through_empty_rows_and_cells_of_several_lines() {
        let records: Vec<_> = Records::new("a,\"b\nc\"\n,\n\nd,12\" screen", ',')
            .iter()
            .collect();
        assert_eq!(
            records.iter().map(|record| record.line).collect::<Vec<_>>(),
            [1, 5]
        );
        assert_eq!(records[1].cells, vec!["d", "12\" screen"]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn any_quoted_cell_comes_back_as_written(cells in prop::collection::vec("x[a,;\t\"\n é]{0,6}y", 1..5)) {
            for separator in [",", ";", "\t", "é"] {
                let quoted: Vec<_> = cells.iter().map(|cell| format!(" \"{}\" ", cell.replace('"', "\"\""))).collect();
                let records = Records::new(&quoted.join(separator), separator.parse().unwrap());
                prop_assert!(records.fault.is_none());
                prop_assert_eq!(records.iter().next().unwrap().cells, cells.clone());
            }
        }
    }
}
