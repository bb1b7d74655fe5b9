//! Where a change was asked for.

use super::ask::Ask;
use super::form::Form;

/// A change that is refused or cancelled returns here, so that nothing has to be typed again.
#[derive(Default)]
pub enum Back {
    #[default]
    Grid,
    Form(Box<Form>),
    Ask(Box<Ask>),
}
