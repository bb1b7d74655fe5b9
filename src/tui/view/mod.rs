//! Draws the console. `screen` puts it together from a file for each part.

mod affinity;
mod banner;
mod causes;
mod cell_kind;
mod cells;
mod confirm;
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
mod message;
mod picker;
mod pod;
mod recipes;
mod screen;
mod side;
mod stages;
mod store;
mod store_page;
mod summary;
mod table;
mod tour;
mod trend;
mod workload;

pub use self::screen::draw;
