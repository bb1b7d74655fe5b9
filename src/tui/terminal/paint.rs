//! From two frames to the bytes that turn one into the other.
//!
//! ratatui's own backend writes even the 16 basic colours as 256-colour codes, and writes on every frame.

use ratatui::buffer::{Buffer, Cell};
use ratatui::style::{Color, Modifier};
use unicode_width::UnicodeWidthStr;

use crate::fleet::text;

const BEGIN: &str = "\x1b[?2026h";
const END: &str = "\x1b[m\x1b[?2026l";
const CLEAR: &str = "\x1b[2J";
/// The first of the codes that set each colour.
const FOREGROUND: u8 = 30;
const BACKGROUND: u8 = 40;

/// One synchronized update, or nothing if the frames are alike.
pub fn changes(shown: Option<&Buffer>, frame: &Buffer) -> Vec<u8> {
    let mut codes = String::new();
    let changed = match shown {
        Some(shown) if shown.area == frame.area => changed_cells(shown, frame),
        _ => {
            codes += CLEAR;
            changed_cells(&Buffer::empty(frame.area), frame)
        }
    };
    // The pen is the last cell that was written, whose style the terminal still has.
    let mut pen = &Cell::EMPTY;
    let mut cursor = None;
    for (x, y, cell) in changed {
        if cursor != Some((x, y)) {
            codes += &format!("\x1b[{};{}H", y + 1, x + 1);
        }
        codes += &restyle(pen, cell);
        // This is the last line of defence: views spell such text out long before it gets here.
        let is_hazard = cell.symbol().contains(text::is_hazard);
        codes += if is_hazard { "?" } else { cell.symbol() };
        pen = cell;
        // Terminals disagree on where a wide glyph leaves the cursor.
        cursor = if cell.symbol().width() == 1 {
            Some((x + 1, y))
        } else {
            None
        };
    }
    if codes.is_empty() {
        Vec::new()
    } else {
        format!("{BEGIN}{codes}{END}").into_bytes()
    }
}

/// ratatui's `diff` measures the width of every cell, so it is given only the rows that differ.
fn changed_cells<'a>(shown: &Buffer, frame: &'a Buffer) -> Vec<(u16, u16, &'a Cell)> {
    let width = usize::from(frame.area.width).max(1);
    let rows = shown.content.chunks(width).zip(frame.content.chunks(width));
    let mut changed = Vec::new();
    for (area, (before, after)) in frame
        .area
        .rows()
        .zip(rows)
        .filter(|(_, (before, after))| before != after)
    {
        let [before, after] = [before, after].map(|cells| Buffer {
            area,
            content: cells.to_vec(),
        });
        changed.extend(
            before
                .diff(&after)
                .into_iter()
                .map(|(x, y, _)| (x, y, &frame[(x, y)])),
        );
    }
    changed
}

fn restyle<'a>(mut pen: &'a Cell, cell: &'a Cell) -> String {
    let mut codes = Vec::new();
    if !cell.modifier.contains(pen.modifier) {
        codes.push("0".to_owned());
        pen = &Cell::EMPTY;
    }
    let attributes = [
        (Modifier::BOLD, "1"),
        (Modifier::DIM, "2"),
        (Modifier::UNDERLINED, "4"),
        (Modifier::REVERSED, "7"),
    ];
    let added = cell.modifier - pen.modifier;
    for (attribute, code) in attributes {
        if added.contains(attribute) {
            codes.push(code.to_owned());
        }
    }
    if cell.fg != pen.fg {
        codes.push(colour(cell.fg, FOREGROUND));
    }
    if cell.bg != pen.bg {
        codes.push(colour(cell.bg, BACKGROUND));
    }
    if codes.is_empty() {
        String::new()
    } else {
        format!("\x1b[{}m", codes.join(";"))
    }
}

fn colour(colour: Color, base: u8) -> String {
    match colour {
        Color::Rgb(red, green, blue) => format!("{};2;{red};{green};{blue}", base + 8),
        Color::Indexed(index @ ..8) => (base + index).to_string(),
        Color::Indexed(index @ ..16) => (base + 52 + index).to_string(),
        Color::Indexed(index) => format!("{};5;{index}", base + 8),
        _ => (base + 9).to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_frame_that_has_not_changed_writes_nothing() {
        let frame = Buffer::with_lines(["live"]);
        assert!(changes(Some(&frame), &frame).is_empty());
    }

    #[test]
    fn only_the_changed_cell_is_written_and_never_as_an_escape_code() {
        let shown = Buffer::with_lines(["live"]);
        let mut frame = shown.clone();
        frame[(2, 0)].set_symbol("\u{9b}").set_fg(Color::Indexed(9));
        assert_eq!(
            String::from_utf8(changes(Some(&shown), &frame)).unwrap(),
            format!("{BEGIN}\x1b[1;3H\x1b[91m?{END}")
        );
    }
}
