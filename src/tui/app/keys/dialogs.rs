//! The keys of the small dialogs: the start form, the wave to move to, a confirmation, and quitting.

use tui_input::Input;

use crate::rollout::intent::Intent;
use crate::rollout::spec::StoreId;
use crate::tui::app::input::Press;
use crate::tui::app::modes::Mode;
use crate::tui::app::modes::confirm::{Answer, Confirm};
use crate::tui::app::modes::form::Form;
use crate::tui::app::state::{App, Command};
use crate::tui::theme::Colour;

impl App {
    pub(super) fn press_in_form(&mut self, mut form: Box<Form>, press: Press) {
        if press.is_enter() {
            self.submit_form(form);
        } else if !press.is_escape() {
            form.edit(press);
            self.mode = Mode::Form(form);
        }
    }

    pub(super) fn press_in_move(&mut self, stores: Vec<StoreId>, mut typed: Input, press: Press) {
        if press.is_back() {
            return;
        }
        if press.is_enter()
            && let Ok(wave) = typed.value().parse()
        {
            return self.propose(Intent::Move { stores, wave });
        }
        if press.char().is_none_or(|c| c.is_ascii_digit()) {
            press.edit(&mut typed);
        }
        self.mode = Mode::Move(stores, typed);
    }

    pub(super) fn press_in_confirm(&mut self, mut confirm: Box<Confirm>, press: Press) {
        match press
            .event
            .as_key_event()
            .and_then(|key| confirm.answer(key))
        {
            Some(Answer::Yes) => self.commit(confirm.change),
            Some(Answer::No) => self.say(Colour::Soft, "Cancelled: nothing was changed."),
            None => {
                self.scroll(&confirm.scroll, press.action);
                self.mode = Mode::Confirm(confirm);
            }
        }
    }

    pub(super) fn press_in_quit(&mut self, press: Press) {
        let is_yes = matches!(press.char(), Some('y' | 'Y'));
        let is_no = matches!(press.char(), Some('n' | 'N')) || press.is_back();
        if is_yes {
            self.commands.push(Command::Quit);
        } else if !is_no {
            self.mode = Mode::Quit;
        }
    }
}
