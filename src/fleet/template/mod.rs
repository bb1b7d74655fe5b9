//! A user's pod template, kept whole, with the few edits that rollwave makes to it.

mod containers;
mod puller;
mod restraints;
mod rules;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

pub use self::rules::{Addition, Rule};
use super::labels::Labels;
use super::needs::Needs;
use super::node::Effect;
use super::selector::{NAME_FIELD, NodeTerms};
use super::spec::PodSpec;

const CONTAINER_LISTS: [&str; 2] = ["containers", "initContainers"];

const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";

/// A piece of a user's object, kept only to be put back.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Fragment(pub(super) Value);

/// The tree stays private, and untyped so that a field which rollwave does not know still reaches the cluster.
/// It is always an object whose `metadata` and `spec` are objects.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "Value")]
pub struct Template(Value);

/// A field, in the API server's notation, and what is wrong with it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{field}: {cause}")]
pub struct FieldError {
    pub field: String,
    pub cause: String,
}

/// Where a string stands in a template.
pub struct Spot<'a> {
    pub field: &'a str,
}

impl Spot<'_> {
    /// Whether the kubelet expands `$(VAR)` and `$$` here.
    pub fn is_expanded(&self) -> bool {
        let Some((_, inside)) = self
            .field
            .split_once("ontainers[")
            .and_then(|(_, rest)| rest.split_once("]."))
        else {
            return false;
        };
        let env_value = inside.starts_with("env[") && inside.ends_with("].value");
        let listed = inside.starts_with("command[")
            || inside.starts_with("args[")
            || inside.contains("Probe.exec.command[");
        self.field.starts_with("spec.")
            && (env_value || listed || inside.ends_with("].subPathExpr"))
    }
}

impl Default for Template {
    fn default() -> Self {
        Value::Null.into()
    }
}

impl From<Value> for Template {
    fn from(mut tree: Value) -> Self {
        drop_nulls(&mut tree);
        let mut root = Value::Null;
        for part in ["metadata", "spec"] {
            *object(object(&mut root).entry(part).or_insert(Value::Null)) = tree
                .get_mut(part)
                .map(|found| std::mem::take(object(found)))
                .unwrap_or_default();
        }
        object(&mut root["metadata"]).retain(|key, _| key == "labels" || key == "annotations");
        Self(root)
    }
}

impl Template {
    pub fn single(name: &str, image: &str) -> Self {
        json!({"metadata": {"labels": {"app": name}}, "spec": {"containers": [{"name": name, "image": image}]}}).into()
    }

    pub fn labels(&self) -> Labels {
        Labels::deserialize(&self.0["metadata"]["labels"]).unwrap_or_default()
    }

    pub fn set_labels(&mut self, labels: &Labels) {
        self.0["metadata"]["labels"] = json!(labels);
    }

    pub fn needs(&self, namespace: &str) -> Result<Needs, FieldError> {
        let spec: PodSpec =
            serde_path_to_error::deserialize(&self.0["spec"]).map_err(|error| FieldError {
                field: format!("spec.{}", error.path()),
                cause: error.inner().to_string(),
            })?;
        Ok(Needs::new(namespace, self.labels(), spec))
    }

    /// The name and image of each app container.
    pub fn images(&self) -> Vec<(&str, &str)> {
        self.images_in("containers")
    }

    pub fn init_images(&self) -> Vec<(&str, &str)> {
        self.images_in("initContainers")
    }

    fn images_in(&self, list: &str) -> Vec<(&str, &str)> {
        let containers = self.0["spec"][list].as_array().into_iter().flatten();
        containers
            .map(|c| {
                (
                    c["name"].as_str().unwrap_or_default(),
                    c["image"].as_str().unwrap_or_default(),
                )
            })
            .collect()
    }

    /// Returns whether there is such a container.
    pub fn set_image(&mut self, name: &str, image: &str) -> bool {
        let found = self
            .containers(&CONTAINER_LISTS)
            .find(|container| container["name"] == name);
        found
            .map(|container| object(container).insert("image".into(), image.into()))
            .is_some()
    }

    /// Sets a variable in every app container, as `kubectl set env` does.
    pub fn set_env(&mut self, name: &str, value: &str) {
        for container in self.containers(&CONTAINER_LISTS[..1]) {
            let (env, entry) = (
                array(descend(container, &["env"])),
                json!({"name": name, "value": value}),
            );
            match env.iter_mut().rfind(|old| old["name"] == name) {
                Some(old) => *old = entry,
                None => env.push(entry),
            }
        }
    }

    /// Allows this one node, within whatever the template's own terms allow.
    pub fn pin(&mut self, node: &str) {
        let path = [
            "spec",
            "affinity",
            "nodeAffinity",
            REQUIRED,
            "nodeSelectorTerms",
        ];
        let terms = array(descend(&mut self.0, &path));
        if terms.is_empty() {
            terms.push(json!({}));
        }
        for term in terms {
            array(descend(term, &["matchFields"]))
                .push(json!({"key": NAME_FIELD, "operator": "In", "values": [node]}));
        }
    }

    /// Its required node affinity.
    pub fn node_terms(&self) -> Option<NodeTerms> {
        Option::deserialize(&self.0["spec"]["affinity"]["nodeAffinity"][REQUIRED])
            .ok()
            .flatten()
    }

    pub fn set_node_terms(&mut self, terms: Option<NodeTerms>) {
        let path = ["affinity", "nodeAffinity", REQUIRED];
        if terms != self.node_terms() {
            *descend(&mut self.0["spec"], &path) =
                terms.map_or_else(|| json!({}), |terms| json!(terms));
            rules::prune(&mut self.0["spec"], &path);
        }
    }

    /// Tolerates a taint without a time limit. It goes first, because the first toleration that matches counts.
    pub fn tolerate(&mut self, key: &str, effect: Effect) {
        let tolerations = array(descend(&mut self.0, &["spec", "tolerations"]));
        tolerations.retain(|old| old["key"] != key || old["effect"] != json!(effect));
        tolerations.insert(
            0,
            json!({"key": key, "operator": "Exists", "effect": effect}),
        );
    }

    /// Takes out the tolerations that name one of these keys.
    pub fn stop_tolerating(&mut self, keys: &[&str]) {
        if let Some(tolerations) = self.0["spec"].get_mut("tolerations").map(array) {
            tolerations.retain(|old| keys.iter().all(|key| old["key"] != *key));
        }
    }

    /// Visits every string value. Keys are not visited.
    pub fn edit_strings(&mut self, edit: &mut dyn FnMut(&Spot, &mut String)) {
        walk(&mut self.0, &mut String::new(), edit);
    }

    fn containers(&mut self, lists: &'static [&str]) -> impl Iterator<Item = &mut Value> {
        let wanted = object(&mut self.0["spec"])
            .iter_mut()
            .filter(|(key, _)| lists.contains(&key.as_str()));
        wanted.filter_map(|(_, list)| list.as_array_mut()).flatten()
    }
}

fn walk(tree: &mut Value, field: &mut String, edit: &mut dyn FnMut(&Spot, &mut String)) {
    let length = field.len();
    match tree {
        Value::String(text) => edit(&Spot { field }, text),
        Value::Array(items) => {
            for (index, item) in items.iter_mut().enumerate() {
                field.extend(["[", &index.to_string(), "]"]);
                walk(item, field, edit);
                field.truncate(length);
            }
        }
        Value::Object(entries) => {
            for (key, item) in entries {
                field.extend([if length == 0 { "" } else { "." }, key]);
                walk(item, field, edit);
                field.truncate(length);
            }
        }
        _ => {}
    }
}

/// To Kubernetes a null field is an absent one.
fn drop_nulls(tree: &mut Value) {
    match tree {
        Value::Array(items) => items.iter_mut().for_each(drop_nulls),
        Value::Object(entries) => {
            entries.retain(|_, item| !item.is_null());
            entries.values_mut().for_each(drop_nulls);
        }
        _ => {}
    }
}

fn descend<'a>(tree: &'a mut Value, path: &[&str]) -> &'a mut Value {
    path.iter().fold(tree, |tree, key| {
        object(tree).entry(*key).or_insert(Value::Null)
    })
}

fn object(tree: &mut Value) -> &mut serde_json::Map<String, Value> {
    match tree {
        Value::Object(entries) => entries,
        other => {
            *other = json!({});
            object(other)
        }
    }
}

fn array(tree: &mut Value) -> &mut Vec<Value> {
    match tree {
        Value::Array(items) => items,
        other => {
            *other = json!([]);
            array(other)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn template(yaml: &str) -> Template {
        serde_saphyr::from_str(yaml).unwrap()
    }

    #[test]
    fn a_pin_is_anded_into_each_of_the_templates_own_terms() {
        let mut pinned = template(
            "spec: {affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [
                {matchExpressions: [{key: a, operator: Exists}]}, {matchExpressions: [{key: b, operator: Exists}]}]}}}}",
        );
        pinned.pin("store-1");
        let terms = pinned
            .needs("")
            .unwrap()
            .spec
            .affinity
            .node_affinity
            .required
            .unwrap();
        let labels = |key: &str| [(key, "")].into_iter().collect::<Labels>();
        assert!(terms.matches("store-1", &labels("a")) && terms.matches("store-1", &labels("b")));
        assert!(!terms.matches("store-2", &labels("b")) && !terms.matches("store-1", &labels("c")));
    }

    #[test]
    fn a_toleration_with_a_time_limit_gives_way_to_one_without() {
        let mut edited = template(
            "spec: {tolerations: [{key: k, effect: NoExecute, tolerationSeconds: 5}, {key: other}]}",
        );
        edited.tolerate("k", Effect::NoExecute);
        let expected =
            json!([{"key": "k", "operator": "Exists", "effect": "NoExecute"}, {"key": "other"}]);
        assert_eq!(edited.0["spec"]["tolerations"], expected);
    }

    #[test]
    fn only_the_fields_that_the_kubelet_expands_count_as_expanded() {
        let mut all = template(
            "{metadata: {annotations: {a: x}}, spec: {initContainers: [{image: x, args: [x], env: [{name: x, value: x}],
              livenessProbe: {exec: {command: [x]}}, lifecycle: {preStop: {exec: {command: [x]}}}}]}}",
        );
        let mut expanded = Vec::new();
        all.edit_strings(&mut |spot, _| {
            expanded.extend(spot.is_expanded().then(|| spot.field[23..].to_owned()))
        });
        assert_eq!(
            expanded,
            ["args[0]", "env[0].value", "livenessProbe.exec.command[0]"]
        );
    }
}
