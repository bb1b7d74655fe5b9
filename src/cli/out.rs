//! All that the command line prints goes through here, so that no text can drive the terminal.

use std::io::{IsTerminal, Write};

use comfy_table::{Table, presets};
use crossterm::style::{Color, Stylize};
use serde::Serialize;

use crate::fleet::{ReleaseNumber, text};
use crate::rollout::intent::Effect;

const NAMES_SHOWN: usize = 12;

/// A closed pipe is no reason to abandon a rollout half way, so errors are dropped.
fn put(line: &str) {
    let _ = writeln!(std::io::stdout(), "{line}");
}

pub fn line(line: impl AsRef<str>) {
    put(&text::plain(line.as_ref()));
}

/// Prints a line, and returns whether anybody is still there to read it.
pub fn is_read(line: &str) -> bool {
    writeln!(std::io::stdout(), "{}", text::plain(line)).is_ok()
}

/// Prints a line on standard error.
pub fn aside(line: impl AsRef<str>) {
    let _ = writeln!(std::io::stderr(), "{}", text::plain(line.as_ref()));
}

pub fn lines(block: &str) {
    block.lines().for_each(line);
}

fn tinted(words: &str, colour: Color) {
    let wanted = std::io::stdout().is_terminal()
        && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
    if wanted {
        put(&text::plain(words).as_ref().with(colour).to_string())
    } else {
        line(words)
    }
}

pub fn warning(words: &str) {
    tinted(&format!("  warning: {words}"), Color::DarkYellow);
}

pub fn diff(lines: &[String]) {
    for changed in lines {
        match changed.chars().next() {
            Some('+') => tinted(&format!("  {changed}"), Color::DarkGreen),
            Some('-') => tinted(&format!("  {changed}"), Color::DarkRed),
            _ => line(format!("  {changed}")),
        }
    }
}

pub fn effect(effect: &Effect) {
    line(&effect.title);
    if !effect.stores.is_empty() {
        line(format!(
            "  {}: {}",
            text::count(effect.stores.len(), "store"),
            text::some_of(&effect.stores, NAMES_SHOWN)
        ));
    }
    diff(&effect.diff);
    for note in &effect.notes {
        line(format!("  {note}"));
    }
    for words in &effect.warnings {
        warning(words);
    }
}

pub fn table<const N: usize>(header: [&str; N], rows: impl IntoIterator<Item = [String; N]>) {
    wide_table(&header.map(str::to_owned), rows.into_iter().map(Vec::from));
}

/// A table whose columns are known only at run time.
pub fn wide_table(header: &[String], rows: impl Iterator<Item = Vec<String>>) {
    let plain = |cells: &[String]| -> Vec<String> {
        cells
            .iter()
            .map(|cell| text::plain(cell).into_owned())
            .collect()
    };
    let mut table = Table::new();
    table
        .load_preset(presets::NOTHING)
        .set_header(plain(header));
    table.add_rows(rows.map(|row| plain(&row)));
    for column in table.column_iter_mut() {
        column.set_padding((0, 2));
    }
    for row in table.lines() {
        put(row.trim_end());
    }
}

pub fn csv<const N: usize>(
    header: [&str; N],
    rows: impl Iterator<Item = [String; N]>,
) -> anyhow::Result<()> {
    let mut sheet = csv::Writer::from_writer(Vec::new());
    sheet.write_record(header)?;
    for row in rows {
        sheet.write_record(row.map(|cell| never_a_formula(&cell)))?;
    }
    let _ = std::io::stdout().write_all(&sheet.into_inner()?);
    Ok(())
}

/// A spreadsheet runs a cell that begins with one of these signs, quoted or not, but not behind an apostrophe. Where
/// its separator is a semicolon, a cell also begins after each of those.
fn never_a_formula(cell: &str) -> String {
    let defuse = |part: &str| {
        let start = part.trim_start_matches(|c: char| c.is_whitespace() || c == '"');
        let apostrophe = if start.starts_with(['=', '+', '-', '@']) {
            "'"
        } else {
            ""
        };
        format!("{apostrophe}{part}")
    };
    text::plain(cell).split_inclusive(';').map(defuse).collect()
}

/// Prints `{"format": 1, …}`.
pub fn json(body: &impl Serialize) -> anyhow::Result<()> {
    #[derive(Serialize)]
    struct Versioned<T> {
        format: u32,
        #[serde(flatten)]
        body: T,
    }
    put(&text::harmless_json(&Versioned { format: 1, body })?);
    Ok(())
}

/// Prints what [`text::document`] made.
pub fn documents(all: &[String]) {
    let _ = write!(std::io::stdout(), "{}", all.join("---\n"));
}

pub fn number(release: Option<ReleaseNumber>) -> String {
    release.map_or_else(|| "-".to_owned(), |number| number.to_string())
}

#[cfg(test)]
mod tests {
    use super::never_a_formula;

    #[test]
    fn a_cell_never_becomes_a_formula() {
        for (cell, safe) in [
            ("=1+1", "'=1+1"),
            ("+49 30", "'+49 30"),
            (" -2", "' -2"),
            ("@SUM(A1)", "'@SUM(A1)"),
            ("held;=1+1", "held;'=1+1"),
            ("store-1 a=b", "store-1 a=b"),
        ] {
            assert_eq!(never_a_formula(cell), safe);
        }
        assert!(!never_a_formula("\t=1").starts_with(['\t', '=']));
        assert!(!never_a_formula("a\r\n=1").contains(['\r', '\n']));
    }
}
