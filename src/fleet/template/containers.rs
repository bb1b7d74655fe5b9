//! A template's containers: their images, variables and probes.

use serde_json::{Value, json};

use super::pod_template::Template;
use crate::fleet::tree::{array, descend, object};

const CONTAINER_LISTS: [&str; 2] = ["containers", "initContainers"];

impl Template {
    /// The name and image of each app container.
    pub fn images(&self) -> Vec<(&str, &str)> {
        self.images_in("containers")
    }

    pub fn init_images(&self) -> Vec<(&str, &str)> {
        self.images_in("initContainers")
    }

    fn images_in(&self, list: &str) -> Vec<(&str, &str)> {
        let mut images = Vec::new();
        for container in self.0["spec"][list].as_array().into_iter().flatten() {
            let name = container["name"].as_str().unwrap_or_default();
            let image = container["image"].as_str().unwrap_or_default();
            images.push((name, image));
        }
        images
    }

    /// Returns whether there is such a container.
    pub fn set_image(&mut self, name: &str, image: &str) -> bool {
        let found = self
            .containers(&CONTAINER_LISTS)
            .find(|container| container["name"] == name);
        let Some(container) = found else {
            return false;
        };
        container["image"] = image.into();
        true
    }

    /// Sets a variable in every app container, as `kubectl set env` does.
    pub fn set_env(&mut self, name: &str, value: &str) {
        for container in self.containers(&["containers"]) {
            let env = array(descend(container, &["env"]));
            let entry = json!({"name": name, "value": value});
            match env.iter_mut().rfind(|old| old["name"] == name) {
                Some(old) => *old = entry,
                None => env.push(entry),
            }
        }
    }

    pub(super) fn containers(
        &mut self,
        lists: &'static [&str],
    ) -> impl Iterator<Item = &mut Value> {
        let wanted = object(&mut self.0["spec"])
            .iter_mut()
            .filter(|(key, _)| lists.contains(&key.as_str()));
        wanted.filter_map(|(_, list)| list.as_array_mut()).flatten()
    }

    /// Has a Job try again in a new pod, so that the one that failed stays, with its log.
    pub fn keep_failed_pods(&mut self) {
        if self.0["spec"]["restartPolicy"] == "OnFailure" {
            self.0["spec"]["restartPolicy"] = "Never".into();
        }
    }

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

    pub(super) fn all_containers(&self) -> impl Iterator<Item = &Value> {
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
