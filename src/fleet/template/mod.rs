//! A user's pod template, kept whole, with the few edits that rollwave makes to it.

mod containers;
mod pod_template;
mod puller;
mod restraints;
mod rules;
mod scheduling;
mod strings;
mod tree;

pub use self::pod_template::{FieldError, Fragment, Template};
pub use self::rules::{Addition, Rule};
