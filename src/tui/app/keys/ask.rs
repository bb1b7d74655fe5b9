//! The keys of a question, and what its answer leads to.

use crate::rollout::intent::Intent;
use crate::tui::app::input::Press;
use crate::tui::app::modes::Mode;
use crate::tui::app::modes::ask::{Ask, Question};
use crate::tui::app::modes::back::Back;
use crate::tui::app::state::App;

impl App {
    pub(super) fn press_in_ask(&mut self, mut ask: Box<Ask>, press: Press) {
        let takes_digits = matches!(ask.question, Question::Wave(_));
        if press.is_escape() || (takes_digits && press.is_back()) {
            return;
        }
        if press.is_enter() {
            return self.take_answer(ask);
        }
        if !takes_digits || press.char().is_none_or(|c| c.is_ascii_digit()) {
            press.edit(&mut ask.typed);
            ask.error = None;
        }
        self.mode = Mode::Ask(ask);
    }

    fn choose_columns(&mut self, ask: Box<Ask>) {
        let named = ask.answer().split(',').map(str::trim);
        let keys: Vec<_> = named
            .filter(|key| !key.is_empty())
            .map(str::to_owned)
            .collect();
        let traits = self.traits();
        if let Err(cause) = keys.iter().try_for_each(|key| traits.check_known(key)) {
            return self.refuse_at(Back::Ask(ask), cause);
        }
        self.columns = keys;
        self.open_table();
    }

    fn take_answer(&mut self, ask: Box<Ask>) {
        let answer = ask.answer();
        let intent = match &ask.question {
            Question::Handover => return self.write_handover(answer),
            Question::Columns => return self.choose_columns(ask),
            Question::Wave(stores) => match answer.parse() {
                Ok(wave) => Ok(Intent::Move {
                    stores: stores.clone(),
                    wave,
                }),
                Err(_) => Err("type the number of a wave".to_owned()),
            },
        };
        match intent {
            Ok(intent) => self.propose(intent, Back::Ask(ask)),
            Err(cause) => self.refuse_at(Back::Ask(ask), cause),
        }
    }
}
