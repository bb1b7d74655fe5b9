//! What a stand-in knows of its own store.

use std::collections::HashMap;

use jiff::{SignedDuration, Timestamp};
use serde_json::Value;

use super::super::api::text;
use super::super::registry::{Fate, Outage, Registry};
use super::image::Image;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Link {
    Online,
    /// Cut off, but the cluster does not know yet.
    Silent,
    Offline,
    /// A real kubelet runs the store's pods, and they are only journalled here.
    Real,
}

pub struct Host {
    pub link: Link,
    pub clock_offset: SignedDuration,
    pub has_disk_pressure: bool,
    /// By tag. These win over the words in the tag.
    pub fates: HashMap<String, Fate>,
    /// The `imageID` of each image on its disk, by full name.
    images: HashMap<String, String>,
    registry: Registry,
}

impl Host {
    pub fn new(link: Link, registry: Registry) -> Self {
        Self {
            link,
            clock_offset: SignedDuration::ZERO,
            has_disk_pressure: false,
            fates: HashMap::new(),
            images: HashMap::new(),
            registry,
        }
    }

    /// By its own clock, in whole seconds.
    pub fn now(&self) -> String {
        format!("{:.0}", Timestamp::now() + self.clock_offset)
    }

    pub fn fate(&self, tag: &str) -> Fate {
        self.fates
            .get(tag)
            .copied()
            .unwrap_or_else(|| Fate::of_tag(tag))
    }

    /// Returns the `imageID` for a container. As a kubelet does, it asks the registry only if it has to.
    pub fn pull(&mut self, container: &Value) -> Result<String, Outage> {
        let image = Image::parse(text(&container["image"]));
        let on_disk = self.images.get(&image.full_name());
        if let Some(id) = on_disk.filter(|_| container["imagePullPolicy"] != "Always") {
            return Ok(id.clone());
        }
        let is_cured = self.fates.get(image.tag) == Some(&Fate::Healthy);
        if let Some(outage) = self
            .registry
            .outage(image.repository(), image.tag)
            .filter(|_| !is_cured)
        {
            return Err(outage);
        }
        let id = image.id(self.registry.pushes(image.repository(), image.tag));
        self.images.insert(image.full_name(), id.clone());
        Ok(id)
    }
}
