//! Which things have colours. Waves and zones take turns, so that a colour never means both.

use crate::rollout::spec::Stage;
use crate::tui::app::{App, Colouring};
use crate::tui::theme::Colour;

/// `None` unless the cells are coloured by zone.
pub fn zone(app: &App, index: usize) -> Option<Colour> {
    (app.colouring == Colouring::Zone).then(|| Colour::zone(index))
}

pub fn zone_name(app: &App, index: usize) -> Colour {
    zone(app, index).unwrap_or(Colour::Text)
}

pub fn wave(app: &App, wave: Stage) -> Colour {
    match app.status() {
        Some(status) if app.colouring == Colouring::Wave => {
            Colour::wave(wave, status.record.last_stage)
        }
        _ => Colour::Text,
    }
}
