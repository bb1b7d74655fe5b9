//! The form that starts a release.

mod field;
mod request;
mod state;

pub use self::field::Field;
pub use self::state::{Form, Row, promotes_every};
