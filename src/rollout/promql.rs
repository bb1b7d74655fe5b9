//! As much of PromQL as a check needs: filling in the stores, and finding the metrics that it names.

use std::collections::BTreeSet;

pub const UPDATED: &str = "${stores.updated}";
pub const REST: &str = "${stores.rest}";
/// Words that are followed by a list of labels.
const GROUPING: [&str; 6] = [
    "by",
    "without",
    "on",
    "ignoring",
    "group_left",
    "group_right",
];
const KEYWORDS: [&str; 8] = [
    "and", "or", "unless", "atan2", "bool", "offset", "inf", "nan",
];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Token<'a> {
    Word(&'a str),
    /// With its quote.
    Text(&'a str, char),
    Sign(char),
}

/// The matcher by which a query picks stores.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Picker<'a> {
    pub label: &'a str,
    text: &'a str,
    quote: char,
}

impl Picker<'_> {
    /// The matcher for any of these stores.
    pub fn matching(&self, stores: &[&str]) -> String {
        let Self { label, text, quote } = self;
        format!("{label}=~{quote}{}{quote}", fill(text, stores, stores))
    }
}

fn tokens(mut rest: &str) -> Result<Vec<Token<'_>>, &'static str> {
    let is_word = |c: char| c.is_ascii_alphanumeric() || "_:.".contains(c);
    let mut found = Vec::new();
    while let Some(first) = rest.chars().next() {
        let length = match first {
            '#' => rest.find('\n').unwrap_or(rest.len()),
            '"' | '\'' | '`' => {
                let mut escaped = false;
                let closes = |c: char| {
                    let closes = c == first && !escaped;
                    escaped = c == '\\' && !escaped && first != '`';
                    closes
                };
                let inside = rest[1..].find(closes).ok_or("a quote is not closed")?;
                found.push(Token::Text(&rest[1..=inside], first));
                inside + 2
            }
            _ if is_word(first) => {
                let length = rest.find(|c| !is_word(c)).unwrap_or(rest.len());
                found.push(Token::Word(&rest[..length]));
                length
            }
            _ => {
                found.extend((!first.is_whitespace()).then_some(Token::Sign(first)));
                first.len_utf8()
            }
        };
        rest = &rest[length..];
    }
    Ok(found)
}

/// Finds what Prometheus would accept and yet never match. It judges the rest itself.
pub fn validate(query: &str) -> Result<(), String> {
    let bad = |cause: &str| Err(format!("--check '{query}': {cause}"));
    let tokens = tokens(query).or_else(|cause| bad(cause).map(|()| Vec::new()))?;
    for (at, token) in tokens.iter().enumerate() {
        match token {
            Token::Sign('$') => {
                return bad("the stores go inside quotes, as in node=~\"${stores.updated}\"");
            }
            Token::Text(text, _)
                if text
                    .replace(UPDATED, "")
                    .replace(REST, "")
                    .contains("${store") =>
            {
                return bad("a query knows only ${stores.updated} and ${stores.rest}");
            }
            Token::Text(text, _)
                if text.contains("${store") && !tokens[..at].ends_with(&[Token::Sign('~')]) =>
            {
                return bad("the stores are a regular expression, so match them with =~ or !~");
            }
            _ => {}
        }
    }
    if tokens.is_empty() {
        bad("it is empty")
    } else {
        Ok(())
    }
}

pub fn fill(query: &str, updated: &[&str], rest: &[&str]) -> String {
    query
        .replace(UPDATED, &pattern(updated))
        .replace(REST, &pattern(rest))
}

/// It has no backslash or quote, so it reads the same in each of PromQL's three kinds of string.
fn pattern(stores: &[&str]) -> String {
    let literal = |c: char| match c {
        '.' => "[.]".to_owned(),
        _ if c.is_ascii_alphanumeric() || c == '-' => c.to_string(),
        _ => ".".to_owned(),
    };
    let names: Vec<String> = stores
        .iter()
        .map(|name| name.chars().map(literal).collect())
        .collect();
    // An empty pattern would match every series that lacks the label.
    format!(
        "(?:{})",
        if names.is_empty() {
            "a^".to_owned()
        } else {
            names.join("|")
        }
    )
}

/// Each metric that a query reads, with how it picks stores, if it does.
pub fn metrics(query: &str) -> BTreeSet<(&str, Option<Picker<'_>>)> {
    let (tokens, mut found, mut at) = (tokens(query).unwrap_or_default(), BTreeSet::new(), 0);
    let until = |from: usize, sign| {
        tokens[from..]
            .iter()
            .position(|token| *token == Token::Sign(sign))
            .map_or(tokens.len(), |end| from + end)
    };
    let is_one_of =
        |word: &str, words: &[&str]| words.iter().any(|known| known.eq_ignore_ascii_case(word));
    while let Some(token) = tokens.get(at) {
        let (name, braces) = match (*token, tokens.get(at + 1)) {
            (Token::Sign('['), _) => (None, at..until(at, ']')),
            (Token::Sign('{'), _) => (None, at..until(at, '}')),
            (Token::Word(word), Some(Token::Sign('('))) if is_one_of(word, &GROUPING) => {
                (None, at..until(at, ')'))
            }
            (Token::Word(_), Some(Token::Sign('('))) => (None, at..at),
            (Token::Word(_), Some(Token::Word(next))) if is_one_of(next, &GROUPING[..2]) => {
                (None, at..at)
            }
            (Token::Word(word), _) if is_one_of(word, &KEYWORDS) || is_one_of(word, &GROUPING) => {
                (None, at..at)
            }
            (Token::Word(word), _)
                if word.starts_with(|c: char| c.is_ascii_digit() || c == '.') =>
            {
                (None, at..at)
            }
            (Token::Word(word), Some(Token::Sign('{'))) => (Some(word), at..until(at, '}')),
            (Token::Word(word), _) => (Some(word), at..at),
            _ => (None, at..at),
        };
        let (mut name, mut picker) = (name, None);
        for matcher in tokens[braces.clone()].windows(4) {
            match *matcher {
                [
                    _,
                    Token::Word("__name__"),
                    Token::Sign('='),
                    Token::Text(metric, _),
                ] => name = Some(metric),
                [
                    Token::Word(label),
                    _,
                    Token::Sign('~'),
                    Token::Text(text, quote),
                ] if text.contains("${stores.") => picker = Some(Picker { label, text, quote }),
                _ => {}
            }
        }
        found.extend(name.map(|name| (name, picker)));
        at = braces.end + 1;
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_metrics_are_taken_for_metrics() {
        let query = r#"sum by (node) (rate(errors_total{code="5}0", node=~"${stores.updated}"}[5m:1m] offset 1h)) # old_name
            / on (node) group_left avg(job:sales:rate) without (till) > bool 1e3 or {__name__="up"} and Inf"#;
        let found = metrics(query)
            .into_iter()
            .map(|(metric, picker)| (metric, picker.map(|it| it.matching(&["a"]))));
        assert_eq!(
            Vec::from_iter(found),
            [
                ("errors_total", Some(r#"node=~"(?:a)""#.to_owned())),
                ("job:sales:rate", None),
                ("up", None)
            ]
        );
    }

    #[test]
    fn stores_match_as_themselves_and_no_stores_match_nothing() {
        let matches = |stores: &[&str], name| {
            regex_lite::Regex::new(&format!("^{}$", pattern(stores)))
                .unwrap()
                .is_match(name)
        };
        assert!(matches(&["a.b", "c"], "a.b") && !matches(&["a.b", "c"], "axb"));
        assert!(!matches(&[], "") && !matches(&[], "a"));
        assert_eq!(pattern(&["a\"} or x"]), "(?:a...or.x)");
    }

    #[test]
    fn a_placeholder_that_could_never_match_is_refused() {
        for query in [
            r#"up{n="${stores.updated}"}"#,
            r#"up{n=~"${store.name}"}"#,
            "up{n=~${stores.rest}}",
            "up{a='",
            " ",
        ] {
            assert!(validate(query).is_err(), "{query}");
        }
        assert_eq!(validate(r#"up{n!~"${stores.rest}:9100", a=""}"#), Ok(()));
    }
}
