//! The question before a command of the user's own is run.

use std::cell::Cell;

use crate::rollout::spec::StoreId;
use crate::tui::program::Program;

pub struct Run {
    /// The command's name in the config.
    pub name: String,
    pub store: StoreId,
    pub marked: Vec<StoreId>,
    pub program: Box<Program>,
    /// Drawing sets this, so that a `y` typed ahead runs nothing.
    pub legible: Cell<bool>,
}

impl Run {
    pub fn new(name: &str, store: StoreId, marked: Vec<StoreId>, program: Program) -> Self {
        Self {
            name: name.to_owned(),
            store,
            marked,
            program: Box::new(program),
            legible: Cell::new(false),
        }
    }
}
