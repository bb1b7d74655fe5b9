//! The whole screen.

use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};

use super::{
    affinity, ask, banner, causes, cells, confirm, dialog, footer, form, frame, header, help,
    history, inspection, legend, logs, message, picker, recipes, run, side, stages, store_page,
    stores, summary, table, trend, yaml,
};
use crate::tui::app::modes::back::Back;
use crate::tui::app::{App, Mode, Page, Scroll};
use crate::tui::areas::Areas;
use crate::tui::text;

pub fn draw(app: &App) -> Buffer {
    let mut screen = Buffer::empty(Rect::from((Position::ORIGIN, app.size)));
    let buffer = &mut screen;
    let areas = app.areas();
    header::draw(app, areas.header, buffer);
    stages::draw(app, areas.stages, buffer);
    banner::draw(app, areas.banner, buffer);
    match &app.mode {
        Mode::Page(page, scroll) => draw_page(app, *page, scroll, areas.body(), buffer),
        Mode::Logs(open) => logs::draw(app, open, areas.body(), buffer),
        Mode::Yaml(open) => yaml::draw(app, open, areas.body(), buffer),
        Mode::Stores(open) => stores::draw(app, open, areas.body(), buffer),
        _ => draw_stores(app, &areas, buffer),
    }
    footer::draw(app, areas.footer, buffer);
    draw_dialog(app, areas.body(), buffer);
    app.theme.transliterate(buffer);
    screen
}

fn draw_stores(app: &App, areas: &Areas, buffer: &mut Buffer) {
    match &app.table {
        Some(shown) => table::draw(app, shown, areas.grid, buffer),
        None => cells::grid(app).draw(&app.layout, &app.theme, buffer),
    }
    side::draw(app, areas.side, buffer);
    affinity::draw_panel(app, areas.affinity, buffer);
    text::put(summary::lines(app), areas.summary, buffer);
    text::put(message::line(app), areas.message, buffer);
    legend::draw(app, areas.legend, buffer);
}

fn draw_page(app: &App, page: Page, scroll: &Scroll, area: Rect, buffer: &mut Buffer) {
    let text_width = usize::from(area.width.saturating_sub(4));
    let (title, lines) = match page {
        Page::Causes(chosen) => (
            "What the failures have in common",
            causes::page(app, chosen),
        ),
        Page::Help => ("Keys", help::lines(app, area.width)),
        Page::Store => ("Store", store_page::lines(app)),
        Page::Events => ("Events", inspection::events_page(app)),
        Page::Trend => (
            "Over time",
            trend::page(app, text_width, area.height.into()),
        ),
        Page::History => ("History", history::page(app)),
        Page::StoreHistory => ("History of one store", history::store_page(app)),
        Page::Affinity => ("Affinity preview", affinity::lines(app, usize::MAX)),
    };
    frame::page(app, title, lines, scroll, area, buffer);
}

fn draw_dialog(app: &App, over: Rect, buffer: &mut Buffer) {
    match &app.mode {
        Mode::Picker(open) => picker::draw(app, open, over, buffer),
        Mode::Form(open) => form::draw(app, open, over, buffer),
        Mode::Proposing(proposing) => match &proposing.back {
            Back::Form(open) => form::draw(app, open, over, buffer),
            Back::Grid | Back::Ask(_) => {}
        },
        Mode::Recipes(open) => recipes::draw(app, open, over, buffer),
        Mode::Ask(open) => ask::draw(app, open, over, buffer),
        Mode::Confirm(open) => confirm::draw(app, open, over, buffer),
        Mode::Refusal(cause, offer) => dialog::refusal(app, cause, offer.as_deref(), over, buffer),
        Mode::Failure(cause) => dialog::failure(app, cause, over, buffer),
        Mode::Run(open) => run::draw(app, open, over, buffer),
        Mode::Quit => dialog::quit(app, over, buffer),
        Mode::Grid
        | Mode::Range(_)
        | Mode::Filter(_)
        | Mode::Page(..)
        | Mode::Logs(_)
        | Mode::Stores(_)
        | Mode::Yaml(_) => {}
    }
}
