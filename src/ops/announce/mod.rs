//! Tells the world of each line of history, beside the work and never in its way: as an Event, and to a webhook.

mod announcer;
mod format;
mod new_events;
mod queue;

pub use announcer::Announcer;
pub use new_events::NewEvents;
