//! The two lines under the grid, about the store under the cursor.

use super::{affinity, site, store, workload};
use crate::rollout::engine::{State, Store};
use crate::rollout::record::Record;
use crate::tui::app::App;
use crate::tui::text::{self, StyledLine};
use crate::tui::theme::Colour;

pub fn lines(app: &App) -> [StyledLine; 2] {
    let [first, second] = describe(app).map(|(colour, words)| app.theme.line(colour, words));
    [text::joined([store::title(app), first], "  "), second]
}

fn describe(app: &App) -> [(Colour, String); 2] {
    if let Some(preview) = app.preview() {
        return affinity::summary(app, preview);
    }
    if let (Some(status), Some(store)) = (app.status(), app.store()) {
        let second = match &store.hold {
            Some(hold) if !store.is_down() => {
                (Colour::Notice, format!("held {}", store::hold(app, hold)))
            }
            _ => serving(&status.record, store),
        };
        return [store::current_condition(app, store), second];
    }
    let nothing = || (Colour::Soft, String::new());
    let Some(node) = app.site().and_then(|site| site.lone_node()) else {
        return [nothing(), nothing()];
    };
    let pods = match &app.workload {
        Some(open) => workload::summary(&open.occupancy, &node.name),
        None => nothing(),
    };
    [site::readiness(node), pods]
}

fn serving(record: &Record, store: &Store) -> (Colour, String) {
    if store.state == State::Gone {
        return (Colour::Soft, String::new());
    }
    if !store.online {
        let words = "its node is out of reach; it catches up on return";
        return (Colour::Soft, words.to_owned());
    }
    match store.running.map(|number| store::image(record, number)) {
        Some(image) if store.running == store.target => {
            (Colour::Soft, format!("{image} is serving here"))
        }
        Some(image) => (Colour::Soft, format!("{image} is still serving here")),
        None if store.is_down() => (Colour::Bad, "no pod is serving here".to_owned()),
        None => (Colour::Soft, "no pod is serving here yet".to_owned()),
    }
}
