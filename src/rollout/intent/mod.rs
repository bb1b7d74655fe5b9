//! What an operator can ask for, and the record that results. [`apply`] hands each verb to its file.

mod apply;
mod approval;
mod edit;
mod effect;
mod eject;
mod enroll;
mod floors;
mod hold;
mod move_stores;
mod older_driver;
mod pause;
mod promote;
mod prune;
mod recover;
mod rejection;
mod request;
mod restart;
mod resume;
mod retry;
mod rollback;
mod set;
mod start;

pub use apply::apply;
pub use effect::{Applied, Effect};
pub use promote::stage_title;
pub use recover::check_not_ahead;
pub use rejection::Rejection;
pub use request::{AskedBy, Intent, Origin, Request, Start, Target};
pub use rollback::hidden_release;
