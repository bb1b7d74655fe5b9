//! Telling the time.

use jiff::Timestamp;

pub trait Clock: Send + Sync {
    /// The cluster's time, so that machines whose clocks differ still agree on deadlines.
    fn now(&self) -> Timestamp;
}
