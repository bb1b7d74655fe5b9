//! Edits to untyped JSON. A value of the wrong type is replaced by an empty one of the right type.

use serde_json::{Value, json};

/// To Kubernetes a null field is an absent one.
pub fn drop_nulls(tree: &mut Value) {
    match tree {
        Value::Array(items) => items.iter_mut().for_each(drop_nulls),
        Value::Object(entries) => {
            entries.retain(|_, item| !item.is_null());
            entries.values_mut().for_each(drop_nulls);
        }
        _ => {}
    }
}

/// Follows a path of keys, and creates those that are missing.
pub fn descend<'a>(tree: &'a mut Value, path: &[&str]) -> &'a mut Value {
    path.iter().fold(tree, |tree, key| {
        object(tree).entry(*key).or_insert(Value::Null)
    })
}

pub fn object(tree: &mut Value) -> &mut serde_json::Map<String, Value> {
    match tree {
        Value::Object(entries) => entries,
        other => {
            *other = json!({});
            object(other)
        }
    }
}

pub fn array(tree: &mut Value) -> &mut Vec<Value> {
    match tree {
        Value::Array(items) => items,
        other => {
            *other = json!([]);
            array(other)
        }
    }
}

/// Drops what is empty along a path, from its end up.
pub fn prune(tree: &mut Value, path: &[&str]) {
    let Some((key, rest)) = path.split_first() else {
        return;
    };
    let Some(inner) = tree.get_mut(*key) else {
        return;
    };
    prune(inner, rest);
    if *inner == json!([]) || *inner == json!({}) {
        object(tree).remove(*key);
    }
}

/// Where a string stands in a template or an object.
pub struct FieldPath<'a> {
    /// Such as `spec.containers[0].image`.
    pub field: &'a str,
}

impl FieldPath<'_> {
    /// Whether the kubelet expands `$(VAR)` and `$$` here.
    pub fn is_expanded(&self) -> bool {
        let Some(inside) = self.within_container() else {
            return false;
        };
        let is_env_value = inside.starts_with("env[") && inside.ends_with("].value");
        let is_command = inside.starts_with("command[")
            || inside.starts_with("args[")
            || inside.contains("Probe.exec.command[");
        is_env_value || is_command || inside.ends_with("].subPathExpr")
    }

    fn within_container(&self) -> Option<&str> {
        let in_spec = self.field.strip_prefix("spec.")?;
        // Without its first letter, the word matches `initContainers` too.
        let (_, from_index) = in_spec.split_once("ontainers[")?;
        let (_, inside) = from_index.split_once("].")?;
        Some(inside)
    }
}

pub fn edit_strings(tree: &mut Value, edit: &mut dyn FnMut(&FieldPath, &mut String)) {
    walk(tree, &mut String::new(), edit);
}

fn walk(tree: &mut Value, field: &mut String, edit: &mut dyn FnMut(&FieldPath, &mut String)) {
    let length = field.len();
    match tree {
        Value::String(text) => edit(&FieldPath { field }, text),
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
