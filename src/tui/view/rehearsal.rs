//! The line that tells a rehearsal from the real thing, with its time and its speed.

use jiff::tz::TimeZone;

use crate::tui::app::App;
use crate::tui::text::StyledLine;
use crate::tui::theme::Colour;

pub fn line(app: &App) -> Option<StyledLine> {
    let controls = *app.remote()?.borrow();
    let zone = app
        .status()?
        .record
        .policy()
        .shared_time_zone()
        .ok()
        .flatten();
    let time = app.clock.now().to_zoned(zone.unwrap_or(TimeZone::UTC));
    let pace = if controls.has_ended {
        "nothing more happens".to_owned()
    } else {
        controls.speed.to_string()
    };
    let words = format!(" {}, {pace}", time.strftime("%a %-d %b %H:%M:%S %Z"));
    let badge = app.theme.badge(Colour::Notice, "rehearsal");
    Some(vec![badge, app.theme.span(Colour::Notice, words)].into())
}
