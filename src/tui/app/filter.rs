//! Which stores the operator is looking for.

use regex_lite::{Regex, RegexBuilder};

use crate::fleet::{Fleet, Selector};
use crate::rollout::engine::State;

#[derive(Default)]
pub struct Filter {
    pub text: String,
    test: Test,
}

#[derive(Default)]
enum Test {
    #[default]
    All,
    Name(Regex),
    Labels(Selector),
    State(String),
    /// Matches nothing, so that a slip cannot mark the whole fleet.
    Invalid(String),
}

impl Filter {
    pub fn new(text: &str) -> Self {
        let text = text.trim();
        let test = if text.is_empty() {
            Test::All
        } else if text == "-l" {
            Test::Invalid("a selector must follow, such as tier=gold".to_owned())
        } else if let Some(selector) = text.strip_prefix("-l ") {
            selector.parse().map_or_else(Test::Invalid, Test::Labels)
        } else if let Some(state) = text.strip_prefix("state:") {
            Test::State(state.trim().to_lowercase())
        } else {
            let regex = RegexBuilder::new(text).case_insensitive(true).build();
            regex.map_or_else(|error| Test::Invalid(error.to_string()), Test::Name)
        };
        Self {
            text: text.to_owned(),
            test,
        }
    }

    pub fn is_on(&self) -> bool {
        !self.text.is_empty()
    }

    pub fn error(&self) -> Option<&str> {
        if let Test::Invalid(cause) = &self.test {
            Some(cause)
        } else {
            None
        }
    }

    pub fn accepts(&self, name: &str, state: Option<State>, fleet: &Fleet) -> bool {
        match &self.test {
            Test::All => true,
            Test::Name(regex) => regex.is_match(name),
            Test::Labels(selector) => fleet
                .nodes
                .get(name)
                .is_some_and(|node| selector.matches(&node.labels)),
            Test::State(wanted) => state.is_some_and(|state| state.to_string() == *wanted),
            Test::Invalid(_) => false,
        }
    }
}
