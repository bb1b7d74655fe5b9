//! A node. A field that is added here is added in `protobuf.rs` too.

use serde::Deserialize;

use super::object::{Conditions, Metadata, Object, Wire};
use crate::fleet;
use crate::fleet::node::{Pressure, Taint};
use crate::fleet::resources::Quantities;

pub type Node = Object<NodeSpec, NodeStatus>;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct NodeSpec {
    pub(super) taints: Vec<Taint>,
    pub(super) unschedulable: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct NodeStatus {
    pub(super) allocatable: Quantities,
    pub(super) conditions: Conditions,
    pub(super) node_info: NodeInfo,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct NodeInfo {
    #[serde(rename = "bootID")]
    pub(super) boot_id: String,
    pub(super) kubelet_version: String,
    pub(super) kernel_version: String,
    pub(super) container_runtime_version: String,
}

impl Wire for Node {
    type Slim = fleet::Node;

    fn metadata(&self) -> &Metadata {
        &self.metadata
    }

    fn slim(self) -> Self::Slim {
        let Object {
            metadata,
            spec,
            mut status,
        } = self;
        let max_pods = status.allocatable.remove("pods").unwrap_or_default();
        fleet::Node {
            name: metadata.name,
            labels: metadata.labels,
            annotations: metadata.annotations,
            taints: spec.taints,
            cordoned: spec.unschedulable,
            ready: status.conditions.is_true("Ready"),
            since: status.conditions.changed("Ready"),
            boot_id: status.node_info.boot_id.as_str().into(),
            versions: status.node_info.versions().collect(),
            pressure: status.pressure(),
            max_pods: max_pods.units(),
            allocatable: (&status.allocatable).into(),
        }
    }
}

impl NodeStatus {
    fn pressure(&self) -> Option<Pressure> {
        let pressures = [
            ("DiskPressure", Pressure::Disk),
            ("MemoryPressure", Pressure::Memory),
            ("PIDPressure", Pressure::Pid),
        ];
        let (_, pressure) = pressures
            .into_iter()
            .find(|(condition, _)| self.conditions.is_true(condition))?;
        Some(pressure)
    }
}

impl NodeInfo {
    fn versions(&self) -> impl Iterator<Item = (&'static str, &str)> {
        let versions = [
            ("kubelet", self.kubelet_version.as_str()),
            ("kernel", self.kernel_version.as_str()),
            ("runtime", self.container_runtime_version.as_str()),
        ];
        versions
            .into_iter()
            .filter(|(_, version)| !version.is_empty())
    }
}
