//! All that the command line prints goes through here, so that no text can drive the terminal.

use std::io::{IsTerminal, Write};

use comfy_table::{Table, presets};
use crossterm::style::{Color, Stylize};
use serde::Serialize;

use crate::fleet::text;
use crate::rollout::Effect;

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

/// For standard error.
pub fn aside(line: impl AsRef<str>) {
    let _ = writeln!(std::io::stderr(), "{}", text::plain(line.as_ref()));
}

pub fn lines(block: &str) {
    block.lines().for_each(line);
}

fn tinted(words: &str, colour: Color) {
    let wanted = std::io::stdout().is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
    if wanted { put(&text::plain(words).as_ref().with(colour).to_string()) } else { line(words) }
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
    effect.notes.iter().for_each(|note| line(format!("  {note}")));
    effect.warnings.iter().for_each(|words| warning(words));
}

pub fn table<const N: usize>(header: [&str; N], rows: impl IntoIterator<Item = [String; N]>) {
    let mut table = Table::new();
    table.load_preset(presets::NOTHING).set_header(header);
    table.add_rows(rows.into_iter().map(|row| row.map(|cell| text::plain(&cell).into_owned())));
    table.column_iter_mut().for_each(|column| _ = column.set_padding((0, 2)));
    table.lines().for_each(|row| put(row.trim_end()));
}

/// Prints `{"format": 1, …}`.
pub fn json(body: &impl Serialize) -> anyhow::Result<()> {
    #[derive(Serialize)]
    struct Versioned<T> {
        format: u32,
        #[serde(flatten)]
        body: T,
    }
    // JSON itself escapes only the lowest control characters. The rest can stand in strings alone.
    let escape =
        |c: char| if c != '\n' && text::is_hazard(c) { format!("\\u{:04x}", u32::from(c)) } else { c.to_string() };
    put(&serde_json::to_string_pretty(&Versioned { format: 1, body })?.chars().map(escape).collect::<String>());
    Ok(())
}

pub fn number(release: Option<u32>) -> String {
    release.map_or_else(|| "-".to_owned(), |number| number.to_string())
}
