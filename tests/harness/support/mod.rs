//! What the black-box tests share: the real binary, one rollout as an operator sees it, and what the stores ran.

mod app;
mod binary;
mod journal;
mod manifests;
mod manual;
mod placed;
pub mod stack;
mod status;

pub use self::app::{App, NAMESPACE};
pub use self::binary::{
    Call, DIFFERS, ERROR, Job, NOT_YET, Outcome, STOPPED, USAGE, project_file, rollwave,
};
pub use self::manifests::{deployment, squatter};
pub use self::manual::Reader;
pub use self::placed::Placed;
pub use self::status::Status;
