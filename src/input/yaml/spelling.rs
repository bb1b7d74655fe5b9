//! Respells the few tags and unquoted words that serde-saphyr and kubectl would read differently.

use std::borrow::Cow;
use std::ops::Range;

use serde_saphyr::granit_parser::{self, Event, Parser, ScalarStyle, Span};

/// kubectl knows these in lower case, in upper case and with a capital. serde-saphyr knows them in any case.
const KEYWORDS: [&str; 9] = ["y", "n", "yes", "no", "on", "off", "true", "false", "null"];

/// Every line stays where it is. A syntax error is left for the real reading to report.
pub fn respell(text: &str) -> Cow<'_, str> {
    let options = granit_parser::options! { emit_comments: false };
    let events = Parser::new_from_str_with_options(text, options).map_while(Result::ok);
    let mut respelt = String::new();
    let mut copied = 0;
    for (place, spelling) in events.filter_map(|(event, span)| correction(event, span)) {
        respelt.push_str(&text[copied..place.start]);
        respelt.push_str(&spelling);
        copied = place.end;
    }
    if copied == 0 {
        return Cow::Borrowed(text);
    }
    Cow::Owned(respelt + &text[copied..])
}

/// The bytes to replace, and what to put there.
fn correction(event: Event, span: Span) -> Option<(Range<usize>, String)> {
    let Event::Scalar(word, style, _, tag) = event else {
        return None;
    };
    // With any other tag, such as `!!timestamp`, a scalar is text.
    if let Some(tag) = tag
        && !matches!(tag.core_suffix(), Some("int" | "float" | "bool" | "null"))
    {
        return Some((span.tag_span()?.byte_range()?, "!!str".to_owned()));
    }
    if style != ScalarStyle::Plain {
        return None;
    }
    Some((span.byte_range()?, unambiguous(&word)?))
}

fn unambiguous(word: &str) -> Option<String> {
    if !word
        .chars()
        .all(|c| c.is_ascii_alphanumeric() || "+-._".contains(c))
    {
        return None;
    }
    if is_keyword_in_odd_case(word) {
        return Some(format!("'{word}'"));
    }
    if !word.starts_with(|c: char| c.is_ascii_digit() || "+-.".contains(c)) {
        return None;
    }
    let number = word.replace('_', "").to_lowercase();
    // A commit such as `5e10234` is too large for a float, and so is text to kubectl.
    if number.parse().is_ok_and(f64::is_infinite) {
        return Some(format!("'{word}'"));
    }
    // kubectl also takes `0X1F`, and an underscore anywhere in a number.
    let is_odd_number =
        number != word && serde_saphyr::from_str::<serde_json::Number>(&number).is_ok();
    if is_odd_number { Some(number) } else { None }
}

fn is_keyword_in_odd_case(word: &str) -> bool {
    let is_keyword = KEYWORDS
        .iter()
        .any(|keyword| word.eq_ignore_ascii_case(keyword));
    is_keyword && word != word.to_uppercase() && word[1..] != word[1..].to_lowercase()
}
