//! Small workloads.

use serde_json::{Value, json};

use crate::store;

/// A Deployment of the image `NAME:1`. `container` and `pod` are more fields for those, in YAML's flow style.
pub fn deployment(name: &str, container: &str, pod: &str) -> String {
    format!(
        "apiVersion: apps/v1
kind: Deployment
metadata: {{name: {name}}}
spec:
  selector: {{matchLabels: {{app: {name}}}}}
  template:
    metadata: {{labels: {{app: {name}}}}}
    spec: {{containers: [{{name: app, image: '{name}:1', {container}}}], {pod}}}
"
    )
}

/// Another team's pod, which takes up some of a store's four CPUs.
pub fn squatter(number: usize, cpu: &str) -> Value {
    let container =
        json!({"name": "app", "image": "squatter:1", "resources": {"requests": {"cpu": cpu}}});
    json!({
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"name": format!("squatter-{number}")},
        "spec": {"nodeName": store(number), "containers": [container]},
    })
}
