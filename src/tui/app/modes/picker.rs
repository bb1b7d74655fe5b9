//! Choosing what to look at: a rollout, a workload, a namespace or a context.

use std::cmp::Reverse;

use nucleo_matcher::pattern::{CaseMatching, Normalization, Pattern};
use nucleo_matcher::{Config, Matcher, Utf32Str};
use tui_input::Input;

use crate::ops::workload::Reference;

#[derive(Default)]
pub struct Picker {
    /// `None` until a search begins, so that the letters that move still do.
    pub query: Option<Input>,
    /// It is kept by value, so that a list that is still loading cannot slip another under the cursor.
    pub chosen: Option<Choice>,
    pub connection: Connection,
}

/// How the switch to another context or namespace is going.
#[derive(Default)]
pub enum Connection {
    #[default]
    None,
    /// The ticket of the job, and the name of where it leads.
    Connecting(u64, String),
    Failed(String),
}

#[derive(Clone, PartialEq)]
pub enum Choice {
    Rollout(String),
    Workload(Reference),
    Context(String),
    Namespace(String),
}

impl Choice {
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Rollout(_) => "rollout",
            Self::Workload(_) => "workload",
            Self::Context(_) => "context",
            Self::Namespace(_) => "namespace",
        }
    }

    pub fn name(&self) -> String {
        match self {
            Self::Rollout(name) | Self::Context(name) | Self::Namespace(name) => name.clone(),
            Self::Workload(reference) => reference.to_string(),
        }
    }
}

impl Picker {
    pub fn search(&self) -> &str {
        self.query.as_ref().map_or("", |query| query.value().trim())
    }

    /// Keeps the choices that match the search, the best first.
    pub fn rank(&self, choices: Vec<Choice>) -> Vec<Choice> {
        let pattern = Pattern::parse(self.search(), CaseMatching::Ignore, Normalization::Smart);
        let mut matcher = Matcher::new(Config::DEFAULT);
        let mut scratch = Vec::new();
        let mut score =
            |words: &str| pattern.score(Utf32Str::new(words, &mut scratch), &mut matcher);
        let mut ranked = Vec::new();
        for choice in choices {
            let name = choice.name();
            let Some(with_kind) = score(&format!("{} {name}", choice.kind())) else {
                continue;
            };
            // A match in the name beats one that needs the kind, as `context prod` does.
            let is_exact = name == self.search();
            ranked.push(((is_exact, score(&name), with_kind), choice));
        }
        ranked.sort_by_key(|(rank, _)| Reverse(*rank));
        ranked.into_iter().map(|(_, choice)| choice).collect()
    }

    pub fn awaits(&self, ticket: u64) -> bool {
        matches!(self.connection, Connection::Connecting(awaited, _) if awaited == ticket)
    }

    pub fn position(&self, choices: &[Choice]) -> usize {
        choices
            .iter()
            .position(|choice| Some(choice) == self.chosen.as_ref())
            .unwrap_or(0)
    }
}
