//! The grid: cells in labelled bands. It knows nothing of what they stand for.

mod draw;
mod layout;

pub use self::draw::{Band, Cell, Grid, Tone};
pub use self::layout::{Hit, Layout, Shape};
