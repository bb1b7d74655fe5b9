//! As much of PromQL as a check needs: filling in the stores, and finding the metrics that it names.

use std::collections::BTreeSet;

const UPDATED: &str = "${stores.updated}";
const REST: &str = "${stores.rest}";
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
    /// It has its kind of quote beside it.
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
    let is_in_a_word = |c: char| c.is_ascii_alphanumeric() || "_:.".contains(c);
    let mut found = Vec::new();
    while let Some(first) = rest.chars().next() {
        let mut length = first.len_utf8();
        if first == '#' {
            length = rest.find('\n').unwrap_or(rest.len());
        } else if matches!(first, '"' | '\'' | '`') {
            let text = until_quote(&rest[1..], first).ok_or("a quote is not closed")?;
            found.push(Token::Text(text, first));
            length = text.len() + 2;
        } else if is_in_a_word(first) {
            length = rest.find(|c| !is_in_a_word(c)).unwrap_or(rest.len());
            found.push(Token::Word(&rest[..length]));
        } else if !first.is_whitespace() {
            found.push(Token::Sign(first));
        }
        rest = &rest[length..];
    }
    Ok(found)
}

/// Between backticks, a backslash escapes nothing.
fn until_quote(text: &str, quote: char) -> Option<&str> {
    let mut is_escaped = false;
    for (position, c) in text.char_indices() {
        if c == quote && !is_escaped {
            return Some(&text[..position]);
        }
        is_escaped = c == '\\' && !is_escaped && quote != '`';
    }
    None
}

/// Finds what Prometheus would accept and yet never match. It judges the rest itself.
pub fn validate(query: &str) -> Result<(), String> {
    check(query).map_err(|cause| format!("--check '{query}': {cause}"))
}

fn check(query: &str) -> Result<(), &'static str> {
    let tokens = tokens(query)?;
    if tokens.is_empty() {
        return Err("it is empty");
    }
    for (position, token) in tokens.iter().enumerate() {
        if *token == Token::Sign('$') {
            return Err("the stores go inside quotes, as in node=~\"${stores.updated}\"");
        }
        let Token::Text(text, _) = token else {
            continue;
        };
        if text
            .replace(UPDATED, "")
            .replace(REST, "")
            .contains("${store")
        {
            return Err("a query knows only ${stores.updated} and ${stores.rest}");
        }
        let is_a_pattern = tokens[..position].ends_with(&[Token::Sign('~')]);
        if text.contains("${store") && !is_a_pattern {
            return Err("the stores are a regular expression, so match them with =~ or !~");
        }
    }
    Ok(())
}

pub fn fill(query: &str, updated: &[&str], rest: &[&str]) -> String {
    query
        .replace(UPDATED, &pattern(updated))
        .replace(REST, &pattern(rest))
}

/// It has no backslash or quote, so it reads the same in each of PromQL's three kinds of string.
fn pattern(stores: &[&str]) -> String {
    // An empty pattern would match every series that lacks the label.
    if stores.is_empty() {
        return "(?:a^)".to_owned();
    }
    let names: Vec<String> = stores
        .iter()
        .map(|name| name.chars().map(literal).collect())
        .collect();
    format!("(?:{})", names.join("|"))
}

fn literal(c: char) -> String {
    if c.is_ascii_alphanumeric() || c == '-' {
        c.to_string()
    } else if c == '.' {
        "[.]".to_owned()
    } else {
        ".".to_owned()
    }
}

/// Each metric that a query reads, with how it picks stores, if it does.
pub fn metrics(query: &str) -> BTreeSet<(&str, Option<Picker<'_>>)> {
    let tokens = tokens(query).unwrap_or_default();
    let mut rest = tokens.as_slice();
    let mut found = BTreeSet::new();
    while !rest.is_empty() {
        let (phrase, after) = rest.split_at(phrase_length(rest));
        let metric = metric_in_matchers(phrase).or(metric_at_the_start(rest));
        found.extend(metric.map(|metric| (metric, picker(phrase))));
        rest = after;
    }
    found
}

/// How many tokens belong with the first: its matchers, a range, or a list of labels. No word in those is a metric.
fn phrase_length(tokens: &[Token]) -> usize {
    let last = match tokens {
        [Token::Sign('['), ..] => ']',
        [Token::Sign('{'), ..] | [Token::Word(_), Token::Sign('{'), ..] => '}',
        [Token::Word(word), Token::Sign('('), ..] if is_one_of(word, &GROUPING) => ')',
        _ => return 1,
    };
    let end = tokens.iter().position(|token| *token == Token::Sign(last));
    end.map_or(tokens.len(), |end| end + 1)
}

fn metric_at_the_start<'a>(tokens: &[Token<'a>]) -> Option<&'a str> {
    let [Token::Word(word), after @ ..] = tokens else {
        return None;
    };
    let is_a_function = match after.first() {
        Some(Token::Sign('(')) => true,
        Some(Token::Word(next)) => is_one_of(next, &["by", "without"]),
        _ => false,
    };
    let is_a_number = word.starts_with(|c: char| c.is_ascii_digit() || c == '.');
    let is_reserved = is_one_of(word, &KEYWORDS) || is_one_of(word, &GROUPING);
    (!is_a_function && !is_a_number && !is_reserved).then_some(word)
}

fn metric_in_matchers<'a>(phrase: &[Token<'a>]) -> Option<&'a str> {
    phrase.windows(3).rev().find_map(|matcher| match *matcher {
        [
            Token::Word("__name__"),
            Token::Sign('='),
            Token::Text(metric, _),
        ] => Some(metric),
        _ => None,
    })
}

fn picker<'a>(phrase: &[Token<'a>]) -> Option<Picker<'a>> {
    phrase.windows(4).rev().find_map(|matcher| {
        let [
            Token::Word(label),
            _,
            Token::Sign('~'),
            Token::Text(text, quote),
        ] = *matcher
        else {
            return None;
        };
        text.contains("${stores.")
            .then_some(Picker { label, text, quote })
    })
}

fn is_one_of(word: &str, words: &[&str]) -> bool {
    words.iter().any(|known| known.eq_ignore_ascii_case(word))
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
