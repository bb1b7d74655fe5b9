//! The inventory: a spreadsheet's export, with a row for each store.

use std::collections::HashMap;

use super::error::Fault;
use super::records::{self, Record};
use super::{InputError, Source};

const SEPARATORS: [char; 4] = [',', ';', '\t', '|'];
/// How many rows of titles and notes may stand above a header that names the `node` column.
const MAX_TITLE_ROWS: usize = 20;
/// Cells that head a column of nodes far more often than they name a node.
const HEADINGS: [&str; 8] = [
    "store",
    "store name",
    "store id",
    "name",
    "node name",
    "host",
    "hostname",
    "site",
];

/// An inventory. Column names are trimmed and in lower case, and include the node column's.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Sheet {
    pub columns: Vec<String>,
    pub rows: Vec<Row>,
}

/// One store's details.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Row {
    /// Trimmed, and in lower case.
    pub node: String,
    pub line: usize,
    /// Parallel to the columns; trimmed, and otherwise as written.
    pub cells: Vec<String>,
}

/// Reads a CSV whose column `node`, else its first, holds node names.
pub fn read_inventory(source: &Source) -> Result<Sheet, InputError> {
    let table = Table::detect(&source.text).map_err(|fault| fault.in_file(&source.name))?;
    let Some((header, rows)) = table.records.split_first() else {
        return Err(InputError::new(
            &source.name,
            None,
            "is empty; it needs a header, then a row for each store",
        ));
    };
    sheet(header, rows).map_err(|fault| fault.in_file(&source.name))
}

/// The text as one separator splits it, from the header down.
struct Table {
    records: Vec<Record>,
    fault: Option<Fault>,
}

impl Table {
    /// Splits by the separator that a `sep=` line names, else by the one that fits best.
    fn detect(text: &str) -> Result<Table, Fault> {
        let (first, rest) = text.split_once('\n').unwrap_or((text, ""));
        let table = match declared_separator(first) {
            Some(separator) => Table::split(rest, separator, 2),
            None => Table::best_fit(text)?,
        };
        match table.fault {
            Some(fault) => Err(fault),
            None => Ok(table),
        }
    }

    fn best_fit(text: &str) -> Result<Table, Fault> {
        let mut best = Table::split(text, SEPARATORS[0], 1);
        let mut tied = false;
        for separator in SEPARATORS[1..]
            .iter()
            .filter(|separator| text.contains(**separator))
        {
            let table = Table::split(text, *separator, 1);
            let (fit, best_fit) = (table.fit(), best.fit());
            if fit > best_fit {
                (best, tied) = (table, false);
            } else if fit == best_fit && fit.has_columns {
                tied = true;
            }
        }
        match best.records.first() {
            Some(header) if tied => Err(Fault::new(
                header.line,
                "cannot tell what separates the cells; add a first line such as `sep=;`",
            )),
            _ => Ok(best),
        }
    }

    fn split(text: &str, separator: char, line: usize) -> Table {
        let (mut records, fault) = records::split(text, separator, line);
        let comments = records
            .iter()
            .take_while(|record| is_comment(record))
            .count();
        records.drain(..comments + header_index(&records[comments..]));
        // In any other first column, `# 5` could be a store's value.
        if records
            .first()
            .is_some_and(|header| node_column(header) == 0)
        {
            records.retain(|record| !is_comment(record));
        }
        Table { records, fault }
    }

    fn fit(&self) -> Fit {
        let Some(header) = self.records.first() else {
            return Fit::default();
        };
        let node = node_column(header);
        let sound = |record: &&Record| {
            record.cells.len() == header.cells.len() && is_one_cell(record.cell(node))
        };
        Fit {
            names_node: named_node_column(header).is_some(),
            has_columns: header.cells.len() > 1,
            sound_rows: self.records.iter().filter(sound).count(),
        }
    }
}

/// The evidence for a separator, strongest first.
#[derive(Default, PartialEq, Eq, PartialOrd, Ord)]
struct Fit {
    names_node: bool,
    has_columns: bool,
    sound_rows: usize,
}

/// Excel's `sep=;` line, which a later save may have quoted or padded with cells.
fn declared_separator(line: &str) -> Option<char> {
    let (key, rest) = line.trim_start_matches([' ', '"']).split_once('=')?;
    rest.chars()
        .next()
        .filter(|_| key.eq_ignore_ascii_case("sep"))
}

/// The header is the row that names `node`, else the first with several cells: a title has one.
fn header_index(records: &[Record]) -> usize {
    let top = &records[..records.len().min(MAX_TITLE_ROWS + 1)];
    let first_wide = top
        .iter()
        .position(|record| record.filled().count() > 1)
        .unwrap_or(0);
    let Some(named) = top
        .iter()
        .position(|record| named_node_column(record).is_some())
    else {
        return first_wide;
    };
    // `node` can be a value too, as in a column of roles. Then a full header stands above it.
    let row = &top[named];
    let is_value = first_wide < named
        && top[first_wide].filled().count() >= row.filled().count()
        && row
            .filled()
            .next()
            .is_some_and(|first| !first.eq_ignore_ascii_case("node"));
    if is_value { first_wide } else { named }
}

fn is_comment(record: &Record) -> bool {
    record.cell(0).starts_with("# ") && named_node_column(record).is_none()
}

fn named_node_column(header: &Record) -> Option<usize> {
    header
        .cells
        .iter()
        .position(|cell| cell.eq_ignore_ascii_case("node"))
}

fn node_column(header: &Record) -> usize {
    named_node_column(header)
        .or_else(|| header.cells.iter().position(|cell| !cell.is_empty()))
        .unwrap_or(0)
}

fn is_one_cell(name: &str) -> bool {
    !name.contains(SEPARATORS) && !name.contains('\n')
}

fn sheet(header: &Record, records: &[Record]) -> Result<Sheet, Fault> {
    let columns = columns(header)?;
    let node_at = node_column(header);
    let Some(first) = records.first() else {
        return Err(Fault::new(
            header.line,
            "there are no stores below this header",
        ));
    };
    if named_node_column(header).is_none() {
        check_is_header(header, first, node_at)?;
    }
    // One row with an empty cell too many may be a stray separator that shifted its values; all of them, not.
    let padded_width = records
        .iter()
        .all(|record| record.cells.len() == first.cells.len())
        .then_some(first.cells.len());

    let hint = match named_node_column(header) {
        Some(_) => "",
        None => "; if another column holds the node names, name it `node`",
    };
    let mut lines = HashMap::new();
    let mut rows = Vec::new();
    // Exports that were joined repeat their header.
    for record in records.iter().filter(|record| record.cells != header.cells) {
        check_shape(header, record, padded_width)?;
        let (line, node) = (record.line, record.cell(node_at).to_lowercase());
        if node.is_empty() {
            let cause = format!(
                "this row has no node name in column `{}`{hint}",
                header.cell(node_at)
            );
            return Err(Fault::new(line, cause));
        }
        if !is_one_cell(&node) {
            return Err(Fault::new(
                line,
                format!("`{node}` is not a node name; separate cells as the header does"),
            ));
        }
        if let Some(earlier) = lines.insert(node.clone(), line) {
            return Err(Fault::new(
                line,
                format!("store `{node}` is listed twice, here and on line {earlier}{hint}"),
            ));
        }
        rows.push(Row {
            node,
            line,
            cells: columns
                .iter()
                .map(|(at, _)| record.cell(*at).to_owned())
                .collect(),
        });
    }
    Ok(Sheet {
        columns: columns.into_iter().map(|(_, name)| name).collect(),
        rows,
    })
}

/// The columns that have a name, each with its position.
fn columns(header: &Record) -> Result<Vec<(usize, String)>, Fault> {
    let named = header
        .cells
        .iter()
        .map(|cell| cell.to_lowercase())
        .enumerate()
        .filter(|(_, name)| !name.is_empty());
    let columns: Vec<_> = named.collect();
    let mut positions = HashMap::new();
    for (at, name) in &columns {
        if let Some(earlier) = positions.insert(name, at) {
            let cause = format!(
                "columns {} and {} are both named `{name}`",
                earlier + 1,
                at + 1
            );
            return Err(Fault::new(header.line, cause));
        }
    }
    Ok(columns)
}

/// Without the word `node`, a store's row or a title of several cells could pass for the header.
fn check_is_header(header: &Record, first: &Record, node_at: usize) -> Result<(), Fault> {
    let (heading, below) = (
        header.cell(node_at).to_lowercase(),
        first.cell(node_at).to_lowercase(),
    );
    let stem = |name: &str| {
        name.split_once(|c: char| c.is_ascii_digit())
            .map(|(stem, _)| stem.to_owned())
    };
    if stem(&heading).is_some() && stem(&heading) == stem(&below) {
        let cause = format!(
            "`{heading}` looks like a store; add a header above it, with a column named `node`"
        );
        return Err(Fault::new(header.line, cause));
    }
    let below_is_header = HEADINGS.contains(&below.as_str()) || named_node_column(first).is_some();
    if below_is_header && !HEADINGS.contains(&heading.as_str()) {
        let cause = format!(
            "cannot tell if the header is this line or line {}; remove any title, and name the column of nodes `node`",
            first.line
        );
        return Err(Fault::new(header.line, cause));
    }
    Ok(())
}

fn check_shape(header: &Record, record: &Record, padded_width: Option<usize>) -> Result<(), Fault> {
    let named_width = header
        .cells
        .iter()
        .rposition(|cell| !cell.is_empty())
        .map_or(0, |last| last + 1);
    let width = record.cells.len();
    let overflows = record
        .cells
        .iter()
        .skip(header.cells.len())
        .any(|cell| !cell.is_empty());
    if width < named_width || overflows || (width > header.cells.len() && padded_width.is_none()) {
        let cells = if width == 1 { "cell" } else { "cells" };
        let fix = if width < named_width {
            ""
        } else {
            "; quote any cell that holds the separator"
        };
        let cause = format!(
            "this row has {width} {cells}, but the header on line {} has {named_width}{fix}",
            header.line
        );
        return Err(Fault::new(record.line, cause));
    }
    // Data frames number their rows in a first column without a name.
    let row_numbers = usize::from(named_node_column(header).is_some());
    match (row_numbers..width)
        .find(|at| header.cell(*at).is_empty() && !record.cell(*at).is_empty())
    {
        Some(at) => {
            let cause = format!(
                "column {} has a value here, but no name in the header on line {}",
                at + 1,
                header.line
            );
            Err(Fault::new(record.line, cause))
        }
        None => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Sheet {
        read_inventory(&Source::of(text)).unwrap_or_else(|error| panic!("{text:?}: {error}"))
    }

    fn error(text: &str) -> String {
        read_inventory(&Source::of(text)).unwrap_err().to_string()
    }

    #[test]
    fn every_way_to_save_a_sheet_gives_the_same_stores() {
        let forms = [
            "KEY,till,city\ns1,007,\"Paris, 9e\"\ns2,1.50,\n",
            "KEY;till;city\ns1;007;Paris, 9e\ns2;1.50;",
            "KEY\ttill\tcity\ns1\t007\tParis, 9e\ns2\t1.50\t\n",
            "sep=:\nKEY:till:city\ns1:007:Paris, 9e\ns2:1.50:\n",
            "Stores, by till\n\nKEY;till;city\ns1;007;Paris, 9e\ns2;1.50;\n",
            "Stores;;\n;;\nKEY;till;city\n\ns1;007;Paris, 9e\n;;\ns2;1.50;\n;;\n",
            ";KEY;till;city;;\n;s1;007;Paris, 9e;;\n;s2;1.50;;;\n",
            "KEY;till;city\ns1;007;Paris, 9e;\ns2;1.50;;\n",
            " KEY , Till , CITY \n S1\u{a0}, 007 , \"Paris, 9e\" \n s2 , 1.50 , \n",
            "# by hand, in May\nKEY;till;city\ns1;007;Paris, 9e\nKEY;till;city\ns2;1.50;\n",
        ];
        for key in ["node", "store"] {
            for form in forms {
                let sheet = read(&form.replace("KEY", key));
                assert_eq!(sheet.columns, [key, "till", "city"], "{form:?}");
                let rows: Vec<_> = sheet
                    .rows
                    .iter()
                    .map(|row| (row.node.as_str(), row.cells[1..].join("/")))
                    .collect();
                assert_eq!(
                    rows,
                    [
                        ("s1", "007/Paris, 9e".to_owned()),
                        ("s2", "1.50/".to_owned())
                    ],
                    "{form:?}"
                );
            }
        }
    }

    #[test]
    fn the_node_column_may_stand_anywhere_below_a_title_of_several_cells() {
        let sheet = read("Exported,today\n\ntill,Node,city\n7,S1,Oslo\n");
        assert_eq!(
            sheet.rows,
            [Row {
                node: "s1".into(),
                line: 4,
                cells: vec!["7".into(), "S1".into(), "Oslo".into()]
            }]
        );
    }

    #[test]
    fn the_word_node_as_a_value_is_no_header() {
        assert_eq!(
            read("store,role\ns1,node\ns2,edge\n").columns,
            ["store", "role"]
        );
    }

    #[test]
    fn a_hash_hides_a_row_only_where_it_cannot_be_a_value() {
        assert_eq!(read("node,till\n# s1,7\ns2,8\n").rows[0].node, "s2");
        assert_eq!(
            read("# of till,node\n# 7,s1\n").rows[0].cells,
            ["# 7", "s1"]
        );
    }

    #[test]
    fn decimal_commas_do_not_outvote_semicolons() {
        assert_eq!(
            read("store;tax, net\ns1;1,5\ns2;2,5\n").rows[1].cells,
            ["s2", "2,5"]
        );
    }

    #[test]
    fn one_column_or_numbered_rows_are_enough() {
        assert_eq!(read("Pilots, May\nnode\ns1\n").rows[0].cells, ["s1"]);
        assert_eq!(read(",node,till\n0,s1,7\n").rows[0].cells, ["s1", "7"]);
    }

    #[test]
    fn a_faulty_sheet_is_refused_at_its_line() {
        for (text, start) in [
            (
                "node,a\ns1,1\n\nS1,2\n",
                "f:4: store `s1` is listed twice, here and on line 2",
            ),
            (
                "node,a,A\ns1,1,2\n",
                "f:1: columns 2 and 3 are both named `a`",
            ),
            (
                "sep=;\nnode;a\ns1\n",
                "f:3: this row has 1 cell, but the header on line 2 has 2",
            ),
            (
                "node,a\ns1,1,5\n",
                "f:2: this row has 3 cells, but the header on line 1 has 2",
            ),
            (
                "node,a,b\ns1,1,\ns2,Paris, 9e,\n",
                "f:3: this row has 4 cells",
            ),
            (
                "node,a,\ns1,1,5\n",
                "f:2: column 3 has a value here, but no name",
            ),
            (
                "node,a\ns1,\"x\ns2,y\n",
                "f:2: a quote opens here and is not closed",
            ),
            (
                "node;a\ns1;\"x\ns2;\"y\"\n",
                "f:2: a quote opens here and is not closed",
            ),
            (
                "node,a\ns1,\"Big\" shop\n",
                "f:2: text follows a closing quote",
            ),
            (
                "node,a\n,1\n",
                "f:2: this row has no node name in column `node`",
            ),
            ("node\ns1;7\n", "f:2: `s1;7` is not a node name"),
            ("node,a\n", "f:1: there are no stores"),
            (" \n,,\n", "f: is empty"),
        ] {
            assert!(error(text).starts_with(start), "{text:?}: {}", error(text));
        }
    }

    #[test]
    fn an_ambiguous_sheet_is_refused_rather_than_guessed_at() {
        assert!(error("store-1,7\nstore-2,8\n").starts_with("f:1: `store-1` looks like a store"));
        assert!(
            error("Exported,today\nstore,till\ns1,7\n")
                .starts_with("f:1: cannot tell if the header")
        );
        assert!(
            error("Exported,today\ntill,node\n7,s1\n")
                .starts_with("f:1: cannot tell if the header")
        );
        assert!(error("node,a;node\ns1,1;s2\n").starts_with("f:1: cannot tell what separates"));
    }
}
