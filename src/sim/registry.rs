//! The simulated registry, and the images that each node has pulled from it.

use std::collections::BTreeMap;

use crate::fleet::pod::ContainerState;
use crate::rollout::spec::names;

#[derive(Clone, Debug, Default)]
pub(super) struct Registry {
    pub is_down: bool,
    /// How often each image has been pushed again.
    pub pushes: BTreeMap<String, u32>,
    /// By node and image, the id of what was pulled.
    pulled: BTreeMap<(String, String), Box<str>>,
}

impl Registry {
    /// The image's id, or the state of a container that cannot have it.
    pub fn pull(&mut self, node: &str, image: &str) -> Result<Box<str>, ContainerState> {
        let key = (node.to_owned(), image.to_owned());
        if let Some(id) = self.pulled.get(&key) {
            return Ok(id.clone());
        }
        let failure = |cause: &str| {
            let message =
                format!("Back-off pulling image \"{image}\": failed to resolve reference: {cause}");
            Err(ContainerState::waiting("ImagePullBackOff", &message))
        };
        if self.is_down {
            return failure("503 Service Unavailable");
        }
        if tag(image).contains("nopull") {
            return failure("not found");
        }
        if tag(image).contains("stall") {
            return Err(ContainerState::waiting("ContainerCreating", ""));
        }
        let content = format!("{image} {}", self.pushes.get(image).unwrap_or(&0));
        let repository = image
            .rsplit_once(':')
            .map_or(image, |(repository, _)| repository);
        let digest = names::digest(content.as_bytes(), 64);
        let id: Box<str> = format!("{repository}@sha256:{digest}").into();
        self.pulled.insert(key, id.clone());
        Ok(id)
    }
}

pub(super) fn tag(image: &str) -> &str {
    image.rsplit(':').next().unwrap_or_default()
}
