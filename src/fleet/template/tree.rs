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
