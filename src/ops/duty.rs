//! The kinds of work that only the holder of a Lease may do.

use crate::fleet::Labels;
use crate::rollout::spec::names;

/// No rollout has a dot in its name, so none can share the guard's Lease.
const ZONE_GUARD: &str = "zone.guard";

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Duty {
    /// Driving the rollout of this name.
    Rollout(String),
    /// Guarding every one-zone Deployment of the namespace.
    ZoneGuard,
}

impl Duty {
    /// Its name in the log, in the metrics and on its Lease.
    pub fn label(&self) -> &str {
        match self {
            Self::Rollout(name) => name,
            Self::ZoneGuard => ZONE_GUARD,
        }
    }

    pub(super) fn lease_name(&self) -> String {
        names::head(self.label())
    }

    pub(super) fn lease_labels(&self) -> Labels {
        names::owned(self.label())
    }
}
