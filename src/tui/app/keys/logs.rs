//! The keys of a log.

use tui_input::Input;

use crate::config::keys::Action;
use crate::ops::logs::sources;
use crate::tui::app::input::Press;
use crate::tui::app::modes::logs::{Flow, Logs, Search};
use crate::tui::app::modes::{Mode, Page};
use crate::tui::app::scroll::Scroll;
use crate::tui::app::state::App;
use crate::tui::jobs::Job;
use crate::tui::theme::Colour;

impl App {
    /// `store_page` is the place on the store's page, if that is where the key was pressed.
    pub(super) fn open_logs(&mut self, store_page: Option<Scroll>) {
        let source = sources(&self.pods()).into_iter().next();
        let (Some(item), Some(source)) = (self.board.current(), source) else {
            self.close_logs(store_page);
            return self.say(
                Colour::Warn,
                "No container has started here, so there is no log.",
            );
        };
        let mut logs = Box::new(Logs::new(item.name.clone(), source, store_page));
        self.fetch_log(&mut logs);
        self.mode = Mode::Logs(logs);
    }

    fn close_logs(&mut self, store_page: Option<Scroll>) {
        self.mode = match store_page {
            Some(scroll) => Mode::Page(Page::Store, scroll),
            None => Mode::Grid,
        };
    }

    fn fetch_log(&mut self, logs: &mut Logs) {
        let ticket = self.new_ticket();
        let request = logs.restart(ticket);
        self.is_fetching_log = true;
        self.start_job(Job::Log(Some((ticket, request))));
    }

    pub(super) fn press_in_logs(&mut self, mut logs: Box<Logs>, press: Press) {
        match &mut logs.search {
            Search::Kept(words) if words.is_empty() && press.is_escape() => {
                return self.close_logs(logs.store_page);
            }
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
            Some(Action::Quit | Action::Logs) => return self.close_logs(logs.store_page),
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
        let all = sources(&self.pods());
        let here = all.iter().position(|source| {
            source.pod == logs.source.pod && source.container == logs.source.container
        });
        let after = here.and_then(|at| all.get(at + 1));
        if let Some(next) = after.or(all.first()) {
            logs.source = next.clone();
            logs.previous = false;
            self.fetch_log(logs);
        }
    }

    fn follow_or_reload(&mut self, logs: &mut Logs) {
        match logs.flow {
            Flow::Open => logs.following = !logs.following,
            Flow::Ended | Flow::Failed(_) => self.fetch_log(logs),
        }
    }
}
