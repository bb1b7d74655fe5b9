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
    let mut escaped = String::new();
    for c in text.chars() {
        if is_hazard(c) {
            escaped.extend(c.escape_default());
        } else {
            escaped.push(c);
        }
    }
    escaped.into()
}

pub fn shorten(text: &str, most: usize) -> String {
    match text.char_indices().nth(most) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text.to_owned(),
    }
}

/// Orders runs of digits by their value, so that `store-9` comes before `store-10`.
pub fn natural(a: &str, b: &str) -> Ordering {
    pieces(a).cmp(pieces(b)).then_with(|| a.cmp(b))
}

/// A piece of a name. The derived order puts numbers first, and a shorter number before a longer one.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Piece<'a> {
    Number { length: usize, digits: &'a [u8] },
    Other(u8),
}

fn pieces(text: &str) -> impl Iterator<Item = Piece<'_>> {
    text.as_bytes()
        .chunk_by(|a, b| a.is_ascii_digit() && b.is_ascii_digit())
        .map(|run| {
            if !run[0].is_ascii_digit() {
                return Piece::Other(run[0]);
            }
            let leading_zeros = run.iter().take_while(|c| **c == b'0').count();
            let digits = &run[leading_zeros..];
            Piece::Number {
                length: digits.len(),
                digits,
            }
        })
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
    let nearest = candidates
        .into_iter()
        .map(|candidate| (strsim::damerau_levenshtein(wrong, candidate), candidate))
        .min();
    match nearest {
        Some((distance, candidate)) if distance <= 2 => format!("; did you mean {candidate}?"),
        _ => String::new(),
    }
}

pub fn yaml(value: &impl Serialize) -> String {
    serde_saphyr::to_string(value)
        .unwrap_or_else(|error| format!("# cannot be shown as YAML: {error}\n"))
}

/// JSON that cannot drive a terminal.
pub fn harmless_json(value: &impl Serialize) -> serde_json::Result<String> {
    // JSON itself escapes only the lowest control characters. The rest can stand in strings alone.
    let escape = |c: char| {
        if c != '\n' && is_hazard(c) {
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
    let yaml = yaml(value);
    let is_harmless = !yaml.contains(|c| is_hazard(c) && !matches!(c, '\n' | '\t'));
    Ok(if is_harmless {
        yaml
    } else {
        harmless_json(value)? + "\n"
    })
}

/// The changed lines with two of context, each led by `+`, `-` or a space. Empty when nothing differs.
pub fn diff(old: &str, new: &str) -> Vec<String> {
    let diff = similar::TextDiff::from_lines(old, new);
    let mut lines = Vec::new();
    for group in diff.grouped_ops(2) {
        if !lines.is_empty() {
            lines.push("  ...".to_owned());
        }
        for change in group.iter().flat_map(|op| diff.iter_changes(op)) {
            let line = change.value().trim_end_matches('\n');
            lines.push(format!("{} {line}", change.tag()));
        }
    }
    lines
}

/// The store that a kubeconfig is for: the name in lower case, without an ending such as `.yaml`.
pub fn store_of_a_file(name: &str) -> String {
    let name = name.to_lowercase();
    let endings = [".yaml", ".yml", ".json", ".kubeconfig", ".config", ".conf"];
    let stem = endings.iter().find_map(|ending| name.strip_suffix(ending));
    stem.unwrap_or(&name).to_owned()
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
            let document = document(&serde_json::json!({"data": text})).unwrap();
            assert_eq!(
                serde_saphyr::from_str::<serde_json::Value>(&document).unwrap()["data"],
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
