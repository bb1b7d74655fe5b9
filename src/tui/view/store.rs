//! What every view says of the store under the cursor: its name, its state and its releases.

use super::cell_kind::CellKind;
use super::{palette, site, stack};
use crate::fleet::text::count;
use crate::fleet::{Pod, ReleaseNumber};
use crate::rollout::engine::{State, Store};
use crate::rollout::record::{Hold, Record};
use crate::tui::app::App;
use crate::tui::text::{self, StyledLine, field};
use crate::tui::theme::Colour;

/// The image that tells a release from its neighbours.
pub fn image(record: &Record, number: ReleaseNumber) -> String {
    let other = if number == record.release.number {
        record.predecessor()
    } else {
        Some(&record.release)
    };
    record.find_release(number).map_or_else(
        || format!("release {number}"),
        |release| release.image_against(other),
    )
}

pub fn tag(image: &str) -> &str {
    image.rsplit(':').next().unwrap_or(image)
}

fn release(record: &Record, number: Option<ReleaseNumber>) -> String {
    match number {
        Some(number) => format!("release {number}, {}", image(record, number)),
        None => "nothing".to_owned(),
    }
}

/// Its name, zone and wave.
pub fn title(app: &App) -> StyledLine {
    let Some(item) = app.board.current() else {
        return StyledLine::default();
    };
    let theme = &app.theme;
    let mut parts = vec![
        theme.bold(Colour::Text, &item.name).into(),
        theme.line(
            palette::zone_name(app, item.zone),
            &app.board.zones[item.zone],
        ),
    ];
    if let Some(store) = app.store() {
        let colour = palette::wave(app, store.wave);
        parts.push(theme.line(colour, format!("wave {}", store.wave)));
    }
    text::joined(parts, "  ")
}

/// Such as `failing 2m: CrashLoopBackOff, exit 1, 3 restarts`.
pub fn condition(app: &App, store: &Store, pods: &[&Pod]) -> (Colour, String) {
    let mut words = store.state.to_string();
    // It is the age of the store's trouble, and not of its hold.
    if let Some(since) = store.since.filter(|_| store.state != State::Held) {
        words += &format!(" {}", app.clock.age(since));
    }
    // A hold has a line of its own.
    let mut unheld = store.clone();
    unheld.hold = None;
    let remarks = unheld.remarks();
    if !remarks.is_empty() {
        words += &format!(": {remarks}");
    }
    if store.state == State::Failing
        && let Some((_, container)) = pods.iter().find_map(|pod| pod.fault())
    {
        if let Some(exit) = container.last_exit {
            words += &format!(", exit {}", exit.code);
        }
        if container.restarts > 0 {
            words += &format!(", {}", count(container.restarts as usize, "restart"));
        }
    }
    let colour = match app.status() {
        Some(status) => CellKind::of_store(status, store).look().health,
        None => Colour::Text,
    };
    (colour, words)
}

/// The same for the store under the cursor, with what its pods add.
pub fn current_condition(app: &App, store: &Store) -> (Colour, String) {
    // Finding a store's pods indexes the whole fleet, and only a failure has more to tell.
    if store.state == State::Failing {
        condition(app, store, &app.pods())
    } else {
        condition(app, store, &[])
    }
}

/// Such as `by ann 2h ago, until Tue 2 Mar 06:00Z: stocktaking`.
pub fn hold(app: &App, hold: &Hold) -> String {
    let mut words = format!("by {}", hold.by.as_deref().unwrap_or("somebody"));
    if let Some(since) = hold.since {
        words += &format!(" {} ago", app.clock.age(since));
    }
    if let Some(until) = hold.until {
        words += &until.strftime(", until %a %-d %b %H:%MZ").to_string();
    }
    words + ": " + hold.reason.as_deref().unwrap_or("no reason was given")
}

/// The few lines that the side panel has room for, and that the store's page begins with.
pub fn brief(app: &App) -> Vec<StyledLine> {
    let theme = &app.theme;
    let mut lines = vec![title(app)];
    if let (Some(status), Some(store)) = (app.status(), app.store()) {
        let record = &status.record;
        let (colour, words) = current_condition(app, store);
        lines.push(field(theme, "state", colour, words));
        if let Some(step) = stack::current_step(store) {
            lines.push(field(theme, "step", colour, step));
        }
        if let Some(held) = &store.hold {
            lines.push(field(theme, "held", Colour::Notice, hold(app, held)));
        }
        for (label, number) in [
            ("running", store.running),
            ("target", store.target),
            ("baseline", store.baseline),
        ] {
            lines.push(field(theme, label, Colour::Text, release(record, number)));
        }
    }
    if let Some(site) = app.site() {
        lines.extend(site::brief(app, &site));
    }
    lines
}
