//! Edits that keep the scheduler from sending pod after pod to a kubelet that turns each one away.

use serde_json::{Value, json};

use super::pod_template::Template;
use crate::fleet::node::{Effect, Taint};
use crate::fleet::tree::{array, descend};

const GATE: &str = "rollwave.dev/rejected";
const PRESSURE_TAINTS: [&str; 3] = [
    "node.kubernetes.io/disk-pressure",
    "node.kubernetes.io/memory-pressure",
    "node.kubernetes.io/pid-pressure",
];

impl Template {
    /// Its pod is created, and then waits unscheduled for as long as the template has the gate.
    pub fn add_scheduling_gate(&mut self) {
        array(descend(&mut self.0, &["spec", "schedulingGates"])).push(json!({"name": GATE}));
    }

    /// Makes its pod wait for the end of a node's pressure. A toleration of everything cannot have an exception, so
    /// it becomes one for each of the node's other `taints`.
    pub fn wait_out_pressure(&mut self, taints: &[Taint]) {
        let Some(tolerations) = self.0["spec"].get_mut("tolerations").map(array) else {
            return;
        };
        tolerations
            .retain(|toleration| !PRESSURE_TAINTS.iter().any(|key| toleration["key"] == *key));
        let blankets: Vec<Value> = tolerations
            .extract_if(.., |toleration| covers_every_no_schedule(toleration))
            .collect();
        if blankets.is_empty() {
            return;
        }
        let is_kept = |taint: &&Taint| {
            taint.effect == Effect::NoSchedule && !PRESSURE_TAINTS.contains(&&*taint.key)
        };
        for taint in taints.iter().filter(is_kept) {
            tolerations.push(
                json!({"key": taint.key, "operator": "Exists", "effect": Effect::NoSchedule}),
            );
        }
        if blankets.iter().any(|blanket| is_blank(&blanket["effect"])) {
            tolerations.push(json!({"operator": "Exists", "effect": Effect::NoExecute}));
        }
    }
}

fn covers_every_no_schedule(toleration: &Value) -> bool {
    is_blank(&toleration["key"])
        && (is_blank(&toleration["effect"]) || toleration["effect"] == "NoSchedule")
}

fn is_blank(field: &Value) -> bool {
    field.as_str().is_none_or(str::is_empty)
}
