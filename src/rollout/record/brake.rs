//! A pause or a halt. Either stops admissions, but no rollback.

use std::fmt;

use jiff::Timestamp;
use serde::Serialize;

use crate::fleet::text;
use crate::rollout::spec::StoreId;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Brake {
    pub kind: BrakeKind,
    pub at: Timestamp,
    pub by: String,
    pub reason: Option<String>,
    /// The stores whose failure caused a halt.
    pub stores: Vec<StoreId>,
    /// Those of them that have come up since.
    pub recovered: Vec<StoreId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum BrakeKind {
    /// An operator asked for it.
    Paused,
    /// rollwave set it, for too many failures or a change to an adopted workload.
    Halted,
}

impl Brake {
    pub fn new(kind: BrakeKind, at: Timestamp, by: &str, reason: Option<String>) -> Self {
        Self {
            kind,
            at,
            by: by.to_owned(),
            reason,
            stores: Vec::new(),
            recovered: Vec::new(),
        }
    }
}

impl fmt::Display for Brake {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.kind {
            BrakeKind::Paused => write!(f, "paused by {}", self.by)?,
            BrakeKind::Halted => f.write_str("halted")?,
        }
        if let Some(reason) = &self.reason {
            write!(f, ": {reason}")?;
        }
        match self.recovered.as_slice() {
            [] => Ok(()),
            [store] => write!(f, "; {store} has since come up"),
            stores => write!(f, "; {} have since come up", text::some_of(stores, 3)),
        }
    }
}
