//! A user's pod template, kept whole, with the few edits that rollwave makes to it.

mod containers;
mod pod_template;
mod puller;
mod references;
mod restraints;
mod rules;
mod scheduling;
mod strings;

pub use self::pod_template::{FieldError, Fragment, Template};
pub use self::references::{Reference, Referent};
pub use self::rules::{Addition, Rule};
