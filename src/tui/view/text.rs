//! Fitting text to the room that there is.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Modifier;
use ratatui::text::{Line, Span};
use ratatui::widgets::Widget;
use tui_input::Input;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::tui::theme::{Colour, Theme};

pub type StyledLine = Line<'static>;

/// A line for each row, cut off where the area ends.
pub fn put(lines: impl IntoIterator<Item = StyledLine>, area: Rect, buffer: &mut Buffer) {
    for (line, row) in lines.into_iter().zip(area.rows()) {
        clip(line, area.width.into()).render(row, buffer);
    }
}

/// Where both do not fit, the right side wins.
pub fn sides(left: StyledLine, right: StyledLine, area: Rect, buffer: &mut Buffer) {
    let taken = right.width().min(area.width.into()) as u16;
    put(
        [left],
        Rect {
            width: area.width.saturating_sub(taken + u16::from(taken > 0)),
            ..area
        },
        buffer,
    );
    put(
        [right],
        Rect {
            x: area.right() - taken,
            width: taken,
            ..area
        },
        buffer,
    );
}

/// The first that fits, or else the last.
pub fn fitting(choices: impl IntoIterator<Item = StyledLine>, width: usize) -> StyledLine {
    choices
        .into_iter()
        .reduce(|best, next| if best.width() <= width { best } else { next })
        .unwrap_or_default()
}

pub fn joined(parts: impl IntoIterator<Item = StyledLine>, gap: &'static str) -> StyledLine {
    let parts = parts.into_iter().filter(|part| part.width() > 0);
    parts
        .flat_map(|part| std::iter::once(Span::raw(gap)).chain(part.spans))
        .skip(1)
        .collect()
}

/// The longest start of a text that is no wider than this.
fn head(text: &str, width: usize) -> &str {
    let mut used = 0;
    let is_over = |(_, c): &(usize, char)| {
        used += c.width().unwrap_or(0);
        used > width
    };
    text.char_indices()
        .find(is_over)
        .map_or(text, |(end, _)| &text[..end])
}

pub fn clip(line: StyledLine, width: usize) -> StyledLine {
    if line.width() <= width {
        return line;
    }
    let (mut room, mut spans) = (width.saturating_sub(1), Vec::new());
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

/// Breaks lines at spaces, or within a word that is wider than a line. What runs on is indented.
pub fn wrap(lines: impl IntoIterator<Item = StyledLine>, width: usize) -> Vec<StyledLine> {
    let mut wrapped = Vec::new();
    for line in lines {
        if line.width() <= width || width < 8 {
            wrapped.push(line);
            continue;
        }
        // A short first span that ends in a space is a label, under which the rest hangs.
        let label = line
            .spans
            .first()
            .filter(|first| first.content.ends_with(' ') && first.width() <= width / 2);
        let (indent, mut row) = (label.map_or(0, Span::width), StyledLine::default());
        for span in &line.spans {
            for mut word in span.content.split_inclusive(' ') {
                while row.width() + word.trim_end().width() > width {
                    if word.trim_end().width() > width - indent {
                        let part = head(word, width.saturating_sub(row.width()));
                        row.push_span(Span::styled(part.to_owned(), span.style));
                        word = &word[part.len()..];
                    }
                    wrapped.push(trimmed(std::mem::replace(
                        &mut row,
                        " ".repeat(indent).into(),
                    )));
                }
                row.push_span(Span::styled(word.to_owned(), span.style));
            }
        }
        wrapped.push(trimmed(row));
    }
    wrapped
}

fn trimmed(mut row: StyledLine) -> StyledLine {
    while row
        .spans
        .pop_if(|last| last.content.trim().is_empty())
        .is_some()
    {}
    row.spans
        .last_mut()
        .into_iter()
        .for_each(|last| last.content = last.content.trim_end().to_owned().into());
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
        Some('-') => Colour::Series(1),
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
    // It is neither empty nor full unless it really is.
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
