//! The template itself: how it is read, its labels, and what its pod needs.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::fleet::labels::Labels;
use crate::fleet::needs::Needs;
use crate::fleet::spec::PodSpec;
use crate::fleet::tree::{descend, drop_nulls, object};

/// A piece of a user's object, kept only to be put back.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fragment(pub(in crate::fleet) Value);

/// The tree stays private, and untyped so that a field which rollwave does not know still reaches the cluster.
/// It is always an object whose `metadata` and `spec` are objects.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "Value")]
pub struct Template(pub(super) Value);

/// A field, in the API server's notation, and what is wrong with it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{field}: {cause}")]
pub struct FieldError {
    pub field: String,
    pub cause: String,
}

impl Default for Template {
    fn default() -> Self {
        Value::Null.into()
    }
}

impl From<Value> for Template {
    fn from(mut tree: Value) -> Self {
        drop_nulls(&mut tree);
        let mut metadata = std::mem::take(object(descend(&mut tree, &["metadata"])));
        metadata.retain(|key, _| key == "labels" || key == "annotations");
        let spec = std::mem::take(object(descend(&mut tree, &["spec"])));
        let parts = [("metadata", metadata), ("spec", spec)];
        Self(Value::from_iter(parts))
    }
}

impl Template {
    /// Makes the template of a pod with one container.
    pub fn single(name: &str, image: &str) -> Self {
        Self::from(json!({
            "metadata": {"labels": {"app": name}},
            "spec": {"containers": [{"name": name, "image": image}]},
        }))
    }

    pub fn labels(&self) -> Labels {
        Labels::deserialize(&self.0["metadata"]["labels"]).unwrap_or_default()
    }

    pub fn set_labels(&mut self, labels: &Labels) {
        self.0["metadata"]["labels"] = json!(labels);
    }

    pub fn annotation(&self, key: &str) -> Option<&str> {
        self.0["metadata"]["annotations"][key].as_str()
    }

    pub fn annotate(&mut self, key: &str, value: &str) {
        let annotations = descend(&mut self.0, &["metadata", "annotations"]);
        object(annotations).insert(key.to_owned(), value.into());
    }

    pub fn needs(&self, namespace: &str) -> Result<Needs, FieldError> {
        let spec: PodSpec =
            serde_path_to_error::deserialize(&self.0["spec"]).map_err(|error| FieldError {
                field: format!("spec.{}", error.path()),
                cause: error.inner().to_string(),
            })?;
        Ok(Needs::new(namespace, self.labels(), spec))
    }
}
