//! Hands each key, paste and click to the mode that is on.

use crossterm::event::{
    Event, KeyCode, KeyEvent, KeyModifiers, MouseButton, MouseEvent, MouseEventKind,
};
use tui_input::backend::crossterm::EventHandler;
use tui_input::{Input, InputRequest};

use super::dialog::Answer;
use super::{App, Command, Filter, Mode, Page, Scroll};
use crate::config::keys::Action;
use crate::fleet::text;
use crate::rollout::Intent;
use crate::tui::grid::Hit;
use crate::tui::theme::Colour;

const LONGEST_PASTE: usize = 1000;

impl App {
    pub fn handle(&mut self, event: &Event) {
        match event {
            Event::Key(KeyEvent {
                code: KeyCode::Char(key @ ('c' | 'z' | 'l')),
                modifiers: KeyModifiers::CONTROL,
                ..
            }) if *key != 'l' || self.action_of(event).is_none() => match (key, &self.mode) {
                ('c', Mode::Quit) => self.commands.push(Command::Quit),
                ('c', _) => self.quit(),
                ('z', _) => self.commands.push(Command::Suspend),
                _ => self.commands.push(Command::Repaint),
            },
            // A terminal sends alt-x as esc and x, so over a slow link a quick esc and x arrive as that.
            Event::Key(
                key @ KeyEvent {
                    code: KeyCode::Char(_),
                    modifiers,
                    ..
                },
            ) if modifiers.contains(KeyModifiers::ALT)
                && self.action_of(event).is_none()
                && !self.is_typing() =>
            {
                self.dispatch(&Event::Key(KeyCode::Esc.into()));
                self.dispatch(&Event::Key(KeyEvent::new(
                    key.code,
                    *modifiers - KeyModifiers::ALT,
                )));
            }
            Event::Key(_) | Event::Paste(_) => self.dispatch(event),
            Event::Mouse(mouse) => self.point(*mouse, event),
            _ => {}
        }
        self.update_fetches();
        self.arrange();
    }

    fn is_typing(&self) -> bool {
        matches!(self.mode, Mode::Filter(_) | Mode::Form(_))
    }

    fn action_of(&self, event: &Event) -> Option<Action> {
        match event {
            Event::Key(key) => self.config.keys.action(*key),
            Event::Mouse(MouseEvent {
                kind: MouseEventKind::ScrollDown,
                ..
            }) => Some(Action::Down),
            Event::Mouse(MouseEvent {
                kind: MouseEventKind::ScrollUp,
                ..
            }) => Some(Action::Up),
            _ => None,
        }
    }

    /// The mode is taken out, so an arm that does not put one back returns to the grid.
    fn dispatch(&mut self, event: &Event) {
        let (key, action) = (event.as_key_event(), self.action_of(event));
        let code = key.map(|key| key.code);
        let (enter, escape) = (code == Some(KeyCode::Enter), code == Some(KeyCode::Esc));
        let back = escape || action == Some(Action::Quit);
        self.message = None;
        match std::mem::replace(&mut self.mode, Mode::Grid) {
            Mode::Grid => action.into_iter().for_each(|action| self.act(action)),
            Mode::Range(_) if back => {}
            Mode::Range(anchor) => self.extend_range(anchor, action),
            Mode::Filter(_) if escape => self.filter = Filter::default(),
            Mode::Filter(_) if enter && self.filter.error().is_none() => self.go_to_first_match(),
            Mode::Filter(mut input) => {
                edit(&mut input, event);
                (self.filter, self.mode) = (Filter::new(input.value()), Mode::Filter(input));
            }
            Mode::Page(page, _)
                if back || enter || action.is_some_and(|action| opens(action) == Some(page)) => {}
            Mode::Page(Page::Causes(chosen), scroll) => self.act_on_causes(chosen, scroll, action),
            page @ Mode::Page(Page::Store, _) if action == Some(Action::Logs) => {
                self.open_logs(page)
            }
            Mode::Page(page, scroll) => {
                self.scroll(&scroll, action);
                if let Some(
                    step @ (Action::NextTrouble
                    | Action::PreviousTrouble
                    | Action::Left
                    | Action::Right),
                ) = action
                {
                    self.navigate(step);
                }
                self.mode = Mode::Page(page, scroll);
            }
            Mode::Picker(picker) => self.pick(picker, event, action),
            Mode::Logs(logs) => self.read_logs(logs, event, action),
            Mode::Form(_) if escape => {}
            Mode::Form(form) if enter => self.submit(form),
            Mode::Form(mut form) => {
                form.edit(event);
                self.mode = Mode::Form(form);
            }
            Mode::Move(..) | Mode::Proposing(..) | Mode::Recipes(_) if back => {}
            Mode::Recipes(recipes) if enter => self.submit_recipe(recipes),
            Mode::Recipes(mut recipes) => {
                recipes.edit(event, action);
                self.mode = Mode::Recipes(recipes);
            }
            Mode::Move(stores, mut input) => match input.value().parse() {
                Ok(wave) if enter => self.propose(Intent::Move { stores, wave }),
                _ => {
                    if !matches!(code, Some(KeyCode::Char(typed)) if !typed.is_ascii_digit()) {
                        edit(&mut input, event);
                    }
                    self.mode = Mode::Move(stores, input);
                }
            },
            Mode::Confirm(mut confirm) => match key.and_then(|key| confirm.answer(key)) {
                Some(Answer::Yes) => self.commit(confirm.change),
                Some(Answer::No) => self.say(Colour::Soft, "Cancelled: nothing was changed."),
                None => {
                    self.scroll(&confirm.scroll, action);
                    self.mode = Mode::Confirm(confirm);
                }
            },
            Mode::Refusal(_) | Mode::Failure(_) if back || enter => {}
            Mode::Refusal(_) if key.is_some() => self.dispatch(event),
            Mode::Quit if matches!(code, Some(KeyCode::Char('y' | 'Y'))) => {
                self.commands.push(Command::Quit)
            }
            Mode::Quit if back || matches!(code, Some(KeyCode::Char('n' | 'N'))) => {}
            unmoved @ (Mode::Proposing(..) | Mode::Refusal(_) | Mode::Failure(_) | Mode::Quit) => {
                self.mode = unmoved
            }
        }
    }

    pub(super) fn scroll(&self, scroll: &Scroll, action: Option<Action>) {
        let (line, page) = (scroll.get(), usize::from(self.size.height / 2).max(1));
        scroll.set(match action {
            Some(Action::Down) => line.saturating_add(1),
            Some(Action::Up) => line.saturating_sub(1),
            Some(Action::PageDown | Action::Mark) => line.saturating_add(page),
            Some(Action::PageUp) => line.saturating_sub(page),
            Some(Action::First) => 0,
            Some(Action::Last) => usize::MAX,
            _ => line,
        });
    }

    /// A click moves the cursor or marks. None answers a dialog.
    fn point(&mut self, mouse: MouseEvent, event: &Event) {
        let on_grid = matches!(self.mode, Mode::Grid | Mode::Range(_));
        let hit = match &self.table {
            Some(table) => self.row_at(table, mouse.column, mouse.row).map(Hit::Cell),
            None => self.layout.hit((mouse.column, mouse.row).into()),
        };
        match (mouse.kind, hit.filter(|_| on_grid)) {
            (MouseEventKind::ScrollDown | MouseEventKind::ScrollUp, _) => self.dispatch(event),
            (MouseEventKind::Down(button), Some(Hit::Cell(cell))) => {
                let marks = button == MouseButton::Right || cell == self.board.cursor;
                self.board.go_to(cell);
                if marks {
                    self.act(Action::Mark);
                }
            }
            (MouseEventKind::Down(_), Some(Hit::Band(zone))) => {
                self.board.go_to(self.board.shape.bands[zone].start);
                self.act(Action::MarkZone);
            }
            _ => {}
        }
    }
}

/// The page that a key opens, and so also closes.
pub fn opens(action: Action) -> Option<Page> {
    match action {
        Action::Help => Some(Page::Help),
        Action::Trend => Some(Page::Trend),
        Action::History => Some(Page::History),
        Action::Details => Some(Page::Store),
        _ => None,
    }
}

pub fn edit(input: &mut Input, event: &Event) {
    if let Event::Paste(pasted) = event {
        let typed = pasted
            .trim()
            .chars()
            .take(LONGEST_PASTE)
            .map(|c| if text::is_hazard(c) { ' ' } else { c });
        typed.for_each(|c| _ = input.handle(InputRequest::InsertChar(c)));
    } else {
        input.handle_event(event);
    }
}
