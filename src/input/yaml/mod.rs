//! YAML and JSON as kubectl reads them. serde-saphyr does the reading, and a compact tree keeps the result.

mod explain;
mod node;
mod parse;
mod spelling;
mod tree;

pub(super) use node::Node;
pub(super) use parse::parse;
pub(super) use tree::Tree;
