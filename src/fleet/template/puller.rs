//! The pod that fetches an app's images and runs none of them.

use serde_json::{Value, json};

use super::pod_template::Template;
use crate::fleet::labels::Labels;
use crate::fleet::tree::descend;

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
    /// One template with the containers and the pull secrets of all of these, for `puller`. It goes where the first goes,
    /// and has the namespace's default account.
    pub fn merged(templates: &[Self], pull_secrets: &[String]) -> Self {
        let mut merged = templates.first().cloned().unwrap_or_default();
        let mut containers: Vec<Value> = templates
            .iter()
            .flat_map(Self::all_containers)
            .cloned()
            .collect();
        for (index, container) in containers.iter_mut().enumerate() {
            *descend(container, &["name"]) = format!("image-{index}").into();
        }
        let spec = &mut merged.0["spec"];
        spec["containers"] = containers.into();
        spec["initContainers"] = Value::Null;
        spec["serviceAccountName"] = Value::Null;
        spec["imagePullSecrets"] = pull_secrets
            .iter()
            .map(|name| json!({"name": name}))
            .collect();
        merged
    }

    /// It meets the restricted Pod Security Standard, where the app does. Unless a LimitRange `has_floor` it
    /// requests nothing, to fit a full node, and takes the app's limits, which a quota may insist on.
    pub fn puller(&self, labels: &Labels, deadline_seconds: i64, has_floor: bool) -> Self {
        let spec = &self.0["spec"];
        let mut containers: Vec<Value> = Vec::new();
        for app in self.all_containers() {
            let is_new_image = containers
                .iter()
                .all(|known| known["image"] != app["image"]);
            if is_new_image {
                containers.push(pulling_container(app, has_floor));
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
        for field in KEPT {
            puller[field] = spec[field].clone();
        }
        // A mesh's sidecar would run for ever.
        let annotations =
            json!({"sidecar.istio.io/inject": "false", "linkerd.io/inject": "disabled"});
        json!({"metadata": {"labels": labels, "annotations": annotations}, "spec": puller}).into()
    }
}

/// The command does not exist, so the kubelet pulls the image and runs nothing of it.
fn pulling_container(app: &Value, has_floor: bool) -> Value {
    let mut container = json!({
        "name": app["name"],
        "image": app["image"],
        "imagePullPolicy": app["imagePullPolicy"],
        "command": ["/rollwave-no-such-command"],
        "resources": null,
        "securityContext": {"allowPrivilegeEscalation": false, "capabilities": {"drop": ["ALL"]}},
    });
    if !has_floor {
        let limits = &app["resources"]["limits"];
        container["resources"] = json!({
            "requests": {"cpu": "0", "memory": "0"},
            "limits": {"cpu": limits["cpu"], "memory": limits["memory"]},
        });
    }
    container
}
