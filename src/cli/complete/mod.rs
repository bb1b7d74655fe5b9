//! Shell completion. The shell calls back for each word, so that names can come from the cluster.

mod answer;
mod names;
mod words;

pub use answer::answer;
