//! The keys of the page of causes.

use std::collections::BTreeSet;

use super::{App, Mode, Page, Scroll};
use crate::config::keys::Action;
use crate::rollout::causes::{self, Group};
use crate::tui::theme::Colour;

impl App {
    pub fn causes(&self) -> Vec<Group> {
        self.survey()
            .map(|survey| causes::find(survey, &self.snapshot.fleet))
            .unwrap_or_default()
    }

    /// Marking replaces the marks and returns to the grid, so that the next key acts on these stores alone.
    pub(super) fn act_on_causes(&mut self, chosen: usize, scroll: Scroll, action: Option<Action>) {
        let groups = self.causes();
        let count = groups.len().max(1);
        let page = |chosen: usize, scroll| Mode::Page(Page::Causes(chosen % count), scroll);
        match (action, groups.get(chosen % count)) {
            (Some(Action::Causes), _) => {}
            (Some(Action::NextZone), _) => self.mode = page(chosen + 1, Scroll::new(0)),
            (Some(Action::PreviousZone), _) => self.mode = page(chosen + count - 1, Scroll::new(0)),
            (Some(Action::Mark), Some(group)) => {
                self.board.marks = group.stores.iter().cloned().collect()
            }
            (Some(Action::MarkMatches), Some(group)) => {
                let waiting: BTreeSet<_> = group
                    .findings
                    .iter()
                    .flat_map(|found| &found.waiting)
                    .cloned()
                    .collect();
                if waiting.is_empty() {
                    self.say(Colour::Warn, "No waiting store shares a trait of that group, so the marks are unchanged.");
                } else {
                    self.board.marks = waiting;
                }
            }
            _ => {
                self.scroll(&scroll, action);
                self.mode = page(chosen, scroll);
            }
        }
    }
}
