//! One object of a user's manifest, of any kind.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::resource::ApiResource;
use crate::fleet::labels::Labels;
use crate::fleet::tree::{self, FieldPath, descend, drop_nulls, object};
use std::collections::BTreeMap;

/// The tree is untyped, so that a field which rollwave does not know still reaches the cluster. It is always an object,
/// and has nothing that only a server writes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "Value")]
pub struct Object(pub(super) Value);

impl From<Value> for Object {
    fn from(mut tree: Value) -> Self {
        drop_nulls(&mut tree);
        object(&mut tree).remove("status");
        let metadata = object(descend(&mut tree, &["metadata"]));
        metadata.retain(|key, _| matches!(key.as_str(), "name" | "labels" | "annotations"));
        Self(tree)
    }
}

impl Object {
    /// An object with nothing but its kind and its name.
    pub fn blank(resource: &ApiResource, name: &str) -> Self {
        let api_version = resource.api_version();
        Self(json!({"apiVersion": api_version, "kind": resource.kind, "metadata": {"name": name}}))
    }

    pub fn name(&self) -> &str {
        self.0["metadata"]["name"].as_str().unwrap_or_default()
    }

    pub fn set_name(&mut self, name: &str) {
        self.0["metadata"]["name"] = name.into();
    }

    pub fn set_namespace(&mut self, namespace: &str) {
        self.0["metadata"]["namespace"] = namespace.into();
    }

    pub fn labels(&self) -> Labels {
        self.read("/metadata/labels")
    }

    pub fn annotations(&self) -> Labels {
        self.read("/metadata/annotations")
    }

    pub fn set_labels(&mut self, labels: &Labels) {
        self.set_pairs("labels", labels);
    }

    pub fn set_annotations(&mut self, annotations: &Labels) {
        self.set_pairs("annotations", annotations);
    }

    fn set_pairs(&mut self, field: &str, pairs: &Labels) {
        if pairs.is_empty() {
            self.remove("/metadata", field);
        } else {
            self.0["metadata"][field] = json!(pairs);
        }
    }

    /// Visits every string value. Keys are not visited.
    pub fn edit_strings(&mut self, edit: &mut dyn FnMut(&FieldPath, &mut String)) {
        tree::edit_strings(&mut self.0, edit);
    }

    /// The object without its labels and annotations, which no pod reads.
    pub fn content(&self) -> Self {
        Self::from(json!({"metadata": {"name": self.name()}})).with_fields_of(self)
    }

    fn with_fields_of(mut self, other: &Self) -> Self {
        for (key, value) in other.0.as_object().into_iter().flatten() {
            object(&mut self.0)
                .entry(key)
                .or_insert_with(|| value.clone());
        }
        self
    }

    /// The keys of a ConfigMap.
    pub fn keys(&self) -> impl Iterator<Item = &str> {
        let maps = ["data", "binaryData"].map(|field| self.0[field].as_object());
        maps.into_iter()
            .flatten()
            .flat_map(|map| map.keys())
            .map(String::as_str)
    }

    /// For a Secret. With no entries it changes nothing.
    pub fn set_data(&mut self, entries: &BTreeMap<String, String>) {
        if !entries.is_empty() {
            self.0["data"] = json!(entries);
        }
    }

    /// For a ConfigMap or a Secret.
    pub fn set_immutable(&mut self, is_immutable: bool) {
        if is_immutable {
            self.0["immutable"] = true.into();
        } else {
            self.remove("", "immutable");
        }
    }

    /// For a CustomResourceDefinition, its kind in each version, and whether that has a namespace.
    pub fn defined_kinds(&self) -> Vec<(ApiResource, bool)> {
        if self.0["kind"] != "CustomResourceDefinition" {
            return Vec::new();
        }
        let [group, kind, plural]: [String; 3] =
            ["/spec/group", "/spec/names/kind", "/spec/names/plural"].map(|at| self.read(at));
        let is_namespaced = self.0["spec"]["scope"] != "Cluster";
        let versions = self
            .items("/spec/versions")
            .filter_map(|version| version["name"].as_str());
        versions
            .map(|version| {
                (
                    ApiResource::new(&group, version, &kind, &plural),
                    is_namespaced,
                )
            })
            .collect()
    }

    /// Whether it is a Secret that Kubernetes fills in.
    pub fn is_account_token(&self) -> bool {
        self.0["type"] == "kubernetes.io/service-account-token"
    }

    /// The pull secrets of a ServiceAccount.
    pub fn pull_secrets(&self) -> Vec<&str> {
        self.items("/imagePullSecrets")
            .filter_map(|secret| secret["name"].as_str())
            .collect()
    }

    /// Gives `to` to each subject of a RoleBinding whose namespace `is_own`.
    pub fn move_subjects(&mut self, is_own: impl Fn(&str) -> bool, to: &str) {
        let subjects = self.0.get_mut("subjects").and_then(Value::as_array_mut);
        for subject in subjects.into_iter().flatten() {
            if subject["namespace"].as_str().is_some_and(&is_own) {
                subject["namespace"] = to.into();
            }
        }
    }

    /// A field of the wrong type reads like one that is not there.
    pub(super) fn read<T: DeserializeOwned + Default>(&self, pointer: &str) -> T {
        let found = self.0.pointer(pointer);
        found
            .and_then(|part| T::deserialize(part).ok())
            .unwrap_or_default()
    }

    pub(super) fn items(&self, pointer: &str) -> impl Iterator<Item = &Value> + use<'_> {
        self.0
            .pointer(pointer)
            .and_then(Value::as_array)
            .into_iter()
            .flatten()
    }

    pub(super) fn remove(&mut self, parent: &str, key: &str) -> Option<Value> {
        self.0.pointer_mut(parent)?.as_object_mut()?.remove(key)
    }
}
