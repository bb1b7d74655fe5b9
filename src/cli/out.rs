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
    let mut table = Table::new();
    table.load_preset(presets::NOTHING).set_header(header);
    table.add_rows(
        rows.into_iter()
            .map(|row| row.map(|cell| text::plain(&cell).into_owned())),
    );
    for column in table.column_iter_mut() {
        column.set_padding((0, 2));
    }
    for row in table.lines() {
        put(row.trim_end());
    }
}

/// Prints `{"format": 1, …}`.
pub fn json(body: &impl Serialize) -> anyhow::Result<()> {
    #[derive(Serialize)]
    struct Versioned<T> {
        format: u32,
        #[serde(flatten)]
        body: T,
    }
    put(&harmless_json(&Versioned { format: 1, body })?);
    Ok(())
}

fn harmless_json(value: &impl Serialize) -> serde_json::Result<String> {
    // JSON itself escapes only the lowest control characters. The rest can stand in strings alone.
    let escape = |c: char| {
        if c != '\n' && text::is_hazard(c) {
            format!("\\u{:04x}", u32::from(c))
        } else {
            c.to_string()
        }
    };
    Ok(serde_json::to_string_pretty(value)?
        .chars()
        .map(escape)
        .collect())
}

/// YAML that reads back as `value` and cannot drive a terminal. A block of text has no escapes, so a document that
/// needs them is written as JSON, which is YAML too.
pub fn document(value: &impl Serialize) -> serde_json::Result<String> {
    let yaml = text::yaml(value);
    let is_harmless = !yaml.contains(|c| text::is_hazard(c) && !matches!(c, '\n' | '\t'));
    Ok(if is_harmless {
        yaml
    } else {
        harmless_json(value)? + "\n"
    })
}

/// Prints what [`document`] made.
pub fn documents(all: &[String]) {
    let _ = write!(std::io::stdout(), "{}", all.join("---\n"));
}

pub fn number(release: Option<ReleaseNumber>) -> String {
    release.map_or_else(|| "-".to_owned(), |number| number.to_string())
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    #[test]
    fn a_document_reads_back_as_it_was_and_holds_no_escape_code() {
        for text in [
            "server {\n\tlisten 80;\n}\n",
            "a\r\nb\r\n",
            "a\n\x1b[2J\n",
            "a\u{202e}b",
            "a\n\n\n",
            "\tb\n c",
        ] {
            let document = super::document(&json!({"data": text})).unwrap();
            assert_eq!(
                serde_saphyr::from_str::<Value>(&document).unwrap()["data"],
                text,
                "{document}"
            );
            assert!(
                !document.contains(['\x1b', '\r', '\u{202e}']),
                "{document:?}"
            );
        }
    }
}
