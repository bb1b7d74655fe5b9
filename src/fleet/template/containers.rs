//! What a template's containers say about how they are pulled and probed.

use serde_json::Value;

use super::{CONTAINER_LISTS, Template};

impl Template {
    pub fn has_readiness_probe(&self) -> bool {
        self.all_containers()
            .any(|container| container["readinessProbe"].is_object())
    }

    /// The images for which the kubelet asks the registry at every start.
    pub fn always_pulled(&self) -> Vec<&str> {
        let always = self
            .all_containers()
            .filter(|container| is_always_pulled(container));
        always
            .filter_map(|container| container["image"].as_str())
            .collect()
    }

    /// The images of its app containers and its init containers.
    pub fn all_images(&self) -> Vec<&str> {
        self.all_containers()
            .filter_map(|container| container["image"].as_str())
            .collect()
    }

    fn all_containers(&self) -> impl Iterator<Item = &Value> {
        CONTAINER_LISTS
            .iter()
            .filter_map(|list| self.0["spec"][list].as_array())
            .flatten()
    }
}

/// With no policy, the API server chooses `Always` for the tag `latest`, and for neither a tag nor a digest.
fn is_always_pulled(container: &Value) -> bool {
    if let Some(policy) = container["imagePullPolicy"]
        .as_str()
        .filter(|policy| !policy.is_empty())
    {
        return policy == "Always";
    }
    let image = container["image"].as_str().unwrap_or_default();
    let (name, digest) = image.split_once('@').unwrap_or((image, ""));
    let last_part = name.rsplit('/').next().unwrap_or(name);
    match last_part.split_once(':') {
        Some((_, tag)) => tag == "latest",
        None => digest.is_empty(),
    }
}
