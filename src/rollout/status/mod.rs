//! What every screen and all JSON show. Nothing here changes a record. See [`Status`].

mod awaited;
pub mod decisions;
mod failures;
pub mod next_step;
mod rollout;
mod stages;
mod store_history;
mod store_table;
mod summary;

pub use awaited::{Awaited, Headway};
pub use failures::Failures;
pub use rollout::Status;
pub use stages::Tally;
pub use store_history::StoreHistory;
pub use store_table::{Standing, StoreRow, StoreTable};
