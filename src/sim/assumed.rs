//! What the pods of a copy of a real fleet are assumed to do.

use std::collections::BTreeSet;
use std::sync::Arc;

use jiff::SignedDuration;

use crate::fleet::ReleaseNumber;

#[derive(Clone, Debug)]
pub struct Assumed {
    /// How long a pod takes to be ready, a Job to succeed, and images to be pulled.
    pub start: SignedDuration,
    pub fault: Option<Fault>,
}

/// A release whose pods crash on some stores, again and again.
#[derive(Clone, Debug)]
pub struct Fault {
    pub release: ReleaseNumber,
    /// Each is the value of the store's label.
    pub stores: Arc<BTreeSet<String>>,
    /// How long a pod works first.
    pub after: SignedDuration,
}
