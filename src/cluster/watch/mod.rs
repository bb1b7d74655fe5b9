//! Watches that prove that they are alive.
//!
//! kube's watcher reconnects in silence, so a dead link looks like a quiet cluster. Each watch here lasts a few
//! seconds, and a feed whose watch has not been answered again in time reports itself lost and lists afresh.

mod feeds;
mod fields;
mod intake;
mod items;
mod object;
mod source;

pub use feeds::feed;
pub use source::Extent;
