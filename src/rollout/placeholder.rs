//! `${store.…}` in a workload's strings.

use std::fmt;

const OPEN: &str = "${store.";

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Detail {
    Name,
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
    /// Begins like a placeholder and is none. It passes untouched, but is probably a slip.
    Lookalike(&'a str),
}

pub fn pieces(mut text: &str) -> Vec<Piece<'_>> {
    let mut found = Vec::new();
    while let Some((before, rest)) = text.find(OPEN).map(|at| text.split_at(at)) {
        found.push(Piece::Text(before));
        let inside = &rest[OPEN.len()..];
        let Some(close) = inside
            .find('}')
            .filter(|close| !inside[..*close].contains(OPEN))
        else {
            found.push(Piece::Lookalike(OPEN));
            text = inside;
            continue;
        };
        let (path, default) = inside[..close]
            .split_once(":-")
            .map_or((&inside[..close], None), |(p, d)| (p, Some(d)));
        found.push(match Detail::parse(path) {
            Some(detail) => Piece::Hole { detail, default },
            None => Piece::Lookalike(&rest[..=OPEN.len() + close]),
        });
        text = &inside[close + 1..];
    }
    found.push(Piece::Text(text));
    found
}

/// Fills the holes, once: a value is never searched for more. With `expanded`, a value is also shielded from
/// the kubelet, which reads `$(NAME)` as a variable and `$$` as one dollar.
pub fn fill<'a>(
    text: &'a str,
    expanded: bool,
    value: &dyn Fn(&Detail) -> Option<&'a str>,
) -> String {
    let mut filled: Vec<(char, bool)> = Vec::new();
    for piece in pieces(text) {
        let (part, from_store) = match piece {
            Piece::Text(text) | Piece::Lookalike(text) => (text, false),
            Piece::Hole { detail, default } => {
                match value(&detail).filter(|value| !value.is_empty()) {
                    Some(value) => (value, true),
                    None => (default.unwrap_or_default(), false),
                }
            }
        };
        filled.extend(part.chars().map(|c| (c, from_store)));
    }
    let mut out = String::new();
    let mut paired = false;
    for (at, &(c, from_store)) in filled.iter().enumerate() {
        out.push(c);
        let next = filled
            .get(at + 1)
            .filter(|(next, _)| expanded && c == '$' && !paired && matches!(next, '(' | '$'));
        paired = matches!(next, Some(('$', false))) && !from_store;
        if next.is_some_and(|(_, next_from_store)| from_store || *next_from_store) {
            out.push('$');
        }
    }
    out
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
