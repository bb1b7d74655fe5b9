//! What a release puts on each store.

use std::collections::BTreeMap;

use serde::Serialize;

use super::placeholder::{self, Detail, Holes};
use super::workload::Workload;

/// One part of a release. `render` and `health` have a file for each kind.
#[derive(Clone, Copy)]
pub enum Component<'a> {
    ConfigMap(&'a ConfigMap),
    Deployment(&'a Workload),
}

/// A release's components: one workload, and the ConfigMaps that it refers to.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Components {
    #[serde(flatten)]
    pub workload: Workload,
    #[serde(rename = "configs", skip_serializing_if = "Vec::is_empty")]
    pub config_maps: Vec<ConfigMap>,
}

/// With this, two pointers to the same components are known to be equal without a look inside.
impl Eq for Components {}

/// A ConfigMap that travels with a release.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ConfigMap {
    pub name: String,
    pub data: BTreeMap<String, String>,
    /// The values are in base64, as the API has them.
    pub binary_data: BTreeMap<String, String>,
}

impl From<Workload> for Components {
    fn from(workload: Workload) -> Self {
        Self {
            workload,
            config_maps: Vec::new(),
        }
    }
}

impl Components {
    /// They come in the order in which a store gets them.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = Component<'_>> {
        let config_maps = self.config_maps.iter().map(Component::ConfigMap);
        config_maps.chain([Component::Deployment(&self.workload)])
    }

    pub fn without_pressure_tolerations(&self) -> Self {
        Self {
            workload: self.workload.without_pressure_tolerations(),
            config_maps: self.config_maps.clone(),
        }
    }

    /// The store details that the components ask for.
    pub fn holes(&self) -> Holes {
        let mut holes = Holes::default();
        // The workload comes first, because it can name the field that asks.
        for component in self.iter().rev() {
            match component {
                Component::Deployment(workload) => workload.find_holes(&mut holes),
                Component::ConfigMap(config_map) => {
                    for text in config_map.data.values() {
                        holes.scan(None, text);
                    }
                }
            }
        }
        holes
    }

    pub(super) fn filled<'a>(&self, value: &dyn Fn(&Detail) -> Option<&'a str>) -> Self {
        let mut config_maps = self.config_maps.clone();
        for config_map in &mut config_maps {
            for text in config_map.data.values_mut() {
                *text = placeholder::fill(text, false, &|detail| value(detail));
            }
        }
        Self {
            workload: self.workload.filled(value),
            config_maps,
        }
    }
}
