//! What a console on a simulated fleet says under the grid.

use super::tour::Tour;
use crate::ops::remote::Remote;

#[derive(Clone)]
pub enum Guide {
    Demo(Tour),
    Rehearsal(Remote),
}
