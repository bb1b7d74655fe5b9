//! Choosing what to look at: a rollout, a workload, a namespace or a context.

use std::cmp::Reverse;

use crossterm::event::{Event, KeyCode};
use nucleo_matcher::pattern::{CaseMatching, Normalization, Pattern};
use nucleo_matcher::{Config, Matcher, Utf32Str};
use tui_input::Input;

use super::input::edit;
use super::{App, Focus, Mode, Scroll};
use crate::config::keys::Action;
use crate::fleet::{PlainWorkload, labels};
use crate::ops::preview::Reference;
use crate::tui::fetch::Destination;
use crate::tui::jobs::Job;

#[derive(Default)]
pub struct Picker {
    /// `None` until a search begins, so that the letters that move still do.
    pub query: Option<Input>,
    /// Kept by value, so that a list that is still loading cannot slip another under the cursor.
    chosen: Option<Choice>,
    pub connection: Connection,
}

#[derive(Default)]
pub enum Connection {
    #[default]
    None,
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

impl App {
    pub(super) fn open_picker(&mut self) {
        self.mode = Mode::Picker(Box::default());
        self.start_job(Job::Browse);
    }

    /// Those that match the search, the best first.
    pub fn choices(&self, picker: &Picker) -> Vec<Choice> {
        let (fleet, query) = (
            &self.snapshot.fleet,
            picker
                .query
                .as_ref()
                .map_or("", |query| query.value().trim()),
        );
        let workload = |it: &PlainWorkload| Choice::Workload(Reference::from(it));
        let all = (self.snapshot.rollouts.keys().cloned().map(Choice::Rollout))
            .chain(
                fleet
                    .plain_deployments
                    .iter()
                    .chain(fleet.daemon_sets.iter())
                    .map(workload),
            )
            .chain(self.contexts.iter().cloned().map(Choice::Context))
            .chain(
                self.namespaces
                    .iter()
                    .flatten()
                    .flatten()
                    .cloned()
                    .map(Choice::Namespace),
            );
        let pattern = Pattern::parse(query, CaseMatching::Ignore, Normalization::Smart);
        let (mut matcher, mut scratch) = (Matcher::new(Config::DEFAULT), Vec::new());
        let mut score =
            |words: &str| pattern.score(Utf32Str::new(words, &mut scratch), &mut matcher);
        let mut ranked = Vec::new();
        for choice in all {
            let name = choice.name();
            // A match in the name beats one that needs the kind, as `context prod` does.
            let rank = (
                name == query,
                score(&name),
                score(&format!("{} {name}", choice.kind())),
            );
            ranked.extend(rank.2.map(|_| (Reverse(rank), choice)));
        }
        ranked.sort_by_key(|(rank, _)| *rank);
        let unlisted = matches!(self.namespaces, Some(Err(_))) && labels::is_dns_word(query);
        let typed = unlisted.then(|| Choice::Namespace(query.to_owned()));
        ranked
            .into_iter()
            .map(|(_, choice)| choice)
            .chain(typed)
            .collect()
    }

    pub(super) fn pick(&mut self, mut picker: Box<Picker>, event: &Event, action: Option<Action>) {
        use Action::{Down, Filter, First, Last, PageDown, PageUp, Quit, Up};
        let (code, choices) = (
            event.as_key_event().map(|key| key.code),
            self.choices(&picker),
        );
        let typed = picker.query.is_some() && matches!(code, Some(KeyCode::Char(_)));
        let at = Scroll::new(picker.position(&choices));
        match (code, action.filter(|_| !typed)) {
            (Some(KeyCode::Esc), _) | (_, Some(Quit)) => return,
            (Some(KeyCode::Enter), _) => match choices.get(at.get()).cloned() {
                Some(_) if self.has_unfinished_work() => {
                    return self.refuse("this console is driving unfinished work");
                }
                Some(Choice::Rollout(name)) => return self.open(Focus::Rollout(name)),
                Some(Choice::Workload(reference)) => return self.open(Focus::Workload(reference)),
                Some(Choice::Context(name)) if name == self.place.context => return,
                Some(Choice::Namespace(name)) if name == self.place.namespace => return,
                Some(Choice::Context(context)) => picker.connection = self.travel(context, None),
                Some(Choice::Namespace(name)) => {
                    picker.connection = self.travel(self.place.context.clone(), Some(name))
                }
                None => {}
            },
            (_, Some(Up | Down | PageUp | PageDown | First | Last)) => {
                self.scroll(&at, action);
                picker.chosen = choices.get(at.get()).or(choices.last()).cloned();
            }
            (_, Some(Filter)) => picker.query = Some(Input::default()),
            _ => {
                edit(picker.query.get_or_insert_default(), event);
                (picker.chosen, picker.connection) = (None, Connection::None);
            }
        }
        self.mode = Mode::Picker(picker);
    }

    fn travel(&mut self, context: String, namespace: Option<String>) -> Connection {
        self.tickets += 1;
        let name = namespace.clone().unwrap_or_else(|| context.clone());
        self.start_job(Job::Connect(
            self.tickets,
            Destination { context, namespace },
        ));
        Connection::Connecting(self.tickets, name)
    }

    /// Whether the operator still wants to go where this ticket leads.
    pub fn awaits(&self, ticket: u64) -> bool {
        matches!(&self.mode, Mode::Picker(picker) if picker.awaits(ticket))
    }
}
