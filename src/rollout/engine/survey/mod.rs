//! How a rollout stands once its record has caught up: each store's state, the gates and the phase. See [`Survey`].

mod assess;
mod errands;
mod freshness;
mod gate;
mod news;
mod pending;
mod phase;
mod queue;
mod reasons;
mod schedule;
mod selection;
mod soak;
mod store;
mod totals;
mod whole;
mod work;

pub use errands::{Errand, Haste, Purpose};
pub use gate::Gate;
pub use news::certificate_warning;
pub use selection::Selection;
pub use store::{State, Store, Work};
pub use totals::{Counted, holds_slot};
pub use whole::{Freshness, Phase, Survey};
