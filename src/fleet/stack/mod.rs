//! Objects of any kind, as a store's stack has them: as they are written, and as they are found.

mod claims;
mod live;
mod marks;
mod object;
mod resource;
mod services;
mod view;
mod workloads;
mod write;

pub use claims::{ClaimRequest, StorageClass};
pub use live::{JobState, Live, LiveState};
pub use marks::{Digest, Marks, is_kept};
pub use object::Object;
pub use resource::{ApiResource, Category};
pub use view::Stacks;
pub use write::{Edit, OthersFields, SecretPart, SecretValues, StackWrite};
