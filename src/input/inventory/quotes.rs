//! Prepares quoted cells for the `csv` crate, which accepts any input by design.
//!
//! It would let an unclosed quote swallow the rows below, and split a quoted cell that follows a space. Either
//! would give a store the wrong details without a word.

use crate::input::blank::is_blank;
use crate::input::error::Fault;

const UNCLOSED: &str = "a quote opens here and is not closed";
const TEXT_FOLLOWS: &str =
    "text follows a closing quote; quote the whole cell, and double its quotes";

/// The text without the spaces before opening quotes. It ends at the first bad quote, if there is one.
pub fn tidy(text: &str, separator: char) -> (String, Option<Fault>) {
    let ends_cell = |c: char| c == separator || c == '\n';
    let is_padding = |c: char| is_blank(c) && !ends_cell(c);
    let mut tidied = String::new();
    let mut rest = text;
    while let Some((before, after)) = rest.split_once('"') {
        let unpadded = before.trim_end_matches(is_padding);
        let opens_cell =
            unpadded.ends_with(ends_cell) || (tidied.is_empty() && unpadded.is_empty());
        if !opens_cell {
            tidied.extend([before, "\""]);
            rest = after;
            continue;
        }
        tidied.push_str(unpadded);
        let Some((cell, after)) = split_at_closing_quote(after) else {
            return stop(tidied, UNCLOSED);
        };
        rest = after.trim_start_matches(is_padding);
        if !rest.is_empty() && !rest.starts_with(ends_cell) {
            // In a cell of several lines, the quote that seemed to close it opens one further down.
            let cause = if cell.contains('\n') {
                UNCLOSED
            } else {
                TEXT_FOLLOWS
            };
            return stop(tidied, cause);
        }
        tidied.extend(["\"", cell, "\""]);
    }
    (tidied + rest, None)
}

fn split_at_closing_quote(text: &str) -> Option<(&str, &str)> {
    let mut end = text.find('"')?;
    while text[end..].starts_with("\"\"") {
        end += 2;
        end += text[end..].find('"')?;
    }
    Some((&text[..end], &text[end + 1..]))
}

fn stop(mut tidied: String, cause: &str) -> (String, Option<Fault>) {
    let line = 1 + tidied.matches('\n').count();
    // Half a row must not count as a row.
    tidied.truncate(tidied.rfind('\n').unwrap_or(0));
    (tidied, Some(Fault::new(line, cause)))
}
