//! What is wrong with a file, and where.

use std::fmt;

/// A fault in a user's file. Displays as `file:line: cause`, or `file: cause`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct InputError {
    pub file: String,
    pub line: Option<usize>,
    pub cause: String,
}

impl InputError {
    pub fn new(file: &str, line: Option<usize>, cause: impl Into<String>) -> Self {
        // A cause may name a key or a column, and must stay one line whatever those hold.
        Self {
            file: file.to_owned(),
            line,
            cause: cause.into().replace(char::is_control, " "),
        }
    }
}

impl fmt::Display for InputError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            Some(line) => write!(f, "{}:{line}: {}", self.file, self.cause),
            None => write!(f, "{}: {}", self.file, self.cause),
        }
    }
}

impl std::error::Error for InputError {}

/// An error from a parser, which knows the line but not the file.
#[derive(Debug, Clone)]
pub(super) struct Fault {
    pub line: usize,
    pub cause: String,
}

impl Fault {
    pub fn new(line: usize, cause: impl Into<String>) -> Self {
        Self {
            line,
            cause: cause.into(),
        }
    }

    /// Blames a Markdown fence on the faulty line, which comes along when a file is copied from a chat or a wiki.
    pub fn or_fence(mut self, text: &str) -> Self {
        let faulty = text.lines().nth(self.line.saturating_sub(1));
        if faulty.is_some_and(|line| line.starts_with("```")) {
            self.cause = "this is a Markdown fence; remove it".to_owned();
        }
        self
    }

    pub fn in_file(self, file: &str) -> InputError {
        InputError::new(file, Some(self.line), self.cause)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_error_is_one_line_that_starts_with_its_place() {
        assert_eq!(
            InputError::new("a.csv", Some(3), "bad\ncell").to_string(),
            "a.csv:3: bad cell"
        );
        assert_eq!(
            InputError::new("a.csv", None, "is empty").to_string(),
            "a.csv: is empty"
        );
    }
}
