//! The keys of the view of every store against every rollout.

use crate::config::keys::Action;
use crate::tui::app::input::Press;
use crate::tui::app::modes::Mode;
use crate::tui::app::modes::stores::{Stores, Watched};
use crate::tui::app::state::App;
use crate::tui::jobs::Job;

impl App {
    pub(super) fn open_stores(&mut self) {
        if self.watched != Watched::All {
            self.watched = Watched::Some;
            self.start_job(Job::Widen);
        }
        let mut stores = Stores::default();
        stores.fill(&self.snapshot);
        self.mode = Mode::Stores(stores);
    }

    pub(super) fn press_in_stores(&mut self, stores: Stores, press: Press) {
        if press.is_back() {
            return;
        }
        match press.action {
            Some(Action::Stores) => return,
            Some(Action::Left) => stores.left.update(|left| left.saturating_sub(1)),
            Some(Action::Right) => stores.left.update(|left| left + 1),
            action => self.scroll(&stores.top, action),
        }
        self.mode = Mode::Stores(stores);
    }
}
