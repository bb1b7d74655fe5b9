//! The keys of a log.

use tui_input::Input;

use crate::config::keys::Action;
use crate::ops::logs::sources;
use crate::rollout::spec::StoreId;
use crate::tui::app::input::Press;
use crate::tui::app::modes::Mode;
use crate::tui::app::modes::logs::{Flow, Logs, MOST_STORES, Search};
use crate::tui::app::state::App;
use crate::tui::jobs::Job;
use crate::tui::theme::Colour;

impl App {
    pub(super) fn open_logs(&mut self, stores: Vec<StoreId>) {
        let wanted = stores.len();
        let pods = self.pods_on(&stores);
        let first_sources = pods.iter().map(|pods| sources(pods).into_iter().next());
        let found: Vec<_> = stores
            .into_iter()
            .zip(first_sources)
            .filter_map(|(store, source)| Some((store, source?)))
            .take(MOST_STORES)
            .collect();
        if found.is_empty() {
            let place = if wanted > 1 {
                "on those stores"
            } else {
                "here"
            };
            let words = format!("No container has started {place}, so there is no log.");
            return self.say(Colour::Warn, words);
        }
        let mut logs = Box::new(Logs::new(found, wanted));
        self.fetch_log(&mut logs);
        self.mode = Mode::Logs(logs);
    }

    fn fetch_log(&mut self, logs: &mut Logs) {
        let ticket = self.new_ticket();
        let feeds = logs.restart(ticket);
        self.is_fetching_log = true;
        self.start_job(Job::Log(Some((ticket, feeds))));
    }

    pub(super) fn press_in_logs(&mut self, mut logs: Box<Logs>, press: Press) {
        match &mut logs.search {
            Search::Kept(words) if words.is_empty() && press.is_escape() => return,
            Search::Kept(_) | Search::Typing(_) if press.is_escape() => {
                logs.search_for(String::new())
            }
            Search::Typing(input) if press.is_enter() => {
                let words = input.value().to_owned();
                logs.search_for(words);
                logs.find(false);
            }
            Search::Typing(input) => press.edit(input),
            Search::Kept(_) => match press.char() {
                Some('p') => self.toggle_previous_run(&mut logs),
                Some('c') => self.go_to_next_container(&mut logs),
                Some('f') => self.follow_or_reload(&mut logs),
                _ => return self.act_in_logs(logs, press.action),
            },
        }
        self.mode = Mode::Logs(logs);
    }

    fn act_in_logs(&mut self, mut logs: Box<Logs>, action: Option<Action>) {
        match action {
            Some(Action::Quit | Action::Logs) => return,
            Some(Action::Filter) => logs.search = Search::Typing(Input::default()),
            Some(Action::NextTrouble) => logs.find(true),
            Some(Action::PreviousTrouble) => logs.find(false),
            Some(Action::Last) => logs.following = true,
            Some(Action::Up | Action::PageUp | Action::First) => {
                logs.following = false;
                self.scroll(&logs.top, action);
            }
            _ => self.scroll(&logs.top, action),
        }
        self.mode = Mode::Logs(logs);
    }

    fn toggle_previous_run(&mut self, logs: &mut Logs) {
        logs.previous = !logs.previous;
        self.fetch_log(logs);
    }

    fn go_to_next_container(&mut self, logs: &mut Logs) {
        let stores: Vec<_> = logs
            .sources
            .iter()
            .map(|(store, _)| store.clone())
            .collect();
        for ((_, shown), pods) in logs.sources.iter_mut().zip(self.pods_on(&stores)) {
            let all = sources(&pods);
            let here = all
                .iter()
                .position(|source| source.pod == shown.pod && source.container == shown.container);
            let after = here.and_then(|at| all.get(at + 1));
            if let Some(next) = after.or(all.first()) {
                *shown = next.clone();
            }
        }
        logs.previous = false;
        self.fetch_log(logs);
    }

    fn follow_or_reload(&mut self, logs: &mut Logs) {
        match logs.flow {
            Flow::Open => logs.following = !logs.following,
            Flow::Ended | Flow::Failed(_) => self.fetch_log(logs),
        }
    }
}
