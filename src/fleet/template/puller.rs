//! The pod that fetches an app's images and runs none of them.

use serde_json::{Value, json};

use super::{CONTAINER_LISTS, Template};
use crate::fleet::Labels;

/// What decides where the pod goes, and with whose credentials and runtime it pulls.
const KEPT: [&str; 6] = [
    "nodeSelector",
    "tolerations",
    "imagePullSecrets",
    "serviceAccountName",
    "hostNetwork",
    "runtimeClassName",
];

impl Template {
    /// It meets the restricted Pod Security Standard, where the app does. Unless a LimitRange `has_floor` it
    /// requests nothing, to fit a full node, and takes the app's limits, which a quota may insist on.
    pub fn puller(&self, labels: &Labels, deadline_seconds: i64, has_floor: bool) -> Self {
        let spec = &self.0["spec"];
        let mut containers: Vec<Value> = Vec::new();
        for app in CONTAINER_LISTS
            .iter()
            .filter_map(|list| spec[list].as_array())
            .flatten()
        {
            if containers
                .iter()
                .all(|known| known["image"] != app["image"])
            {
                let limits = &app["resources"]["limits"];
                let resources = json!({"requests": {"cpu": "0", "memory": "0"}, "limits": {"cpu": limits["cpu"], "memory": limits["memory"]}});
                containers.push(json!({
                    "name": app["name"],
                    "image": app["image"],
                    "imagePullPolicy": app["imagePullPolicy"],
                    "command": ["/rollwave-no-such-command"],
                    "resources": (!has_floor).then_some(resources),
                    "securityContext": {"allowPrivilegeEscalation": false, "capabilities": {"drop": ["ALL"]}},
                }));
            }
        }
        let mut puller = json!({
            "containers": containers,
            "restartPolicy": "Never",
            "activeDeadlineSeconds": deadline_seconds,
            "terminationGracePeriodSeconds": 1,
            "automountServiceAccountToken": false,
            "affinity": {"nodeAffinity": spec["affinity"]["nodeAffinity"]},
            "securityContext": {"runAsNonRoot": true, "runAsUser": 65534, "seccompProfile": {"type": "RuntimeDefault"}},
        });
        KEPT.iter()
            .for_each(|field| puller[field] = spec[field].clone());
        // A mesh's sidecar would run for ever.
        let annotations =
            json!({"sidecar.istio.io/inject": "false", "linkerd.io/inject": "disabled"});
        json!({"metadata": {"labels": labels, "annotations": annotations}, "spec": puller}).into()
    }
}
