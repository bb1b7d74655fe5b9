//! The keys of the page of causes.

use std::collections::BTreeSet;

use crate::config::keys::Action;
use crate::rollout::analysis::Group;
use crate::tui::app::modes::{Mode, Page};
use crate::tui::app::scroll::Scroll;
use crate::tui::app::state::App;
use crate::tui::theme::Colour;

impl App {
    /// Marking replaces the marks and returns to the grid, so that the next key acts on these stores alone.
    pub(super) fn act_on_causes(&mut self, chosen: usize, scroll: Scroll, action: Option<Action>) {
        let groups = self.causes();
        let count = groups.len().max(1);
        let page = |group: usize| Page::Causes(group % count);
        match (action, groups.get(chosen % count)) {
            (Some(Action::NextZone), _) => self.mode = Mode::top_of(page(chosen + 1)),
            (Some(Action::PreviousZone), _) => self.mode = Mode::top_of(page(chosen + count - 1)),
            (Some(Action::Mark), Some(group)) => {
                self.board.marks = group.stores.iter().cloned().collect();
            }
            (Some(Action::MarkMatches), Some(group)) => self.mark_those_waiting(group),
            _ => {
                self.scroll(&scroll, action);
                self.mode = Mode::Page(page(chosen), scroll);
            }
        }
    }

    fn mark_those_waiting(&mut self, group: &Group) {
        let waiting: BTreeSet<_> = group
            .findings
            .iter()
            .flat_map(|finding| &finding.waiting)
            .cloned()
            .collect();
        if waiting.is_empty() {
            let why = "No waiting store shares a trait of that group, so the marks are unchanged.";
            self.say(Colour::Warn, why);
        } else {
            self.board.marks = waiting;
        }
    }
}
