//! `${store.…}` in a workload's strings.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

const OPEN: &str = "${store.";
pub const NAMESPACE: &str = "${store.namespace}";

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Detail {
    Name,
    /// Only the stores of a stack have namespaces of their own.
    Namespace,
    Zone,
    Label(String),
    Annotation(String),
    /// An inventory column, in lower case.
    Data(String),
}

impl Detail {
    fn parse(path: &str) -> Option<Self> {
        match path.split_once('.') {
            None if path == "name" => Some(Self::Name),
            None if path == "namespace" => Some(Self::Namespace),
            None if path == "zone" => Some(Self::Zone),
            Some(("labels", key)) if !key.is_empty() => Some(Self::Label(key.to_owned())),
            Some(("annotations", key)) if !key.is_empty() => Some(Self::Annotation(key.to_owned())),
            Some(("data", column)) if !column.is_empty() => {
                Some(Self::Data(column.trim().to_lowercase()))
            }
            _ => None,
        }
    }
}

impl fmt::Display for Detail {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Name => f.write_str("name"),
            Self::Namespace => f.write_str("namespace"),
            Self::Zone => f.write_str("zone"),
            Self::Label(key) => write!(f, "labels.{key}"),
            Self::Annotation(key) => write!(f, "annotations.{key}"),
            Self::Data(column) => write!(f, "data.{column}"),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Piece<'a> {
    Text(&'a str),
    Hole {
        detail: Detail,
        default: Option<&'a str>,
    },
    /// It begins like a placeholder and is none. It passes untouched, but is probably a slip.
    Lookalike(&'a str),
}

pub fn pieces(mut text: &str) -> Vec<Piece<'_>> {
    let mut found = Vec::new();
    while let Some(start) = text.find(OPEN) {
        let (before, rest) = text.split_at(start);
        let (placeholder, after) = rest.split_at(placeholder_length(rest));
        found.push(Piece::Text(before));
        found.push(read_hole(placeholder).unwrap_or(Piece::Lookalike(placeholder)));
        text = after;
    }
    found.push(Piece::Text(text));
    found
}

/// The text begins with an opening. If that is not closed before the next one, it stands alone.
fn placeholder_length(text: &str) -> usize {
    match text[OPEN.len()..].split_once('}') {
        Some((inside, _)) if !inside.contains(OPEN) => OPEN.len() + inside.len() + 1,
        _ => OPEN.len(),
    }
}

fn read_hole(placeholder: &str) -> Option<Piece<'_>> {
    let inside = placeholder.strip_prefix(OPEN)?.strip_suffix('}')?;
    let (path, default) = match inside.split_once(":-") {
        Some((path, default)) => (path, Some(default)),
        None => (inside, None),
    };
    let detail = Detail::parse(path)?;
    Some(Piece::Hole { detail, default })
}

/// One character of a filled text.
#[derive(Clone, Copy)]
struct Letter {
    letter: char,
    is_from_the_store: bool,
}

/// Fills the holes, once: a value is never searched for more. If the text `is_expanded` by the kubelet, a value is also
/// shielded from that.
pub fn fill<'a>(
    text: &'a str,
    is_expanded: bool,
    value: &dyn Fn(&Detail) -> Option<&'a str>,
) -> String {
    let mut letters = Vec::new();
    for piece in pieces(text) {
        let (part, is_from_the_store) = match piece {
            Piece::Text(text) | Piece::Lookalike(text) => (text, false),
            Piece::Hole { detail, default } => match value(&detail) {
                Some("") | None => (default.unwrap_or_default(), false),
                Some(value) => (value, true),
            },
        };
        letters.extend(part.chars().map(|letter| Letter {
            letter,
            is_from_the_store,
        }));
    }
    if is_expanded {
        return shield(&letters);
    }
    letters.iter().map(|one| one.letter).collect()
}

/// The same, in place.
pub fn fill_in<'a>(
    text: &mut String,
    is_expanded: bool,
    value: &dyn Fn(&Detail) -> Option<&'a str>,
) {
    if text.contains(OPEN) {
        *text = fill(text, is_expanded, &|detail| value(detail));
    }
}

/// The kubelet reads `$(NAME)` as a variable and `$$` as one dollar. Where a store's value has a part in either, the
/// first dollar is doubled.
fn shield(letters: &[Letter]) -> String {
    let mut shielded = String::new();
    let mut letters = letters.iter().peekable();
    while let Some(this) = letters.next() {
        shielded.push(this.letter);
        let Some(next) = letters.peek() else {
            break;
        };
        if this.letter != '$' || !matches!(next.letter, '(' | '$') {
            continue;
        }
        if this.is_from_the_store || next.is_from_the_store {
            shielded.push('$');
        } else if next.letter == '$' {
            // The manifest's own `$$` is whole, and its second dollar begins nothing.
            shielded.push('$');
            letters.next();
        }
    }
    shielded
}

/// The details that a release asks for.
#[derive(Debug, Default)]
pub struct Holes {
    pub used: BTreeSet<Detail>,
    /// Those with no default, and the template's field that first asks for each.
    pub required: BTreeMap<Detail, Option<String>>,
    pub lookalikes: BTreeSet<String>,
}

impl Holes {
    pub fn absorb(&mut self, other: Self) {
        self.used.extend(other.used);
        self.lookalikes.extend(other.lookalikes);
        for (detail, field) in other.required {
            self.required.entry(detail).or_insert(field);
        }
    }

    pub fn scan(&mut self, field: Option<&str>, text: &str) {
        for piece in pieces(text) {
            match piece {
                Piece::Hole { detail, default } => {
                    if default.is_none() && !self.required.contains_key(&detail) {
                        self.required
                            .insert(detail.clone(), field.map(str::to_owned));
                    }
                    self.used.insert(detail);
                }
                Piece::Lookalike(text) => {
                    self.lookalikes.insert(text.to_owned());
                }
                Piece::Text(_) => {}
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn filled(text: &str, expanded: bool, till: &str) -> String {
        fill(text, expanded, &|detail| {
            (*detail == Detail::Data("till".into())).then_some(till)
        })
    }

    /// What the kubelet makes of a string when every variable is set to `VAR`.
    fn kubelet(text: &str) -> String {
        let Some((before, after)) = text.split_once('$') else {
            return text.to_owned();
        };
        match (
            after.strip_prefix('$'),
            after
                .strip_prefix('(')
                .and_then(|rest| rest.split_once(')')),
        ) {
            (Some(rest), _) => format!("{before}${}", kubelet(rest)),
            (_, Some((_, rest))) => format!("{before}VAR{}", kubelet(rest)),
            _ => format!("{before}${}", kubelet(after)),
        }
    }

    #[test]
    fn other_syntaxes_pass_untouched() {
        let text = "${NODE} ${A:b} $(IP) $$(IP) {{ x }} ($|/) ${store.nmae} ${store.name ${data.x}";
        assert_eq!(filled(text, true, "7"), text);
    }

    #[test]
    fn a_default_stands_in_for_a_missing_or_empty_value() {
        assert_eq!(
            filled(
                "${store.data.Till:-0}/${store.zone:-a:-b}/${store.labels.x:-}",
                false,
                "007"
            ),
            "007/a:-b/"
        );
        assert_eq!(filled("${store.data.till:-$(IP)}", true, ""), "$(IP)");
    }

    #[test]
    fn a_value_is_escaped_only_where_the_kubelet_would_expand_it() {
        assert_eq!(
            filled("$(A) ${store.data.till}", true, "$(SECRET) $5"),
            "$(A) $$(SECRET) $5"
        );
        assert_eq!(
            filled("${store.data.till}", false, "$(SECRET) ${store.name}"),
            "$(SECRET) ${store.name}"
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn any_text_comes_apart_into_pieces_that_make_it_up_again(text in r"(\$\{store\.|name|labels\.|:-|[}$é{.]){0,12}") {
            let written = |piece| match piece {
                Piece::Text(text) | Piece::Lookalike(text) => text.to_owned(),
                Piece::Hole { detail, default: None } => format!("{OPEN}{detail}}}"),
                Piece::Hole { detail, default: Some(default) } => format!("{OPEN}{detail}:-{default}}}"),
            };
            prop_assert_eq!(pieces(&text).into_iter().map(written).collect::<String>(), text.as_str());
        }

        #[test]
        fn the_container_gets_the_very_value(value in "[$()a]{1,8}", before in r"(a|\$\$|\$\(X\)){0,2}\$?", after in r"(\(b\)|\$\$|\$\(X\)){0,2}") {
            let text = format!("{before}${{store.data.till}}{after}");
            prop_assert_eq!(kubelet(&filled(&text, true, &value)), format!("{}{value}{}", kubelet(&before), kubelet(&after)));
        }
    }
}
