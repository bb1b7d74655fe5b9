//! What happens next. Start with [`step`], which reads from top to bottom:
//!
//! 1. [`catch_up`] has the stores judged, takes each store's transition, and works out the gates.
//! 2. A release that must undo itself is rolled back, or a stage that is due is promoted, or stores are admitted.
//! 3. `writes` carry out the admissions that are stored already.
//!
//! Whoever does that again and again keeps a [`Tracker`], which judges only the stores that have changed.

mod admissions;
mod admit;
mod catch_up;
mod check_results;
mod evidence;
mod fit;
mod hours;
mod logs;
pub mod preview;
mod promotion;
pub mod rollback;
mod step;
mod survey;
mod tracker;
mod transitions;
pub mod waves;
mod writes;

pub use catch_up::{Inputs, catch_up};
pub use check_results::CheckResults;
pub use evidence::{Evidence, Refusal};
pub use fit::{Fitter, members};
pub use hours::Hours;
pub use logs::LogToKeep;
pub use promotion::promote_next_stage;
pub use step::step;
pub use survey::{
    Errand, Freshness, Gate, Haste, Phase, Purpose, Selection, State, Store, Survey, Work,
    certificate_warning,
};
pub use tracker::Tracker;
pub use transitions::halt::halt_if_over_budget;
pub use transitions::roster::add_joiners;
pub use writes::{Task, handover, sample_pull_pod};
