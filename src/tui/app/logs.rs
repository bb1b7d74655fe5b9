//! A container's log: the newest lines, the place in them, and the search.

use std::cell::Cell;
use std::collections::VecDeque;

use crossterm::event::{Event, KeyCode};
use tui_input::Input;

use super::input::edit;
use super::{App, Mode};
use crate::config::keys::Action;
use crate::ops::logs::{Source, sources};
use crate::port::{LogRequest, PortError};
use crate::rollout::Name;
use crate::tui::fetch::{LOG_LINES_KEPT, LogChunk};
use crate::tui::jobs::Job;
use crate::tui::theme::Colour;

const FIRST_LINES: usize = 1000;

pub struct Logs {
    pub ticket: u64,
    pub store: Name,
    pub source: Source,
    pub previous: bool,
    pub flow: Flow,
    pub lines: VecDeque<String>,
    /// How many lines came before the first that is kept. Places count from the log's start, so that they hold still.
    pub dropped: usize,
    pub following: bool,
    /// The first line shown, which drawing keeps within bounds.
    pub top: Cell<usize>,
    pub search: Search,
    /// The match last gone to.
    pub found: Option<usize>,
    behind: Box<Mode>,
}

pub enum Flow {
    Open,
    Ended,
    Failed(PortError),
}

pub enum Search {
    Typing(Input),
    Kept(String),
}

impl Logs {
    pub fn take(&mut self, chunk: LogChunk) {
        match chunk {
            LogChunk::End(error) => self.flow = error.map_or(Flow::Ended, Flow::Failed),
            LogChunk::Lines { skipped, lines } => {
                self.lines.extend(lines);
                let excess = self.lines.len().saturating_sub(LOG_LINES_KEPT);
                self.lines.drain(..excess);
                self.dropped += skipped + excess;
            }
        }
    }

    /// In lower case.
    pub fn needle(&self) -> String {
        match &self.search {
            Search::Typing(input) => input.value().to_ascii_lowercase(),
            Search::Kept(words) => words.to_ascii_lowercase(),
        }
    }

    pub fn matches(&self) -> Vec<usize> {
        let needle = self.needle();
        let holds =
            |line: &String| !needle.is_empty() && line.to_ascii_lowercase().contains(&needle);
        (self.dropped..)
            .zip(&self.lines)
            .filter(|(_, line)| holds(line))
            .map(|(at, _)| at)
            .collect()
    }

    /// A new search begins at the newest match, as the end of a log tells most.
    fn find(&mut self, forward: bool) {
        let all = self.matches();
        let next = match self.found {
            Some(here) if forward => all.iter().find(|at| **at > here).or(all.first()),
            Some(here) => all.iter().rfind(|at| **at < here).or(all.last()),
            None => all.last(),
        };
        if let Some(&at) = next {
            (self.found, self.following) = (Some(at), false);
            self.top.set(at);
        }
    }
}

impl App {
    pub(super) fn open_logs(&mut self, behind: Mode) {
        let store = self.board.current().map(|item| item.name.clone());
        let Some((store, source)) = store.zip(sources(&self.pods()).into_iter().next()) else {
            self.mode = behind;
            return self.say(
                Colour::Warn,
                "No container has started here, so there is no log.",
            );
        };
        let mut logs = Box::new(Logs {
            ticket: 0,
            store,
            source,
            previous: false,
            flow: Flow::Open,
            lines: VecDeque::new(),
            dropped: 0,
            following: true,
            top: Cell::new(0),
            search: Search::Kept(String::new()),
            found: None,
            behind: Box::new(behind),
        });
        self.fetch_log(&mut logs);
        self.mode = Mode::Logs(logs);
    }

    fn fetch_log(&mut self, logs: &mut Logs) {
        self.tickets += 1;
        (
            logs.ticket,
            logs.flow,
            logs.dropped,
            logs.following,
            logs.found,
        ) = (self.tickets, Flow::Open, 0, true, None);
        logs.lines.clear();
        let (Source { pod, container, .. }, previous) = (logs.source.clone(), logs.previous);
        let request = LogRequest {
            pod,
            container,
            previous,
            follow: !previous,
            tail: Some(FIRST_LINES),
        };
        self.reading = true;
        self.start_job(Job::Log(Some((logs.ticket, request))));
    }

    pub(super) fn read_logs(&mut self, mut logs: Box<Logs>, event: &Event, action: Option<Action>) {
        let code = event.as_key_event().map(|key| key.code);
        match (&mut logs.search, code, action) {
            (Search::Typing(input), Some(KeyCode::Enter), _) => {
                (logs.search, logs.found) = (Search::Kept(input.value().to_owned()), None);
                logs.find(false);
            }
            (Search::Kept(words), Some(KeyCode::Esc), _) if words.is_empty() => {
                return self.mode = *logs.behind;
            }
            (_, Some(KeyCode::Esc), _) => {
                (logs.search, logs.found) = (Search::Kept(String::new()), None)
            }
            (Search::Typing(input), ..) => edit(input, event),
            (_, Some(KeyCode::Char('p')), _) => {
                logs.previous = !logs.previous;
                self.fetch_log(&mut logs);
            }
            (_, Some(KeyCode::Char('c')), _) => {
                let all = sources(&self.pods());
                let here = all.iter().position(|it| {
                    it.pod == logs.source.pod && it.container == logs.source.container
                });
                if let Some(next) = all.iter().cycle().nth(here.map_or(0, |at| at + 1)) {
                    (logs.source, logs.previous) = (next.clone(), false);
                    self.fetch_log(&mut logs);
                }
            }
            (_, Some(KeyCode::Char('f')), _) => match logs.flow {
                Flow::Open => logs.following = !logs.following,
                Flow::Ended | Flow::Failed(_) => self.fetch_log(&mut logs),
            },
            (.., Some(Action::Quit | Action::Logs)) => return self.mode = *logs.behind,
            (.., Some(Action::Filter)) => logs.search = Search::Typing(Input::default()),
            (.., Some(Action::NextTrouble)) => logs.find(true),
            (.., Some(Action::PreviousTrouble)) => logs.find(false),
            (.., Some(Action::Last)) => logs.following = true,
            _ => {
                logs.following &=
                    !matches!(action, Some(Action::Up | Action::PageUp | Action::First));
                self.scroll(&logs.top, action);
            }
        }
        self.mode = Mode::Logs(logs);
    }
}
