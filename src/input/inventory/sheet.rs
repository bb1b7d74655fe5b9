//! Checks a table's rows, and keeps each store's cells.

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, RandomState};

use super::records::Record;
use super::table::{Table, is_one_cell};
use crate::input::error::{Fault, InputError};
use crate::input::source::Source;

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

/// No source holds a control character, so these cannot be part of a cell.
const CELL_END: char = '\x1f';
const ROW_END: char = '\x1e';

/// An inventory. Column names are trimmed and in lower case, and include the node column's.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Sheet {
    pub columns: Vec<String>,
    /// Which of the columns holds the node names.
    node_column: usize,
    /// Every row. A `String` for each cell would take up to thirty times the file's size.
    cells: String,
}

/// One store's details.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Row {
    /// Trimmed, and in lower case.
    pub node: String,
    /// Parallel to the columns; trimmed, and otherwise as written.
    pub cells: Vec<String>,
}

/// Reads a CSV whose column `node`, else its first, holds node names.
pub fn read_inventory(source: &Source) -> Result<Sheet, InputError> {
    let in_file = |fault: Fault| fault.or_fence(&source.text).in_file(&source.name);
    let table = Table::read(&source.text).map_err(in_file)?;
    let Some(header) = &table.header else {
        let cause = "is empty; it needs a header, then a row for each store";
        return Err(InputError::new(&source.name, None, cause));
    };
    Sheet::of(&table, header).map_err(in_file)
}

impl Sheet {
    pub fn rows(&self) -> impl Iterator<Item = Row> {
        self.cells.split_terminator(ROW_END).map(|row| {
            let cells: Vec<_> = row.split_terminator(CELL_END).map(str::to_owned).collect();
            let node = cells[self.node_column].to_lowercase();
            Row { node, cells }
        })
    }

    fn of(table: &Table, header: &Record) -> Result<Sheet, Fault> {
        check_columns_differ(header)?;
        let Some(first) = table.rows(header).next() else {
            return Err(Fault::new(
                header.line,
                "there are no stores below this header",
            ));
        };
        if !header.names_node() {
            check_is_header(header, &first)?;
        }
        // One row with an empty cell too many may be a stray separator that shifted its values. If every row has
        // as many, they are only padded.
        let width = first.cells.len();
        let is_padded = width > header.cells.len()
            && table.rows(header).all(|record| record.cells.len() == width);

        let mut stores = Stores::new(table, header);
        let mut cells = String::new();
        // Exports that were joined repeat their header.
        for record in table
            .rows(header)
            .filter(|record| record.cells != header.cells)
        {
            check_width(header, &record, is_padded)?;
            check_values_have_columns(header, &record)?;
            stores.add(&record)?;
            for (column, cell) in header.cells.iter().zip(&record.cells) {
                if !column.is_empty() {
                    cells.push_str(cell);
                    cells.push(CELL_END);
                }
            }
            cells.push(ROW_END);
        }
        let before_node = header.cells.iter().take(header.node_column());
        Ok(Sheet {
            columns: header.filled().map(str::to_lowercase).collect(),
            node_column: before_node.filter(|column| !column.is_empty()).count(),
            cells,
        })
    }
}

/// The stores of the rows so far.
struct Stores<'a> {
    table: &'a Table,
    header: &'a Record,
    /// Only the hashes of their names are kept, as the names would take several times the file's size.
    hashes: HashSet<u64>,
    hasher: RandomState,
}

impl<'a> Stores<'a> {
    fn new(table: &'a Table, header: &'a Record) -> Self {
        Self {
            table,
            header,
            hashes: HashSet::new(),
            hasher: RandomState::new(),
        }
    }

    fn add(&mut self, record: &Record) -> Result<(), Fault> {
        let column = self.header.node_column();
        let node = record.cell(column).to_lowercase();
        let refuse = |cause: String| Err(Fault::new(record.line, cause));
        let hint = if self.header.names_node() {
            ""
        } else {
            "; if another column holds the node names, name it `node`"
        };
        if node.is_empty() {
            let column = self.header.cell(column);
            return refuse(format!(
                "this row has no node name in column `{column}`{hint}"
            ));
        }
        if !is_one_cell(&node) {
            return refuse(format!(
                "`{node}` is not a node name; separate cells as the header does"
            ));
        }
        if self.hashes.insert(self.hasher.hash_one(&node)) {
            return Ok(());
        }
        let mut above = self
            .table
            .rows(self.header)
            .take_while(|other| other.line < record.line);
        match above.find(|other| other.cell(column).to_lowercase() == node) {
            Some(earlier) => refuse(format!(
                "store `{node}` is listed twice, here and on line {}{hint}",
                earlier.line
            )),
            None => Ok(()),
        }
    }
}

fn check_columns_differ(header: &Record) -> Result<(), Fault> {
    let mut numbers = HashMap::new();
    for (number, name) in (1..).zip(&header.cells) {
        let name = name.to_lowercase();
        if !name.is_empty()
            && let Some(earlier) = numbers.insert(name.clone(), number)
        {
            let cause = format!("columns {earlier} and {number} are both named `{name}`");
            return Err(Fault::new(header.line, cause));
        }
    }
    Ok(())
}

/// Without the word `node`, a store's row or a title of several cells could pass for the header.
fn check_is_header(header: &Record, first: &Record) -> Result<(), Fault> {
    let heading = header.cell(header.node_column()).to_lowercase();
    let below = first.cell(header.node_column()).to_lowercase();
    if before_number(&heading).is_some() && before_number(&heading) == before_number(&below) {
        let cause = format!(
            "`{heading}` looks like a store; add a header above it, with a column named `node`"
        );
        return Err(Fault::new(header.line, cause));
    }
    let below_is_header = HEADINGS.contains(&below.as_str()) || first.names_node();
    if below_is_header && !HEADINGS.contains(&heading.as_str()) {
        let cause = format!(
            "cannot tell if the header is this line or line {}; remove any title, and name the column of nodes `node`",
            first.line
        );
        return Err(Fault::new(header.line, cause));
    }
    Ok(())
}

/// The `store-` of `store-12`.
fn before_number(name: &str) -> Option<&str> {
    Some(name.split_once(|c: char| c.is_ascii_digit())?.0)
}

fn check_width(header: &Record, record: &Record, is_padded: bool) -> Result<(), Fault> {
    let unnamed_at_end = header.cells.iter().rev().take_while(|cell| cell.is_empty());
    let named_width = header.cells.len() - unnamed_at_end.count();
    let width = record.cells.len();
    let mut surplus = record.cells.iter().skip(header.cells.len());
    let is_too_wide = surplus.any(|cell| !is_padded || !cell.is_empty());
    if width >= named_width && !is_too_wide {
        return Ok(());
    }
    let cells = if width == 1 { "cell" } else { "cells" };
    let mut cause = format!(
        "this row has {width} {cells}, but the header on line {} has {named_width}",
        header.line
    );
    if is_too_wide {
        cause += "; quote any cell that holds the separator";
    }
    Err(Fault::new(record.line, cause))
}

fn check_values_have_columns(header: &Record, record: &Record) -> Result<(), Fault> {
    // Data frames number their rows in a first column without a name.
    let first = if header.names_node() { 1 } else { 0 };
    for index in first..record.cells.len() {
        if header.cell(index).is_empty() && !record.cell(index).is_empty() {
            let cause = format!(
                "column {} has a value here, but no name in the header on line {}",
                index + 1,
                header.line
            );
            return Err(Fault::new(record.line, cause));
        }
    }
    Ok(())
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
                    .rows()
                    .map(|row| (row.node, row.cells[1..].join("/")))
                    .collect();
                assert_eq!(
                    rows,
                    [
                        ("s1".to_owned(), "007/Paris, 9e".to_owned()),
                        ("s2".to_owned(), "1.50/".to_owned())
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
            sheet.rows().collect::<Vec<_>>(),
            [Row {
                node: "s1".into(),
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
        assert_eq!(
            read("node,till\n# s1,7\ns2,8\n")
                .rows()
                .next()
                .unwrap()
                .node,
            "s2"
        );
        assert_eq!(
            read("# of till,node\n# 7,s1\n")
                .rows()
                .next()
                .unwrap()
                .cells,
            ["# 7", "s1"]
        );
    }

    #[test]
    fn decimal_commas_do_not_outvote_semicolons() {
        assert_eq!(
            read("store;tax, net\ns1;1,5\ns2;2,5\n")
                .rows()
                .nth(1)
                .unwrap()
                .cells,
            ["s2", "2,5"]
        );
    }

    #[test]
    fn one_column_or_numbered_rows_are_enough() {
        assert_eq!(
            read("Pilots, May\nnode\ns1\n").rows().next().unwrap().cells,
            ["s1"]
        );
        assert_eq!(
            read(",node,till\n0,s1,7\n").rows().next().unwrap().cells,
            ["s1", "7"]
        );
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
            ("```\nnode,a\ns1,1\n```\n", "f:4: this is a Markdown fence"),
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
