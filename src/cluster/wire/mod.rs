//! Objects as the API server sends them, cut down to the fields in use. Every field may be missing, and the
//! rest, such as a node's images, are skipped without being kept.

mod managers;
mod node;
mod object;
mod owned;
mod pod;
pub mod protobuf;
pub mod stack;
mod surroundings;
mod whole;

pub use managers::{HAND_BACK_MANAGER, MANAGER, ManagedFields};
pub use node::Node;
pub use object::{Decode, Metadata, Wire};
pub use owned::{BYTES_KEY, ConfigMap, Deployment, Lease, TEXT_KEY};
pub use pod::Pod;
pub use surroundings::{Claim, Disk, LimitRange, Namespace, PriorityClass, StorageClass};
pub use whole::{DaemonSet, PlainDeployment, PlainSet, Whole, Wholes};
