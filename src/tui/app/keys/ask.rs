//! The keys of a question, and what its answer leads to.

use crossterm::event::KeyCode;

use crate::rollout::intent::Intent;
use crate::rollout::spec::{Assignment, StoreId};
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
        let takes_several = matches!(ask.question, Question::Details(_));
        match press.code() {
            Some(KeyCode::Tab) if takes_several => ask.begin_another(),
            Some(KeyCode::Backspace) if ask.step_back() => {}
            Some(KeyCode::Char(other)) if takes_digits && !other.is_ascii_digit() => {}
            _ => press.edit(&mut ask.typed),
        }
        ask.error = None;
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
            Question::HoldUntil(stores) => Ok(Intent::HoldUntil {
                stores: stores.clone(),
                until: answer.to_owned(),
            }),
            Question::Details(stores) => set_details(stores, &ask),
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

fn set_details(stores: &[StoreId], ask: &Ask) -> Result<Intent, String> {
    let details: Vec<Assignment> = ask.answers().map(str::parse).collect::<Result<_, _>>()?;
    if details.is_empty() {
        return Err("type COLUMN=VALUE".to_owned());
    }
    Ok(Intent::Set {
        stores: stores.to_vec(),
        details,
    })
}
