//! Puts the YAML reader's errors in an operator's words.
//!
//! No message here quotes the text: the document that failed to parse may be a Secret.

use serde_saphyr::budget::BudgetBreach;
use serde_saphyr::granit_parser::{ErrorKind, ScanError};
use serde_saphyr::{Error, ExternalMessageSource};

use crate::input::error::Fault;

/// The deepest CRD schemas nest about 40 levels.
pub const MAX_DEPTH: usize = 100;
/// How much the aliases of one file may add to it.
pub const MAX_ALIAS_BYTES: usize = 32 << 20;

const TAB: &str = "a tab is not allowed here; indent with spaces";

pub fn explain(error: &Error) -> Fault {
    let line = error.location().map_or(1, |location| location.line());
    Fault::new(line as usize, cause(error))
}

fn cause(error: &Error) -> String {
    let cause = match error {
        Error::AliasError { error, .. } => return cause(error),
        Error::ExternalMessage { source, .. }
            if let ExternalMessageSource::Parser(error) = &**source =>
        {
            return syntax(error);
        }
        Error::Budget {
            breach: BudgetBreach::Depth { .. },
            ..
        } => return too_deep(),
        Error::Budget { .. } | Error::AliasReplayLimitExceeded { .. } => {
            return format!(
                "aliases expand beyond the limit of {} MiB",
                MAX_ALIAS_BYTES >> 20
            );
        }
        Error::UnknownAnchor { .. } => {
            "this alias has no anchor above it in its document; quote a value that starts with `*`"
        }
        Error::RecursiveReferencesRequireWeakTypes { .. } => {
            "this alias stands inside the value that it names"
        }
        Error::NonFiniteFloat { .. } => "this number is not finite; quote it if it is text",
        Error::InvalidScalar { .. } | Error::TaggedScalarCannotDeserializeIntoString { .. } => {
            "this value does not fit its tag"
        }
        _ => "not valid YAML or JSON",
    };
    cause.to_owned()
}

fn too_deep() -> String {
    format!("nests deeper than the limit of {MAX_DEPTH} levels")
}

fn syntax(error: &ScanError) -> String {
    use ErrorKind::*;
    let cause = match error.kind() {
        RecursionLimitExceeded => return too_deep(),
        TabNotAllowed
        | TabInBlockIndentation
        | TabInIndentation
        | TabInPlainScalar
        | TabAtBlockScalarStart => TAB,
        ExpectedBlockMappingKey
        | ExpectedBlockSequenceEntry
        | InvalidIndentation
        | BlockSequenceEntryNotAllowed => {
            "this does not line up with the lines above; check the indentation"
        }
        MappingValueNotAllowed | InvalidColonPlacement => {
            "a `:` is out of place; check the indentation, and quote any value that holds `: `"
        }
        SimpleKeyExpected | InvalidSimpleKey => {
            "expected `key: value`, with a space after the colon"
        }
        UnclosedQuotedScalar | DocumentIndicatorInQuotedScalar | InvalidQuotedScalarIndent => {
            "a quote is not closed"
        }
        InvalidTrailingSingleQuotedScalar | InvalidTrailingDoubleQuotedScalar => {
            "text follows a closing quote; a quote or a comma may be missing here or above"
        }
        UnknownQuotedScalarEscape => {
            "unknown `\\` escape; double the backslash, or use single quotes"
        }
        UnexpectedCharacter { .. } => "a value cannot start with this character; put it in quotes",
        ExpectedFlowMappingSeparator => "expected `,` or `}`",
        ExpectedFlowSequenceSeparator => "expected `,` or `]`",
        _ => return format!("not valid YAML or JSON: {}", error.info()),
    };
    cause.to_owned()
}

/// Names what a template or a paste left on the faulty line, which the parser sees only as bad syntax.
pub fn add_hint(mut fault: Fault, text: &str) -> Fault {
    let from_line = |line: usize| text.lines().skip(line.saturating_sub(1));
    if fault.cause == TAB {
        // After a bare value the parser blames the line where that value began.
        fault.line += from_line(fault.line)
            .position(|line| line.contains('\t'))
            .unwrap_or(0);
    }
    let faulty = from_line(fault.line).next().unwrap_or_default();
    let so_far = || text.lines().take(fault.line);
    if faulty.contains("{{") {
        fault.cause += "; if this is a template, render it first, as with `helm template`";
    } else if so_far().any(|line| line.trim_start().starts_with("//")) {
        fault.cause += "; note that `//` starts no comment in JSON or YAML";
    } else if let Some(above) = so_far().position(|line| line.contains('\u{a0}')) {
        let line = above + 1;
        fault.cause += &format!("; line {line} holds a no-break space, which YAML takes for text");
    }
    fault.or_fence(text)
}
