//! Hands each key, paste and click to the mode that is on.

use crossterm::event::{Event, KeyCode, KeyEvent, KeyModifiers, MouseEventKind};

use crate::config::keys::Action;
use crate::tui::app::input::Press;
use crate::tui::app::modes::{Mode, Page};
use crate::tui::app::scroll::Scroll;
use crate::tui::app::state::{App, Command};

impl App {
    pub fn handle(&mut self, event: &Event) {
        match event {
            Event::Key(key) => self.on_key(*key),
            Event::Paste(_) => self.dispatch(event),
            Event::Mouse(mouse) => self.on_mouse(*mouse),
            _ => {}
        }
        self.update_fetches();
        self.arrange();
    }

    fn on_key(&mut self, key: KeyEvent) {
        let is_bound =
            self.config.keys.action(key).is_some() || self.config.commands.find(key).is_some();
        if key.modifiers == KeyModifiers::CONTROL {
            match key.code {
                KeyCode::Char('c') => return self.interrupt(),
                KeyCode::Char('z') => return self.commands.push(Command::Suspend),
                KeyCode::Char('l') if !is_bound => return self.commands.push(Command::Repaint),
                _ => {}
            }
        }
        // A terminal sends alt-x as esc and x, so over a slow link a quick esc and x arrive as alt-x.
        let is_alt_letter =
            key.modifiers.contains(KeyModifiers::ALT) && matches!(key.code, KeyCode::Char(_));
        if is_alt_letter && !is_bound && !self.mode.is_typing() {
            let without_alt = KeyEvent::new(key.code, key.modifiers - KeyModifiers::ALT);
            self.dispatch(&Event::Key(KeyCode::Esc.into()));
            self.dispatch(&Event::Key(without_alt));
        } else {
            self.dispatch(&Event::Key(key));
        }
    }

    /// A second ctrl-c answers the question that the first one raised.
    fn interrupt(&mut self) {
        if matches!(self.mode, Mode::Quit) {
            self.commands.push(Command::Quit);
        } else {
            self.quit();
        }
    }

    fn action_of(&self, event: &Event) -> Option<Action> {
        match event {
            Event::Key(key) => self.config.keys.action(*key),
            Event::Mouse(mouse) if mouse.kind == MouseEventKind::ScrollDown => Some(Action::Down),
            Event::Mouse(mouse) if mouse.kind == MouseEventKind::ScrollUp => Some(Action::Up),
            _ => None,
        }
    }

    /// The mode is taken out, so a handler that does not put one back returns to the grid.
    pub(super) fn dispatch(&mut self, event: &Event) {
        let press = Press {
            event,
            action: self.action_of(event),
        };
        self.message = None;
        match std::mem::replace(&mut self.mode, Mode::Grid) {
            Mode::Grid => match press.action {
                Some(action) => self.act(action),
                None => self.run_user_command(press),
            },
            Mode::Yaml(yaml) => self.press_in_yaml(yaml, press),
            Mode::Stores(stores) => self.press_in_stores(stores, press),
            Mode::Run(run) => self.press_in_run(run, press),
            Mode::Range(anchor) => self.press_in_range(anchor, press),
            Mode::Filter(input) => self.press_in_filter(input, press),
            Mode::Page(page, scroll) => self.press_on_page(page, scroll, press),
            Mode::Picker(picker) => self.press_in_picker(picker, press),
            Mode::Logs(logs) => self.press_in_logs(logs, press),
            Mode::Form(form) => self.press_in_form(form, press),
            Mode::Recipes(recipes) => self.press_in_recipes(recipes, press),
            Mode::Ask(ask) => self.press_in_ask(ask, press),
            Mode::Confirm(confirm) => self.press_in_confirm(confirm, press),
            Mode::Quit => self.press_in_quit(press),
            Mode::Refusal(cause, offer) => self.press_in_refusal(cause, offer, press),
            Mode::Proposing(proposing) if press.is_back() => self.mode = proposing.back.into(),
            Mode::Failure(_) if press.is_back() || press.is_enter() => {}
            unchanged @ (Mode::Proposing(_) | Mode::Failure(_)) => self.mode = unchanged,
        }
        if matches!(self.mode, Mode::Grid)
            && let Some(scroll) = self.store_page.take()
        {
            self.mode = Mode::Page(Page::Store, scroll);
        }
    }

    /// Returns whether the key may be one that opens something for this store.
    fn open_from_store_page(&mut self, press: Press) -> bool {
        match press.action {
            Some(Action::Logs) => {
                let this_store = self.board.current().map(|item| item.name.clone());
                self.open_logs(Vec::from_iter(this_store));
            }
            Some(
                action @ (Action::Yaml | Action::Events | Action::Shell | Action::StoreHistory),
            ) => self.act(action),
            None => self.run_user_command(press),
            Some(_) => return false,
        }
        true
    }

    fn press_on_page(&mut self, page: Page, scroll: Scroll, press: Press) {
        if press.is_back() || press.is_enter() || page.is_toggled_by(press.action) {
            return;
        }
        if let Page::Causes(chosen) = page {
            return self.act_on_causes(chosen, scroll, press.action);
        }
        if page == Page::Store && self.open_from_store_page(press) {
            self.store_page = Some(scroll);
            return;
        }
        match press.action {
            Some(
                step @ (Action::NextTrouble
                | Action::PreviousTrouble
                | Action::Left
                | Action::Right),
            ) => {
                self.move_cursor(step);
            }
            action => self.scroll(&scroll, action),
        }
        self.mode = Mode::Page(page, scroll);
    }
}
