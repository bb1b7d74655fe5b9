//! A container's log: the newest lines, the place in them, and the search.

use std::cell::Cell;
use std::collections::VecDeque;

use tui_input::Input;

use crate::ops::logs::Source;
use crate::port::{LogRequest, PortError};
use crate::rollout::spec::StoreId;
use crate::tui::app::scroll::Scroll;
use crate::tui::fetch::{LOG_LINES_KEPT, LogChunk};

const FIRST_LINES: usize = 1000;

pub struct Logs {
    pub ticket: u64,
    pub store: StoreId,
    pub source: Source,
    /// Whether it is the log of the run before the container's last restart.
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
    /// The place on the store's page to return to, if the log was opened from there.
    pub store_page: Option<Scroll>,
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
    pub fn new(store: StoreId, source: Source, store_page: Option<Scroll>) -> Self {
        Self {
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
            store_page,
        }
    }

    /// Forgets the lines, and returns the request that fetches them afresh under this ticket.
    pub fn restart(&mut self, ticket: u64) -> LogRequest {
        self.ticket = ticket;
        self.flow = Flow::Open;
        self.lines.clear();
        self.dropped = 0;
        self.following = true;
        self.found = None;
        LogRequest {
            pod: self.source.pod.clone(),
            container: self.source.container.clone(),
            previous: self.previous,
            follow: !self.previous,
            tail: Some(FIRST_LINES),
        }
    }

    pub fn search_for(&mut self, words: String) {
        self.search = Search::Kept(words);
        self.found = None;
    }

    pub fn append(&mut self, chunk: LogChunk) {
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

    /// What is searched for, in lower case.
    pub fn needle(&self) -> String {
        match &self.search {
            Search::Typing(input) => input.value().to_ascii_lowercase(),
            Search::Kept(words) => words.to_ascii_lowercase(),
        }
    }

    /// The places of the lines that hold what is searched for.
    pub fn matches(&self) -> Vec<usize> {
        let needle = self.needle();
        if needle.is_empty() {
            return Vec::new();
        }
        (self.dropped..)
            .zip(&self.lines)
            .filter(|(_, line)| line.to_ascii_lowercase().contains(&needle))
            .map(|(at, _)| at)
            .collect()
    }

    /// A new search begins at the newest match, as the end of a log tells most.
    pub fn find(&mut self, forward: bool) {
        let all = self.matches();
        let next = match self.found {
            Some(here) if forward => all.iter().find(|at| **at > here).or(all.first()),
            Some(here) => all.iter().rfind(|at| **at < here).or(all.last()),
            None => all.last(),
        };
        if let Some(&at) = next {
            self.found = Some(at);
            self.following = false;
            self.top.set(at);
        }
    }
}
