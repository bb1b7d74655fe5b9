//! The keys of the small dialogs: a confirmation, a refusal, and quitting.

use crate::tui::app::input::Press;
use crate::tui::app::modes::Mode;
use crate::tui::app::modes::confirm::{Answer, Confirm, Focus};
use crate::tui::app::modes::forced::{self, Forced};
use crate::tui::app::state::{App, Command};
use crate::tui::theme::Colour;

impl App {
    pub(super) fn press_in_confirm(&mut self, mut confirm: Box<Confirm>, press: Press) {
        let is_text = confirm.focus == Focus::Reason && press.char().is_some();
        match confirm.press(press) {
            Some(Answer::Yes) => self.commit(confirm.into_change()),
            Some(Answer::No) => {
                self.say(Colour::Soft, "Cancelled: nothing was changed.");
                self.mode = confirm.back.into();
            }
            Some(Answer::ByForce) => {
                if let Some(forced) = confirm.forced {
                    self.propose_forced(*forced);
                }
            }
            None => {
                if !is_text {
                    self.scroll(&confirm.scroll, press.action);
                }
                self.mode = Mode::Confirm(confirm);
            }
        }
    }

    /// Any key but its own closes a refusal too, and then does what it does on the grid.
    pub(super) fn press_in_refusal(
        &mut self,
        cause: String,
        offer: Option<Box<Forced>>,
        press: Press,
    ) {
        if press.is_back() || press.is_enter() {
            return;
        }
        match offer {
            Some(forced) if press.char() == Some(forced::KEY) => self.propose_forced(*forced),
            // Over a store's page it only closes the refusal, as the grid is out of sight.
            _ if self.store_page.is_some() => {}
            _ if press.code().is_some() => self.dispatch(press.event),
            _ => self.mode = Mode::Refusal(cause, offer),
        }
    }

    pub(super) fn press_in_quit(&mut self, press: Press) {
        let is_yes = matches!(press.char(), Some('y' | 'Y'));
        if is_yes {
            self.commands.push(Command::Quit);
        } else if !press.is_no() {
            self.mode = Mode::Quit;
        }
    }
}
