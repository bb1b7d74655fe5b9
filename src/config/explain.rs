//! Puts the TOML reader's errors in an operator's words.

use crate::fleet::text;
use crate::input::{InputError, Source};

pub fn explain(source: &Source, error: &toml::de::Error) -> InputError {
    let line = error.span().and_then(|span| source.line_at(span.start));
    let written = line
        .and_then(|line| source.text.lines().nth(line - 1))
        .unwrap_or_default();
    let message = error.message().trim();
    let cause = unknown(message).unwrap_or_else(|| with_key_and_hint(message, written));
    InputError {
        file: source.name.clone(),
        line,
        cause: text::plain(&cause).into_owned(),
    }
}

fn with_key_and_hint(message: &str, line: &str) -> String {
    let cause = message.replace('\n', "; ") + hint(line);
    match line.split_once('=') {
        Some((key, _)) if is_key(key.trim()) => {
            format!("{}: {cause}", text::shorten(key.trim(), 40))
        }
        _ => cause,
    }
}

/// What stands before the `=` of a broken line may be part of a token.
fn is_key(text: &str) -> bool {
    !text.is_empty()
        && text
            .chars()
            .all(|c| c.is_ascii_lowercase() || "-_.".contains(c))
}

pub fn at(source: &Source, offset: usize, cause: &str) -> InputError {
    InputError {
        file: source.name.clone(),
        line: source.line_at(offset),
        cause: text::plain(cause).into_owned(),
    }
}

/// serde says "unknown field `x`, expected one of `a`, `b`".
fn unknown(message: &str) -> Option<String> {
    let kind = if message.starts_with("unknown field") {
        "key"
    } else if message.starts_with("unknown variant") {
        "value"
    } else {
        return None;
    };
    let mut quoted = message.split('`').skip(1).step_by(2);
    let wrong = quoted.next()?;
    let known: Vec<_> = quoted.collect();
    let near = text::suggest(
        &wrong.to_lowercase().replace('_', "-"),
        known.iter().copied(),
    );
    let help = if near.is_empty() {
        format!("; here it can be {}", known.join(", "))
    } else {
        near
    };
    Some(format!("unknown {kind} `{wrong}`{help}"))
}

/// Names what a paste or another format's habits left on the line, which the reader sees only as bad syntax.
fn hint(line: &str) -> &'static str {
    let code = line.split('#').next().unwrap_or_default().trim();
    if code.contains(['“', '”', '‘', '’']) {
        "; use straight quotes"
    } else if code.contains('\u{a0}') || line.starts_with('\u{a0}') {
        "; the line holds a no-break space"
    } else if code.starts_with("```") {
        "; remove this Markdown fence"
    } else if code.starts_with("//") || code.starts_with(';') {
        "; a comment starts with #"
    } else if code.starts_with("[contexts.") && !code.contains(['"', '\'']) {
        "; quote the context, as in [contexts.\"prod-*\"]"
    } else if code.starts_with("[prometheus.") && !code.contains(['"', '\'']) {
        "; quote the address, as in [prometheus.\"https://HOST\"]"
    } else if code.contains(':') && !code.contains(['=', '[']) {
        "; this file is TOML: write key = \"value\""
    } else {
        ""
    }
}
