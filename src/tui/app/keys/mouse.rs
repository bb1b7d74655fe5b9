//! The mouse. A click moves the cursor or marks, and never answers a dialog.

use crossterm::event::{Event, MouseButton, MouseEvent, MouseEventKind};
use ratatui::layout::Position;

use crate::config::keys::Action;
use crate::tui::app::modes::Mode;
use crate::tui::app::state::App;
use crate::tui::grid::Hit;

impl App {
    pub(super) fn on_mouse(&mut self, mouse: MouseEvent) {
        let is_on_grid = matches!(self.mode, Mode::Grid | Mode::Range(_));
        match mouse.kind {
            MouseEventKind::ScrollDown | MouseEventKind::ScrollUp => {
                self.dispatch(&Event::Mouse(mouse))
            }
            MouseEventKind::Down(button) if is_on_grid => {
                self.click(button, Position::new(mouse.column, mouse.row))
            }
            _ => {}
        }
    }

    fn click(&mut self, button: MouseButton, at: Position) {
        let hit = match &self.table {
            Some(table) => self.row_at(table, at).map(Hit::Cell),
            None => self.layout.hit(at),
        };
        match hit {
            Some(Hit::Cell(cell)) => {
                let is_second_click = cell == self.board.cursor;
                self.board.go_to(cell);
                if is_second_click || button == MouseButton::Right {
                    self.act(Action::Mark);
                }
            }
            Some(Hit::Band(zone)) => {
                self.board.go_to(self.board.shape.bands[zone].start);
                self.act(Action::MarkZone);
            }
            None => {}
        }
    }
}
