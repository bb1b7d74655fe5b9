//! The log of a container, or of one on each of several stores: the newest lines, the place in them, and the search.

use std::cell::Cell;
use std::collections::VecDeque;

use tui_input::Input;

use crate::ops::logs::Source;
use crate::port::{LogRequest, PortError};
use crate::rollout::spec::StoreId;
use crate::tui::fetch::{LOG_LINES_KEPT, LogChunk, LogFeed};

/// How many lines are fetched at first, of all stores together.
const FIRST_LINES: usize = 1000;
/// Each log takes a connection to the API server, and one from there to its store.
pub const MOST_STORES: usize = 50;

pub struct Logs {
    pub ticket: u64,
    /// The container that is read on each store.
    pub sources: Vec<(StoreId, Source)>,
    /// How many stores were asked for. Those with no container, and those beyond the most, are not read.
    pub wanted: usize,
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
    pub fn new(sources: Vec<(StoreId, Source)>, wanted: usize) -> Self {
        Self {
            ticket: 0,
            sources,
            wanted,
            previous: false,
            flow: Flow::Open,
            lines: VecDeque::new(),
            dropped: 0,
            following: true,
            top: Cell::new(0),
            search: Search::Kept(String::new()),
            found: None,
        }
    }

    /// Forgets the lines, and returns what fetches them afresh under this ticket.
    pub fn restart(&mut self, ticket: u64) -> Vec<LogFeed> {
        self.ticket = ticket;
        self.flow = Flow::Open;
        self.lines.clear();
        self.dropped = 0;
        self.following = true;
        self.found = None;
        let feed = |(store, source): &(StoreId, Source)| LogFeed {
            request: LogRequest {
                previous: self.previous,
                follow: !self.previous,
                tail: Some(FIRST_LINES / self.sources.len()),
                ..source.request()
            },
            label: (self.wanted > 1).then(|| store.to_string()),
        };
        self.sources.iter().map(feed).collect()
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
