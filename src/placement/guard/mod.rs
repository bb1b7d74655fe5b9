//! The zone guard's rules: it keeps a Deployment in one zone, and moves it when that zone cannot serve.

mod decide;
mod node_history;
mod room;
mod standing;

pub use decide::{Decision, decide};
pub use node_history::NodeHistory;
pub use standing::Standing;
