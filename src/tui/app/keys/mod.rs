//! What each key and click does. `dispatch` hands it to the file for the mode that is on.

mod ask;
mod causes;
mod change;
mod cursor;
mod dialogs;
mod dispatch;
mod form;
mod grid;
mod handover;
mod logs;
mod mouse;
mod picker;
mod programs;
mod recipes;
mod stores;
mod yaml;
