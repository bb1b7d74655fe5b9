//! The answer to "where would this pod land?", for each node and for a Deployment's replicas as a whole.

mod outlook;
mod placer;
mod replicas;
mod report;
mod rolling_update;
mod soft_rules;
mod verdict;

pub use replicas::Replicas;
pub use report::Preview;
pub use soft_rules::Likelihood;
pub use verdict::Verdict;
