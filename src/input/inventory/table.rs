//! Finds a spreadsheet's separator and its header.

use super::records::{Record, Records};
use crate::input::error::Fault;

const SEPARATORS: [char; 4] = [',', ';', '\t', '|'];
/// How many rows of titles and notes may stand above a header that names the `node` column.
const MAX_TITLE_ROWS: usize = 20;

/// The text as one separator splits it.
pub struct Table {
    records: Records,
    /// `None` if the text has no rows at all.
    pub header: Option<Record>,
}

/// The evidence for a separator, strongest first.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Fit {
    names_node: bool,
    has_columns: bool,
    sound_rows: usize,
}

impl Table {
    /// Splits by the separator that a `sep=` line names, else by the one that fits best.
    pub fn read(text: &str) -> Result<Table, Fault> {
        let (first_line, rest) = text.split_at(text.find('\n').unwrap_or(text.len()));
        let table = match declared_separator(first_line) {
            Some(separator) => Table::split(rest, separator),
            None => Table::split(text, best_separator(text)?),
        };
        match table.records.fault {
            Some(fault) => Err(fault),
            None => Ok(table),
        }
    }

    fn split(text: &str, separator: char) -> Table {
        let records = Records::new(text, separator);
        let below_comments = records.iter().skip_while(Record::is_comment);
        let top: Vec<_> = below_comments.take(MAX_TITLE_ROWS + 1).collect();
        let header = top.get(header_index(&top)).cloned();
        Table { records, header }
    }

    /// The rows below the header, without comments.
    pub fn rows(&self, header: &Record) -> impl Iterator<Item = Record> {
        // In any other first column, `# 5` could be a store's value.
        let has_comments = header.node_column() == 0;
        self.records
            .iter()
            .skip_while(|record| record.line <= header.line)
            .filter(move |record| !(has_comments && record.is_comment()))
    }

    fn fit(&self) -> Fit {
        let Some(header) = &self.header else {
            return Fit::default();
        };
        let node_column = header.node_column();
        let is_sound = |record: &Record| {
            record.cells.len() == header.cells.len() && is_one_cell(record.cell(node_column))
        };
        Fit {
            names_node: header.names_node(),
            has_columns: header.cells.len() > 1,
            sound_rows: usize::from(is_sound(header)) + self.rows(header).filter(is_sound).count(),
        }
    }
}

fn best_separator(text: &str) -> Result<char, Fault> {
    let mut best = SEPARATORS[0];
    if !text.contains(&SEPARATORS[1..]) {
        return Ok(best);
    }
    let mut best_fit = Table::split(text, best).fit();
    let mut is_tied = false;
    for &separator in SEPARATORS[1..]
        .iter()
        .filter(|separator| text.contains(**separator))
    {
        let fit = Table::split(text, separator).fit();
        if fit > best_fit {
            best = separator;
            best_fit = fit;
            is_tied = false;
        } else if fit == best_fit && fit.has_columns {
            is_tied = true;
        }
    }
    if is_tied && let Some(header) = Table::split(text, best).header {
        let cause = "cannot tell what separates the cells; add a first line such as `sep=;`";
        return Err(Fault::new(header.line, cause));
    }
    Ok(best)
}

/// Excel's `sep=;` line, which a later save may have quoted or padded with cells.
fn declared_separator(line: &str) -> Option<char> {
    let (key, rest) = line.trim_start_matches([' ', '"']).split_once('=')?;
    if !key.eq_ignore_ascii_case("sep") {
        return None;
    }
    rest.chars().next()
}

/// The header is the row that names `node`, else the first with several cells: a title has one.
fn header_index(top: &[Record]) -> usize {
    let first_wide = top
        .iter()
        .position(|record| record.filled().count() > 1)
        .unwrap_or(0);
    let Some(named) = top.iter().position(Record::names_node) else {
        return first_wide;
    };
    // `node` can be a value too, as in a column of roles. Then a full header stands above it.
    let row = &top[named];
    let has_full_row_above =
        first_wide < named && top[first_wide].filled().count() >= row.filled().count();
    let starts_with_node = row
        .filled()
        .next()
        .is_some_and(|first| first.eq_ignore_ascii_case("node"));
    if has_full_row_above && !starts_with_node {
        first_wide
    } else {
        named
    }
}

pub fn is_one_cell(name: &str) -> bool {
    !name.contains(SEPARATORS) && !name.contains('\n')
}
