//! Amounts of CPU, memory and other resources, as a pod asks for them and a node has them.

use std::collections::BTreeMap;

use super::quantity::Quantity;
use serde::{Deserialize, Serialize};

/// By resource, as the API writes them.
pub type Quantities = BTreeMap<String, Quantity>;

/// CPU in millicores, and everything else in whole units.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct Resources {
    cpu: i64,
    memory: i64,
    others: Vec<(Box<str>, i64)>,
}

impl Resources {
    pub fn get(&self, resource: &str) -> i64 {
        match resource {
            "cpu" => self.cpu,
            "memory" => self.memory,
            _ => self
                .others
                .iter()
                .find(|(name, _)| **name == *resource)
                .map_or(0, |(_, amount)| *amount),
        }
    }

    /// The resources of which there is any.
    pub fn iter(&self) -> impl Iterator<Item = (&str, i64)> {
        let others = self.others.iter().map(|(name, amount)| (&**name, *amount));
        [("cpu", self.cpu), ("memory", self.memory)]
            .into_iter()
            .chain(others)
            .filter(|(_, amount)| *amount > 0)
    }
}

impl From<&Quantities> for Resources {
    fn from(quantities: &Quantities) -> Self {
        let mut resources = Self::default();
        for (name, quantity) in quantities {
            match name.as_str() {
                "cpu" => resources.cpu = quantity.millis(),
                "memory" => resources.memory = quantity.units(),
                name => resources.others.push((name.into(), quantity.units())),
            }
        }
        resources
    }
}
