//! Draws the console. `screen` puts it together from a file for each part.

mod affinity;
mod ask;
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
mod next_key;
mod palette;
mod picker;
mod pod;
mod recipes;
mod run;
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
mod yaml;

pub use self::screen::draw;
