//! What the console is open on.

use crate::ops::preview::Reference;

#[derive(Clone, Debug, PartialEq)]
pub enum Focus {
    Rollout(String),
    Workload(Reference),
}
