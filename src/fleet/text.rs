//! Text for people: made harmless for a terminal, ordered and counted.

use std::borrow::Cow;
use std::cmp::Ordering;

use jiff::SignedDuration;
use serde::Serialize;

/// Control characters, and the marks that reorder or break a line unseen.
pub fn is_hazard(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// One line in which anything that could drive a terminal is spelt out.
pub fn plain(text: &str) -> Cow<'_, str> {
    if !text.contains(is_hazard) {
        return text.into();
    }
    text.chars()
        .map(|c| {
            if is_hazard(c) {
                c.escape_default().to_string()
            } else {
                c.to_string()
            }
        })
        .collect()
}

pub fn shorten(text: &str, most: usize) -> String {
    match text.char_indices().nth(most) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text.to_owned(),
    }
}

/// Orders runs of digits by their value, so that `store-9` comes before `store-10`.
pub fn natural(a: &str, b: &str) -> Ordering {
    fn runs(text: &str) -> impl Iterator<Item = (bool, usize, &[u8])> {
        text.as_bytes()
            .chunk_by(|a, b| a.is_ascii_digit() && b.is_ascii_digit())
            .map(|run| {
                let digits = &run[run.iter().take_while(|c| **c == b'0').count()..];
                if run[0].is_ascii_digit() {
                    (false, digits.len(), digits)
                } else {
                    (true, 0, run)
                }
            })
    }
    runs(a).cmp(runs(b)).then_with(|| a.cmp(b))
}

/// `1 store`, `2 stores`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// The first few names, and how many more there are.
pub fn some_of(names: &[impl AsRef<str>], most: usize) -> String {
    let shown = names
        .iter()
        .take(most)
        .map(AsRef::as_ref)
        .collect::<Vec<_>>()
        .join(", ");
    if names.len() > most {
        format!("{shown} and {} more", names.len() - most)
    } else {
        shown
    }
}

/// A span in its largest unit: `40s`, `2m`, `5h`, `3d`.
pub fn age(span: SignedDuration) -> String {
    match span.as_secs().max(0) {
        seconds @ ..60 => format!("{seconds}s"),
        seconds @ ..7200 => format!("{}m", seconds / 60),
        seconds @ ..172_800 => format!("{}h", seconds / 3600),
        seconds => format!("{}d", seconds / 86_400),
    }
}

/// The candidate that `wrong` is most likely a slip for, as the end of a message.
pub fn suggest<'a>(wrong: &str, candidates: impl IntoIterator<Item = &'a str>) -> String {
    let near = candidates
        .into_iter()
        .map(|c| (strsim::damerau_levenshtein(wrong, c), c))
        .min();
    near.filter(|(distance, _)| *distance <= 2)
        .map(|(_, c)| format!("; did you mean {c}?"))
        .unwrap_or_default()
}

pub fn yaml(value: &impl Serialize) -> String {
    serde_saphyr::to_string(value)
        .unwrap_or_else(|error| format!("# cannot be shown as YAML: {error}\n"))
}

/// The changed lines with two of context, each led by `+`, `-` or a space. Empty when nothing differs.
pub fn diff(old: &str, new: &str) -> Vec<String> {
    let diff = similar::TextDiff::from_lines(old, new);
    let mut lines = Vec::new();
    for group in diff.grouped_ops(2) {
        if !lines.is_empty() {
            lines.push("  ...".to_owned());
        }
        let changes = group.iter().flat_map(|op| diff.iter_changes(op));
        lines.extend(
            changes.map(|change| {
                format!("{} {}", change.tag(), change.value().trim_end_matches('\n'))
            }),
        );
    }
    lines
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_are_spelt_out() {
        assert_eq!(
            plain("a\x1b[2J\u{9b}\u{202e}é\n"),
            r"a\u{1b}[2J\u{9b}\u{202e}é\n"
        );
    }

    #[test]
    fn numbers_in_names_sort_by_value() {
        let mut names = [
            "store-10",
            "store-9",
            "store-09b",
            "store",
            "store-009",
            "a100",
            "a20",
        ];
        names.sort_by(|a, b| natural(a, b));
        assert_eq!(
            names,
            [
                "a20",
                "a100",
                "store",
                "store-009",
                "store-9",
                "store-09b",
                "store-10"
            ]
        );
    }

    #[test]
    fn yaml_quotes_what_kubectl_would_retype() {
        for text in [
            "007", "0640", "yes", "on", "N", "1e3", "1_000", "0x1f", "null", "~", "", "1.0",
            "a: b", "#x", "true",
        ] {
            assert!(
                yaml(&[text]).starts_with("- \"") || yaml(&[text]).starts_with("- '"),
                "{text}"
            );
        }
    }
}
