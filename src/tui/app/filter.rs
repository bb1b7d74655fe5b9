//! Which stores the operator is looking for.

use regex_lite::{Regex, RegexBuilder};

use crate::fleet::Selector;
use crate::rollout::engine::State;
use crate::rollout::spec::{Condition, Traits};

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
    /// Its keys are of labels or of the inventory's columns, as are a condition's.
    Selector(Selector),
    Condition(Condition),
    State(String),
    /// Matches nothing, so that a slip cannot mark the whole fleet.
    Invalid(String),
}

impl Filter {
    pub fn new(text: &str, traits: &Traits) -> Self {
        let text = text.trim();
        let test = if text.is_empty() {
            Test::All
        } else if text == "-l" {
            Test::Invalid("a selector must follow, such as tier=gold".to_owned())
        } else if let Some(selector) = text.strip_prefix("-l ") {
            selector.parse().map_or_else(Test::Invalid, Test::Selector)
        } else if let Some(state) = text.strip_prefix("state:") {
            Test::State(state.trim().to_lowercase())
        } else if text.contains('=') {
            known_condition(text, traits).map_or_else(Test::Invalid, Test::Condition)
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

    /// The label or column that it asks about, if it asks about one.
    pub fn key(&self) -> Option<&str> {
        match &self.test {
            Test::Condition(condition) => Some(&condition.key),
            _ => None,
        }
    }

    pub fn accepts(&self, name: &str, state: Option<State>, traits: &Traits) -> bool {
        match &self.test {
            Test::All => true,
            Test::Name(regex) => regex.is_match(name),
            Test::Selector(selector) => traits.matches(name, selector),
            Test::Condition(condition) => traits.meets(name, condition),
            Test::State(wanted) => state.is_some_and(|state| state.to_string() == *wanted),
            Test::Invalid(_) => false,
        }
    }
}

/// With a slip in its key or a list for its value, `KEY!=VALUE` would match the whole fleet.
fn known_condition(text: &str, traits: &Traits) -> Result<Condition, String> {
    let condition: Condition = text.parse()?;
    traits.check(&condition)?;
    Ok(condition)
}
