//! What the console is open on.

use crate::ops::workload::Reference;

#[derive(Clone, Debug, PartialEq)]
pub enum Focus {
    Rollout(String),
    Workload(Reference),
}
