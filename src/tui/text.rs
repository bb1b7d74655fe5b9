//! Fitting text to the room that there is.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Modifier;
use ratatui::text::{Line, Span};
use ratatui::widgets::Widget;
use tui_input::Input;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::fleet::text::plain;
use crate::tui::theme::{Colour, Theme};

/// A line of text with its colours.
pub type StyledLine = Line<'static>;

/// Draws a line on each row, cut off where the area ends.
pub fn put(lines: impl IntoIterator<Item = StyledLine>, area: Rect, buffer: &mut Buffer) {
    for (line, row) in lines.into_iter().zip(area.rows()) {
        clip(line, area.width.into()).render(row, buffer);
    }
}

/// Draws one line on the left and one on the right. Where both do not fit, the right side wins.
pub fn sides(left: StyledLine, right: StyledLine, area: Rect, buffer: &mut Buffer) {
    let taken = right.width().min(area.width.into()) as u16;
    let gap = u16::from(taken > 0);
    let left_area = Rect {
        width: area.width.saturating_sub(taken + gap),
        ..area
    };
    let right_area = Rect {
        x: area.right() - taken,
        width: taken,
        ..area
    };
    put([left], left_area, buffer);
    put([right], right_area, buffer);
}

/// The first that fits, or else the last.
pub fn fitting(choices: impl IntoIterator<Item = StyledLine>, width: usize) -> StyledLine {
    let mut last = StyledLine::default();
    for choice in choices {
        if choice.width() <= width {
            return choice;
        }
        last = choice;
    }
    last
}

/// Joins the parts that are not empty.
pub fn joined(parts: impl IntoIterator<Item = StyledLine>, gap: &'static str) -> StyledLine {
    let mut line = StyledLine::default();
    for part in parts.into_iter().filter(|part| part.width() > 0) {
        if !line.spans.is_empty() {
            line.push_span(gap);
        }
        line.extend(part.spans);
    }
    line
}

/// The longest start of a text that is no wider than this.
fn head(text: &str, width: usize) -> &str {
    let mut used = 0;
    for (at, c) in text.char_indices() {
        used += c.width().unwrap_or(0);
        if used > width {
            return &text[..at];
        }
    }
    text
}

pub fn clip(line: StyledLine, width: usize) -> StyledLine {
    if line.width() <= width {
        return line;
    }
    let mut room = width.saturating_sub(1);
    let mut spans = Vec::new();
    for span in line.spans {
        if span.width() > room {
            spans.push(Span::styled(
                format!("{}…", head(&span.content, room)),
                span.style,
            ));
            break;
        }
        room -= span.width();
        spans.push(span);
    }
    spans.into()
}

/// Keeps the end, where the names of contexts and zones differ.
pub fn tail(text: &str, width: usize) -> String {
    if text.width() <= width {
        return text.to_owned();
    }
    let reversed: String = text.chars().rev().collect();
    std::iter::once('…')
        .chain(head(&reversed, width.saturating_sub(1)).chars().rev())
        .collect()
}

/// A cell of a table, which is exactly this wide whatever its script or its control characters.
pub fn padded(text: &str, width: usize) -> String {
    let kept = tail(&plain(text), width);
    let gap = " ".repeat(width.saturating_sub(kept.width()));
    kept + &gap
}

/// Breaks lines at spaces, or within a word that is wider than a line. What runs on is indented.
pub fn wrap(lines: impl IntoIterator<Item = StyledLine>, width: usize) -> Vec<StyledLine> {
    let mut rows = Vec::new();
    for line in lines {
        if line.width() <= width || width < 8 {
            rows.push(line);
        } else {
            break_line(&line, width, &mut rows);
        }
    }
    rows
}

fn break_line(line: &StyledLine, width: usize, rows: &mut Vec<StyledLine>) {
    // A short first span that ends in a space is a label, under which the rest hangs.
    let indent = match line.spans.first() {
        Some(first) if first.content.ends_with(' ') && first.width() <= width / 2 => first.width(),
        _ => 0,
    };
    let mut row = StyledLine::default();
    for span in &line.spans {
        for mut word in span.content.split_inclusive(' ') {
            while row.width() + word.trim_end().width() > width {
                let fits_on_no_row = word.trim_end().width() > width - indent;
                if fits_on_no_row {
                    let part = head(word, width.saturating_sub(row.width()));
                    row.push_span(Span::styled(part.to_owned(), span.style));
                    word = &word[part.len()..];
                }
                rows.push(trimmed(row));
                row = " ".repeat(indent).into();
            }
            row.push_span(Span::styled(word.to_owned(), span.style));
        }
    }
    rows.push(trimmed(row));
}

fn trimmed(mut row: StyledLine) -> StyledLine {
    while row
        .spans
        .last()
        .is_some_and(|last| last.content.trim().is_empty())
    {
        row.spans.pop();
    }
    if let Some(last) = row.spans.last_mut() {
        last.content = last.content.trim_end().to_owned().into();
    }
    row
}

/// A label in a column, and its value.
pub fn field(theme: &Theme, label: &str, colour: Colour, value: impl AsRef<str>) -> StyledLine {
    vec![
        theme.span(Colour::Soft, format!("{label:<9} ")),
        theme.span(colour, value),
    ]
    .into()
}

pub fn heading(theme: &Theme, words: &str) -> [StyledLine; 2] {
    [
        StyledLine::default(),
        theme.bold(Colour::Accent, words).into(),
    ]
}

pub fn diff_line(theme: &Theme, line: &str) -> StyledLine {
    let colour = match line.chars().next() {
        Some('+') => Colour::Good,
        Some('-') => Colour::Notice,
        _ => Colour::Soft,
    };
    theme.span(colour, line).into()
}

/// What is being typed, scrolled to keep its cursor in view.
pub fn typing(theme: &Theme, input: &Input, width: usize) -> Vec<Span<'static>> {
    let mut chars = input.value().chars();
    let before = tail(
        &chars.by_ref().take(input.cursor()).collect::<String>(),
        width.saturating_sub(1),
    );
    let cursor = theme
        .span(Colour::Text, chars.next().unwrap_or(' ').to_string())
        .patch_style(Modifier::REVERSED);
    let after = head(chars.as_str(), width.saturating_sub(before.width() + 1));
    vec![
        theme.span(Colour::Text, before),
        cursor,
        theme.span(Colour::Text, after),
    ]
}

/// A search that is being typed, after its `/`.
pub fn search(theme: &Theme, input: &Input, width: usize) -> StyledLine {
    let mut line = StyledLine::from(theme.bold(Colour::Accent, "/"));
    line.extend(typing(theme, input, width.saturating_sub(1)));
    line
}

/// Keys, each with what it does.
pub fn hints<'a>(theme: &Theme, hints: impl IntoIterator<Item = (&'a str, &'a str)>) -> StyledLine {
    let hint = |(key, does)| {
        vec![
            theme.bold(Colour::Text, key),
            theme.span(Colour::Soft, format!(" {does}")),
        ]
        .into()
    };
    joined(hints.into_iter().map(hint), "  ")
}

pub fn meter(
    theme: &Theme,
    colour: Colour,
    done: usize,
    whole: usize,
    width: usize,
) -> [Span<'static>; 2] {
    // The meter is neither empty nor full unless the work is.
    let filled = (done * width / whole.max(1))
        .max(usize::from(done > 0))
        .min(width);
    [
        theme.span(colour, "━".repeat(filled)),
        theme.span(Colour::Faint, "╌".repeat(width - filled)),
    ]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wrapping_loses_nothing_and_overruns_nothing() {
        let words = "pod  registry.example.com/retail/店舗店舗店舗:1.5.0 is not ready";
        for width in 8..70 {
            let lines = wrap(
                [Line::from(vec![Span::raw("note "), Span::raw(words)])],
                width,
            );
            assert!(lines.iter().all(|line| line.width() <= width), "{lines:?}");
            let kept: String = lines.iter().map(Line::to_string).collect();
            assert_eq!(
                kept.replace(' ', ""),
                format!("note{}", words.replace(' ', ""))
            );
        }
    }
}
