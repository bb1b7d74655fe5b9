//! Plain, slim data about a cluster. Nothing here does I/O or reads a clock.

mod cache;
mod contact;
mod kind;
mod kubeconfigs;
pub mod labels;
mod look;
pub mod metrics;
pub mod needs;
pub mod node;
mod node_group;
mod nodes;
mod numbers;
pub mod objects;
mod on_demand;
mod plain_workload;
pub mod pod;
pub mod quantity;
pub mod resources;
pub mod selector;
pub mod spec;
pub mod stack;
pub mod surroundings;
mod table;
pub mod template;
pub mod text;
mod tree;
pub mod write;

pub use cache::{Event, Fleet, Look, StoreCluster};
pub use contact::{Contact, Trial, Trouble};
pub use kubeconfigs::{Kubeconfig, Kubeconfigs};
pub use labels::Labels;
pub use look::{Findings, Report};
pub use needs::Needs;
pub use node::Node;
pub use node_group::NodeGroup;

pub use numbers::{ReleaseNumber, Serial};
pub use objects::{Blob, ClusterId, Deployment, Lease, Meta, ReplicaSet, Stamp};
pub use on_demand::OnDemand;
pub use plain_workload::{Pace, PlainWorkload};
pub use pod::Pod;
pub use selector::Selector;
pub use table::{Change, Table};
pub use template::Template;
pub use write::Write;
