//! Opening the start form, and its keys.

use crate::tui::app::input::Press;
use crate::tui::app::modes::Mode;
use crate::tui::app::modes::back::Back;
use crate::tui::app::modes::form::Form;
use crate::tui::app::state::App;

impl App {
    fn blank_form(&self) -> Box<Form> {
        let record = self.status().map(|status| &status.record);
        Box::new(Form::new(
            self.rollout.clone(),
            record,
            self.config.defaults(),
        ))
    }

    pub(super) fn open_form(&mut self) {
        let mut form = self.blank_form();
        if let (Some(tour), Some(status)) = (self.tour(), self.status()) {
            form.follow(tour, &status.record);
        }
        self.mode = Mode::Form(form);
    }

    pub(super) fn open_hotfix(&mut self) -> Result<(), &'static str> {
        self.status().ok_or("no rollout is open")?;
        let mut stores = self.board.marked();
        if stores.is_empty() {
            stores = self.failed_stores();
        }
        if stores.is_empty() {
            return Err("no store has failed: mark the stores that are to get the hotfix first");
        }
        let mut form = self.blank_form();
        form.make_hotfix(stores);
        self.mode = Mode::Form(form);
        Ok(())
    }

    pub(super) fn press_in_form(&mut self, mut form: Box<Form>, press: Press) {
        if press.is_enter() {
            self.submit_form(form);
        } else if !press.is_escape() {
            form.edit(press);
            self.mode = Mode::Form(form);
        }
    }

    fn submit_form(&mut self, mut form: Box<Form>) {
        match form.request() {
            Ok((rollout, request)) => self.prepare(rollout, request, Back::Form(form)),
            Err(mistake) => {
                form.focus = mistake.row;
                self.refuse_at(Back::Form(form), mistake.cause);
            }
        }
    }
}
