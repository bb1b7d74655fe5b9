//! Follows the pages of the manual as a reader would, and compares what the commands print with what the pages show.

mod markdown;
mod output;
mod reader;

pub use self::reader::Reader;
