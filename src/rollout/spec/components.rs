//! What a release puts on each store.

use std::collections::BTreeMap;

use serde::Serialize;

use super::placeholder::{self, Detail, Holes};
use super::stack::Stack;
use super::workload::{Workload, short_image};
use crate::fleet::Template;

#[derive(Clone, Debug, PartialEq)]
pub enum Components {
    Single(SingleWorkload),
    Stack(Stack),
}

/// With this, two pointers to the same components are known to be equal without a look inside.
impl Eq for Components {}

/// One workload, and the ConfigMaps that it refers to.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct SingleWorkload {
    #[serde(flatten)]
    pub workload: Workload,
    #[serde(rename = "configs", skip_serializing_if = "Vec::is_empty")]
    pub config_maps: Vec<ConfigMap>,
}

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
        Self::Single(SingleWorkload {
            workload,
            config_maps: Vec::new(),
        })
    }
}

impl Components {
    pub fn single(&self) -> Option<&SingleWorkload> {
        match self {
            Self::Single(single) => Some(single),
            Self::Stack(_) => None,
        }
    }

    pub fn stack(&self) -> Option<&Stack> {
        match self {
            Self::Single(_) => None,
            Self::Stack(stack) => Some(stack),
        }
    }

    /// The pod templates, the app's first.
    pub fn templates(&self) -> Vec<&Template> {
        match self {
            Self::Single(single) => vec![&single.workload.template],
            Self::Stack(stack) => stack
                .with_pods()
                .into_iter()
                .flat_map(|it| &it.template)
                .collect(),
        }
    }

    /// The same, with the details filled in.
    pub fn filled_templates<'a>(
        &self,
        value: &dyn Fn(&Detail) -> Option<&'a str>,
    ) -> Vec<Template> {
        match self {
            Self::Single(single) => vec![single.workload.filled(value).template],
            Self::Stack(stack) => {
                let with_pods = stack.with_pods().into_iter();
                with_pods
                    .filter_map(|it| it.filled_template(value))
                    .collect()
            }
        }
    }

    /// The name and image of each app container.
    pub fn images(&self) -> Vec<(&str, &str)> {
        self.templates()
            .into_iter()
            .flat_map(Template::images)
            .collect()
    }

    /// Those images without their registry and path, as in `pos:1.5.0`.
    pub fn short_images(&self) -> Vec<String> {
        self.images()
            .into_iter()
            .map(|(_, image)| short_image(image))
            .collect()
    }

    /// Whether some pod that should keep running counts as ready as soon as it has started.
    pub fn has_an_unprobed_workload(&self) -> bool {
        let is_unprobed = |template: &Template, min_ready_seconds| {
            min_ready_seconds == 0 && !template.has_readiness_probe()
        };
        match self {
            Self::Single(SingleWorkload { workload, .. }) => {
                is_unprobed(&workload.template, workload.min_ready_seconds)
            }
            Self::Stack(stack) => stack.components().iter().any(|component| {
                let template = component
                    .template
                    .as_ref()
                    .filter(|_| component.category().keeps_running());
                template.is_some_and(|template| is_unprobed(template, component.min_ready_seconds))
            }),
        }
    }

    pub fn without_pressure_tolerations(&self) -> Self {
        let Self::Single(single) = self else {
            return self.clone();
        };
        Self::Single(SingleWorkload {
            workload: single.workload.without_pressure_tolerations(),
            config_maps: single.config_maps.clone(),
        })
    }

    /// The store details that the components ask for.
    pub fn holes(&self) -> Holes {
        match self {
            Self::Single(single) => single.holes(),
            Self::Stack(stack) => stack.holes(),
        }
    }
}

impl SingleWorkload {
    fn holes(&self) -> Holes {
        let mut holes = Holes::default();
        // The workload comes first, because it can name the field that asks.
        self.workload.find_holes(&mut holes);
        for config_map in self.config_maps.iter().rev() {
            for text in config_map.data.values() {
                holes.scan(None, text);
            }
        }
        // Version 0.1.0 left this one as it is, and filling it in would restart stores.
        if holes.used.remove(&Detail::Namespace) {
            holes.required.remove(&Detail::Namespace);
            holes.lookalikes.insert(placeholder::NAMESPACE.to_owned());
        }
        holes
    }

    pub(super) fn filled<'a>(&self, value: &dyn Fn(&Detail) -> Option<&'a str>) -> Self {
        let mut config_maps = self.config_maps.clone();
        for config_map in &mut config_maps {
            for text in config_map.data.values_mut() {
                placeholder::fill_in(text, false, value);
            }
        }
        Self {
            workload: self.workload.filled(value),
            config_maps,
        }
    }
}
