//! The keys that change a workload that is no rollout.

use crate::config::keys::Action;
use crate::placement::recipes;
use crate::tui::app::input::Press;
use crate::tui::app::modes::Mode;
use crate::tui::app::modes::back::Back;
use crate::tui::app::modes::recipes::Recipes;
use crate::tui::app::state::App;
use crate::tui::change::Request;

impl App {
    pub(super) fn change_workload(&mut self, action: Action) -> Result<(), String> {
        let workload = self.plain_workload().ok_or("the workload is gone")?;
        match action {
            Action::Drive => self.drive(),
            Action::RollBackRelease => self.prepare_placement(recipes::Request::Undo),
            Action::Promote => {
                recipes::check(workload)?;
                self.mode = Mode::Recipes(Recipes::new(self.zones_with_a_mark()));
            }
            _ => return Err(format!("{} is not a rollout", workload.title())),
        }
        Ok(())
    }

    fn zones_with_a_mark(&self) -> Vec<String> {
        let board = &self.board;
        let marked = board
            .items
            .iter()
            .filter(|item| board.marks.contains(&item.name));
        let mut zones: Vec<_> = marked
            .map(|item| board.zones[item.zone].to_string())
            .collect();
        zones.dedup();
        zones
    }

    pub(super) fn press_in_recipes(&mut self, mut recipes: Recipes, press: Press) {
        if press.is_back() {
            return;
        }
        if press.is_enter() {
            match recipes.request(self.config.defaults().zone_label) {
                Ok(request) => return self.prepare_placement(request),
                Err(cause) => recipes.error = Some(cause),
            }
        } else {
            recipes.edit(press);
        }
        self.mode = Mode::Recipes(recipes);
    }

    fn prepare_placement(&mut self, request: recipes::Request) {
        if let Some(workload) = &self.workload {
            let request = Request::Place(workload.reference.clone(), request);
            self.prepare(String::new(), request, Back::Grid);
        }
    }
}
