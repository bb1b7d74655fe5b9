//! Draws the console: a file for each view, and here the plan of the screen.

mod affinity;
mod banner;
mod causes;
mod cells;
mod dialog;
mod footer;
mod form;
mod frame;
mod header;
mod help;
mod history;
mod inspection;
mod legend;
mod logs;
mod picker;
mod side;
mod stages;
mod store;
mod table;
pub mod text;
mod tour;
mod trend;
mod workload;

use ratatui::buffer::Buffer;
use ratatui::layout::{Margin, Position, Rect};

use super::app::{App, GridView, Mode, Page};
use super::theme::Colour;

/// From this width there is room for the side panel.
const WIDE: u16 = 120;
const AFFINITY_PANEL: u16 = 10;

/// Any of these may be empty: a short terminal loses the least needed first.
pub struct Areas {
    header: Rect,
    stages: Rect,
    banner: Rect,
    pub grid: Rect,
    side: Rect,
    /// The affinity of the marks, where there is no side panel to hold it.
    under: Rect,
    summary: Rect,
    message: Rect,
    legend: Rect,
    footer: Rect,
}

impl Areas {
    pub fn of(app: &App) -> Self {
        let screen = Rect::from((Position::ORIGIN, app.size));
        let mut rest = screen.inner(Margin::new(u16::from(screen.width > 2), 0));
        let from = |least: u16, rows: u16| if screen.height >= least { rows } else { 0 };
        let header = Rect {
            x: 0,
            width: screen.width,
            ..cut_top(&mut rest, 1)
        };
        cut_top(&mut rest, from(32, 1));
        let (stages, banner) = (
            cut_top(&mut rest, from(4, 1)),
            cut_top(&mut rest, from(8, 1)),
        );
        cut_top(&mut rest, from(32, 1));
        let (footer, legend) = (
            cut_bottom(&mut rest, from(5, 1)),
            cut_bottom(&mut rest, from(14, 1)),
        );
        let message = cut_bottom(&mut rest, from(10, 1));
        let side_width = if screen.width >= WIDE && rest.height >= 12 {
            (screen.width * 3 / 10).min(60)
        } else {
            0
        };
        let side = Rect {
            x: rest.right() - side_width,
            width: side_width,
            ..rest
        };
        rest.width -= side_width + if side.is_empty() { 0 } else { 2 };
        let summary = cut_bottom(&mut rest, from(6, 1) + from(12, 1));
        let wants_panel = matches!(app.grid_view, GridView::Affinity(_))
            && side.is_empty()
            && !app.board.marks.is_empty();
        let under = cut_bottom(
            &mut rest,
            if wants_panel {
                from(22, AFFINITY_PANEL)
            } else {
                0
            },
        );
        Self {
            header,
            stages,
            banner,
            grid: rest,
            side,
            under,
            summary,
            message,
            legend,
            footer,
        }
    }
}

fn cut_top(rest: &mut Rect, rows: u16) -> Rect {
    let cut = Rect {
        height: rows.min(rest.height),
        ..*rest
    };
    (rest.y, rest.height) = (cut.bottom(), rest.height - cut.height);
    cut
}

fn cut_bottom(rest: &mut Rect, rows: u16) -> Rect {
    let height = rows.min(rest.height);
    rest.height -= height;
    Rect {
        y: rest.bottom(),
        height,
        ..*rest
    }
}

pub fn draw(app: &App) -> Buffer {
    let mut screen = Buffer::empty(Rect::from((Position::ORIGIN, app.size)));
    let (areas, buffer) = (Areas::of(app), &mut screen);
    header::draw(app, areas.header, buffer);
    stages::draw(app, areas.stages, buffer);
    banner::draw(app, areas.banner, buffer);
    // The header and the banner stay in view whatever is open, as they say which cluster this is and how it is.
    let body = Rect {
        y: areas.banner.bottom(),
        height: areas.footer.y - areas.banner.bottom(),
        ..areas.grid
    };
    let body = Rect {
        width: areas.footer.width,
        ..body
    };
    if let Mode::Page(page, scroll) = &app.mode {
        let (title, lines) = match page {
            Page::Causes(chosen) => (
                "What the failures have in common",
                causes::page(app, *chosen),
            ),
            Page::Help => ("Keys", help::lines(app, body.width)),
            Page::Store => ("Store", store::page(app)),
            Page::Trend => (
                "Over time",
                trend::page(app, body.width.saturating_sub(4).into(), body.height.into()),
            ),
            Page::History => ("History", history::page(app)),
            Page::Affinity => ("Affinity preview", affinity::lines(app, usize::MAX)),
        };
        frame::page(app, title, lines, scroll, body, buffer);
    } else if let Mode::Logs(open) = &app.mode {
        logs::draw(app, open, body, buffer);
    } else {
        match &app.table {
            Some(shown) => table::draw(app, shown, areas.grid, buffer),
            None => cells::grid(app).draw(&app.layout, &app.theme, buffer),
        }
        side::draw(app, areas.side, buffer);
        affinity::draw_under(app, areas.under, buffer);
        text::put(store::summary(app), areas.summary, buffer);
        text::put(footer::message(app), areas.message, buffer);
        legend::draw(app, areas.legend, buffer);
    }
    footer::draw(app, areas.footer, buffer);
    match &app.mode {
        Mode::Picker(chosen) => picker::draw(app, chosen, body, buffer),
        Mode::Form(filled) | Mode::Proposing(_, Some(filled)) => {
            form::draw(app, filled, body, buffer)
        }
        Mode::Recipes(recipes) => workload::recipes(app, recipes, body, buffer),
        Mode::Move(stores, wave) => dialog::ask_wave(app, stores, wave, body, buffer),
        Mode::Confirm(confirm) => dialog::confirm(app, confirm, body, buffer),
        Mode::Refusal(cause) => dialog::notice(app, "Refused", Colour::Warn, cause, body, buffer),
        Mode::Failure(cause) => dialog::notice(app, "Failed", Colour::Bad, cause, body, buffer),
        Mode::Quit => dialog::quit(app, body, buffer),
        Mode::Grid
        | Mode::Range(_)
        | Mode::Filter(_)
        | Mode::Page(..)
        | Mode::Logs(_)
        | Mode::Proposing(_, None) => {}
    }
    app.theme.transliterate(buffer);
    screen
}
