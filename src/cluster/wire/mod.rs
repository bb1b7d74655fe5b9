//! Objects as the API server sends them, cut down to the fields in use. Every field may be missing, and the
//! rest, such as `managedFields` and a node's images, are skipped without being kept.

mod node;
mod object;
mod owned;
mod pod;
mod surroundings;
mod whole;

pub use node::Node;
pub use object::Wire;
pub use owned::{BYTES_KEY, ConfigMap, Deployment, Lease, ReplicaSet, TEXT_KEY};
pub use pod::Pod;
pub use surroundings::{Claim, Disk, LimitRange, Namespace, PriorityClass};
pub use whole::{DaemonSet, PlainDeployment, PlainSet, Whole, Wholes};
